#include "exec/streaming/fork.h"

namespace tenon::exec {

class Fork::Branch final : public Source {
 public:
  Branch(std::shared_ptr<Fork> fork, size_t number, std::vector<size_t> columns)
      : fork_(std::move(fork)), number_(number), columns_(std::move(columns)) {}

  size_t start(size_t /*max_workers*/) override { return 1; }
  std::unique_ptr<Reader> make_reader() override { return std::make_unique<BranchReader>(*this); }
  // The input's order is only known to be true at its end, and the other branches must not be left to cache it all.
  [[nodiscard]] bool must_drain() const override { return true; }

 private:
  class BranchReader final : public Reader {
   public:
    explicit BranchReader(const Branch& branch) : branch_(branch) {}

    Pull pull(Task& task, Batch& output) override {
      Batch batch;
      if (const Pull pull = branch_.fork_->pull(branch_.number_, task, batch); pull != Pull::kRows) return pull;
      output = batch.select(branch_.columns_);
      task.morsel = next_morsel_++;
      return Pull::kLastRows;
    }
    [[nodiscard]] bool is_far_ahead() const override { return branch_.fork_->is_far_ahead(branch_.number_); }

   private:
    const Branch& branch_;
    uint64_t next_morsel_ = 0;
  };

  std::shared_ptr<Fork> fork_;
  size_t number_;
  std::vector<size_t> columns_;
};

std::unique_ptr<Source> Fork::add_branch(std::vector<size_t> columns) {
  next_.push_back(0);
  return std::make_unique<Branch>(shared_from_this(), next_.size() - 1, std::move(columns));
}

Pull Fork::pull(size_t branch, Task& task, Batch& output) {
  const std::scoped_lock lock(mutex_);
  if (next_[branch] < batches_.end()) {
    output = batches_.get(next_[branch]);
  } else if (const Pull pull = input_.pull(task, output); pull == Pull::kRows) {
    batches_.append(output);
  } else {
    return pull;
  }
  ++next_[branch];
  for (; first_ < *std::min_element(next_.begin(), next_.end()); ++first_) batches_.pop_front();
  return Pull::kRows;
}

bool Fork::is_far_ahead(size_t branch) {
  constexpr size_t kNearBatches = 8;
  const std::scoped_lock lock(mutex_);
  return next_[branch] > first_ + kNearBatches;
}

}  // namespace tenon::exec
