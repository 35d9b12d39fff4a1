// How a client reaches an engine: the socket, TLS, the password, and the side door for a cancel.
#pragma once

#include <array>

#include "wire/protocol.h"

namespace tenon::wire {

enum class SslMode : uint8_t { kDisable, kAllow, kPrefer, kRequire, kVerifyCa, kVerifyFull };
inline constexpr std::array<std::string_view, 6> kSslModeNames{"disable", "allow",     "prefer",
                                                               "require", "verify-ca", "verify-full"};

struct ServiceOptions {
  std::string host;
  uint16_t port = 5480;
  std::string user = "tenon";
  std::optional<std::string> password;
  SslMode ssl_mode = SslMode::kPrefer;
  std::string authorities_file;
};

struct Endpoint {
  std::function<Socket(Deadline)> connect;
  NamedValues startup;
  SslMode ssl_mode = SslMode::kDisable;
  TlsTrust trust;
  std::optional<std::string> password;
  bool is_local = false;  // the connection does not leave this machine
};

[[nodiscard]] Endpoint service_endpoint(const ServiceOptions& options);

// Whether a host's name or address is this machine's, without asking a name server.
[[nodiscard]] bool names_loopback(std::string_view host);

struct Link {
  Socket socket;
  Channel channel;
};

class PasswordNeeded : public Error {
 public:
  PasswordNeeded() : Error(SqlState::kInvalidAuthorization, "the service asks for a password") {}
};

// Returns after AuthenticationOk, with the deadline still set.
[[nodiscard]] Link open_session(const Endpoint& endpoint, Deadline deadline);

// Returns once the engine has acted. Until then the request could still hit a later statement.
void request_cancel(const Endpoint& endpoint, bool encrypted, BackendKey key, Deadline deadline);

}  // namespace tenon::wire
