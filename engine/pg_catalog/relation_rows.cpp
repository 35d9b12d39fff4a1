// The rows that tell of schemas, tables, views, keys and servers.
#include "core/names.h"
#include "engine/pg_catalog/rows.h"
#include "io/http/url.h"
#include "vector/nested.h"
#include "wire/type_oid.h"

namespace tenon::engine::pg_rows {
namespace {

Cell text_array(const std::vector<std::string>& texts) {
  if (texts.empty()) return nullptr;
  std::vector<Value> elements;
  elements.reserve(texts.size());
  for (const std::string& text : texts) elements.push_back(Value::text(text));
  return make_array(Type::array_of(TypeId::kText), elements);
}

// As aclitem[] is printed, with only the grants that reach the user.
Cell access_list(Objects& objects, const catalog::RelationName& object, const std::string& owner) {
  const std::set<catalog::Grant>& grants = objects.names().catalog().contents().access.grants;
  std::map<std::string, std::string> letters;
  for (auto grant = grants.lower_bound({object, "", {}}); grant != grants.end() && grant->object == object; ++grant) {
    const bool everyone = grant->grantee == catalog::kEveryone;
    if (!grant->column.empty()) continue;
    if (!everyone && !objects.names().rights().has_role(grant->grantee)) continue;
    letters[everyone ? "" : quote_name(grant->grantee)] += "rUCawdD"[static_cast<size_t>(grant->privilege)];
  }
  std::vector<std::string> items;
  items.reserve(letters.size());
  for (const auto& [grantee, held] : letters)
    items.push_back(fmt::format("{}={}/{}", grantee, held, quote_name(owner)));
  return text_array(items);
}

Value column_numbers(const std::vector<Key::Part>& columns, TypeId kind) {
  std::vector<Value> numbers;
  numbers.reserve(columns.size());
  for (const Key::Part& column : columns)
    numbers.push_back(Value::of(TypeId::kSmallint, static_cast<int16_t>(column.position + 1)));
  return make_array(Type::array_of(TypeId::kSmallint, kind), numbers);
}

catalog::ColumnDefault default_of(const ClassObject& object, size_t column) {
  return object.table() != nullptr ? object.table()->defaults[column] : catalog::ColumnDefault();
}

bool has_expression(const catalog::ColumnDefault& given) { return !given.value.sql.empty() && !given.is_identity(); }

// Null unless Tenon keeps its rows.
const catalog::TableState* state_of(Objects& objects, const ClassObject& object) {
  if (object.table() == nullptr) return nullptr;
  NameLookup& names = objects.names();
  return &names.contents_of(*object.located).state_of(*object.table());
}

char rule_letter(std::string_view rule) {
  static const std::map<std::string_view, char> kLetters{
      {"RESTRICT", 'r'}, {"CASCADE", 'c'}, {"SET NULL", 'n'}, {"SET DEFAULT", 'd'}};
  return kLetters.contains(rule) ? kLetters.at(rule) : 'a';
}

// Only options that are known to hold no secret are shown.
Cell option_list(const connectors::Options& options) {
  std::vector<std::string> items;
  for (const auto& [name, value] : options) {
    const bool may_be_secret = name == "connection" || name == "url" || name == "token" ||
                               (name == "path" && value.find('=', value.find('?')) != std::string::npos) ||
                               http::holds_secret_url(value) ||
                               (name.find("password") != std::string::npos && name != "password_env");
    items.push_back(fmt::format("{}={}", name, may_be_secret ? "***" : value));
  }
  return text_array(items);
}

// Servers are for administrators only.
struct ServerOids {
  explicit ServerOids(Objects& objects) {
    if (!objects.names().rights().is_administrator()) return;
    for (const auto& [name, server] : objects.names().catalog().contents().servers) {
      servers.add(name);
      wrappers.add(server.wrapper);
    }
  }

