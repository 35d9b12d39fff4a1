#pragma once

#include <algorithm>
#include <mutex>
#include <utility>

#include "exec/pipeline/operator.h"

namespace tenon::exec {

// Blocked tasks. Its owner's lock guards it, together with what they wait for.
class WaitList {
 public:
  void add(Task& task) {
    if (std::find(tasks_.begin(), tasks_.end(), &task) == tasks_.end()) tasks_.push_back(&task);
  }
  // Gives up the lock first.
  void wake_all(std::unique_lock<std::mutex>& lock) {
    const std::vector<Task*> woken = std::exchange(tasks_, {});
    lock.unlock();
    for (Task* task : woken) task->wake();
  }

 private:
  std::vector<Task*> tasks_;
};

}  // namespace tenon::exec
