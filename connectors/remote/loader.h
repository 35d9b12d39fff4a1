#pragma once

#include "connectors/remote/sql_target.h"

namespace tenon::connectors::remote {

// Sends the request's rows in chunks, within a transaction that is open, and counts those that were written.
uint64_t load_rows(const TargetAccess& access, const Write& write, const TableDefinition& definition,
                   const WriteRequest& request);

}  // namespace tenon::connectors::remote
