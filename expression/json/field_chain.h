#pragma once

#include "expression/expression.h"

namespace tenon::expression {

// The same values, but `doc -> 'a' ->> 'b'` reads each json once. The result is for evaluation, and not for plans.
[[nodiscard]] ExprPtr with_fused_fields(const ExprPtr& expr);

}  // namespace tenon::expression
