#include "engine/pg_catalog/objects.h"

#include <utility>

#include <fmt/format.h>
#include "core/names.h"
#include "engine/pg_catalog/tables.h"
#include "engine/tables/table_writer.h"
#include "sql/text/column_mentions.h"

namespace tenon::engine {
namespace {

constexpr Oid kPublicSchemaOid = 2200;
// Clients take an OID below this for one of PostgreSQL's own, and some keep an OID in a signed integer.
constexpr Oid kFirstUserOid = 16'384;
constexpr Oid kOidsInLane = (INT32_MAX - kFirstUserOid) / 2;

std::string oid_key(const catalog::RelationName& name) { return name.schema + '\0' + name.name; }

std::vector<Key::Part> named_columns(const std::vector<size_t>& positions, const std::vector<Column>& columns) {
  std::vector<Key::Part> parts;
  parts.reserve(positions.size());
  for (const size_t position : positions) parts.push_back({position, columns[position].name});
  return parts;
}

// FNV-1a
uint64_t hash_of_name(std::string_view name) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : name) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return hash;
}

}  // namespace

Oid OidTable::add(const std::string& name, Oid fixed) {
  if (const Oid known = oid_of(name)) return known;
  Oid oid = fixed;
  for (uint64_t hash = hash_of_name(name); oid == 0 || names_.contains(oid); ++hash) {
    oid = kFirstUserOid + static_cast<Oid>(hash % kOidsInLane) * 2 + lane_;
  }
  names_[oid] = name;
  return oids_[name] = oid;
}

Oid OidTable::oid_of(const std::string& name) const {
  const auto found = oids_.find(name);
  return found != oids_.end() ? found->second : 0;
}

const std::string* OidTable::name_of(Oid oid) const {
  const auto found = names_.find(oid);
  return found != names_.end() ? &found->second : nullptr;
}

Objects::Objects(NameLookup& names)
    : names_(names), recent_tables_(names.session().database->recent_tables()), caller_(names.caller()) {
  schemas_.add(std::string(kPgCatalog), kPgCatalogOid);
  for (const std::string& schema : names.schemas())
    schemas_.add(schema, schema == catalog::kPublicSchema ? kPublicSchemaOid : 0);
  for (const std::string& written : names.session().settings.search_path) {
    const std::string* spelled = names.catalog().find_schema(written);
    const std::string& schema = spelled != nullptr ? *spelled : written;
    if (schemas_.oid_of(schema) != 0 && std::ranges::count(search_path_, schema) == 0) search_path_.push_back(schema);
  }
  roles_.add(std::string(kCatalogOwner), kCatalogOwnerOid);
  for (const auto& entry : names.catalog().contents().access.roles) {
    if (names.rights().has_role(entry.first)) roles_.add(entry.first);
  }
  for (const auto& declared : names.catalog().contents().types) {
    if (schemas_.oid_of(declared.first.schema) != 0 && declared.second.id != TypeId::kCollatedText)
      types_.insert(declared);
  }
  add_relations();
}

void Objects::add_class(OidTable& oids, ClassObject object, Oid fixed) {
  const Oid oid = oids.add(oid_key(object.name), fixed);
  class_oids_.emplace(object.name, oid);
  classes_.emplace(oid, std::move(object));
}

void Objects::add_relations() {
  OidTable oids;
  for (const CatalogTable& table : catalog_tables()) {
    if (table.oid != 0) add_class(oids, {{std::string(kPgCatalog), std::string(table.name)}}, table.oid);
  }
  for (const Located& relation : names_.all()) {
    ClassObject object{.name = relation.name, .located = relation};
    const catalog::Relation& own = *relation.relation;
    if (own.sequence() != nullptr) object.kind = 'S';
    if (own.query() != nullptr) object.kind = own.view() != nullptr ? 'v' : 'm';
    if (own.query() != nullptr && names_.may_see_behind(relation)) object.view_text = own.query()->sql;
    if (!own.owner().empty()) object.owner = own.owner();
    object.may_have_keys =
        own.foreign() != nullptr
            ? names_.catalog().server(own.foreign()->server).wrapper != connectors::kFilesWrapper
            : own.table() != nullptr && !(own.table()->indexes.empty() && own.table()->foreign_keys.empty());
    if (relation.is_temporary && names_.session().login.role_id) object.owner = names_.session().login.user;
    roles_.add(object.owner);
    add_class(oids, std::move(object));
  }
  for (auto& [oid, object] : classes_) object.is_visible = find_class({"", object.name.name}) == oid;
  for (const auto& [oid, object] : std::map(classes_)) {
    if (object.may_have_keys) add_indexes(oid);
  }
}

Oid Objects::find_class(const sql::QualifiedName& name) const {
  std::vector<std::string> schemas{name.schema};
  if (name.schema.empty()) {
    schemas = search_path_;
    schemas.emplace(schemas.begin(), kTempSchema);
    schemas.emplace_back(kPgCatalog);
  }
  for (const std::string& schema : schemas) {
    if (const auto exact = class_oids_.find({schema, name.name}); exact != class_oids_.end() && exists(exact->second)) {
      return exact->second;
    }
  }
  for (const std::string& schema : schemas) {
    for (const auto& [known, oid] : class_oids_) {
      if (equal_ignoring_case(known.name, name.name) && equal_ignoring_case(known.schema, schema) && exists(oid))
        return oid;
    }
  }
  return 0;
}

