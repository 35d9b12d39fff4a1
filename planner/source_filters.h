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

}  // namespace tenon::planner
