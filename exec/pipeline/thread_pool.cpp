#include "exec/pipeline/thread_pool.h"

namespace tenon::exec {

ThreadPool& ThreadPool::instance() {
  static auto* const kPool = new ThreadPool;  // never destroyed: its threads end with the process
  return *kPool;
}

void ThreadPool::set_size(size_t threads) {
  const std::scoped_lock lock(mutex_);
  while (threads_.size() < threads) threads_.emplace_back([this] { serve(); });
  size_ = threads;
  if (!jobs_.empty()) changed_.notify_all();
}

void ThreadPool::submit(Job& job) {
  {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(job);
    waiting_jobs_ = jobs_.size();
  }
  changed_.notify_one();
}

void ThreadPool::serve() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [this] { return !jobs_.empty() && running_ < size_; });
    Job* job = &jobs_.front();
    jobs_.pop_front();
    JobQueue same_user;
    jobs_.remove_and_dispose_if([&](const Job& other) { return other.user == job->user; },
                                [&](Job* other) { same_user.push_back(*other); });
    jobs_.splice(jobs_.end(), same_user);
    waiting_jobs_ = jobs_.size();
    ++running_;
    lock.unlock();
    job->run();
    lock.lock();
    --running_;
  }
}

}  // namespace tenon::exec
