#include "engine/transaction/transaction.h"

#include "core/deferred_refusal.h"
#include "engine/cursor.h"
#include "engine/results.h"
#include "engine/session_settings.h"

namespace tenon::engine {
namespace {

constexpr size_t kMostSavepoints = 10'000;

const Transaction::ContentsPtr& no_relations() {
  static const auto* const kEmpty = [] {
    const PoolScope memory(MemoryPool::process());
    return new Transaction::ContentsPtr(std::make_shared<const catalog::Contents>());  // sessions may outlive main
  }();
  return *kEmpty;
}

}  // namespace

Error concurrent_change(std::string_view table) {
  return Error(SqlState::kSerializationFailure, "could not serialize access due to concurrent update")
      .detail("Another transaction has changed table \"{}\".", table)
      .hint("Run the transaction again.");
}

Transaction::Transaction(SessionState& session) : session_(session), work_{.temporary = no_relations()} {}

bool Transaction::is_repeatable() const {
  return block_ != Block::kNone && session_.settings.transaction_isolation == Isolation::kRepeatableRead;
}

void Transaction::begin_statement() {
  if (!start_) {
    servers_ = std::make_shared<connectors::ServerTransaction>();
    start_time_ = micros_now();
    start_ = {"", work_, cursor_count_};
  }
  if (block_ == Block::kNone && is_implicit_) block_ = Block::kImplicit;
  if (servers_->is_block != (block_ != Block::kNone) || servers_->holds_snapshots != is_repeatable()) {
    const std::scoped_lock lock(servers_->mutex);
    servers_->is_block = block_ != Block::kNone;
    servers_->holds_snapshots = is_repeatable();
  }
  before_statement_ = work_;
  has_caught_up_ = false;
}

// A server's transaction that holds nothing yet can simply be begun again.
bool Transaction::can_undo_statement() const {
  return before_statement_ && !has_clashed_ &&
         (!work_.server || !servers_->has_written || servers_->wants_statement_savepoint ||
          (!before_statement_->server && !servers_->holds_snapshots));
}

void Transaction::undo_statement() {
  work_ = *before_statement_;
  written_by_statement_.clear();
  has_caught_up_ = false;
  actions_.resize(work_.action_count);
  if (std::exchange(servers_->wants_statement_savepoint, false) || !work_.server)
    roll_back_servers(savepoints_.size() + 1);
  release_servers();
}

void Transaction::end_statement() {
  if (!before_statement_) return;
  tidy_own_rows();
  if (block_ == Block::kNone) return commit();
  if (std::exchange(servers_->wants_statement_savepoint, false)) release_servers();
  before_statement_.reset();
  // An idle transaction should keep no old file from being removed.
  if (work_.own == work_.base) work_.own = work_.base = nullptr;
}

void Transaction::end_description() { block_ == Block::kNone ? end() : end_statement(); }

bool Transaction::holds(const Work& work) const {
  return start_ && (work.writes_store || work.server || work.temporary != start_->work.temporary || start_->settings ||
                    !savepoints_.empty() || is_repeatable() || cursor_count_ > start_->cursor_count);
}

void Transaction::fail() noexcept {
  if (block_ != Block::kExplicit) return roll_back();
  if (!has_failed_) has_lost_work_ = holds(before_statement_ ? *before_statement_ : work_);
  before_statement_.reset();
  written_by_statement_.clear();
  if (!has_failed_ && savepoints_.empty()) {
    // Nothing of it can be kept now, so others need not wait for its locks.
    roll_back();
    block_ = Block::kExplicit;
  }
  has_failed_ = true;
}

void Transaction::roll_back() noexcept {
  const DeferredRefusal deferred;
  if (start_) go_back_to(*start_);
  end();
}

void Transaction::end() noexcept {
  if (servers_) hold_open_queries(session_);
  // A query that goes on must not keep a server's transaction open.
  if (servers_) decltype(servers_->sessions)().swap(servers_->sessions);
  servers_.reset();
  work_ = {.temporary = std::move(work_.temporary)};
  repeatable_snapshot_.reset();
  start_.reset();
  savepoints_.clear();
  before_statement_.reset();
  written_by_statement_.clear();
  written_tables_.clear();
  after_end_.clear();
  actions_.clear();
  draft_.reset();
  locks_.reset();
  block_ = Block::kNone;
  has_failed_ = has_read_ = has_clashed_ = false;
  session_.settings.transaction_read_only = session_.settings.default_transaction_read_only;
  session_.settings.transaction_isolation = session_.settings.default_transaction_isolation;
}

void Transaction::go_back_to(const Savepoint& savepoint) {
  std::erase_if(session_.cursors, [&](const auto& entry) { return entry.second->number() > savepoint.cursor_count; });
  if (work_.own != work_.base || work_.temporary != savepoint.work.temporary) session_.view_shapes.by_name.clear();
  work_ = savepoint.work;
  actions_.resize(work_.action_count);
  if (!savepoint.settings) return;
  after_end_ = savepoint.settings->after_end;
  restore_settings(session_, savepoint.settings->settings);
}

void Transaction::add_savepoint(const std::string& name) {
  if (savepoints_.size() >= kMostSavepoints)
    throw Error(SqlState::kProgramLimitExceeded, "a transaction can have at most {} savepoints", kMostSavepoints);
  savepoints_.push_back({name, work_, cursor_count_});
  servers_->savepoints = savepoints_.size();
}

size_t Transaction::find_savepoint(const std::string& name) const {
  const auto found = std::ranges::find(savepoints_.rbegin(), savepoints_.rend(), name, &Savepoint::name);
  if (found == savepoints_.rend()) throw Error(SqlState::kInvalidSavepoint, "savepoint \"{}\" does not exist", name);
  return savepoints_.rend() - found;
}

void Transaction::release_savepoint(const std::string& name) {
  savepoints_.resize(find_savepoint(name) - 1);
  release_servers();
}

void Transaction::roll_back_to(const std::string& name) {
  savepoints_.resize(find_savepoint(name));
  go_back_to(savepoints_.back());
  servers_->savepoints = savepoints_.size();
  servers_->wants_statement_savepoint = false;
  roll_back_servers(savepoints_.size());
  has_failed_ = has_clashed_ = false;
}

void Transaction::roll_back_servers(size_t savepoint) {
  if (servers_->sessions.empty()) return;
  hold_open_queries(session_);
  if (!work_.server && !servers_->holds_snapshots) servers_->sessions.clear();
  for (const auto& [key, server] : servers_->sessions) server->roll_back_to(savepoint);
  if (work_.server) return;
  servers_->has_written = servers_->has_found_receipt = false;
  servers_->store_receipt = nullptr;
}

void Transaction::release_servers() {
  servers_->savepoints = savepoints_.size();
  std::unique_lock lock(servers_->mutex);
  const auto sessions = servers_->sessions;
  lock.unlock();
  for (const auto& [key, server] : sessions) server->release_after(savepoints_.size());
}

const Transaction::SnapshotPtr& Transaction::catalog() {
  has_read_ = true;
  if (!is_repeatable()) {
    if (!has_caught_up_ || !work_.base) static_cast<void>(latest_catalog());
  } else if (!work_.base) {
    if (!repeatable_snapshot_) repeatable_snapshot_ = session_.database->catalog().pinned_snapshot();
    work_.own = work_.base = repeatable_snapshot_;
  }
  return work_.own;
}

Transaction::SnapshotPtr Transaction::latest_catalog() {
  if (is_repeatable()) static_cast<void>(catalog());
  has_caught_up_ = true;
  catalog::Catalog& shared = session_.database->catalog();
  if (work_.base && shared.snapshot().get() == work_.base.get()) return work_.own;
  const SnapshotPtr newest = shared.pinned_snapshot();
  SnapshotPtr merged = newest;
  if (work_.own != work_.base) {
    const auto change = std::make_shared<catalog::Change>(*newest);
    // A statement that runs again may not make the same change, but those before it would.
    const bool was_clashed = std::exchange(has_clashed_, before_statement_ && before_statement_->own == work_.own);
    change->merge(work_.base->contents(), work_.own->contents());
    has_clashed_ = was_clashed;
    change->settle_epoch(*newest);
    merged = change;
  }
  if (!is_repeatable()) {
    work_.base = newest;
    work_.own = merged;
  }
  return merged;
}

void Transaction::refuse_second_place(std::string_view place) const {
  if (block_ == Block::kImplicit && (before_statement_->writes_store || before_statement_->server)) throw CommitFirst();
  const std::string first =
      work_.server ? fmt::format("server \"{}\"", work_.server->table.foreign()->server) : "Tenon's own catalog";
  throw not_supported("writing to two places in one transaction")
      .detail("It has written to {}, and would now write to {}.", first, place)
      .hint("Commit first. Temporary tables can be written beside any one place.");
}

void Transaction::write_to_store() {
  if (work_.server) refuse_second_place("Tenon's own catalog");
  work_.writes_store = session_.writes_outside = true;
}

void Transaction::write_to_server(WrittenServer server) {
  if (work_.writes_store || (work_.server && work_.server->key != server.key))
    refuse_second_place(fmt::format("server \"{}\"", server.table.foreign()->server));
  session_.writes_outside = true;
  if (work_.server) return;
  const std::scoped_lock lock(servers_->mutex);
  servers_->written = server.key;
  work_.server = std::make_shared<const WrittenServer>(std::move(server));
}

void Transaction::leave(std::string_view write) {
  if (block_ == Block::kExplicit) {
    throw Error(SqlState::kActiveTransaction, "{} cannot run inside a transaction block", write)
        .detail("No ROLLBACK could undo it.")
        .hint("Commit first, or turn your client's autocommit on.");
  }
  if (before_statement_->server || before_statement_->writes_store) throw CommitFirst();
}

void Transaction::change_catalog(const std::function<void(catalog::Change&)>& edit) {
  const SnapshotPtr before = catalog();
  const auto change = std::make_shared<catalog::Change>(*before, session_.working_directory);
  edit(*change);
  change->settle_epoch(*before);
  before->contents().relations.for_each_differing(change->contents().relations, [&](const auto& relation) {
    const catalog::Table* table = relation->table();
    if (table != nullptr && is_committed(table->id)) locks().lock_table({table->id, relation->name.name}, true);
  });
  work_.own = change;
  work_.has_defined = true;
}

Transaction::SnapshotPtr Transaction::catalog_for_rights() {
  if (!work_.has_defined || has_failed_) return session_.database->catalog().snapshot();
  return is_repeatable() ? latest_catalog() : catalog();
}

void Transaction::change_temporary(const std::function<void(catalog::Contents&)>& edit) {
  const auto changed = std::make_shared<catalog::Contents>(*work_.temporary);
  edit(*changed);
  changed->relations.for_each_differing(work_.temporary->relations, [&](const auto& relation) {
    has_commit_actions_ |=
        relation->table() != nullptr && relation->table()->on_commit != catalog::Table::OnCommit::kPreserveRows;
  });
  work_.temporary = changed;
}

void Transaction::drop_temporary() { work_.temporary = no_relations(); }

void Transaction::put_rows(const catalog::RelationName& table, bool is_temporary, catalog::TableState state) {
  written_by_statement_.emplace(table, is_temporary);
  if (is_temporary) return change_temporary([&](catalog::Contents& contents) { contents.put(std::move(state)); });
  const auto change = std::make_shared<catalog::Change>(*catalog());
  change->edit().put(std::move(state));
  work_.own = change;
}

storage::Locks& Transaction::locks() {
  if (!locks_) locks_.emplace([&shared = session_.database->catalog()] { return shared.open_locks(); });
  return *locks_;
}

std::function<std::shared_ptr<storage::Draft>()> Transaction::draft_maker() {
  if (!catalog()->folder()) return nullptr;
  return [this, folder = catalog()->folder()] {
    if (draft_) return draft_;
    session_.database->remove_leftovers();
    return draft_ = std::make_shared<storage::Draft>(folder);
  };
}

void Transaction::keep_settings() {
  if (!start_ || (savepoints_.empty() ? start_->settings : savepoints_.back().settings)) return;
  const auto kept = std::make_shared<const KeptSettings>(KeptSettings{session_.settings, after_end_});
  if (!start_->settings) start_->settings = kept;
  for (auto each = savepoints_.rbegin(); each != savepoints_.rend() && !each->settings; ++each) each->settings = kept;
}

void Transaction::set_after_end(const std::string& setting, std::optional<std::string> value) {
  value ? void(after_end_.try_emplace(setting, *std::move(value))) : void(after_end_.erase(setting));
}

void Transaction::after_commit(std::function<void()> action) {
  actions_.push_back(std::move(action));
  work_.action_count = actions_.size();
}

}  // namespace tenon::engine
