// SQLTables, SQLColumns and SQLGetTypeInfo. Each leaves its result on the statement.
#pragma once

#include "odbc_driver/statement.h"

namespace tenon::odbc {

// A LIKE pattern; nothing matches all.
using Pattern = std::optional<std::string>;

struct TablePatterns {
  Pattern catalog;
  Pattern schema;
  Pattern table;
};

// `types` is a list such as "TABLE,'VIEW'".
void list_tables(Statement& statement, const TablePatterns& patterns, const std::optional<std::string>& types);
void list_columns(Statement& statement, const TablePatterns& patterns, const Pattern& column);
void list_types(Statement& statement, SQLSMALLINT sql_type);

}  // namespace tenon::odbc