  OidTable servers;
  OidTable wrappers;
};

}  // namespace

CellRows namespaces(Objects& objects) {
  CellRows rows;
  for (const auto& [name, oid] : objects.schemas().entries()) {
    rows.push_back({oid, name, access_list(objects, {name, ""}, std::string(kCatalogOwner))});
  }
  return rows;
}

CellRows classes(Objects& objects) {
  CellRows rows;
  // As in PostgreSQL, relhasindex and relhastriggers may be true without cause. psql looks for keys only if they are.
  for (const auto& [oid, object] : objects.classes()) {
    const catalog::TableState* state = state_of(objects, object);
    rows.push_back({oid, object.name.name, objects.schemas().oid_of(object.name.schema),
                    objects.roles().oid_of(object.owner), object.kind == 'i' ? kBtreeOid : 0,
                    Value::double_precision(state != nullptr ? static_cast<double>(state->rows.live_rows()) : -1),
                    object.may_have_keys, object.name.schema == kTempSchema ? 't' : 'p', object.kind,
                    state != nullptr ? object.table()->checks.size() : 0, object.may_have_keys,
                    state == nullptr || state->refresh.is_populated, access_list(objects, object.name, object.owner)});
  }
  return rows;
}

CellRows wanted_attributes(Objects& objects, const sql::FoundRelation::Wanted& wanted) {
  std::vector<std::vector<Value>> oids;
  for (const auto& entry : objects.classes()) oids.push_back({Cell(entry.first).as(TypeId::kOid)});
  const std::vector<bool> is_wanted = wanted(0, oids);
  CellRows rows;
  for (size_t next = 0; const auto& [oid, object] : objects.classes()) {
    if (!is_wanted[next++]) continue;
    const std::vector<Column> columns = objects.columns_of(oid);
    for (size_t i = 0; i < columns.size(); ++i) {
      const Type type = columns[i].type;
      const wire::PostgresType sent = wire::to_postgres(type);
      const catalog::ColumnDefault given = default_of(object, i);
      const auto kind = static_cast<size_t>(given.kind);
      rows.push_back({oid, columns[i].name, sent.oid, sent.size, i + 1, type.is_array() ? 1 : 0, sent.modifier,
                      !columns[i].nullable, has_expression(given), std::array{"", "d", "a", ""}[kind],
                      std::array{"", "", "", "s"}[kind], type.is_string() ? kDefaultCollationOid : 0});
    }
  }
  return rows;
}

CellRows attribute_defaults(Objects& objects) {
  CellRows rows;
  OidTable oids;
  for (const auto& [oid, object] : objects.classes()) {
    for (size_t i = 0; object.table() != nullptr && i < object.table()->columns.size(); ++i) {
      if (const catalog::ColumnDefault given = default_of(object, i); has_expression(given))
        rows.push_back({oids.add(fmt::format("{} {}", oid, i)), oid, i + 1, shown_default(*object.table(), i)});
    }
  }
  return rows;
}

CellRows indexes(Objects& objects) {
  CellRows rows;
  for (const auto& [oid, index] : objects.indexes()) {
    const size_t count = index.columns.size();
    const Vector ascending = Vector::constant(Value::of<int16_t>(TypeId::kSmallint, 0), count);
    // A client takes a unique index for a key of its columns.
    rows.push_back({oid, index.table, count, count, index.is_unique && index.definition.empty(), index.is_primary,
                    column_numbers(index.columns, TypeId::kVector),
                    make_array(Type::array_of(TypeId::kSmallint, TypeId::kVector), ascending)});
  }
  return rows;
}

CellRows constraints(Objects& objects) {
  CellRows rows;
  for (const auto& [oid, constraint] : objects.constraints()) {
    const Key& key = constraint.key;
    const std::optional<Key::Reference>& to = key.reference;
    const char kind = to ? 'f' : (key.is_primary ? 'p' : (constraint.check.empty() ? 'u' : 'c'));
    rows.push_back({oid, key.name, objects.schemas().oid_of(key.table.schema), kind, constraint.table, constraint.index,
                    constraint.referenced_table, to ? rule_letter(to->update_rule) : ' ',
                    to ? rule_letter(to->delete_rule) : ' ', to ? 's' : ' ',
                    column_numbers(key.columns, TypeId::kArray),
                    to ? column_numbers(to->columns, TypeId::kArray) : Value(),
                    kind == 'c' ? Cell(constraint.check) : Cell(nullptr)});
  }
  return rows;
}

CellRows tables(Objects& objects) {
  CellRows rows;
  for (const auto& [oid, object] : objects.classes()) {
    if (object.kind == 'r') rows.push_back({object.name.schema, object.name.name, object.owner, object.may_have_keys});
  }
  return rows;
}

CellRows views(Objects& objects) {
  CellRows rows;
  for (const auto& [oid, object] : objects.classes()) {
    if (object.kind != 'v') continue;
    rows.push_back({object.name.schema, object.name.name, object.owner,
                    object.view_text ? Cell(*object.view_text) : Cell(nullptr)});
  }
  return rows;
}

CellRows materialized_views(Objects& objects) {
  CellRows rows;
  for (const auto& [oid, object] : objects.classes()) {
    if (object.kind != 'm') continue;
    rows.push_back({object.name.schema, object.name.name, object.owner, object.may_have_keys,
                    state_of(objects, object)->refresh.is_populated,
                    object.view_text ? Cell(*object.view_text) : Cell(nullptr)});
  }
  return rows;
}

CellRows sequences(Objects& objects) {
  CellRows rows;
  for (const auto& [oid, object] : objects.classes()) {
    if (object.kind != 'S') continue;
    const catalog::Sequence::Options& options = object.located->relation->sequence()->options;
    rows.push_back({oid, Type(options.type).oid(), options.start, options.increment, options.greatest, options.least,
                    options.cycles});
  }
  return rows;
}

CellRows wrappers(Objects& objects) {
  CellRows rows;
  const ServerOids oids(objects);
  for (const auto& [name, oid] : oids.wrappers.entries()) rows.push_back({oid, name});
  return rows;
}

CellRows servers(Objects& objects) {
  CellRows rows;
  const ServerOids oids(objects);
  for (const auto& [name, oid] : oids.servers.entries()) {
    const catalog::Server& server = objects.names().catalog().server(name);
    rows.push_back({oid, name, oids.wrappers.oid_of(server.wrapper), option_list(server.options)});
  }
  return rows;
}

CellRows foreign_tables(Objects& objects) {
  CellRows rows;
  if (!objects.names().rights().is_administrator()) return rows;
  const ServerOids oids(objects);
  for (const auto& [oid, object] : objects.classes()) {
    if (object.kind != 'r' || !object.located || object.located->relation->foreign() == nullptr) continue;
    const catalog::ForeignTable& table = *object.located->relation->foreign();
    rows.push_back({oid, oids.servers.oid_of(table.server), option_list(table.options)});
  }
  return rows;
}

}  // namespace tenon::engine::pg_rows
