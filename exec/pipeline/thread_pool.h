#pragma once

#include <atomic>
#include <boost/intrusive/list.hpp>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "core/deep_thread.h"

namespace tenon::exec {

// Its queue is threaded through the jobs, so that waking one cannot fail for lack of memory.
class Job : public boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
 public:
  virtual ~Job() = default;
  virtual void run() noexcept = 0;

  const void* user = nullptr;
};

using JobQueue = boost::intrusive::list<Job>;

// The threads that serve every query. They start when they are first needed. Users take turns, however many jobs each
// has.
class ThreadPool {
 public:
  static ThreadPool& instance();

  void set_size(size_t threads);
  void submit(Job& job);
  // A long job gives up its thread when this is true.
  [[nodiscard]] bool has_waiting_jobs() const { return waiting_jobs_ > 0; }

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  JobQueue jobs_;
  std::deque<DeepThread> threads_;
  size_t size_ = 1;
  size_t running_ = 0;
  std::atomic<size_t> waiting_jobs_ = 0;
};

}  // namespace tenon::exec
