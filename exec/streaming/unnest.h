// Repeats each row for the elements of arrays and the values of series. The expressions read the input by position.
#pragma once

#include "exec/pipeline/operator.h"
#include "expression/expression.h"

namespace tenon::exec {

struct SeriesSpec {
  expression::ExprPtr start;
  expression::ExprPtr stop;
  expression::ExprPtr step;
  expression::ExprPtr next;  // null for integers; it finds the last value in the column after the input's
};

struct UnnestSpec {
  expression::Exprs arrays;
  std::vector<SeriesSpec> series;
  // Positions among the input's columns, then the arrays' elements, the series' values, and last the ordinality.
  std::vector<size_t> output;
};

[[nodiscard]] std::unique_ptr<Operator> make_unnest(UnnestSpec spec);

}  // namespace tenon::exec
