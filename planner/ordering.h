// Finds out where rows already come in a useful order. Each function that returns true has also had the scans below
// give and verify that order.
#pragma once

#include "plan/node.h"

namespace tenon::planner {

// Without the casts around it that keep values apart and in order.
[[nodiscard]] plan::ExprPtr without_widening(const plan::ExprPtr& expr);

// Both inputs of a join. Puts its keys in that order.
bool use_input_order(plan::Node& join_node);
// One input of a join; the other is then to be sorted on the keys as they are left.
bool use_order_of_side(plan::Node& join_node, size_t side);
// Makes an Aggregate stream.
bool use_order_to_stream(plan::Node& aggregate_node);
// Whether a Sort would change nothing.
bool is_already_sorted(plan::Node& sort_node);

}  // namespace tenon::planner
