#include "connectors/server_sessions.h"

#include "core/interrupts.h"
#include "core/statement_context.h"

namespace tenon::connectors {

void ServerSession::make_savepoints(size_t count, const std::function<void(const std::string&)>& run) {
  for (; savepoint_count_ < count; ++savepoint_count_) run(fmt::format("SAVEPOINT tenon_{}", savepoint_count_ + 1));
}

void ServerSession::roll_back_to(size_t savepoint) {
  if (savepoint_count_ < savepoint) return;
  execute(fmt::format("ROLLBACK TO SAVEPOINT tenon_{}", savepoint));
  savepoint_count_ = savepoint;
  has_failed_ = false;
}

void ServerSession::release_after(size_t savepoint) {
  if (savepoint_count_ <= savepoint) return;
  execute(fmt::format("RELEASE SAVEPOINT tenon_{}", savepoint + 1));
  savepoint_count_ = savepoint;
}

ServerSessions* ServerSessions::current() {
  const StatementContext* statement = internal::thread_state.statement;
  return statement != nullptr ? statement->servers.get() : nullptr;
}

bool ServerSessions::reads_in_transaction(const std::string& server) const {
  const std::scoped_lock lock(transaction_->mutex);
  return transaction_->holds_snapshots || (transaction_->has_written && transaction_->written == server);
}

std::shared_ptr<ServerSession> ServerSessions::find(const std::string& server, ServerUse use, const Make& make) {
  if (use == ServerUse::kApart || server.empty()) return nullptr;
  if (use == ServerUse::kWrite || reads_in_transaction(server)) {
    const std::scoped_lock lock(transaction_->mutex);
    TENON_CHECK(use != ServerUse::kWrite || transaction_->written == server);
    if (const auto open = transaction_->sessions.find(server); open != transaction_->sessions.end())
      return open->second;
    const ServerSession::Mode mode{use == ServerUse::kWrite, transaction_->holds_snapshots, transaction_->is_block};
    return transaction_->sessions.emplace(server, make(mode)).first->second;
  }
  const std::scoped_lock lock(mutex_);
  const auto snapshot = snapshots_.find(server);
  if (snapshot == snapshots_.end() || use != ServerUse::kRead) return nullptr;
  auto& [queries, session] = snapshot->second;
  if (!session) session = make({.is_repeatable = true, .queries = queries});
  return session;
}

size_t ServerSessions::savepoints_for(const ServerSession& session, ServerUse use) const {
  if (!session.mode.queries.empty()) return 0;
  return transaction_->savepoints + (use == ServerUse::kWrite && transaction_->wants_statement_savepoint ? 1 : 0);
}

void ServerSessions::share_snapshot(const std::string& server, std::vector<std::string> queries) {
  const std::scoped_lock lock(mutex_);
  snapshots_[server] = {std::move(queries)};
}

void ServerSessions::abandon_snapshots() noexcept {
  const std::scoped_lock lock(mutex_);
  for (const auto& [server, snapshot] : snapshots_) {
    if (snapshot.session) snapshot.session->is_abandoned = true;
  }
}

void ServerSessions::end_snapshots() noexcept {
  decltype(snapshots_) ended;
  const std::scoped_lock lock(mutex_);
  ended.swap(snapshots_);
}

std::shared_ptr<cache::Shelf> ServerSessions::make_shelf() const {
  auto shelf = std::make_shared<cache::Shelf>("Scan", "the rows of a server");
  shelf->use_settings(StatementContext::current()->settings, working_directory_);
  return shelf;
}

}  // namespace tenon::connectors
