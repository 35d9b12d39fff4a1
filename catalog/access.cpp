#include "catalog/access.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/error.h"

namespace tenon::catalog {

const Role& Access::role(std::string_view name) const {
  const auto found = roles.find(name);
  if (found == roles.end()) throw Error(SqlState::kUndefinedObject, "role \"{}\" does not exist", name);
  return found->second;
}

std::set<std::string> Access::roles_of(const std::string& name) const {
  std::set<std::string> held;
  for (std::vector<std::string> pending{name}; !pending.empty();) {
    const auto found = roles.find(pending.back());
    pending.pop_back();
    if (found == roles.end() || !held.insert(found->first).second) continue;
    pending.insert(pending.end(), found->second.member_of.begin(), found->second.member_of.end());
  }
  return held;
}

bool Access::has_users() const {
  return std::any_of(roles.begin(), roles.end(), [](const auto& entry) { return entry.second.can_log_in; });
}

}  // namespace tenon::catalog
