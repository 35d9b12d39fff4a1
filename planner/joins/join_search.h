#pragma once

#include "planner/joins/join_graph.h"

namespace tenon::planner {

// Joins all the graph's inputs in the cheapest order that it can afford to find.
[[nodiscard]] NodePtr join_cheaply(JoinGraph graph);

}  // namespace tenon::planner
