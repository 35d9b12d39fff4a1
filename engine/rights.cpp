#include "engine/rights.h"

#include <algorithm>

namespace tenon::engine {

namespace {

// Where a table lies is no concern of those who may not read it.
std::string_view kind_in_refusal(const catalog::Relation& relation) {
  return relation.foreign() != nullptr ? "table" : relation.kind();
}

Error denied(const catalog::Relation& relation) {
  return {SqlState::kInsufficientPrivilege, "permission denied for {} {}", kind_in_refusal(relation),
          relation.name.name};
}

}  // namespace

Rights::Rights(const catalog::Access& access, const catalog::Role* role)
    : access_(&access),
      role_(role != nullptr ? role->name : ""),
      is_administrator_(role == nullptr || role->is_administrator),
      bypasses_policies_(is_administrator_ || role->bypasses_policies),
      roles_(access.inherited_by(role_)) {}

const catalog::Role* role_of_login(const catalog::Access& access, const Login& login) {
  if (!login.role_id) return nullptr;
  const auto named = access.roles.find(login.user);
  if (named != access.roles.end() && named->second.id == *login.role_id) return &named->second;
  if (const catalog::Role* renamed = access.role_with_id(*login.role_id)) return renamed;
  throw Error(SqlState::kInvalidAuthorization, "role \"{}\" has been dropped", login.user);
}

Rights Rights::of_login(const catalog::Access& access, const Login& login, const std::string& role) {
  Rights own(access, role_of_login(access, login));
  if (role.empty()) return own;
  if (!access.roles.contains(role) || !own.may_become(role))
    throw Error(SqlState::kInsufficientPrivilege, "permission denied to set role \"{}\"", role);
  return of_role(access, role);
}

Rights Rights::of_role(const catalog::Access& access, const std::string& role) {
  return {access, role.empty() ? nullptr : &access.role(role)};
}

bool Rights::may_become(const std::string& role) const {
  return is_administrator_ || access_->roles_of(role_).contains(role);
}

void Rights::require_member(const std::string& role) const {
  if (!role.empty()) static_cast<void>(access_->role(role));
  if (!may_become(role))
    throw Error(SqlState::kInsufficientPrivilege, "must be member of role \"{}\"",
                role.empty() ? catalog::kCatalogOwnerName : role);
}

void Rights::require_schema_owner(const std::string& schema) const {
  if (!owns_schema(schema)) throw Error(SqlState::kInsufficientPrivilege, "must be owner of schema {}", schema);
}

void Rights::require_administrator(std::string_view action) const {
  if (!is_administrator_) throw only_for_administrators(action);
}

Error only_for_administrators(std::string_view action) {
  return {SqlState::kInsufficientPrivilege, "permission denied: only an administrator can {}", action};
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

sql::ColumnRights Rights::column_rights(const catalog::Relation& relation, catalog::Privilege privilege) const {
  if (may(relation, privilege)) return {};
  sql::ColumnRights rights{denied(relation)};
  for (const catalog::Grant& grant : catalog::grants_on(access_->grants, relation.name)) {
    if (grant.privilege == privilege && is_among(grant.grantee)) rights.columns.insert(grant.column);
  }
  return rights;
}

bool Rights::may_on_any_column(const catalog::Relation& relation, catalog::Privilege privilege) const {
  const sql::ColumnRights rights = column_rights(relation, privilege);
  return !rights.refusal || !rights.columns.empty();
}

bool Rights::may_see(const catalog::Relation& relation) const {
  return owns(relation) || std::ranges::any_of(catalog::grants_on(access_->grants, relation.name),
                                               [&](const catalog::Grant& grant) { return is_among(grant.grantee); });
}

void Rights::require(const catalog::Relation& relation, catalog::Privilege privilege) const {
  if (!may(relation, privilege)) throw denied(relation);
}

void Rights::require_on_any_column(const catalog::Relation& relation, catalog::Privilege privilege) const {
  if (!may_on_any_column(relation, privilege)) throw denied(relation);
}

bool Rights::is_bound_by_policies(const catalog::Relation& relation) const {
  const auto security = access_->row_security.find(relation.name);
  return !bypasses_policies_ && security != access_->row_security.end() && security->second.is_enabled &&
         (security->second.is_forced || !owns(relation));
}

bool Rights::would_pass_policies(const catalog::Relation& view, const catalog::Contents& contents) const {
  if (view.table() == nullptr || view.query() == nullptr || access_->row_security.empty() || owns(view)) return false;
  if (const auto own = access_->row_security.find(view.name);
      own != access_->row_security.end() && own->second.is_enabled)
    return false;
  std::set<catalog::RelationName> seen;
  for (std::vector<catalog::RelationName> pending = view.query()->reads; !pending.empty();) {
    const catalog::Relation* below = seen.insert(pending.back()).second ? contents.find(pending.back()) : nullptr;
    pending.pop_back();
    if (below == nullptr) continue;
    if (is_bound_by_policies(*below)) return true;
    if (below->query() != nullptr) std::ranges::copy(below->query()->reads, std::back_inserter(pending));
  }
  return false;
}

std::shared_ptr<const sql::RowPolicies> Rights::policies_on(const catalog::Relation& relation) const {
  if (!is_bound_by_policies(relation)) return nullptr;
  sql::RowPolicies found{relation.name, role_};
  for (const auto& [name, policy] : access_->row_security.at(relation.name).policies) {
    if (std::ranges::any_of(policy.roles, std::bind_front(&Rights::is_among, this))) found.policies.push_back(policy);
  }
  return std::make_shared<const sql::RowPolicies>(std::move(found));
}

bool Rights::holds(const catalog::RelationName& object, catalog::Privilege privilege, bool is_owner) const {
  const auto is_given = [&](const std::string& grantee) {
    return access_->grants.contains({object, grantee, privilege});
  };
  return is_administrator_ || (is_owner && !access_->given_up.contains({object, "", privilege})) ||
         is_given(std::string(catalog::kEveryone)) || std::ranges::any_of(roles_, is_given);
}

}  // namespace tenon::engine
