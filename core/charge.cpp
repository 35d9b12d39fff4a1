#include "core/charge.h"

#include <utility>

#include "core/deferred_refusal.h"
#include "core/resident_memory.h"
#include "core/statement_context.h"

namespace tenon {
namespace {

constinit thread_local int deferrals = 0;

// Adds `bytes` to the pool, with what the thread has not yet reported. Returns the sum.
int64_t report(MemoryPool& pool, int64_t bytes) {
  if (&pool == internal::thread_state.pool) bytes += std::exchange(internal::thread_state.unreported_bytes, 0);
  pool.add(bytes);
  return bytes;
}

}  // namespace

MemoryPool& internal::report_growth(size_t bytes) {
  // Filling this much takes long enough for a cancel to be waiting.
  if (bytes >= 16 * kMegabyte && deferrals == 0) check_interrupts();
  MemoryPool& pool = PoolScope::current();
  // A thread outside any scope does the service's own work, which no user's statement may make fail.
  const bool is_exempt = thread_state.pool == nullptr && bytes < MemoryPool::kLargestOverdraft;
  if (is_exempt || deferrals > 0 || std::uncaught_exceptions() > 0) {
    ResidentMemory::review(report(pool, static_cast<int64_t>(bytes)));
  } else {
    charge_at_once(pool, bytes, "the statement");
  }
  return pool;
}

void internal::report_release(MemoryPool& pool, size_t bytes) noexcept { report(pool, -static_cast<int64_t>(bytes)); }

void charge_at_once(MemoryPool& pool, size_t bytes, std::string_view owner) {
  const int64_t growth = report(pool, static_cast<int64_t>(bytes));
  if (const MemoryPool* full = pool.call_in_overdraft(growth)) {
    pool.add(-static_cast<int64_t>(bytes));
    throw Interruption(full->refusal(owner, bytes));
  }
  if (growth > 0) ResidentMemory::review(growth);
}

DeferredRefusal::DeferredRefusal() { ++deferrals; }

DeferredRefusal::~DeferredRefusal() { --deferrals; }

Charge::~Charge() {
  if (size_ > 0) release(*pool_, size_);
}

void Charge::resize(size_t bytes) {
  if (size_ == 0) pool_ = &PoolScope::current();
  if (bytes > size_) charge_at_once(*pool_, bytes - size_, owner_);
  if (bytes < size_) release(*pool_, size_ - bytes);
  size_ = bytes;
}

}  // namespace tenon
