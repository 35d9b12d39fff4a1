// The rows that tell of roles and of the policies on them.
#include "engine/pg_catalog/rows.h"
#include "engine/pg_catalog/stored_texts.h"

namespace tenon::engine::pg_rows {
namespace {

// The catalog's owner is no stored role. Of a role that is not the user's, only the name is told.
catalog::Role role_named(const Objects& objects, const std::string& name) {
  if (name == catalog::kCatalogOwnerName) return {.name = name, .is_administrator = true};
  catalog::Role role = objects.contents().access.role(name);
  if (objects.rights().may_become(name)) return role;
  return {.name = name, .can_log_in = role.can_log_in, .is_administrator = role.is_administrator};
}

Cell settings_of(const catalog::Role& role) {
  std::vector<std::string> items;
  items.reserve(role.settings.size());
  for (const auto& [name, value] : role.settings) items.push_back(fmt::format("{}={}", name, value));
  return text_array(items);
}

// Each as the role and its member.
std::vector<std::pair<Oid, Oid>> visible_memberships(const Objects& objects) {
  std::vector<std::pair<Oid, Oid>> pairs;
  for (const auto& [name, oid] : objects.roles().entries()) {
    const catalog::Role member = role_named(objects, name);
    for (const std::string& held : member.member_of) {
      if (const Oid role = objects.roles().oid_of(held)) pairs.emplace_back(role, oid);
    }
  }
  return pairs;
}

// A policy's conditions tell of the rows that it hides, so only its table's owner sees it.
template <typename Add>
void for_each_policy(Objects& objects, Add add) {
  for (const auto& [table, security] : objects.contents().access.row_security) {
    const Oid oid = objects.listing().oid_of(table);
    if (oid == 0 || !objects.names().may_see_behind(objects.classes().at(oid).located())) continue;
    const auto text = [&](const catalog::PolicyExpression& given) {
      return given.sql.empty()
                 ? Cell(nullptr)
                 : Cell(fmt::format("({})", shown_expression(objects, given.sql, given.search_path, given.reads)));
    };
    for (const auto& entry : security.policies)
      add(table, entry.second, text(entry.second.visible), text(entry.second.check));
  }
}

}  // namespace

CellRows roles(Objects& objects) {
  CellRows rows;
  for (const auto& [name, oid] : objects.roles().entries()) {
    const catalog::Role role = role_named(objects, name);
    rows.push_back({name, role.is_administrator, role.inherits, role.can_log_in, role.connection_limit,
                    role.bypasses_policies, settings_of(role), oid});
  }
  return rows;
}

// With the catalog's owner, for clients join a table's owner to this.
CellRows users(Objects& objects) {
  CellRows rows;
  for (const auto& [name, oid] : objects.roles().entries()) {
    const catalog::Role role = role_named(objects, name);
    if (role.can_log_in || oid == kCatalogOwnerOid)
      rows.push_back({name, oid, role.is_administrator, role.bypasses_policies, settings_of(role)});
  }
  return rows;
}

CellRows groups(Objects& objects) {
  std::map<Oid, std::vector<int64_t>> members;
  for (const auto& [role, member] : visible_memberships(objects)) members[role].push_back(member);
  CellRows rows;
  for (const auto& [name, oid] : objects.roles().entries()) {
    if (!role_named(objects, name).can_log_in) rows.push_back({name, oid, number_array(members[oid], TypeId::kOid)});
  }
  return rows;
}

CellRows memberships(Objects& objects) {
  CellRows rows;
  for (const auto& [role, member] : visible_memberships(objects)) rows.push_back({role, member});
  return rows;
}

CellRows role_settings(Objects& objects) {
  CellRows rows;
  for (const auto& [name, oid] : objects.roles().entries()) {
    if (Cell settings = settings_of(role_named(objects, name)); !settings.is_null())
      rows.push_back({oid, std::move(settings)});
  }
  return rows;
}

CellRows policies(Objects& objects) {
  CellRows rows;
  for_each_policy(objects, [&](const catalog::RelationName& table, const catalog::Policy& policy, const Cell& visible,
                               const Cell& check) {
    std::vector<int64_t> roles;
    for (const std::string& role : policy.roles)
      roles.push_back(role == catalog::kEveryone ? 0 : OidTable(objects.roles()).add(role));
    rows.push_back({part_oid(table, policy.name), policy.name, objects.listing().oid_of(table),
                    static_cast<char>(policy.command), policy.is_permissive, number_array(roles, TypeId::kOid), visible,
                    check});
  });
  return rows;
}

CellRows named_policies(Objects& objects) {
  CellRows rows;
  for_each_policy(objects, [&](const catalog::RelationName& table, const catalog::Policy& policy, const Cell& visible,
                               const Cell& check) {
    rows.push_back({table.schema, table.name, policy.name, policy.is_permissive ? "PERMISSIVE" : "RESTRICTIVE",
                    text_array(std::vector(policy.roles.begin(), policy.roles.end())),
                    catalog::command_name(policy.command), visible, check});
  });
  return rows;
}

}  // namespace tenon::engine::pg_rows
