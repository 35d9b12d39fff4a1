#pragma once

#include "connectors/remote/sql_table.h"

namespace tenon::connectors::trino {

// The rows themselves, as a table that a query can carry. Nothing where Trino lacks one of the types or values.
[[nodiscard]] std::optional<remote::Select> carried_rows(const Batch& rows);

}  // namespace tenon::connectors::trino
