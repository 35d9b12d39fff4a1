// Keys for joins whose conditions have none. Each side's row is repeated for the values under which it could match,
// and a pair of rows shares one of those.
#pragma once

#include "planner/passes.h"

namespace tenon::planner {

// Whether keys can be made from one of the join's conditions.
[[nodiscard]] bool can_make_keys(const Node& join);
// For such a join that is inner or semi. An inner one gives the same rows. A semi one may give a left row again.
void add_made_keys(Node& join, ColumnTable& columns);

}  // namespace tenon::planner
