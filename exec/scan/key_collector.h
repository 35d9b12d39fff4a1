#pragma once

#include "exec/pipeline/operator.h"

namespace tenon::exec {

// Shows a master's rows to a MasterKeys, a MasterKeyList or a KeySieve, and passes them on unchanged.
template <typename Keys>
class KeyCollector final : public Stage {
 public:
  explicit KeyCollector(Keys& keys) : keys_(keys) {}

  Step push(Task& /*task*/, const Batch& input, Batch& output) override {
    keys_.add(input);
    output = input;
    return Step::kNeedInput;
  }

  Step finish(Task& task, Batch& /*output*/) override {
    if constexpr (requires { keys_.end_writer(task.worker_count); }) keys_.end_writer(task.worker_count);
    return Step::kDone;
  }

 private:
  Keys& keys_;
};

}  // namespace tenon::exec
