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
  };

  // Waits, first come first served, until the minimum is free. It does not wait for what could not end meanwhile: the
  // queries of its own session, and those whose rows nobody is reading.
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
  void leave();
  static void divide();

  Request request_;
  bool started_ = false;
  std::atomic<double> fraction_ = 1;
  std::atomic<Cancellation::Clock::time_point> last_awaited_ = Cancellation::Clock::time_point::max();
};

}  // namespace tenon::cache
