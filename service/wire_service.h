#pragma once

#include <atomic>
#include <random>
#include <span>

#include "core/memory.h"
#include "engine/session.h"
#include "service/peer.h"
#include "service/thread_pool.h"

namespace tenon::service {

struct Limits {
  size_t connections = 250;
  size_t message_size = 256 * kMegabyte;
  std::chrono::milliseconds startup_silence = std::chrono::seconds(10);
};

// Serves a database in PostgreSQL's protocol, on a thread for each connection. It asks for no password, so only
// those who may use the database must be able to reach the socket.
class WireService {
 public:
  WireService(std::shared_ptr<engine::Database> database, wire::Socket listener, Limits limits = {});
  // Cancels every statement and waits for every session to end.
  ~WireService();
  WireService(const WireService&) = delete;
  WireService& operator=(const WireService&) = delete;

  // Accepts clients until one of `stop_descriptors` can be read or is closed at its other end.
  void run(std::span<const int> stop_descriptors);

 private:
  void accept_client();
  void serve(Peer& peer);
  // Nothing if the client came only to cancel a statement.
  std::optional<wire::NamedValues> read_startup(wire::Channel& channel);
  void cancel(wire::BackendKey key);

  std::shared_ptr<engine::Database> database_;
  wire::Socket listener_;
  Limits limits_;
  std::random_device random_;
  uint32_t last_id_ = 0;
  std::atomic<size_t> sessions_ = 0;
  std::mutex peers_mutex_;  // only run() changes `peers_`, so it reads them without this
  std::vector<std::shared_ptr<Peer>> peers_;
  ThreadPool pool_;
};

}  // namespace tenon::service
