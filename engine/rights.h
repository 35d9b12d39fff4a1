// What one user, or one view's owner, may do under the catalog's grants at one moment.
#pragma once

#include "catalog/snapshot.h"
#include "engine/login.h"
#include "sql/bind.h"

namespace tenon::engine {

// Null for a login without one. Throws 28000 if it has been dropped.
[[nodiscard]] const catalog::Role* role_of_login(const catalog::Access& access, const Login& login);

// SQLSTATE 42501. `action` is like "name a file".
[[nodiscard]] Error only_for_administrators(std::string_view action);

class Rights {
 public:
  // Throws 28000 if the login's role has been dropped. With the `role` of SET ROLE, they are those of that role, and it
  // throws 42501 unless the login may take it.
  [[nodiscard]] static Rights of_login(const catalog::Access& access, const Login& login, const std::string& role = "");
  // An empty name is that of the catalog's owner.
  [[nodiscard]] static Rights of_role(const catalog::Access& access, const std::string& role);

  // Empty for the catalog's owner.
  [[nodiscard]] const std::string& role() const { return role_; }
  [[nodiscard]] const catalog::Access& access() const { return *access_; }

  [[nodiscard]] bool is_administrator() const { return is_administrator_; }
  // Throws 42501 for anyone else. `action` is like "name a file".
  void require_administrator(std::string_view action) const;
  // An administrator has every role's rights.
  [[nodiscard]] bool has_role(const std::string& role) const { return is_administrator_ || roles_.contains(role); }
  // Whether it is a member, even one that does not inherit.
  [[nodiscard]] bool may_become(const std::string& role) const;
  // Throws 42501 otherwise.
  void require_member(const std::string& role) const;

  // An empty schema stands for the database.
  [[nodiscard]] bool has(const std::string& schema, catalog::Privilege privilege) const {
    return holds({schema, ""}, privilege, owns_schema(schema));
  }
  [[nodiscard]] bool owns_schema(const std::string& schema) const { return has_role(access_->schema_owner(schema)); }
  void require_schema_owner(const std::string& schema) const;
  // Throws 42501 without it.
  void require(const std::string& schema, catalog::Privilege privilege) const;
  [[nodiscard]] bool owns(const catalog::Relation& relation) const;
  void require_owner(const catalog::Relation& relation) const;
  // Whatever the rights to its schema.
  [[nodiscard]] bool may(const catalog::Relation& relation, catalog::Privilege privilege) const {
    return holds(relation.name, privilege, owns(relation));
  }
  // These two are also true where it has the privilege on the whole relation.
  [[nodiscard]] bool may_on_column(const catalog::Relation& relation, catalog::Privilege privilege,
                                   const std::string& column) const {
    return column_rights(relation, privilege).cover(column);
  }
  [[nodiscard]] bool may_on_any_column(const catalog::Relation& relation, catalog::Privilege privilege) const;
  [[nodiscard]] sql::ColumnRights column_rights(const catalog::Relation& relation, catalog::Privilege privilege) const;
  [[nodiscard]] bool may_read(const catalog::Relation& relation) const {
    return may(relation, catalog::Privilege::kSelect);
  }
  // Whether it has any privilege on it, or on one of its columns.
  [[nodiscard]] bool may_see(const catalog::Relation& relation) const;
  // Throws 42501 without it.
  void require(const catalog::Relation& relation, catalog::Privilege privilege) const;
  void require_on_any_column(const catalog::Relation& relation, catalog::Privilege privilege) const;

  // Whether policies decide which of its rows there are, so that not even their number may be told.
  [[nodiscard]] bool is_bound_by_policies(const catalog::Relation& relation) const;
  // Of a materialized view that it does not own, and that has no policies of its own: whether its policies on a table
  // below could hide a row that the view holds.
  [[nodiscard]] bool would_pass_policies(const catalog::Relation& view, const catalog::Contents& contents) const;
  [[nodiscard]] bool may_count_rows(const catalog::Relation& relation, const catalog::Contents& contents) const {
    return !is_bound_by_policies(relation) && !would_pass_policies(relation, contents);
  }
  // Null unless policies bind it.
  [[nodiscard]] std::shared_ptr<const sql::RowPolicies> policies_on(const catalog::Relation& relation) const;

  bool operator==(const Rights&) const = default;

 private:
  Rights(const catalog::Access& access, const catalog::Role* role);
  [[nodiscard]] bool holds(const catalog::RelationName& object, catalog::Privilege privilege, bool is_owner) const;
  [[nodiscard]] bool is_among(const std::string& grantee) const {
    return grantee == catalog::kEveryone || roles_.contains(grantee);
  }

  const catalog::Access* access_;
  std::string role_;
  bool is_administrator_;
  bool bypasses_policies_;
  std::set<std::string> roles_;  // that it inherits from
};

}  // namespace tenon::engine
