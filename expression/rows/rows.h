// What syntax does with rows as values.
#pragma once

#include "expression/coercion.h"

namespace tenon::expression {

// `fields` have the types of those of `type`.
[[nodiscard]] ExprPtr make_row(const Type& type, const Exprs& fields, const ContextPtr& context);
// A row of no declared type. A literal among `fields` is text, until the row is cast.
[[nodiscard]] ExprPtr make_row(const Exprs& fields, std::vector<std::string> names, const ContextPtr& context);
[[nodiscard]] ExprPtr make_field(const ExprPtr& row, size_t position, const ContextPtr& context);
[[nodiscard]] Exprs fields_of(const ExprPtr& row, const ContextPtr& context);

}  // namespace tenon::expression
