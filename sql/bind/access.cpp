// Roles, GRANT and REVOKE, owners and user mappings.
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

using catalog::Privilege;

std::vector<std::string> bind_roles(Binder& binder, NodeList nodes) {
  std::vector<std::string> names;
  for (const Ast* node : nodes) names.push_back(bind_role(binder, *node->role_spec));
  return names;
}

DefineRole bind_role_options(Binder& binder, DefineRole role, NodeList options) {
  static const std::map<std::string_view, std::optional<bool> DefineRole::*> kFlags{
      {"canlogin", &DefineRole::can_log_in},
      {"superuser", &DefineRole::is_administrator},
      {"bypassrls", &DefineRole::bypasses_policies},
      {"inherit", &DefineRole::inherits}};
  std::set<std::string_view> seen;
  for (const Ast* node : options) {
    const PgQuery__DefElem& option = *node->def_elem;
    const std::string_view name = option.defname;
    if (!seen.insert(name).second)
      throw Error(SqlState::kSyntaxError, "conflicting or redundant options").at(option.location);
    const bool is_flag = option.arg != nullptr && option.arg->node_case == PG_NODE(BOOLEAN);
    const bool is_on = is_flag && option.arg->boolean->boolval != 0;
    if (name == "password") {
      if (option.arg != nullptr && option.arg->node_case != PG_NODE(STRING))
        throw Error(SqlState::kSyntaxError, "a password must be a quoted text, and cannot be a parameter");
      role.password = option.arg != nullptr ? option.arg->string->sval : "";
    } else if (const auto flag = kFlags.find(name); flag != kFlags.end()) {
      role.*flag->second = is_on;
    } else if (name == "connectionlimit") {
      role.connection_limit = option.arg->integer->ival;
      if (role.connection_limit < -1)
        throw Error(SqlState::kInvalidParameterValue, "invalid connection limit: {}", *role.connection_limit);
    } else if (name == "addroleto") {
      role.member_of = bind_roles(binder, PG_LIST(*option.arg->list, items));
    } else {
      // NOCREATEDB and its kin say what holds of every role.
      refuse(!is_flag || is_on, fmt::format("this value of the role option {}", name));
    }
  }
  return role;
}

// On a sequence, UPDATE allows setval.
std::vector<Privilege> privileges_of(std::string_view kind) {
  using enum Privilege;
  if (kind == "database") return {kCreate};
  if (kind == "schema") return {kUsage, kCreate};
  if (kind == "sequence") return {kUsage, kSelect, kUpdate};
  if (kind == "column") return {kSelect, kInsert, kUpdate};
  return {kSelect, kInsert, kUpdate, kDelete, kTruncate};
}

// None for one that everyone has, or that only an owner has, where the statement leaves it so.
std::vector<Privilege> named_privileges(std::string_view name, std::string_view kind, bool grants) {
  std::vector<Privilege> privileges = privileges_of(kind);
  if (name.empty()) return privileges;
  std::erase_if(privileges, [&](Privilege each) { return !equal_ignoring_case(catalog::privilege_name(each), name); });
  if (!privileges.empty()) return privileges;
  if (kind == "database" && (name == "connect" || name == "temp" || name == "temporary")) {
    refuse(!grants, fmt::format("revoking the privilege {}", name));
  } else if ((kind == "relation" && name == "trigger") ||
             ((kind == "relation" || kind == "column") && name == "references")) {
    refuse(grants, fmt::format("the privilege {}", name));
  } else {
    throw Error(SqlState::kInvalidGrantOperation, "invalid privilege type {} for {}", name, kind)
        .hint("Grant USAGE ON SCHEMA or ON SEQUENCE, and SELECT on a table or ON ALL TABLES IN SCHEMA.");
  }
  return {};
}

std::vector<GrantPrivileges::Item> bind_privileges(Binder& binder, NodeList nodes, std::string_view kind, bool grants) {
  std::vector<GrantPrivileges::Item> items;
  for (const Privilege privilege : nodes.empty() ? privileges_of(kind) : std::vector<Privilege>())
    items.push_back({privilege});
  for (const Ast* node : nodes) {
    std::vector<std::string> columns = binder.names(PG_LIST(*node->access_priv, cols));
    if (!columns.empty() && kind != "relation")
      throw Error(SqlState::kInvalidGrantOperation, "column privileges are only valid for relations");
    const std::string_view own_kind = columns.empty() ? kind : "column";
    if (columns.empty()) columns.emplace_back();
    for (const Privilege privilege : named_privileges(node->access_priv->priv_name, own_kind, grants)) {
      for (const std::string& column : columns) items.push_back({privilege, column});
    }
  }
  return items;
}

