// SQLPrimaryKeys, SQLForeignKeys, SQLStatistics and SQLSpecialColumns.
#include <algorithm>

#include "odbc_driver/catalog/listing.h"

namespace tenon::odbc {
namespace {

using namespace listing;

// A row `k` for each column of each primary or unique key `t`.
constexpr std::string_view kKeyColumns =
    "information_schema.table_constraints t JOIN information_schema.key_column_usage k "
    "ON (t.table_schema, t.table_name, t.constraint_name) = (k.table_schema, k.table_name, k.constraint_name) "
    "AND t.constraint_type IN ('PRIMARY KEY', 'UNIQUE')";

std::string rule_code(std::string_view column) {
  return fmt::format(
      "CASE r.{} WHEN 'CASCADE' THEN {} WHEN 'RESTRICT' THEN {} WHEN 'SET NULL' THEN {} WHEN 'SET DEFAULT' THEN {} "
      "ELSE {} END",
      column, SQL_CASCADE, SQL_RESTRICT, SQL_SET_NULL, SQL_SET_DEFAULT, SQL_NO_ACTION);
}

Filter filter_for_table(Statement& statement, const TableArguments& name) {
  require_table(name);
  Filter filter(statement);
  // Each view has its own conditions, so that it need not list every table.
  filter.table("k", name, Match::kExact).table("t", name, Match::kExact);
  return filter;
}

void require_option(bool is_valid, std::string_view state, std::string_view name) {
  if (!is_valid) throw Error(SqlState(state), "the {} argument is out of range", name);
}

// The primary key, or else a unique key. A NULL in a key does not tell rows apart, so one that allows it never serves.
std::vector<Row> best_row_identifier(Statement& statement, const TableArguments& name) {
  enum : uint8_t { kKey, kName, kIsNullable, kKeyType };
  const std::vector<Row> found =
      filter_for_table(statement, name)
          .table("c", name, Match::kExact)
          .rows_of(fmt::format(
              "SELECT k.table_schema || '.' || k.constraint_name, k.column_name, "
              "CASE t.constraint_type WHEN 'UNIQUE' THEN c.is_nullable ELSE 'NO' END, {} FROM {} "
              "JOIN tenon.columns c "
              "ON (c.table_schema, c.table_name, c.column_name) = (k.table_schema, k.table_name, k.column_name) "
              "WHERE {{}} ORDER BY t.constraint_type, 1, k.ordinal_position",
              kTypeFacts, kKeyColumns));
  std::vector<Row> rows;
  for (auto first = found.begin(), end = first; first != found.end() && rows.empty(); first = end) {
    end =
        std::find_if(first, found.end(), [&](const Row& row) { return row[kKey].string() != (*first)[kKey].string(); });
    if (std::any_of(first, end, [](const Row& row) { return row[kIsNullable].string() == "YES"; })) continue;
    for (const Row& row : std::span(first, end)) {
      const SqlType type = type_at(row, kKeyType, statement.connection().style());
      rows.push_back({number(SQL_SCOPE_SESSION), row[kName], number(type.code), text(type.name), number(type.size),
                      number(type.octets), number(type.digits), number(SQL_PC_NOT_PSEUDO)});
    }
  }
  return rows;
}

}  // namespace

void list_primary_key(Statement& statement, const TableArguments& name) {
  show(statement, "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME %KEY_SEQ PK_NAME",
       filter_for_table(statement, name)
           .rows_of(fmt::format("SELECT k.table_catalog, k.table_schema, k.table_name, k.column_name, "
                                "k.ordinal_position, k.constraint_name "
                                "FROM {} WHERE t.constraint_type = 'PRIMARY KEY' AND {{}} ORDER BY 2, 3, 5",
                                kKeyColumns)));
}

void list_foreign_keys(Statement& statement, const TableArguments& referenced, const TableArguments& referring) {
  if (!referenced.table) require_table(referring);
  // Some tools pass the empty text, and not a null pointer, for the side that they leave open.
  const auto is_given = [](const TableArguments& side, const TableArguments& other) {
    return side.table && (!side.table->empty() || other.table.value_or("").empty());
  };
  Filter filter(statement);
  if (is_given(referenced, referring)) filter.table("p", referenced, Match::kExact);
  if (is_given(referring, referenced)) filter.table("f", referring, Match::kExact);
  // By the other side's table, and then key by key, so that two keys between the same tables do not interleave.
  const std::string_view order = is_given(referenced, referring) ? "6, 7, 2" : "2, 3, 6";
  show(statement,
       "PKTABLE_CAT PKTABLE_SCHEM PKTABLE_NAME PKCOLUMN_NAME FKTABLE_CAT FKTABLE_SCHEM FKTABLE_NAME FKCOLUMN_NAME "
       "%KEY_SEQ %UPDATE_RULE %DELETE_RULE FK_NAME PK_NAME %DEFERRABILITY",
       filter.rows_of(fmt::format(
           "SELECT p.table_catalog, p.table_schema, p.table_name, p.column_name, f.table_catalog, f.table_schema, "
           "f.table_name, f.column_name, f.ordinal_position, {}, {}, r.constraint_name, r.unique_constraint_name, NULL "
           "FROM information_schema.referential_constraints r "
           "JOIN information_schema.key_column_usage f "
           "ON (f.constraint_schema, f.constraint_name) = (r.constraint_schema, r.constraint_name) "
           "JOIN information_schema.key_column_usage p ON (p.constraint_schema, p.constraint_name, p.ordinal_position) "
           "= (r.unique_constraint_schema, r.unique_constraint_name, f.position_in_unique_constraint) "
           "WHERE {{}} ORDER BY {}, 12, 9",
           rule_code("update_rule"), rule_code("delete_rule"), order)));
}

// The indexes that Tenon knows of are those of keys, so all are unique. It keeps no statistics to report.
void list_indexes(Statement& statement, const TableArguments& name, SQLUSMALLINT unique, SQLUSMALLINT accuracy) {
  require_option(unique == SQL_INDEX_UNIQUE || unique == SQL_INDEX_ALL, "HY100", "uniqueness");
  require_option(accuracy == SQL_QUICK || accuracy == SQL_ENSURE, "HY101", "accuracy");
  show(statement,
       "TABLE_CAT TABLE_SCHEM TABLE_NAME %NON_UNIQUE INDEX_QUALIFIER INDEX_NAME %TYPE %ORDINAL_POSITION COLUMN_NAME "
       "ASC_OR_DESC #CARDINALITY #PAGES FILTER_CONDITION",
       filter_for_table(statement, name)
           .rows_of(fmt::format(
               "SELECT k.table_catalog, k.table_schema, k.table_name, {}, k.table_schema, k.constraint_name, {}, "
               "k.ordinal_position, k.column_name, NULL, NULL, NULL, NULL FROM {} WHERE {{}} ORDER BY 5, 6, 8",
               SQL_FALSE, SQL_INDEX_OTHER, kKeyColumns)));
}

// A key serves in every scope. No column is known to change by itself, so SQL_ROWVER finds none.
void list_special_columns(Statement& statement, const TableArguments& name, SQLUSMALLINT kind, SQLUSMALLINT scope,
                          SQLUSMALLINT nullable) {
  require_option(kind == SQL_BEST_ROWID || kind == SQL_ROWVER, "HY097", "identifier type");
  require_option(scope <= SQL_SCOPE_SESSION, "HY098", "scope");
  require_option(nullable == SQL_NO_NULLS || nullable == SQL_NULLABLE, "HY099", "nullable");
  require_table(name);
  show(statement, "%SCOPE COLUMN_NAME %DATA_TYPE TYPE_NAME #COLUMN_SIZE #BUFFER_LENGTH %DECIMAL_DIGITS %PSEUDO_COLUMN",
       kind == SQL_BEST_ROWID ? best_row_identifier(statement, name) : std::vector<Row>());
}

}  // namespace tenon::odbc
