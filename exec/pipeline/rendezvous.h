#pragma once

#include <algorithm>
#include <functional>
#include <mutex>

#include "exec/pipeline/operator.h"

namespace tenon::exec {

// A point that no worker of a pipeline passes before all have reached it.
class Rendezvous {
 public:
  // False means: return kBlocked, and ask again. The last to arrive runs `on_all_arrived` before any passes.
  [[nodiscard]] bool pass(Task& task, const std::function<void()>& on_all_arrived = nullptr) {
    std::unique_lock lock(mutex_);
    if (open_) return true;
    if (std::find(arrived_.begin(), arrived_.end(), &task) != arrived_.end()) return false;
    arrived_.push_back(&task);
    if (arrived_.size() < task.worker_count) return false;
    if (on_all_arrived) on_all_arrived();
    open_ = true;
    lock.unlock();
    for (Task* other : arrived_) {
      if (other != &task) other->wake();
    }
    return true;
  }

 private:
  std::mutex mutex_;
  std::vector<Task*> arrived_;
  bool open_ = false;
};

}  // namespace tenon::exec
