// Rows to and from a statement, in blocks.
#pragma once

#include "connectors/odbc/handle.h"
#include "connectors/remote/connection.h"

namespace tenon::connectors::odbc {

// `statement` has been executed. `revisits_blocks`: the driver can give a long value again from within a block.
[[nodiscard]] remote::Cursor read_rows(const Handle& statement, const std::vector<Column>& columns,
                                       bool revisits_blocks);
// `statement` has been prepared, with a parameter for each column.
void send_rows(const Handle& statement, const Batch& rows);
// The SQL type that stands for one of Tenon's.
[[nodiscard]] SQLSMALLINT sql_type_of(Type type);

}  // namespace tenon::connectors::odbc
