#include "connectors/files/locations.h"

#include <algorithm>

#include "core/names.h"
#include "io/http/url.h"
#include "io/input_file.h"
#include "io/remote/web_files.h"
#include "io/s3/s3_access.h"
#include "io/zip/zip_files.h"

namespace tenon::connectors::files {
namespace {

constexpr std::array<std::string_view, 7> kStoreOptions{
    "endpoint", "region", "access_key_env", "secret_key_env", "session_token_env", "profile", "sslrootcert"};
constexpr std::array<std::string_view, 4> kSiteOptions{"token_env", "user", "password_env", "sslrootcert"};

// Hadoop's names for it stand in the metadata of many tables.
bool is_store(std::string_view scheme) { return scheme == "s3" || scheme == "s3a" || scheme == "s3n"; }
bool is_site(std::string_view scheme) { return scheme == "http" || scheme == "https"; }

void refuse_login_in(const std::string& url) {
  const std::string_view rest = std::string_view(url).substr(url.find("://") + 3);
  if (rest.substr(0, rest.find_first_of("/?#")).find('@') == std::string_view::npos) return;
  throw Error(SqlState::kInvalidParameterValue, "the address of \"{}\" holds a user or a password",
              http::without_secrets(url))
      .hint("Give them as options of a server of files.");
}

Location on_site(const std::string& url, const Options& options) {
  const std::string path = http::without_secrets(url);
  const std::string query = url.substr(path.size(), url.find('#') - path.size());
  // The server's secrets are for its own site alone.
  const std::optional<std::string> site = find_option(options, kPathOption);
  http::Credentials credentials;
  if (site && is_url(*site) && http::origin_of(*site) == http::origin_of(path)) {
    credentials = {.bearer_token = secret_option(options, "token").value_or(""),
                   .user = find_option(options, "user").value_or(""),
                   .password = secret_option(options, "password")};
  }
  return {web_files(query, std::move(credentials), {find_option(options, "sslrootcert").value_or("")}), path};
}

Location in_store(const std::string& url, const Options& options) {
  const auto option = [&](std::string_view name) { return find_option(options, name).value_or(""); };
  const auto secret = [&](const std::string& name) { return secret_option(options, name).value_or(""); };
  return {s3_files({option("endpoint"),
                    option("region"),
                    option("sslrootcert"),
                    option("profile"),
                    {secret("access_key"), secret("secret_key"), secret("session_token")}}),
          url};
}

// Where the name of a zip file may end, from `start` on.
size_t end_of_archive_name(const std::string& path, size_t start) {
  const size_t found = (ascii_lower(path) + '/').find(".zip/", start);
  return found == std::string::npos ? found : found + 4;
}

size_t start_of_path(const std::string& path) { return is_url(path) ? path.find('/', path.find("://") + 3) : 0; }

Location locate_plainly(const std::string& path, const Options& options) {
  const std::string scheme = scheme_of(path);
  if (scheme.empty()) return {local_files(), path};
  refuse_login_in(path);
  if (is_store(scheme)) return in_store(path, options);
  if (is_site(scheme)) return on_site(path, options);
  throw not_supported(fmt::format("the scheme {}://", scheme))
      .hint("Use a path, s3:// or https://. A store that speaks S3's protocol is named by the option endpoint.");
}

}  // namespace

std::vector<std::string_view> store_option_names() { return {kStoreOptions.begin(), kStoreOptions.end()}; }

void check_place_options(const Options& options) {
  const std::string path = find_option(options, kPathOption).value_or("");
  std::vector<std::string_view> known{kPathOption};
  if (is_site(scheme_of(path))) {
    known.insert(known.end(), kSiteOptions.begin(), kSiteOptions.end());
  } else if (path.empty() || is_url(path)) {
    known.insert(known.end(), kStoreOptions.begin(), kStoreOptions.end());
  }
  check_option_names(options, known, "a server of files");
  if (is_url(path)) static_cast<void>(locate_plainly(path, {}));
  if (is_url(path) && http::without_secrets(path) != path)
    throw Error(SqlState::kInvalidParameterValue, "the path of a server cannot have a query")
        .hint("Put it into each table's path.");
  for (const auto& [first, second] : {std::pair("access_key_env", "secret_key_env"), {"user", "password_env"}}) {
    if (options.contains(first) != options.contains(second))
      throw Error(SqlState::kInvalidParameterValue, "the options {} and {} go together", first, second);
  }
  for (const auto& [first, second] : {std::pair("access_key_env", "profile"), {"user", "token_env"}}) {
    if (options.contains(first) && options.contains(second))
      throw Error(SqlState::kInvalidParameterValue, "give either the option {} or {}", first, second);
  }
  if (options.contains("session_token_env"))
    static_cast<void>(required_option(options, "access_key_env", "a session token"));
  const std::optional<std::string> endpoint = find_option(options, "endpoint");
  if (endpoint && (!is_site(scheme_of(*endpoint)) || http::without_secrets(*endpoint) != *endpoint))
    throw bad_option("endpoint", http::without_secrets(*endpoint),
                     "a URL like https://minio.example.com:9000, with no password or query");
}

Location locate_outside_archives(const std::string& path, const Options& server_options) {
  Location place = locate_plainly(path, server_options);
  place.path = place.path.substr(0, end_of_archive_name(place.path, start_of_path(place.path)));
  return place;
}

Location locate(const std::string& path, const Options& server_options, const Caller& caller) {
  Location place = locate_plainly(path, server_options);
  for (size_t end = start_of_path(place.path); (end = end_of_archive_name(place.path, end)) != std::string::npos;) {
    const Location archive{place.system, place.path.substr(0, end)};
    const std::optional<FolderEntry> entry = archive.find();
    if (!entry && place.is_remote() && !is_store(scheme_of(path)))
      throw system_error(fmt::format("open file \"{}\"", archive.path), ENOENT);
    if (!entry || entry->is_folder) continue;
    FileName name = archive.file(entry->stamp);
    name.is_read_once = entry->is_stream;
    return {open_zip_files(name.readable(caller)), place.path};
  }
  return place;
}

}  // namespace tenon::connectors::files
