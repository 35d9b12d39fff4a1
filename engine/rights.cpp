#include "engine/rights.h"

#include <algorithm>

namespace tenon::engine {

namespace {

// Where a table lies is no concern of those who may not read it.
std::string_view kind_in_refusal(const catalog::Relation& relation) {
  return relation.foreign() != nullptr ? "table" : relation.kind();
}

}  // namespace

Rights::Rights(const catalog::Access& access, const catalog::Role* role)
    : access_(&access), is_administrator_(role == nullptr || role->is_administrator) {
  if (role != nullptr) roles_ = access.roles_of(role->name);
}

Rights Rights::of_login(const catalog::Access& access, const Login& login) {
  if (!login.role_id) return {access, nullptr};
  const auto found = access.roles.find(login.user);
  if (found == access.roles.end() || found->second.id != *login.role_id) {
    throw Error(SqlState::kInvalidAuthorization, "role \"{}\" has been dropped", login.user);
  }
  return {access, &found->second};
}

Rights Rights::of_owner(const catalog::Access& access, const catalog::View& view) {
  return {access, view.owner.empty() ? nullptr : &access.role(view.owner)};
}

void Rights::require_administrator(std::string_view action) const {
  if (!is_administrator_)
    throw Error(SqlState::kInsufficientPrivilege, "permission denied: only an administrator can {}", action);
}

void Rights::require(const std::string& schema, catalog::Privilege privilege) const {
  if (!has(schema, privilege)) throw Error(SqlState::kInsufficientPrivilege, "permission denied for schema {}", schema);
}

bool Rights::owns(const catalog::Relation& relation) const {
  return is_administrator_ || roles_.contains(std::string(relation.owner()));
}

void Rights::require_owner(const catalog::Relation& relation) const {
  if (!owns(relation))
    throw Error(SqlState::kInsufficientPrivilege, "must be owner of {} {}", kind_in_refusal(relation),
                relation.name.name);
}

bool Rights::may_see(const catalog::Relation& relation) const {
  using enum catalog::Privilege;
  return std::ranges::any_of(std::array{kSelect, kUsage, kInsert, kUpdate, kDelete, kTruncate},
                             [&](catalog::Privilege privilege) { return may(relation, privilege); });
}

void Rights::require(const catalog::Relation& relation, catalog::Privilege privilege) const {
  if (!may(relation, privilege))
    throw Error(SqlState::kInsufficientPrivilege, "permission denied for {} {}", kind_in_refusal(relation),
                relation.name.name);
}

bool Rights::is_granted(const catalog::RelationName& object, catalog::Privilege privilege) const {
  const auto is_given = [&](const std::string& grantee) {
    return access_->grants.contains({object, grantee, privilege});
  };
  return is_administrator_ || is_given(std::string(catalog::kEveryone)) ||
         std::any_of(roles_.begin(), roles_.end(), is_given);
}

}  // namespace tenon::engine
