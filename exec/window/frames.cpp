#include "exec/window/frames.h"

#include "expression/evaluate.h"

namespace tenon::exec::window {
namespace {

using Kind = plan::FrameBound::Kind;
using Unit = plan::Frame::Unit;
using Exclude = plan::Frame::Exclude;

template <typename Position>
Selection for_each_row(RowRange rows, Position position) {
  Selection result(rows.size());
  for (uint32_t row = rows.begin; row < rows.end; ++row) result[row - rows.begin] = position(row);
  return result;
}

// In rows or groups, and negative for PRECEDING.
int64_t signed_offset(const plan::FrameBound& bound) {
  if (bound.kind == Kind::kCurrentRow) return 0;
  const int64_t offset = std::min<int64_t>(expression::evaluate_constant(*bound.offset).get<int64_t>(), UINT32_MAX);
  return bound.kind == Kind::kPreceding ? -offset : offset;
}

}  // namespace

std::vector<RowRange> FrameFinder::find(RowRange rows, const Batch& batch) {
  const Selection begins = positions({frame_.start, false, start_cursor_}, rows, batch);
  const Selection ends = positions({frame_.end, true, end_cursor_}, rows, batch);
  std::vector<RowRange> frames(rows.size());
  for (size_t i = 0; i < frames.size(); ++i) frames[i] = {begins[i], std::max(begins[i], ends[i])};
  return frames;
}

FrameParts FrameFinder::after_exclusion(RowRange frame, uint32_t row) const {
  if (frame_.exclude == Exclude::kNone) return {frame};
  const auto within_frame = [&](uint32_t begin, uint32_t end) {
    return RowRange{std::clamp(begin, frame.begin, frame.end), std::clamp(end, frame.begin, frame.end)};
  };
  const RowRange gap = frame_.exclude == Exclude::kCurrentRow ? RowRange{row, row + 1} : target_.run.peers.around(row);
  return {within_frame(frame.begin, gap.begin), within_frame(row, frame_.exclude == Exclude::kTies ? row + 1 : row),
          within_frame(gap.end, frame.end)};
}

Selection FrameFinder::positions(const Edge& edge, RowRange rows, const Batch& batch) const {
  const Division& partitions = target_.run.partitions;
  const Division& peers = target_.run.peers;
  if (edge.bound.kind == Kind::kUnboundedPreceding) {
    return for_each_row(rows, [&](uint32_t row) { return partitions.around(row).begin; });
  }
  if (edge.bound.kind == Kind::kUnboundedFollowing) {
    return for_each_row(rows, [&](uint32_t row) { return partitions.around(row).end; });
  }
  if (frame_.unit == Unit::kRange && edge.bound.kind != Kind::kCurrentRow) return range_positions(edge, rows, batch);
  const int64_t step = signed_offset(edge.bound) + (edge.is_end ? 1 : 0);
  return for_each_row(rows, [&](uint32_t row) {
    const RowRange partition = partitions.around(row);
    const int64_t reached = frame_.unit == Unit::kRows
                                ? row + step
                                : peers.start(std::clamp<int64_t>(peers.number_of(row) + step, 0, peers.count()));
    return std::clamp<int64_t>(reached, partition.begin, partition.end);
  });
}

// The cursor only moves forward, so a partition costs one pass. A NULL key moves to NULL, which lies among its peers.
Selection FrameFinder::range_positions(const Edge& edge, RowRange rows, const Batch& batch) const {
  const PagedColumn& keys = *target_.inputs.range_key;
  const Vector limits = expression::evaluate(*edge.bound.offset, batch);
  const Direction direction = target_.window.order[0].direction;
  const auto compare = [&](uint32_t row, uint32_t limit) {
    if (keys.is_null(row) || limits.is_null(limit)) {
      const int order = (keys.is_null(row) ? 1 : 0) - (limits.is_null(limit) ? 1 : 0);
      return direction.nulls_first ? -order : order;
    }
    const int order = keys.compare(row, limits, limit);
    return direction.descending ? -order : order;
  };
  return for_each_row(rows, [&](uint32_t row) {
    const RowRange partition = target_.run.partitions.around(row);
    uint32_t& cursor = edge.cursor;
    cursor = std::max(cursor, partition.begin);
    while (cursor < partition.end && compare(cursor, row - rows.begin) < (edge.is_end ? 1 : 0)) ++cursor;
    return cursor;
  });
}

}  // namespace tenon::exec::window