GrantPrivileges bind_grant(Binder& binder, const PgQuery__GrantStmt& statement) {
  using On = GrantPrivileges::On;
  static const std::map<PgQuery__ObjectType, std::pair<std::string_view, On>> kKinds{
      {PG_QUERY__OBJECT_TYPE__OBJECT_TABLE, {"relation", On::kRelations}},
      {PG_QUERY__OBJECT_TYPE__OBJECT_SEQUENCE, {"sequence", On::kRelations}},
      {PG_QUERY__OBJECT_TYPE__OBJECT_SCHEMA, {"schema", On::kSchemas}},
      {PG_QUERY__OBJECT_TYPE__OBJECT_DATABASE, {"database", On::kDatabase}}};
  refuse(!kKinds.contains(statement.objtype),
         "a grant on anything but the database, a schema, table, view or sequence");
  refuse(statement.grant_option != 0 || statement.grantor != nullptr, "GRANT OPTION or GRANTED BY");
  const auto [kind, on] = kKinds.at(statement.objtype);
  const bool on_all = statement.targtype == PG_QUERY__GRANT_TARGET_TYPE__ACL_TARGET_ALL_IN_SCHEMA;
  GrantPrivileges grant{statement.is_grant != 0, on_all ? On::kRelationsInSchemas : on};
  for (const Ast* object : PG_LIST(statement, objects)) {
    grant.objects.push_back(grant.on == On::kRelations ? binder.qualified(*object->range_var)
                                                       : QualifiedName{"", binder.name(object->string->sval)});
  }
  grant.of_sequences = kind == "sequence";
  grant.is_all = statement.n_privileges == 0;
  refuse(on == On::kDatabase && grant.is_all && !grant.grants, "revoking the privileges CONNECT and TEMP");
  grant.privileges = bind_privileges(binder, PG_LIST(statement, privileges), kind, grant.grants);
  grant.grantees = bind_roles(binder, PG_LIST(statement, grantees));
  return grant;
}

GrantDefaults bind_grant_defaults(Binder& binder, const PgQuery__AlterDefaultPrivilegesStmt& statement) {
  GrantDefaults defaults{.grant = bind_grant(binder, *statement.action)};
  for (const Ast* node : PG_LIST(statement, options)) {
    const bool is_schemas = std::string_view(node->def_elem->defname) == "schemas";
    std::vector<std::string>& names = is_schemas ? defaults.schemas : defaults.creators;
    if (!names.empty()) throw Error(SqlState::kSyntaxError, "conflicting or redundant options");
    for (const Ast* item : PG_LIST(*node->def_elem->arg->list, items))
      names.push_back(is_schemas ? binder.name(item->string->sval) : bind_owner(binder, *item->role_spec));
  }
  if (!defaults.schemas.empty() && defaults.grant.on == GrantPrivileges::On::kSchemas)
    throw Error(SqlState::kInvalidGrantOperation, "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS");
  for (const GrantPrivileges::Item& item : defaults.grant.privileges) {
    if (!item.column.empty())
      throw Error(SqlState::kInvalidGrantOperation, "default privileges cannot be set for columns");
  }
  return defaults;
}

// There is one database, whatever it is called, so IN DATABASE always holds.
SetForRole bind_role_setting(Binder& binder, const PgQuery__AlterRoleSetStmt& statement) {
  if (statement.role == nullptr) throw not_supported("ALTER ROLE ALL").hint("Start the service with --set.");
  Ast node = PG_QUERY__NODE__INIT;
  node.node_case = PG_NODE(VARIABLE_SET_STMT);
  node.variable_set_stmt = statement.setstmt;
  const std::optional<Command> command = bind_session_command(binder, node);
  const auto* set = std::get_if<Set>(&*command);
  refuse(set == nullptr, "this form of SET for a role");
  return {bind_role(binder, *statement.role), set->name, set->value};
}

GrantRoles bind_grant_roles(Binder& binder, const PgQuery__GrantRoleStmt& statement) {
  refuse(statement.admin_opt != 0 || statement.grantor != nullptr, "ADMIN OPTION or GRANTED BY");
  GrantRoles grant{statement.is_grant != 0, {}, bind_roles(binder, PG_LIST(statement, grantee_roles))};
  for (const Ast* role : PG_LIST(statement, granted_roles)) {
    if (role->access_priv->n_cols > 0) throw Error(SqlState::kInvalidGrantOperation, "a role has no columns");
    grant.roles.push_back(binder.name(role->access_priv->priv_name));
  }
  return grant;
}

}  // namespace

