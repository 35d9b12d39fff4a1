#include "connectors/postgres/describe.h"

#include "connectors/postgres/dialect.h"
#include "connectors/postgres/nested_types.h"

namespace tenon::connectors::postgres {
namespace {

using remote::SqlColumn;

// Each takes the table's name as a literal. A constraint need not hold in a child by inheritance, nor in a foreign
// partition. From PostgreSQL 18 on, NOT NULL can be added without being validated.
constexpr std::string_view kCatalogQueries = R"(
WITH RECURSIVE above_foreign (id) AS (
  SELECT ftrelid FROM pg_foreign_table UNION SELECT inhparent FROM pg_inherits JOIN above_foreign ON inhrelid = id)
SELECT relkind IN ('r', 'm', 'p'), relkind IN ('r', 'm') AND NOT relhassubclass AND has_table_privilege(oid, 'SELECT'),
       pg_relation_size(oid) / current_setting('block_size')::int,
       CASE relkind WHEN 'p' THEN oid NOT IN (TABLE above_foreign) ELSE relkind IN ('r', 'm') AND NOT relhassubclass END,
       relkind IN ('r', 'p') AND oid NOT IN (TABLE above_foreign) AND has_table_privilege(oid, 'SELECT'), relhassubclass
FROM pg_class WHERE oid = {0}::regclass;
SELECT attname, attnotnull AND attnum NOT IN
       (SELECT conkey[1] FROM pg_constraint WHERE conrelid = {0}::regclass AND contype = 'n' AND NOT convalidated),
       collname = 'C' OR collname = 'default' AND
       (SELECT datcollate IN ('C', 'POSIX') AND coalesce(to_jsonb(d) ->> 'datlocprovider', 'c') = 'c'
        FROM pg_database d WHERE datname = current_database())
FROM pg_attribute LEFT JOIN pg_collation c ON c.oid = attcollation
WHERE attrelid = {0}::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum;
SELECT n, attname, indoption[n] & 1 = 1, indisprimary, indisunique
FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am m ON m.oid = relam
CROSS JOIN generate_series(0, indnkeyatts - 1) n LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[n]
WHERE indrelid = {0}::regclass AND amname = 'btree' AND indisvalid AND indpred IS NULL ORDER BY indexrelid, n)";

constexpr std::string_view kLinkQueries = R"(
SELECT nspname, relname FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace WHERE c.oid = {0}::regclass;
SELECT n, conname, nspname, relname, confupdtype, confdeltype, own.attname, other.attname
FROM pg_constraint k JOIN pg_class c ON c.oid = confrelid JOIN pg_namespace s ON s.oid = relnamespace
CROSS JOIN generate_subscripts(conkey, 1) n
JOIN pg_attribute own ON own.attrelid = conrelid AND own.attnum = conkey[n]
JOIN pg_attribute other ON other.attrelid = confrelid AND other.attnum = confkey[n]
WHERE conrelid = {0}::regclass AND contype = 'f' AND NOT c.relispartition ORDER BY k.oid, n)";

SqlColumn numeric_column(int modifier) {
  const auto [precision, scale] = numeric_bounds(Type::sized(TypeId::kPlainNumeric, modifier));
  const Type type = *type_from_name("numeric", modifier < 0 ? std::vector<int>() : std::vector{precision, scale});
  // Bounds would round a value on its way to the server, where it is to be refused.
  return {.column = {"", type.id == TypeId::kNumeric ? type : TypeId::kPlainNumeric}, .sql = "@", .key = "@"};
}

