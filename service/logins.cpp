#include "service/logins.h"

#include "core/log.h"
#include "core/names.h"
#include "wire/scram.h"

namespace tenon::service {
namespace {

// A directory takes a name in any letter case, and one person must not come to have several roles by that.
bool may_get_role(const catalog::Access& access, const std::string& user) {
  return user == ascii_lower(user) && user != catalog::kEveryone && user != "none" && !user.starts_with("pg_") &&
         std::ranges::none_of(access.roles, [&](const auto& entry) { return equal_ignoring_case(entry.first, user); });
}

// Stores the roles of the user's groups, making the user's role if need be. Nothing if the user may not log in.
std::optional<int64_t> enrol(engine::Database& database, const catalog::Access& access, const std::string& user,
                             std::set<std::string> roles) {
  std::erase_if(roles, [&](const std::string& role) {
    if (access.roles.contains(role)) return role == user;
    Log{database.initial_settings().tracing}.write(Tracing::kNormal,
                                                   fmt::format("the role \"{}\" of --ldap-group does not exist", role));
    return true;
  });
  const auto known = access.roles.find(user);
  if (known == access.roles.end() && roles.empty()) return std::nullopt;
  catalog::Role role = known != access.roles.end() ? known->second : catalog::Role();
  if (role.directory_roles != roles) {
    database.catalog().change(".", [&](catalog::Change& change) {
      if (!change.contents().access.roles.contains(user))
        change.add_role({.name = user, .can_log_in = true, .is_from_directory = true});
      role = change.contents().access.role(user);
      std::erase_if(roles, [&](const std::string& held) { return !change.contents().access.roles.contains(held); });
      role.directory_roles = roles;
      change.replace_role(role);
    });
  }
  const bool is_admitted = role.can_log_in && role.verifier.empty() && !(role.is_from_directory && roles.empty());
  return is_admitted ? std::optional(role.id) : std::nullopt;
}

std::optional<int64_t> ask_directory(const Directory& directory, engine::Database& database,
                                     const catalog::Access& access, const std::string& user,
                                     std::string_view password) {
  if (access.roles.contains(user) ? !access.role(user).can_log_in : !may_get_role(access, user)) return std::nullopt;
  try {
    const std::optional<std::set<std::string>> roles = directory.roles_of(user, password);
    return roles ? enrol(database, access, user, *roles) : std::nullopt;
  } catch (const Error& error) {
    Log{database.initial_settings().tracing}.write(Tracing::kTerse, error.message());
    throw Error(SqlState::kConnectionFailure, "the service cannot check the password with its directory")
        .hint("The service's log says why.");
  }
}

}  // namespace

bool Door::asks_directory(const catalog::Access& access, const std::string& user) const {
  return directory && (!access.roles.contains(user) || access.role(user).verifier.empty());
}

void check_password(const Door& door, const Peer& peer, engine::Database& database, const catalog::Access& access,
                    std::string_view password, engine::Login& login) {
  if (door.asks_directory(access, login.user)) {
    login.role_id = ask_directory(*door.directory, database, access, login.user, password);
  } else {
    const auto role = access.roles.find(login.user);
    const bool may_log_in = role != access.roles.end() && role->second.can_log_in;
    if (wire::is_password(password, login.user,
                          may_log_in ? wire::ScramVerifier::parse(role->second.verifier) : std::nullopt))
      login.role_id = role->second.id;
  }
  door.throttle->await_verdict(peer, login.user, login.role_id.has_value());
  if (!login.role_id) throw Error(SqlState::kInvalidPassword, "password authentication failed");
}

void log_login(const engine::Database& database, const engine::Login& login, std::string_view protocol) {
  Log{database.initial_settings().tracing}.write(
      Tracing::kNormal, fmt::format("accepted a login from {} as {} by {}{}", login.address,
                                    login.role_id ? enquote(login.user, '"') : "the service's own account", protocol,
                                    login.is_encrypted ? " with TLS" : ""));
}

void log_refusal(engine::Database& database, const Peer& peer, const std::string& user, const Error& error) noexcept {
  const Log log{database.initial_settings().tracing};
  try {
    std::string name;
    try {
      if (database.catalog().snapshot()->contents().access.roles.contains(user)) name = " as " + enquote(user, '"');
    } catch (const Error&) {
      // That may be why it is refused.
    }
    log.write(Tracing::kNormal,
              fmt::format("refused a login from {}{} ({})", peer.arrival().address, name, error.state().code()));
  } catch (const std::exception&) {
    log.write(Tracing::kNormal, "refused a login");
  }
}

}  // namespace tenon::service
