#include "engine/roles.h"

#include "wire/scram.h"

namespace tenon::engine {
namespace {

// A client may have hashed the password itself, as psql's \password does.
std::string verifier_of(const std::string& password) {
  if (password.empty() || wire::ScramVerifier::parse(password)) return password;
  constexpr size_t kMd5Size = 35;
  if (password.size() == kMd5Size && password.starts_with("md5") &&
      password.find_first_not_of("0123456789abcdef", 3) == std::string::npos) {
    throw not_supported("an MD5 password");
  }
  return wire::ScramVerifier::from_password(password).to_text();
}

const catalog::Relation& stored_relation(NameLookup& names, const sql::QualifiedName& name) {
  const Located found = names.locate(name, names.session().settings.search_path);
  if (found.is_temporary) throw not_supported("a grant on what lasts only as long as this session");
  names.rights().require_owner(*found.relation);
  return *found.relation;
}

std::vector<catalog::RelationName> objects_of(NameLookup& names, const sql::GrantPrivileges& request) {
  using On = sql::GrantPrivileges::On;
  std::vector<catalog::RelationName> objects;
  for (const sql::QualifiedName& name : request.objects) {
    if (request.on == On::kRelations) {
      const catalog::Relation& relation = stored_relation(names, name);
      if (request.of_sequences && relation.sequence() == nullptr)
        throw Error(SqlState::kWrongObjectType, "\"{}\" is not a sequence", relation.name.name);
      objects.push_back(relation.name);
      continue;
    }
    names.rights().require_administrator("grant on a schema");
    const std::string& schema = names.catalog().schema(name.name);
    if (request.on == On::kSchemas) objects.push_back({schema, ""});
    for (const auto& entry : names.catalog().contents().relations) {
      if (request.on == On::kRelationsInSchemas && entry.first.schema == schema &&
          (entry.second->sequence() != nullptr) == request.of_sequences)
        objects.push_back(entry.first);
    }
  }
  return objects;
}

// Only a table that Tenon keeps can be written by others than administrators. `relation` is null for a schema.
bool applies_to(const catalog::Relation* relation, catalog::Privilege privilege, const sql::GrantPrivileges& request) {
  if (relation == nullptr || privilege == catalog::Privilege::kSelect || relation->sequence() != nullptr ||
      (relation->table() != nullptr && relation->query() == nullptr))
    return true;
  if (request.is_all || request.on != sql::GrantPrivileges::On::kRelations) return false;
  throw not_supported(fmt::format("the privilege {} on a {}", catalog::privilege_name(privilege), relation->kind()))
      .hint("Only an administrator can write a target.");
}

}  // namespace

std::string define(NameLookup& names, const sql::DefineRole& request) {
  const bool own_password = !request.creates && request.name == names.session().login.user && !request.can_log_in &&
                            !request.is_administrator && request.member_of.empty();
  if (!own_password) names.rights().require_administrator("define a role");
  const std::string verifier = verifier_of(request.password.value_or(""));
  names.change_catalog([&](catalog::Change& change) {
    if (request.creates) change.add_role({request.name});
    catalog::Role role = change.contents().access.role(request.name);
    role.can_log_in = request.can_log_in.value_or(role.can_log_in);
    role.is_administrator = request.is_administrator.value_or(role.is_administrator);
    if (request.password) role.verifier = verifier;
    change.replace_role(role);
    for (const std::string& held : request.member_of) change.set_membership(role.name, held, true);
  });
  return request.creates ? "CREATE ROLE" : "ALTER ROLE";
}

std::string define(NameLookup& names, const sql::DropRoles& request) {
  names.rights().require_administrator("drop a role");
  SessionState& session = names.session();
  names.change_catalog([&](catalog::Change& change) {
    for (const std::string& name : request.names) {
      if (session.login.role_id && name == session.login.user)
        throw Error(SqlState::kObjectInUse, "current user cannot be dropped");
      if (request.if_exists && !change.contents().access.roles.contains(name)) {
        session.notices.push_back(fmt::format("role \"{}\" does not exist, skipping", name));
      } else {
        change.drop_role(name);
      }
    }
  });
  return "DROP ROLE";
}

std::string define(NameLookup& names, const sql::GrantRoles& request) {
  names.rights().require_administrator("grant a role");
  names.change_catalog([&](catalog::Change& change) {
    for (const std::string& member : request.members) {
      for (const std::string& role : request.roles) change.set_membership(member, role, request.grants);
    }
  });
  return request.grants ? "GRANT ROLE" : "REVOKE ROLE";
}

std::string define(NameLookup& names, const sql::GrantPrivileges& request) {
  const std::vector<catalog::RelationName> objects = objects_of(names, request);
  names.change_catalog([&](catalog::Change& change) {
    for (const std::string& grantee : request.grantees) {
      if (grantee != catalog::kEveryone) static_cast<void>(change.contents().access.role(grantee));
      for (const catalog::RelationName& object : objects) {
        for (const catalog::Privilege privilege : request.privileges) {
          if (!request.grants || applies_to(change.contents().find(object), privilege, request))
            change.set_grant({object, grantee, privilege}, request.grants);
        }
      }
    }
  });
  return request.grants ? "GRANT" : "REVOKE";
}

}  // namespace tenon::engine
