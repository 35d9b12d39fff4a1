#include "exec/window/run.h"

#include "core/error.h"

namespace tenon::exec::window {

void Division::extend(std::span<const Boundary> boundaries, Boundary least) {
  constexpr size_t kMostRows = INT32_MAX - kBatchRows;
  if (row_count_ + boundaries.size() > kMostRows) {
    throw Error(SqlState::kProgramLimitExceeded, "a window partition has more than {} rows", kMostRows);
  }
  Vector starts(TypeId::kInteger, boundaries.size());
  Vector numbers(TypeId::kInteger, boundaries.size());
  size_t fresh = 0;
  size_t numbered = 0;
  for (const Boundary boundary : boundaries) {
    starts.mutable_data<uint32_t>()[fresh] = row_count_++;
    fresh += boundary >= least ? 1 : 0;
    const uint32_t number = starts_.size() + fresh - 1;
    numbers.mutable_data<uint32_t>()[numbered] = number;
    numbered += number > 0 ? 1 : 0;
  }
  first_size_ += boundaries.size() - numbered;
  starts_.append(starts.slice(0, fresh).compacted());
  numbers_.append(numbers.slice(0, numbered));
}

void Division::close() {
  starts_.append(Vector::constant(Value::integer(static_cast<int32_t>(row_count_)), 1));
  starts_.close();
  numbers_.close();
}

}  // namespace tenon::exec::window
