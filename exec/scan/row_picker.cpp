#include "exec/scan/row_picker.h"

namespace tenon::exec {
namespace {

constexpr size_t kBatchesBetweenReviews = 32;

ScanTests::Condition placed(const expression::ExprPtr& test) {
  ScanTests::Condition condition{test};
  expression::for_each_column(*test, [&](const auto& column) { condition.columns.push_back(column.column); });
  return condition;
}

}  // namespace

void ScanTests::add_top(std::shared_ptr<const TopValues> values, const expression::ExprPtr& key) {
  tops.push_back({std::move(values), placed(key)});
}

// The bounds of one column are tried together.
void ScanTests::add_conditions(const expression::Exprs& all) {
  constexpr size_t kMostOrdered = 16;
  std::vector<expression::Exprs> free;
  expression::Exprs risky;
  for (const expression::ExprPtr& condition : all) {
    const auto same_column = std::ranges::find_if(free, [&](const expression::Exprs& each) {
      return each[0]->sole_column == condition->sole_column &&
             condition->sole_column < expression::Expr::kSeveralColumns;
    });
    if (!risky.empty() || condition->can_fail || condition->is_volatile || free.size() == kMostOrdered) {
      risky.push_back(condition);
    } else {
      (same_column == free.end() ? free.emplace_back() : *same_column).push_back(condition);
    }
  }
  for (const expression::Exprs& each : free) conditions.push_back(placed(expression::make_and(each)));
  std::ranges::transform(risky, std::back_inserter(guarded), placed);
}

RowPicker::RowPicker(const ScanTests& tests, connectors::Reader& reader)
    : tests_(tests), reader_(reader), tests_before_(tests.column_count) {
  for (const ScanTests::Condition& condition : tests.conditions) steps_.push_back({.conditions = {&condition, 1}});
  if (!tests.guarded.empty()) steps_.push_back({.conditions = tests.guarded});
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
  if (++batch_count_ % kBatchesBetweenReviews == 0 || batch_count_ == 2 || batch_count_ == 8) reorder_steps();
  for (const ScanTests::Top& top : tests_.tops) {
    if (batch_.size == 0) break;
    for (const size_t position : top.key.columns) static_cast<void>(column(position));
    if (std::optional<Selection> wanted = top.values->wanted_rows(expression::evaluate(*top.key.test, batch_)))
      keep(*std::move(wanted));
  }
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
    std::vector<Vector> keys;
    for (const size_t position : step.sieve->columns) keys.push_back(column(position));
    keep(step.sieve->keys->pass(keys, step.memo));
  }
  for (const ScanTests::Condition& condition : step.conditions) test(condition);
  step.tried += tried;
  step.passed += static_cast<double>(batch_.size);
}

void RowPicker::test(const ScanTests::Condition& condition) {
  if (batch_.size == 0) return;
  for (const size_t position : condition.columns) static_cast<void>(column(position));
  keep(expression::select(*condition.test, batch_, &memos_));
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
  const auto is_guarded = [&](const Step& step) {
    return !step.conditions.empty() && step.conditions.data() == tests_.guarded.data();
  };
  const auto guarded = std::ranges::find_if(steps_, is_guarded);
  const auto last =
      std::find_if(steps_.rbegin(), steps_.rend(), [](const Step& step) { return step.sieve == nullptr; });
  if (guarded != steps_.end()) std::rotate(guarded, guarded + 1, last.base());
  for (Step& step : steps_) {
    step.tried /= 2;
    step.passed /= 2;
  }
}

}  // namespace tenon::exec
