// The tables and views that last only as long as a session.
#pragma once

#include "catalog/snapshot.h"
#include "connectors/session/session_table.h"

namespace tenon::engine {

// A table, or a view that is temporary or reads a session's relation.
struct SessionRelation {
  std::shared_ptr<connectors::SessionTable> table;
  std::optional<catalog::View> view;
};

// An edit that fails changes nothing.
class SessionRelations {
 public:
  using Map = std::map<catalog::RelationName, SessionRelation>;

  [[nodiscard]] Map::const_iterator begin() const { return by_name_.begin(); }
  [[nodiscard]] Map::const_iterator end() const { return by_name_.end(); }
  [[nodiscard]] Map::const_iterator find(const catalog::RelationName& name) const { return by_name_.find(name); }
  [[nodiscard]] bool contains(const catalog::RelationName& name) const { return by_name_.contains(name); }
  [[nodiscard]] const SessionRelation& at(const catalog::RelationName& name) const { return by_name_.at(name); }
  [[nodiscard]] const catalog::RelationIndex& index() const { return index_; }
  // The first table with an index of that name. An empty `schema` stands for any.
  [[nodiscard]] Map::const_iterator find_indexed(std::string_view schema, const std::string& index) const;

  // Adds it, or takes the place of the view of that name.
  void put(const catalog::RelationName& name, SessionRelation relation);
  void erase(const std::set<catalog::RelationName>& names);
  void clear() { *this = {}; }
  void add_index(const catalog::RelationName& table, connectors::SessionIndex index);
  void drop_index(const catalog::RelationName& table, const std::string& index);

 private:
  Map by_name_;
  catalog::RelationIndex index_;
  std::set<std::pair<std::string, catalog::RelationName>> index_names_;  // each with its table
};

}  // namespace tenon::engine
