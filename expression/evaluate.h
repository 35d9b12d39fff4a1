// Vectorised evaluation. A column's id is taken as its position in the batch; see with_positions.
#pragma once

#include <unordered_map>

#include "expression/expression.h"
#include "vector/dictionary_memo.h"

namespace tenon::expression {

// With these, an expression of one column that is a dictionary is computed once for each entry. One worker keeps them
// from batch to batch, and no longer than its expressions live.
using Memos = std::unordered_map<const Expr*, DictionaryMemo>;

// Computes columns for only as many rows at a time as keep their texts, and those on the way to them, small.
class Evaluation {
 public:
  // The results for some of the rows from `first`, and at least one.
  [[nodiscard]] Batch next_rows(std::span<const ExprPtr> exprs, const Batch& batch, size_t first);

 private:
  size_t most_rows_ = SIZE_MAX;
  Memos memos_;
};

// These give all rows at once, so they are for results that are small.
[[nodiscard]] Vector evaluate(const Expr& expr, const Batch& batch, Memos* memos = nullptr);
[[nodiscard]] Batch evaluate_all(const Exprs& exprs, const Batch& batch, Memos* memos = nullptr);
[[nodiscard]] Value evaluate_constant(const Expr& expr);
// The rows for which `condition` is true, in order.
[[nodiscard]] Selection select(const Expr& condition, const Batch& batch, Memos* memos = nullptr);

// `exprs` for batches whose columns are `layout`.
[[nodiscard]] Exprs with_positions(const Exprs& exprs, std::span<const ColumnId> layout);
[[nodiscard]] ExprPtr with_positions(const ExprPtr& expr, std::span<const ColumnId> layout);

}  // namespace tenon::expression
