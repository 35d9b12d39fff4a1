// How a collation passes from operands to their comparison, or to a text that is made of them.
#pragma once

#include "expression/coercion.h"

namespace tenon::expression {

// One that COLLATE gave beats a column's. Nothing where no operand has one. Throws 42P21 where two that rank alike
// differ.
[[nodiscard]] std::optional<Collation> common_collation(const Exprs& operands);
[[nodiscard]] ExprPtr with_collation(const ExprPtr& text, const Collation& collation);
[[nodiscard]] ExprPtr without_collation(const ExprPtr& expr);
// Gives `result` the collation of `operands`, if it is a text. Throws 0A000 for a search in texts whose collation is
// not deterministic, as PostgreSQL does.
[[nodiscard]] ExprPtr inherit_collation(const ExprPtr& result, const Exprs& operands);

}  // namespace tenon::expression
