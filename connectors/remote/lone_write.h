#pragma once

#include "connectors/remote/sql_target.h"

namespace tenon::connectors::remote {

// For what no transaction can undo: the rows of a table that cannot roll back, or a new table on a server where CREATE
// TABLE commits by itself. That table is dropped again if its rows fail.
uint64_t write_alone(const TargetAccess& access, Write write, const TableDefinition& definition,
                     const WriteRequest& request);

}  // namespace tenon::connectors::remote
