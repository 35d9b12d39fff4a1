#include "connectors/remote/write_statements.h"

#include <fmt/format.h>

namespace tenon::connectors::remote {
namespace {

std::string name_list(const Dialect& dialect, std::vector<std::string> names) {
  for (std::string& name : names) name = dialect.name(name);
  return fmt::format("({})", fmt::join(names, ", "));
}

}  // namespace

std::string create_statement(const Dialect& dialect, const Write& insert, const std::vector<NewKey>& keys) {
  std::vector<std::string> parts;
  for (const Column& column : insert.columns) {
    size_t key_columns = 0;
    for (const NewKey& key : keys) {
      if (std::ranges::count(key.columns, column.name) > 0) key_columns = std::max(key_columns, key.columns.size());
    }
    const std::string type =
        key_columns > 0 ? dialect.key_type_name(column.type, key_columns) : dialect.type_name(column.type);
    parts.push_back(fmt::format("{} {}{}", dialect.name(column.name), type, column.nullable ? "" : " NOT NULL"));
  }
  for (const NewKey& key : keys)
    parts.push_back((key.primary ? "PRIMARY KEY " : "UNIQUE ") + name_list(dialect, key.columns));
  return fmt::format("CREATE TABLE {} ({})", insert.place.sql(dialect), fmt::join(parts, ", "));
}

std::string assignment_list(const Dialect& dialect, const TargetFacts& target, std::span<const Column> columns,
                            std::span<const std::string> defaulted, const std::function<std::string(size_t)>& value) {
  std::vector<std::string> items;
  for (const Column& column : columns) items.push_back(dialect.name(column.name) + " = " + value(items.size()));
  for (const std::string& name : defaulted) {
    const TargetColumn* known = target.find(name);
    items.push_back(dialect.name(name) + " = " + (known != nullptr ? known->default_sql : "DEFAULT"));
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

std::string change_with_parameters(const Dialect& dialect, const Write& change) {
  std::vector<std::string> tests;
  for (const Column& column : change.identity) tests.push_back(dialect.name(column.name) + " = ?");
  const std::string table = change.place.sql(dialect);
  if (change.kind == WriteKind::kDelete)
    return fmt::format("DELETE FROM {} WHERE {}", table, fmt::join(tests, " AND "));
  return fmt::format(
      "UPDATE {} SET {} WHERE {}", table,
      assignment_list(dialect, change.target, change.columns, change.defaulted, [](size_t /*column*/) { return "?"; }),
      fmt::join(tests, " AND "));
}

Error concurrent_change(const Place& place) {
  return Error(SqlState::kSerializationFailure, "could not serialize access due to a concurrent update of \"{}\"",
               place.table)
      .hint("Run the transaction again.");
}

std::string column_list(const Dialect& dialect, const std::vector<Column>& columns) {
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back(column.name);
  return name_list(dialect, std::move(names));
}

std::string insert_head(const Dialect& dialect, const Write& insert, bool has_alias) {
  if (insert.columns.empty()) {
    return fmt::format("INSERT INTO {}{} {}", insert.place.sql(dialect), has_alias ? " AS t" : "",
                       dialect.traits.product == Product::kMysql ? "() VALUES ()" : "DEFAULT VALUES");
  }
  return fmt::format("INSERT INTO {}{} {} VALUES ", insert.place.sql(dialect), has_alias ? " AS t" : "",
                     column_list(dialect, insert.columns));
}

std::string conflict_clause(const Dialect& dialect, const Write& insert) {
  if (!insert.upsert) return "";
  const Upsert& upsert = *insert.upsert;
  std::string clause = " ON CONFLICT " + (upsert.key.empty() ? "" : name_list(dialect, upsert.key));
  if (!upsert.constraint.empty()) clause += "ON CONSTRAINT " + dialect.name(upsert.constraint);
  if (upsert.assignments.empty()) return clause + " DO NOTHING";
  std::vector<std::string> items;
  for (const auto& [column, value] : upsert.assignments) items.push_back(dialect.name(column) + " = " + value);
  return fmt::format("{} DO UPDATE SET {}{}{}", clause, fmt::join(items, ", "),
                     upsert.condition.empty() ? "" : " WHERE ", upsert.condition);
}

std::string parameter_list(const Write& insert) {
  return insert.columns.empty() ? "" : fmt::format("({})", fmt::join(std::vector(insert.columns.size(), '?'), ", "));
}

Error other_key_conflict() {
  return Error(SqlState::kUniqueViolation,
               "ON CONFLICT met a row with another key, which the table's index takes for the same")
      .hint(
          "The index ignores letter case, blanks at the end, or all but the start. Spell the key as the table has it.");
}

std::string values_list(const Batch& rows, const std::function<void(std::string&, const Vector&, size_t row)>& append) {
  std::string sql;
  for (size_t row = 0; row < rows.size && !rows.columns.empty(); ++row) {
    sql += row == 0 ? "(" : ",(";
    for (const Vector& column : rows.columns) {
      column.is_null(row) ? void(sql += "NULL") : append(sql, column, row);
      sql += ',';
    }
    sql.back() = ')';
  }
  return sql;
}

}  // namespace tenon::connectors::remote
