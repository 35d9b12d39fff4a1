#include "engine/policies.h"

#include "engine/definitions.h"

namespace tenon::engine {
namespace {

void require_securable(const Located& table) {
  if (table.table() == nullptr && table.relation->foreign() == nullptr)
    throw Error(SqlState::kWrongObjectType, "\"{}\" is not a table", table.name.name);
  if (table.is_temporary) throw not_supported("row-level security on what lasts only as long as this session");
}

Error missing_policy(const std::string& name, const Located& table) {
  return {SqlState::kUndefinedObject, "policy \"{}\" for table \"{}\" does not exist", name, table.name.name};
}

void require_free_policy_name(const catalog::Contents& contents, const std::string& name, const Located& table) {
  if (contents.has({table.name, catalog::Subject::Kind::kPolicy, name}))
    throw Error(SqlState::kDuplicateObject, "policy \"{}\" for table \"{}\" already exists", name, table.name.name);
}

catalog::Policy stored_policy(NameLookup& names, const std::string& name, const Located& table) {
  const catalog::Contents& contents = names.catalog().contents();
  if (!contents.has({table.name, catalog::Subject::Kind::kPolicy, name})) throw missing_policy(name, table);
  return contents.access.row_security.at(table.name).policies.at(name);
}

catalog::PolicyExpression checked_policy(NameLookup& names, const std::string& sql, const Located& table) {
  catalog::PolicyExpression expression =
      sql::check_policy(sql, {table.name, names.columns_of(table)}, names.bind_options());
  std::erase_if(expression.reads, [](const catalog::RelationName& read) { return is_system_schema(read.schema); });
  for (const catalog::RelationName& read : expression.reads) {
    if (names.temporary().find(read) != nullptr) throw not_supported("a temporary table or view in a policy");
  }
  return expression;
}

}  // namespace

std::string define(NameLookup& names, const sql::DefinePolicy& request) {
  using enum catalog::Policy::Command;
  const catalog::Policy& given = request.policy;
  const Located table = locate_to_alter(names, request.table, false).value();
  require_securable(table);
  if (request.creates) require_free_policy_name(names.catalog().contents(), given.name, table);
  catalog::Policy policy = request.creates ? given : stored_policy(names, given.name, table);
  if (!given.check.sql.empty() && (policy.command == kSelect || policy.command == kDelete))
    throw Error(SqlState::kSyntaxError, "WITH CHECK cannot be applied to SELECT or DELETE");
  if (!given.visible.sql.empty() && policy.command == kInsert)
    throw Error(SqlState::kSyntaxError, "only WITH CHECK expression allowed for INSERT");
  const std::string everyone(catalog::kEveryone);
  if (!given.roles.empty()) policy.roles = given.roles.contains(everyone) ? std::set{everyone} : given.roles;
  for (const std::string& role : policy.roles) {
    if (role != everyone) static_cast<void>(names.rights().access().role(role));
  }
  if (!given.visible.sql.empty()) policy.visible = checked_policy(names, given.visible.sql, table);
  if (!given.check.sql.empty()) policy.check = checked_policy(names, given.check.sql, table);
  names.change(false, [&](catalog::Contents& contents) {
    contents.access.row_security[table.name].policies[policy.name] = policy;
  });
  return request.creates ? "CREATE POLICY" : "ALTER POLICY";
}

std::string define(NameLookup& names, const sql::DropPolicy& request) {
  const std::optional<Located> table = locate_to_alter(names, request.table, request.if_exists);
  if (!table) return "DROP POLICY";
  if (names.contents_of(*table).has({table->name, catalog::Subject::Kind::kPolicy, request.name})) {
    names.change(false,
                 [&](catalog::Contents& contents) { catalog::erase_policy(contents, table->name, request.name); });
  } else {
    const Error error = missing_policy(request.name, *table);
    request.if_exists ? names.session().notices.push_back(error.message() + ", skipping") : throw error;
  }
  return "DROP POLICY";
}

void rename_policy(NameLookup& names, const sql::Rename& request) {
  const std::optional<Located> table = locate_to_alter(names, request.name, request.if_exists);
  if (!table) return;
  catalog::Policy policy = stored_policy(names, request.policy, *table);
  policy.name = request.new_name;
  names.change(false, [&](catalog::Contents& contents) {
    require_free_policy_name(contents, policy.name, *table);
    contents.access.row_security[table->name].policies[policy.name] = policy;
    catalog::rename_attached_part(contents, {table->name, catalog::Subject::Kind::kPolicy, request.policy},
                                  policy.name);
    catalog::erase_policy(contents, table->name, request.policy);
  });
}

void set_row_security(NameLookup& names, const Located& table, const sql::SetRowSecurity& set) {
  require_securable(table);
  names.change(false, [&](catalog::Contents& contents) {
    catalog::RowSecurity& security = contents.access.row_security[table.name];
    security.is_enabled = set.is_enabled.value_or(security.is_enabled);
    security.is_forced = set.is_forced.value_or(security.is_forced);
    if (security == catalog::RowSecurity()) contents.access.row_security.erase(table.name);
  });
}

}  // namespace tenon::engine
