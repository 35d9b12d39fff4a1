// TLS 1.2 and later for one connection, by OpenSSL, or on Windows by Schannel (the client's end only).
//
// The library never touches the socket: its records pass through a SocketStream, so that a wait ends in the same ways
// with and without encryption.
#pragma once

#include <memory>

#include "wire/stream.h"

namespace tenon::wire {

// Both calls throw ConnectionLost. A receive that a silence has broken off can be made again.
class TlsStream {
 public:
  virtual ~TlsStream() = default;
  // A byte or more.
  [[nodiscard]] virtual size_t receive(SocketStream& socket, std::span<char> room) = 0;
  virtual void send(SocketStream& socket, std::string_view bytes) = 0;
  // Tells the other end that nothing has been cut off.
  virtual void finish(SocketStream& /*socket*/) {}
  // Whether the client has named the service's protocol in the handshake (ALPN).
  [[nodiscard]] virtual bool has_agreed_protocol() const { return false; }
};

// A service's certificate chain and key. Threads may share one.
class TlsIdentity {
 public:
  // Both files are PEM. Throws, with the file's name, if one cannot be used or the two do not belong together.
  TlsIdentity(const std::string& certificate_file, const std::string& key_file);

 private:
  friend std::unique_ptr<TlsStream> accept_tls(SocketStream& socket, const TlsIdentity& identity, const char* protocol);

  std::shared_ptr<void> context_;
};

// What a client demands of the service's certificate.
struct TlsTrust {
  enum class Check : uint8_t { kNothing, kAuthority, kAuthorityAndHost };

  Check check = Check::kAuthorityAndHost;
  std::string host;
  std::string authorities_file;  // PEM; empty for the system's authorities
};

// Each does the handshake. A failed one throws ConnectionLost with 08001.
// `protocol` is a literal. A client that names only other protocols is refused.
[[nodiscard]] std::unique_ptr<TlsStream> accept_tls(SocketStream& socket, const TlsIdentity& identity,
                                                    const char* protocol);
[[nodiscard]] std::unique_ptr<TlsStream> connect_tls(SocketStream& socket, const TlsTrust& trust);

}  // namespace tenon::wire
