// Reads a PostgreSQL or MySQL table from within a Trino query.
//
// Trino's table function `query` passes on the very SELECT that Tenon would send. So the names, the types and the
// filters mean what they do locally, whatever Trino's connector would make of the table.
#pragma once

#include "connectors/remote/sql_table.h"

namespace tenon::connectors::trino {

// Nothing for a table that its server's trino_catalog does not reach.
[[nodiscard]] std::optional<remote::Select> select_to_relay(const remote::SqlTable& table);
[[nodiscard]] bool can_relay(const remote::SqlColumn& column);
// Whether a condition on these types means the same in Trino's connection to the server as in Tenon's.
[[nodiscard]] bool can_relay(const remote::SqlTable& table, const std::string& condition, std::span<const Type> types);
// `select` as a table in Trino's SQL.
[[nodiscard]] remote::Select relayed(const remote::SqlTable& table, remote::Select select, const std::string& alias);

}  // namespace tenon::connectors::trino
