// The statements on roles and their rights.
#pragma once

#include "catalog/change.h"
#include "sql/qualified_name.h"

namespace tenon::sql {

// CREATE ROLE or ALTER ROLE.
struct DefineRole {
  std::string name;
  bool creates = false;
  std::optional<bool> can_log_in;
  std::optional<bool> is_administrator;
  std::optional<bool> bypasses_policies;
  std::optional<bool> inherits;
  std::optional<int32_t> connection_limit;
  std::optional<std::string> password;  // empty for none
  std::vector<std::string> member_of;
};

// ALTER ROLE … SET or RESET.
struct SetForRole {
  std::string role;
  std::string name;                  // empty for all
  std::optional<std::string> value;  // nothing to remove it
};

struct DropRoles {
  std::vector<std::string> names;
  bool if_exists = false;
};

// REASSIGN OWNED, or DROP OWNED where there is no heir.
struct Disown {
  std::vector<std::string> roles;
  std::optional<std::string> heir;  // empty for the catalog's owner
  catalog::Dependents dependents = catalog::Dependents::kRestrict;
};

// Each is a REVOKE unless `grants`.
struct GrantRoles {
  bool grants = true;
  std::vector<std::string> roles;
  std::vector<std::string> members;
};

struct GrantPrivileges {
  enum class On : uint8_t { kRelations, kRelationsInSchemas, kSchemas, kDatabase };
  struct Item {
    catalog::Privilege privilege;
    std::string column;  // empty for the whole object
  };

  bool grants = true;
  On on;
  std::vector<QualifiedName> objects;
  std::vector<Item> privileges;
  std::vector<std::string> grantees;
  bool of_sequences = false;
  bool is_all = false;
};

// ALTER DEFAULT PRIVILEGES.
struct GrantDefaults {
  std::vector<std::string> creators;  // none for the current role
  std::vector<std::string> schemas;   // none for any
  GrantPrivileges grant;
};

struct SetSchemaOwner {
  std::string schema;
  std::string role;
};

// CREATE POLICY or ALTER POLICY. What is not given is left empty.
struct DefinePolicy {
  QualifiedName table;
  catalog::Policy policy;
  bool creates = false;
};

struct DropPolicy {
  QualifiedName table;
  std::string name;
  bool if_exists = false;
};

// CREATE, ALTER or DROP USER MAPPING.
struct DefineMapping {
  enum class Action : uint8_t { kCreate, kAlter, kDrop };
  Action action;
  std::string server;
  std::string role;
  catalog::OptionEdit options;
  bool may_skip = false;  // IF EXISTS, or IF NOT EXISTS
};

}  // namespace tenon::sql
