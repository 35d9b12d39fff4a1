// What pg_catalog tells of: the objects that one statement's user may see, each with an OID.
//
// An OID is a hash of its object's name, so it is the same in every session and process, and nothing has to store it.
#pragma once

#include "engine/keys.h"
#include "types/object_names/object_name.h"

namespace tenon::engine {

inline constexpr std::string_view kPgCatalog = "pg_catalog";
// Whoever can open the catalog's file. It owns all that no role does.
inline constexpr std::string_view kCatalogOwner = "pg_database_owner";

// PostgreSQL's own.
inline constexpr Oid kPgCatalogOid = 11;
inline constexpr Oid kCatalogOwnerOid = 6171;
inline constexpr Oid kDatabaseOid = 5;
inline constexpr Oid kBtreeOid = 403;
inline constexpr Oid kDefaultCollationOid = 100;
inline constexpr Oid kDefaultTablespaceOid = 1663;

// Names and their OIDs, both ways.
class OidTable {
 public:
  // Tables of different `lane` give different OIDs.
  explicit OidTable(Oid lane = 0) : lane_(lane) {}

  Oid add(const std::string& name, Oid fixed = 0);
  // 0 where there is none.
  [[nodiscard]] Oid oid_of(const std::string& name) const;
  // Null where there is none.
  [[nodiscard]] const std::string* name_of(Oid oid) const;
  [[nodiscard]] const std::map<std::string, Oid>& entries() const { return oids_; }

 private:
  Oid lane_;
  std::map<std::string, Oid> oids_;
  std::map<Oid, std::string> names_;
};

// A row of pg_class.
struct ClassObject {
  catalog::RelationName name;
  char kind = 'r';  // every table is 'r', foreign or not, because that is what clients list; or 'v', 'm', 'S' or 'i'
  std::string owner{kCatalogOwner};
  bool is_visible = false;  // by its bare name
  bool may_have_keys = false;
  std::optional<Located> located;  // of a table or view that is not pg_catalog's own
  std::optional<std::string> view_text;

  // Null unless Tenon keeps its rows.
  [[nodiscard]] const catalog::Table* table() const { return located ? located->table() : nullptr; }
};

struct IndexObject {
  Oid table;
  std::vector<Key::Part> columns;
  bool is_unique;
  bool is_primary;
  std::string definition;  // what follows USING btree, unless that is just the columns
};

struct ConstraintObject {
  Key key;
  Oid table;
  Oid referenced_table;
  Oid index;          // for a foreign key, of what it refers to
  std::string check;  // its condition, if it is no key
};

// Each part is read when it is first asked for, which must be while the statement is bound. After that, any thread may
// ask for it again.
class Objects {
 public:
  explicit Objects(NameLookup& names);

  [[nodiscard]] NameLookup& names() { return names_; }
  [[nodiscard]] const OidTable& schemas() const { return schemas_; }
  [[nodiscard]] const OidTable& roles() const { return roles_; }
  // The enums and composite types.
  [[nodiscard]] const std::map<catalog::RelationName, Type>& types() const { return types_; }
  // Tables, views and indexes. A source's table has an index here in case it has a primary key.
  [[nodiscard]] const std::map<Oid, ClassObject>& classes() const { return classes_; }
  // For such an index, it asks the source. Any thread may call it.
  [[nodiscard]] bool exists(Oid class_oid) const;
  // These two open every table's source.
  const std::map<Oid, IndexObject>& indexes();
  const std::map<Oid, ConstraintObject>& constraints();
  // None where the source cannot be read.
  [[nodiscard]] std::vector<Column> columns_of(Oid oid);

  // 0 where there is none. An empty schema stands for the search path.
  [[nodiscard]] Oid find_class(const sql::QualifiedName& name) const;
  // As SQL would name it.
  [[nodiscard]] std::string class_name(Oid oid) const;
  // The schemas of the search path that exist.
  [[nodiscard]] const std::vector<std::string>& search_path() const { return search_path_; }

 private:
  void add_class(OidTable& oids, ClassObject object, Oid fixed = 0);
  void add_relations();
  void add_indexes(Oid table);
  void add_source_index(Oid index);
  // Null where it has no primary key, or cannot be read.
  [[nodiscard]] std::shared_ptr<const connectors::Table> keyed_table(Oid index) const;

  struct PossibleKey {
    Oid table;
    std::string wrapper;
    connectors::TableDefinition definition;
  };

  NameLookup& names_;
  RecentTables& recent_tables_;
  Caller caller_;
  OidTable schemas_;
  OidTable roles_;
  std::vector<std::string> search_path_;
  std::map<catalog::RelationName, Type> types_;
  std::map<Oid, ClassObject> classes_;
  std::map<catalog::RelationName, Oid> class_oids_;
  OidTable index_oids_{1};
  std::map<Oid, PossibleKey> possible_keys_;
  std::map<Oid, IndexObject> indexes_;
  bool has_source_indexes_ = false;
  std::optional<std::map<Oid, ConstraintObject>> constraints_;
  bool is_describing_ = false;
};

}  // namespace tenon::engine
