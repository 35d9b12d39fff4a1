// The conditions that the binder and the planner build and take apart.
#pragma once

#include "core/error.h"
#include "expression/coercion.h"

namespace tenon::expression {

inline constexpr std::string_view kNotDistinct = "IS NOT DISTINCT FROM";

// =, <>, <, <=, > or >=.
[[nodiscard]] bool is_comparison(std::string_view name);
// The comparison that gives the same result with its operands swapped.
[[nodiscard]] std::string_view mirrored(std::string_view comparison);
// `name` is a comparison or kNotDistinct. The call's two arguments have one storage and scale.
[[nodiscard]] ExprPtr make_comparison(std::string_view name, const ExprPtr& left, const ExprPtr& right,
                                      const ContextPtr& context);
[[nodiscard]] ExprPtr make_not(const ExprPtr& condition);
[[nodiscard]] ExprPtr make_is_null(const ExprPtr& value, bool negated = false);
// Never NULL.
[[nodiscard]] ExprPtr make_is_true(const ExprPtr& condition);
// `value = a OR value = b …`, with the constants looked up in one step.
[[nodiscard]] ExprPtr make_in(const ExprPtr& value, const Exprs& list, const ContextPtr& context);

// The OR of `conditions`, with the equalities of one value to many constants as one IN.
[[nodiscard]] ExprPtr make_any(const Exprs& conditions, const ContextPtr& context);

// A context for expressions that depend on no setting.
[[nodiscard]] const ContextPtr& neutral_context();
[[nodiscard]] Error no_such_operator(std::string_view name, const Exprs& operands);

}  // namespace tenon::expression
