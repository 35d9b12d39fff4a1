#include "exec/window/run.h"

#include "core/error.h"

namespace tenon::exec::window {

void Division::extend(std::span<const Boundary> boundaries, Boundary least) {
  // A segment tree numbers two nodes for each row in 32 bits.
  constexpr size_t kMostRows = INT32_MAX - kBatchRows;
  size_t row = numbers_.size();
  if (row + boundaries.size() > kMostRows) {
    throw Error(SqlState::kProgramLimitExceeded, "a window partition has more than {} rows", kMostRows);
  }
  size_t count = starts_.size() - 1;
  numbers_.resize(row + boundaries.size());
  starts_.resize(count + boundaries.size() + 1);
  for (const Boundary boundary : boundaries) {
    starts_[count] = row;
    count += boundary >= least ? 1 : 0;
    numbers_[row++] = count - 1;
  }
  starts_[count] = row;
  starts_.resize(count + 1);
}

}  // namespace tenon::exec::window