// The numbers are those of pg_type.
SqlColumn column_of(uint32_t type, int modifier, bool has_utf8, bool sorts_by_bytes) {
  using enum TypeId;
  static const std::map<uint32_t, TypeId> kExact{
      {16, kBoolean},       {17, kBytea},   {20, kBigint},  {21, kSmallint}, {23, kInteger},
      {700, kReal},         {701, kDouble}, {1082, kDate},  {1083, kTime},   {1114, kTimestamp},
      {1184, kTimestampTz}, {2950, kUuid},  {1266, kTimeTz}};
  constexpr int kLengthHeader = 4;
  modifier = modifier < kLengthHeader ? -1 : modifier - kLengthHeader;
  SqlColumn column = type == 1700 ? numeric_column(modifier) : SqlColumn();
  // The units and the text of money depend on the server's locale.
  if (type == 790) return {.column = {"", kMoney}, .sql = "@::numeric", .fetched = kPlainNumeric};
  // The strings of a jsonb sort by the database's collation.
  if (type == 114 || type == 3802)
    return {.column = {"", type == 114 ? kJson : kJsonb},
            .sql = "@",
            .key = has_utf8 ? "@" : "",
            .key_sorts = false,
            .whole_text = "@::text"};
  if (type == 869 || type == 650) return {.column = {"", type == 869 ? kInet : kCidr}, .sql = "@", .key = "@"};
  if (type == 4072) return {.column = {"", kJsonPath}, .sql = "@", .whole_text = "@::text"};
  if (kExact.contains(type)) column = {.column = {"", kExact.at(type)}, .sql = "@", .key = "@"};
  if (type == 1186) column = {.column = {"", kInterval}, .sql = "@"};
  if (type == 1042 && modifier > 0) return {.column = {"", Type::sized(kChar, modifier)}, .sql = "@"};
  if (!column.sql.empty()) {
    // Text can hold NaN, infinity and every digit.
    if (type == 1700 || type == 1082 || type == 1114 || type == 1184 || type == 1186) column.whole_text = "@";
    return column;
  }
  const bool is_text = type == 25 || type == 1043;
  column = {.column = {"", type == 1043 && modifier > 0 ? Type::sized(kVarchar, modifier) : kText},
            .sql = is_text ? "@" : "@::text"};
  // In another encoding the bytes have another order, and a literal may have no form at all.
  if (!has_utf8) return column;
  column.key = is_text && sorts_by_bytes ? "@" : dialect()->text_key(column.sql);
  if (is_text && !sorts_by_bytes) column.indexed = "@";
  return column;
}

SourceType scalar_type(uint32_t type, int modifier) {
  const SqlColumn column = column_of(type, modifier, false, false);
  return {column.column.type, column.sql == "@"};
}

// Rows have no key, for their fields may have collations.
SqlColumn nested_column(const SourceType& source, bool has_utf8) {
  SqlColumn column{.column = {"", source.type}, .sql = "@", .whole_text = "@::text"};
  const Type& element = source.type.element_type();
  if (!source.has_binary_form)
    return {
        .column = column.column, .sql = column.whole_text, .fetched = TypeId::kText, .whole_text = column.whole_text};
  if (has_utf8 && source.type.id == TypeId::kEnum) column.key = "@";
  if (has_exact_arrays(element) && (has_utf8 || !element.is_string())) {
    column.key = element.is_string() ? "(@::text[] COLLATE \"C\")" : dialect()->selected("@", source.type);
  }
  return column;
}

double planned_rows(const Result& plan) {
  const std::string line = plan.text(0, 0);
  const size_t at = line.rfind(" rows=");
  return at == std::string::npos ? 0 : std::strtod(&line[at + 6], nullptr);
}

void read_storage(const remote::Place& place, const Result& table, int version, remote::Relation& relation) {
  constexpr double kSampledRows = 1000;
  constexpr int kFirstWithRanges = 140'000;
  if (!table.is_true(0, 0)) return;
  const double percent = 100 * kSampledRows / std::max(relation.estimated_rows, 1.0);
  relation.sampling = percent >= 100 ? "" : fmt::format(" TABLESAMPLE SYSTEM ({:.9f}) REPEATABLE (1)", percent);
  if (!table.is_true(0, 1) || version < kFirstWithRanges) return;
  // The last part has no end, as the table may have grown.
  relation.split = {place};
  relation.split->conditions = [pages = std::stoull(table.text(0, 2))](const std::string& alias, size_t count) {
    std::vector<std::string> parts;
    for (size_t i = 0; i < count; ++i) {
      parts.push_back(fmt::format("{}.ctid >= '({},0)'", alias, pages * i / count));
      if (i + 1 < count) parts.back() += fmt::format(" AND {}.ctid < '({},0)'", alias, pages * (i + 1) / count);
    }
    return parts;
  };
}

