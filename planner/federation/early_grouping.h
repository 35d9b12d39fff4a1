// Has a server group its rows before they meet an operator that it cannot run, such as a join to another source.
#pragma once

#include "planner/federation/sender.h"
#include "planner/statistics/statistics.h"

namespace tenon::planner::federation {

// Puts an Aggregate on each subtree of a server whose rows only another Aggregate or a test of existence will see,
// where that leaves far fewer rows. `sender` has climbed the plan, and is out of date if this returns true.
bool group_early(plan::Plan& plan, const Sender& sender, Statistics& statistics);

}  // namespace tenon::planner::federation
