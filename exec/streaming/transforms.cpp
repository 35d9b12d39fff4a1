#include "exec/streaming/transforms.h"

#include "core/error.h"
#include "core/interrupts.h"
#include "expression/evaluate.h"
#include "vector/cast.h"
#include "vector/sort_key.h"

namespace tenon::exec {
namespace {

using expression::evaluate;

struct FilterSpec {
  expression::ExprPtr condition;
  std::vector<size_t> output;
};

class FilterStage final : public Stage {
 public:
  explicit FilterStage(const FilterSpec& spec) : spec_(spec) {}

  Step push(Task& /*task*/, const Batch& input, Batch& output) override {
    const Selection rows = expression::select(*spec_.condition, input);
    if (rows.empty()) return Step::kNeedInput;
    output = input.select(spec_.output);
    if (rows.size() < input.size) output = output.take(rows);
    return Step::kNeedInput;
  }

 private:
  const FilterSpec& spec_;
};

class ProjectionStage final : public Stage {
 public:
  explicit ProjectionStage(const std::vector<expression::Exprs>& variants) : variants_(variants) {}

  Step push(Task& /*task*/, const Batch& input, Batch& output) override {
    output = evaluation_.next_rows(variants_[next_], input, done_);
    done_ = (done_ + output.size) % input.size;
    if (done_ > 0) return Step::kMoreOutput;
    next_ = (next_ + 1) % variants_.size();
    return next_ == 0 ? Step::kNeedInput : Step::kMoreOutput;
  }

 private:
  const std::vector<expression::Exprs>& variants_;
  size_t next_ = 0;
  size_t done_ = 0;  // rows of the input, for that variant
  expression::Evaluation evaluation_;
};

class SeriesStage final : public Stage {
 public:
  explicit SeriesStage(const SeriesSpec& spec) : spec_(spec) {}

  Step push(Task& /*task*/, const Batch& input, Batch& output) override {
    if (bounds_.size == 0) {
      bounds_ = expression::evaluate_all({spec_.start, spec_.stop, spec_.step}, input);
      if (!spec_.next) {
        for (Vector& bound : bounds_.columns) bound = cast(bound, TypeId::kBigint);
      }
      row_ = 0;
    }
    Selection rows;
    Vector values(bounds_.columns[0].type(), kBatchRows);
    for (; row_ < input.size; ++row_, next_.reset()) {
      const auto is_null = [&](const Vector& bound) { return bound.is_null(row_); };
      if (std::any_of(bounds_.columns.begin(), bounds_.columns.end(), is_null)) continue;
      count_work();
      if (!next_) next_ = bounds_.columns[0].value(row_);
      if (!(spec_.next ? add_steps(input, rows, values) : add_integers(rows, values))) break;
    }
    values.truncate(rows.size());
    Batch joined = input.take(rows);
    joined.columns.push_back(cast(values, spec_.start->type));
    output = joined.select(spec_.output);
    if (row_ < input.size) return Step::kMoreOutput;
    bounds_ = {};
    return Step::kNeedInput;
  }

 private:
  [[nodiscard]] int direction() const {
    const Vector& step = bounds_.columns[2];
    const int sign = visit_storage(step.type(), [&]<typename T>() {
      return sql_equal(step.data<T>()[row_], T{}) ? 0 : (sql_less(step.data<T>()[row_], T{}) ? -1 : 1);
    });
    if (sign == 0) throw Error(SqlState::kInvalidParameterValue, "step size cannot equal zero");
    return sign;
  }

  // Both return false if the batch filled before the row's series ended.
  bool add_integers(Selection& rows, Vector& values) {
    const int sign = direction();
    const int64_t stop = bounds_.columns[1].data<int64_t>()[row_];
    const int64_t step = bounds_.columns[2].data<int64_t>()[row_];
    for (auto value = next_->get<int64_t>(); sign > 0 ? value <= stop : value >= stop;) {
      if (rows.size() == kBatchRows) {
        next_ = Value::bigint(value);
        return false;
      }
      values.mutable_data<int64_t>()[rows.size()] = value;
      rows.push_back(row_);
      if (__builtin_add_overflow(value, step, &value)) break;
    }
    return true;
  }

  bool add_steps(const Batch& input, Selection& rows, Vector& values) {
    const int sign = direction();
    Batch current = input.slice(row_, 1);
    current.columns.push_back(Vector::constant(*next_, 1));
    for (Vector& value = current.columns.back(); sign * compare_values(value, 0, bounds_.columns[1], row_) <= 0;) {
      next_ = value.value(0);
      if (rows.size() == kBatchRows) return false;
      values.set(rows.size(), *next_);
      rows.push_back(row_);
      value = evaluate(*spec_.next, current);
    }
    return true;
  }

  const SeriesSpec& spec_;
  Batch bounds_;
  uint32_t row_ = 0;
  std::optional<Value> next_;
};

}  // namespace

std::unique_ptr<Operator> make_filter(expression::ExprPtr condition, std::vector<size_t> output) {
  return make_operator<FilterStage>(std::make_shared<FilterSpec>(FilterSpec{std::move(condition), std::move(output)}));
}

std::unique_ptr<Operator> make_projection(std::vector<expression::Exprs> variants) {
  return make_operator<ProjectionStage>(std::make_shared<std::vector<expression::Exprs>>(std::move(variants)));
}

std::unique_ptr<Operator> make_series(SeriesSpec spec) {
  return make_operator<SeriesStage>(std::make_shared<SeriesSpec>(std::move(spec)));
}

}  // namespace tenon::exec
