// Roles, and what each may do: their grants, the policies on rows, and their logins to servers.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "source/options.h"

namespace tenon::catalog {

// As a grantee, it stands for every role.
inline constexpr std::string_view kEveryone = "public";
// In SQL, the name of whoever can open the catalog's file. It owns all that no role does, and is stored as "".
inline constexpr std::string_view kCatalogOwnerName = "pg_database_owner";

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
  bool bypasses_policies = false;  // its members do not inherit this either
  bool inherits = true;            // or else it has the rights of its roles only after SET ROLE
  int32_t connection_limit = -1;   // -1 for none
  std::map<std::string, std::string> settings;
  bool is_from_directory = false;         // a login by LDAP has made it
  std::set<std::string> directory_roles;  // that its groups gave it at its last login by LDAP

  bool operator==(const Role&) const = default;
};

// kUsage is on a schema or a sequence, kCreate on a schema or the database, and the others on a relation.
enum class Privilege : uint8_t { kSelect, kUsage, kCreate, kInsert, kUpdate, kDelete, kTruncate };
inline constexpr std::array<std::string_view, 7> kPrivilegeNames{"SELECT", "USAGE",  "CREATE",  "INSERT",
                                                                 "UPDATE", "DELETE", "TRUNCATE"};

struct Grant {
  RelationName object;  // with an empty name for a schema, and wholly empty for the database
  std::string grantee;
  Privilege privilege;
  std::string column;  // empty for the whole object

  auto operator<=>(const Grant&) const = default;
};

// What ALTER DEFAULT PRIVILEGES has promised on the objects that a role will make.
struct DefaultGrant {
  // PostgreSQL's letters.
  enum class On : char { kTables = 'r', kSequences = 'S', kSchemas = 'n' };

  std::string creator;  // empty for the catalog's owner
  std::string schema;   // empty for any
  On on;
  std::string grantee;
  Privilege privilege;

  auto operator<=>(const DefaultGrant&) const = default;
};

struct PolicyExpression {
  std::string sql;                       // empty for none
  std::vector<std::string> search_path;  // for the names in `sql`
  std::vector<RelationName> reads;       // that its subqueries name

  bool operator==(const PolicyExpression&) const = default;
};

struct Policy {
  // PostgreSQL's letters.
  enum class Command : char { kAll = '*', kSelect = 'r', kInsert = 'a', kUpdate = 'w', kDelete = 'd' };

  std::string name;
  bool is_permissive = true;
  Command command = Command::kAll;
  std::set<std::string> roles{std::string(kEveryone)};
  PolicyExpression visible;  // USING
  PolicyExpression check;    // WITH CHECK

  bool operator==(const Policy&) const = default;
};

struct RowSecurity {
  bool is_enabled = false;
  bool is_forced = false;  // on the table's owner too
  std::map<std::string, Policy> policies;

  bool operator==(const RowSecurity&) const = default;
};

struct Access {
  std::map<std::string, Role, std::less<>> roles;
  std::set<Grant> grants{{{"public", ""}, std::string(kEveryone), Privilege::kUsage}};
  // What an owner has revoked from itself. These have no grantee.
  std::set<Grant> given_up;
  std::set<DefaultGrant> default_grants;
  std::map<std::string, std::string> schema_owners;  // of those that a role owns
  std::map<RelationName, RowSecurity> row_security;
  // By server and role, which may be kEveryone. The options take the place of the server's own login.
  std::map<std::pair<std::string, std::string>, connectors::Options> user_mappings;

  // Throws 42704 where there is none.
  [[nodiscard]] const Role& role(std::string_view name) const;
  // The role itself, and those that it is a member of, directly or not.
  [[nodiscard]] std::set<std::string> roles_of(const std::string& name) const;
  // Those of them whose rights it has without SET ROLE.
  [[nodiscard]] std::set<std::string> inherited_by(const std::string& name) const;
  // Null where there is none.
  [[nodiscard]] const Role* role_with_id(int64_t id) const;
  [[nodiscard]] bool has_users() const;
  // Empty for the catalog's owner.
  [[nodiscard]] std::string schema_owner(const std::string& schema) const;

  bool operator==(const Access&) const = default;
};

[[nodiscard]] inline std::string_view privilege_name(Privilege privilege) {
  return kPrivilegeNames[static_cast<size_t>(privilege)];
}

// As in SQL: "ALL".
[[nodiscard]] std::string_view command_name(Policy::Command command);

}  // namespace tenon::catalog
