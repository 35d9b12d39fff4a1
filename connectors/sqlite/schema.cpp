#include "connectors/sqlite/schema.h"

#include "core/names.h"
#include "core/parse.h"
#include "source/source_names.h"

namespace tenon::connectors::sqlite {
namespace {

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) { return text.find(part) != text.npos; });
}

// `modifiers` is like "(10, 2)". Without a usable precision the values decide.
Type numeric_type(std::string_view modifiers) {
  const auto take_number = [&] {
    take_while(modifiers, std::not_fn(is_digit));
    return small_number(take_while(modifiers, is_digit));
  };
  const int precision = take_number();
  const int scale = take_number();
  return precision >= 1 && precision <= Type::kMaxPrecision && scale <= precision ? Type::numeric(precision, scale)
                                                                                  : Type();
}

// Follows the order of SQLite's rules for affinity, so bigint, text and double imply the matching affinity.
Type type_of(std::string_view declared) {
  const std::string lower = ascii_lower(declared);
  std::string_view modifiers = lower;
  const std::string_view name = trim_blanks(take_while(modifiers, [](char c) { return c != '('; }));
  if (contains_any(name, {"point", "interval"})) return {};
  if (contains_any(name, {"int"})) return TypeId::kBigint;
  if (contains_any(name, {"char", "clob", "text"})) return TypeId::kText;
  if (contains_any(name, {"blob"})) return TypeId::kBytea;
  if (contains_any(name, {"real", "floa", "doub"})) return TypeId::kDouble;
  if (name == "timestamptz") return TypeId::kTimestampTz;
  if (contains_any(name, {"datetime", "timestamp"})) return TypeId::kTimestamp;
  if (name == "date") return TypeId::kDate;
  if (name == "time") return TypeId::kTime;
  if (name == "boolean" || name == "bool") return TypeId::kBoolean;
  return name == "numeric" || name == "decimal" ? numeric_type(modifiers) : Type();
}

std::string find_relation(Database& database, std::string_view name) {
  const std::vector<std::string> names = list_relations(database);
  if (const std::optional<size_t> found = match_name(name, names)) return names[*found];
  Error error(SqlState::kUndefinedTable, "table \"{}\" does not exist in {}", name, database.description());
  if (const auto nearest = nearest_name(name, names))
    throw std::move(error).hint("Perhaps you meant \"{}\".", *nearest);
  throw std::move(error).hint("Name it with the option table_name.");
}

std::vector<std::string> names_of(const std::vector<SourceColumn>& columns) {
  std::vector<std::string> names;
  for (const SourceColumn& source : columns) names.push_back(source.column.name);
  return names;
}

// Returns the names of the primary key's columns.
std::vector<std::string> read_columns(Database& database, Schema& schema) {
  const bool is_utf8 = query_integer(database, "SELECT encoding = 'UTF-8' FROM pragma_encoding") != 0;
  std::vector<std::string> key;
  Statement rows(database, "SELECT name, type, pk FROM pragma_table_xinfo(?) WHERE hidden <> 1 ORDER BY cid",
                 schema.name);
  while (rows.step()) {
    const std::string name = rows.string(0);
    const Type type = type_of(rows.text(1));
    // A view's declared types promise nothing about its values, as one branch of a UNION gives them.
    const bool is_number = schema.is_plain_table && (type.id == TypeId::kBigint || type.id == TypeId::kDouble);
    const bool is_text = schema.is_plain_table && type.id == TypeId::kText && is_utf8;
    schema.columns.push_back(
        {{name, type}, name, "t." + enquote(name, '"'), is_number || is_text, is_number, false, schema.is_strict});
    if (equal_ignoring_case(name, "_rowid_")) schema.has_rowid = false;
    if (const auto position = static_cast<size_t>(rows.integer(2)); position > 0) {
      key.resize(std::max(key.size(), position));
      key[position - 1] = name;
    }
  }
  return key;
}

void keep_declared(const std::vector<Column>& declared, const std::string& source, Schema& schema) {
  const std::vector<std::string> names = names_of(schema.columns);
  std::vector<SourceColumn> kept;
  for (const Column& column : declared) {
    SourceColumn& found = kept.emplace_back(schema.columns[find_column(column.name, names, source)]);
    if (found.column.type != column.type) found.compares_alike = found.refuses_text = false;
    found.column = column;
  }
  schema.columns = std::move(kept);
}

std::optional<size_t> find_comparable(const Schema& schema, std::string_view name) {
  const std::string sql = "t." + enquote(name, '"');
  for (size_t i = 0; i < schema.columns.size(); ++i) {
    if (schema.columns[i].sql == sql && schema.columns[i].compares_alike) return i;
  }
  return std::nullopt;
}

