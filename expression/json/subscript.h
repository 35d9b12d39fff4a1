// The subscripts of a jsonb. Each is an integer or a text, or else they throw 42804.
#pragma once

#include "expression/arrays/syntax.h"

namespace tenon::expression {

[[nodiscard]] ExprPtr make_jsonb_part(const ExprPtr& whole, std::span<const Subscript> subscripts,
                                      const ContextPtr& context);
// `whole` with `value`, a jsonb, in that place.
[[nodiscard]] ExprPtr make_jsonb_with(const ExprPtr& whole, std::span<const Subscript> subscripts, const ExprPtr& value,
                                      const ContextPtr& context);

}  // namespace tenon::expression
