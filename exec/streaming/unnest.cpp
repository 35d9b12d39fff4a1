#include "exec/streaming/unnest.h"

#include <numeric>
#include "expression/evaluate.h"
#include "vector/nested.h"
#include "vector/sort_key.h"

namespace tenon::exec {
namespace {

// The values of one series, for one row after another.
class SeriesCursor {
 public:
  // `bounds` are the start, the stop and the step.
  SeriesCursor(const SeriesSpec& spec, std::span<const Vector> bounds) : spec_(spec) {
    for (const Vector& bound : bounds) bounds_.push_back(spec.next ? bound : cast(bound, TypeId::kBigint));
    if (spec.next) zero_ = cast(Vector::constant(Value::text("0"), 1), bounds[2].type());
  }

  [[nodiscard]] const Type& type() const { return bounds_[0].type(); }

  void start(size_t row) {
    row_ = row;
    has_ended_ = std::ranges::any_of(bounds_, [&](const Vector& bound) { return bound.is_null(row); });
    if (has_ended_) return;
    // Only a plain numeric that is not finite is stored in one byte.
    if (std::ranges::any_of(bounds_, [&](const Vector& bound) { return bound.stored(row).size() == 1; }))
      throw Error(SqlState::kInvalidParameterValue, "the start, stop and step of a series must be finite");
    if (spec_.next) {
      next_ = bounds_[0].slice(row, 1);
    } else {
      next_integer_ = integer(0);
    }
    sign_ = spec_.next ? compare_values(bounds_[2], row, zero_, 0) : integer(2);
    if (sign_ == 0) throw Error(SqlState::kInvalidParameterValue, "step size cannot equal zero");
  }

  // Writes values from `place` on, until the series ends or `values` is full, and returns the place after them.
  size_t add(const Batch& input, size_t input_row, Vector& values, size_t place) {
    if (has_ended_) return place;
    return spec_.next ? add_steps(input.slice(input_row, 1), values, place) : add_integers(values, place);
  }

 private:
  [[nodiscard]] int64_t integer(size_t bound) const { return bounds_[bound].data<int64_t>()[row_]; }

  size_t add_integers(Vector& values, size_t place) {
    const int64_t stop = integer(1);
    const int64_t step = integer(2);
    auto* out = values.mutable_data<int64_t>();
    int64_t value = next_integer_;
    bool overflows = false;
    for (; place < kBatchRows && !overflows && (step > 0 ? value <= stop : value >= stop); ++place) {
      out[place] = value;
      overflows = __builtin_add_overflow(value, step, &value);
    }
    next_integer_ = value;
    has_ended_ = overflows;
    return place;
  }

  size_t add_steps(Batch current, Vector& values, size_t place) {
    current.columns.emplace_back();
    for (; place < kBatchRows; ++place) {
      const int order = compare_values(next_, 0, bounds_[1], row_);
      if (sign_ > 0 ? order > 0 : order < 0) break;
      values.set_item(place, next_.item(0));
      current.columns.back() = next_;
      next_ = expression::evaluate(*spec_.next, current);
    }
    return place;
  }

  const SeriesSpec& spec_;
  std::vector<Vector> bounds_;
  Vector zero_;
  size_t row_ = 0;
  int64_t sign_ = 0;
  bool has_ended_ = false;
  int64_t next_integer_ = 0;
  Vector next_;
};

class UnnestStage final : public Stage {
 public:
  explicit UnnestStage(const UnnestSpec& spec) : spec_(spec), arguments_(spec.arrays) {
    for (const SeriesSpec& series : spec.series)
      arguments_.insert(arguments_.end(), {series.start, series.stop, series.step});
  }

  Step push(Task& /*task*/, const Batch& input, Batch& output) override {
    if (part_.size == 0) evaluate_part(input);
    const size_t array_count = spec_.arrays.size();
    std::vector<Vector> own;
    for (const ArrayElements& array : arrays_) own.push_back(array.make_room(kBatchRows));
    for (const SeriesCursor& series : series_) own.emplace_back(series.type(), kBatchRows);
    own.emplace_back(TypeId::kBigint, kBatchRows);
    const Rows rows = fill(input, own);
    for (Vector& column : own) column.truncate(rows.size());
    for (size_t i = 0; i < series_.size(); ++i)
      own[array_count + i] = cast(own[array_count + i], spec_.series[i].start->type);

    output = {.size = rows.size()};
    const size_t width = input.columns.size();
    for (const size_t position : spec_.output)
      output.columns.push_back(position < width ? input.columns[position].pick(rows) : own[position - width]);
    if (row_ < part_.size) return Step::kMoreOutput;
    first_row_ = (first_row_ + part_.size) % input.size;
    part_ = {};
    arrays_.clear();
    return first_row_ == 0 ? Step::kNeedInput : Step::kMoreOutput;
  }

 private:
  // The arrays of all the input's rows may be too large to hold at once.
  void evaluate_part(const Batch& input) {
    part_ = evaluation_.next_rows(arguments_, input, first_row_);
    row_ = 0;
    arrays_ = std::vector<ArrayElements>(part_.columns.data(), part_.columns.data() + spec_.arrays.size());
    series_.clear();
    for (const SeriesSpec& series : spec_.series)
      series_.emplace_back(series, std::span(part_.columns).subspan(spec_.arrays.size() + 3 * series_.size(), 3));
  }

  // Fills the columns, of which the ordinality is the last, and returns the input's row for each of their rows.
  Rows fill(const Batch& input, std::span<Vector> own) {
    const size_t array_count = spec_.arrays.size();
    auto* ordinality = own.back().mutable_data<int64_t>();
    ends_.resize(own.size() - 1);
    size_t place = 0;
    for (; row_ < part_.size; ++row_, repeats_ = 0) {
      size_t end = place;
      for (size_t i = 0; i < array_count; ++i)
        end = std::max(end, ends_[i] = place + arrays_[i].copy(row_, repeats_, own[i], place));
      for (size_t i = array_count; i < ends_.size(); ++i) {
        SeriesCursor& series = series_[i - array_count];
        if (repeats_ == 0) series.start(row_);
        end = std::max(end, ends_[i] = series.add(input, first_row_ + row_, own[i], place));
      }
      for (size_t i = 0; i < ends_.size(); ++i) {
        for (size_t unfilled = ends_[i]; unfilled < end; ++unfilled) own[i].set_null(unfilled);
      }
      std::fill(rows_.data() + place, rows_.data() + end, static_cast<uint32_t>(first_row_ + row_));
      std::iota(ordinality + place, ordinality + end, static_cast<int64_t>(repeats_) + 1);
      repeats_ += end - place;
      place = end;
      if (place == kBatchRows) break;
    }
    count_work(place + 1);
    return {rows_.data(), place};
  }

  const UnnestSpec& spec_;
  expression::Exprs arguments_;
  expression::Evaluation evaluation_;
  Batch part_;            // the arguments for some of the input's rows
  size_t first_row_ = 0;  // of those, in the input
  size_t row_ = 0;        // in the part
  size_t repeats_ = 0;    // of that row, so far
  std::vector<ArrayElements> arrays_;
  std::vector<SeriesCursor> series_;
  std::vector<size_t> ends_;
  Selection rows_ = Selection(kBatchRows);
};

}  // namespace

std::unique_ptr<Operator> make_unnest(UnnestSpec spec) {
  return make_operator<UnnestStage>(std::make_shared<UnnestSpec>(std::move(spec)));
}

}  // namespace tenon::exec
