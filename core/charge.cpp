#include "core/charge.h"

#include <algorithm>
#include <utility>

#include "core/deferred_refusal.h"
#include "core/resident_memory.h"
#include "core/statement_context.h"

namespace tenon {
namespace {

constinit thread_local int deferrals = 0;

// Counts `bytes`, and what the thread has not yet reported. `is_refused` is asked only if a pool is then overdrawn.
template <typename Refusal>
void take_from(MemoryPool& pool, size_t bytes, std::string_view owner, Refusal is_refused) {
  internal::ThreadState& thread = internal::thread_state;
  auto growth = static_cast<int64_t>(bytes);
  if (&pool == thread.pool) growth += std::exchange(thread.unreported_bytes, 0);
  pool.add(growth);
  const MemoryPool* full = pool.overdrawn();
  thread.overdraft = full != nullptr && thread.pool != nullptr ? thread.overdraft + growth : 0;
  if (full != nullptr && is_refused()) {
    pool.add(-static_cast<int64_t>(bytes));
    thread.overdraft = 0;
    throw Interruption(full->refusal(owner, bytes));
  }
  if (growth > 0) ResidentMemory::review(growth);
}

}  // namespace

MemoryPool& internal::report_growth(size_t bytes) {
  constexpr size_t kLargeRequest = 256 * kKilobyte;
  // A loop that allocates and never checks is stopped here.
  constexpr int64_t kLargestOverdraft = kMegabyte;
  // Filling this much takes long enough for a cancel to be waiting.
  if (bytes >= 16 * kMegabyte && deferrals == 0) check_interrupts();
  MemoryPool& pool = PoolScope::current();
  take_from(pool, bytes, "the statement", [&] {
    return (bytes >= kLargeRequest || thread_state.overdraft > kLargestOverdraft) && deferrals == 0 &&
           std::uncaught_exceptions() == 0;
  });
  return pool;
}

void internal::report_release(MemoryPool& pool, size_t bytes) noexcept {
  auto growth = -static_cast<int64_t>(bytes);
  if (&pool == thread_state.pool) growth += std::exchange(thread_state.unreported_bytes, 0);
  thread_state.overdraft = std::max<int64_t>(thread_state.overdraft + growth, 0);
  pool.add(growth);
}

MemoryPool& charge_strictly(size_t bytes, std::string_view owner) {
  MemoryPool& pool = PoolScope::current();
  take_from(pool, bytes, owner, [] { return true; });
  return pool;
}

DeferredRefusal::DeferredRefusal() { ++deferrals; }

DeferredRefusal::~DeferredRefusal() { --deferrals; }

Charge::~Charge() {
  if (size_ > 0) release(*pool_, size_);
}

void Charge::resize(size_t bytes) {
  if (size_ == 0) pool_ = &PoolScope::current();
  if (bytes > size_) take_from(*pool_, bytes - size_, owner_, [] { return true; });
  if (bytes < size_) release(*pool_, size_ - bytes);
  size_ = bytes;
}

}  // namespace tenon
