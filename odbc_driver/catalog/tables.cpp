// SQLTables, SQLColumns, SQLProcedures and SQLProcedureColumns.
#include "core/names.h"
#include "core/parse.h"
#include "odbc_driver/catalog/listing.h"

namespace tenon::odbc {
namespace {

using namespace listing;

constexpr std::string_view kColumnFacts =
    "%DATA_TYPE TYPE_NAME #COLUMN_SIZE #BUFFER_LENGTH %DECIMAL_DIGITS %NUM_PREC_RADIX %NULLABLE *REMARKS *COLUMN_DEF "
    "%SQL_DATA_TYPE %SQL_DATETIME_SUB #CHAR_OCTET_LENGTH #ORDINAL_POSITION IS_NULLABLE";

bool is_listed(std::string_view type, std::string_view list) {
  if (trim_blanks(list).empty()) return true;
  do {
    std::string_view item = trim_blanks(take_while(list, [](char c) { return c != ','; }));
    if (take_char(item, '\'') && item.ends_with('\'')) item.remove_suffix(1);
    if (item == "%" || equal_ignoring_case(item, type)) return true;
  } while (take_char(list, ','));
  return false;
}

std::vector<Row> table_rows(Statement& statement, const TableArguments& name, const CatalogArgument& types) {
  const Value none = text(std::nullopt);
  // A lone % among empty arguments asks for a list of that kind of name.
  const auto is_empty = [](const CatalogArgument& argument) { return argument.value_or("").empty(); };
  if (name.catalog == "%" && is_empty(name.schema) && name.table == "") {
    return {{text(kCatalogName), none, none, none, none}};
  }
  if (types == "%" && is_empty(name.catalog) && is_empty(name.schema) && name.table == "") {
    return {{none, none, none, text("TABLE"), none}, {none, none, none, text("VIEW"), none}};
  }
  if (name.schema == "%" && is_empty(name.catalog) && name.table == "") {
    return statement.query("SELECT NULL, schema_name, NULL, NULL, NULL FROM information_schema.schemata ORDER BY 2",
                           {});
  }
  Filter filter(statement);
  // Only here is the catalog a pattern, and not for ODBC 2.
  const bool is_pattern = !statement.connection().style().odbc2 && !is_empty(name.catalog);
  if (is_pattern) filter.name("t.table_catalog", name.catalog, Match::kPattern);
  filter.table("t", {is_pattern ? std::nullopt : name.catalog, name.schema, name.table}, Match::kPattern);
  std::vector<Row> rows = filter.rows_of(
      "SELECT table_catalog, table_schema, table_name, CASE WHEN table_type = 'VIEW' THEN 'VIEW' ELSE 'TABLE' END, "
      "comment FROM tenon.tables t WHERE {} ORDER BY 4, 2, 3");
  std::erase_if(rows, [&](const Row& row) { return !is_listed(row[3].string(), types.value_or("")); });
  return rows;
}

// The columns of list_columns' query.
enum Found : uint8_t { kCatalog, kSchema, kTable, kColumn, kPosition, kDefault, kNullable, kRemarks, kType };

Row column_row(const Row& found, const TypeStyle& style) {
  const SqlType type = type_at(found, kType, style);
  const bool has_length = type.is_text || type.code == SQL_VARBINARY;
  return {found[kCatalog],
          found[kSchema],
          found[kTable],
          found[kColumn],
          number(type.code),
          text(type.name),
          number(type.size),
          number(type.octets),
          number(type.digits),
          number(type.radix),
          number(found[kNullable].string() == "NO" ? SQL_NO_NULLS : SQL_NULLABLE),
          found[kRemarks],
          found[kDefault],
          number(verbose_type(type.code)),
          datetime_subcode(type),
          number(has_length ? std::optional(type.octets) : std::nullopt),
          found[kPosition],
          found[kNullable]};
}

}  // namespace

void list_tables(Statement& statement, const TableArguments& name, const CatalogArgument& types) {
  show(statement, "TABLE_CAT TABLE_SCHEM TABLE_NAME TABLE_TYPE *REMARKS", table_rows(statement, name, types));
}

void list_columns(Statement& statement, const TableArguments& name, const CatalogArgument& column) {
  Filter filter(statement);
  filter.table("c", name, Match::kPattern).name("column_name", column, Match::kPattern);
  std::vector<Row> rows = filter.rows_of(
      fmt::format("SELECT table_catalog, table_schema, table_name, column_name, ordinal_position, column_default, "
                  "is_nullable, comment, {} "
                  "FROM tenon.columns c WHERE {{}} ORDER BY 2, 3, 5",
                  kTypeFacts));
  for (Row& row : rows) row = column_row(row, statement.connection().style());
  show(statement, fmt::format("TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME {}", kColumnFacts), std::move(rows));
}

void list_procedures(Statement& statement, const TableArguments& /*name*/) {
  show(statement,
       "PROCEDURE_CAT PROCEDURE_SCHEM PROCEDURE_NAME #NUM_INPUT_PARAMS #NUM_OUTPUT_PARAMS #NUM_RESULT_SETS REMARKS "
       "%PROCEDURE_TYPE",
       {});
}

void list_procedure_columns(Statement& statement, const TableArguments& /*name*/, const CatalogArgument& /*column*/) {
  show(statement, fmt::format("PROCEDURE_CAT PROCEDURE_SCHEM PROCEDURE_NAME COLUMN_NAME %COLUMN_TYPE {}", kColumnFacts),
       {});
}

}  // namespace tenon::odbc
