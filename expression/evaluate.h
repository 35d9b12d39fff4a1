// Vectorised evaluation. A column's id is taken as its position in the batch; see with_positions.
#pragma once

#include "expression/expression.h"

namespace tenon::expression {

[[nodiscard]] Vector evaluate(const Expr& expr, const Batch& batch);
[[nodiscard]] Batch evaluate_all(const Exprs& exprs, const Batch& batch);
[[nodiscard]] Value evaluate_constant(const Expr& expr);
// The rows for which `condition` is true, in order.
[[nodiscard]] Selection select(const Expr& condition, const Batch& batch);

// `exprs` for batches whose columns are `layout`.
[[nodiscard]] Exprs with_positions(const Exprs& exprs, std::span<const ColumnId> layout);
[[nodiscard]] ExprPtr with_positions(const ExprPtr& expr, std::span<const ColumnId> layout);

}  // namespace tenon::expression
