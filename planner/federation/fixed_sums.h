#pragma once

#include "plan/tree.h"

namespace tenon::planner::federation {

// Writes averages, and sums of plain numerics, as sums of fixed scales and counts, where that can be. A server that has
// no plain numerics can then do all but the last step.
void use_fixed_sums(plan::NodePtr& node, plan::ColumnTable& columns);

}  // namespace tenon::planner::federation
