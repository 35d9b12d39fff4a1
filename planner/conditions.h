// What can be read out of conditions.
#pragma once

#include "planner/passes.h"

namespace tenon::planner {

// Appends the parts of `condition` that must all hold, with what every branch of an OR shares pulled out of it.
void add_conjuncts(const ExprPtr& condition, Exprs& result);
// Drops repeated conditions, and puts those that can fail last, where they see the fewest rows.
void tidy(Exprs& conditions);
// Whether `expr` is NULL where all of `columns` are.
[[nodiscard]] bool is_null_with(const ExprPtr& expr, const ColumnSet& columns);
// Whether `condition` cannot be true where all of `columns` are NULL.
[[nodiscard]] bool rejects_nulls(const ExprPtr& condition, const ColumnSet& columns);
// A weaker condition on `columns` alone that follows from an OR, or null.
[[nodiscard]] ExprPtr implied_on(const ExprPtr& condition, const ColumnSet& columns);
// A comparison between the two sides, perhaps as `x IS NULL OR x <= y`.
[[nodiscard]] std::optional<RangeBound> as_bound(const ExprPtr& condition, const ColumnSet& master,
                                                 const ColumnSet& detail);
// A join's equalities between its two sides, and its other conditions.
[[nodiscard]] std::pair<std::vector<JoinKey>, Exprs> split_conditions(const Node& join);
// What `known` says of single columns, said again of the columns that `equalities` equate with them.
[[nodiscard]] Exprs derive_across(const Exprs& equalities, const Exprs& known);

}  // namespace tenon::planner
