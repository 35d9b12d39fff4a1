#include "core/abandonable.h"

#include <pthread.h>

#include <algorithm>
#include <future>
#include <list>
#include <thread>
#include <utility>

#include "core/deep_thread_pool.h"
#include "core/interrupts.h"
#include "core/statement_context.h"

namespace tenon {
namespace {

constexpr ptrdiff_t kMostAbandoned = 4;
constexpr std::chrono::milliseconds kBetweenChecks{10};

struct Abandoned {
  const void* user;
  std::future<void> end;
};

std::mutex abandoned_mutex;
[[clang::no_destroy]] std::list<Abandoned> abandoned;

void require_few_abandoned(const void* user) {
  const std::scoped_lock lock(abandoned_mutex);
  abandoned.remove_if(
      [](const Abandoned& call) { return call.end.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
  if (std::ranges::count(abandoned, user, &Abandoned::user) < kMostAbandoned) return;
  throw Error(SqlState("53000"), "{} cancelled statements are still reading long texts", kMostAbandoned)
      .hint("Try again later.");
}

// Gives `work` to `start`, which hands it to another thread, and waits for it.
void await_elsewhere(std::function<void()> work, const std::function<void(std::function<void()>)>& start) {
  if (internal::thread_state.statement == nullptr) return work();
  const std::shared_ptr<const StatementContext> statement = StatementContext::current();
  require_few_abandoned(statement->user);
  const auto task = std::make_shared<std::packaged_task<void()>>([statement, owned = std::move(work)]() mutable {
    const StatementScope scope(*statement);
    std::exchange(owned, nullptr)();
  });
  std::list<Abandoned> call;
  std::future<void>& end = call.emplace_back(statement->user, task->get_future()).end;
  start([task] { (*task)(); });
  try {
    while (end.wait_for(kBetweenChecks) != std::future_status::ready) check_interrupts();
  } catch (...) {
    const std::scoped_lock lock(abandoned_mutex);
    abandoned.splice(abandoned.end(), call);
    throw;
  }
  end.get();
}

}  // namespace

void run_abandonable(std::function<void()> work) {
  std::jthread thread;
  try {
    await_elsewhere(std::move(work), [&](std::function<void()> job) { thread = std::jthread(std::move(job)); });
  } catch (...) {
    if (!thread.joinable()) throw;
    const sched_param no_priority{};
    pthread_setschedparam(thread.native_handle(), SCHED_IDLE, &no_priority);
    thread.detach();
    throw;
  }
}

void run_abandonable_deeply(std::function<void()> work) {
  constexpr size_t kMostThreads = 16;
  [[clang::no_destroy]] static DeepThreadPool threads(kMostThreads);
  await_elsewhere(std::move(work), [](std::function<void()> job) { threads.submit(std::move(job)); });
}

}  // namespace tenon
