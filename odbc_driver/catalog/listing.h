// What the catalog functions share: their arguments as conditions, and their results' headings and values.
#pragma once

#include "odbc_driver/catalog/functions.h"

namespace tenon::odbc::listing {

using Row = std::vector<Value>;

// How ODBC reads an argument, unless SQL_ATTR_METADATA_ID makes each an identifier.
enum class Match : uint8_t { kExact, kPattern };

// The conditions of one query. An argument travels as a parameter, never in the text.
class Filter {
 public:
  explicit Filter(Statement& statement) : statement_(statement) {}

  Filter& name(std::string_view column, const CatalogArgument& argument, Match match);
  // On table_catalog, table_schema and table_name of `alias`. The catalog is never a pattern.
  Filter& table(std::string_view alias, const TableArguments& arguments, Match match);
  // `query` has {} where the conditions go.
  [[nodiscard]] std::vector<Row> rows_of(std::string_view query);

 private:
  Statement& statement_;
  std::string conditions_ = "true";
  std::vector<wire::Argument> values_;
};

// Throws HY009 for a null pointer.
void require_table(const TableArguments& arguments);

// `headings` has names between blanks. A mark before one gives its type: % smallint, # integer, * text, or else
// varchar. The values are cast to those types.
void show(Statement& statement, std::string_view headings, std::vector<Row> rows);

[[nodiscard]] Value text(std::optional<std::string_view> value);
[[nodiscard]] Value number(std::optional<int32_t> value);
// SQL_DATETIME_SUB.
[[nodiscard]] Value datetime_subcode(const SqlType& type);

// The columns of tenon.columns, as `c`, from which type_at() makes a type.
inline constexpr std::string_view kTypeFacts =
    "c.udt_name, c.character_maximum_length, c.numeric_precision, c.numeric_scale";
[[nodiscard]] SqlType type_at(const Row& row, size_t first, const TypeStyle& style);

}  // namespace tenon::odbc::listing
