#include "service/web/kept_sessions.h"

#include "engine/database.h"
#include "service/web/json_text.h"
#include "wire/crypto.h"

namespace tenon::service::web {
namespace {

constexpr std::chrono::milliseconds kSweepInterval{250};
// A client can have its answer, and be back, before its last turn has quite ended.
constexpr std::chrono::milliseconds kWaitForTurn{500};
constexpr size_t kSessionIdBytes = 16;

}  // namespace

KeptSession::KeptSession(std::shared_ptr<engine::Database> database, engine::Login login,
                         std::unique_ptr<Admission> admission, std::chrono::seconds idle_time)
    : database_(std::move(database)),
      admission_(std::move(admission)),
      idle_time_(idle_time),
      login_(with_hang_up(std::move(login))),
      session_(database_, login_),
      expiry_(Clock::now() + idle_time),
      next_idle_time_(idle_time) {
  admission_->seat->leave_peer();
  session_.set("application_name", "web");
  session_.keep_settings_for_reset();
}

// Whoever hangs up also cancels the session's statement.
engine::Login KeptSession::with_hang_up(engine::Login login) {
  login.hang_up = [this] { has_ended_ = true; };
  return login;
}

KeptSession::Turn::Turn(KeptSession& kept, Peer& peer) : kept_(kept), peer_(peer) {
  std::unique_lock lock(kept.mutex_);
  if (!kept.turn_ended_.wait_for(lock, kWaitForTurn, [&] { return kept.runner_ == nullptr; })) {
    throw Refusal(
        409, Error(SqlState("55006"), "the session is running another statement").hint("Wait for it, or cancel it."));
  }
  kept.runner_ = &peer;
  kept.turn_cancellation_.emplace();
  peer.set_stage(Peer::Stage::kSeated);
}

KeptSession::Turn::~Turn() {
  peer_.set_stage(Peer::Stage::kSpeaking);
  const std::scoped_lock lock(kept_.mutex_);
  kept_.runner_ = nullptr;
  kept_.turn_ended_.notify_one();
  kept_.expiry_ = Clock::now() + kept_.next_idle_time_;
  kept_.transaction_ = session().has_failed_transaction() ? "failed" : session().in_transaction() ? "open" : "none";
}

std::shared_ptr<KeptResult> KeptSession::Turn::start_result() const {
  std::shared_ptr<KeptResult> last;  // its files are removed outside the lock
  const std::scoped_lock lock(kept_.mutex_);
  last = std::exchange(kept_.result_, std::make_shared<KeptResult>(++kept_.last_result_, session()));
  return kept_.result_;
}

bool KeptSession::belongs_to(const engine::Login& login) const {
  return login.role_id == login_.role_id && login.user == login_.user;
}

void KeptSession::keep_for(std::optional<std::chrono::seconds> time) {
  const std::scoped_lock lock(mutex_);
  next_idle_time_ = std::min(time.value_or(idle_time_), idle_time_);
  expiry_ = Clock::now() + next_idle_time_;
}

void KeptSession::cancel() {
  const std::scoped_lock lock(mutex_);
  if (runner_ == nullptr) return;
  turn_cancellation_->cancel();
  runner_->cancel();
}

void KeptSession::end() {
  has_ended_ = true;
  cancel();
}

bool KeptSession::is_over(bool ends_when_idle) const {
  const std::scoped_lock lock(mutex_);
  return has_ended_ || (runner_ == nullptr && (ends_when_idle || Clock::now() >= expiry_));
}

std::shared_ptr<const KeptResult> KeptSession::result(uint64_t id) const {
  const std::scoped_lock lock(mutex_);
  if (result_ && result_->id() == id) return result_;
  throw Refusal(404, Error(SqlState::kUndefinedObject, "the session has no result {}", id)
                         .hint("A session keeps only its latest result. Run the query again."));
}

std::string KeptSession::progress_json() const {
  for (const engine::QueryRecord& query : database_->activity().running_queries()) {
    if (query.session != login_.session_id) continue;
    const exec::Figures figures = query.hides_figures ? exec::Figures() : query.figures;
    return fmt::format(R"({{"queued":{},"rows_read":{},"expected_rows":{},"spilled_bytes":{}}})",
                       query.state == engine::QueryRecord::State::kQueued, figures.rows_read, figures.expected_rows,
                       figures.spilled_bytes);
  }
  return "null";
}

std::string KeptSession::json() const {
  const std::string progress = progress_json();
  const std::scoped_lock lock(mutex_);
  return fmt::format(R"({{"user":{},"busy":{},"transaction":"{}","progress":{},"result":{}}})"
                     "\n",
                     json_string(login_.user), runner_ != nullptr, transaction_, runner_ != nullptr ? progress : "null",
                     result_ ? result_->json() : "null");
}

KeptSessions::~KeptSessions() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  sweeper_.reset();
}

std::string KeptSessions::add(std::shared_ptr<KeptSession> session, const engine::Login& login) {
  std::string id;
  for (const unsigned char byte : wire::random_bytes(kSessionIdBytes)) id += fmt::format("{:02x}", byte);
  const std::scoped_lock lock(mutex_);
  const size_t held =
      std::ranges::count_if(sessions_, [&](const auto& entry) { return entry.second->belongs_to(login); });
  if (held >= kMostOfOneUser) {
    throw Error(SqlState::kTooManyConnections, "a user can keep at most {} web sessions", kMostOfOneUser)
        .hint("Close one of the page's tabs, or end a session with DELETE.");
  }
  if (!sweeper_) sweeper_.emplace([this] { end_those_over(); });
  sessions_.emplace(id, std::move(session));
  changed_.notify_one();
  return id;
}

std::shared_ptr<KeptSession> KeptSessions::find(const std::string& id, const engine::Login& login) {
  const std::scoped_lock lock(mutex_);
  const auto found = sessions_.find(id);
  if (found == sessions_.end() || !found->second->belongs_to(login) || found->second->is_over(is_dismissing_)) {
    throw Refusal(404,
                  Error(SqlState("08003"), "the session has ended")
                      .detail("Its open transaction is rolled back, and its settings and temporary tables are gone.")
                      .hint("Start another."));
  }
  found->second->keep_for();
  return found->second;
}

void KeptSessions::remove(const std::string& id) {
  decltype(sessions_)::node_type removed;  // it goes outside the lock
  const std::scoped_lock lock(mutex_);
  removed = sessions_.extract(id);
}

void KeptSessions::dismiss_all() {
  const std::scoped_lock lock(mutex_);
  is_dismissing_ = true;
  changed_.notify_one();
}

void KeptSessions::end_those_over() {
  std::unique_lock lock(mutex_);
  while (!is_stopping_ || !sessions_.empty()) {
    const auto over = std::ranges::find_if(
        sessions_, [&](const auto& entry) { return is_stopping_ || entry.second->is_over(is_dismissing_); });
    if (over == sessions_.end()) {
      sessions_.empty() ? changed_.wait(lock) : void(changed_.wait_for(lock, kSweepInterval));
      continue;
    }
    std::shared_ptr<KeptSession> session = std::move(sessions_.extract(over).mapped());
    // A rollback may have to wait for a server.
    lock.unlock();
    session->end();
    session.reset();
    lock.lock();
  }
}

}  // namespace tenon::service::web
