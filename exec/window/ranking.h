// The window functions that depend on a row's position alone.
#pragma once

#include "exec/window/run.h"

namespace tenon::exec::window {

// row_number, rank and dense_rank, which look at no later row and so need no run.
class RankCounter {
 public:
  [[nodiscard]] static bool handles(plan::WindowFunction kind);

  explicit RankCounter(plan::WindowFunction kind) : kind_(kind) {}
  // The results for the next rows.
  [[nodiscard]] Vector count(std::span<const Boundary> boundaries);

 private:
  plan::WindowFunction kind_;
  int64_t row_number_ = 0;
  int64_t rank_ = 0;
};

// percent_rank, cume_dist and ntile, which need the partition's size.
[[nodiscard]] std::unique_ptr<Evaluator> make_distribution(const CallOnRun& target);

}  // namespace tenon::exec::window
