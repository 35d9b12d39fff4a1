// What a SQLite file says about one of its tables or views.
#pragma once

#include "connectors/sqlite/database.h"
#include "source/table.h"

namespace tenon::connectors::sqlite {

struct SourceColumn {
  Column column;     // of type kUnknown until inferred, where the declared type says nothing
  std::string name;  // in the file
  std::string sql;   // its name in a query, where the table is t
  // SQLite stores every good value in one class, and compares them as Tenon does.
  bool compares_alike = false;
  // The column's affinity has turned any text that is a number into one.
  bool refuses_text = false;
  bool is_guessed = false;   // its type is inferred from its values
  bool is_enforced = false;  // it is the rowid or lies in a STRICT table, so no value is of another class
};

struct Schema {
  std::string name;  // as the file spells it
  bool is_plain_table = false;
  bool has_rowid = false;
  bool is_strict = false;
  std::vector<SourceColumn> columns;
  std::vector<size_t> primary_key;
  std::vector<std::vector<size_t>> unique_keys;  // as in a ChangeTarget, but for a key that is the rowid
  std::vector<Ordering> orderings;

  [[nodiscard]] std::string from_clause() const;
};

// Tables and views, without SQLite's own.
[[nodiscard]] std::vector<std::string> list_relations(Database& database);
// With `declared` columns, only those, which are matched by name.
[[nodiscard]] Schema read_schema(Database& database, std::string_view name, const std::vector<Column>& declared);

[[nodiscard]] Links read_links(Database& database, const Schema& schema);

}  // namespace tenon::connectors::sqlite
