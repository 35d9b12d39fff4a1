// Divides the memory for caches among the queries that run at once.
#pragma once

#include <span>

#include "core/cancellation.h"

namespace tenon::cache {

// What one of several may take of `whole`: each of the others is left what it is thought to need, up to an equal part.
[[nodiscard]] double fair_part(double whole, std::span<const double> needs, size_t own);

// One query's place among them. Thread-safe.
class QueryShare {
 public:
  struct Request {
    const void* session = nullptr;
    size_t minimum_bytes = 0;
    double wanted_bytes = 0;
    const void* user = nullptr;
  };

  // Waits until the minimum is free. The user with the fewest running queries goes first, and else the first to come.
  // It does not wait for what could not end meanwhile: the queries of its own session, and those whose rows nobody is
  // reading. Nor does a user's only query wait for more than one of each other user.
  QueryShare(const Request& request, const Cancellation& cancellation);
  ~QueryShare();
  QueryShare(const QueryShare&) = delete;
  QueryShare& operator=(const QueryShare&) = delete;

  // Of the memory for caches. It changes as other queries come and go.
  [[nodiscard]] double fraction() const { return fraction_; }
  // Whether the query's reader is waiting for rows.
  void set_awaited(bool awaited);

 private:
  [[nodiscard]] bool may_start() const;
  void leave() noexcept;
  static void divide() noexcept;

  Request request_;
  bool started_ = false;
  size_t own_running_ = 0;  // queries of the same user, as divide() has counted them
  std::atomic<double> fraction_ = 1;
  std::atomic<Cancellation::Clock::time_point> last_awaited_ = Cancellation::Clock::time_point::max();
};

}  // namespace tenon::cache
