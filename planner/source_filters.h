#pragma once

#include "plan/node.h"

namespace tenon::planner {

// A value against constants, none of them NULL.
struct ConstantTest {
  plan::ExprPtr tested;
  connectors::Comparison comparison;
  std::vector<Value> values;
};
[[nodiscard]] std::optional<ConstantTest> as_constant_test(const plan::ExprPtr& condition);

// The condition as a test of one of the scan's columns against constants, if it is one.
[[nodiscard]] std::optional<connectors::Filter> as_source_filter(const plan::ExprPtr& condition,
                                                                 const plan::Scan& scan);

// The keys and bounds of a hash or range Joiner that are worth sending to a scan in its detail. Its master has been
// chosen.
[[nodiscard]] std::vector<plan::KeyFilter> find_key_filters(const plan::Node& join);

// Whether the value is a column that its Scan is told to give only where it is not NULL.
[[nodiscard]] bool is_scanned_without_nulls(const plan::Node& node, const plan::ExprPtr& value);

}  // namespace tenon::planner
