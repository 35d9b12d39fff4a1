// Writes comparisons of a cast, truncated or shifted time with constants as ranges of its column.
#include "core/deep_thread.h"
#include "plan/rising.h"
#include "planner/conditions.h"
#include "planner/source_filters.h"
#include "source/value_range.h"

namespace tenon::planner {
namespace {

using connectors::Comparison;

// Null if the condition is no such comparison. It stays beside a range that lets more rows pass.
ExprPtr as_range(const ExprPtr& condition) {
  const std::optional<ConstantTest> test = as_constant_test(condition);
  const ExprPtr column =
      test && !test->values.empty() && !test->tested->is_column() ? rises_with(test->tested) : nullptr;
  if (!column || test->comparison == Comparison::kNotEqual) return nullptr;
  const auto [least, greatest] = std::ranges::minmax(test->values, connectors::comes_before);
  std::vector<Bound> bounds{{test->comparison, least}};
  if (test->comparison == Comparison::kEqual || test->comparison == Comparison::kIn)
    bounds = {{Comparison::kGreaterEqual, least, test->values.size() == 1}, {Comparison::kLessEqual, greatest}};
  Exprs parts;
  bool is_exact = true;
  for (const Bound& bound : bounds) {
    const std::optional<Bound> own = bound_on_column(test->tested, bound);
    is_exact = is_exact && own && own->is_exact;
    if (!own) continue;
    parts.push_back(expression::make_comparison(own->comparison == Comparison::kLess ? "<" : ">=", column,
                                                expression::make_constant(own->limit), expression::neutral_context()));
  }
  if (!is_exact) parts.push_back(condition);
  return expression::make_and(parts);
}

void write_ranges(Node& node) {
  check_stack_depth();
  for (const NodePtr& child : node.children) write_ranges(*child);
  std::visit(
      [](auto& op) {
        if constexpr (requires { op.conditions; }) {
          Exprs written;
          for (const ExprPtr& condition : op.conditions) {
            for (const ExprPtr& part : expression::conjuncts(expression::rewrite(condition, as_range)))
              written.push_back(part);
          }
          if (written == op.conditions) return;
          tidy(written);
          op.conditions = std::move(written);
        }
      },
      node.op);
}

}  // namespace

// A range cannot fail, so it passes the guard of a view. And pushing a condition down may show it to be one.
void push_down_with_ranges(NodePtr& node, const ColumnTable& columns) {
  write_ranges(*node);
  push_down_filters(node, columns);
  write_ranges(*node);
}

}  // namespace tenon::planner
