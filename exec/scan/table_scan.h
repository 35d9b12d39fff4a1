#pragma once

#include "exec/pipeline/operator.h"
#include "plan/node.h"

namespace tenon::exec {

// Reads `output` from the table, keeping the rows that meet the scan's conditions. `scan` outlives the Source.
[[nodiscard]] std::unique_ptr<Source> make_table_scan(const plan::Scan& scan, const plan::ColumnIds& output,
                                                      std::shared_ptr<MemoryAccount> memory,
                                                      std::shared_ptr<const Cancellation> cancellation);

}  // namespace tenon::exec
