// What is sent to a web server, and what it answers.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/memory.h"

namespace tenon::http {

enum class Method : uint8_t { kGet, kPost, kPut, kDelete };

// None of it follows a redirect to another origin.
struct Credentials {
  std::string bearer_token;
  std::string user;
  std::optional<std::string> password;
  std::string signing_region;        // makes the two above the keys of S3's signature
  std::vector<std::string> headers;  // like "X-Api-Key: …"
};

// Files in PEM. Empty means the system's roots, and no certificate of the client.
struct Tls {
  std::string root_certificate;
  std::string certificate;
  std::string key;
};

struct Request {
  Method method = Method::kGet;
  std::string url;
  std::string shown;  // completes "could not reach …", and holds no secret
  std::vector<std::string> headers;
  std::string body;
  Credentials credentials;
  Tls tls;
  size_t most_bytes = 256 * kMegabyte;  // of the answer, or it fails with 54000
  bool takes_packed_body = false;       // by gzip or the like; it arrives unpacked
  bool follows_redirects = true;
  // It is sent again if the connection fails, or the answer is 408, 429, 500, 502, 503 or 504. Retry-After is obeyed.
  bool is_repeatable = true;
  std::chrono::seconds connect_timeout{10};
  std::chrono::seconds longest_silence{30};
  std::chrono::seconds timeout{0};  // of one attempt; 0 for none

  // The rest concern the body of a success.
  bool takes_only_start = false;  // it is cut off at most_bytes
  // Takes it piece by piece, on another thread. Each attempt starts again at offset 0.
  std::function<void(uint64_t offset, std::string_view bytes)> receive;
};

struct Response {
  long status = 0;
  std::string url;                                          // that gave it, after any redirects
  std::map<std::string, std::string, std::less<>> headers;  // by names in lower case; repeated ones are joined by ", "
  std::string body;
  uint64_t body_bytes = 0;  // also where `receive` has taken them
  std::chrono::seconds retry_after{0};

  [[nodiscard]] bool is_success() const { return status >= 200 && status < 300; }
  // Empty if there is none.
  [[nodiscard]] std::string_view header(std::string_view name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }
};

}  // namespace tenon::http
