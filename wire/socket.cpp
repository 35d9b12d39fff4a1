#include "wire/socket.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "core/error.h"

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

}  // namespace

Socket::~Socket() {
  if (descriptor_ >= 0) ::close(descriptor_);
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
    if (number != EINTR) throw system_error(fmt::format("connect to \"{}\"", path), number);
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

}  // namespace tenon::wire
