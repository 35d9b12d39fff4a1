// Operators that hold no rows. Their expressions read the input by position.
#pragma once

#include "exec/pipeline/operator.h"
#include "expression/expression.h"

namespace tenon::exec {

[[nodiscard]] std::unique_ptr<Operator> make_filter(expression::ExprPtr condition, std::vector<size_t> output);
// Gives each input batch once for each list of output columns.
[[nodiscard]] std::unique_ptr<Operator> make_projection(std::vector<expression::Exprs> variants);

struct SwitchBranch {
  int32_t tag;
  expression::Exprs columns;
  std::unique_ptr<Operator> sink;  // which never blocks, nor holds its input
};
// A sink that gives each batch to one of several. The rows of a batch have one tag, in the column at that position.
[[nodiscard]] std::unique_ptr<Operator> make_switch(size_t tag_position, std::vector<SwitchBranch> branches);

}  // namespace tenon::exec
