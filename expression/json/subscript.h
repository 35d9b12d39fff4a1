#pragma once

#include "expression/coercion.h"

namespace tenon::expression {

// value[subscript], where `value` is a jsonb. Throws 42804 unless the subscript is an integer or a text.
[[nodiscard]] ExprPtr make_jsonb_subscript(const ExprPtr& value, const ExprPtr& subscript, const ContextPtr& context);

}  // namespace tenon::expression
