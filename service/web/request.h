// A request's head, and what RFC 9110 and RFC 9112 have a server make of it.
#pragma once

#include <map>

#include "wire/protocol.h"

namespace tenon::service::web {

// An error with a status of its own.
class Refusal : public Error {
 public:
  Refusal(unsigned status, Error error, wire::NamedValues headers = {})
      : Error(std::move(error)), status_(status), headers_(std::move(headers)) {}
  [[nodiscard]] unsigned status() const { return status_; }
  [[nodiscard]] const wire::NamedValues& headers() const { return headers_; }

 private:
  unsigned status_;
  wire::NamedValues headers_;
};

struct Request {
  std::string method;
  std::string path;                            // still percent-encoded, but for letters and the like
  wire::NamedValues query;                     // decoded
  std::map<std::string, std::string> headers;  // by names in lower case; a repeated one is joined by commas
  bool has_chunks = true;                      // HTTP/1.1

  // Empty if it is missing.
  [[nodiscard]] std::string header(const std::string& name) const;
  // Whether a header that is a list has `item`, which is in lower case.
  [[nodiscard]] bool lists(const std::string& name, std::string_view item) const;
  // How much the Accept header wants a media type, from 0 to 1.
  [[nodiscard]] double preference_for(std::string_view type) const;
};

// Sets the path and the query. A target that is a whole URL also takes the place of the Host header.
void set_target(Request& request, std::string_view target);
// Throws a Refusal unless the Host header is sound, and the body's framing and coding are beyond doubt.
void check_headers(const Request& request);
// Nothing has an entity tag, so only `*` matches. Throws 412, and is false where the answer is 304.
[[nodiscard]] bool meets_preconditions(const Request& request);

[[nodiscard]] std::string percent_decoded(std::string_view text);
// Of an option of the address.
[[nodiscard]] Error bad_value(std::string_view name, std::string_view value, std::string_view expected);
[[nodiscard]] uint64_t count_of(std::string_view name, std::string_view value);
// `known` is like "limit and offset".
[[nodiscard]] Error unknown_option(std::string_view name, std::string_view known);

}  // namespace tenon::service::web
