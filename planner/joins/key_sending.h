#pragma once

#include "plan/node.h"

namespace tenon::planner {

// Whether some source in the Joiner's detail could skip rows by a list of its master's keys.
[[nodiscard]] bool can_list_keys(const plan::Node& join);

// Whether the estimate is a source's own figure, with no guess of selectivity in it.
[[nodiscard]] bool has_sure_size(const plan::Node& node);

}  // namespace tenon::planner
