// Stream sockets, TCP and Unix-domain. Every descriptor made here closes on exec.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace tenon::wire {

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

// Owns a descriptor.
class Socket {
 public:
  Socket() = default;
  explicit Socket(int descriptor) : descriptor_(descriptor) {}
  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Socket& operator=(Socket&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Socket();

  // Tries each of the host's addresses. Throws 08001, or TimedOut.
  [[nodiscard]] static Socket connect_tcp(const std::string& host, uint16_t port, Deadline deadline = {});
  // These three are not on Windows. connect() throws ConnectionLost if nothing listens at the path.
  [[nodiscard]] static Socket listen(const std::string& path);
  [[nodiscard]] static Socket connect(const std::string& path);
  [[nodiscard]] static std::pair<Socket, Socket> pair();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  // Ends the stream both ways, for every thread and process that holds the descriptor.
  void shut_down() const;

 private:
  int descriptor_ = -1;
};

// False if `patience` ran out, or a signal came, before there was something to read.
[[nodiscard]] bool wait_readable(int socket, std::chrono::milliseconds patience);
// Each waits until it has moved a byte or more, and throws ConnectionLost if it never can.
[[nodiscard]] size_t receive_some(int socket, std::span<char> room);
[[nodiscard]] size_t send_some(int socket, std::string_view bytes);

}  // namespace tenon::wire
