#include "io/s3/s3_protocol.h"

#include "core/parse.h"
#include "io/http/url.h"
#include "io/remote/remote_files.h"

namespace tenon {

S3Name::S3Name(std::string_view path) {
  path.remove_prefix(path.find("://") + 3);
  bucket = take_while(path, [](char c) { return c != '/'; });
  take_char(path, '/');
  key = path;
}

void read_s3_answer(const std::string& path, const http::Response& response, const XmlVisitor& visitor) {
  const auto damaged = [&](std::string_view fault) {
    return Error(SqlState::kProtocolViolation, "the store of \"{}\" sent an answer that is not S3's: {}", path, fault)
        .hint("Check the option endpoint, or AWS_ENDPOINT_URL.");
  };
  // Amazon sends blanks while it works on a long request.
  XmlReader(visitor, damaged).read(trim_blanks(response.body), true);
}

std::string s3_field(const http::Response& response, std::string_view name) {
  std::string value;
  try {
    read_s3_answer("", response, {.end = [&](std::string_view element, std::string_view text) {
                     if (element == name) value = text;
                   }});
  } catch (const Error&) {
    return "";
  }
  return value;
}

Error s3_refusal(std::string_view action, const std::string& path, const http::Response& response) {
  // The store's own message is left out, as it may repeat a key or a token.
  const std::string code = http::percent_encoded(s3_field(response, "Code"));
  const bool is_elsewhere = response.status == 301 || response.status == 307 || code == "AuthorizationHeaderMalformed";
  const std::string region = response.header("x-amz-bucket-region").empty()
                                 ? s3_field(response, "Region")
                                 : std::string(response.header("x-amz-bucket-region"));
  const SqlState state = state_of_status(response.status);
  Error error(state, "could not {} \"{}\": the store answered HTTP {}{}{:.60}", action, path, response.status,
              code.empty() ? "" : ", ", code);
  if (is_elsewhere && !region.empty())
    return std::move(error).hint("The bucket is in the region {:.40}. Set the option region, or AWS_REGION.",
                                 http::percent_encoded(region));
  if (state != SqlState::kInsufficientPrivilege) return error;
  return std::move(error).hint(
      "Check the keys: the server's options, the AWS_* variables or the shared credentials file.");
}

}  // namespace tenon
