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
// `fields` have the types of those of `type`.
[[nodiscard]] ExprPtr make_row(const Type& type, const Exprs& fields, const ContextPtr& context);
[[nodiscard]] ExprPtr make_field(const ExprPtr& row, std::string_view name, const ContextPtr& context);

}  // namespace tenon::expression
