#include "connectors/sqlite/upsert.h"

#include <fmt/format.h>

#include "connectors/remote/sql_target.h"
#include "connectors/sqlite/values.h"
#include "vector/cast.h"

namespace tenon::connectors::sqlite {
namespace {

bool is_moment(Type type) { return type.id >= TypeId::kDate && type.id <= TypeId::kTimestampTz; }

std::string respelling_function(Type type) {
  return fmt::format("tenon_{}", Type(type.id == TypeId::kTimestampTz ? TypeId::kTimestamp : type.id).internal_name());
}

std::string checked_number(const std::string& sql, Type type) {
  constexpr int kExactDigits = 15;
  const bool is_numeric = type.id == TypeId::kNumeric;
  const std::string bound = type.is_integer() ? "0"
                            : is_numeric ? fmt::format("1e{}", std::min<int>(type.precision, kExactDigits) - type.scale)
                                         : "9e999";
  return fmt::format(
      "CASE WHEN typeof({0}) <> 'real' THEN {0} WHEN abs({0}) < {1} THEN {2} ELSE tenon_overflow('{3}') END", sql,
      bound, is_numeric ? fmt::format("round({}, {})", sql, type.scale) : sql, type.name());
}

std::vector<std::string> primary_key_of(Database& database, const Schema& schema) {
  std::vector<std::string> key;
  for (Statement rows(database, "SELECT name FROM pragma_table_info(?) WHERE pk > 0", schema.name); rows.step();)
    key.push_back(rows.string(0));
  return key;
}

// A time in the key takes the spelling that the table has for it, so that the index finds the row. Those spellings
// are gathered once, in a temporary table.
std::vector<std::string> values_of(Database& database, const remote::Dialect& dialect, const remote::Write& insert,
                                   const std::vector<std::string>& key) {
  std::vector<std::string> values;
  std::vector<std::string> gathered;
  std::vector<std::string> indexed;
  std::vector<std::string> matches;
  std::vector<std::string> differences;
  std::vector<size_t> moments;
  for (size_t i = 0; i < insert.columns.size(); ++i) {
    values.push_back(fmt::format("?{}", i + 1));
    const Column& column = insert.columns[i];
    if (std::ranges::count(key, column.name) == 0) continue;
    const std::string name = dialect.name(column.name);
    gathered.push_back(fmt::format("{0} AS key{2}, {1} AS stored{2}", respelled(name, column.type), name, i));
    indexed.push_back(fmt::format("key{}", i));
    matches.push_back(fmt::format("key{} = {}", i, values[i]));
    if (!is_moment(column.type)) continue;
    moments.push_back(i);
    differences.push_back(fmt::format("{} <> {}", respelled(name, column.type), name));
  }
  if (moments.empty() || matches.size() < key.size()) return values;
  database.execute(fmt::format(
      "CREATE TEMP TABLE IF NOT EXISTS tenon_spellings AS SELECT {} FROM {} WHERE {};"
      "CREATE INDEX IF NOT EXISTS temp.tenon_spellings_key ON tenon_spellings ({})",
      fmt::join(gathered, ", "), insert.place.sql(dialect), fmt::join(differences, " OR "), fmt::join(indexed, ", ")));
  for (const size_t i : moments) {
    values[i] = fmt::format("coalesce((SELECT stored{} FROM temp.tenon_spellings WHERE {}), {})", i,
                            fmt::join(matches, " AND "), values[i]);
  }
  return values;
}

}  // namespace

void define_upsert_functions(Database& database) {
  for (const Type type : {TypeId::kDate, TypeId::kTime, TypeId::kTimestamp}) {
    database.define(respelling_function(type), [type](std::string_view text) {
      Vector moment(type, 1);
      return read_text(text, moment, 0) ? to_text(moment.value(0)) : std::string(text);
    });
  }
  database.define("tenon_overflow", [](std::string_view type) -> std::string {
    throw Error(SqlState::kNumericValueOutOfRange, "ON CONFLICT computes a value that SQLite cannot hold as {}", type);
  });
  database.define("tenon_other_key",
                  [](std::string_view /*nothing*/) -> std::string { throw remote::other_key_conflict(); });
}

std::string respelled(const std::string& sql, Type type) {
  return is_moment(type) ? fmt::format("{}({})", respelling_function(type), sql) : sql;
}

std::string upsert_tail(Database& database, const remote::Dialect& dialect, const Schema& schema,
                        remote::Write insert) {
  Upsert& upsert = *insert.upsert;
  const std::vector<std::string> values =
      values_of(database, dialect, insert, upsert.key.empty() ? primary_key_of(database, schema) : upsert.key);
  std::vector<std::string> differences;
  for (const SourceColumn& source : schema.columns) {
    const Column& column = source.column;
    for (auto& [name, value] : upsert.assignments) {
      if (name == column.name && column.type.is_number() && value != dialect.upsert_reference(name, true))
        value = checked_number(value, source.is_guessed ? Type(TypeId::kDouble) : column.type);
    }
    if (column.type.is_string() && std::ranges::count(upsert.key, column.name) > 0)
      differences.push_back(fmt::format("t.{0} <> excluded.{0} COLLATE BINARY", dialect.name(column.name)));
  }
  if (!differences.empty()) {
    const std::string otherwise = upsert.assignments.empty() ? "0" : upsert.condition.empty() ? "1" : upsert.condition;
    upsert.condition =
        fmt::format("CASE WHEN {} THEN tenon_other_key('') ELSE {} END", fmt::join(differences, " OR "), otherwise);
    if (upsert.assignments.empty()) upsert.assignments.emplace_back(upsert.key[0], "t." + dialect.name(upsert.key[0]));
  }
  return fmt::format("({}){}", fmt::join(values, ", "), conflict_clause(dialect, insert));
}

}  // namespace tenon::connectors::sqlite
