// The process's sessions, their running statements, and the last that have ended.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/cancellation.h"
#include "engine/login.h"
#include "exec/progress.h"

namespace tenon::engine {

// Times are microseconds since 1970.
[[nodiscard]] int64_t micros_now();

struct SessionRecord {
  Login login;
  std::string application;
  int64_t connected = 0;
};

struct QueryRecord {
  enum class State : uint8_t { kRunning, kQueued, kSucceeded, kFailed, kAbandoned };

  int64_t id = 0;
  int32_t session = 0;
  std::string user;
  std::optional<int64_t> role_id;
  std::string text;  // without secrets; empty if it could not be parsed
  int64_t started = 0;
  int64_t ended = 0;
  State state = State::kRunning;
  uint64_t rows = 0;
  std::optional<SqlState> failure;
  exec::Figures figures;
  bool hides_figures = false;  // from its user, because they count rows that a view hides
  std::string address;         // of its client

  [[nodiscard]] std::string_view state_name() const;
};

// Of the statements that have ended since the process began.
struct Totals {
  std::map<std::string_view, uint64_t> statements;  // by the name of their state
  double seconds = 0;
  uint64_t rows_read = 0;
  uint64_t rows_returned = 0;
  uint64_t spilled_bytes = 0;
};

// Thread-safe.
class Activity {
 public:
  using Observer = std::function<void(const QueryRecord&)>;
  // Whether a session or query of that role may be touched.
  using Permit = std::function<bool(const std::optional<int64_t>& role_id)>;

  // Told of each statement as it ends. Set it before any session starts; it must not throw.
  void set_observer(Observer observer) { observer_ = std::move(observer); }

  [[nodiscard]] int32_t new_session_id();
  void add_session(const Login& login);
  void set_application(int32_t session, const std::string& name);
  void remove_session(int32_t session);

  [[nodiscard]] int64_t start_query(const Login& login, std::string text, std::shared_ptr<Cancellation> cancellation,
                                    std::shared_ptr<const exec::Progress> progress);
  void set_queued(int64_t query, bool queued);
  void hide_figures(int64_t query);
  // Only the first call for a query counts.
  void end_query(int64_t query, QueryRecord::State state, uint64_t rows, std::optional<SqlState> failure) noexcept;

  [[nodiscard]] std::vector<SessionRecord> sessions() const;
  [[nodiscard]] std::vector<QueryRecord> running_queries() const;
  [[nodiscard]] std::vector<QueryRecord> ended_queries() const;
  [[nodiscard]] Totals totals() const;

  // Each is false if there is none that `permit` allows.
  bool cancel_query(int64_t query, const Permit& permit);
  bool stop_session(int64_t session, bool hangs_up, const Permit& permit);

 private:
  struct Running {
    QueryRecord record;
    std::shared_ptr<Cancellation> cancellation;
    std::shared_ptr<const exec::Progress> progress;
  };

  Observer observer_;
  mutable std::mutex mutex_;
  int32_t last_session_ = 0;
  int64_t last_query_ = 0;
  std::map<int64_t, SessionRecord> sessions_;
  std::map<int64_t, Running> running_;
  std::deque<QueryRecord> ended_;
  Totals totals_;
};

}  // namespace tenon::engine
