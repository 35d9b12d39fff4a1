#pragma once

#include "connectors/odbc/handle.h"
#include "connectors/remote/connection.h"

namespace tenon::connectors::odbc {

// The products whose own ways Tenon knows.
using remote::Product;

[[nodiscard]] Product product_of(const Handle& connection);

// Little is known of a source behind ODBC, so only filters and an index's order are sent to it.
[[nodiscard]] std::shared_ptr<const remote::Dialect> make_dialect(const Handle& connection);
// One of an executed statement's columns.
[[nodiscard]] remote::SqlColumn describe_column(const Handle& connection, const Handle& statement, size_t position);
// The same as a target, as far as the driver tells.
[[nodiscard]] remote::TargetColumn describe_target_column(const Handle& statement, size_t position);

[[nodiscard]] std::string info_text(const Handle& connection, SQLUSMALLINT kind);
[[nodiscard]] uint32_t info_number(const Handle& connection, SQLUSMALLINT kind);

}  // namespace tenon::connectors::odbc
