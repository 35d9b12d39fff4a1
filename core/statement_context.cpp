#include "core/statement_context.h"

#include <utility>

#include "core/interrupts.h"

namespace tenon {
namespace {

using internal::thread_state;

MemoryPool* switch_pool(MemoryPool* pool) {
  const int64_t unreported = std::exchange(thread_state.unreported_bytes, 0);
  if (unreported != 0) thread_state.pool->add(unreported);
  return std::exchange(thread_state.pool, pool);
}

// What undoes a stopped statement's work must not be stopped itself.
bool is_clearing_up() {
  return std::uncaught_exceptions() > 0 ||
         (std::current_exception() != nullptr && current_error().state() == SqlState::kQueryCanceled);
}

}  // namespace

std::shared_ptr<const StatementContext> StatementContext::current() {
  TENON_CHECK(thread_state.statement != nullptr);
  return thread_state.statement->shared_from_this();
}

PoolScope::PoolScope(MemoryPool& pool) noexcept : outer_(switch_pool(&pool)) {}

PoolScope::~PoolScope() { switch_pool(outer_); }

MemoryPool& PoolScope::current() { return thread_state.pool != nullptr ? *thread_state.pool : MemoryPool::process(); }

StatementScope::StatementScope(const StatementContext& context) noexcept
    : memory_(*context.memory), outer_(std::exchange(thread_state.statement, &context)) {
  thread_state.work_until_check = 0;
}

StatementScope::~StatementScope() { thread_state.statement = outer_; }

void check_interrupts() {
  constexpr int64_t kWorkBetweenChecks = 64 * kKilobyte;
  thread_state.work_until_check = kWorkBetweenChecks;
  const StatementContext* statement = thread_state.statement;
  if (statement == nullptr) return;
  if (statement->cancellation->is_due() && !is_clearing_up()) throw Interruption(statement->cancellation->error());
  const MemoryPool* full = statement->memory->call_in_overdraft(0);
  if (full != nullptr && !is_clearing_up()) throw Interruption(full->refusal("the statement", 0));
}

}  // namespace tenon
