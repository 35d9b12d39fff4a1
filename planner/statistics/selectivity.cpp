// The part of Statistics that tells what share of rows passes a condition.
#include "expression/evaluate.h"
#include "planner/passes.h"
#include "planner/source_filters.h"

namespace tenon::planner {
namespace {

using connectors::Comparison;

constexpr double kEqualitySelectivity = 0.1;
constexpr double kOtherSelectivity = 0.33;
// With fewer rows that pass, a sample only shows that the share is small.
constexpr double kTellingPasses = 3;

// Each condition on several columns is alone.
std::vector<Exprs> by_column(const Exprs& conditions) {
  std::vector<Exprs> groups;
  std::unordered_map<ColumnId, size_t> places;
  for (const ExprPtr& condition : conditions) {
    const bool is_alone = condition->sole_column >= expression::Expr::kSeveralColumns;
    const size_t place =
        is_alone ? groups.size() : places.try_emplace(condition->sole_column, groups.size()).first->second;
    (place == groups.size() ? groups.emplace_back() : groups[place]).push_back(condition);
  }
  return groups;
}

// Nothing if the condition fails. The query itself reports that, if it comes to that row. A volatile one is not tried,
// since it may do something, as nextval does.
std::optional<Selection> passing_rows(const Exprs& conditions, const ColumnIds& layout, const Batch& rows) {
  if (std::ranges::any_of(conditions, [](const ExprPtr& condition) { return condition->is_volatile; }))
    return std::nullopt;
  try {
    return expression::select(*expression::with_positions(expression::make_and(conditions), layout), rows);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

double Statistics::guessed_selectivity(const ExprPtr& condition) {
  if (condition->kind == expression::Kind::kOr) {
    double failing = 1;
    for (const ExprPtr& branch : condition->args) failing *= 1 - selectivity(branch);
    return 1 - failing;
  }
  if (condition->is_call("IS NULL") || condition->is_call("IS NOT NULL")) {
    const Origin* origin = unchanged_origin_of(condition->args[0]);
    const double nulls = origin != nullptr ? values_of(*origin).null_share() : kEqualitySelectivity;
    // An outer join may have added more.
    return condition->is_call("IS NULL") ? std::max(nulls, kEqualitySelectivity) : 1 - nulls;
  }
  if (condition->is_call("<>")) return 1 - kEqualitySelectivity;
  if (!condition->is_call("=") && !condition->is_call("in")) return kOtherSelectivity;
  double values = 1;
  for (const ExprPtr& arg : condition->args) values = std::max(values, distinct_of(arg, 1 / kEqualitySelectivity));
  return std::min(static_cast<double>(std::max<size_t>(condition->function->constants.size(), 1)) / values, 1.0);
}

// All bounds on the one column make one range.
double Statistics::range_selectivity(const Exprs& conditions) {
  Span wanted{-kMostRows, kMostRows};
  const Origin* bounded = nullptr;
  double share = 1;
  for (const ExprPtr& condition : conditions) {
    const std::optional<ConstantTest> test = as_constant_test(condition);
    const bool is_bound =
        test && test->comparison >= Comparison::kLess && test->comparison <= Comparison::kGreaterEqual;
    const Origin* origin = is_bound ? unchanged_origin_of(test->tested) : nullptr;
    const bool is_in_own_unit = origin != nullptr && (test->tested->is_column() || test->tested->type.is_number());
    const std::optional<double> limit =
        is_in_own_unit && values_of(*origin).span() ? place_of(test->values[0]) : std::nullopt;
    if (!limit) {
      share *= guessed_selectivity(condition);
      continue;
    }
    bounded = origin;
    if (test->comparison <= Comparison::kLessEqual) wanted.greatest = std::min(wanted.greatest, *limit);
    if (test->comparison >= Comparison::kGreater) wanted.least = std::max(wanted.least, *limit);
  }
  if (bounded == nullptr) return share;
  ColumnValues& values = values_of(*bounded);
  return share * std::max(values.span()->share_within(wanted, values.unit()), 1 / values.rows());
}

// The conditions read the same one column, or are one condition.
double Statistics::column_selectivity(const Exprs& conditions) {
  const ColumnId id = conditions[0]->sole_column;
  const Origin* origin = id < expression::Expr::kSeveralColumns ? unchanged_origin_of(columns_.ref(id)) : nullptr;
  if (origin == nullptr || values_of(*origin).summary().is_clustered || conditions[0]->is_call("IS NULL"))
    return range_selectivity(conditions);
  const Vector sample = sample_of(*origin);
  const auto size = static_cast<double>(sample.size());
  const std::optional<Selection> passed = size > 0 && sample.type() == columns_.type(id)
                                              ? passing_rows(conditions, {id}, {{sample}, sample.size()})
                                              : std::nullopt;
  if (!passed) return range_selectivity(conditions);
  const auto count = static_cast<double>(passed->size());
  return count >= kTellingPasses ? count / size : std::min(range_selectivity(conditions), (count + 1) / size);
}

double Statistics::selectivity(const ExprPtr& condition) {
  double share = 1;
  for (const Exprs& group : by_column(expression::conjuncts(condition))) share *= column_selectivity(group);
  return share;
}

// The conditions are tried together, as their columns may go together.
double Statistics::sampled_selectivity(const Scan& scan, const Exprs& conditions, Lineage& lineage) {
  const ColumnSet read = free_columns(Node{Filter{conditions}});
  ColumnIds layout;
  Batch sample;
  for (size_t column = 0; column < scan.ids.size(); ++column) {
    if (!read.contains(scan.ids[column])) continue;
    layout.push_back(scan.ids[column]);
    sample.size = sample.columns.emplace_back(values_of(scan.table, column).sample()).size();
  }
  std::optional<Selection> passed = sample.size > 0 ? passing_rows(conditions, layout, sample) : std::nullopt;
  if (!passed) return selectivity(expression::make_and(conditions));
  const auto size = static_cast<double>(sample.size);
  const auto count = static_cast<double>(passed->size());
  lineage.sampled = std::move(passed);
  if (count >= kTellingPasses || size >= scan.table->estimated_rows()) return std::max(count, 0.5) / size;
  return std::clamp(selectivity(expression::make_and(conditions)), count / 4 / size, (count + 1) / size);
}

void Statistics::narrow_by_conditions(const Exprs& conditions) {
  for (const Exprs& group : by_column(conditions)) {
    Origin* origin = origin_of(group[0]);
    if (origin == nullptr) continue;
    if (!group[0]->is_call("IS NULL")) origin->own_share = std::max(column_selectivity(group), 1 / kMostRows);
    for (const ExprPtr& condition : group) {
      const std::optional<ConstantTest> test = as_constant_test(condition);
      if (test && test->tested->is_column() &&
          (test->comparison == Comparison::kEqual || test->comparison == Comparison::kIn))
        origin->most_distinct = std::min(origin->most_distinct, static_cast<double>(test->values.size()));
    }
  }
}

}  // namespace tenon::planner
