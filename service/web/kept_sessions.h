// Sessions that last from one request to the next, as the page needs for its transactions and temporary tables.
#pragma once

#include <condition_variable>

#include "core/deep_thread.h"
#include "service/seats.h"
#include "service/web/kept_result.h"

namespace tenon::service::web {

// What a session holds of the service's limits.
struct Admission {
  std::optional<Seats::Seat> seat;
  Charge memory{"a session"};
};

// Thread-safe. Its end rolls back its transaction, so the last pointer to it must go on a DeepThread.
class KeptSession {
 public:
  using Clock = std::chrono::steady_clock;

  KeptSession(std::shared_ptr<engine::Database> database, engine::Login login, std::unique_ptr<Admission> admission,
              std::chrono::seconds idle_time);

  // One request's hold on the session. There is one at a time.
  class Turn {
   public:
    // Throws 55006 while another has it.
    Turn(KeptSession& kept, Peer& peer);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    [[nodiscard]] engine::Session& session() const { return kept_.session_; }
    // Throws 57014 once the turn is cancelled.
    void check() const { kept_.turn_cancellation_->check(); }
    // The session forgets its last one.
    [[nodiscard]] std::shared_ptr<KeptResult> start_result() const;

   private:
    KeptSession& kept_;
    Peer& peer_;
  };

  [[nodiscard]] bool belongs_to(const engine::Login& login) const;
  // It will end if it is unused for so long from now; by default, for its whole idle time.
  void keep_for(std::optional<std::chrono::seconds> time = {});
  void cancel();
  // Cancels its statement too.
  void end();
  // A session that is only to end when idle is spared while it runs a statement.
  [[nodiscard]] bool is_over(bool ends_when_idle) const;

  // Throws 404 unless it is the latest.
  [[nodiscard]] std::shared_ptr<const KeptResult> result(uint64_t id) const;
  // Its transaction, the progress of its statement, and its result.
  [[nodiscard]] std::string json() const;

 private:
  [[nodiscard]] engine::Login with_hang_up(engine::Login login);
  [[nodiscard]] std::string progress_json() const;

  const std::shared_ptr<engine::Database> database_;
  const std::unique_ptr<Admission> admission_;
  const std::chrono::seconds idle_time_;
  std::atomic<bool> has_ended_ = false;
  const engine::Login login_;
  engine::Session session_;
  mutable std::mutex mutex_;
  std::condition_variable turn_ended_;
  Peer* runner_ = nullptr;  // whose turn it is
  std::optional<Cancellation> turn_cancellation_;
  Clock::time_point expiry_;
  std::chrono::seconds next_idle_time_;  // from the end of the turn
  std::string_view transaction_ = "none";
  uint64_t last_result_ = 0;
  std::shared_ptr<KeptResult> result_;
};

// Thread-safe.
class KeptSessions {
 public:
  static constexpr size_t kMostOfOneUser = 20;
  static constexpr std::chrono::seconds kLongestIdleTime = std::chrono::minutes(30);

  KeptSessions() = default;
  ~KeptSessions();
  KeptSessions(const KeptSessions&) = delete;
  KeptSessions& operator=(const KeptSessions&) = delete;

  // Returns its id, which cannot be guessed. Throws 53300 if the user has too many.
  [[nodiscard]] std::string add(std::shared_ptr<KeptSession> session, const engine::Login& login);
  // Throws 404 for one that has ended, and just the same for another user's.
  [[nodiscard]] std::shared_ptr<KeptSession> find(const std::string& id, const engine::Login& login);
  void remove(const std::string& id);
  // From now on, each ends as soon as it is idle.
  void dismiss_all();

 private:
  void end_those_over();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, std::shared_ptr<KeptSession>> sessions_;
  bool is_dismissing_ = false;
  bool is_stopping_ = false;
  std::optional<DeepThread> sweeper_;  // started with the first session
};

}  // namespace tenon::service::web
