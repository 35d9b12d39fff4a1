#include "connectors/postgres/session.h"

#include <fmt/format.h>

#include "connectors/postgres/dialect.h"
#include "connectors/remote/kept_values.h"
#include "connectors/remote/row_memory.h"
#include "types/times/datetime.h"

namespace tenon::connectors::postgres {
namespace {

constexpr std::string_view kGuardMark = "tenon_value_too_long";

// COPY skips rules, fails on views and under row security, and overrides GENERATED ALWAYS. It would read money by the
// server's locale.
constexpr std::string_view kTargetQuery = R"(
WITH RECURSIVE typed (number, type, modifier) AS (
  SELECT attnum, atttypid, atttypmod FROM pg_attribute WHERE attrelid = {0}::regclass AND attnum > 0
  UNION ALL SELECT number, typbasetype, typtypmod FROM typed JOIN pg_type t ON t.oid = type WHERE typtype = 'd')
SELECT attname, format_type(type, modifier),
       (relkind IN ('r', 'p') AND NOT relhasrules AND NOT relrowsecurity AND attidentity <> 'a'
        AND typname <> 'money')::int, format_type(type, -1)
FROM typed JOIN pg_type t ON t.oid = type AND typtype <> 'd'
JOIN pg_attribute ON attrelid = {0}::regclass AND attnum = number JOIN pg_class c ON c.oid = attrelid)";

remote::ExactnessTest keeps_of(const std::string& spelling) {
  constexpr size_t kLongestName = 63;
  remote::SpelledType type(spelling);
  if (spelling.starts_with("character varying")) type.name = "varchar";
  if (type.name == "money") return remote::keeps_decimals(2);
  if (type.name == "name" || type.name == "\"char\"") {
    return [most = type.name == "name" ? kLongestName : 1](const Vector& values, size_t row) {
      return !values.type().is_string() || values.data<Text>()[row].size() <= most;
    };
  }
  // An interval drops what is smaller than its last field.
  for (const auto& [field, micros] :
       {std::pair(" minute", kMicrosPerMinute), {" hour", kMicrosPerHour}, {" day", INT64_MAX}}) {
    if (spelling.ends_with(field)) return remote::keeps_multiples_of(micros);
  }
  if (!spelling.ends_with(" month") && !spelling.ends_with(" year")) return remote::standard_keeps(type);
  return [months = spelling.ends_with(" year") ? 12 : 1](const Vector& values, size_t row) {
    const Interval span = values.type().id == TypeId::kInterval ? values.data<Interval>()[row] : Interval{};
    return span.months % months == 0 && span.days == 0 && span.micros == 0;
  };
}

// With the table's lock, so that no later statement of the transaction waits behind one that wants to change it.
std::string snapshot_start(const remote::Place& table, std::string_view import) {
  return fmt::format("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; {}SELECT 1 FROM {} LIMIT 0", import,
                     table.sql(*dialect()));
}

}  // namespace

remote::TargetFacts describe_target(const remote::QueryRunner& ask, const remote::Place& place) {
  remote::TargetFacts facts;
  for (const auto& row : ask(fmt::format(kTargetQuery, dialect()->quoted(place.sql(*dialect())))))
    facts.columns.push_back(
        {.name = row[0], .type = row[1], .keeps = keeps_of(row[1]), .takes_copy = row[2] == "1", .bare_type = row[3]});
  return facts;
}

// The snapshot is older than the lock. If the table was emptied, rewritten or replaced between the two, it would show
// none of the rows. The catalog, as the snapshot has it, then differs from the table.
std::optional<remote::Snapshot> share_snapshot(const remote::QueryRunner& ask, const remote::Place& table) {
  const remote::TextRows rows = ask(
      fmt::format("{}; SELECT pg_export_snapshot() FROM pg_class WHERE oid = {}::regclass AND relname = {} "
                  "AND relfilenode = pg_relation_filenode(oid) AND NOT relhassubclass",
                  snapshot_start(table, ""), dialect()->quoted(table.sql(*dialect())), dialect()->quoted(table.table)));
  return rows.empty() ? std::nullopt : std::optional(remote::Snapshot{rows[0][0]});
}

// A table that has been emptied, rewritten or replaced since the snapshot would show none of its rows.
void hold_tables(const remote::QueryRunner& ask, std::span<const std::string> queries) {
  const remote::TextRows changed = ask(fmt::format(
      "EXPLAIN (COSTS off) {}; SELECT relation::regclass::text FROM pg_locks LEFT JOIN pg_class c ON c.oid = relation "
      "WHERE pid = pg_backend_pid() AND relation >= 16384 AND (c.oid IS NULL AND pg_get_indexdef(relation) IS NULL OR "
      "relkind IN ('r', 'm') AND relfilenode <> pg_relation_filenode(relation))",
      fmt::join(queries, "; EXPLAIN (COSTS off) ")));
  if (changed.empty()) return;
  throw Error(SqlState::kSerializationFailure, "table {} has been emptied or replaced since the snapshot was taken",
              changed[0][0])
      .hint("Run the transaction again.");
}

void join_snapshot(const remote::QueryRunner& ask, const remote::Place& table, const std::string& name) {
  ask(snapshot_start(table, fmt::format("SET TRANSACTION SNAPSHOT {}; ", dialect()->quoted(name))));
}

std::string with_length_guards(const std::string& sql, const std::vector<Column>& columns, bool gives_times_as_text) {
  constexpr size_t kLongestCharacter = 4;
  const size_t longest = remote::longest_value();
  std::vector<std::string> names;
  std::vector<std::string> items;
  for (const Column& column : columns) {
    const Type type = column.type;
    std::string& item = items.emplace_back(names.emplace_back(fmt::format("c{}", names.size())));
    if (gives_times_as_text && type.id >= TypeId::kDate && type.id <= TypeId::kTimestampTz) item += "::text";
    if (type.storage() != Storage::kText ||
        (type.length > 0 ? kLongestCharacter * type.length : Text::kMaxSize) <= longest)
      continue;
    item = fmt::format(
        "CASE WHEN CASE WHEN octet_length({0}{3}) > {1} THEN ('{2}' || octet_length({0}{3}))::int = 0 ELSE true END "
        "THEN {0} END",
        item, longest, kGuardMark, type.id == TypeId::kBytea ? "" : "::text");
  }
  return items == names
             ? sql
             : fmt::format("SELECT {} FROM ({}) q ({})", fmt::join(items, ", "), sql, fmt::join(names, ", "));
}

Error with_guard_explained(const Error& error) {
  return error.message().find(kGuardMark) != std::string::npos ? remote::value_too_long() : error;
}

}  // namespace tenon::connectors::postgres
