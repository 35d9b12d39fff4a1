#include "service/web/gate.h"

#include "core/names.h"
#include "core/parse.h"
#include "service/startup.h"
#include "wire/crypto.h"
#include "wire/endpoint.h"

namespace tenon::service::web {
namespace {

std::string_view without_port(std::string_view host) {
  return take_char(host, '[') ? host.substr(0, host.find(']')) : host.substr(0, host.find(':'));
}

void require_own_machine(const Request& request, const Peer& peer) {
  require_own_account(peer);
  // Another site can make its own name lead to this machine, and its page would then count as this site's.
  if (!wire::names_loopback(without_port(request.header("host"))))
    throw Error(SqlState::kInvalidAuthorization, "no user is defined, so this service answers only to localhost");
}

// Gives the login its user, and returns the password.
std::string take_credentials(const Request& request, engine::Login& login) {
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
  return pair.substr(colon + 1);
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

engine::Login authenticate(const Request& request, Peer& peer, bool is_encrypted, engine::Database& database,
                           const Door& door) {
  engine::Login login{.shares_process = true,
                      .session_id = peer.key().id,
                      .address = peer.arrival().address,
                      .is_encrypted = is_encrypted};
  const std::shared_ptr<const catalog::Snapshot> catalog = catalog_for_login(database);
  const catalog::Access& access = catalog->contents().access;
  const bool asks = door.asks_for_passwords(access);
  const std::string password = asks ? take_credentials(request, login) : "";
  try {
    asks ? check_password(door, peer, database, access, password, login) : require_own_machine(request, peer);
  } catch (const wire::ConnectionLost&) {
    throw;
  } catch (const Error& error) {
    log_refusal(database, peer, login.user, error);
    throw Refusal(!asks ? 403 : (error.state() == SqlState::kInvalidPassword ? 401 : 503), error);
  }
  if (std::exchange(peer.logged_user, login.user) != login.user) log_login(database, login, "HTTP");
  return login;
}

}  // namespace tenon::service::web
