// Finds out whether both inputs of a join come in the order of its keys.
#pragma once

#include "plan/node.h"

namespace tenon::planner {

// If they do: puts the join's keys in that order, has the scans below give and verify it, and returns true.
bool use_input_order(plan::Node& join_node);

}  // namespace tenon::planner
