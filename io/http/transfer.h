// One request through all its attempts and redirects.
#pragma once

#include <array>
#include <condition_variable>
#include <mutex>

#include "core/error.h"
#include "io/fetch.h"
#include "io/http/curl.h"
#include "io/http/request.h"

namespace tenon::http {

class Transfer {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Transfer(Request request);

  // For its sender.
  [[nodiscard]] bool is_done(const Fetch::Sleep& sleep);
  [[nodiscard]] Response& wait(const std::function<void()>& check);
  // Once it returns, nothing of the sender's is used any more.
  void abandon() noexcept;

  // For the client's thread.
  [[nodiscard]] const std::string& origin() const { return origin_; }
  [[nodiscard]] bool is_abandoned() const { return is_abandoned_; }
  [[nodiscard]] CURL* start_attempt();
  // When to start the next attempt; nothing if this was the last.
  [[nodiscard]] std::optional<Clock::time_point> end_attempt(CURLcode result);
  void finish(std::exception_ptr failure) noexcept;

 private:
  static size_t on_header(char* bytes, size_t one, size_t count, void* self) noexcept;
  static size_t on_body(char* bytes, size_t one, size_t count, void* self) noexcept;
  [[nodiscard]] bool take_body(std::string_view bytes);

  template <typename T>
  void set(CURLoption option, T value);
  void add_header(const std::string& header);
  void add_credentials();
  void follow(const std::string& url);
  [[nodiscard]] std::optional<Clock::time_point> time_to_repeat(size_t most_attempts);
  [[nodiscard]] Error failure_of(CURLcode result) const;

  Request request_;
  std::string origin_;
  Response response_;
  size_t repeats_ = 0;
  size_t redirects_ = 0;
  std::optional<Clock::time_point> first_failure_;

  // Of the attempt.
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_;
  std::unique_ptr<CURL, void (*)(CURL*)> handle_;
  std::array<char, CURL_ERROR_SIZE> cause_{};
  std::exception_ptr thrown_;  // by a callback
  bool is_cut_ = false;

  std::mutex mutex_;
  std::condition_variable done_;
  bool is_done_ = false;
  std::atomic<bool> is_abandoned_ = false;
  std::exception_ptr failure_;
  std::vector<std::shared_ptr<void>> sleepers_;
};

}  // namespace tenon::http
