#include "exec/pipeline/scheduler.h"

#include <utility>
#include <variant>

#include "core/interrupts.h"
#include "exec/pipeline/driver.h"

namespace tenon::exec {
namespace {

// The sink of a pipeline whose source does all the work.
class NoSink final : public Stage {
 public:
  explicit NoSink(std::monostate& /*state*/) {}
  Step push(Task& /*task*/, const Batch& /*input*/, Batch& /*output*/) override { return Step::kNeedInput; }
};

}  // namespace

struct Scheduler::Run : Pipeline {
  enum class State : uint8_t { kIdle, kRequested, kStarted, kEnded };

  State state = State::kIdle;
  std::vector<Run*> waiting;
  std::vector<std::unique_ptr<Worker>> workers;
  std::atomic<size_t> unfinished_workers = 0;
  std::atomic<size_t> first_live_stage = 0;
  std::atomic<bool> has_failed = false;
};

// A pipeline's first worker starts its source, and then makes the others.
class Scheduler::Worker final : public Task, public Job {
 public:
  enum class State : uint8_t { kBlocked, kActive, kWokenWhileActive, kFinished };

  Worker(Scheduler& scheduler, Run& run, bool first) : scheduler_(scheduler), run_(run), starts_source_(first) {
    user = scheduler.options_.statement.user;
  }

  void wake() override {
    const std::scoped_lock lock(scheduler_.mutex_);
    wake_locked();
  }

  std::shared_ptr<void> sleep() override {
    {
      const std::scoped_lock lock(scheduler_.mutex_);
      ++scheduler_.outside_waits_;
    }
    return {this, [](Worker* worker) {
              const std::scoped_lock relock(worker->scheduler_.mutex_);
              --worker->scheduler_.outside_waits_;
              worker->wake_locked();
              worker->scheduler_.changed_.notify_all();
            }};
  }

  void wake_locked() {
    if (state_ == State::kActive) state_ = State::kWokenWhileActive;
    if (state_ != State::kBlocked || scheduler_.stopping_) return;
    state_ = State::kActive;
    ++scheduler_.active_workers_;
    scheduler_.enqueue(*this);
  }

  void run() noexcept override {
    Driver::Progress progress = Driver::Progress::kBlocked;
    try {
      const StatementScope scope(scheduler_.options_.statement);
      progress = work();
    } catch (const Error& error) {
      if (scheduler_.holds_errors_ && error.state() != SqlState::kInternalError) {
        scheduler_.hold(run_, std::current_exception());
        progress = Driver::Progress::kFinished;
      } else {
        scheduler_.fail(std::current_exception());
      }
    } catch (...) {
      scheduler_.fail(std::current_exception());
    }
    const std::scoped_lock lock(scheduler_.mutex_);
    const bool finished = progress == Driver::Progress::kFinished;
    const bool again = progress != Driver::Progress::kBlocked || state_ == State::kWokenWhileActive;
    if (!finished && again && !scheduler_.stopping_) {
      state_ = State::kActive;
      scheduler_.enqueue(*this);
      return;
    }
    state_ = finished ? State::kFinished : State::kBlocked;
    if (--scheduler_.active_workers_ == 0) scheduler_.changed_.notify_all();
  }

  void drop_stages() { driver_.reset(); }

 private:
  Driver::Progress work() {
    constexpr size_t kStepsInTurn = 256;
    // A short query needs a turn for each of its pipelines, and must not wait long for any behind a large one.
    const auto turn_end = std::chrono::steady_clock::now() + std::chrono::milliseconds(2);
    const Options& options = scheduler_.options_;
    if (scheduler_.stopping_) return Driver::Progress::kBlocked;
    if (std::exchange(starts_source_, false)) scheduler_.start_workers(run_);
    if (!driver_) driver_.emplace(run_, run_.first_live_stage, options.timed);
    for (size_t steps = 1; !scheduler_.stopping_; ++steps) {
      check_interrupts();
      // This worker's morsel may come before the one that failed, so a channel still gets the rest of it.
      if (run_.has_failed && (!run_.ends_in_channel || !driver_->is_in_morsel())) return Driver::Progress::kBlocked;
      const Driver::Progress progress = driver_->advance(*this);
      if (progress == Driver::Progress::kBlocked) return progress;
      if (progress == Driver::Progress::kFinished) {
        driver_.reset();
        if (--run_.unfinished_workers == 0) scheduler_.end_run(run_);
        return progress;
      }
      if (progress == Driver::Progress::kStopped) {
        for (const auto& worker : run_.workers) worker->wake();
      }
      if (options.on_caller ? steps % kStepsInTurn == 0
                            : ThreadPool::instance().has_waiting_jobs() && std::chrono::steady_clock::now() > turn_end)
        break;
    }
    return Driver::Progress::kMoved;
  }

