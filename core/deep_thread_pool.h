#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>

#include "core/deep_thread.h"

namespace tenon {

// Runs jobs on DeepThreads that it starts on demand and then keeps. Past `max_threads`, jobs wait their turn.
class DeepThreadPool {
 public:
  explicit DeepThreadPool(size_t max_threads) : max_threads_(max_threads) {}
  // Waits for every job.
  ~DeepThreadPool();
  DeepThreadPool(const DeepThreadPool&) = delete;
  DeepThreadPool& operator=(const DeepThreadPool&) = delete;

  // `job` must not throw.
  void submit(std::function<void()> job);

 private:
  void work();

  size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  size_t unfinished_ = 0;
  bool stopping_ = false;
  std::list<DeepThread> threads_;
};

}  // namespace tenon
