// Roles, and what has been granted to them.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace tenon::catalog {

// As a grantee, it stands for every role.
inline constexpr std::string_view kEveryone = "public";

struct RelationName {
  std::string schema;
  std::string name;

  auto operator<=>(const RelationName&) const = default;
};

// A role that can log in is a user. Names of roles match exactly.
struct Role {
  std::string name;
  int64_t id = 0;  // tells it from a dropped role of the same name
  bool can_log_in = false;
  bool is_administrator = false;  // its members do not inherit this
  std::string verifier;           // of its password; empty for none
  std::set<std::string> member_of;

  bool operator==(const Role&) const = default;
};

// kUsage is on a schema or a sequence, kCreate on a schema, and the others on a relation.
enum class Privilege : uint8_t { kSelect, kUsage, kCreate, kInsert, kUpdate, kDelete, kTruncate };
inline constexpr std::array<std::string_view, 7> kPrivilegeNames{"SELECT", "USAGE",  "CREATE",  "INSERT",
                                                                 "UPDATE", "DELETE", "TRUNCATE"};

struct Grant {
  RelationName object;  // with an empty name for a schema
  std::string grantee;
  Privilege privilege;

  auto operator<=>(const Grant&) const = default;
};

struct Access {
  std::map<std::string, Role, std::less<>> roles;
  std::set<Grant> grants{{{"public", ""}, std::string(kEveryone), Privilege::kUsage}};

  // Throws 42704 where there is none.
  [[nodiscard]] const Role& role(std::string_view name) const;
  // The role itself, and those that it is a member of, directly or not.
  [[nodiscard]] std::set<std::string> roles_of(const std::string& name) const;
  [[nodiscard]] bool has_users() const;

  bool operator==(const Access&) const = default;
};

[[nodiscard]] inline std::string_view privilege_name(Privilege privilege) {
  return kPrivilegeNames[static_cast<size_t>(privilege)];
}

}  // namespace tenon::catalog
