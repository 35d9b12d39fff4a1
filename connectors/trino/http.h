// libcurl, for one request at a time.
#pragma once

#include <atomic>

#include "connectors/remote/server.h"

namespace tenon::connectors::trino {

// A URL's scheme, host and port. Nothing unless it is HTTP or HTTPS, and has no user or password in it.
[[nodiscard]] std::optional<std::string> origin_of(const std::string& url);
[[nodiscard]] std::string percent_encoded(std::string_view text);

class Http {
 public:
  enum class Method : uint8_t { kGet, kPost, kDelete };

  struct Request {
    Method method;
    std::string url;
    std::vector<std::string> headers;
    bool is_signed = false;  // with the login's password or token
    std::string_view body;
  };
  struct Response {
    long status = 0;
    std::chrono::seconds retry_after{0};
    std::string body;
  };

  explicit Http(remote::Login login);

  // Both throw 57014 once interrupted. A DELETE is brief, and is sent even then.
  [[nodiscard]] Response send(const Request& request);
  void pause(std::chrono::milliseconds time);
  // From any thread.
  void interrupt() noexcept;

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  void configure(void* transfer, const Request& request) const;
  [[nodiscard]] int finish(void* transfer, bool heeds_interrupts);
  void check_interrupt() const;

  remote::Login login_;
  Handle connections_;
  std::atomic<bool> is_interrupted_ = false;
};

}  // namespace tenon::connectors::trino
