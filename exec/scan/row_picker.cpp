#include "exec/scan/row_picker.h"

namespace tenon::exec {
namespace {

constexpr size_t kBatchesBetweenReviews = 32;

}  // namespace

RowPicker::RowPicker(const ScanTests& tests, connectors::Reader& reader)
    : tests_(tests), reader_(reader), tests_before_(tests.column_count) {
  if (!tests.conditions.empty()) steps_.emplace_back();
  for (const ScanTests::Sieve& sieve : tests.sieves) steps_.push_back({&sieve});
}

void RowPicker::start(size_t size) {
  batch_ = {std::vector<Vector>(tests_.column_count), size};
  passed_.clear();
}

const Vector& RowPicker::column(size_t position) {
  Vector& values = batch_.columns[position];
  size_t& done = tests_before_[position];
  if (values.size() == 0) {
    values = reader_.column(position, passed_.empty() ? std::nullopt : std::optional<Rows>(rows_));
  } else if (done + 1 == passed_.size()) {
    values = values.pick(passed_.back());
  } else if (done < passed_.size()) {
    Selection rows = passed_.back();
    for (size_t test = passed_.size() - 1; test-- > done;) {
      for (uint32_t& row : rows) row = passed_[test][row];
    }
    values = values.pick(rows);
  }
  done = passed_.size();
  return values;
}

Batch RowPicker::finish() {
  if (++batch_count_ % kBatchesBetweenReviews == 0) reorder_steps();
  for (Step& step : steps_) take(step);
  Batch output{.size = batch_.size};
  for (size_t i = 0; i < tests_.output.size() && output.size > 0; ++i)
    output.columns.push_back(column(tests_.output[i]));
  batch_ = {};
  return output;
}

void RowPicker::take(Step& step) {
  // A sieve that drops little costs more than it saves. It is tried now and then, as later rows may differ.
  constexpr double kMostUsefulPassRate = 0.8;
  const auto tried = static_cast<double>(batch_.size);
  if (step.sieve != nullptr) {
    const bool rests = step.pass_rate() > kMostUsefulPassRate && batch_count_ % kBatchesBetweenReviews != 0;
    if (batch_.size == 0 || rests || !step.sieve->keys->is_ready()) return;
    keep(step.sieve->keys->pass(column(step.sieve->column)));
  } else {
    for (const ScanTests::Condition& condition : tests_.conditions) {
      if (batch_.size == 0) break;
      for (const size_t position : condition.columns) static_cast<void>(column(position));
      keep(expression::select(*condition.test, batch_, &memos_));
    }
  }
  step.tried += tried;
  step.passed += static_cast<double>(batch_.size);
}

void RowPicker::keep(Selection passed) {
  if (passed.size() == batch_.size) return;
  batch_.size = passed.size();
  if (passed_.empty()) {
    rows_ = passed;
  } else {
    for (size_t i = 0; i < passed.size(); ++i) rows_[i] = rows_[passed[i]];
    rows_.resize(passed.size());
  }
  passed_.push_back(std::move(passed));
}

void RowPicker::reorder_steps() {
  std::ranges::stable_sort(steps_, {}, &Step::pass_rate);
  for (Step& step : steps_) {
    step.tried = step.tried / 2 + 1;
    step.passed /= 2;
  }
}

}  // namespace tenon::exec
