#include "service/web/json_text.h"

#include "core/parse.h"
#include "types/json/strings.h"

namespace tenon::service::web {

// An error can quote a file's bytes, and JSON must be UTF-8.
std::string json_string(std::string text) {
  for (size_t at = 0, bad = 0; (bad = find_invalid_utf8(std::string_view(text).substr(at))) != std::string::npos;
       at += bad)
    text[at + bad] = '?';
  std::string json;
  append_json_string(json, text);
  return json;
}

std::string json_strings(std::span<const std::string> texts) {
  std::string json = "[";
  for (const std::string& text : texts) json += (json.size() == 1 ? "" : ",") + json_string(text);
  return json + "]";
}

std::string columns_json(std::span<const Column> columns) {
  std::string json = "[";
  for (const Column& column : columns) {
    json += fmt::format(R"({}{{"name":{},"type":{}}})", json.size() == 1 ? "" : ",", json_string(column.name),
                        json_string(column.type.name()));
  }
  return json + "]";
}

std::string error_json(const Error& error) {
  std::string json =
      fmt::format(R"({{"sqlstate":"{}","message":{})", error.state().code(), json_string(error.message()));
  if (!error.detail().empty()) json += ",\"detail\":" + json_string(error.detail());
  if (!error.hint().empty()) json += ",\"hint\":" + json_string(error.hint());
  if (error.offset()) json += fmt::format(",\"offset\":{}", *error.offset());
  return json + "}";
}

}  // namespace tenon::service::web