  Scheduler& scheduler_;
  Run& run_;
  bool starts_source_;
  State state_ = State::kBlocked;
  std::optional<Driver> driver_;
};

Scheduler::Scheduler(const Options& options) : options_(options) {
  if (!options_.on_caller) ThreadPool::instance().set_size(options_.pool_threads.value_or(options_.threads));
}

Scheduler::~Scheduler() {
  {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    changed_.wait(lock, [&] { return options_.on_caller || active_workers_ == 0; });
  }
  // Closing a channel wakes other pipelines' workers, so those must be the last to go.
  for (const auto& run : runs_) {
    for (const auto& worker : run->workers) worker->drop_stages();
  }
  for (const auto& run : runs_) static_cast<Pipeline&>(*run) = {};
}

Pipeline& Scheduler::add_pipeline() { return *runs_.emplace_back(std::make_unique<Run>()); }

Pipeline& Scheduler::add_lone_pipeline(std::unique_ptr<Source> source, Meter* meter) {
  Pipeline& pipeline = add_pipeline();
  pipeline.source = std::move(source);
  pipeline.source_meter = meter;
  pipeline.parts.push_back({make_operator<NoSink>(std::make_shared<std::monostate>())});
  return pipeline;
}

void Scheduler::request(Pipeline& pipeline) {
  auto& run = static_cast<Run&>(pipeline);
  const std::scoped_lock lock(mutex_);
  if (run.state == Run::State::kIdle) advance(run);
}

void Scheduler::advance(Run& run) {
  run.state = Run::State::kRequested;
  for (Pipeline* pipeline : run.dependencies) {
    auto& dependency = static_cast<Run&>(*pipeline);
    if (dependency.state == Run::State::kEnded) continue;
    dependency.waiting.push_back(&run);
    if (dependency.state == Run::State::kIdle) advance(dependency);
    return;
  }
  run.state = Run::State::kStarted;
  run.workers.emplace_back(std::make_unique<Worker>(*this, run, true))->wake_locked();
}

void Scheduler::start_workers(Run& run) {
  const size_t count = run.source->start(options_.on_caller ? 1 : options_.threads);
  run.unfinished_workers = count;
  while (run.workers.size() < count) run.workers.push_back(std::make_unique<Worker>(*this, run, false));
  for (const auto& worker : run.workers) worker->worker_count = count;
  for (size_t i = 1; i < count; ++i) run.workers[i]->wake();
}

void Scheduler::end_run(Run& run) {
  run.source.reset();
  run.parts.clear();
  const std::scoped_lock lock(mutex_);
  run.state = Run::State::kEnded;
  for (Run* waiting : run.waiting) advance(*waiting);
}

void Scheduler::enqueue(Worker& worker) {
  if (options_.on_caller) {
    caller_queue_.push_back(worker);
  } else {
    ThreadPool::instance().submit(worker);
  }
}

void Scheduler::fail(std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  if (!failure_) failure_ = std::move(failure);
  stopping_ = true;
  changed_.notify_all();
}

void Scheduler::hold(Run& run, std::exception_ptr error) {
  const std::scoped_lock lock(mutex_);
  // An earlier pipeline's error has not stopped the query so far, so this one is the likelier cause if it stops.
  if (!run.has_failed.exchange(true)) held_error_ = std::move(error);
}

void Scheduler::wake() {
  const std::scoped_lock lock(mutex_);
  woken_ = true;
  changed_.notify_all();
}

void Scheduler::wait_until(const std::function<bool()>& ready) {
  std::unique_lock lock(mutex_);
  while (!failure_ && !ready()) {
    // With no worker active, nothing could ever end the wait.
    const bool is_stalled = active_workers_ + outside_waits_ == 0;
    if (is_stalled && held_error_) std::rethrow_exception(held_error_);
    TENON_CHECK(!is_stalled);
    if (caller_queue_.empty() && outside_waits_ == 0) {
      changed_.wait(lock);
      continue;
    }
    // A worker that sleeps until another machine answers cannot see that its statement is to stop.
    if (caller_queue_.empty()) {
      const bool is_quiet = changed_.wait_for(lock, std::chrono::milliseconds(20)) == std::cv_status::timeout;
      if (!is_quiet || !options_.statement.cancellation->is_due()) continue;
      lock.unlock();
      fail(std::make_exception_ptr(Interruption(options_.statement.cancellation->error())));
      lock.lock();
      continue;
    }
    Job* worker = &caller_queue_.front();
    caller_queue_.pop_front();
    lock.unlock();
    worker->run();
    lock.lock();
  }
  if (failure_) std::rethrow_exception(failure_);
}

void Scheduler::wait_for_wake() {
  wait_until([&] { return std::exchange(woken_, false); });
}

void Scheduler::wait_for_end() {
  wait_until([&] { return active_workers_ + outside_waits_ == 0; });
}

}  // namespace tenon::exec
