#include "engine/grants.h"

#include "engine/definitions.h"

namespace tenon::engine {
namespace {

using GrantedOn = sql::GrantPrivileges::On;

void add_relations_in(NameLookup& names, const std::string& schema, const sql::GrantPrivileges& request,
                      std::vector<catalog::RelationName>& objects) {
  names.rights().require(schema, catalog::Privilege::kUsage);
  const auto& relations = names.catalog().contents().relations;
  for (auto at = relations.lower_bound({schema, ""}); at != relations.end() && at->first.schema == schema; ++at) {
    if ((at->second->sequence() != nullptr) != request.of_sequences) continue;
    if (names.rights().owns(*at->second)) {
      objects.push_back(at->first);
    } else if (names.rights().may_see(*at->second)) {
      names.session().notices.push_back(
          fmt::format("no privileges were {} for \"{}\"", request.grants ? "granted" : "revoked", at->first.name));
    } else {
      throw Error(SqlState::kInsufficientPrivilege, "permission denied for a relation in schema {}", schema);
    }
  }
}

std::vector<catalog::RelationName> objects_of(NameLookup& names, const sql::GrantPrivileges& request) {
  std::vector<catalog::RelationName> objects;
  for (const sql::QualifiedName& name : request.objects) {
    if (request.on == GrantedOn::kRelations) {
      const Located found = locate_to_alter(names, name, false).value();
      if (found.is_temporary) throw not_supported("a grant on what lasts only as long as this session");
      if (request.of_sequences && found.relation->sequence() == nullptr)
        throw Error(SqlState::kWrongObjectType, "\"{}\" is not a sequence", found.name.name);
      objects.push_back(found.name);
    } else if (request.on == GrantedOn::kDatabase) {
      // There is one database, whatever it is called.
      names.rights().require_administrator("grant on the database");
      objects.emplace_back();
    } else if (request.on == GrantedOn::kSchemas) {
      objects.push_back({owned_schema(names, name.name), ""});
    } else {
      add_relations_in(names, named_schema(names, name.name), request, objects);
    }
  }
  return objects;
}

// None of them means anything on a sequence, and a column that a source has lost can still be revoked.
std::vector<catalog::Grant> grants_of(NameLookup& names, const catalog::RelationName& object,
                                      const sql::GrantPrivileges& request) {
  using enum catalog::Privilege;
  const catalog::Relation* relation = names.catalog().contents().find(object);
  const bool is_sequence = relation != nullptr && relation->sequence() != nullptr;
  std::vector<catalog::Grant> grants;
  if (is_sequence && request.is_all) grants.push_back({object, "", kUsage});
  for (const auto& [privilege, column] : request.privileges) {
    if (is_sequence && !column.empty())
      throw Error(SqlState::kInvalidGrantOperation, "a sequence has no privileges on columns");
    if (is_sequence && privilege != kUsage && privilege != kSelect && privilege != kUpdate) continue;
    const bool is_granted_as_written =
        !column.empty() && !request.grants &&
        std::ranges::count(catalog::grants_on(names.catalog().contents().access.grants, object), column,
                           &catalog::Grant::column) > 0;
    grants.push_back(
        {object, "", privilege,
         column.empty() || is_granted_as_written ? column : spelled_column(names, {object, relation}, column)});
  }
  return grants;
}

void revoke_all_from(catalog::Contents& contents, const std::string& role) {
  catalog::Access& access = contents.access;
  std::erase_if(access.grants, [&](const catalog::Grant& grant) { return grant.grantee == role; });
  std::erase_if(access.default_grants,
                [&](const catalog::DefaultGrant& grant) { return grant.grantee == role || grant.creator == role; });
  std::erase_if(access.user_mappings, [&](const auto& entry) { return entry.first.second == role; });
  std::vector<std::pair<catalog::RelationName, std::string>> for_nobody;
  for (auto& [table, security] : access.row_security) {
    for (auto& [name, policy] : security.policies) {
      if (policy.roles.erase(role) > 0 && policy.roles.empty()) for_nobody.emplace_back(table, name);
    }
  }
  for (const auto& [table, name] : for_nobody) catalog::erase_policy(contents, table, name);
}

}  // namespace

std::string define(NameLookup& names, const sql::GrantPrivileges& request) {
  std::vector<catalog::Grant> grants;
  for (const catalog::RelationName& object : objects_of(names, request))
    std::ranges::move(grants_of(names, object, request), std::back_inserter(grants));
  names.change_catalog([&](catalog::Change& change) {
    for (const std::string& grantee : request.grantees) {
      if (grantee != catalog::kEveryone) static_cast<void>(change.contents().access.role(grantee));
      for (const catalog::Grant& grant : grants)
        change.set_grant({grant.object, grantee, grant.privilege, grant.column}, request.grants);
    }
  });
  return request.grants ? "GRANT" : "REVOKE";
}

std::string define(NameLookup& names, const sql::GrantDefaults& request) {
  using enum catalog::DefaultGrant::On;
  const sql::GrantPrivileges& grant = request.grant;
  const auto on = grant.on == GrantedOn::kSchemas ? kSchemas : (grant.of_sequences ? kSequences : kTables);
  std::vector<std::string> schemas(request.schemas.empty() ? 1 : 0);
  for (const std::string& schema : request.schemas) schemas.push_back(named_schema(names, schema));
  std::vector<catalog::DefaultGrant> defaults;
  for (const std::string& creator : request.creators.empty() ? std::vector{names.rights().role()} : request.creators) {
    names.rights().require_member(creator);
    for (const std::string& grantee : grant.grantees) {
      if (grantee != catalog::kEveryone) static_cast<void>(names.rights().access().role(grantee));
      if (grantee == creator && !grant.grants) throw not_supported("revoking an owner's own privileges by default");
      if (grantee == creator) continue;
      for (const std::string& schema : schemas) {
        for (const auto& item : grant.privileges) defaults.push_back({creator, schema, on, grantee, item.privilege});
      }
    }
  }
  names.change(false, [&](catalog::Contents& contents) {
    std::set<catalog::DefaultGrant>& stored = contents.access.default_grants;
    for (const catalog::DefaultGrant& each : defaults)
      grant.grants ? void(stored.insert(each)) : void(stored.erase(each));
  });
  return "ALTER DEFAULT PRIVILEGES";
}

void set_owner(NameLookup& names, const Located& relation, const std::string& role) {
  if (relation.is_temporary) throw not_supported("an owner for what lasts only as long as this session");
  if (relation.relation->owner() == role) return;
  const Rights& rights = names.rights();
  rights.require_member(role);
  if (!rights.is_administrator())
    Rights::of_role(rights.access(), role).require(relation.name.schema, catalog::Privilege::kCreate);
  if (const catalog::Sequence* sequence = relation.relation->sequence();
      sequence != nullptr && !sequence->column.empty()) {
    throw Error(SqlState::kFeatureNotSupported, "cannot change owner of sequence \"{}\"", relation.name.name)
        .detail("It is linked to table \"{}\".", sequence->table.name);
  }
  names.change_catalog([&](catalog::Change& change) { change.set_owner(relation.name, role); });
}

std::string define(NameLookup& names, const sql::SetSchemaOwner& request) {
  const std::string schema = owned_schema(names, request.schema);
  names.rights().require_member(request.role);
  require_right_to_make_schemas(names);
  names.change_catalog([&](catalog::Change& change) { change.set_owner({schema, ""}, request.role); });
  return "ALTER SCHEMA";
}

std::string define(NameLookup& names, const sql::Disown& request) {
  names.rights().require_administrator("reassign or drop what a role owns");
  for (const std::string& role : request.roles) names.rights().require_member(role);
  if (request.heir) names.rights().require_member(*request.heir);
  const auto is_named = [&](std::string_view role) { return std::ranges::count(request.roles, role) > 0; };
  std::vector<Located> relations;
  for (const auto& [name, relation] : names.catalog().contents().relations) {
    if (is_named(relation->owner())) relations.push_back({name, relation.get()});
  }
  sql::Drop schemas{.kind = sql::Drop::Kind::kSchema, .dependents = request.dependents};
  for (const auto& [schema, owner] : names.catalog().contents().access.schema_owners) {
    if (is_named(owner)) schemas.names.push_back({"", schema});
  }
  if (request.heir) {
    names.change_catalog([&](catalog::Change& change) {
      for (const Located& relation : relations) change.set_owner(relation.name, *request.heir);
      for (const sql::QualifiedName& schema : schemas.names) change.set_owner({schema.name, ""}, *request.heir);
    });
    return "REASSIGN OWNED";
  }
  drop_relations(names, relations, request.dependents);
  if (!schemas.names.empty()) drop(names, schemas);
  names.change(false, [&](catalog::Contents& contents) {
    for (const std::string& role : request.roles) revoke_all_from(contents, role);
  });
  return "DROP OWNED";
}

}  // namespace tenon::engine
