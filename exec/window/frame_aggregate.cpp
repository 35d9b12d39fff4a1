// Aggregates over frames, through nothing but Accumulator's update and merge.
//
// All methods merge earlier rows first, as string_agg needs, and rely on merge taking its pairs in order.
#include "exec/window/frame_aggregate.h"

#include <bit>

#include <numeric>
#include "core/interrupts.h"
#include "exec/window/frames.h"

namespace tenon::exec::window {
namespace {

using expression::Accumulator;
using Kind = plan::FrameBound::Kind;

// The work of one call of compute.
constexpr uint32_t kRowsInStep = 32 * kBatchRows;
// Takes the rows that FILTER rejects.
constexpr uint32_t kDiscardGroup = 0;
// Such a range is added up leaf by leaf, which is as fast and rounds floats as a plain loop does.
constexpr uint32_t kNarrowRange = 8;

// Adds the rows from `first` on to `groups`.
void add_rows(const CallInputs& inputs, uint32_t first, Selection& groups, Accumulator& states) {
  if (inputs.filter != nullptr) {
    const Vector passes = inputs.filter->slice(first, groups.size());
    for (size_t i = 0; i < groups.size(); ++i) groups[i] = passes.data<uint8_t>()[i] != 0 ? groups[i] : kDiscardGroup;
  }
  for (Rows rest = groups; !rest.empty();) {
    count_work(rest.size());
    Batch args{.size = rest.size()};
    for (const PagedColumn* arg : inputs.args)
      args.size = std::min(args.size, args.columns.emplace_back(arg->rest_of_page(first)).size());
    states.update(args.slice(0, args.size).columns, rest.first(args.size));
    first += args.size;
    rest = rest.subspan(args.size);
  }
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

// A segment tree over the states of some leaves. Node i of level k holds the 2^k leaves from i * 2^k.
class StateTree {
 public:
  // No range that is asked for has more than `widest` leaves.
  StateTree(const CallOnRun& target, uint32_t leaves, uint32_t widest)
      : states_(target.call.function.accumulator()), reservation_(target.memory) {
    const uint32_t levels = widest <= kNarrowRange ? 1 : std::bit_width(widest);
    for (uint32_t level = 0; level < levels; ++level) level_starts_.push_back(level_starts_.back() + (leaves >> level));
    states_->resize(level_starts_.back());
  }

  [[nodiscard]] static uint32_t group_of(uint32_t leaf) { return kDiscardGroup + 1 + leaf; }
  [[nodiscard]] Accumulator& states() const { return *states_; }

  // Call once the leaves have their rows.
  void build() {
    Merges merges;
    for (size_t level = 1; level + 1 < level_starts_.size(); ++level) {
      for (uint32_t child = 0; child < 2 * (level_starts_[level + 1] - level_starts_[level]); ++child) {
        merges.add(level_starts_[level - 1] + child, level_starts_[level] + child / 2);
      }
      merges.apply(*states_, *states_);
      account();
    }
  }
  void account() { reservation_.resize(states_->byte_size()); }

  void cover(RowRange leaves, uint32_t result, Merges& merges) const {
    const bool narrow = leaves.size() <= kNarrowRange;
    while (leaves.begin < leaves.end) {
      const int level = narrow ? 0 : std::countr_zero(leaves.begin | std::bit_floor(leaves.size()));
      merges.add(level_starts_[level] + (leaves.begin >> level), result);
      leaves.begin += 1U << level;
    }
  }

 private:
  std::unique_ptr<Accumulator> states_;
  Reservation reservation_;
  std::vector<uint32_t> level_starts_{group_of(0)};
};

// For frames that move on through a few batches' rows. Each is cut at a pivot that it shares with its neighbours, into
// the rows up to the pivot, which are added up backwards from it, and those after, which are added up forwards.
Vector aggregate_around_pivots(const CallOnRun& target, std::span<const RowRange> frames) {
  const RowRange all{frames.front().begin, frames.back().end};
  const auto backward = [&](uint32_t row) { return kDiscardGroup + 1 + row - all.begin; };
  const auto forward = [&](uint32_t row) { return backward(row) + all.size(); };
  const std::unique_ptr<Accumulator> states = target.call.function.accumulator();
  states->resize(forward(all.end));
  Selection groups(all.size());
  std::iota(groups.begin(), groups.end(), backward(all.begin));
  add_rows(target.inputs, all.begin, groups, *states);

  Merges forwards;
  Merges backwards;
  Merges parts;
  uint32_t pivot = 0;
  uint32_t reached = 0;
  for (uint32_t i = 0; i < frames.size(); ++i) {
    const RowRange frame = frames[i];
    if (frame.size() == 0) continue;
    if (frame.begin >= pivot) {
      pivot = reached = frame.end;
      for (uint32_t row = pivot - 1; row > frame.begin; --row) backwards.add(backward(row), backward(row - 1));
    }
    for (; reached < frame.end; ++reached) {
      if (reached > pivot) forwards.add(forward(reached - 1), forward(reached));
      forwards.add(backward(reached), forward(reached));
    }
    parts.add(backward(frame.begin), i);
    if (frame.end > pivot) parts.add(forward(frame.end - 1), i);
  }
  forwards.apply(*states, *states);
  backwards.apply(*states, *states);
  const std::unique_ptr<Accumulator> results = target.call.function.accumulator();
  results->resize(frames.size());
  parts.apply(*states, *results);
  const Reservation held(target.memory, states->byte_size() + results->byte_size());
  return results->finish(0, frames.size());
}

// For any frames. The ends of one batch's frames cut the rows into segments, which are the leaves of that batch's tree.
// A long segment takes its whole pages from a second tree. Frames only move forward, so a row is read a few times.
class SlidingFrames final : public Evaluator {
 public:
  explicit SlidingFrames(const CallOnRun& target) : target_(target), finder_(target) {}

  std::optional<Vector> compute(RowRange rows, const Batch& batch) override {
    if (parts_.empty()) {
      const std::vector<RowRange> frames = finder_.find(rows, batch);
      if (suit_pivots(frames)) return aggregate_around_pivots(target_, frames);
      find_cuts(rows, frames);
    }
    const auto is_long = [](uint32_t begin, uint32_t end) { return whole_pages({begin, end}).size() > 0; };
    if (std::adjacent_find(cuts_.begin(), cuts_.end(), is_long) != cuts_.end() && !build_pages()) return std::nullopt;

    uint32_t widest = 0;
    std::array<uint32_t, 2 * std::tuple_size_v<FrameParts>> found{};
    for (FrameParts& frame : parts_) {
      for (size_t i = 0; i < frame.size(); ++i) {
        if (frame[i].size() > 0) frame[i] = {seek(found[2 * i], frame[i].begin), seek(found[2 * i + 1], frame[i].end)};
        widest = std::max(widest, frame[i].size());
      }
    }
    StateTree segments(target_, std::max<size_t>(cuts_.size(), 1) - 1, widest);
    fill(segments);
    segments.build();
    Merges merges;
    for (uint32_t i = 0; i < rows.size(); ++i) {
      for (const RowRange part : parts_[i]) segments.cover(part, i, merges);
    }
    parts_.clear();
    const std::unique_ptr<Accumulator> results = target_.call.function.accumulator();
    results->resize(rows.size());
    merges.apply(segments.states(), *results);
    const Reservation held(target_.memory, results->byte_size());
    return results->finish(0, rows.size());
  }

 private:
  // None for a short segment, whose rows are as soon read.
  static RowRange whole_pages(RowRange rows) {
    if (rows.size() < 2 * kBatchRows) return {};
    return {static_cast<uint32_t>((rows.begin + kBatchRows - 1) / kBatchRows),
            static_cast<uint32_t>(rows.end / kBatchRows)};
  }

  // A state that grows would be copied too often.
  [[nodiscard]] bool suit_pivots(std::span<const RowRange> frames) const {
    const Type& result = target_.call.function.result;
    return target_.call.frame.exclude == plan::Frame::Exclude::kNone &&
           (result.storage() != Storage::kText || result.is_numeric()) &&
           std::ranges::is_sorted(frames, {}, &RowRange::begin) && std::ranges::is_sorted(frames, {}, &RowRange::end) &&
           frames.back().end - frames.front().begin <= 3 * frames.size() &&
           std::ranges::any_of(frames, [](RowRange frame) { return frame.size() > kNarrowRange; });
  }

  void find_cuts(RowRange rows, std::span<const RowRange> frames) {
    for (const RowRange frame : frames) {
      parts_.push_back(finder_.after_exclusion(frame, rows.begin + parts_.size()));
    }
    cuts_.clear();
    for (size_t part = 0; part < std::tuple_size_v<FrameParts>; ++part) {
      for (const auto edge : {&RowRange::begin, &RowRange::end}) {
        const auto merged = std::ssize(cuts_);
        for (const FrameParts& frame : parts_) {
          if (frame[part].size() > 0) cuts_.push_back(frame[part].*edge);
        }
        if (!std::is_sorted(cuts_.begin() + merged, cuts_.end())) std::sort(cuts_.begin() + merged, cuts_.end());
        std::inplace_merge(cuts_.begin(), cuts_.begin() + merged, cuts_.end());
      }
    }
    cuts_.erase(std::unique(cuts_.begin(), cuts_.end()), cuts_.end());
  }

  // The number of the cut at `row`, which is near the one that was found last.
  uint32_t seek(uint32_t& last, uint32_t row) const {
    while (cuts_[last] < row) ++last;
    while (cuts_[last] > row) --last;
    return last;
  }

  // False if pages are left.
  bool build_pages() {
    const uint32_t count = target_.run.size() / kBatchRows;
    if (next_page_ == count) return true;
    if (!pages_) pages_.emplace(target_, count, count);
    for (const uint32_t end = std::min<uint32_t>(count, next_page_ + kRowsInStep / kBatchRows); next_page_ < end;
         ++next_page_) {
      Selection groups(kBatchRows, StateTree::group_of(next_page_));
      add_rows(target_.inputs, next_page_ * kBatchRows, groups, pages_->states());
    }
    pages_->account();
    if (next_page_ == count) pages_->build();
    return next_page_ == count;
  }

  void fill(StateTree& segments) const {
    Selection groups;  // of the rows just before `row`
    uint32_t row = cuts_.empty() ? 0 : cuts_[0];
    const auto flush = [&] {
      if (!groups.empty()) add_rows(target_.inputs, row - groups.size(), groups, segments.states());
      groups.clear();
      segments.account();
    };
    const auto read_to = [&](uint32_t end, uint32_t group) {
      for (; row < end; ++row) {
        if (groups.size() == kBatchRows) flush();
        groups.push_back(group);
      }
    };
    for (uint32_t segment = 0; segment + 1 < cuts_.size(); ++segment) {
      const uint32_t group = StateTree::group_of(segment);
      if (const RowRange pages = whole_pages({row, cuts_[segment + 1]}); pages.size() > 0) {
        read_to(pages.begin * kBatchRows, group);
        flush();
        Merges merges;
        pages_->cover(pages, group, merges);
        merges.apply(pages_->states(), segments.states());
        row = pages.end * kBatchRows;
      }
      read_to(cuts_[segment + 1], group);
    }
    flush();
  }

  CallOnRun target_;
  FrameFinder finder_;
  std::vector<FrameParts> parts_;  // of the batch's frames: in rows at first, and then in segments
  Selection cuts_;
  std::optional<StateTree> pages_;
  uint32_t next_page_ = 0;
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
