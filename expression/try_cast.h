#pragma once

#include "expression/coercion.h"

namespace tenon::expression {

// As cast, but NULL for each value that it would refuse.
[[nodiscard]] Vector try_cast(const Vector& input, const Type& to, const CastOptions& options);
[[nodiscard]] ExprPtr make_try_cast(const ExprPtr& expr, const Type& to, const ContextPtr& context);

}  // namespace tenon::expression
