#pragma once

#include "plan/plan.h"

namespace tenon::planner::federation {

// Where rows are joined to an aggregate of all those very rows, as in total = (SELECT max(total) FROM the same), that
// becomes a Window. Trino then computes the rows once, and a sum of doubles cannot differ from itself.
void fold_totals_into_windows(plan::Plan& plan);

}  // namespace tenon::planner::federation
