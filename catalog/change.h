#pragma once

#include "catalog/snapshot.h"

namespace tenon::catalog {

// What becomes of the objects that depend on a dropped one: an error (2BP01), or they go too.
enum class Dependents : uint8_t { kRestrict, kCascade };

// "type" or "collation", for one of Contents::types.
[[nodiscard]] std::string_view declared_kind(const Type& type);
// Throws 2BP01 if `type` is or holds `dropped`, or 0A000 with kCascade. `user` is like "table public.t".
void require_no_use(const Type& dropped, const Type& type, std::string_view user, Dependents dependents);

// A private copy of the newest Snapshot, being edited. Its lookups see its own edits.
//
// Adding checks the options with the wrapper, and throws PostgreSQL's error where the exact name is taken. Dropping
// throws where there is no such object. So look first for IF EXISTS and IF NOT EXISTS.
class Change : public Snapshot {
 public:
  // Relative paths in the added objects start from `working_directory`.
  Change(const Snapshot& newest, const std::filesystem::path& working_directory);

  void add_schema(const std::string& name);
  void add_server(Server server);
  void change_server(std::string_view name, const std::vector<std::string>& removed, connectors::Options added);
  void add_table(const RelationName& name, ForeignTable table);
  // With `replace`, takes the place of a view of that name; throws 42P17 if it would then read itself.
  void add_view(const RelationName& name, View view, bool replace = false);
  // Puts `amended` in the place of `known`, unless that has been replaced or dropped.
  void amend(const Relation& known, Relation amended);

  // Gives it its OIDs.
  void add_type(const RelationName& name, const Type& type);
  // Takes the place of the enum of that name, in composite types and foreign tables too.
  void change_enum(const RelationName& name, Type type);

  // All at once, so that they may hold each other. The names are spelt as in the catalog.
  void drop_types(const std::set<RelationName>& names, Dependents dependents);
  void drop_schema(std::string_view name, Dependents dependents);
  void drop_server(std::string_view name, Dependents dependents);
  // All at once, so that they may depend on each other.
  void drop_relations(const std::vector<RelationName>& names, Dependents dependents);

  // Grants go with their object when it is dropped, and a view that is replaced keeps its grants and its owner.
  void add_role(Role role);
  void replace_role(const Role& role);
  void drop_role(std::string_view name);
  void set_membership(const std::string& member, const std::string& role, bool is_member);
  void set_grant(const Grant& grant, bool is_granted);
  void set_view_owner(const RelationName& name, const std::string& owner);

  // Adds it, or takes the place of the rule of that name.
  void set_rule(Rule rule);
  void drop_rule(const Rule& rule);

  // Call after the last edit.
  void settle_epoch(const Snapshot& before);

 private:
  void erase_relation(const RelationName& name);
  void erase_grants_on(const RelationName& object);
  void anchor_path(connectors::Options& options) const;
  void add_relation(Relation relation);
  // The views that read one of `names`, directly or through other views, and are not among them.
  [[nodiscard]] std::set<RelationName> readers_of(const std::set<RelationName>& names) const;
  void drop_dependents(std::string_view owner, std::set<RelationName> names, Dependents dependents);

  std::filesystem::path working_directory_;
};

}  // namespace tenon::catalog
