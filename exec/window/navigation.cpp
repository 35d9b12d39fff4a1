#include "exec/window/navigation.h"

#include "core/error.h"
#include "exec/window/frames.h"

namespace tenon::exec::window {
namespace {

using plan::WindowFunction;

// Rows of a column, each with its place in the result.
struct Picks {
  Selection rows;
  Selection places;

  void add(uint32_t row, uint32_t place) {
    rows.push_back(row);
    places.push_back(place);
  }
  void copy(const PagedColumn* column, Vector& result) const { column->copy(rows, places, result); }
};

Vector with_nulls_at(Rows places, Type type, size_t size) {
  Vector result(type, size);
  for (const uint32_t place : places) result.set_null(place);
  return result;
}

class NeighbourValue final : public Evaluator {
 public:
  explicit NeighbourValue(const CallOnRun& target) : target_(target) {}

  std::optional<Vector> compute(RowRange rows, const Batch& /*batch*/) override {
    const std::vector<const PagedColumn*>& args = target_.inputs.args;
    const int64_t sign = target_.call.kind == WindowFunction::kLag ? -1 : 1;
    Picks values;
    Picks defaults;
    Selection nulls;
    for (uint32_t row = rows.begin; row < rows.end; ++row) {
      const RowRange partition = target_.run.partitions.around(row);
      const int64_t neighbour = row + sign * args[1]->at<int32_t>(row);
      if (args[1]->is_null(row)) {
        nulls.push_back(row - rows.begin);
      } else if (neighbour >= partition.begin && neighbour < partition.end) {
        values.add(neighbour, row - rows.begin);
      } else {
        defaults.add(row, row - rows.begin);
      }
    }
    Vector result = with_nulls_at(nulls, args[0]->type(), rows.size());
    values.copy(args[0], result);
    defaults.copy(args[2], result);
    return result;
  }

 private:
  CallOnRun target_;
};

class FrameValue final : public Evaluator {
 public:
  explicit FrameValue(const CallOnRun& target) : target_(target), frames_(target) {}

  std::optional<Vector> compute(RowRange rows, const Batch& batch) override {
    const std::vector<RowRange> frames = frames_.find(rows, batch);
    Picks values;
    Selection nulls;
    for (uint32_t i = 0; i < rows.size(); ++i) {
      const uint32_t row = rows.begin + i;
      if (const std::optional<uint32_t> found = choose(frames_.after_exclusion(frames[i], row), row)) {
        values.add(*found, i);
      } else {
        nulls.push_back(i);
      }
    }
    Vector result = with_nulls_at(nulls, target_.inputs.args[0]->type(), rows.size());
    values.copy(target_.inputs.args[0], result);
    return result;
  }

 private:
  [[nodiscard]] std::optional<uint32_t> choose(const FrameParts& parts, uint32_t row) const {
    uint32_t skipped = 0;
    if (target_.call.kind == WindowFunction::kLastValue) {
      skipped = std::max(parts[0].size() + parts[1].size() + parts[2].size(), 1U) - 1;
    } else if (target_.call.kind == WindowFunction::kNthValue) {
      const PagedColumn& ordinals = *target_.inputs.args[1];
      if (ordinals.is_null(row)) return std::nullopt;
      if (ordinals.at<int32_t>(row) <= 0) {
        throw Error(SqlState::kInvalidArgumentForNthValue, "argument of nth_value must be greater than zero");
      }
      skipped = ordinals.at<int32_t>(row) - 1;
    }
    for (const RowRange part : parts) {
      if (skipped < part.size()) return part.begin + skipped;
      skipped -= part.size();
    }
    return std::nullopt;
  }

  CallOnRun target_;
  FrameFinder frames_;
};

}  // namespace

std::unique_ptr<Evaluator> make_neighbour_value(const CallOnRun& target) {
  return std::make_unique<NeighbourValue>(target);
}

std::unique_ptr<Evaluator> make_frame_value(const CallOnRun& target) { return std::make_unique<FrameValue>(target); }

}  // namespace tenon::exec::window
