#include "io/s3/s3_access.h"

#include <fstream>
#include <utility>

#include "core/parse.h"
#include "io/http/url.h"

namespace tenon {
namespace {

std::string given_or_variable(const std::string& given, std::initializer_list<const char*> variables) {
  if (!given.empty()) return given;
  for (const char* variable : variables) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0') return value;
  }
  return "";
}

// The file is read for each request, since other programs renew the keys in it.
S3Keys keys_in_file(const std::string& profile) {
  const std::string path = given_or_variable("", {"AWS_SHARED_CREDENTIALS_FILE"});
  std::ifstream file(path.empty() ? given_or_variable("", {"HOME"}) + "/.aws/credentials" : path);
  const std::string wanted = fmt::format("[{}]", profile.empty() ? "default" : profile);
  S3Keys keys;
  bool is_wanted = false;
  for (std::string line; std::getline(file, line);) {
    std::string_view value = trim_blanks(line);
    if (value.starts_with('[')) is_wanted = value == wanted;
    const std::string_view name = trim_blanks(take_while(value, [](char c) { return c != '='; }));
    if (!is_wanted || !take_char(value, '=')) continue;
    if (name == "aws_access_key_id") keys.access_key = trim_blanks(value);
    if (name == "aws_secret_access_key") keys.secret_key = trim_blanks(value);
    if (name == "aws_session_token") keys.session_token = trim_blanks(value);
  }
  if (keys.access_key.empty() && !profile.empty())
    throw Error(SqlState::kInvalidAuthorization, "the shared credentials file has no keys for the profile \"{}\"",
                profile);
  return keys;
}

S3Keys keys_of(const S3Access& access) {
  if (!access.keys.access_key.empty()) return access.keys;
  if (!access.profile.empty()) return keys_in_file(access.profile);
  const S3Keys keys{given_or_variable("", {"AWS_ACCESS_KEY_ID"}), given_or_variable("", {"AWS_SECRET_ACCESS_KEY"}),
                    given_or_variable("", {"AWS_SESSION_TOKEN"})};
  if (keys.access_key.empty() != keys.secret_key.empty())
    throw Error(SqlState::kInvalidAuthorization, "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set");
  return keys.access_key.empty() ? keys_in_file(given_or_variable("", {"AWS_PROFILE"})) : keys;
}

// It becomes part of a host's name.
void require_plain_name(std::string_view what, std::string_view name) {
  if (name.empty() || http::percent_encoded(name) != name)
    throw Error(SqlState::kInvalidParameterValue, "the {} of S3 must be named by letters, digits, dots and hyphens",
                what);
}

}  // namespace

http::Request S3Access::request(std::string_view bucket, std::string_view key,
                                const std::map<std::string, std::string>& parameters) const {
  std::string place = given_or_variable(region, {"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (place.empty()) place = "us-east-1";
  require_plain_name("bucket", bucket);
  require_plain_name("region", place);
  std::string url = given_or_variable(endpoint, {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  if (!url.empty()) {
    url = joined_path(url, bucket);
  } else if (bucket.find('.') == std::string_view::npos) {
    url = fmt::format("https://{}.s3.{}.amazonaws.com", bucket, place);
  } else {
    // Amazon's certificate does not cover a bucket with a dot as part of the host's name.
    url = fmt::format("https://s3.{}.amazonaws.com/{}", place, bucket);
  }
  // Before version 8.3, libcurl signs the path and the query as they are, so they must be in their canonical form.
  url += "/" + http::percent_encoded(key, "/");
  for (char mark = '?'; const auto& [name, value] : parameters)
    url += fmt::format("{}{}={}", std::exchange(mark, '&'), name, http::percent_encoded(value));

  http::Request request{.url = std::move(url),
                        .shown = fmt::format("the store of \"s3://{}/{}\"", bucket, key),
                        .tls = {given_or_variable(root_certificate, {"AWS_CA_BUNDLE"})},
                        .follows_redirects = false};
  const S3Keys found = keys_of(*this);
  if (found.access_key.empty()) return request;
  request.credentials = {.user = found.access_key, .password = found.secret_key, .signing_region = place};
  if (!found.session_token.empty()) request.credentials.headers = {"x-amz-security-token: " + found.session_token};
  return request;
}

}  // namespace tenon
