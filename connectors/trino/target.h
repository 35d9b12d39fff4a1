// Writes to a Trino table. Most of its connectors have no transactions, so the rows arrive by one INSERT.
#pragma once

#include "connectors/remote/sql_target.h"

namespace tenon::connectors::trino {

uint64_t write_table(const remote::TargetAccess& access, const remote::Place& place, const TableDefinition& definition,
                     const WriteRequest& request);

}  // namespace tenon::connectors::trino