// The columns, a plan with the number of rows, and for a table the three of kCatalogQueries.
std::vector<Result> ask_about(Client& client, const remote::Place& place) {
  const std::string source = place.sql(*dialect());
  const std::string catalog = place.query.empty() ? fmt::format(kCatalogQueries, dialect()->quoted(source)) : "";
  try {
    return client.execute_with_settings(
        fmt::format("SELECT * FROM {0} t LIMIT 0; EXPLAIN SELECT FROM {0} t; {1}", source, catalog));
  } catch (const Error& error) {
    if (error.state() != SqlState::kInsufficientPrivilege || !place.query.empty()) throw;
  }
  if (client.is_in_failed_transaction())
    client.execute(fmt::format("ROLLBACK TO SAVEPOINT {}", remote::kQuestionSavepoint));
  // The user may have a right to some columns, or only to insert. The table's row type needs none.
  const std::vector<std::string> table =
      client
          .ask(fmt::format(
              "SELECT reltype::regtype, greatest(reltuples, 1)::bigint FROM pg_class WHERE oid = {}::regclass",
              dialect()->quoted(source)))
          .at(0);
  return client.execute(fmt::format("SELECT (NULL::{}).* LIMIT 0; SELECT ' rows={}'; {}", table[0], table[1], catalog));
}

}  // namespace

remote::Relation describe(Client& client, const remote::Place& place) {
  const bool is_table = place.query.empty();
  const std::vector<Result> results = ask_about(client, place);
  const bool has_constraints = is_table && results[2].is_true(0, 3);
  const Result& shape = results.at(0);
  remote::Relation relation{.estimated_rows = planned_rows(results.at(1))};
  const bool has_utf8 = client.parameter("server_encoding") == "UTF8";
  const NestedTypes nested_types(client, shape, scalar_type);
  for (int i = 0; i < shape.columns(); ++i) {
    const std::optional<SourceType> nested = nested_types.find(shape.column_type(i), shape.column_modifier(i));
    SqlColumn& column =
        relation.columns.emplace_back(nested ? nested_column(*nested, has_utf8)
                                             : column_of(shape.column_type(i), shape.column_modifier(i), has_utf8,
                                                         is_table && results[3].is_true(i, 2)));
    column.column.name = shape.column_name(i);
    column.column.nullable = !has_constraints || !results[3].is_true(i, 1);
  }
  if (!is_table) return relation;
  read_storage(place, results[2], client.server_version(), relation);
  if (results[2].is_true(0, 4)) {
    relation.row_id.push_back({.column = {"ctid", TypeId::kText, false},
                               .sql = "@::text",
                               .key = dialect()->text_key("@"),
                               .indexed = "@",
                               .leads_index = true,
                               .indexed_type = "tid"});
    if (results[2].is_true(0, 5))
      relation.row_id.push_back(
          {.column = {"tableoid", TypeId::kBigint, false}, .sql = "@::bigint", .key = "@::bigint"});
  }
  const Result& indexes = results[4];
  for (int row = 0; row < indexes.rows(); ++row) {
    if (indexes.text(row, 0) == "0")
      relation.indexes.push_back({.is_primary = has_constraints && indexes.is_true(row, 3)});
    relation.indexes.back().columns.emplace_back(indexes.text(row, 1), indexes.is_true(row, 2));
    if (!has_constraints || !indexes.is_true(row, 4)) continue;
    if (indexes.text(row, 0) == "0") relation.unique_keys.emplace_back();
    relation.unique_keys.back().emplace_back(indexes.text(row, 1));
  }
  return relation;
}

Links read_links(Client& client, const remote::Place& place) {
  static const std::map<std::string, std::string> kRules{
      {"a", "NO ACTION"}, {"r", "RESTRICT"}, {"c", "CASCADE"}, {"n", "SET NULL"}, {"d", "SET DEFAULT"}};
  const std::vector<Result> results =
      client.execute(fmt::format(kLinkQueries, dialect()->quoted(place.sql(*dialect()))));
  Links links{{results.at(0).text(0, 0), results[0].text(0, 1)}};
  const Result& keys = results.at(1);
  for (int row = 0; row < keys.rows(); ++row) {
    if (keys.text(row, 0) == "1") {
      links.foreign_keys.push_back({keys.text(row, 1),
                                    {keys.text(row, 2), keys.text(row, 3)},
                                    {},
                                    kRules.at(keys.text(row, 4)),
                                    kRules.at(keys.text(row, 5))});
    }
    links.foreign_keys.back().columns.emplace_back(keys.text(row, 6), keys.text(row, 7));
  }
  return links;
}

}  // namespace tenon::connectors::postgres
