#include "service/web/gate.h"

#include "core/log.h"
#include "core/names.h"
#include "core/parse.h"
#include "service/startup.h"
#include "wire/crypto.h"
#include "wire/endpoint.h"
#include "wire/scram.h"

namespace tenon::service::web {
namespace {

std::string_view without_port(std::string_view host) {
  return take_char(host, '[') ? host.substr(0, host.find(']')) : host.substr(0, host.find(':'));
}

}  // namespace

void require_own_site(const Request& request) {
  const std::string site = request.header("sec-fetch-site");
  const std::string origin = ascii_lower(request.header("origin"));
  const std::string host = ascii_lower(request.header("host"));
  if ((site.empty() || site == "same-origin" || site == "none") &&
      (origin.empty() || origin == "http://" + host || origin == "https://" + host))
    return;
  throw Refusal(403, Error(SqlState::kInsufficientPrivilege, "a page of another site cannot use this service"));
}

engine::Login authenticate(const Request& request, const Peer& peer, bool is_encrypted, engine::Database& database,
                           LoginThrottle& throttle) {
  engine::Login login{.shares_process = true,
                      .session_id = peer.key().id,
                      .address = peer.arrival().address,
                      .is_encrypted = is_encrypted};
  const std::shared_ptr<const catalog::Snapshot> catalog = catalog_for_login(database);
  const catalog::Access& access = catalog->contents().access;
  if (!access.has_users()) {
    try {
      require_own_account(peer);
    } catch (const Error& error) {
      throw Refusal(403, error);
    }
    // Another site can make its own name lead to this machine, and its page would then count as this site's.
    if (wire::names_loopback(without_port(request.header("host")))) return login;
    throw Refusal(
        403, Error(SqlState::kInvalidAuthorization, "no user is defined, so this service answers only to localhost"));
  }
  const std::string header = request.header("authorization");
  constexpr std::string_view kScheme = "basic ";
  const std::string pair =
      ascii_lower(header).starts_with(kScheme)
          ? wire::from_base64(trim_blanks(std::string_view(header).substr(kScheme.size()))).value_or("")
          : "";
  const size_t colon = pair.find(':');
  if (colon == std::string::npos)
    throw Refusal(401, Error(SqlState::kInvalidAuthorization, "a user and a password are needed"));
  login.user = pair.substr(0, colon);
  const auto role = access.roles.find(login.user);
  const bool may_log_in = role != access.roles.end() && role->second.can_log_in;
  const bool is_right =
      wire::is_password(pair.substr(colon + 1), login.user,
                        may_log_in ? wire::ScramVerifier::parse(role->second.verifier) : std::nullopt);
  throttle.await_verdict(peer, login.user, is_right);
  if (!is_right) {
    Log{database.initial_settings().tracing}.write(Tracing::kNormal,
                                                   fmt::format("refused a login from {} (28P01)", login.address));
    throw Refusal(401, Error(SqlState::kInvalidPassword, "password authentication failed"));
  }
  login.role_id = role->second.id;
  return login;
}

}  // namespace tenon::service::web
