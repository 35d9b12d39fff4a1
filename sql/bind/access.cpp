// Roles, GRANT and REVOKE.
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
    } else if (name == "canlogin" || name == "superuser") {
      (name == "canlogin" ? role.can_log_in : role.is_administrator) = is_on;
    } else if (name == "addroleto") {
      role.member_of = bind_roles(binder, PG_LIST(*option.arg->list, items));
    } else {
      // INHERIT, NOCREATEDB and their kin say what holds of every role.
      refuse(!is_flag || is_on != (name == "inherit"), fmt::format("this value of the role option {}", name));
    }
  }
  return role;
}

// On a sequence, UPDATE allows setval.
std::vector<Privilege> bind_privileges(NodeList nodes, std::string_view kind, bool grants) {
  using enum Privilege;
  const std::vector<Privilege> all = kind == "schema"     ? std::vector{kUsage, kCreate}
                                     : kind == "sequence" ? std::vector{kUsage, kSelect, kUpdate}
                                                          : std::vector{kSelect, kInsert, kUpdate, kDelete, kTruncate};
  std::vector<Privilege> privileges;
  for (const Ast* node : nodes) {
    if (node->access_priv->n_cols > 0)
      throw not_supported("a privilege on columns").hint("Grant a view of those columns.");
    const std::string_view name = node->access_priv->priv_name;
    const auto found = std::ranges::find_if(
        all, [&](Privilege each) { return equal_ignoring_case(catalog::privilege_name(each), name); });
    if (found != all.end()) {
      privileges.push_back(*found);
    } else if (kind != "relation" || (name != "references" && name != "trigger")) {
      throw Error(SqlState::kInvalidGrantOperation, "invalid privilege type {} for {}", name, kind)
          .hint("Grant USAGE ON SCHEMA or ON SEQUENCE, and SELECT on a table or ON ALL TABLES IN SCHEMA.");
    } else {
      refuse(grants, fmt::format("the privilege {}", name));
    }
  }
  return nodes.empty() ? all : privileges;
}

GrantPrivileges bind_grant(Binder& binder, const PgQuery__GrantStmt& statement) {
  using On = GrantPrivileges::On;
  const bool on_schema = statement.objtype == PG_QUERY__OBJECT_TYPE__OBJECT_SCHEMA;
  const bool on_sequence = statement.objtype == PG_QUERY__OBJECT_TYPE__OBJECT_SEQUENCE;
  refuse(!on_schema && !on_sequence && statement.objtype != PG_QUERY__OBJECT_TYPE__OBJECT_TABLE,
         "a grant on anything but a schema, table, view or sequence");
  refuse(statement.grant_option != 0 || statement.grantor != nullptr, "GRANT OPTION or GRANTED BY");
  const bool on_all = statement.targtype == PG_QUERY__GRANT_TARGET_TYPE__ACL_TARGET_ALL_IN_SCHEMA;
  GrantPrivileges grant{statement.is_grant != 0,
                        on_schema ? On::kSchemas : (on_all ? On::kRelationsInSchemas : On::kRelations)};
  for (const Ast* object : PG_LIST(statement, objects)) {
    grant.objects.push_back(grant.on == On::kRelations ? binder.qualified(*object->range_var)
                                                       : QualifiedName{"", binder.name(object->string->sval)});
  }
  grant.privileges = bind_privileges(PG_LIST(statement, privileges),
                                     on_schema ? "schema" : (on_sequence ? "sequence" : "relation"), grant.grants);
  grant.of_sequences = on_sequence;
  grant.is_all = statement.n_privileges == 0;
  grant.grantees = bind_roles(binder, PG_LIST(statement, grantees));
  return grant;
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
  return binder.call_system("current_user", {})->value.string();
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
    default: return std::nullopt;
  }
}

}  // namespace tenon::sql
