#include "service/listener.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <memory>

#include "core/error.h"

namespace tenon::service {
namespace {

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);

  [[nodiscard]] sockaddr* generic() { return reinterpret_cast<sockaddr*>(&storage); }

  [[nodiscard]] bool is_loopback() const {
    constexpr uint8_t kLoopbackNetwork = 127;
    if (storage.ss_family == AF_INET) {
      return ntohl(reinterpret_cast<const sockaddr_in*>(&storage)->sin_addr.s_addr) >> 24 == kLoopbackNetwork;
    }
    const in6_addr& address = reinterpret_cast<const sockaddr_in6*>(&storage)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(&address) ||
           (IN6_IS_ADDR_V4MAPPED(&address) && address.s6_addr[12] == kLoopbackNetwork);
  }

  [[nodiscard]] std::string origin() {
    if (is_loopback()) return "";
    const in6_addr& address = reinterpret_cast<const sockaddr_in6*>(&storage)->sin6_addr;
    if (storage.ss_family == AF_INET || IN6_IS_ADDR_V4MAPPED(&address)) return to_string(false);
    return {reinterpret_cast<const char*>(address.s6_addr), sizeof(address) / 2};
  }

  [[nodiscard]] std::string to_string(bool with_port) {
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    getnameinfo(generic(), size, host.data(), host.size(), port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
    if (!with_port) return host.data();
    return storage.ss_family == AF_INET6 ? fmt::format("[{}]:{}", host.data(), port.data())
                                         : fmt::format("{}:{}", host.data(), port.data());
  }
};

void set_socket_option(const wire::Socket& socket, int level, int name, int value) {
  setsockopt(socket.descriptor(), level, name, &value, sizeof(value));
}

// A client whose machine has gone silent is given up after about a minute.
void tune_connection(const wire::Socket& socket) {
  set_socket_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_socket_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_socket_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set_socket_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set_socket_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 3);
}

}  // namespace

Listener bind_tcp(const std::string& host, uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int status = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found); status != 0) {
    throw Error(SqlState::kInvalidParameterValue, "could not find host \"{}\": {}", host, gai_strerror(status));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses(found, freeaddrinfo);
  const addrinfo* chosen = found;
  while (chosen != nullptr && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  if (chosen == nullptr) chosen = found;

  // It does not block, for a client may be gone by the time it is accepted.
  wire::Socket socket(::socket(chosen->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (socket.descriptor() < 0) throw system_error("create a socket", errno);
  set_socket_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  SocketAddress bound;
  if (bind(socket.descriptor(), chosen->ai_addr, chosen->ai_addrlen) != 0 ||
      getsockname(socket.descriptor(), bound.generic(), &bound.size) != 0) {
    const int number = errno;
    throw system_error(fmt::format("listen on \"{}\", port {}", host, port), number);
  }
  return {std::move(socket), bound.to_string(true), bound.is_loopback()};
}

void start_listening(const Listener& listener) {
  if (listen(listener.socket.descriptor(), SOMAXCONN) == 0) return;
  const int number = errno;
  throw system_error(fmt::format("listen on {}", listener.address), number);
}

std::optional<Arrival> accept_from(const wire::Socket& listener) {
  SocketAddress from;
  wire::Socket socket(accept4(listener.descriptor(), from.generic(), &from.size, SOCK_CLOEXEC));
  if (socket.descriptor() < 0) return std::nullopt;
  if (from.storage.ss_family == AF_UNIX) return Arrival{std::move(socket)};
  tune_connection(socket);
  return Arrival{std::move(socket), from.to_string(false), from.is_loopback(), from.origin()};
}

}  // namespace tenon::service
