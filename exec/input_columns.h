// What the builders of pipelines share in laying out an operator's input.
#pragma once

#include "expression/evaluate.h"
#include "plan/node.h"

namespace tenon::exec {

inline std::pair<plan::Exprs, std::vector<Direction>> split_keys(const std::vector<plan::SortKey>& keys,
                                                                 const plan::ColumnIds& layout) {
  plan::Exprs exprs;
  std::vector<Direction> directions;
  for (const plan::SortKey& key : keys) {
    exprs.push_back(key.expr);
    directions.push_back(key.direction);
  }
  return {expression::with_positions(exprs, layout), directions};
}

// The columns that are computed for an operator before its rows reach it.
struct InputColumns {
  void add(plan::ExprPtr expr) {
    // A computed column has no id in the plan, so it gets one from the far end.
    layout.push_back(expr->is_column() ? expr->column : UINT32_MAX - layout.size());
    exprs.push_back(std::move(expr));
  }

  // A computed text may be far larger than the row that it comes from. So it is left to the projection, which takes
  // only as many rows as fit, and `expr` becomes a reference to it.
  void add_if_text(plan::ExprPtr& expr, const plan::ExprPtr& filter = nullptr) {
    if (expr->type.storage() != Storage::kText || expr->is_column() || expr->is_constant()) return;
    if (filter && filter->is_volatile) return;
    const Type type = expr->type;
    add(filter ? expression::make_case({filter, expr, expression::make_constant(Value::null(type))}) : expr);
    expr = expression::make_column(layout.back(), type);
  }

  plan::Exprs exprs;
  plan::ColumnIds layout;
};

}  // namespace tenon::exec
