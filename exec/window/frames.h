// Finds each row's frame.
#pragma once

#include <array>

#include "exec/window/run.h"

namespace tenon::exec::window {

// A frame after EXCLUDE: the rows before the gap, the current row if only its ties are excluded, and the rows after.
// Any of them may be empty.
using FrameParts = std::array<RowRange, 3>;

class FrameFinder {
 public:
  explicit FrameFinder(const CallOnRun& target) : target_(target), frame_(target.call.frame) {}

  // The frames of `rows` before EXCLUDE, with begin <= end. Ranges come in order, each once.
  [[nodiscard]] std::vector<RowRange> find(RowRange rows, const Batch& batch);
  [[nodiscard]] FrameParts after_exclusion(RowRange frame, uint32_t row) const;

 private:
  // One end of the frames.
  struct Edge {
    const plan::FrameBound& bound;
    bool is_end;
    uint32_t& cursor;  // of a RANGE offset
  };

  [[nodiscard]] Selection positions(const Edge& edge, RowRange rows, const Batch& batch) const;
  [[nodiscard]] Selection range_positions(const Edge& edge, RowRange rows, const Batch& batch) const;

  CallOnRun target_;
  const plan::Frame& frame_;
  uint32_t start_cursor_ = 0;
  uint32_t end_cursor_ = 0;
};

}  // namespace tenon::exec::window
