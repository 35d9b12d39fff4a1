#include "service/web/assets.h"

namespace tenon::service::web {
namespace {

using namespace std::string_view_literals;

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

constexpr EmbeddedFile kEmbeddedFiles[] = {
#include "assets.inc"
};

std::string_view media_type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".js") ? "text/javascript; charset=utf-8" : "application/json";
}

}  // namespace

std::optional<Asset> find_asset(std::string_view name) {
  for (const EmbeddedFile& file : kEmbeddedFiles) {
    if (file.name == name) return Asset{media_type_of(name), file.text};
  }
  return std::nullopt;
}

}  // namespace tenon::service::web