// A B-tree can be read from either end.
void offer_both_ways(Ordering ordering, Schema& schema) {
  if (ordering.empty() || std::count(schema.orderings.begin(), schema.orderings.end(), ordering) > 0) return;
  schema.orderings.push_back(ordering);
  for (OrderedColumn& column : ordering) column.descending = !column.descending;
  schema.orderings.push_back(std::move(ordering));
}

void read_orderings(Database& database, Schema& schema) {
  bool key_has_index = false;
  Statement indexes(database, "SELECT name, origin FROM pragma_index_list(?) WHERE NOT partial", schema.name);
  while (indexes.step()) {
    key_has_index |= indexes.text(1) == "pk";
    Ordering ordering;
    Statement keys(database, "SELECT name, \"desc\", coll FROM pragma_index_xinfo(?) WHERE key ORDER BY seqno",
                   indexes.text(0));
    while (keys.step() && keys.storage_class(0) != StorageClass::kNull && equal_ignoring_case(keys.text(2), "binary")) {
      const std::optional<size_t> column = find_comparable(schema, keys.text(0));
      if (!column) break;
      ordering.push_back({*column, keys.integer(1) != 0});
    }
    offer_both_ways(std::move(ordering), schema);
  }
  // A key without an index is the rowid.
  if (key_has_index || schema.primary_key.size() != 1) return;
  offer_both_ways({{schema.primary_key[0]}}, schema);
  schema.columns[schema.primary_key[0]].is_enforced = true;
}

void read_unique_keys(Database& database, Schema& schema) {
  Statement indexes(database, "SELECT name FROM pragma_index_list(?) WHERE \"unique\" AND NOT partial", schema.name);
  while (indexes.step()) {
    std::vector<size_t> key;
    size_t part_count = 0;
    for (Statement parts(database, "SELECT coalesce(name, '') FROM pragma_index_info(?)", indexes.text(0));
         parts.step(); ++part_count) {
      if (const std::optional<size_t> column = find_comparable(schema, parts.text(0))) key.push_back(*column);
    }
    if (key.size() == part_count) schema.unique_keys.push_back(std::move(key));
  }
}

}  // namespace

std::string Schema::from_clause() const { return fmt::format(" FROM {} AS t", enquote(name, '"')); }

std::vector<std::string> list_relations(Database& database) {
  std::vector<std::string> names;
  Statement rows(database,
                 "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type <> 'shadow' "
                 "AND name NOT GLOB 'sqlite_*' ORDER BY name");
  while (rows.step()) names.push_back(rows.string(0));
  return names;
}

Schema read_schema(Database& database, std::string_view name, const std::vector<Column>& declared) {
  Schema schema{.name = find_relation(database, name)};
  if (Statement kind(database, "SELECT type = 'table', wr, strict FROM pragma_table_list(?)", schema.name);
      kind.step()) {
    schema.is_plain_table = kind.integer(0) != 0;
    schema.has_rowid = schema.is_plain_table && kind.integer(1) == 0;
    schema.is_strict = kind.integer(2) != 0;
  }
  const std::vector<std::string> key = read_columns(database, schema);
  if (!declared.empty()) {
    keep_declared(declared, fmt::format("table \"{}\" of {}", schema.name, database.description()), schema);
  }
  // Values that differ in SQLite may be equal in Tenon, as two spellings of one date are.
  for (const std::string& part : key) {
    if (const std::optional<size_t> column = find_comparable(schema, part)) schema.primary_key.push_back(*column);
  }
  if (schema.primary_key.size() != key.size()) schema.primary_key.clear();
  read_orderings(database, schema);
  read_unique_keys(database, schema);
  return schema;
}

Links read_links(Database& database, const Schema& schema) {
  Links links{{"", schema.name}};
  for (const SourceColumn& column : schema.columns) links.column_names.push_back(column.name);
  // A key may spell the other table's name in any letter case.
  Statement rows(
      database,
      R"(SELECT seq, t.name, on_update, on_delete, "from", coalesce("to", '') FROM pragma_foreign_key_list(?) k )"
      R"(JOIN pragma_table_list t ON t.name = k."table" COLLATE NOCASE ORDER BY id DESC, seq)",
      schema.name);
  while (rows.step()) {
    if (rows.integer(0) == 0)
      links.foreign_keys.push_back({"", {"", rows.string(1)}, {}, rows.string(2), rows.string(3)});
    links.foreign_keys.back().columns.emplace_back(rows.string(4), rows.string(5));
  }
  return links;
}

}  // namespace tenon::connectors::sqlite
