// Operators that hold no rows. Their expressions read the input by position.
#pragma once

#include "exec/pipeline/operator.h"
#include "expression/expression.h"

namespace tenon::exec {

[[nodiscard]] std::unique_ptr<Operator> make_filter(expression::ExprPtr condition, std::vector<size_t> output);
// Gives each input batch once for each list of output columns.
[[nodiscard]] std::unique_ptr<Operator> make_projection(std::vector<expression::Exprs> variants);

}  // namespace tenon::exec
