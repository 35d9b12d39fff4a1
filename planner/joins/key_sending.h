#pragma once

#include "plan/node.h"

namespace tenon::planner {

// Whether some source in the Joiner's detail could skip rows by a list of its master's keys.
[[nodiscard]] bool can_list_keys(const plan::Node& join);

}  // namespace tenon::planner
