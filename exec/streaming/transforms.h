// Operators that hold no rows. Their expressions read the input by position.
#pragma once

#include "exec/pipeline/operator.h"
#include "expression/expression.h"

namespace tenon::exec {

[[nodiscard]] std::unique_ptr<Operator> make_filter(expression::ExprPtr condition, std::vector<size_t> output);
// Gives each input batch once for each list of output columns.
[[nodiscard]] std::unique_ptr<Operator> make_projection(std::vector<expression::Exprs> variants);

// A series' value is the column after the input's last, for `next` and for `output`.
struct SeriesSpec {
  expression::ExprPtr start;
  expression::ExprPtr stop;
  expression::ExprPtr step;
  expression::ExprPtr next;  // null for integers
  std::vector<size_t> output;
};
[[nodiscard]] std::unique_ptr<Operator> make_series(SeriesSpec spec);

}  // namespace tenon::exec
