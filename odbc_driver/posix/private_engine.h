#pragma once

#include <sys/types.h>

#include <atomic>
#include <memory>

#include "odbc_driver/connect_options.h"
#include "wire/socket.h"

namespace tenon::odbc {

// A `tenon private-engine` process. It ends with this object, or with the host, however that ends: its standard input
// is a socket whose other end only the host holds. A forked host starts engines of its own and leaves its parent's be.
class PrivateEngine {
 public:
  // The engine that this process already runs with these options, or a new one.
  [[nodiscard]] static std::shared_ptr<PrivateEngine> acquire(const EngineOptions& options, wire::Deadline deadline);

  PrivateEngine(const EngineOptions& options, wire::Deadline deadline);
  ~PrivateEngine() { stop(); }
  PrivateEngine(const PrivateEngine&) = delete;
  PrivateEngine& operator=(const PrivateEngine&) = delete;

  [[nodiscard]] const std::string& socket_path() const { return socket_path_; }
  // Keeps acquire() from giving out an engine that could not be reached. Its end may not show yet: a dying process
  // closes its sockets one by one.
  void retire() { is_retired_ = true; }

 private:
  [[nodiscard]] bool is_inherited() const;
  [[nodiscard]] bool has_ended() const;
  void stop() const;

  pid_t host_;
  pid_t process_ = 0;
  wire::Socket lifeline_;
  std::string socket_path_;
  std::atomic<bool> is_retired_ = false;
};

}  // namespace tenon::odbc
