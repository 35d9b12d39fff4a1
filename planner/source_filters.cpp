// The query's conditions that a source can apply itself.
#include "planner/source_filters.h"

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

void push_into_sources(Node& node) {
  for (const NodePtr& child : node.children) push_into_sources(*child);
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
