// The part of a Change that edits roles and grants.
#include "catalog/change.h"
#include "core/random_id.h"

namespace tenon::catalog {

void Change::add_role(Role role) {
  if (role.name == kEveryone || role.name.starts_with("pg_")) {
    throw Error(SqlState::kReservedName, "role name \"{}\" is reserved", role.name);
  }
  role.id = random_id();
  if (!contents_.access.roles.emplace(role.name, role).second) {
    throw Error(SqlState::kDuplicateObject, "role \"{}\" already exists", role.name);
  }
}

void Change::replace_role(const Role& role) { contents_.access.roles.at(role.name) = role; }

void Change::drop_role(std::string_view name) {
  const std::string dropped = contents_.access.role(name).name;
  const auto refusal = [&] {
    return Error(SqlState::kDependentObjectsStillExist,
                 "role \"{}\" cannot be dropped because some objects depend on it", dropped);
  };
  for (const auto& [owned, relation] : contents_.relations) {
    if (relation->owner() != dropped) continue;
    throw refusal().detail("It owns the {}.", describe(*relation)).hint("Drop it, or use ALTER ... OWNER TO.");
  }
  for (const auto& [object, grantee, privilege] : contents_.access.grants) {
    if (grantee != dropped) continue;
    throw refusal()
        .detail("It has {} on {}{}{}.", privilege_name(privilege), object.schema, object.name.empty() ? "" : ".",
                object.name)
        .hint("Use REVOKE first.");
  }
  contents_.access.roles.erase(dropped);
  for (auto& entry : contents_.access.roles) entry.second.member_of.erase(dropped);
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
  if (grant.grantee != kEveryone) static_cast<void>(contents_.access.role(grant.grantee));
  // The object was looked up in an earlier Snapshot.
  if (!contents_.schemas.contains(grant.object.schema) ||
      (!grant.object.name.empty() && !contents_.relations.contains(grant.object))) {
    throw Error(SqlState::kUndefinedObject, "the object of the grant has been dropped");
  }
  is_granted ? void(contents_.access.grants.insert(grant)) : void(contents_.access.grants.erase(grant));
}

void Change::set_owner(const RelationName& name, const std::string& owner) {
  const Relation* known = contents_.find(name);
  if (known == nullptr || known->foreign() != nullptr)
    throw Error(SqlState::kWrongObjectType, "\"{}\" is not a view, a table or a sequence", name.name);
  Relation relation = *known;
  const std::string& role = contents_.access.role(owner).name;
  if (auto* view = std::get_if<View>(&relation.definition)) view->owner = role;
  if (auto* sequence = std::get_if<Sequence>(&relation.definition)) sequence->owner = role;
  if (auto* table = std::get_if<Table>(&relation.definition))
    (table->materialization ? table->materialization->query.owner : table->owner) = role;
  contents_.put(std::move(relation));
  for (const RelationName& reader : contents_.index.readers_of(name)) {
    if (contents_.find(reader)->sequence() != nullptr) set_owner(reader, owner);
  }
}

}  // namespace tenon::catalog
