#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "core/statement_context.h"
#include "exec/pipeline/pipeline.h"
#include "exec/pipeline/thread_pool.h"

namespace tenon::exec {

// Runs one query's pipelines. It is also the Waker of the thread that reads the query's result.
class Scheduler final : public Waker {
 public:
  struct Options {
    size_t threads = 1;
    std::optional<size_t> pool_threads;  // if not the same
    // A small query runs on the thread that reads its result: handing it to the pool would take longer.
    bool on_caller = false;
    bool timed = false;
    const StatementContext& statement;
  };

  explicit Scheduler(const Options& options);
  // Stops whatever still runs, and waits for it.
  ~Scheduler() override;
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  [[nodiscard]] Pipeline& add_pipeline();
  // One whose source does all the work.
  [[nodiscard]] Pipeline& add_lone_pipeline(std::unique_ptr<Source> source, Meter* meter = nullptr);
  // Starts the pipeline, after its dependencies. Asking again does nothing.
  void request(Pipeline& pipeline);

  // For a query that may end before its inputs do. Workers read ahead, so an Error may be in rows that are never
  // wanted. From now on it stops only its own pipeline, and is thrown if the query cannot go on without that. Call it
  // first.
  void hold_errors() { holds_errors_ = true; }

  // For the reading thread. Both throw the query's first error.
  void wait_for_wake();
  void wait_for_end();
  void wake() override;

 private:
  class Worker;
  struct Run;

  void advance(Run& run);
  void start_workers(Run& run);
  void end_run(Run& run);
  void enqueue(Worker& worker);
  void fail(std::exception_ptr failure);
  void hold(Run& run, std::exception_ptr error);
  void wait_until(const std::function<bool()>& ready);

  Options options_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::unique_ptr<Run>> runs_;
  JobQueue caller_queue_;
  size_t active_workers_ = 0;  // queued or running
  size_t outside_waits_ = 0;
  bool woken_ = false;
  std::atomic<bool> stopping_ = false;
  std::exception_ptr failure_;
  bool holds_errors_ = false;
  std::exception_ptr held_error_;
};

}  // namespace tenon::exec
