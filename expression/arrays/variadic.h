// f(…, VARIADIC array). Each row may have another number of arguments, so the function is bound again for each number.
#pragma once

#include "expression/coercion.h"

namespace tenon::expression {

// Throws 42804 unless `array` is one, or a literal.
[[nodiscard]] Type variadic_element(const Expr& array);
// The last of `args` is the array. `bind` calls the function on arguments among which it has been spread out.
[[nodiscard]] ExprPtr make_variadic_call(std::string_view name, const std::function<ExprPtr(const Exprs&)>& bind,
                                         Exprs args, const ContextPtr& context);

}  // namespace tenon::expression
