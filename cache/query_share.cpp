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
  divide();
  while (!may_start()) {
    if (cancellation.is_due()) {
      leave();
      throw cancellation.error();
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
  double promised_to_users = 0;  // for one query of each
  bool one_may_end = false;
  bool came_earlier = true;
  for (const QueryShare* other : queue().shares) {
    came_earlier &= other != this;
    if (!other->started_) {
      if (other->own_running_ < own_running_ + (came_earlier ? 1 : 0)) return false;
      continue;
    }
    promised += other->request_.minimum_bytes;
    promised_to_users += static_cast<double>(other->request_.minimum_bytes) / static_cast<double>(other->own_running_);
    one_may_end |=
        other->request_.session != request_.session && other->last_awaited_.load() > Clock::now() - kLongestPause;
  }
  // What a user may hold is less than the limit, so there is room for another user's query.
  const size_t taken =
      own_running_ == 0 ? static_cast<size_t>(promised_to_users) : std::max(promised, MemoryBudget::used());
  return taken + request_.minimum_bytes <= MemoryBudget::limit() || !one_may_end;
}

void QueryShare::leave() noexcept {
  std::erase(queue().shares, this);
  divide();
}

// Each user has an equal part, and each of a user's queries an equal part of that. What one needs less is for the
// others.
void QueryShare::divide() noexcept {
  const std::vector<QueryShare*>& shares = queue().shares;
  double users = 0;
  for (QueryShare* share : shares) {
    share->own_running_ = std::ranges::count_if(shares, [&](const QueryShare* other) {
      return other->started_ && other->request_.user == share->request_.user;
    });
    if (share->started_) users += 1 / static_cast<double>(share->own_running_);
  }
  const auto claim = [&](const QueryShare& share) {
    return std::min(share.request_.wanted_bytes / static_cast<double>(MemoryPool::process().cache_limit()),
                    1 / users / static_cast<double>(share.own_running_));
  };
  double claimed = 0;
  for (const QueryShare* share : shares) claimed += share->started_ ? claim(*share) : 0;
  for (QueryShare* share : shares) {
    if (share->started_) share->fraction_ = std::clamp(1 - (claimed - claim(*share)), 0.0, 1.0);
  }
  queue().changed.notify_all();
}

}  // namespace tenon::cache
