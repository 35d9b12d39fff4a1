#include "connectors/mysql/describe.h"

#include "connectors/mysql/dialect.h"
#include "connectors/remote/key_ranges.h"

namespace tenon::connectors::mysql {
namespace {

using remote::SqlColumn;

SqlColumn exact(Type type, const char* sql = "@") { return {.column = {"", type}, .sql = sql, .key = sql}; }

SqlColumn passed_on(Type type, const char* sql = "@") { return {.column = {"", type}, .sql = sql}; }

SqlColumn moment(Type type) {
  SqlColumn column = exact(type, kUnlessZeroDate);
  column.indexed = "@";
  column.indexed_has_order = true;
  column.whole_text = "@";
  return column;
}

// MariaDB's JSON is a text with a note of its format.
bool holds_json(const MYSQL_FIELD& field) {
  MARIADB_CONST_STRING format{};
  MARIADB(mariadb_field_attr)(&format, &field, MARIADB_FIELD_ATTR_FORMAT_NAME);
  return field.type == MYSQL_TYPE_JSON || std::string_view(format.str, format.length) == "json";
}

SqlColumn text_column(const MYSQL_FIELD& field) {
  constexpr unsigned kBinary = 63;
  constexpr unsigned long kBytesInCharacter = 4;
  constexpr unsigned long kSortedBytes = 1020;  // within max_sort_length
  if (holds_json(field))
    return {.column = {"", TypeId::kJson}, .sql = "@", .fetched = TypeId::kText, .whole_text = "@"};
  if (field.charsetnr == kBinary) return passed_on(TypeId::kBytea);
  const bool is_listed = (field.flags & (ENUM_FLAG | SET_FLAG)) != 0;
  const bool is_varchar =
      field.type == MYSQL_TYPE_VAR_STRING && !is_listed && field.length > 0 && *field.org_table != '\0';
  return {.column = {"", is_varchar ? Type::sized(TypeId::kVarchar, field.length / kBytesInCharacter) : TypeId::kText},
          .sql = "@",
          .key = dialect()->text_key("@"),
          .key_sorts = field.length <= kSortedBytes,
          .indexed = is_listed ? "" : "@"};
}

SqlColumn column_of(const MYSQL_FIELD& field) {
  using enum TypeId;
  const bool is_unsigned = (field.flags & UNSIGNED_FLAG) != 0;
  switch (field.type) {
    case MYSQL_TYPE_TINY:
      if (field.length > 1) return exact(kSmallint);
      return {.column = {"", kBoolean}, .sql = "@", .whole_text = "@"};
    case MYSQL_TYPE_YEAR: return exact(kSmallint, "(@ + 0)");
    case MYSQL_TYPE_SHORT: return exact(is_unsigned ? kInteger : kSmallint);
    case MYSQL_TYPE_INT24: return exact(kInteger);
    case MYSQL_TYPE_LONG: return exact(is_unsigned ? kBigint : kInteger);
    case MYSQL_TYPE_LONGLONG: return exact(is_unsigned ? Type::numeric(20, 0) : kBigint);
    case MYSQL_TYPE_BIT: return passed_on(field.length == 1 ? kBoolean : Type::numeric(20, 0), "CAST(@ AS UNSIGNED)");
    // As themselves, these two can be sent with too few digits, and compared to only as many.
    case MYSQL_TYPE_FLOAT: return passed_on(kReal, "(@ + 0e0)");
    case MYSQL_TYPE_DOUBLE: return exact(kDouble, field.decimals > 30 ? "@" : "(@ + 0e0)");
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL: {
      const auto precision = static_cast<int>(field.length) - (field.decimals > 0 ? 1 : 0) - (is_unsigned ? 0 : 1);
      return precision > Type::kMaxPrecision
                 ? passed_on(kPlainNumeric)
                 : exact(
                       Type::numeric(std::max<int>({precision, static_cast<int>(field.decimals), 1}), field.decimals));
    }
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE: return moment(kDate);
    case MYSQL_TYPE_DATETIME: return moment(kTimestamp);
    case MYSQL_TYPE_TIMESTAMP: return moment(kTimestampTz);
    case MYSQL_TYPE_TIME: return {.column = {"", kInterval}, .sql = "@", .whole_text = "@"};
    case MYSQL_TYPE_GEOMETRY: return passed_on(kText, "ST_AsText(@)");
    case MYSQL_TYPE_NULL: return passed_on(kText);
    default: return text_column(field);
  }
}

// A view needs a further right to be explained.
std::optional<double> planned_rows(Client& client, const std::string& columns, const std::string& source,
                                   bool& is_one_table) {
  try {
    double most = 0;
    size_t steps = 0;
    for (Rows plan(client, fmt::format("EXPLAIN FORMAT=TRADITIONAL SELECT {} FROM {} t", columns, source)); plan.next();
         ++steps) {
      most = std::max(most, std::strtod(plan.text_of("rows").c_str(), nullptr));
      is_one_table = steps == 0 && plan.text_of("table") == "t";
    }
    return most;
  } catch (const Error& error) {
    if (error.state() == SqlState::kConnectionFailure) throw;
    return std::nullopt;
  }
}

std::vector<SqlColumn> read_columns(Client& client, const std::string& list, const std::string& source) {
  std::vector<SqlColumn> columns;
  Rows none(client, fmt::format("SELECT {} FROM {} t LIMIT 0", list, source));
  for (const MYSQL_FIELD& field : none.fields()) {
    SqlColumn& column = columns.emplace_back(column_of(field));
    column.column.name = field.name;
    column.column.nullable = (field.flags & NOT_NULL_FLAG) == 0 || column.indexed_has_order;
  }
  TENON_CHECK(!none.next());
  return columns;
}

// Those that the user may read, as a list.
std::string granted_columns(Client& client, const std::string& table) {
  std::string list;
  for (Rows rows(client, "SHOW FULL COLUMNS FROM " + table); rows.next();) {
    if (rows.text_of("Privileges").starts_with("select"))
      list += (list.empty() ? "" : ", ") + dialect()->name(rows.text_of("Field"));
  }
  return list;
}

}  // namespace

std::vector<TableIndex> read_indexes(Client& client, const remote::Place& place) {
  std::vector<TableIndex> indexes;
  for (Rows rows(client, "SHOW INDEX FROM " + place.sql(*dialect())); rows.next();) {
    if (indexes.empty() || rows.text_of("Seq_in_index") == "1") indexes.emplace_back();
    TableIndex& index = indexes.back();
    index.is_primary = rows.text_of("Key_name") == "PRIMARY";
    index.is_unique = rows.text_of("Non_unique") == "0";
    index.is_ordered = rows.text_of("Index_type") == "BTREE";
    index.columns.emplace_back(rows.text_of("Column_name"), rows.text_of("Collation") == "D");
  }
  return indexes;
}

Links read_links(Client& client, const remote::Place& place) {
  constexpr std::string_view kKeys = R"(
SELECT k.ordinal_position, k.constraint_name, k.referenced_table_schema, k.referenced_table_name, update_rule,
       delete_rule, column_name, referenced_column_name
FROM information_schema.key_column_usage k JOIN information_schema.referential_constraints r
ON r.constraint_name = k.constraint_name
WHERE k.table_schema = {0} AND k.table_name = {1} AND r.constraint_schema = {0} AND r.table_name = {1}
AND k.referenced_table_name IS NOT NULL ORDER BY 2, 1)";
  Links links{{place.schema, place.table}};
  if (place.schema.empty()) {
    for (Rows own(client, "SELECT DATABASE()"); own.next();) links.name.first = own.text(0);
  }
  for (Rows rows(client, fmt::format(kKeys, dialect()->quoted(links.name.first), dialect()->quoted(place.table)));
       rows.next();) {
    const auto text = [&](size_t field) { return std::string(rows.text(field)); };
    if (text(0) == "1") links.foreign_keys.push_back({text(1), {text(2), text(3)}, {}, text(4), text(5)});
    links.foreign_keys.back().columns.emplace_back(text(6), text(7));
  }
  return links;
}

