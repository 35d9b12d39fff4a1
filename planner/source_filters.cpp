// Conditions that a source can apply itself: the query's own, and those that a master's keys give.
#include "planner/source_filters.h"

#include "plan/rising.h"
#include "planner/conditions.h"
#include "planner/ordering.h"
#include "planner/passes.h"
#include "vector/cast.h"

namespace tenon::planner {
namespace {

// Nothing unless a column of that type can hold exactly this value.
std::optional<Value> as_value_of(Type column, const Value& value) {
  if (value.is_null()) return std::nullopt;
  if (column.is_string()) return Value::text(value.string(), column);
  try {
    const Value narrowed = cast(value, column);
    if (cast(narrowed, value.type()) == value) return narrowed;
  } catch (const Error&) {
    // It lies outside the type's range.
  }
  return std::nullopt;
}

// The one column that `value` is made of, if a test of the value can be turned into one of the column.
ExprPtr column_behind(const ExprPtr& value) {
  const ExprPtr own = without_widening(value);
  return own->is_column() ? own : rises_with(value);
}

// The Scan whose rows can be dropped for their `value`, if the node's rows with that value can. The value is then of
// one of its columns. Sets `is_cached` if the rows are cached on the way.
const Node* find_origin(const Node& node, ExprPtr& value, bool& is_cached) {
  const ExprPtr column = column_behind(value);
  if (!column) return nullptr;
  const ColumnId id = column->column;
  const auto follow = [&](const std::vector<Definition>& definitions) {
    const auto found = std::ranges::find(definitions, id, &Definition::id);
    if (found != definitions.end()) value = substitute(value, {{id, found->expr}});
    return found != definitions.end() || node.as<Compute>() != nullptr;
  };
  if (const auto* scan = node.as<Scan>()) return scan->ordering.empty() ? &node : nullptr;
  if (const auto* join = node.as<Join>()) {
    const size_t side = std::count(node.children[0]->output.begin(), node.children[0]->output.end(), id) > 0 ? 0 : 1;
    const bool passes = join->type == JoinType::kInner ||
                        (join->type != JoinType::kFull && side == (join->type == JoinType::kRight ? 1 : 0));
    is_cached |= side == join->master || join->algorithm == JoinAlgorithm::kMerge;
    return passes ? find_origin(*node.children[side], value, is_cached) : nullptr;
  }
  const auto* compute = node.as<Compute>();
  const auto* aggregate = node.as<Aggregate>();
  const bool passes = node.as<Filter>() != nullptr || (compute != nullptr && follow(compute->columns)) ||
                      (aggregate != nullptr && aggregate->seeds.empty() && follow(aggregate->keys));
  is_cached |= aggregate != nullptr;
  return passes ? find_origin(*node.children[0], value, is_cached) : nullptr;
}

// Whether equal values of the two types look the same to a sieve.
bool sieve_alike(Type column, Type key) {
  return (column.is_integer() && key.is_integer()) || (column.storage() == key.storage() && column.scale == key.scale);
}

// What the join asks of its detail, in the terms of its two children.
std::vector<KeyFilter> tests_of_detail(const Node& node) {
  const Join& join = *node.as<Join>();
  std::vector<KeyFilter> tests;
  for (const JoinKey& key : join.keys) {
    if (!key.null_safe)
      tests.push_back(join.master == 0 ? KeyFilter{key.left, key.right} : KeyFilter{key.right, key.left});
  }
  // Of the other bounds, a Joiner holds only the master's columns.
  std::vector<RangeBound> bounds = join.bounds;
  const std::array sides{to_set(node.children[0]->output), to_set(node.children[1]->output)};
  for (const ExprPtr& condition : join.bounds.empty() ? join.conditions : Exprs()) {
    const std::optional<RangeBound> bound = as_bound(condition, sides[join.master], sides[1 - join.master]);
    if (bound && bound->master->is_column()) bounds.push_back(*bound);
  }
  for (const RangeBound& bound : bounds) {
    if (bound.detail_is_open) continue;
    tests.push_back({.master = bound.master,
                     .detail = bound.detail,
                     .test = bound.master_is_lower ? KeyFilter::Test::kAtLeast : KeyFilter::Test::kAtMost,
                     .master_is_open = bound.master_is_open});
  }
  return tests;
}

}  // namespace

std::optional<ConstantTest> as_constant_test(const ExprPtr& condition) {
  using connectors::Comparison;
  using enum expression::FunctionId;
  // Each as it is, and with its operands swapped.
  static const std::map<expression::FunctionId, std::array<Comparison, 2>> kComparisons{
      {kEqual, {Comparison::kEqual, Comparison::kEqual}},
      {kNotEqual, {Comparison::kNotEqual, Comparison::kNotEqual}},
      {kLess, {Comparison::kLess, Comparison::kGreater}},
      {kLessEqual, {Comparison::kLessEqual, Comparison::kGreaterEqual}},
      {kGreater, {Comparison::kGreater, Comparison::kLess}},
      {kGreaterEqual, {Comparison::kGreaterEqual, Comparison::kLessEqual}},
      {kIsNull, {Comparison::kIsNull}},
      {kIsNotNull, {Comparison::kIsNotNull}},
      {kIn, {Comparison::kIn}}};
  const auto found = kComparisons.find(condition->function_id());
  if (found == kComparisons.end()) return std::nullopt;
  const Exprs& args = condition->args;
  if (args.size() == 1) return ConstantTest{args[0], found->second[0], condition->function->constants};
  const size_t tested = args[0]->is_constant() ? 1 : 0;
  if (!args[1 - tested]->is_constant() || args[1 - tested]->value.is_null()) return std::nullopt;
  return ConstantTest{args[tested], found->second[tested], {args[1 - tested]->value}};
}

std::optional<connectors::Filter> as_source_filter(const ExprPtr& condition, const Scan& scan) {
  const std::optional<ConstantTest> test = as_constant_test(condition);
  const ExprPtr column = test ? without_widening(test->tested) : nullptr;
  if (!column || !column->is_column() || test->values.size() > connectors::kMostListedValues) return std::nullopt;
  const size_t position = std::find(scan.ids.begin(), scan.ids.end(), column->column) - scan.ids.begin();
  connectors::Filter filter{position, test->comparison};
  for (const Value& given : test->values) {
    std::optional<Value> value = as_value_of(column->type, given);
    if (!value) return std::nullopt;
    (filter.comparison == connectors::Comparison::kIn ? filter.values.emplace_back() : filter.value) =
        *std::move(value);
  }
  return filter;
}

bool is_scanned_without_nulls(const Node& node, const ExprPtr& value) {
  ExprPtr own = value;
  bool is_cached = false;
  const Node* origin = find_origin(node, own, is_cached);
  return origin != nullptr && std::ranges::any_of(origin->as<Scan>()->conditions, [&](const ExprPtr& condition) {
           return condition->is_call("IS NOT NULL") && expression::same(*condition->args[0], *column_behind(own));
         });
}

std::vector<KeyFilter> find_key_filters(const Node& node) {
  // The detail must wait for the master, which pays only if that is much the smaller.
  constexpr double kLeastRatio = 4;
  constexpr double kLeastSievedRows = 4 * kBatchRows;
  const Join& join = *node.as<Join>();
  const bool drops_unmatched = join.type == JoinType::kInner || join.type == JoinType::kSemi ||
                               (join.type != JoinType::kFull && join.master == (join.type == JoinType::kRight ? 1 : 0));
  std::vector<KeyFilter> filters;
  if (!drops_unmatched || join.null_aware || join.mark_condition || join.lookup) return filters;
  for (KeyFilter& filter : tests_of_detail(node)) {
    bool is_cached = false;
    const Node* origin = find_origin(*node.children[1 - join.master], filter.detail, is_cached);
    if (origin == nullptr || kLeastRatio * node.children[join.master]->estimated_rows > origin->estimated_rows)
      continue;
    const Scan& scan = *origin->as<Scan>();
    filter.column = column_behind(filter.detail)->column;
    const size_t column = std::find(scan.ids.begin(), scan.ids.end(), filter.column) - scan.ids.begin();
    if (column == scan.ids.size()) continue;
    if (without_widening(filter.detail)->is_column()) filter.detail = without_widening(filter.detail);
    const bool is_key = filter.test == KeyFilter::Test::kAmong && filter.detail->is_column();
    filter.to_source = scan.table->can_skip_by(column);
    filter.lists = is_key && filter.to_source && scan.table->takes_key_lists();
    filter.sieves =
        is_key && origin->estimated_rows >= kLeastSievedRows && sieve_alike(filter.detail->type, filter.master->type);
    filter.waits = filter.to_source || is_cached;
    if (filter.to_source || filter.sieves) filters.push_back(std::move(filter));
  }
  return filters;
}

void push_into_sources(Node& node) {
  for (const NodePtr& child : node.children) push_into_sources(*child);
  auto* join = node.as<Join>();
  if (join != nullptr && (join->algorithm == JoinAlgorithm::kHash || join->algorithm == JoinAlgorithm::kRange))
    join->key_filters = find_key_filters(node);
  auto* scan = node.as<Scan>();
  if (scan == nullptr) return;
  std::erase_if(scan->conditions, [&](const ExprPtr& condition) {
    const std::optional<connectors::Filter> filter = as_source_filter(condition, *scan);
    const connectors::Support support = filter ? scan->table->support(*filter) : connectors::Support::kNone;
    if (support != connectors::Support::kNone) scan->pushed.push_back(*filter);
    return support == connectors::Support::kExact;
  });
}

}  // namespace tenon::planner
