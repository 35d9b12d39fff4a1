#include "engine/activity.h"

#include <array>
#include <utility>

#include "core/memory.h"

namespace tenon::engine {
namespace {

constexpr size_t kLongestQueryText = 64 * kKilobyte;
constexpr size_t kLongestEndedText = kKilobyte;
constexpr size_t kMostEndedQueries = 1000;

std::string shortened(const std::string& text, size_t size) {
  if (text.size() <= size) return text;
  while ((text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size) + "…";
}

}  // namespace

int64_t micros_now() {
  return std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::system_clock::now().time_since_epoch())
      .count();
}

std::string_view QueryRecord::state_name() const {
  constexpr std::array<std::string_view, 5> kNames{"running", "queued", "succeeded", "failed", "abandoned"};
  return kNames[static_cast<size_t>(state)];
}

int32_t Activity::new_session_id() {
  const std::scoped_lock lock(mutex_);
  do {
    last_session_ = last_session_ % INT32_MAX + 1;
  } while (sessions_.contains(last_session_));
  return last_session_;
}

void Activity::add_session(const Login& login) {
  const std::scoped_lock lock(mutex_);
  sessions_[login.session_id] = {login, "", micros_now()};
}

void Activity::set_application(int32_t session, const std::string& name) {
  const std::scoped_lock lock(mutex_);
  sessions_.at(session).application = name;
}

void Activity::remove_session(int32_t session) {
  const std::scoped_lock lock(mutex_);
  sessions_.erase(session);
}

int64_t Activity::start_query(const Login& login, std::string text, std::shared_ptr<Cancellation> cancellation,
                              std::shared_ptr<const exec::Progress> progress) {
  if (text.size() > kLongestQueryText) text = shortened(text, kLongestQueryText);
  const std::scoped_lock lock(mutex_);
  const int64_t id = ++last_query_;
  running_[id] = {{id, login.session_id, login.user, login.role_id, std::move(text), micros_now()},
                  std::move(cancellation),
                  std::move(progress)};
  running_[id].record.address = login.address;
  return id;
}

void Activity::set_queued(int64_t query, bool queued) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = running_.find(query); found != running_.end()) {
    found->second.record.state = queued ? QueryRecord::State::kQueued : QueryRecord::State::kRunning;
  }
}

void Activity::hide_figures(int64_t query) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = running_.find(query); found != running_.end()) found->second.record.hides_figures = true;
}

void Activity::end_query(int64_t query, QueryRecord::State state, uint64_t rows,
                         std::optional<SqlState> failure) noexcept try {
  std::unique_lock lock(mutex_);
  const auto running = running_.extract(query);
  if (!running) return;
  QueryRecord& record = running.mapped().record;
  record.ended = micros_now();
  record.state = state;
  record.rows = rows;
  record.failure = failure;
  record.figures = running.mapped().progress->figures();
  ++totals_.statements[record.state_name()];
  totals_.seconds += static_cast<double>(record.ended - record.started) / 1e6;
  totals_.rows_read += record.figures.rows_read;
  totals_.rows_returned += rows;
  totals_.spilled_bytes += record.figures.spilled_bytes;
  if (ended_.size() == kMostEndedQueries) ended_.pop_front();
  std::string whole = std::exchange(record.text, shortened(record.text, kLongestEndedText));
  ended_.push_back(record);
  lock.unlock();
  record.text = std::move(whole);
  if (observer_) observer_(record);
} catch (const std::bad_alloc&) {
  // The statement has ended as it has, even if there is no memory to log it.
}

std::vector<SessionRecord> Activity::sessions() const {
  const std::scoped_lock lock(mutex_);
  std::vector<SessionRecord> records;
  for (const auto& entry : sessions_) records.push_back(entry.second);
  return records;
}

std::vector<QueryRecord> Activity::running_queries() const {
  const std::scoped_lock lock(mutex_);
  std::vector<QueryRecord> records;
  for (const auto& [id, running] : running_) records.emplace_back(running.record).figures = running.progress->figures();
  return records;
}

std::vector<QueryRecord> Activity::ended_queries() const {
  const std::scoped_lock lock(mutex_);
  return {ended_.begin(), ended_.end()};
}

Totals Activity::totals() const {
  const std::scoped_lock lock(mutex_);
  return totals_;
}

bool Activity::cancel_query(int64_t query, const Permit& permit) {
  const std::scoped_lock lock(mutex_);
  const auto found = running_.find(query);
  if (found == running_.end() || !permit(found->second.record.role_id)) return false;
  found->second.cancellation->cancel();
  return true;
}

bool Activity::stop_session(int64_t session, bool hangs_up, const Permit& permit) {
  const std::scoped_lock lock(mutex_);
  const auto found = sessions_.find(session);
  if (found == sessions_.end() || !permit(found->second.login.role_id)) return false;
  if (hangs_up && !found->second.login.hang_up) return false;
  if (hangs_up) found->second.login.hang_up();
  for (const auto& [id, running] : running_) {
    if (running.record.session == session) running.cancellation->cancel();
  }
  return true;
}

}  // namespace tenon::engine
