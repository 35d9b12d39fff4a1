#include "connectors/lake/paths.h"

#include "connectors/files/locations.h"
#include "connectors/lake/faults.h"
#include "core/names.h"
#include "core/parse.h"
#include "io/http/url.h"

namespace tenon::connectors::lake {
namespace {

constexpr std::string_view kS3Start = "s3://";

// Empty if it has none.
std::string scheme_in(std::string_view path) {
  const std::string_view scheme =
      take_while(path, [](char c) { return is_letter(c) || is_digit(c) || c == '+' || c == '-' || c == '.'; });
  return path.starts_with(":/") ? ascii_lower(scheme) : "";
}

// Writers have several spellings for one place.
std::string usual_spelling(std::string_view path) {
  const std::string scheme = scheme_in(path);
  if (scheme == "s3" || scheme == "s3a" || scheme == "s3n") return "s3" + std::string(path.substr(scheme.size()));
  if (scheme == "file") path.remove_prefix(path.substr(scheme.size()).starts_with("://") ? 7 : 5);
  while (path.starts_with("./")) path.remove_prefix(2);
  return std::string(path);
}

std::string with_slash(std::string folder) {
  while (folder.ends_with('/')) folder.pop_back();
  return folder + '/';
}

// A bucket's name may become part of a host's.
bool names_a_bucket(std::string_view path) {
  if (!path.starts_with(kS3Start)) return false;
  path.remove_prefix(kS3Start.size());
  const auto is_allowed = [](char c) { return is_letter(c) || is_digit(c) || c == '-' || c == '.' || c == '_'; };
  return !take_while(path, is_allowed).empty() && path.starts_with('/');
}

}  // namespace

Paths::Paths(const Location& origin, Options server_options)
    : server_options_(std::move(server_options)), reaches_s3_(!origin.is_remote() || scheme_in(origin.path) == "s3") {
  if (!origin.is_remote()) local_root_ = "/";
}

Paths::Paths(std::string_view local_root, Options server_options) : server_options_(std::move(server_options)) {
  if (const std::string root = usual_spelling(local_root); root.starts_with('/')) local_root_ = with_slash(root);
}

void Paths::set_folder(Location folder, std::string shown, std::string_view recorded) {
  folder_ = std::move(folder);
  shown_folder_ = shown.empty() ? "" : with_slash(std::move(shown));
  recorded_ = recorded.empty() ? "" : with_slash(usual_spelling(recorded));
}

void Paths::set_folder(std::string_view recorded) {
  const std::string path = place_of(with_slash(std::string(recorded))).path;
  set_folder(files::locate(path, server_options_), path, path);
}

Paths::Place Paths::place_of(std::string_view path) const {
  if (path.empty() || find_invalid_utf8(path) != std::string_view::npos) throw damaged("a file's path is not text");
  std::string usual = usual_spelling(path);
  const auto forbidden = [&](std::string_view why) {
    return Error(SqlState::kInsufficientPrivilege, "the path \"{}\" is not followed", http::without_secrets(path))
        .detail("{}", why)
        .hint("Have the table's writer keep its files in the table's folder.");
  };
  if (('/' + usual + '/').find("/../") != std::string::npos) throw forbidden("It leads up through \"..\".");
  if (!recorded_.empty() && usual.starts_with(recorded_))
    return {usual.substr(std::min(usual.find_first_not_of('/', recorded_.size()), usual.size())), true};
  const std::string scheme = scheme_in(usual);
  if (scheme.empty() && !working_directory_.empty()) usual = (working_directory_ / usual).lexically_normal();
  if (scheme == "s3") {
    if (!names_a_bucket(usual)) throw damaged("the path \"{}\" names no bucket", http::without_secrets(path));
    if (!reaches_s3_) throw forbidden("A table on a web server may name only the files in its folder.");
  } else if (!scheme.empty()) {
    throw not_supported(fmt::format("a table's file at a {}:// address outside its folder", scheme));
  } else if (!usual.starts_with('/')) {
    if (!folder_.system) throw forbidden("It is relative, and the table's folder is not known.");
    return {std::move(usual), true};
  } else if (!local_root_ || !usual.starts_with(*local_root_)) {
    throw forbidden("A remote table may not name a file of this machine.");
  }
  return {std::move(usual)};
}

std::string Paths::shown(const Place& place) const {
  return place.is_in_folder ? shown_folder_ + place.path : place.path;
}

FileName Paths::file(std::string_view path, std::optional<FileStamp> listed) const {
  const Place place = place_of(path);
  const Location location = place.is_in_folder ? folder_ / place.path : files::locate(place.path, server_options_);
  FileName name = location.file(location.is_remote() ? listed : std::nullopt);
  name.shown = shown(place);
  return name;
}

std::string read_whole_file(const FileName& name) {
  std::string whole;
  read_whole_files({&name, 1}, [&](size_t /*file*/, std::string bytes) { whole = std::move(bytes); });
  return whole;
}

}  // namespace tenon::connectors::lake
