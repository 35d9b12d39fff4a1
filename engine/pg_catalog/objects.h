// What pg_catalog tells of: a statement's Listing, and what only the tables' sources know.
#pragma once

#include "engine/keys.h"
#include "engine/pg_catalog/listing.h"

namespace tenon::engine {

struct IndexObject {
  struct Part {
    size_t number;  // of its column, from 1; 0 for an expression
    std::string sql;
  };

  Oid table;
  std::vector<Part> parts;
  bool is_unique;
  bool is_primary;
  std::string predicate;
};

struct ConstraintObject {
  Key key;
  Oid table;
  Oid referenced_table;
  Oid index;          // for a foreign key, of what it refers to
  std::string check;  // its condition, if it is no key
};

class Objects {
 public:
  explicit Objects(NameLookup& names);

  // Any thread may call these, for as long as the statement runs.
  [[nodiscard]] const Listing& listing() const { return *listing_; }
  [[nodiscard]] const OidTable& schemas() const { return listing_->schemas; }
  [[nodiscard]] const OidTable& roles() const { return listing_->roles; }
  [[nodiscard]] const std::map<catalog::RelationName, Type>& types() const { return listing_->types; }
  [[nodiscard]] const std::map<Oid, ClassObject>& classes() const { return listing_->classes; }
  [[nodiscard]] const std::vector<std::string>& search_path() const { return listing_->search_path; }
  [[nodiscard]] const catalog::Contents& contents() const { return catalog_.contents(); }
  [[nodiscard]] const catalog::Contents& temporary() const { return temporary_; }
  [[nodiscard]] const catalog::Contents& contents_of(const ClassObject& object) const {
    return object.is_temporary ? temporary_ : contents();
  }
  [[nodiscard]] const Rights& rights() const { return rights_; }
  [[nodiscard]] const std::string& user() const { return user_; }
  [[nodiscard]] const std::string& owner_of(const ClassObject& object) const { return *roles().name_of(object.owner); }
  // Null unless Tenon keeps its rows.
  [[nodiscard]] const catalog::TableState* state_of(const ClassObject& object) const {
    return object.table() != nullptr ? &contents_of(object).state_of(*object.table()) : nullptr;
  }
  // The same, but null too where the number of its rows would tell of those that a policy hides.
  [[nodiscard]] const catalog::TableState* told_state_of(const ClassObject& object) const {
    const bool is_hidden =
        object.table() != nullptr && !object.is_temporary && !rights_.may_count_rows(*object.relation, contents());
    return is_hidden ? nullptr : state_of(object);
  }
  [[nodiscard]] const catalog::RowSecurity& row_security_of(const ClassObject& object) const;
  // For the index of a source's table, it asks the source.
  [[nodiscard]] bool exists(Oid class_oid) const;
  // 0 where there is none. An empty schema stands for the search path.
  [[nodiscard]] Oid find_class(const sql::QualifiedName& name) const;
  // As SQL would name it.
  [[nodiscard]] std::string class_name(Oid oid) const;
  [[nodiscard]] bool is_visible_type(const catalog::RelationName& type) const;

  // Of a column's number from 1. Throws 0A000 for a view that columns_of() has not been asked about.
  [[nodiscard]] std::optional<std::string> column_name(Oid oid, int32_t number) const;

  // The rest are only for the time when the statement is bound. What they give can be read later.
  [[nodiscard]] NameLookup& names() { return names_; }
  // These two open every table's source.
  const std::map<Oid, IndexObject>& indexes();
  const std::map<Oid, ConstraintObject>& constraints();
  // None where the source cannot be read. Unless `is_fresh`, what a server has lately said will do.
  [[nodiscard]] std::vector<Column> columns_of(Oid oid, bool is_fresh = false);

 private:
  [[nodiscard]] std::shared_ptr<const connectors::Table> source_of(const catalog::Relation& foreign_table) const;
  [[nodiscard]] std::optional<IndexObject> index(Oid oid) const;
  // Of an index of a source's table. Null where that has no primary key, or cannot be read.
  [[nodiscard]] std::shared_ptr<const connectors::Table> keyed_table(const ClassObject& index) const;

  NameLookup& names_;
  std::vector<std::shared_ptr<const void>> snapshots_;
  const catalog::Snapshot& catalog_;
  const catalog::Contents& temporary_;
  Rights rights_;
  std::string user_;
  std::shared_ptr<const Listing> listing_;
  RecentTables& recent_tables_;
  Caller caller_;
  std::optional<std::map<Oid, IndexObject>> indexes_;
  std::optional<std::map<Oid, ConstraintObject>> constraints_;
  std::map<Oid, std::vector<Column>> described_;
  bool is_describing_ = false;
};

}  // namespace tenon::engine
