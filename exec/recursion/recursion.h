#pragma once

#include "exec/execution.h"

namespace tenon::exec {

// Runs a Recursion node round by round, as its rows are asked for, so a LIMIT can end an endless one.
// It gives every column of the node's `ids`.
[[nodiscard]] std::unique_ptr<Source> make_recursion(Environment& environment, const plan::Node& node,
                                                     WorkTables work_tables);

}  // namespace tenon::exec
