#pragma once

#include <memory>
#include <mutex>

#include "core/cancellation.h"
#include "wire/protocol.h"
#include "wire/socket.h"

namespace tenon::service {

// One client: what the thread that serves it shares with those that may interrupt it.
class Peer {
 public:
  Peer(wire::Socket socket, wire::BackendKey key) : socket_(std::move(socket)), key_(key) {}

  [[nodiscard]] const wire::Socket& socket() const { return socket_; }
  [[nodiscard]] wire::BackendKey key() const { return key_; }

  // Stops the statement that the client is waiting for, if any. Its suspended portals are spared.
  void cancel() {
    const std::lock_guard lock(mutex_);
    if (awaited_ != nullptr) awaited_->cancel();
  }
  // Stops that statement and any later one, and ends the connection.
  void abandon() {
    const std::lock_guard lock(mutex_);
    abandoned_ = true;
    if (awaited_ != nullptr) awaited_->cancel();
    socket_.shut_down();
  }

  // Marks a statement as the awaited one while it lives.
  class Awaiting {
   public:
    Awaiting(Peer& peer, Cancellation& statement) : peer_(peer) { peer_.await(&statement); }
    ~Awaiting() { peer_.await(nullptr); }
    Awaiting(const Awaiting&) = delete;
    Awaiting& operator=(const Awaiting&) = delete;

   private:
    Peer& peer_;
  };

 private:
  void await(Cancellation* statement) {
    const std::lock_guard lock(mutex_);
    awaited_ = statement;
    if (abandoned_ && statement != nullptr) statement->cancel();
  }

  wire::Socket socket_;
  wire::BackendKey key_;
  std::mutex mutex_;
  Cancellation* awaited_ = nullptr;
  bool abandoned_ = false;
};

}  // namespace tenon::service
