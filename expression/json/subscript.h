#pragma once

#include "expression/coercion.h"

namespace tenon::expression {

// value[subscript], where `value` is a jsonb. Throws 42804 unless the subscript is an integer or a text.
[[nodiscard]] ExprPtr make_jsonb_subscript(const ExprPtr& value, const ExprPtr& subscript, const ContextPtr& context);
// `whole` with the jsonb `value` where the subscripts lead. What is missing on the way there is made.
[[nodiscard]] ExprPtr make_jsonb_with(const ExprPtr& whole, const Exprs& subscripts, const ExprPtr& value,
                                      const ContextPtr& context);

}  // namespace tenon::expression