std::string Objects::class_name(Oid oid) const {
  const ClassObject& object = classes_.at(oid);
  return (object.is_visible ? "" : quote_name(object.name.schema) + ".") + quote_name(object.name.name);
}

void Objects::add_indexes(Oid table) {
  const ClassObject& owner = classes_.at(table);
  const auto add = [&](const std::string& name) {
    // A table's own name comes first, so the index of a table t need not be found as t_pkey.
    const Oid oid = index_oids_.add(oid_key(owner.name) + '\0' + name);
    class_oids_.emplace(catalog::RelationName{owner.name.schema, name}, oid);
    classes_.emplace(oid, ClassObject{{owner.name.schema, name}, 'i', owner.owner, owner.is_visible});
    return oid;
  };
  const catalog::Relation& relation = *owner.located->relation;
  if (const catalog::ForeignTable* foreign = relation.foreign()) {
    const catalog::Snapshot& catalog = names_.catalog();
    possible_keys_[add(owner.name.name + "_pkey")] = {table, catalog.server(foreign->server).wrapper,
                                                      catalog.definition_of(relation)};
    return;
  }
  for (const catalog::Index& index : relation.table()->indexes) {
    IndexObject& object = indexes_[add(index.name)] = {table, named_columns(index.columns, relation.table()->columns),
                                                       index.is_unique, index.is_primary};
    if (index.parts.empty()) continue;
    object.definition = fmt::format("({}){}{}", fmt::join(index_parts(*relation.table(), index), ", "),
                                    index.predicate.sql.empty() ? "" : " WHERE ", index.predicate.sql);
  }
}

std::shared_ptr<const connectors::Table> Objects::keyed_table(Oid index) const {
  const PossibleKey& key = possible_keys_.at(index);
  try {
    const std::shared_ptr<const connectors::Table> table = recent_tables_.open(key.wrapper, key.definition, caller_);
    return table->describe().primary_key.empty() ? nullptr : table;
  } catch (const Error& error) {
    if (error.state() == SqlState::kQueryCanceled) throw;
    return nullptr;  // pg_attribute tells why
  }
}

bool Objects::exists(Oid class_oid) const {
  return possible_keys_.contains(class_oid) ? keyed_table(class_oid) != nullptr : classes_.contains(class_oid);
}

const std::map<Oid, IndexObject>& Objects::indexes() {
  if (std::exchange(has_source_indexes_, true)) return indexes_;
  for (const auto& entry : possible_keys_) add_source_index(entry.first);
  return indexes_;
}

void Objects::add_source_index(Oid index) {
  if (const std::shared_ptr<const connectors::Table> table = keyed_table(index)) {
    const connectors::TableFacts& facts = table->describe();
    indexes_[index] = {possible_keys_.at(index).table, named_columns(facts.primary_key, facts.columns), true, true};
  }
}

const std::map<Oid, ConstraintObject>& Objects::constraints() {
  if (constraints_) return *constraints_;
  std::vector<Key> keys;
  names_.with_recent_tables([&] { keys = list_keys(names_, names_.all()); });
  constraints_.emplace();
  OidTable oids;
  for (Key& key : keys) {
    const catalog::RelationName& indexed = key.reference ? key.reference->table : key.table;
    const Oid index =
        index_oids_.oid_of(oid_key(indexed) + '\0' + (key.reference ? key.reference->key_name : key.name));
    const Oid oid = oids.add(oid_key(key.table) + '\0' + key.name);
    const Oid table = class_oids_.at(key.table);
    const Oid referenced = key.reference ? class_oids_.at(indexed) : 0;
    constraints_->emplace(oid, ConstraintObject{std::move(key), table, referenced, index});
  }
  for (const auto& [oid, object] : classes_) {
    const catalog::Table* table = object.table();
    for (size_t i = 0; table != nullptr && i < table->checks.size(); ++i) {
      const catalog::Check& check = table->checks[i];
      Key key{object.name, check.name};
      for (const std::string& column : sql::columns_named_in(check.condition.sql))
        key.columns.push_back({table->position_of(column), column});
      constraints_->emplace(oids.add(oid_key(object.name) + '\0' + check.name),
                            ConstraintObject{std::move(key), oid, 0, 0, check.condition.sql});
    }
  }
  return *constraints_;
}

std::vector<Column> Objects::columns_of(Oid oid) {
  const ClassObject& object = classes_.at(oid);
  if (object.kind == 'i') {
    if (possible_keys_.contains(oid)) add_source_index(oid);
    if (!indexes_.contains(oid)) return {};
    const IndexObject& index = indexes_.at(oid);
    const std::vector<Column> all = columns_of(index.table);
    std::vector<Column> columns;
    for (size_t i = 0; i < index.columns.size() && !all.empty(); ++i)
      columns.push_back(all.at(index.columns[i].position));
    return columns;
  }
  if (!object.located) return columns_of_heading(find_catalog_table(object.name.name)->heading);
  // A view may read this very listing, and only its own columns are wanted of that.
  if (std::exchange(is_describing_, true)) return {};
  std::vector<Column> columns;
  std::optional<Error> failure;
  try {
    names_.with_recent_tables([&] { columns = names_.columns_of(*object.located); });
  } catch (const Error& error) {
    failure = error;
  }
  is_describing_ = false;
  if (failure) names_.note_left_out(*object.located, *failure);
  return columns;
}

}  // namespace tenon::engine
