#include "wire/endpoint.h"

#include "core/memory.h"
#include "core/names.h"
#include "core/parse.h"
#include "wire/scram.h"

namespace tenon::wire {
namespace {

// A service that has not yet proved itself is not believed about longer messages.
constexpr size_t kLargestLoginMessage = 64 * kKilobyte;

enum class Encryption : uint8_t { kNone, kIfOffered, kRequired };

Link open_link(const Endpoint& endpoint, Encryption encryption, Deadline deadline) {
  Socket socket = endpoint.connect(deadline);
  const int descriptor = socket.descriptor();
  Link link{std::move(socket), {descriptor, kLargestLoginMessage}};
  link.channel.set_deadline(deadline);
  if (encryption == Encryption::kNone) return link;
  link.channel.write(Request::kStartup).int32(kSslRequest);
  link.channel.flush();
  const char answer = link.channel.read_unframed();
  if (answer == 'S') {
    link.channel.start_tls(endpoint.trust);
  } else if (answer != 'N') {
    // An error's text is not shown, since anyone on the path could have written it.
    throw Error(SqlState::kUnableToConnect, "the other end is not a Tenon service, or it takes no more connections");
  } else if (encryption == Encryption::kRequired) {
    throw Error(SqlState::kUnableToConnect, "SSLMode demands TLS, and the service does not offer it")
        .hint("Start the service with --tls-cert and --tls-key.");
  }
  return link;
}

void authenticate(Channel& channel, const Endpoint& endpoint) {
  write_startup(channel, endpoint.startup);
  channel.flush();
  for (bool proved = false;; proved = true) {
    Message message = channel.read();
    // An older service does without the extensions.
    if (!proved && message.type == static_cast<char>(Reply::kNegotiateVersion)) message = channel.read();
    if (message.type == static_cast<char>(Reply::kError)) throw read_error(message.body);
    if (message.type != static_cast<char>(Reply::kAuthentication)) {
      throw Error(SqlState::kUnableToConnect, "the other end is not a Tenon service");
    }
    const auto method = static_cast<Authentication>(message.body.int32());
    if (method == Authentication::kOk) return;
    if ((method != Authentication::kSasl && method != Authentication::kCleartextPassword) || proved) {
      throw not_supported("authentication by any method but SCRAM-SHA-256 or a plain password");
    }
    if (method == Authentication::kCleartextPassword && !channel.is_encrypted() && !endpoint.is_local) {
      throw Error(SqlState::kInvalidAuthorization,
                  "the service asks for the password itself, and the connection is not encrypted")
          .hint("Connect with TLS, and have the service's certificate verified.");
    }
    if (!endpoint.password) throw PasswordNeeded();
    if (method == Authentication::kSasl) {
      prove_password(channel, message.body, *endpoint.password);
    } else {
      channel.write(Request::kPassword).string(*endpoint.password);
      channel.flush();
    }
  }
}

Link log_in_with(const Endpoint& endpoint, Encryption encryption, Deadline deadline) {
  Link link = open_link(endpoint, encryption, deadline);
  authenticate(link.channel, endpoint);
  link.channel.set_max_message_size(INT32_MAX);
  return link;
}

}  // namespace

bool names_loopback(std::string_view host) {
  if (ascii_lower(host) == "localhost" || host == "::1") return true;
  if (!host.starts_with("127.")) return false;
  host.remove_prefix(std::string_view("127").size());
  for (int part = 0; part < 3; ++part) {
    const std::string_view digits = take_char(host, '.') ? take_while(host, is_digit) : "";
    if (digits.empty() || (digits.size() > 1 && digits[0] == '0') || small_number(digits) > UINT8_MAX) return false;
  }
  return host.empty();
}

Link open_session(const Endpoint& endpoint, Deadline deadline) {
  switch (endpoint.ssl_mode) {
    case SslMode::kDisable: return log_in_with(endpoint, Encryption::kNone, deadline);
    case SslMode::kAllow: try { return log_in_with(endpoint, Encryption::kNone, deadline);
      } catch (const Error& error) {
        if (error.state() != SqlState::kInvalidAuthorization) throw;
      }
      [[fallthrough]];
    case SslMode::kPrefer: return log_in_with(endpoint, Encryption::kIfOffered, deadline);
    default: return log_in_with(endpoint, Encryption::kRequired, deadline);
  }
}

Endpoint service_endpoint(const ServiceOptions& options) {
  using enum TlsTrust::Check;
  // As in libpq, naming the authorities has them checked in every mode.
  const auto check = options.ssl_mode == SslMode::kVerifyFull ? kAuthorityAndHost
                     : options.authorities_file.empty()       ? kNothing
                                                              : kAuthority;
  return {.connect = [host = options.host,
                      port = options.port](Deadline deadline) { return Socket::connect_tcp(host, port, deadline); },
          .startup = {{"user", options.user}},
          .ssl_mode = options.ssl_mode,
          .trust = {check, options.host, options.authorities_file},
          .password = options.password,
          .is_local = names_loopback(options.host)};
}

void request_cancel(const Endpoint& endpoint, bool encrypted, BackendKey key, Deadline deadline) {
  Link link = open_link(endpoint, encrypted ? Encryption::kRequired : Encryption::kNone, deadline);
  link.channel.write(Request::kStartup).int32(kCancelRequest).int32(key.id).int32(key.secret);
  link.channel.flush();
  try {
    static_cast<void>(link.channel.read_unframed());
  } catch (const TimedOut&) {
    throw;
  } catch (const ConnectionLost&) {
    return;  // hanging up is the engine's answer
  }
}

}  // namespace tenon::wire
