// SQLTablePrivileges and SQLColumnPrivileges.
#include "odbc_driver/catalog/listing.h"

namespace tenon::odbc {
namespace {

using namespace listing;

// The engine says what the connected user may do, and not who granted it. Nobody has a grant option.
constexpr std::string_view kGrants =
    "(SELECT *, NULL AS grantor, current_user AS grantee, 'NO' AS is_grantable FROM tenon.tables, "
    "(VALUES ('DELETE'), ('INSERT'), ('SELECT'), ('UPDATE')) AS p (privilege_type) "
    "WHERE has_table_privilege(quote_ident(table_schema) || '.' || quote_ident(table_name), privilege_type))";

}  // namespace

void list_table_privileges(Statement& statement, const TableArguments& name) {
  show(statement, "TABLE_CAT TABLE_SCHEM TABLE_NAME GRANTOR GRANTEE PRIVILEGE IS_GRANTABLE",
       Filter(statement)
           .table("g", name, Match::kPattern)
           .rows_of(fmt::format(
               "SELECT table_catalog, table_schema, table_name, grantor, grantee, privilege_type, is_grantable "
               "FROM {} g WHERE {{}} ORDER BY 2, 3, 6, 5",
               kGrants)));
}

// A privilege is on a whole table, and so on each of its columns.
void list_column_privileges(Statement& statement, const TableArguments& name, const CatalogArgument& column) {
  require_table(name);
  show(statement, "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME GRANTOR GRANTEE PRIVILEGE IS_GRANTABLE",
       Filter(statement)
           .table("c", name, Match::kExact)
           .table("g", name, Match::kExact)
           .name("column_name", column, Match::kPattern)
           .rows_of(fmt::format(
               "SELECT g.table_catalog, table_schema, table_name, column_name, grantor, grantee, privilege_type, "
               "is_grantable FROM {} g JOIN tenon.columns c USING (table_schema, table_name) "
               "WHERE privilege_type <> 'DELETE' AND {{}} ORDER BY 2, 3, 4, 7, 6",
               kGrants)));
}

}  // namespace tenon::odbc
