#pragma once

#include "planner/planner.h"

namespace tenon::planner::trino {

// Decides what a Trino cluster runs, and makes a Scan of each such part. The plan has no lateral join, and is not yet
// lowered, since Trino has its own ways with windows and DISTINCT. The passes that follow plan what is left.
void place(plan::Plan& plan, const Settings& settings, const Clusters& clusters, bool sends_joins);

}  // namespace tenon::planner::trino