std::string bind_role(Binder& binder, const PgQuery__RoleSpec& role) {
  if (role.roletype == PG_QUERY__ROLE_SPEC_TYPE__ROLESPEC_PUBLIC) return std::string(catalog::kEveryone);
  if (role.roletype == PG_QUERY__ROLE_SPEC_TYPE__ROLESPEC_CSTRING) return binder.name(role.rolename);
  const bool is_session_user = role.roletype == PG_QUERY__ROLE_SPEC_TYPE__ROLESPEC_SESSION_USER;
  return binder.call_system(is_session_user ? "session_user" : "current_user", {})->value.string();
}

std::string bind_owner(Binder& binder, const PgQuery__RoleSpec& role) {
  const std::string name = bind_role(binder, role);
  return name == catalog::kCatalogOwnerName ? "" : name;
}

std::optional<Command> bind_access(Binder& binder, const Ast& node) {
  switch (node.node_case) {
    case PG_NODE(CREATE_ROLE_STMT): {
      const PgQuery__CreateRoleStmt& create = *node.create_role_stmt;
      const bool is_user = create.stmt_type == PG_QUERY__ROLE_STMT_TYPE__ROLESTMT_USER;
      return bind_role_options(binder, {binder.name(create.role), true, is_user}, PG_LIST(create, options));
    }
    case PG_NODE(ALTER_ROLE_STMT):
      return bind_role_options(binder, {bind_role(binder, *node.alter_role_stmt->role)},
                               PG_LIST(*node.alter_role_stmt, options));
    case PG_NODE(DROP_ROLE_STMT):
      return DropRoles{bind_roles(binder, PG_LIST(*node.drop_role_stmt, roles)), node.drop_role_stmt->missing_ok != 0};
    case PG_NODE(GRANT_STMT): return bind_grant(binder, *node.grant_stmt);
    case PG_NODE(GRANT_ROLE_STMT): return bind_grant_roles(binder, *node.grant_role_stmt);
    case PG_NODE(ALTER_ROLE_SET_STMT): return bind_role_setting(binder, *node.alter_role_set_stmt);
    case PG_NODE(ALTER_DEFAULT_PRIVILEGES_STMT):
      return bind_grant_defaults(binder, *node.alter_default_privileges_stmt);
    case PG_NODE(REASSIGN_OWNED_STMT):
      return Disown{bind_roles(binder, PG_LIST(*node.reassign_owned_stmt, roles)),
                    bind_owner(binder, *node.reassign_owned_stmt->newrole)};
    case PG_NODE(DROP_OWNED_STMT):
      return Disown{bind_roles(binder, PG_LIST(*node.drop_owned_stmt, roles)), std::nullopt,
                    dependents_of(node.drop_owned_stmt->behavior)};
    case PG_NODE(ALTER_OWNER_STMT): {
      const PgQuery__AlterOwnerStmt& alter = *node.alter_owner_stmt;
      refuse(alter.object_type != PG_QUERY__OBJECT_TYPE__OBJECT_SCHEMA,
             "an owner for a " + enum_words(pg_query__object_type__descriptor, alter.object_type));
      return SetSchemaOwner{binder.name(alter.object->string->sval), bind_owner(binder, *alter.newowner)};
    }
    case PG_NODE(CREATE_USER_MAPPING_STMT): {
      const PgQuery__CreateUserMappingStmt& create = *node.create_user_mapping_stmt;
      return DefineMapping{DefineMapping::Action::kCreate, binder.name(create.servername),
                           bind_role(binder, *create.user), bind_option_edit(binder, PG_LIST(create, options)),
                           create.if_not_exists != 0};
    }
    case PG_NODE(ALTER_USER_MAPPING_STMT): {
      const PgQuery__AlterUserMappingStmt& alter = *node.alter_user_mapping_stmt;
      return DefineMapping{DefineMapping::Action::kAlter, binder.name(alter.servername), bind_role(binder, *alter.user),
                           bind_option_edit(binder, PG_LIST(alter, options))};
    }
    case PG_NODE(DROP_USER_MAPPING_STMT): {
      const PgQuery__DropUserMappingStmt& drop = *node.drop_user_mapping_stmt;
      return DefineMapping{DefineMapping::Action::kDrop,
                           binder.name(drop.servername),
                           bind_role(binder, *drop.user),
                           {},
                           drop.missing_ok != 0};
    }
    default: return std::nullopt;
  }
}

}  // namespace tenon::sql
