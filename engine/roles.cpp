#include "engine/roles.h"

#include "catalog/user_mappings.h"
#include "core/names.h"
#include "engine/as_code/secrets.h"
#include "engine/role_settings.h"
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

// A new salt would make the same password look like a change to tenon apply.
std::string verifier_for(const SessionState& session, const sql::DefineRole& request) {
  if (request.password && session.applied_to && session.applied_to->contents().access.roles.contains(request.name)) {
    const std::string& known = session.applied_to->contents().access.role(request.name).verifier;
    if (wire::is_password(*request.password, request.name, wire::ScramVerifier::parse(known))) return known;
  }
  return verifier_of(request.password.value_or(""));
}

bool is_logged_in_as(NameLookup& names, const std::string& role) {
  return role == names.rights().role() || (names.session().login.role_id && role == names.session_user());
}

// Who a user is on a server is for an administrator to say, since a server may not ask for a password at all.
void require_right_to_map(NameLookup& names, const sql::DefineMapping& request) {
  const auto is_secret = [](const std::string& option) { return option == "password" || option == "token"; };
  const catalog::OptionEdit& edit = request.options;
  const bool only_sets_own_secret =
      request.action == sql::DefineMapping::Action::kAlter && request.role == names.rights().role() &&
      std::ranges::all_of(edit.removed, [&](const std::string& option) { return edit.added.contains(option); }) &&
      std::ranges::all_of(edit.added,
                          [&](const auto& option) { return is_secret(option.first) && !option.second.empty(); });
  if (!only_sets_own_secret) names.rights().require_administrator("define a user mapping, but for one's own password");
}

}  // namespace

std::string define(NameLookup& names, const sql::DefineRole& request) {
  const bool own_password = !request.creates && request.name == names.rights().role() && !request.can_log_in &&
                            !request.is_administrator && !request.bypasses_policies && !request.inherits &&
                            !request.connection_limit && request.member_of.empty();
  if (!own_password) names.rights().require_administrator("define a role");
  // It would go on working after the directory has shut the person out.
  if (own_password && names.rights().access().role(request.name).verifier.empty())
    names.rights().require_administrator("give a role its first password");
  const std::string verifier = verifier_for(names.session(), request);
  names.change_catalog([&](catalog::Change& change) {
    if (request.creates) change.add_role({request.name});
    catalog::Role role = change.contents().access.role(request.name);
    role.can_log_in = request.can_log_in.value_or(role.can_log_in);
    role.is_administrator = request.is_administrator.value_or(role.is_administrator);
    role.bypasses_policies = request.bypasses_policies.value_or(role.bypasses_policies);
    role.inherits = request.inherits.value_or(role.inherits);
    role.connection_limit = request.connection_limit.value_or(role.connection_limit);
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
      if (is_logged_in_as(names, name)) throw Error(SqlState::kObjectInUse, "current user cannot be dropped");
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

std::string define(NameLookup& names, const sql::SetForRole& request) {
  const Rights& rights = names.rights();
  if (request.role != rights.role() || is_for_administrators(request.name))
    rights.require_administrator("give a role that setting");
  const SettingInfo* info = Settings::find(request.name);
  const std::string name = info != nullptr ? std::string(info->name) : ascii_lower(request.name);
  Settings checked = names.session().settings;
  if (request.value) checked.set(name, *request.value);
  const std::string value = name.empty() ? "" : checked.get(name);
  names.change_catalog([&](catalog::Change& change) {
    catalog::Role role = change.contents().access.role(request.role);
    std::erase_if(role.settings, [&](const auto& setting) {
      return name.empty() ? rights.is_administrator() || !is_for_administrators(setting.first) : setting.first == name;
    });
    if (request.value) role.settings[name] = value;
    change.replace_role(role);
  });
  return "ALTER ROLE";
}

void rename_role(NameLookup& names, const std::string& name, const std::string& new_name) {
  names.rights().require_administrator("define a role");
  if (is_logged_in_as(names, name)) throw Error(SqlState::kFeatureNotSupported, "current user cannot be renamed");
  names.change_catalog([&](catalog::Change& change) { change.rename_role(name, new_name); });
}

std::string define(NameLookup& names, const sql::DefineMapping& request) {
  using enum sql::DefineMapping::Action;
  require_right_to_map(names, request);
  SessionState& session = names.session();
  names.change_catalog([&](catalog::Change& change) {
    auto& mappings = change.edit().access.user_mappings;
    const bool may_lack = request.may_skip && request.action == kDrop;
    if (request.role != catalog::kEveryone && !may_lack) static_cast<void>(change.contents().access.role(request.role));
    const catalog::Server* server = may_lack ? change.find_server(request.server) : &change.server(request.server);
    const std::pair key(server != nullptr ? server->name : request.server, request.role);
    if (mappings.contains(key) == (request.action == kCreate)) {
      const Error error(request.action == kCreate ? SqlState::kDuplicateObject : SqlState::kUndefinedObject,
                        "user mapping for \"{}\" {} for server \"{}\"", request.role,
                        request.action == kCreate ? "already exists" : "does not exist", key.first);
      return request.may_skip ? session.notices.push_back(error.message() + ", skipping") : throw error;
    }
    if (request.action == kDrop) return void(mappings.erase(key));
    connectors::Options& options = mappings[key];
    options = request.options.applied_to(options);
    if (session.applied_to && session.applied_to->contents().access.user_mappings.contains(key))
      options = with_secrets_of(session.applied_to->contents().access.user_mappings.at(key), options);
    catalog::check_mapping(*server, options);
  });
  constexpr std::array<const char*, 3> kTags{"CREATE USER MAPPING", "ALTER USER MAPPING", "DROP USER MAPPING"};
  return kTags[static_cast<size_t>(request.action)];
}

}  // namespace tenon::engine
