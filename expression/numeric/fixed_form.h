// Numbers of several fixed scales make a plain numeric when CASE or COALESCE chooses among them, since each keeps its
// own scale. Where only the value counts, a fixed scale that holds them all does as well. It is quicker, and every
// server has it.
#pragma once

#include "expression/expression.h"

namespace tenon::expression {

struct FixedForm {
  ExprPtr value;  // an integer or a numeric(p,s)
  ExprPtr scale;  // an integer: the scale that the plain numeric has, where that is not NULL
};

// Nothing unless `expr` is an exact number that is made of those of fixed scales.
[[nodiscard]] std::optional<FixedForm> fixed_form(const ExprPtr& expr);
// An expression with the value of `expr`, and no plain numeric if that can be.
[[nodiscard]] ExprPtr ignoring_scale(const ExprPtr& expr);

}  // namespace tenon::expression
