// Listening for clients over TCP, and taking them in.
#pragma once

#include "wire/socket.h"

namespace tenon::service {

struct Listener {
  wire::Socket socket;
  std::string address;  // as "127.0.0.1:5480"
  bool is_loopback = false;
};

// Binds, but lets nobody connect yet. Port 0 takes a free one. Of a name's addresses, the first of IPv4 is preferred.
[[nodiscard]] Listener bind_tcp(const std::string& host, uint16_t port);
void start_listening(const Listener& listener);

struct Arrival {
  wire::Socket socket;
  std::string address;   // empty on a Unix socket
  bool is_local = true;  // on a Unix socket, or from a loopback address
  // What one party is taken to hold: an IPv4 address, an IPv6 network of 64 bits, or all of loopback.
  std::string origin;
};

// Nothing, with errno set, if the client has gone or the process is out of descriptors.
[[nodiscard]] std::optional<Arrival> accept_from(const wire::Socket& listener);

}  // namespace tenon::service
