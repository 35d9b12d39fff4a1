// Roles, grants, policies and comments in the catalog's file.
#include <fmt/format.h>

#include "cache/record.h"
#include "catalog/catalog_file.h"
#include "core/parse.h"

namespace tenon::catalog {
namespace {

using connectors::sqlite::Statement;
using Fields = std::vector<std::string>;

std::optional<Privilege> privilege_named(std::string_view name) {
  const auto* found = std::ranges::find(kPrivilegeNames, name);
  if (found == kPrivilegeNames.end()) return std::nullopt;
  return static_cast<Privilege>(found - kPrivilegeNames.begin());
}

std::string flag_text(bool flag) { return flag ? "1" : "0"; }

std::string record_of(const PolicyExpression& expression) {
  Fields fields{expression.sql, cache::make_record(expression.search_path)};
  for (const RelationName& read : expression.reads) fields.insert(fields.end(), {read.schema, read.name});
  return cache::make_record(fields);
}

bool read_expression(std::string_view record, PolicyExpression& expression) {
  const Fields fields = cache::read_record(record);
  if (fields.empty() || fields.size() % 2 != 0 || cache::make_record(fields) != record) return false;
  expression = {fields[0], cache::read_record(fields[1])};
  for (size_t i = 2; i < fields.size(); i += 2) expression.reads.push_back({fields[i], fields[i + 1]});
  return true;
}

// A row of one of the tables, with the table's name and columns as the key.
using PolicyRows = std::set<std::pair<std::string_view, Fields>>;

PolicyRows policy_rows(const Access& access) {
  PolicyRows rows;
  const auto add = [&](std::string_view table, Fields fields) { rows.emplace(table, std::move(fields)); };
  constexpr std::string_view kRoleOptions = "role_options (role, name, value)";
  for (const auto& [name, role] : access.roles) {
    if (role.bypasses_policies) add(kRoleOptions, {name, "bypassrls", ""});
    if (!role.inherits) add(kRoleOptions, {name, "noinherit", ""});
    if (role.connection_limit >= 0)
      add(kRoleOptions, {name, "connection_limit", std::to_string(role.connection_limit)});
    if (role.is_from_directory) add(kRoleOptions, {name, "from_directory", ""});
    for (const std::string& held : role.directory_roles) add(kRoleOptions, {name, "directory_role", held});
    for (const auto& [setting, value] : role.settings) add("role_settings (role, name, value)", {name, setting, value});
  }
  for (const auto& [object, grantee, privilege, column] : access.grants) {
    if (column.empty()) continue;
    add("column_grants (schema, relation, grantee, privilege, name)",
        {object.schema, object.name, grantee, std::string(privilege_name(privilege)), column});
  }
  for (const Grant& grant : access.given_up) {
    add("owner_revocations (schema, relation, privilege)",
        {grant.object.schema, grant.object.name, std::string(privilege_name(grant.privilege))});
  }
  for (const auto& [creator, schema, on, grantee, privilege] : access.default_grants) {
    add("default_grants (creator, schema, kind, grantee, privilege)",
        {creator, schema, std::string(1, static_cast<char>(on)), grantee, std::string(privilege_name(privilege))});
  }
  for (const auto& [schema, owner] : access.schema_owners) add("schema_owners (schema, owner)", {schema, owner});
  for (const auto& [table, security] : access.row_security) {
    add("row_security (schema, relation, enabled, forced)",
        {table.schema, table.name, flag_text(security.is_enabled), flag_text(security.is_forced)});
    for (const auto& [name, policy] : security.policies) {
      add("policies (schema, relation, name, permissive, command, roles, visible, with_check)",
          {table.schema, table.name, name, flag_text(policy.is_permissive),
           std::string(1, static_cast<char>(policy.command)),
           cache::make_record({policy.roles.begin(), policy.roles.end()}), record_of(policy.visible),
           record_of(policy.check)});
    }
  }
  for (const auto& [key, options] : access.user_mappings) {
    Fields fields;
    for (const auto& [name, value] : options) fields.insert(fields.end(), {name, value});
    add("user_mappings (server, role, options)", {key.first, key.second, cache::make_record(fields)});
  }
  return rows;
}

// False for an option that there is not.
bool read_role_option(Role& role, std::string_view name, const std::string& value) {
  int64_t limit = 0;
  if (name == "bypassrls") {
    role.bypasses_policies = true;
  } else if (name == "noinherit") {
    role.inherits = false;
  } else if (name == "from_directory") {
    role.is_from_directory = true;
  } else if (name == "directory_role") {
    role.directory_roles.insert(value);
  } else if (name == "connection_limit" && parse_integer(value, limit) == Parsed::kOk) {
    role.connection_limit = static_cast<int32_t>(limit);
  } else {
    return false;
  }
  return true;
}

}  // namespace

Access CatalogFile::load_access() {
  Access access{.grants = {}};
  for (Statement row(database_, "SELECT name, id, login, administrator, verifier FROM roles"); row.step();) {
    access.roles[row.string(0)] = {row.string(0), row.integer(1), row.integer(2) != 0, row.integer(3) != 0,
                                   row.string(4)};
  }
  for (Statement row(database_, "SELECT member, role FROM memberships"); row.step();) {
    const auto member = access.roles.find(row.text(0));
    if (member == access.roles.end()) throw damaged();
    member->second.member_of.insert(row.string(1));
  }
  for (Statement row(database_, "SELECT schema, relation, grantee, privilege FROM grants"); row.step();) {
    const std::optional<Privilege> privilege = privilege_named(row.text(3));
    if (!privilege) throw damaged();
    access.grants.insert({{row.string(0), row.string(1)}, row.string(2), *privilege});
  }
  if (version() >= kPolicyVersion) load_policies(access);
  return access;
}

void CatalogFile::save_access(const Access& before, const Access& after) {
  const bool grants_writes =
      std::ranges::any_of(after.grants, [](const Grant& grant) { return grant.privilege > Privilege::kCreate; });
  raise_to(grants_writes ? kStoreVersion : kAccessVersion);
  visit_differing(before.roles, after.roles,
                  [&](const Role& role) { run("DELETE FROM roles WHERE name = ?", role.name); });
  visit_differing(after.roles, before.roles, [&](const Role& role) {
    run("INSERT INTO roles VALUES (?, ?, ?, ?, ?)", role.name, role.id, int64_t{role.can_log_in},
        int64_t{role.is_administrator}, role.verifier);
    for (const std::string& held : role.member_of) run("INSERT INTO memberships VALUES (?, ?)", role.name, held);
  });
  const auto run_for_missing = [&](const Access& from, const Access& other, const std::string& sql) {
    for (const Grant& grant : from.grants) {
      if (!grant.column.empty() || other.grants.contains(grant)) continue;
      run(sql, grant.object.schema, grant.object.name, grant.grantee, privilege_name(grant.privilege));
    }
  };
  run_for_missing(before, after, "DELETE FROM grants WHERE (schema, relation, grantee, privilege) = (?, ?, ?, ?)");
  run_for_missing(after, before, "INSERT INTO grants VALUES (?, ?, ?, ?)");
  save_policies(before, after);
}

void CatalogFile::load_policies(Access& access) {
  const auto require = [&](bool is_sound) { is_sound ? void() : throw damaged(); };
  const auto privilege = [&](std::string_view name) {
    require(privilege_named(name).has_value());
    return *privilege_named(name);
  };
  const auto letter = [&](std::string_view text, std::string_view known) {
    require(text.size() == 1 && known.find(text) != std::string_view::npos);
    return text[0];
  };
  const auto role = [&](const std::string& name) -> Role& {
    require(access.roles.contains(name));
    return access.roles.at(name);
  };
  for (Statement row(database_, "SELECT * FROM role_options"); row.step();)
    require(read_role_option(role(row.string(0)), row.text(1), row.string(2)));
  for (Statement row(database_, "SELECT * FROM role_settings"); row.step();)
    role(row.string(0)).settings[row.string(1)] = row.text(2);
  for (Statement row(database_, "SELECT * FROM column_grants"); row.step();)
    access.grants.insert({{row.string(0), row.string(1)}, row.string(2), privilege(row.text(3)), row.string(4)});
  for (Statement row(database_, "SELECT * FROM owner_revocations"); row.step();)
    access.given_up.insert({{row.string(0), row.string(1)}, "", privilege(row.text(2))});
  for (Statement row(database_, "SELECT * FROM default_grants"); row.step();) {
    access.default_grants.insert({row.string(0), row.string(1),
                                  static_cast<DefaultGrant::On>(letter(row.text(2), "rSn")), row.string(3),
                                  privilege(row.text(4))});
  }
  for (Statement row(database_, "SELECT * FROM schema_owners"); row.step();)
    access.schema_owners[row.string(0)] = row.text(1);
  for (Statement row(database_, "SELECT * FROM row_security"); row.step();)
    access.row_security[{row.string(0), row.string(1)}] = {row.text(2) != "0", row.text(3) != "0"};
  for (Statement row(database_, "SELECT * FROM policies"); row.step();) {
    const Fields roles = cache::read_record(row.text(5));
    Policy policy{row.string(2),
                  row.text(3) == "1",
                  static_cast<Policy::Command>(letter(row.text(4), "*rawd")),
                  {roles.begin(), roles.end()}};
    require(!roles.empty() && read_expression(row.text(6), policy.visible) &&
            read_expression(row.text(7), policy.check));
    access.row_security[{row.string(0), row.string(1)}].policies[row.string(2)] = std::move(policy);
  }
  for (Statement row(database_, "SELECT * FROM user_mappings"); row.step();) {
    connectors::Options& options = access.user_mappings[{row.string(0), row.string(1)}];
    const Fields fields = cache::read_record(row.text(2));
    for (size_t i = 0; i + 1 < fields.size(); i += 2) options[fields[i]] = fields[i + 1];
  }
}

void CatalogFile::save_policies(const Access& before, const Access& after) {
  const PolicyRows old_rows = policy_rows(before);
  const PolicyRows new_rows = policy_rows(after);
  if (old_rows == new_rows) return;
  raise_to(kPolicyVersion);
  for (const bool adds : {false, true}) {
    for (const auto& row : adds ? new_rows : old_rows) {
      if ((adds ? old_rows : new_rows).contains(row)) continue;
      const auto& [table, fields] = row;
      const size_t blank = table.find(' ');
      const std::string marks = fmt::format("({})", fmt::join(std::string(fields.size(), '?'), ", "));
      Statement change(database_, adds ? fmt::format("INSERT INTO {} VALUES {}", table, marks)
                                       : fmt::format("DELETE FROM {} WHERE{} = {}", table.substr(0, blank),
                                                     table.substr(blank), marks));
      for (const std::string& field : fields) change.bind(field);
      change.step();
    }
  }
}

void CatalogFile::load_comments(Contents& contents) {
  for (Statement row(database_, "SELECT * FROM comments"); row.step();) {
    if (row.integer(2) < 0 || row.integer(2) > static_cast<int64_t>(Subject::Kind::kDatabase)) throw damaged();
    contents.put(Comment{{{row.string(0), row.string(1)}, static_cast<Subject::Kind>(row.integer(2)), row.string(3)},
                         row.string(4),
                         row.integer(5) != 0});
  }
}

void CatalogFile::save_comments(const Contents& before, const Contents& after) {
  if (before.comments.size() == 0 && after.comments.size() > 0) raise_to(kPolicyVersion);
  before.comments.for_each_differing(after.comments, [&](const Comment& comment) {
    const auto& [object, kind, part] = comment.subject;
    run("DELETE FROM comments WHERE (schema, name, kind, part) = (?, ?, ?, ?)", object.schema, object.name,
        static_cast<int64_t>(kind), part);
  });
  after.comments.for_each_differing(before.comments, [&](const Comment& comment) {
    const auto& [object, kind, part] = comment.subject;
    run("INSERT INTO comments VALUES (?, ?, ?, ?, ?, ?)", object.schema, object.name, static_cast<int64_t>(kind), part,
        comment.text, int64_t{comment.is_imported});
  });
}

}  // namespace tenon::catalog
