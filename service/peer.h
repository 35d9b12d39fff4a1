#pragma once

#include <memory>
#include <mutex>

#include "core/cancellation.h"
#include "engine/session.h"
#include "service/listener.h"
#include "wire/protocol.h"

namespace tenon::service {

// One client: what the thread that serves it shares with those that may interrupt it.
class Peer {
 public:
  Peer(Arrival arrival, wire::BackendKey key) : arrival_(std::move(arrival)), key_(key) {}

  [[nodiscard]] const Arrival& arrival() const { return arrival_; }
  [[nodiscard]] const wire::Socket& socket() const { return arrival_.socket; }
  [[nodiscard]] wire::BackendKey key() const { return key_; }

  // A client is in the lobby whenever it has no seat.
  enum class Stage : uint8_t { kSilent, kSpeaking, kSeated };
  [[nodiscard]] Stage stage() const { return stage_; }
  void set_stage(Stage stage) { stage_ = stage; }
  [[nodiscard]] std::chrono::steady_clock::time_point arrived() const { return arrived_; }
  // Between the requests of one HTTP connection, it counts as a newcomer that has not spoken yet.
  void return_to_lobby();
  // Throws ConnectionLost once it has been abandoned or dismissed. For those who keep it waiting.
  void require_present() const;

  // Stops the statement that the client is waiting for, if any. Its suspended portals are spared.
  void cancel();
  // Stops that statement and any later one, and ends the connection.
  void abandon();
  // Ends the connection, with a word to the client, as soon as it is idle.
  void dismiss();
  // Whether that has come about.
  [[nodiscard]] bool is_dismissed() const;
  // Idle means that the client awaits nothing and has no rows still to fetch.
  void set_idle(bool idle);

  // An HTTP client may close its sending half and still await its answer. A probe, which must not wait, makes the
  // connection fail if the client has left altogether.
  void set_probe(std::function<void()> probe);
  void probe();
  // Whom the log has last named for an HTTP connection, each of whose requests is a login. Its own thread uses it.
  std::optional<std::string> logged_user;
  // Only the service's own thread uses these.
  bool may_close_half = false;
  bool has_closed_half = false;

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
  void await(Cancellation* statement);
  void stop_reading_if_due();

  Arrival arrival_;
  wire::BackendKey key_;
  std::atomic<std::chrono::steady_clock::time_point> arrived_ = std::chrono::steady_clock::now();
  std::atomic<Stage> stage_ = Stage::kSilent;
  mutable std::mutex mutex_;
  Cancellation* awaited_ = nullptr;
  std::function<void()> probe_;
  bool abandoned_ = false;
  bool idle_ = true;
  bool must_leave_ = false;
  bool dismissed_ = false;
};

// Stops when the peer cancels or vanishes.
[[nodiscard]] engine::Statement parse_for(Peer& peer, engine::Session& session, std::string_view text);

}  // namespace tenon::service
