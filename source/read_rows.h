#pragma once

#include "source/table.h"

namespace tenon::connectors {

// Gives the next rows, and nothing after the last.
using RowSource = std::function<std::optional<Batch>()>;

// Those columns of all the table's rows, in their order, read on the calling thread.
[[nodiscard]] RowSource read_rows(std::shared_ptr<const Table> table, std::vector<size_t> columns);

}  // namespace tenon::connectors
