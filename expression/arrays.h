// What syntax does with arrays. Their functions are in the registry.
#pragma once

#include "expression/coercion.h"

namespace tenon::expression {

// ARRAY[…]. The elements have one type, and there is at least one.
[[nodiscard]] ExprPtr make_array_of(const Exprs& elements, const ContextPtr& context);
// array[subscript]; NULL outside the bounds.
[[nodiscard]] ExprPtr make_subscript(const ExprPtr& array, const ExprPtr& subscript, const ContextPtr& context);
// `value op ANY (array)`, or ALL.
[[nodiscard]] ExprPtr make_quantified(const ExprPtr& value, std::string_view op, bool any, const ExprPtr& array,
                                      const ContextPtr& context);

}  // namespace tenon::expression
