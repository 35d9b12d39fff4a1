// What syntax does with rows as values.
#pragma once

#include "expression/coercion.h"

namespace tenon::expression {

// `fields` have the types of those of `type`.
[[nodiscard]] ExprPtr make_row(const Type& type, const Exprs& fields, const ContextPtr& context);
// A row of no declared type. A literal among `fields` has no type until the row is cast, or resolve_unknown is asked.
[[nodiscard]] ExprPtr make_row(const Exprs& fields, std::vector<std::string> names, const ContextPtr& context);
[[nodiscard]] ExprPtr make_field(const ExprPtr& row, size_t position, const ContextPtr& context);
[[nodiscard]] Exprs fields_of(const ExprPtr& row, const ContextPtr& context);
// `type` with text for each field, at any depth, that is a literal of no type.
[[nodiscard]] Type with_literals_as_text(const Type& type);

}  // namespace tenon::expression
