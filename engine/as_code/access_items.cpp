// The items of roles, owners, grants, policies, user mappings and comments.
#include <fmt/format.h>

#include "catalog/change.h"
#include "core/names.h"
#include "engine/as_code/items.h"
#include "engine/as_code/sql_text.h"
#include "sql/bind.h"

namespace tenon::engine::as_code {
namespace {

bool is_named_anywhere(const catalog::Contents& contents, const catalog::Role& role) {
  const catalog::Role made{.name = role.name,
                           .id = role.id,
                           .can_log_in = true,
                           .is_from_directory = true,
                           .directory_roles = role.directory_roles};
  return role != made || catalog::use_of_role(contents, role.name) ||
         contents.comment_on({{}, catalog::Subject::Kind::kRole, role.name}) != nullptr ||
         std::ranges::any_of(contents.access.roles,
                             [&](const auto& other) { return other.second.member_of.contains(role.name); });
}

Sql role_statement(const catalog::Role& role, bool creates) {
  std::string text = fmt::format("{} ROLE {}", creates ? "CREATE" : "ALTER", role_text(role.name));
  const auto add_flag = [&](std::string_view word, bool is_on, bool is_default_on) {
    if (!creates || is_on != is_default_on) text += fmt::format(" {}{}", is_on ? "" : "NO", word);
  };
  add_flag("LOGIN", role.can_log_in, false);
  add_flag("SUPERUSER", role.is_administrator, false);
  add_flag("BYPASSRLS", role.bypasses_policies, false);
  add_flag("INHERIT", role.inherits, true);
  if (!creates || role.connection_limit >= 0) text += fmt::format(" CONNECTION LIMIT {}", role.connection_limit);
  return role.verifier.empty() ? Sql{text} : Sql{text + " PASSWORD " + literal(role.verifier), text};
}

void add_role(const catalog::Contents& contents, const catalog::Role& role, std::vector<Item>& items) {
  const std::string name = role_text(role.name);
  const std::string key = "role " + name;
  items.push_back({.stage = Stage::kRole,
                   .key = key,
                   .create = role_statement(role, true),
                   .drop = "DROP ROLE " + name,
                   .alter = role_statement(role, false),
                   .is_implied = role.is_from_directory && !is_named_anywhere(contents, role)});
  for (const std::string& held : role.member_of) {
    items.push_back({Stage::kRolePart,
                     fmt::format("membership of {} in {}", name, role_text(held)),
                     {fmt::format("GRANT {} TO {}", role_text(held), name)},
                     fmt::format("REVOKE {} FROM {}", role_text(held), name),
                     {},
                     key});
  }
  for (const auto& [setting, value] : role.settings) {
    const Sql set{fmt::format("ALTER ROLE {} SET {} = {}", name, quote_name(setting), literal(value))};
    items.push_back({Stage::kRolePart, fmt::format("setting {} of {}", setting, key), set,
                     fmt::format("ALTER ROLE {} RESET {}", name, quote_name(setting)), set, key});
  }
}

// Empty for the database.
std::string key_of_object(const catalog::Contents& contents, const catalog::RelationName& object) {
  if (const catalog::Relation* relation = contents.find(object)) return key_of(*relation);
  return object.schema.empty() ? "" : "schema " + quote_name(object.schema);
}

// One that `is_held` is made by GRANT, and any other by REVOKE.
void add_grant(const catalog::Contents& contents, const catalog::Grant& grant, bool is_held, std::vector<Item>& items) {
  const catalog::Relation* relation = contents.find(grant.object);
  std::string object = grant.object.schema.empty() ? fmt::format("DATABASE {}", sql::kCatalogName)
                                                   : "SCHEMA " + quote_name(grant.object.schema);
  if (relation != nullptr) object = (relation->sequence() != nullptr ? "SEQUENCE " : "") + name_text(grant.object);
  const std::string what = fmt::format("{}{} ON {}", privilege_name(grant.privilege),
                                       grant.column.empty() ? "" : " (" + quote_name(grant.column) + ")", object);
  const std::string give = fmt::format("GRANT {} TO {}", what, role_text(grant.grantee));
  const std::string take = fmt::format("REVOKE {} FROM {}", what, role_text(grant.grantee));
  items.push_back({Stage::kGrant,
                   is_held ? give : take,
                   {is_held ? give : take},
                   is_held ? take : give,
                   {},
                   key_of_object(contents, grant.object)});
}

void add_grants(const catalog::Contents& contents, std::vector<Item>& items) {
  const catalog::Access& access = contents.access;
  const std::set<catalog::Grant> at_first = catalog::Access().grants;
  for (const catalog::Grant& grant : at_first) {
    if (!access.grants.contains(grant)) add_grant(contents, grant, false, items);
  }
  for (catalog::Grant grant : access.given_up) {
    const catalog::Relation* relation = contents.find(grant.object);
    grant.grantee = relation != nullptr ? std::string(relation->owner()) : access.schema_owner(grant.object.schema);
    add_grant(contents, grant, false, items);
  }
  for (const catalog::Grant& grant : access.grants) {
    if (!at_first.contains(grant)) add_grant(contents, grant, true, items);
  }
  for (const auto& [creator, schema, on, grantee, privilege] : access.default_grants) {
    using enum catalog::DefaultGrant::On;
    const std::string start = fmt::format("ALTER DEFAULT PRIVILEGES FOR ROLE {}{}", role_text(creator),
                                          schema.empty() ? "" : " IN SCHEMA " + quote_name(schema));
    const std::string what = fmt::format("{} ON {}", privilege_name(privilege),
                                         on == kTables ? "TABLES" : (on == kSequences ? "SEQUENCES" : "SCHEMAS"));
    const std::string give = fmt::format("{} GRANT {} TO {}", start, what, role_text(grantee));
    items.push_back(
        {Stage::kDefaultGrant, give, {give}, fmt::format("{} REVOKE {} FROM {}", start, what, role_text(grantee))});
  }
}

void add_owners(const catalog::Contents& contents, std::vector<Item>& items) {
  const auto add = [&](const std::string& key, const std::string& object, std::string_view owner) {
    const Sql set{fmt::format("ALTER {} OWNER TO {}", object, role_text(owner))};
    items.push_back(
        {Stage::kOwner, "owner of " + key, set, fmt::format("ALTER {} OWNER TO {}", object, role_text("")), set, key});
  };
  for (const auto& [schema, owner] : contents.access.schema_owners)
    add("schema " + quote_name(schema), "SCHEMA " + quote_name(schema), owner);
  for (const auto& [name, relation] : contents.relations) {
    // A column's sequence has the owner of its table.
    const bool follows_table = relation->sequence() != nullptr && !relation->sequence()->column.empty();
    if (!relation->owner().empty() && !follows_table)
      add(key_of(*relation), kind_and_name(*relation), relation->owner());
  }
}

void add_policies(const catalog::Contents& contents, const catalog::Relation& table,
                  const catalog::RowSecurity& security, std::vector<Item>& items) {
  const auto add_switch = [&](std::string_view on, std::string_view off) {
    const std::string set = fmt::format("ALTER TABLE {} {} ROW LEVEL SECURITY", name_text(table.name), on);
    items.push_back({Stage::kPolicy,
                     set,
                     {set},
                     fmt::format("ALTER TABLE {} {} ROW LEVEL SECURITY", name_text(table.name), off),
                     {},
                     key_of(table)});
  };
  if (security.is_enabled) add_switch("ENABLE", "DISABLE");
  if (security.is_forced) add_switch("FORCE", "NO FORCE");
  for (const auto& [name, policy] : security.policies) {
    const std::string own = fmt::format("{} ON {}", quote_name(name), name_text(table.name));
    std::vector<std::string> roles;
    for (const std::string& role : policy.roles) roles.push_back(role_text(role));
    std::string text =
        fmt::format("CREATE POLICY {}{} FOR {} TO {}", own, policy.is_permissive ? "" : " AS RESTRICTIVE",
                    command_name(policy.command), fmt::join(roles, ", "));
    if (!policy.visible.sql.empty()) text += fmt::format("\n  USING ({})", policy.visible.sql);
    if (!policy.check.sql.empty()) text += fmt::format("\n  WITH CHECK ({})", policy.check.sql);
    // Their subqueries name each table with its schema.
    std::vector<std::string> path = policy.visible.search_path;
    path.insert(path.end(), policy.check.search_path.begin(), policy.check.search_path.end());
    items.push_back({Stage::kPolicy,
                     "policy " + own,
                     {text, "", path_text(contents, path)},
                     "DROP POLICY " + own,
                     {},
                     key_of(table)});
  }
}

void add_comment(const catalog::Contents& contents, const catalog::Comment& comment, std::vector<Item>& items) {
  using enum catalog::Subject::Kind;
  const auto& [object, kind, part] = comment.subject;
  if (!contents.has(comment.subject)) return;
  std::string subject;
  std::string parent = key_of_object(contents, object);
  switch (kind) {
    case kRelation: subject = kind_and_name(*contents.find(object)); break;
    case kColumn: subject = fmt::format("COLUMN {}.{}", name_text(object), quote_name(part)); break;
    case kConstraint: subject = fmt::format("CONSTRAINT {} ON {}", quote_name(part), name_text(object)); break;
    case kIndex: subject = "INDEX " + name_text({object.schema, part}); break;
    case kPolicy: subject = fmt::format("POLICY {} ON {}", quote_name(part), name_text(object)); break;
    case kSchema: subject = "SCHEMA " + quote_name(object.schema); break;
    case kType:
      subject = (contents.types.at(object).id == TypeId::kCollatedText ? "COLLATION " : "TYPE ") + name_text(object);
      parent = "type " + name_text(object);
      break;
    case kServer:
    case kRole:
      subject = (kind == kRole ? "ROLE " : "SERVER ") + quote_name(part);
      parent = (kind == kRole ? "role " : "server ") + quote_name(part);
      break;
    case kDatabase: subject = fmt::format("DATABASE {}", sql::kCatalogName);
  }
  const Sql set{fmt::format("COMMENT ON {} IS {}", subject, literal(comment.text))};
  items.push_back(
      {Stage::kComment, "comment on " + subject, set, fmt::format("COMMENT ON {} IS NULL", subject), set, parent});
}

}  // namespace

void add_access_items(const catalog::Contents& contents, std::vector<Item>& items) {
  const catalog::Access& access = contents.access;
  for (const auto& [name, role] : access.roles) add_role(contents, role, items);
  for (const auto& [key, options] : access.user_mappings) {
    const std::string own = fmt::format("USER MAPPING FOR {} SERVER {}", role_text(key.second), quote_name(key.first));
    items.push_back(item_with_options({.stage = Stage::kMapping, .key = own, .drop = "DROP " + own}, "CREATE " + own,
                                      "ALTER " + own, options));
  }
  for (const auto& [table, security] : access.row_security)
    add_policies(contents, *contents.find(table), security, items);
  add_owners(contents, items);
  add_grants(contents, items);
  for (const auto& [subject, comment] : contents.comments) add_comment(contents, comment, items);
}

}  // namespace tenon::engine::as_code
