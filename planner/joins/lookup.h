#pragma once

#include "plan/plan.h"

namespace tenon::planner {

// Settles a Lookup whose `keys` have been found among its conditions.
void plan_lookup(plan::Node& node);

}  // namespace tenon::planner
