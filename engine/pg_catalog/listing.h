// What one user may see of the catalog at one moment, each object with an OID. No source is asked for it.
#pragma once

#include <mutex>

#include "engine/name_lookup.h"
#include "engine/pg_catalog/oids.h"

namespace tenon::engine {

struct CatalogTable;

// A row of pg_class.
struct ClassObject {
  catalog::RelationName name;
  // Every table is 'r', foreign or not, because that is what clients list. The others are 'v', 'm', 'S', 'i' and 'c'.
  char kind = 'r';
  bool is_visible = false;  // by its bare name
  bool may_have_keys = false;
  bool is_temporary = false;
  Oid owner = kCatalogOwnerOid;
  Oid indexed_table = 0;
  const catalog::Relation* relation = nullptr;  // null for a system table, an index or a composite type

  [[nodiscard]] Located located() const { return {name, relation, is_temporary}; }
  // Null unless Tenon keeps its rows.
  [[nodiscard]] const catalog::Table* table() const { return relation != nullptr ? relation->table() : nullptr; }
  // Whether SQL can read or write its rows.
  [[nodiscard]] bool has_rows() const { return kind == 'r' || kind == 'v' || kind == 'm'; }
};

// It points into the snapshots that it was made from, and does not keep them alive. Thread-safe.
class Listing {
 public:
  explicit Listing(NameLookup& names);

  // One that an earlier statement has made, where there is one: making it takes as long as the catalog is large.
  [[nodiscard]] static std::shared_ptr<const Listing> of(NameLookup& names);

  // Of a class. 0 where there is none.
  [[nodiscard]] Oid oid_of(const catalog::RelationName& name) const {
    const auto found = class_oids.find(name);
    return found != class_oids.end() ? found->second : 0;
  }
  // The schemas in which a bare name is looked for, in their order.
  [[nodiscard]] std::vector<std::string> implied_path() const;

  // Gives what `make` gave the first time for that key.
  template <typename Make>
  [[nodiscard]] auto remembered(const void* key, Make make) const -> decltype(make()) {
    std::unique_lock lock(mutex_);
    if (const auto found = remembered_.find(key); found != remembered_.end())
      return std::static_pointer_cast<typename decltype(make())::element_type>(found->second);
    lock.unlock();
    auto made = make();
    lock.lock();
    remembered_.emplace(key, made);
    return made;
  }

  OidTable schemas;
  OidTable roles;
  std::vector<std::string> search_path;         // those of its schemas that exist
  std::map<catalog::RelationName, Type> types;  // the enums and composite types
  // A source's table has an index here in case it has a primary key.
  std::map<Oid, ClassObject> classes;
  std::map<catalog::RelationName, Oid> class_oids;
  std::map<std::pair<Oid, std::string>, Oid> index_oids;  // by table and name
  std::vector<Oid> relations;                             // the classes that have a `relation`, by name

 private:
  void add_relation(NameLookup& names, const Located& relation);
  Oid add_class(Oid oid, ClassObject object);

  mutable std::mutex mutex_;
  mutable std::map<const void*, std::shared_ptr<const void>> remembered_;
};

// 0 for one that pg_class does not list.
[[nodiscard]] Oid oid_of_relation(NameLookup& names, const catalog::RelationName& name);

}  // namespace tenon::engine
