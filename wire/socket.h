// Unix-domain stream sockets. Every descriptor made here closes on exec.
#pragma once

#include <string>
#include <utility>

namespace tenon::wire {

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

  [[nodiscard]] static Socket listen(const std::string& path);
  [[nodiscard]] static Socket connect(const std::string& path);
  [[nodiscard]] static std::pair<Socket, Socket> pair();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  // Ends the stream both ways, for every thread and process that holds the descriptor.
  void shut_down() const;

 private:
  int descriptor_ = -1;
};

}  // namespace tenon::wire
