// The records of a REST resource as a table, which belongs to one statement.
//
// Unless they are declared, its columns are those of the first page. A scan checks each page against them. One that
// does not fit has the rest fetched, and the statement starts again with columns that hold every record.
#pragma once

#include "connectors/registry.h"
#include "connectors/rest/listing.h"

namespace tenon::connectors::rest {

[[nodiscard]] std::shared_ptr<const Table> open_table(Resource resource, const TableDefinition& definition);
// Whether it is such a table, and has pages whose keys it has not seen.
[[nodiscard]] bool may_gain_columns(const Table& table);

}  // namespace tenon::connectors::rest
