// The catalog functions, answered from the engine's listings. Each leaves its result on the statement.
#pragma once

#include "odbc_driver/statement.h"

namespace tenon::odbc {

// Nothing for a null pointer.
using CatalogArgument = std::optional<std::string>;

struct TableArguments {
  CatalogArgument catalog;
  CatalogArgument schema;
  CatalogArgument table;
};

// `types` is a list such as "TABLE,'VIEW'".
void list_tables(Statement& statement, const TableArguments& name, const CatalogArgument& types);
void list_columns(Statement& statement, const TableArguments& name, const CatalogArgument& column);
void list_types(Statement& statement, SQLSMALLINT sql_type);

void list_primary_key(Statement& statement, const TableArguments& name);
void list_foreign_keys(Statement& statement, const TableArguments& referenced, const TableArguments& referring);
void list_indexes(Statement& statement, const TableArguments& name, SQLUSMALLINT unique, SQLUSMALLINT accuracy);
void list_special_columns(Statement& statement, const TableArguments& name, SQLUSMALLINT kind, SQLUSMALLINT scope,
                          SQLUSMALLINT nullable);

void list_table_privileges(Statement& statement, const TableArguments& name);
void list_column_privileges(Statement& statement, const TableArguments& name, const CatalogArgument& column);

// Tenon stores no procedures, so these two give headings and no rows.
void list_procedures(Statement& statement, const TableArguments& name);
void list_procedure_columns(Statement& statement, const TableArguments& name, const CatalogArgument& column);

}  // namespace tenon::odbc
