#pragma once

#include <atomic>
#include <random>
#include <span>

#include "core/deep_thread_pool.h"
#include "core/memory.h"
#include "service/seats.h"
#include "service/startup.h"
#include "service/web/connection.h"
#include "service/web/kept_sessions.h"

namespace tenon::service {

struct Limits {
  // Each session has a thread that parses, and libpg_query allows about a thousand of those.
  static constexpr size_t kMostConnections = 900;

  size_t connections = 250;
  size_t message_size = 256 * kMegabyte;
  // From a client's arrival until it is let in.
  std::chrono::milliseconds login_time = std::chrono::seconds(10);
};

// Serves a database in PostgreSQL's protocol, and perhaps over HTTP, on a thread for each connection.
class Service {
 public:
  Service(std::shared_ptr<engine::Database> database, wire::Socket listener, Limits limits = {}, Door door = {});
  // Cancels every statement and waits for every session to end.
  ~Service();
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  // Before run().
  void serve_web_on(wire::Socket listener) { web_listener_ = std::move(listener); }
  // Accepts clients until one of `stop_descriptors` can be read or is closed at its other end.
  void run(std::span<const int> stop_descriptors);
  // After run(): lets nobody new in, and ends each session once it is idle. Returns when all have ended, when
  // `patience` has run out, or as run() does.
  void drain(std::span<const int> stop_descriptors, std::chrono::milliseconds patience);

 private:
  // Sees to what happens within `timeout_ms`. False if that is a stop.
  bool attend(std::span<const int> stop_descriptors, int timeout_ms);
  bool make_way();
  [[nodiscard]] std::optional<Arrival> accept_with_spares(const wire::Socket& listener);
  void accept_client(bool is_web);
  [[nodiscard]] Seats::Holder holder_of(const engine::Login& login) const;
  void serve(const std::shared_ptr<Peer>& peer, wire::Deadline login_deadline);
  void serve_web(Peer& peer, wire::Deadline head_deadline);
  // False if it was the connection's last.
  bool answer_request(Peer& peer, web::Connection& connection);
  void cancel(wire::BackendKey key);

  std::shared_ptr<engine::Database> database_;
  wire::Socket listener_;
  wire::Socket web_listener_;
  Limits limits_;
  Door door_;
  std::random_device random_;
  size_t most_peers_;
  Seats seats_;
  web::KeptSessions web_sessions_;
  std::vector<wire::Socket> spare_descriptors_;
  std::atomic<bool> is_draining_ = false;
  std::mutex peers_mutex_;  // only attend() changes `peers_`, so it reads them without this
  std::vector<std::shared_ptr<Peer>> peers_;
  DeepThreadPool pool_;
};

}  // namespace tenon::service
