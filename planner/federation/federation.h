// Decides what the servers run, and makes a Scan of each such part.
#pragma once

#include "planner/planner.h"
#include "planner/statistics/statistics.h"

namespace tenon::planner::federation {

// The plan has no lateral join, and is not yet lowered, since servers have their own ways with windows and DISTINCT.
// The passes that follow plan what is left.
void send_to_servers(plan::Plan& plan, const Settings& settings, const Clusters& clusters, Statistics& statistics);

// An expression in ON CONFLICT, given the SQL of each column that it may read. Nothing if it has no exact form.
[[nodiscard]] std::optional<std::string> write_for_target(const plan::ExprPtr& expr,
                                                          const std::map<plan::ColumnId, std::string>& columns,
                                                          const connectors::remote::Dialect& target);

}  // namespace tenon::planner::federation
