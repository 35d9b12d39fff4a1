#pragma once

#include <atomic>
#include <chrono>

#include "core/error.h"

namespace tenon {

// Tells a running statement to stop. cancel() may be called from any thread, or from a signal handler.
class Cancellation {
 public:
  using Clock = std::chrono::steady_clock;

  void cancel() { cancelled_ = true; }
  void set_deadline(Clock::time_point deadline) { deadline_ = deadline; }

  [[nodiscard]] bool is_due() const {
    const Clock::time_point deadline = deadline_;
    return cancelled_ || (deadline != Clock::time_point::max() && Clock::now() >= deadline);
  }
  // SQLSTATE 57014, with the reason.
  [[nodiscard]] Error error() const {
    return {SqlState::kQueryCanceled, "canceling statement due to {}",
            cancelled_ ? "user request" : "statement timeout"};
  }
  // Throws that once cancelled or past the deadline.
  void check() const {
    if (is_due()) throw error();
  }

 private:
  std::atomic<bool> cancelled_ = false;
  std::atomic<Clock::time_point> deadline_ = Clock::time_point::max();
};

}  // namespace tenon
