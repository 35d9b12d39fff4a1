#include "core/in_parallel.h"

#include <algorithm>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "core/interrupts.h"
#include "core/memory.h"
#include "core/statement_context.h"

namespace tenon {
namespace {

// Work that is already shared out is not shared out again.
thread_local bool is_sharing = false;

}  // namespace

size_t parallel_threads(size_t most) {
  constexpr size_t kLimitPerThread = 16 * kMegabyte;
  const StatementContext* statement = internal::thread_state.statement;
  if (statement == nullptr || is_sharing) return 1;
  return std::max<size_t>(
      std::min({most, static_cast<size_t>(statement->settings.threads), MemoryBudget::limit() / kLimitPerThread}), 1);
}

void run_in_parallel(size_t most, const std::function<void()>& work) {
  const StatementContext* statement = internal::thread_state.statement;
  std::mutex mutex;
  std::exception_ptr failure;
  const size_t threads = parallel_threads(most);
  const auto guarded = [&]() noexcept {
    const bool was_sharing = std::exchange(is_sharing, is_sharing || threads > 1);
    try {
      work();
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (!failure) failure = std::current_exception();
    }
    is_sharing = was_sharing;
  };
  {
    std::vector<std::jthread> helpers;
    try {
      for (size_t count = threads; count > 1; --count) {
        helpers.emplace_back([&] {
          const StatementScope scope(*statement);
          guarded();
        });
      }
    } catch (const std::system_error&) {
      // Those that have started do all of it.
    }
    guarded();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tenon
