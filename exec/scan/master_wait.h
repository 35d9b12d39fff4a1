#pragma once

#include <atomic>
#include <functional>

#include "exec/pipeline/wait_list.h"

namespace tenon::exec {

// Scans wait for a master's keys until it has ended, or has proved too large to be worth it. Thread-safe.
class MasterWait {
 public:
  explicit MasterWait(double most_rows) : most_rows_(most_rows) {}

  void add(const Batch& batch) {
    if (static_cast<double>(rows_ += batch.size) > most_rows_) end();
  }
  void end_writer(size_t writer_count) {
    if (++ended_writers_ < writer_count) return;
    has_all_keys_ = true;
    end();
  }
  void end() {
    std::unique_lock lock(mutex_);
    is_over_ = true;
    waiting_.wake_all(lock);
  }

  // False means: return kBlocked.
  [[nodiscard]] bool is_over(Task& task) {
    const std::scoped_lock lock(mutex_);
    if (!is_over_) waiting_.add(task);
    return is_over_;
  }
  [[nodiscard]] bool has_all_keys() const { return has_all_keys_; }

  std::function<void()> start_master;

 private:
  double most_rows_;
  std::atomic<size_t> rows_ = 0;
  std::atomic<size_t> ended_writers_ = 0;
  std::atomic<bool> has_all_keys_ = false;
  std::mutex mutex_;
  bool is_over_ = false;
  WaitList waiting_;
};

}  // namespace tenon::exec
