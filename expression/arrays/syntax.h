// What syntax does with arrays. Their functions are in the registry.
#pragma once

#include "expression/coercion.h"

namespace tenon::expression {

// What stands in one pair of brackets. An element's subscript is `upper`; a slice may leave out either.
struct Subscript {
  ExprPtr lower;
  ExprPtr upper;
  bool is_slice = false;
};

// ARRAY[…]. The elements have one type, and there is at least one.
[[nodiscard]] ExprPtr make_array_of(const Exprs& elements, const ContextPtr& context);
// An element, which is NULL outside the bounds, or a slice if any of the subscripts is one.
[[nodiscard]] ExprPtr make_subscripted(const ExprPtr& array, std::span<const Subscript> subscripts,
                                       const ContextPtr& context);
// `array` with `value` in that place. `value` has the type that make_subscripted gives.
[[nodiscard]] ExprPtr make_array_with(const ExprPtr& array, std::span<const Subscript> subscripts, const ExprPtr& value,
                                      const ContextPtr& context);
// `value op ANY (array)`, or ALL.
[[nodiscard]] ExprPtr make_quantified(const ExprPtr& value, std::string_view op, bool any, const ExprPtr& array,
                                      const ContextPtr& context);

}  // namespace tenon::expression
