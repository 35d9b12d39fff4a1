#include "core/deep_thread_pool.h"

namespace tenon {

DeepThreadPool::~DeepThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  threads_.clear();
}

void DeepThreadPool::submit(std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  if (unfinished_ >= threads_.size() && threads_.size() < max_threads_) threads_.emplace_back([this] { work(); });
  jobs_.push_back(std::move(job));
  ++unfinished_;
  changed_.notify_one();
}

void DeepThreadPool::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
    job = nullptr;
    lock.lock();
    --unfinished_;
  }
}

}  // namespace tenon
