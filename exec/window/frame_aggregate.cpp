// Aggregates over frames, through nothing but Accumulator's update and merge.
//
// Both methods merge earlier rows first, as string_agg needs, and rely on merge taking its pairs in order.
#include "exec/window/frame_aggregate.h"

#include <bit>
#include <numeric>

#include "exec/window/frames.h"

namespace tenon::exec::window {
namespace {

using expression::Accumulator;
using Kind = plan::FrameBound::Kind;

// The work of one call of compute.
constexpr uint32_t kRowsInStep = 32 * kBatchRows;
// Takes the rows that FILTER rejects.
constexpr uint32_t kDiscardGroup = 0;

// Adds the rows from `first` on to `groups`.
void add_rows(const CallInputs& inputs, uint32_t first, Selection& groups, Accumulator& states) {
  if (inputs.filter.size() > 0) {
    const uint8_t* passes = inputs.filter.data<uint8_t>() + first;
    for (size_t i = 0; i < groups.size(); ++i) groups[i] = passes[i] != 0 ? groups[i] : kDiscardGroup;
  }
  std::vector<Vector> args;
  for (const Vector& arg : inputs.args) args.push_back(arg.slice(first, groups.size()));
  states.update(args, groups);
}

struct Merges {
  Selection from;
  Selection to;

  void add(uint32_t source, uint32_t target) {
    from.push_back(source);
    to.push_back(target);
  }
  void apply(const Accumulator& sources, Accumulator& targets) {
    targets.merge(sources, from, to);
    from.clear();
    to.clear();
  }
};

// For frames that start with their partition. Each is the frame before it plus a few rows, so a row is added once.
// The states of a batch are: the discard, one for each distinct frame's new rows, and one for each distinct frame.
class GrowingFrames final : public Evaluator {
 public:
  explicit GrowingFrames(const CallOnRun& target) : target_(target), finder_(target), reservation_(target.memory) {}

  std::optional<Vector> compute(RowRange rows, const Batch& batch) override {
    if (!states_) start_batch(rows, batch);
    if (!add_new_rows()) return std::nullopt;
    const uint32_t count = frames_.size();
    const uint32_t first_result = 1 + count;
    Merges merges;
    if (carried_ && carried_frame_.begin == frames_[0].begin) {
      merges.add(carried_group_, first_result);
      merges.apply(*carried_, *states_);
    }
    for (uint32_t i = 0; i < count; ++i) {
      if (i > 0 && frames_[i].begin == frames_[i - 1].begin) merges.add(first_result + i - 1, first_result + i);
      merges.add(1 + i, first_result + i);
    }
    merges.apply(*states_, *states_);
    reservation_.resize(states_->byte_size());
    const Vector results = states_->finish(first_result, count);
    carried_ = std::move(states_);
    carried_group_ = first_result + count - 1;
    carried_frame_ = frames_.back();
    return count == rows.size() ? results : results.take(frame_of_row_);
  }

 private:
  void start_batch(RowRange rows, const Batch& batch) {
    frames_.clear();
    frame_of_row_.clear();
    for (const RowRange frame : finder_.find(rows, batch)) {
      if (frames_.empty() || frames_.back() != frame) frames_.push_back(frame);
      frame_of_row_.push_back(frames_.size() - 1);
    }
    states_ = target_.call.function.accumulator();
    states_->resize(1 + 2 * frames_.size());
    next_frame_ = 0;
  }

  // False if rows are left. A partition's last rows may lie in no frame, and are then discarded.
  bool add_new_rows() {
    const uint32_t end = frames_.back().end;
    const uint32_t step_end = std::min(end, next_row_ + kRowsInStep);
    Selection groups;
    while (next_row_ < step_end) {
      groups.resize(std::min<size_t>(kBatchRows, step_end - next_row_));
      for (uint32_t i = 0; i < groups.size(); ++i) {
        while (frames_[next_frame_].end <= next_row_ + i) ++next_frame_;
        groups[i] = next_row_ + i < frames_[next_frame_].begin ? kDiscardGroup : 1 + next_frame_;
      }
      add_rows(target_.inputs, next_row_, groups, *states_);
      next_row_ += groups.size();
    }
    return next_row_ == end;
  }

  CallOnRun target_;
  FrameFinder finder_;
  Reservation reservation_;
  uint32_t next_row_ = 0;

  std::vector<RowRange> frames_;
  Selection frame_of_row_;
  std::unique_ptr<Accumulator> states_;
  uint32_t next_frame_ = 0;

