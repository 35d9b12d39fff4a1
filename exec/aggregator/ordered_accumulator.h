#pragma once

#include "expression/function.h"

namespace tenon::exec {

// For an aggregate with ORDER BY: keeps the rows, and gives them to `inner` in order when a group is finished.
// Its arguments are those of `inner`, and then a sort key.
[[nodiscard]] std::unique_ptr<expression::Accumulator> make_ordered_accumulator(expression::AccumulatorFactory inner,
                                                                                std::span<const Type> argument_types);

}  // namespace tenon::exec
