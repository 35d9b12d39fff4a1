// The part of a Change that edits roles and grants.
#include "catalog/change.h"
#include "core/random_id.h"

namespace tenon::catalog {

namespace {

void check_role_name(const Access& access, const std::string& name) {
  if (name == kEveryone || name == "none" || name.starts_with("pg_"))
    throw Error(SqlState::kReservedName, "role name \"{}\" is reserved", name);
  if (access.roles.contains(name)) throw Error(SqlState::kDuplicateObject, "role \"{}\" already exists", name);
}

// Edits each item of a set, which may then lie elsewhere in it.
template <typename Item, typename Edit>
void edit_each(std::set<Item>& items, Edit edit) {
  for (Item item : std::exchange(items, {})) {
    edit(item);
    items.insert(std::move(item));
  }
}

}  // namespace

std::optional<std::string> use_of_role(const Contents& contents, const std::string& role) {
  const Access& access = contents.access;
  for (const auto& [owned, relation] : contents.relations) {
    if (relation->owner() == role) return fmt::format("It owns the {}.", describe(*relation));
  }
  for (const auto& [schema, owner] : access.schema_owners) {
    if (owner == role) return fmt::format("It owns the schema {}.", schema);
  }
  for (const auto& [object, grantee, privilege, column] : access.grants) {
    if (grantee != role) continue;
    return fmt::format("It has {} on {}{}{}.", privilege_name(privilege),
                       object.schema.empty() ? "the database" : object.schema, object.name.empty() ? "" : ".",
                       object.name);
  }
  for (const DefaultGrant& grant : access.default_grants) {
    if (grant.creator == role || grant.grantee == role) return "Default privileges name it.";
  }
  for (const auto& [table, security] : access.row_security) {
    for (const auto& [name, policy] : security.policies) {
      if (policy.roles.contains(role)) return fmt::format("The policy {} on {} names it.", name, table.name);
    }
  }
  for (const auto& [key, options] : access.user_mappings) {
    if (key.second == role) return fmt::format("It has a user mapping for the server {}.", key.first);
  }
  return std::nullopt;
}

void Change::add_role(Role role) {
  check_role_name(contents_.access, role.name);
  role.id = random_id();
  contents_.access.roles.emplace(role.name, role);
}

void Change::rename_role(const std::string& name, const std::string& new_name) {
  Access& access = contents_.access;
  Role renamed = access.role(name);
  check_role_name(access, new_name);
  renamed.name = new_name;
  access.roles.erase(name);
  access.roles.emplace(new_name, std::move(renamed));
  const auto follow = [&](std::string& role) { role = role == name ? new_name : role; };
  for (auto& [own_name, role] : access.roles) {
    edit_each(role.member_of, follow);
    edit_each(role.directory_roles, follow);
    if (role.settings.contains("role")) follow(role.settings.at("role"));
  }
  edit_each(access.grants, [&](Grant& grant) { follow(grant.grantee); });
  edit_each(access.default_grants, [&](DefaultGrant& grant) {
    follow(grant.creator);
    follow(grant.grantee);
  });
  for (auto& [schema, owner] : access.schema_owners) follow(owner);
  for (auto& [table, security] : access.row_security) {
    for (auto& [policy_name, policy] : security.policies) edit_each(policy.roles, follow);
  }
  for (const auto& [key, options] : std::exchange(access.user_mappings, {}))
    access.user_mappings[{key.first, key.second == name ? new_name : key.second}] = options;
  const auto relations = contents_.relations;
  for (const auto& [owned, relation] : relations) {
    if (relation->owner() != name) continue;
    Relation changed = *relation;
    changed.set_owner(new_name);
    contents_.put(std::move(changed));
  }
  rename_attached_part(contents_, {{}, Subject::Kind::kRole, name}, new_name);
}

void Change::replace_role(const Role& role) { contents_.access.roles.at(role.name) = role; }

void Change::drop_role(std::string_view name) {
  const std::string dropped = contents_.access.role(name).name;
  if (const std::optional<std::string> use = use_of_role(contents_, dropped)) {
    throw Error(SqlState::kDependentObjectsStillExist,
                "role \"{}\" cannot be dropped because some objects depend on it", dropped)
        .detail("{}", *use)
        .hint("Use REASSIGN OWNED and DROP OWNED first.");
  }
  contents_.access.roles.erase(dropped);
  contents_.comments.erase({{}, Subject::Kind::kRole, dropped});
  for (auto& [other_name, other] : contents_.access.roles) {
    other.member_of.erase(dropped);
    other.directory_roles.erase(dropped);
  }
}

void Change::set_membership(const std::string& member, const std::string& role, bool is_member) {
  Role changed = contents_.access.role(member);
  if (contents_.access.roles_of(contents_.access.role(role).name).contains(member) && is_member) {
    throw Error(SqlState::kInvalidGrantOperation, "role \"{}\" is a member of role \"{}\"", role, member);
  }
  is_member ? void(changed.member_of.insert(role)) : void(changed.member_of.erase(role));
  replace_role(changed);
}

void Change::set_grant(const Grant& grant, bool is_granted) {
  Access& access = contents_.access;
  if (grant.grantee != kEveryone) static_cast<void>(access.role(grant.grantee));
  // The object was looked up in an earlier Snapshot.
  if (!has_object(contents_, grant.object))
    throw Error(SqlState::kUndefinedObject, "the object of the grant has been dropped");
  const Relation* relation = contents_.find(grant.object);
  const bool is_of_owner =
      grant.column.empty() && grant.grantee == (relation != nullptr ? std::string(relation->owner())
                                                                    : access.schema_owner(grant.object.schema));
  if (is_of_owner) {
    const Grant own{grant.object, "", grant.privilege};
    is_granted ? void(access.given_up.erase(own)) : void(access.given_up.insert(own));
  }
  if (is_granted) return is_of_owner ? void() : void(access.grants.insert(grant));
  // As in PostgreSQL, a privilege on the whole table takes those on its columns with it.
  const auto is_revoked = [&](const Grant& held) {
    return held == grant || (grant.column.empty() && Grant{held.object, held.grantee, held.privilege} == grant);
  };
  auto next = access.grants.lower_bound(grant);
  while (next != access.grants.end() && is_revoked(*next)) next = access.grants.erase(next);
}

void Change::set_owner(const RelationName& name, const std::string& owner) {
  Access& access = contents_.access;
  if (!owner.empty()) static_cast<void>(access.role(owner));
  std::string old = access.schema_owner(name.schema);
  if (name.name.empty()) {
    owner.empty() ? void(access.schema_owners.erase(name.schema)) : void(access.schema_owners[name.schema] = owner);
  } else {
    Relation relation = *contents_.relations.at(name);
    old = relation.owner();
    relation.set_owner(owner);
    contents_.put(std::move(relation));
  }
  // As in PostgreSQL, what either has been granted becomes the owner's, and stays with the next owner.
  for (const Grant& grant : grants_on(access.grants, name)) {
    if (grant.grantee != old && grant.grantee != owner) continue;
    access.grants.erase(grant);
    if (!owner.empty()) set_grant({name, owner, grant.privilege, grant.column}, true);
  }
  if (owner.empty()) std::erase_if(access.given_up, [&](const Grant& grant) { return grant.object == name; });
  for (const RelationName& reader : contents_.index.readers_of(name)) {
    if (contents_.find(reader)->sequence() != nullptr) set_owner(reader, owner);
  }
}

}  // namespace tenon::catalog
