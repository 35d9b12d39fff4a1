#include "connectors/trino/connection.h"

#include "connectors/remote/sql_target.h"
#include "connectors/trino/carried_rows.h"
#include "connectors/trino/dialect.h"
#include "core/parse.h"

namespace tenon::connectors::trino {

std::string table_sql(const remote::Place& place) {
  if (place.query.empty() && place.schema.empty()) {
    throw Error(SqlState::kInvalidSchemaName, "table \"{}\" has no schema", place.table)
        .hint("Give the table the option schema_name, or the server the option schema.");
  }
  return place.sql(*dialect());
}

// libcurl reconnects by itself, so a connection outlives an upgrade of its cluster.
std::shared_ptr<const remote::Dialect> Connection::dialect() const {
  const auto now = std::chrono::steady_clock::now();
  if (dialect_ && now - version_asked_ < std::chrono::minutes(1)) return dialect_;
  const std::vector<std::vector<Value>> rows = fetch("SELECT version()", {TypeId::kText});
  // A vendor adds to the number, as in 477-e.1.
  std::string_view version = rows.empty() ? std::string_view() : rows[0][0].string();
  version_asked_ = now;
  return dialect_ = trino::dialect(small_number(take_while(version, is_digit)));
}

remote::Cursor Connection::query(const std::string& sql, const std::vector<Column>& columns) {
  return [statement = std::make_shared<Statement>(client_, sql, columns)] { return statement->next(); };
}

std::vector<std::vector<Value>> Connection::fetch(const std::string& sql, const std::vector<Type>& types) const {
  std::vector<Column> columns;
  columns.reserve(types.size());
  for (const Type& type : types) columns.push_back({"", type});
  Statement statement(client_, sql, columns);
  std::vector<std::vector<Value>> rows;
  for (Batch batch; (batch = statement.next()).size > 0;) {
    for (size_t row = 0; row < batch.size; ++row) {
      rows.emplace_back();
      for (const Vector& column : batch.columns) rows.back().push_back(column.value(row));
    }
  }
  return rows;
}

std::optional<std::vector<std::string>> Connection::list_tables(const std::string& schema) {
  std::vector<std::string> names;
  try {
    const std::string sql =
        fmt::format("SHOW TABLES FROM {}.{}", trino::dialect()->name(catalog_), trino::dialect()->name(schema));
    for (const std::vector<Value>& row : fetch(sql, {TypeId::kText})) names.push_back(row[0].string());
  } catch (const Error& error) {
    if (error.state() != SqlState::kInvalidSchemaName) throw;
    return std::nullopt;
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<ResultColumn> Connection::columns_of(const remote::Place& place) {
  try {
    return Statement(client_, fmt::format("SELECT * FROM {} t LIMIT 0", table_sql(place))).finish().result_columns();
  } catch (const Error& error) {
    if (error.state() != SqlState::kInsufficientPrivilege || !place.query.empty()) throw;
    // This lists only those that the user may read.
    std::vector<ResultColumn> columns;
    for (const auto& row : fetch("SHOW COLUMNS FROM " + table_sql(place), std::vector<Type>(4, TypeId::kText)))
      columns.push_back({row[0].string(), row[1].string()});
    if (columns.empty()) throw;
    return columns;
  }
}

remote::Relation Connection::describe(const remote::Place& place) {
  constexpr double kUnknownRows = 1'000'000;
  remote::Relation relation{.estimated_rows = kUnknownRows, .has_counts = true};
  for (const auto& [name, type] : columns_of(place)) relation.columns.emplace_back(column_of(type)).column.name = name;
  return relation;
}

// A row for each column, and one without a name for the table.
remote::Counts Connection::counts(const remote::Place& place) {
  using enum TypeId;
  constexpr size_t kName = 0;
  constexpr size_t kDistinct = 2;
  constexpr size_t kNullShare = 3;
  constexpr size_t kRows = 4;
  remote::Counts counts;
  try {
    for (const std::vector<Value>& row :
         fetch("SHOW STATS FOR " + table_sql(place), {kText, kDouble, kDouble, kDouble, kDouble, kText, kText})) {
      if (!row[kRows].is_null()) counts.rows = row[kRows].get<double>();
      if (!row[kDistinct].is_null()) counts.distinct_values[row[kName].string()] = row[kDistinct].get<double>();
      if (!row[kNullShare].is_null()) counts.null_shares[row[kName].string()] = row[kNullShare].get<double>();
    }
  } catch (const Error& error) {
    // Not every connector, view or user has statistics.
    if (error.state() == SqlState::kQueryCanceled || error.state().code().starts_with("08")) throw;
  }
  return counts;
}

uint64_t Connection::insert(const remote::Write& insert, const Batch& rows) {
  const std::optional<remote::Select> carried = carried_rows(rows);
  if (!carried)
    throw Error(SqlState::kDatetimeFieldOverflow, "Trino has no time 24:00:00, and no infinite date or timestamp");

  const std::string sql = fmt::format("INSERT INTO {} {} {}", table_sql(insert.place),
                                      column_list(*trino::dialect(), insert.columns), carried->sql(*trino::dialect()));
  if (sql.size() <= kLongestQuery) return update(sql);
  if (rows.size == 1) {
    throw Error(SqlState::kProgramLimitExceeded, "a row takes more than the {} bytes of one statement", kLongestQuery);
  }
  const size_t half = rows.size / 2;
  const uint64_t first = this->insert(insert, rows.slice(0, half));
  return first + this->insert(insert, rows.slice(half, rows.size - half));
}

}  // namespace tenon::connectors::trino
