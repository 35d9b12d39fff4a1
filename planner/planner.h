#pragma once

#include "plan/plan.h"

namespace tenon::planner {

// Turns a bound plan into one that can run.
void optimise(plan::Plan& plan, const Settings& settings);

}  // namespace tenon::planner
