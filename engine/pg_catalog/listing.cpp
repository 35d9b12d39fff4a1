#include "engine/pg_catalog/listing.h"

#include "core/memory.h"
#include "engine/pg_catalog/tables.h"

namespace tenon::engine {

Listing::Listing(NameLookup& names) {
  const catalog::Contents& contents = names.catalog().contents();
  schemas.add(std::string(kPgCatalog), kPgCatalogOid);
  schemas.add(std::string(kInformationSchema), kInformationSchemaOid);
  for (const std::string& schema : names.schemas())
    schemas.add(schema, schema == catalog::kPublicSchema ? kPublicSchemaOid : 0);
  for (const std::string& written : names.session().settings.search_path) {
    const std::string* spelled = names.catalog().find_schema(written);
    const std::string& schema = spelled != nullptr ? *spelled : written;
    if (schemas.oid_of(schema) != 0 && std::ranges::count(search_path, schema) == 0) search_path.push_back(schema);
  }
  roles.add(std::string(catalog::kCatalogOwnerName), kCatalogOwnerOid);
  for (const auto& entry : contents.access.roles) {
    if (names.rights().may_become(entry.first)) roles.add(entry.first);
  }
  for (const auto& [schema, owner] : contents.access.schema_owners) {
    if (schemas.oid_of(schema) != 0) roles.add(owner);
  }
  for (const std::string_view schema : {kPgCatalog, kInformationSchema}) {
    for (const CatalogTable& table : catalog_tables(schema)) {
      if (table.oid != 0)
        add_class(table.oid, {{std::string(schema), std::string(table.name)}, table.is_view() ? 'v' : 'r'});
    }
  }
  names.session().known_oids.catch_up(names.catalog());
  for (const Located& relation : names.all()) add_relation(names, relation);

  // A table's own name comes first, so the index of a table t need not be found as t_pkey.
  OidTable others(1);
  for (const Oid table : relations) {
    const ClassObject& object = classes.at(table);
    const auto add_index = [&](const std::string& name) {
      index_oids[{table, name}] =
          add_class(others.add(oid_key(object.name) + '\0' + name),
                    {.name = {object.name.schema, name}, .kind = 'i', .owner = object.owner, .indexed_table = table});
    };
    if (object.may_have_keys && object.table() == nullptr) add_index(object.name.name + "_pkey");
    for (size_t i = 0; object.table() != nullptr && i < object.table()->indexes.size(); ++i)
      add_index(object.table()->indexes[i].name);
  }
  for (const auto& [name, type] : contents.types) {
    if (schemas.oid_of(name.schema) == 0 || type.id == TypeId::kCollatedText) continue;
    types.emplace(name, type);
    if (type.id == TypeId::kRow) add_class(others.add(oid_key(name)), {name, 'c'});
  }
  const std::vector<std::string> path = implied_path();
  for (auto& entry : classes) {
    const catalog::RelationName& name = entry.second.name;
    const auto first = std::ranges::find_if(path, [&](const std::string& schema) {
      return schema == name.schema || (schemas.oid_of(schema) != 0 && class_oids.contains({schema, name.name}));
    });
    entry.second.is_visible = first != path.end() && *first == name.schema;
  }
}

Oid Listing::add_class(Oid oid, ClassObject object) {
  class_oids.emplace(object.name, oid);
  classes.emplace(oid, std::move(object));
  return oid;
}

void Listing::add_relation(NameLookup& names, const Located& relation) {
  const catalog::Relation& own = *relation.relation;
  ClassObject object{.name = relation.name, .is_temporary = relation.is_temporary, .relation = &own};
  if (own.sequence() != nullptr) object.kind = 'S';
  if (own.query() != nullptr) object.kind = own.view() != nullptr ? 'v' : 'm';
  if (!own.owner().empty()) object.owner = roles.add(std::string(own.owner()));
  if (relation.is_temporary && !names.rights().role().empty()) object.owner = roles.add(names.rights().role());
  object.may_have_keys =
      own.foreign() != nullptr
          ? names.catalog().server(own.foreign()->server).wrapper != connectors::kFilesWrapper
          : own.table() != nullptr && !(own.table()->indexes.empty() && own.table()->foreign_keys.empty());
  Oid oid = names.session().known_oids.of(relation.name);
  // Only a temporary relation's hash can still meet another's.
  while (classes.contains(oid)) oid += 2;
  relations.push_back(add_class(oid, std::move(object)));
}

std::vector<std::string> Listing::implied_path() const {
  std::vector<std::string> path = search_path;
  path.emplace(path.begin(), kTempSchema);
  path.emplace_back(kPgCatalog);
  return path;
}

std::shared_ptr<const Listing> Listing::of(NameLookup& names) {
  constexpr size_t kMostKept = 4;
  const std::vector<std::shared_ptr<const void>> snapshots = names.snapshots();
  const std::vector<std::string>& path = names.session().settings.search_path;
  RecentListings& recent = names.session().database->recent_listings();
  std::unique_lock lock(recent.mutex);
  recent.entries.remove_if([](const RecentListings::Entry& entry) {
    return std::ranges::any_of(entry.snapshots, &std::weak_ptr<const void>::expired);
  });
  const auto found = std::ranges::find_if(recent.entries, [&](const RecentListings::Entry& entry) {
    return std::ranges::equal(entry.snapshots, snapshots, {}, &std::weak_ptr<const void>::lock) &&
           entry.rights == names.rights() && entry.search_path == path;
  });
  if (found != recent.entries.end()) {
    recent.entries.splice(recent.entries.begin(), recent.entries, found);
    return found->listing;
  }
  lock.unlock();
  auto made = std::make_shared<const Listing>(names);
  lock.lock();
  // Queries have the first claim on memory.
  if (MemoryBudget::used() > MemoryBudget::limit() / 4) recent.entries.clear();
  recent.entries.push_front({{snapshots.begin(), snapshots.end()}, names.rights(), path, made});
  if (recent.entries.size() > kMostKept) recent.entries.pop_back();
  return made;
}

Oid oid_of_relation(NameLookup& names, const catalog::RelationName& name) {
  if (is_system_schema(name.schema)) {
    const CatalogTable* table = find_catalog_table(name);
    return table != nullptr ? table->oid : 0;
  }
  KnownOids& known = names.session().known_oids;
  if (name.schema != kTempSchema) known.catch_up(names.catalog());
  return known.of(name);
}

}  // namespace tenon::engine