  // The last frame of the batch before.
  std::unique_ptr<Accumulator> carried_;
  uint32_t carried_group_ = 0;
  RowRange carried_frame_;
};

uint32_t widest_frame(const CallOnRun& target) {
  const Division& partitions = target.run.partitions;
  uint64_t widest = 0;
  for (uint32_t i = 0; i < partitions.count(); ++i) {
    widest = std::max<uint64_t>(widest, partitions.start(i + 1) - partitions.start(i));
  }
  const plan::Frame& frame = target.call.frame;
  if (frame.unit != plan::Frame::Unit::kRows) return widest;
  uint64_t reach = 1;
  for (const plan::FrameBound* bound : {&frame.start, &frame.end}) {
    if (bound->kind == Kind::kCurrentRow) continue;
    if (!bound->offset || !bound->offset->is_constant()) return widest;
    reach += bound->offset->value.get<int64_t>();
  }
  return std::min(widest, reach);
}

// For any frames: a segment tree. Node i of level k holds the 2^k rows from i * 2^k.
class SlidingFrames final : public Evaluator {
 public:
  explicit SlidingFrames(const CallOnRun& target)
      : target_(target), finder_(target), reservation_(target.memory), tree_(target.call.function.accumulator()) {
    const uint32_t widest = widest_frame(target);
    const uint32_t levels = widest <= kNarrowFrame ? 1 : std::bit_width(widest);
    for (uint32_t level = 0; level < levels; ++level) {
      level_starts_.push_back(level_starts_.back() + (target.run.size() >> level));
    }
    // One state shows what they all will take, before they are allocated.
    tree_->resize(1);
    reservation_.resize(tree_->byte_size() * level_starts_.back());
    tree_->resize(level_starts_.back());
  }

  std::optional<Vector> compute(RowRange rows, const Batch& batch) override {
    if (!build()) return std::nullopt;
    const std::vector<RowRange> frames = finder_.find(rows, batch);
    const std::unique_ptr<Accumulator> results = target_.call.function.accumulator();
    results->resize(rows.size());
    for (uint32_t i = 0; i < rows.size(); ++i) {
      for (const RowRange part : finder_.after_exclusion(frames[i], rows.begin + i)) cover(part, i);
    }
    merges_.apply(*tree_, *results);
    const Reservation held(target_.memory, results->byte_size());
    return results->finish(0, rows.size());
  }

 private:
  // Such a frame is added up row by row, which is as fast and rounds floats as a plain loop does.
  static constexpr uint32_t kNarrowFrame = 8;

  // False if nodes are left.
  bool build() {
    const uint32_t step_end = std::min<uint64_t>(level_starts_.back(), uint64_t{next_node_} + kRowsInStep);
    while (next_node_ < step_end) {
      while (next_node_ >= level_starts_[level_ + 1]) ++level_;
      const uint32_t first = next_node_ - level_starts_[level_];
      const uint32_t count = std::min<size_t>(kBatchRows, level_starts_[level_ + 1] - next_node_);
      if (level_ == 0) {
        Selection groups(count);
        std::iota(groups.begin(), groups.end(), next_node_);
        add_rows(target_.inputs, first, groups, *tree_);
      } else {
        const uint32_t first_child = level_starts_[level_ - 1] + 2 * first;
        for (uint32_t i = 0; i < 2 * count; ++i) merges_.add(first_child + i, next_node_ + i / 2);
        merges_.apply(*tree_, *tree_);
      }
      next_node_ += count;
      reservation_.resize(tree_->byte_size());
    }
    return next_node_ == level_starts_.back();
  }

  void cover(RowRange rows, uint32_t result) {
    const bool narrow = rows.size() <= kNarrowFrame;
    while (rows.begin < rows.end) {
      const int level = narrow ? 0 : std::countr_zero(rows.begin | std::bit_floor(rows.size()));
      merges_.add(level_starts_[level] + (rows.begin >> level), result);
      rows.begin += 1U << level;
    }
  }

  CallOnRun target_;
  FrameFinder finder_;
  Reservation reservation_;
  std::unique_ptr<Accumulator> tree_;
  std::vector<uint32_t> level_starts_{kDiscardGroup + 1};
  uint32_t next_node_ = kDiscardGroup + 1;
  uint32_t level_ = 0;
  Merges merges_;
};

}  // namespace

std::unique_ptr<Evaluator> make_frame_aggregate(const CallOnRun& target) {
  const plan::Frame& frame = target.call.frame;
  if (frame.start.kind == Kind::kUnboundedPreceding && frame.exclude == plan::Frame::Exclude::kNone) {
    return std::make_unique<GrowingFrames>(target);
  }
  return std::make_unique<SlidingFrames>(target);
}

}  // namespace tenon::exec::window
