#include "wire/socket.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "wire/stream.h"

namespace tenon::wire {
namespace {

sockaddr_un address_of(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof(address.sun_path)) {
    throw Error(SqlState::kUnableToConnect, "socket path \"{}\" is longer than {} bytes", path,
                sizeof(address.sun_path) - 1)
        .hint("Set TMPDIR to a folder with a shorter name.");
  }
  path.copy(address.sun_path, path.size());
  return address;
}

Socket make_socket() {
  Socket made(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (made.descriptor() < 0) throw system_error("create a socket", errno);
  return made;
}

// The errno of the attempt.
int connect_by(const Socket& socket, const addrinfo& address, Deadline deadline) {
  if (::connect(socket.descriptor(), address.ai_addr, address.ai_addrlen) == 0) return 0;
  if (errno != EINPROGRESS) return errno;
  pollfd writable{.fd = socket.descriptor(), .events = POLLOUT};
  while (poll(&writable, 1, static_cast<int>(time_left(deadline).count())) <= 0) {
  }
  int number = 0;
  socklen_t size = sizeof(number);
  return getsockopt(socket.descriptor(), SOL_SOCKET, SO_ERROR, &number, &size) == 0 ? number : errno;
}

}  // namespace

Socket::~Socket() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Socket Socket::connect_tcp(const std::string& host, uint16_t port, Deadline deadline) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int status = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found); status != 0) {
    throw Error(SqlState::kUnableToConnect, "could not find host \"{}\": {}", host, gai_strerror(status));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses(found, freeaddrinfo);
  int number = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    Socket client(::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    number = client.descriptor_ < 0 ? errno : connect_by(client, *address, deadline);
    if (number != 0) continue;
    const int on = 1;
    if (fcntl(client.descriptor_, F_SETFL, 0) != 0 ||
        setsockopt(client.descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) != 0 ||
        setsockopt(client.descriptor_, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on)) != 0) {
      throw system_error("set up a socket", errno);
    }
    return client;
  }
  throw Error(SqlState::kUnableToConnect, "could not connect to \"{}\", port {}: {}", host, port,
              std::generic_category().message(number));
}

Socket Socket::listen(const std::string& path) {
  const sockaddr_un address = address_of(path);
  Socket listener = make_socket();
  if (::bind(listener.descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 ||
      ::listen(listener.descriptor_, SOMAXCONN) != 0) {
    const int number = errno;
    throw system_error(fmt::format("listen on \"{}\"", path), number);
  }
  return listener;
}

Socket Socket::connect(const std::string& path) {
  const sockaddr_un address = address_of(path);
  Socket client = make_socket();
  while (::connect(client.descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0) {
    const int number = errno;
    if (number != EINTR) throw ConnectionLost(system_error(fmt::format("connect to \"{}\"", path), number));
  }
  return client;
}

std::pair<Socket, Socket> Socket::pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw system_error("create a socket", errno);
  }
  return {Socket(ends[0]), Socket(ends[1])};
}

void Socket::shut_down() const { ::shutdown(descriptor_, SHUT_RDWR); }

bool wait_readable(int socket, std::chrono::milliseconds patience) {
  pollfd readable{.fd = socket, .events = POLLIN};
  return poll(&readable, 1, static_cast<int>(patience.count())) > 0;
}

size_t receive_some(int socket, std::span<char> room) {
  while (true) {
    const ssize_t count = recv(socket, room.data(), room.size(), 0);
    if (count > 0) return count;
    if (count == 0) throw ConnectionLost::because("the other end closed it");
    if (errno != EINTR) throw ConnectionLost::because(std::generic_category().message(errno));
  }
}

size_t send_some(int socket, std::string_view bytes) {
  while (true) {
    const ssize_t count = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) return count;
    if (errno != EINTR) throw ConnectionLost::because(std::generic_category().message(errno));
  }
}

}  // namespace tenon::wire
