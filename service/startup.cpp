#include "service/startup.h"

#include <unistd.h>

#include "core/log.h"
#include "core/parse.h"
#include "engine/database.h"
#include "service/local_account.h"
#include "service/portal.h"
#include "wire/scram.h"

namespace tenon::service {
namespace {

// A backslash makes the next character, even a blank, part of the word.
std::string take_option_word(std::string_view& rest) {
  std::string word;
  for (take_while(rest, is_blank); !rest.empty() && !is_blank(rest[0]); rest.remove_prefix(1)) {
    if (rest.size() > 1) take_char(rest, '\\');
    word += rest[0];
  }
  return word;
}

// As PGOPTIONS has them: -c name=value, or --name=value.
void add_options(std::string_view options, wire::NamedValues& parameters) {
  for (std::string word = take_option_word(options); !word.empty(); word = take_option_word(options)) {
    if (word == "-c") word += take_option_word(options);
    const size_t equals = word.find('=');
    if (equals == std::string::npos || !(word.starts_with("-c") || word.starts_with("--"))) {
      throw not_supported("a start-up option other than -c NAME=VALUE");
    }
    std::string name = word.substr(2, equals - 2);
    std::ranges::replace(name, '-', '_');
    parameters.emplace_back(std::move(name), word.substr(equals + 1));
  }
}

wire::NamedValues read_parameters(wire::Channel& channel, int32_t version, wire::Reader body) {
  wire::NamedValues parameters;
  std::vector<std::string> unknown_extensions;
  for (auto& [name, value] : wire::read_startup(body)) {
    require_utf8(name);
    require_utf8(value);
    if (name.starts_with("_pq_.") && name != wire::kColumnOrigins) {
      unknown_extensions.push_back(name);
    } else if (name == "options") {
      add_options(value, parameters);
    } else {
      parameters.emplace_back(std::move(name), std::move(value));
    }
  }
  if (version != wire::kProtocol3 || !unknown_extensions.empty()) {
    wire::Writer message = channel.write(wire::Reply::kNegotiateVersion);
    message.int32(wire::kProtocol3).int32(unknown_extensions.size());
    for (const std::string& name : unknown_extensions) message.string(name);
  }
  return parameters;
}

// A directory needs the password itself.
std::string demand_plain_password(wire::Channel& channel, const Arrival& from) {
  if (!from.is_local && !channel.is_encrypted()) {
    throw Error(SqlState::kInvalidAuthorization, "a login by LDAP from another machine needs TLS")
        .hint("Start the service with --tls-cert and --tls-key.");
  }
  channel.write(wire::Reply::kAuthentication).int32(static_cast<uint32_t>(wire::Authentication::kCleartextPassword));
  channel.flush();
  wire::Message answer = channel.read();
  if (answer.type != static_cast<char>(wire::Request::kPassword))
    throw Error(SqlState::kProtocolViolation, "another message came in the place of the password");
  return std::string(answer.body.string());
}

}  // namespace

std::string Startup::user() const {
  std::string user;
  for (const auto& [name, value] : parameters) {
    if (name == "user") user = value;
  }
  return user;
}

std::shared_ptr<const catalog::Snapshot> catalog_for_login(engine::Database& database) {
  try {
    return database.catalog().snapshot();
  } catch (const Error& error) {
    Log{database.initial_settings().tracing}.write(Tracing::kNormal, error.message());
    throw Error(SqlState("57P03"), "the service cannot read its catalog").hint("The service's log says why.");
  }
}

void require_own_account(const Peer& peer) {
  const std::optional<uid_t> account = peer.arrival().is_local ? account_at_other_end(peer.socket()) : std::nullopt;
  if (account == geteuid() || account == uid_t{0}) return;
  throw Error(SqlState::kInvalidAuthorization,
              "no user is defined, so this service takes only connections from its own account of its own machine")
      .hint("As that account or as root, run CREATE USER name SUPERUSER PASSWORD '...'.");
}

Startup read_startup(wire::Channel& channel, const Door& door) {
  wire::Reader body = channel.read_startup();
  int32_t code = body.int32();
  // A client may ask for each kind of encryption once.
  for (int requests = 0; requests < 2 && (code == wire::kSslRequest || code == wire::kGssRequest); ++requests) {
    const bool agrees = code == wire::kSslRequest && door.tls;
    channel.write_unframed(agrees ? 'S' : 'N');
    agrees ? channel.start_tls(*door.tls) : channel.flush();
    body = channel.read_startup();
    code = body.int32();
  }
  if (code == wire::kCancelRequest) return {wire::BackendKey{body.int32(), body.int32()}};
  if (code >> 16 != wire::kProtocol3 >> 16)
    throw not_supported(fmt::format("protocol version {}.{}", code >> 16, code & 0xffff));
  return {std::nullopt, read_parameters(channel, code, body)};
}

engine::Login log_in(wire::Channel& channel, const Door& door, const Peer& peer, const Startup& startup,
                     engine::Database& database) {
  engine::Login login{.session_id = peer.key().id};
  if (door.is_private) return login;
  const Arrival& from = peer.arrival();
  login.shares_process = true;
  login.address = from.address;
  login.is_encrypted = channel.is_encrypted();
  login.user = startup.user();
  if (login.user.empty()) throw Error(SqlState::kInvalidAuthorization, "no user name is given");
  if (door.tls && !from.is_local && !channel.is_encrypted()) {
    throw Error(SqlState::kInvalidAuthorization, "this service takes only encrypted connections from other machines")
        .hint("Set sslmode to require or above.");
  }
  const std::shared_ptr<const catalog::Snapshot> catalog = catalog_for_login(database);
  const catalog::Access& access = catalog->contents().access;
  if (!door.asks_for_passwords(access)) {
    require_own_account(peer);
    return login;
  }
  if (door.asks_directory(access, login.user)) {
    check_password(door, peer, database, access, demand_plain_password(channel, from), login);
    return login;
  }
  const auto role = access.roles.find(login.user);
  const bool may_log_in = role != access.roles.end() && role->second.can_log_in;
  wire::demand_password(channel, login.user,
                        may_log_in ? wire::ScramVerifier::parse(role->second.verifier) : std::nullopt,
                        [&](bool is_right) { door.throttle->await_verdict(peer, login.user, is_right); });
  login.role_id = access.role(login.user).id;
  return login;
}

}  // namespace tenon::service
