#include "catalog/access.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/error.h"

namespace tenon::catalog {

namespace {

std::set<std::string> reached_roles(const Access& access, const std::string& name, bool only_inherited) {
  std::set<std::string> held;
  for (std::vector<std::string> pending{name}; !pending.empty();) {
    const auto found = access.roles.find(pending.back());
    pending.pop_back();
    if (found == access.roles.end() || !held.insert(found->first).second) continue;
    const Role& role = found->second;
    if (only_inherited && !role.inherits) continue;
    pending.insert(pending.end(), role.member_of.begin(), role.member_of.end());
    pending.insert(pending.end(), role.directory_roles.begin(), role.directory_roles.end());
  }
  return held;
}

}  // namespace

const Role& Access::role(std::string_view name) const {
  const auto found = roles.find(name);
  if (found == roles.end()) throw Error(SqlState::kUndefinedObject, "role \"{}\" does not exist", name);
  return found->second;
}

std::set<std::string> Access::roles_of(const std::string& name) const { return reached_roles(*this, name, false); }

std::set<std::string> Access::inherited_by(const std::string& name) const { return reached_roles(*this, name, true); }

const Role* Access::role_with_id(int64_t id) const {
  const auto found = std::ranges::find(roles, id, [](const auto& entry) { return entry.second.id; });
  return found != roles.end() ? &found->second : nullptr;
}

std::string Access::schema_owner(const std::string& schema) const {
  const auto found = schema_owners.find(schema);
  return found != schema_owners.end() ? found->second : "";
}

std::string_view command_name(Policy::Command command) {
  constexpr std::array<std::string_view, 5> kNames{"ALL", "SELECT", "INSERT", "UPDATE", "DELETE"};
  return kNames.at(std::string_view("*rawd").find(static_cast<char>(command)));
}

bool Access::has_users() const {
  return std::any_of(roles.begin(), roles.end(), [](const auto& entry) { return entry.second.can_log_in; });
}

}  // namespace tenon::catalog
