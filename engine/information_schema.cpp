#include "engine/information_schema.h"

#include "core/names.h"
#include "engine/keys.h"
#include "source/late_table.h"
#include "vector/cast.h"

namespace tenon::engine {
namespace {

using Row = std::vector<Value>;

Value number(std::optional<size_t> value) {
  return value ? Value::integer(static_cast<int32_t>(*value)) : Value::null(TypeId::kInteger);
}

Row row_of(const Located& relation, std::initializer_list<Value> rest) {
  Row row{Value::text(sql::kCatalogName), Value::text(relation.name.schema), Value::text(relation.name.name)};
  row.insert(row.end(), rest);
  return row;
}

// A source that cannot be opened must not hide the others.
std::optional<connectors::TableFacts> facts_of(NameLookup& names, const Located& relation) {
  // A view may read this very listing, and only its own columns are wanted of that.
  thread_local bool describing = false;
  if (describing) return std::nullopt;
  std::optional<connectors::TableFacts> facts;
  describing = true;
  try {
    facts = {names.columns_of(relation)};
  } catch (...) {
    describing = false;
    names.note_left_out(relation, current_error());
  }
  describing = false;
  return facts;
}

std::vector<Row> schemata(NameLookup& names) {
  const std::set<std::string> schemas = names.schemas();
  std::vector<Row> rows;
  rows.reserve(schemas.size());
  for (const std::string& schema : schemas) rows.push_back({Value::text(sql::kCatalogName), Value::text(schema)});
  return rows;
}

std::vector<Row> tables(NameLookup& names) {
  std::vector<Row> rows;
  for (const Located& relation : names.all()) {
    if (relation.relation->sequence() != nullptr) continue;
    std::string_view type = relation.name.schema == kTempSchema ? "LOCAL TEMPORARY" : "BASE TABLE";
    if (relation.relation->foreign() != nullptr) type = "FOREIGN";
    // PostgreSQL leaves out a materialized view, and then a tool that reads only this cannot find it.
    if (relation.relation->query() != nullptr) type = "VIEW";
    rows.push_back(row_of(relation, {Value::text(type)}));
  }
  return rows;
}

std::vector<Row> views(NameLookup& names) {
  std::vector<Row> rows;
  for (const Located& relation : names.all()) {
    if (relation.view() == nullptr) continue;
    const Value text = names.may_see_behind(relation) ? Value::text(relation.view()->sql) : Value::null(TypeId::kText);
    constexpr std::array kCheckOptions{"NONE", "LOCAL", "CASCADED"};
    const Value check = Value::text(kCheckOptions.at(static_cast<size_t>(relation.view()->check_option)));
    rows.push_back(row_of(relation, {text, check, Value::text("NO")}));
  }
  return rows;
}

// In bits, but for NUMERIC.
std::optional<size_t> numeric_precision(Type type) {
  if (type.is_integer()) return 8 * type.width();
  if (type.is_float()) return type.id == TypeId::kReal ? 24 : 53;
  const int digits = numeric_bounds(type).first;
  return digits > 0 ? std::optional<size_t>(digits) : std::nullopt;
}

Value default_text(const Located& relation, size_t column) {
  const catalog::ColumnDefault* given = relation.table() != nullptr ? &relation.table()->defaults[column] : nullptr;
  const bool has_default =
      given != nullptr && given->kind == catalog::ColumnDefault::Kind::kPlain && !given->value.sql.empty();
  return has_default ? Value::text(catalog::shown_default(*relation.table(), column)) : Value::null(TypeId::kText);
}

// The columns from is_identity on.
void add_generation(Row& row, const Located& relation, size_t column) {
  using enum catalog::ColumnDefault::Kind;
  const catalog::ColumnDefault given =
      relation.table() != nullptr ? relation.table()->defaults[column] : catalog::ColumnDefault();
  const Value none = Value::null(TypeId::kText);
  row.insert(row.end(),
             {Value::text(given.is_identity() ? "YES" : "NO"),
              given.is_identity() ? Value::text(given.kind == kIdentityAlways ? "ALWAYS" : "BY DEFAULT") : none,
              Value::text(given.kind == kGenerated ? "ALWAYS" : "NEVER"),
              given.kind == kGenerated ? Value::text(given.value.sql) : none});
}

// The columns after udt_name.
void add_type_details(Row& row, Type type) {
  constexpr size_t kLongestCharacter = 4;
  const auto number_if = [](bool applies, size_t value) {
    return number(applies ? std::optional(value) : std::nullopt);
  };
  row.insert(row.end(),
             {number_if(type.is_string(), type.length > 0 ? kLongestCharacter * type.length : Text::kMaxSize),
              number_if(type.is_any_number(), type.is_numeric() ? 10 : 2),
              number_if(type.id >= TypeId::kDate && type.id <= TypeId::kInterval, type.id == TypeId::kDate ? 0 : 6),
              Value::text("pg_catalog")});
  row.insert(row.end(), 4, Value::null(TypeId::kText));
}

std::vector<Row> columns(NameLookup& names, const std::vector<Located>& wanted) {
  std::vector<Row> rows;
  for (const Located& relation : wanted) {
    if (relation.relation->sequence() != nullptr) continue;
    const std::optional<connectors::TableFacts> facts = facts_of(names, relation);
    for (size_t i = 0; facts && i < facts->columns.size(); ++i) {
      const Column& column = facts->columns[i];
      const Type type = column.type;
      const bool is_declared = type.id == TypeId::kEnum || type.id == TypeId::kRow;
      const bool exact = numeric_precision(type) && !type.is_float();
      rows.push_back(
          row_of(relation,
                 {Value::text(column.name), number(i + 1), default_text(relation, i),
                  Value::text(column.nullable ? "YES" : "NO"),
                  Value::text(type.id == TypeId::kArray ? "ARRAY" : (is_declared ? "USER-DEFINED" : type.base_name())),
                  number(type.is_string() && type.length > 0 ? std::optional<size_t>(type.length) : std::nullopt),
                  number(numeric_precision(type)),
                  number(exact ? std::optional<size_t>(std::max(numeric_bounds(type).second, 0)) : std::nullopt),
                  Value::text(type.internal_name())}));
      add_type_details(rows.back(), type);
      add_generation(rows.back(), relation, i);
    }
  }
  return rows;
}

Row constraint_row(const Key& key, std::initializer_list<Value> rest) {
  Row row{Value::text(sql::kCatalogName), Value::text(key.table.schema), Value::text(key.name)};
  row.insert(row.end(), rest);
  return row;
}

Row key_row(const Key& key, std::initializer_list<Value> rest) {
  Row row =
      constraint_row(key, {Value::text(sql::kCatalogName), Value::text(key.table.schema), Value::text(key.table.name)});
  row.insert(row.end(), rest);
  return row;
}

std::vector<Row> table_constraints(NameLookup& names, const std::vector<Located>& wanted) {
  std::vector<Row> rows;
  for (const Key& key : list_keys(names, wanted))
    rows.push_back(key_row(key, {Value::text(key.reference    ? "FOREIGN KEY"
                                             : key.is_primary ? "PRIMARY KEY"
                                                              : "UNIQUE")}));
  return rows;
}

std::vector<Row> key_column_usage(NameLookup& names, const std::vector<Located>& wanted) {
  std::vector<Row> rows;
  for (const Key& key : list_keys(names, wanted)) {
    for (size_t i = 0; i < key.columns.size(); ++i) {
      rows.push_back(key_row(key, {Value::text(key.columns[i].name), number(i + 1),
                                   number(key.reference ? std::optional(i + 1) : std::nullopt)}));
    }
  }
  return rows;
}

std::vector<Row> referential_constraints(NameLookup& names) {
  std::vector<Row> rows;
  for (const Key& key : list_keys(names, names.all())) {
    if (!key.reference) continue;
    const Key::Reference& to = *key.reference;
    rows.push_back(
        constraint_row(key, {Value::text(sql::kCatalogName), Value::text(to.table.schema), Value::text(to.key_name),
                             Value::text(to.update_rule), Value::text(to.delete_rule)}));
  }
  return rows;
}

// `heading` lists the columns. A # before a name marks an integer.
std::shared_ptr<const connectors::Table> make_view(std::string_view heading, const std::vector<Row>& rows) {
  std::vector<Column> described;
  for (size_t start = 0; start < heading.size();) {
    const size_t end = std::min(heading.find(' ', start), heading.size());
    const bool integer = heading[start] == '#';
    start += integer ? 1 : 0;
    described.push_back({std::string(heading.substr(start, end - start)), integer ? TypeId::kInteger : TypeId::kText});
    start = end + 1;
  }
  return connectors::MemoryTable::from_rows(std::move(described), rows);
}

}  // namespace

sql::FoundRelation read_information_schema(NameLookup& names, std::string_view view) {
  const std::string table = "table_catalog table_schema table_name ";
  const std::string constraint = "constraint_catalog constraint_schema constraint_name ";
  const catalog::RelationName name{std::string(kInformationSchema), std::string(view)};
  // These views ask the tables' sources, so they list only the tables that the query can use.
  const auto of_wanted_tables = [&](const std::string& heading, auto list) {
    const auto late = std::make_shared<connectors::LateTable>(make_view(heading, {}));
    const auto fill = [&names, late, heading, list, first = heading.starts_with(table) ? 0 : 3](const auto& wanted) {
      std::vector<Located> relations = names.all();
      std::vector<Row> named;
      named.reserve(relations.size());
      for (const Located& relation : relations) named.push_back(row_of(relation, {}));
      const std::vector<bool> is_wanted = wanted(first, named);
      std::vector<Located> kept;
      for (size_t i = 0; i < relations.size(); ++i) {
        if (is_wanted[i]) kept.push_back(std::move(relations[i]));
      }
      late->fill(make_view(heading, list(names, kept)));
    };
    return sql::FoundRelation{.name = name, .table = late, .fill = fill};
  };
  if (view == "schemata") return {name, make_view("catalog_name schema_name", schemata(names))};
  if (view == "character_sets") return {name, make_view("character_set_name", {{Value::text("UTF8")}})};
  if (view == "tables") return {name, make_view(table + "table_type", tables(names))};
  if (view == "views") return {name, make_view(table + "view_definition check_option is_updatable", views(names))};
  if (view == "table_constraints") return of_wanted_tables(constraint + table + "constraint_type", table_constraints);
  if (view == "key_column_usage") {
    return of_wanted_tables(constraint + table + "column_name #ordinal_position #position_in_unique_constraint",
                            key_column_usage);
  }
  if (view == "referential_constraints") {
    return {name, make_view(constraint + "unique_constraint_catalog unique_constraint_schema unique_constraint_name "
                                         "update_rule delete_rule",
                            referential_constraints(names))};
  }
  if (view == "columns") {
    return of_wanted_tables(
        table +
            "column_name #ordinal_position column_default is_nullable data_type "
            "#character_maximum_length #numeric_precision #numeric_scale udt_name #character_octet_length "
            "#numeric_precision_radix #datetime_precision udt_schema character_set_catalog "
            "character_set_schema character_set_name collation_catalog is_identity identity_generation "
            "is_generated generation_expression",
        columns);
  }
  throw not_supported(fmt::format("information_schema.{}", view))
      .hint(
          "It has character_sets, schemata, tables, views, columns, table_constraints, key_column_usage and "
          "referential_constraints.");
}

}  // namespace tenon::engine