remote::Relation describe(Client& client, const remote::Place& place) {
  constexpr double kUnknownRows = 100'000;
  const std::string source = place.sql(*dialect());
  std::string columns = "*";
  remote::Relation relation;
  try {
    relation.columns = read_columns(client, columns, source);
  } catch (const Error& error) {
    if (error.state() != SqlState::kInsufficientPrivilege || !place.query.empty()) throw;
    columns = granted_columns(client, source);
    if (columns.empty()) throw;
    relation.columns = read_columns(client, columns, source);
  }
  bool is_one_table = false;
  relation.estimated_rows = planned_rows(client, columns, source, is_one_table).value_or(kUnknownRows);
  for (SqlColumn& column : relation.columns) column.column.nullable |= !is_one_table;
  if (!is_one_table || !place.query.empty()) return relation;
  relation.sampling = "";
  // The user would be shown only some parts of an index.
  if (columns != "*") return relation;
  for (const TableIndex& index : read_indexes(client, place)) {
    if (index.is_ordered) relation.indexes.push_back(static_cast<const remote::Index&>(index));
    if (!index.is_unique) continue;
    std::vector<std::string>& key = relation.unique_keys.emplace_back();
    for (const auto& part : index.columns) key.push_back(part.first);
  }
  relation.split = remote::split_by_key(client.asker(), *dialect(), place, relation);
  return relation;
}

}  // namespace tenon::connectors::mysql
