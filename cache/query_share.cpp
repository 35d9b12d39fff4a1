#include "cache/query_share.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "core/memory.h"

namespace tenon::cache {
namespace {

using Clock = Cancellation::Clock;

constexpr std::chrono::seconds kLongestPause{5};
// Memory is freed, and a statement cancelled, without a signal to those that wait.
constexpr std::chrono::milliseconds kLookAgain{10};

struct Queue {
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<QueryShare*> shares;  // in the order they came
};

Queue& queue() {
  static auto* const kQueue = new Queue;  // never destroyed: sessions may outlive main
  return *kQueue;
}

}  // namespace

double fair_part(double whole, std::span<const double> needs, size_t own) {
  const double equal_part = whole / static_cast<double>(needs.size());
  for (size_t other = 0; other < needs.size(); ++other) whole -= other == own ? 0 : std::min(needs[other], equal_part);
  return whole;
}

QueryShare::QueryShare(const Request& request, const Cancellation& cancellation) : request_(request) {
  std::unique_lock lock(queue().mutex);
  queue().shares.push_back(this);
  while (!may_start()) {
    if (cancellation.is_due()) {
      leave();
      cancellation.check();
    }
    queue().changed.wait_for(lock, kLookAgain);
  }
  started_ = true;
  divide();
}

QueryShare::~QueryShare() {
  const std::scoped_lock lock(queue().mutex);
  leave();
}

void QueryShare::set_awaited(bool awaited) { last_awaited_ = awaited ? Clock::time_point::max() : Clock::now(); }

bool QueryShare::may_start() const {
  size_t promised = 0;
  bool is_behind_others = false;
  bool one_may_end = false;
  bool ahead = true;
  for (const QueryShare* other : queue().shares) {
    ahead &= other != this;
    is_behind_others |= ahead && !other->started_;
    if (!other->started_) continue;
    promised += other->request_.minimum_bytes;
    one_may_end |=
        other->request_.session != request_.session && other->last_awaited_.load() > Clock::now() - kLongestPause;
  }
  const bool fits = std::max(promised, MemoryBudget::used()) + request_.minimum_bytes <= MemoryBudget::limit();
  return !is_behind_others && (fits || !one_may_end);
}

void QueryShare::leave() {
  std::erase(queue().shares, this);
  divide();
}

void QueryShare::divide() {
  std::vector<QueryShare*> running;
  std::vector<double> needs;
  for (QueryShare* share : queue().shares) {
    if (!share->started_) continue;
    running.push_back(share);
    needs.push_back(share->request_.wanted_bytes / static_cast<double>(MemoryBudget::cache_limit()));
  }
  for (size_t i = 0; i < running.size(); ++i) running[i]->fraction_ = fair_part(1, needs, i);
  queue().changed.notify_all();
}

}  // namespace tenon::cache
