#pragma once

#include "catalog/dependents.h"

namespace tenon::catalog {

// "type" or "collation", for one of Contents::types.
[[nodiscard]] std::string_view declared_kind(const Type& type);
// Throws 2BP01 if `type` is or holds `dropped`, or 0A000 with kCascade. `user` is like "table public.t".
void require_no_use(const Type& dropped, const Type& type, std::string_view user, Dependents dependents);

// A sentence on one thing that needs the role, so that it cannot be dropped.
[[nodiscard]] std::optional<std::string> use_of_role(const Contents& contents, const std::string& role);

// The OPTIONS of an ALTER. One that is SET is both removed and added.
struct OptionEdit {
  std::vector<std::string> removed;
  connectors::Options added;

  // Throws 42704 for one that is not there to remove, and 42710 for one that is there already.
  [[nodiscard]] connectors::Options applied_to(connectors::Options options) const;
};

// A private copy of the newest Snapshot, being edited. Its lookups see its own edits.
//
// Adding checks the options with the wrapper, and throws PostgreSQL's error where the exact name is taken. Dropping
// throws where there is no such object. So look first for IF EXISTS and IF NOT EXISTS.
class Change : public Snapshot {
 public:
  // Relative paths in the added objects start from `working_directory`.
  Change(const Snapshot& newest, const std::filesystem::path& working_directory);
  // For edits that add no path.
  explicit Change(const Snapshot& newest) : Snapshot(newest) {}

  // For the edits that a session's temporary relations share.
  [[nodiscard]] Contents& edit() { return contents_; }
  [[nodiscard]] const std::filesystem::path& working_directory() const { return working_directory_; }

  void add_schema(const std::string& name, const std::string& owner = "");
  void add_server(Server server);
  void change_server(std::string_view name, const OptionEdit& edit);
  void rename_server(std::string_view name, const std::string& new_name);
  // These two give a new relation its owner's default privileges.
  void add_table(const RelationName& name, ForeignTable table);
  // With `replace`, takes the place of a view of that name; throws 42P17 if it would then read itself.
  void add_view(const RelationName& name, View view, bool replace = false);
  // `table` is what the foreign table is to be, but with its options as they are.
  void change_table(const RelationName& name, ForeignTable table, const OptionEdit& edit);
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

  // Grants go with their object when it is dropped, and a view that is replaced keeps its grants and its owner.
  void add_role(Role role);
  void replace_role(const Role& role);
  void rename_role(const std::string& name, const std::string& new_name);
  void drop_role(std::string_view name);
  void set_membership(const std::string& member, const std::string& role, bool is_member);
  void set_grant(const Grant& grant, bool is_granted);
  // Of a relation or a schema. A table's sequences go along. An empty owner is the catalog's.
  void set_owner(const RelationName& name, const std::string& owner);

  // Adds it, or takes the place of the rule of that name.
  void set_rule(Rule rule);
  void drop_rule(const Rule& rule);

  // Does here what `own` has done to `base`. Throws 40001 where that clashes with what has been done since.
  void merge(const Contents& base, const Contents& own);

  // Call after the last edit.
  void settle_epoch(const Snapshot& before);

 private:
  void anchor_path(connectors::Options& options) const;
  void add_relation(Relation relation);
  // The views that read it, directly or through other views.
  [[nodiscard]] std::set<RelationName> readers_of(const RelationName& name) const;
  void drop_members(std::string_view owner, std::set<RelationName> names, Dependents dependents);

  std::filesystem::path working_directory_;
};

}  // namespace tenon::catalog
