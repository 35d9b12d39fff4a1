// What one user, or one view's owner, may do under the catalog's grants at one moment.
#pragma once

#include "catalog/snapshot.h"
#include "engine/login.h"

namespace tenon::engine {

class Rights {
 public:
  // Throws 28000 if the login's role has been dropped.
  [[nodiscard]] static Rights of_login(const catalog::Access& access, const Login& login);
  [[nodiscard]] static Rights of_owner(const catalog::Access& access, const catalog::View& view);

  [[nodiscard]] bool is_administrator() const { return is_administrator_; }
  // Throws 42501 for anyone else. `action` is like "name a file".
  void require_administrator(std::string_view action) const;
  // An administrator has every role's rights.
  [[nodiscard]] bool has_role(const std::string& role) const { return is_administrator_ || roles_.contains(role); }
  [[nodiscard]] bool has(const std::string& schema, catalog::Privilege privilege) const {
    return is_granted({schema, ""}, privilege);
  }
  // Throws 42501 without it.
  void require(const std::string& schema, catalog::Privilege privilege) const;
  [[nodiscard]] bool owns(const catalog::Relation& relation) const;
  void require_owner(const catalog::Relation& relation) const;
  // Whatever the rights to its schema.
  [[nodiscard]] bool may(const catalog::Relation& relation, catalog::Privilege privilege) const {
    return owns(relation) || is_granted(relation.name, privilege);
  }
  [[nodiscard]] bool may_read(const catalog::Relation& relation) const {
    return may(relation, catalog::Privilege::kSelect);
  }
  // Whether it has any privilege on it.
  [[nodiscard]] bool may_see(const catalog::Relation& relation) const;
  // Throws 42501 without it.
  void require(const catalog::Relation& relation, catalog::Privilege privilege) const;

  bool operator==(const Rights&) const = default;

 private:
  Rights(const catalog::Access& access, const catalog::Role* role);
  [[nodiscard]] bool is_granted(const catalog::RelationName& object, catalog::Privilege privilege) const;

  const catalog::Access* access_;
  bool is_administrator_;
  std::set<std::string> roles_;
};

}  // namespace tenon::engine
