// A commit, and the tidying of the tables that come before and after it.
#include "core/deferred_refusal.h"
#include "core/interrupts.h"
#include "core/log.h"
#include "engine/cursor.h"
#include "engine/results.h"
#include "engine/session_settings.h"
#include "storage/compaction.h"

namespace tenon::engine {
void Transaction::tidy_own_rows() {
  for (const auto& [name, is_temporary] : TableNames(written_by_statement_)) {
    const ContentsPtr contents = is_temporary ? work_.temporary : ContentsPtr(work_.own, &work_.own->contents());
    const catalog::Relation* relation = contents->find(name);
    if (relation == nullptr || relation->table() == nullptr) continue;
    if (!is_temporary) written_tables_.insert(name);
    catalog::TableState state = contents->state_of(*relation->table());
    storage::Shape shape = relation->table()->shape();
    if (!state.columns.empty()) shape.columns = state.columns;
    const storage::Home home{name.name, state.shelf, is_temporary ? nullptr : draft_maker()};
    bool has_changed = false;
    while (const auto compaction =
               choose_compaction(state.rows, {.is_own = true, .has_files = home.draft && !shape.columns.empty()})) {
      replace(state.rows, *compaction, rewrite(*compaction, shape, state.rows, home));
      has_changed = true;
    }
    if (has_changed) put_rows(name, is_temporary, std::move(state));
  }
  written_by_statement_.clear();
}

void Transaction::apply_on_commit() {
  using enum catalog::Table::OnCommit;
  if (!has_commit_actions_) return;
  const ContentsPtr before = work_.temporary;
  change_temporary([&](catalog::Contents& contents) {
    std::set<catalog::RelationName> dropped;
    for (const auto& [name, relation] : before->relations) {
      const catalog::Table* table = relation->table();
      if (table == nullptr || table->on_commit == kPreserveRows) continue;
      table->on_commit == kDrop ? void(dropped.insert(name))
                                : contents.put(catalog::TableState::empty(table->id, name.name));
    }
    catalog::drop_relations(contents, dropped, catalog::Dependents::kCascade, "");
  });
}

// Sequences come first, so that none lies before a value that is in a table. A table that has been made on a server
// comes into the catalog last, where a second try can still add it.
void Transaction::commit_lasting_work() {
  catalog::Catalog& shared = session_.database->catalog();
  const bool changes_catalog = work_.own != work_.base;
  const bool changes_server = work_.server && servers_->has_written;
  catalog::Catalog::Commit commit{.counters = session_.sequences->unsaved_counters()};
  if (!changes_catalog && !changes_server && commit.counters.empty()) return;
  check_interrupts();
  if (changes_catalog || changes_server) session_.before_commit(changes_catalog ? nullptr : &work_.server->table);
  if (changes_server) {
    if (changes_catalog) static_cast<void>(latest_catalog());
    if (!commit.counters.empty()) shared.commit({.counters = std::exchange(commit.counters, {})});
    if (servers_->store_receipt) servers_->store_receipt();
    has_clashed_ = session_.has_lasting_effect = true;
    servers_->sessions.at(work_.server->key)->commit();
    finish_regardless();
  }
  if (changes_catalog) commit = {work_.base, work_.own, commit.counters, session_.receipt};
  try {
    if (changes_catalog || !commit.counters.empty()) commit_catalog(commit);
  } catch (const Error& error) {
    session_.has_lasting_effect |= changes_catalog && error.state() != SqlState::kSerializationFailure;
    throw;
  }
  session_.has_lasting_effect |= changes_catalog;
  session_.sequences->note_saved();
}

void Transaction::commit_catalog(const catalog::Catalog::Commit& commit) {
  if (draft_) draft_->set_in_doubt(true);
  try {
    session_.database->catalog().commit(commit);
  } catch (const Error& error) {
    if (draft_ && error.state() == SqlState::kSerializationFailure) draft_->set_in_doubt(false);
    throw;
  }
  finish_regardless();
  const DeferredRefusal deferred;
  if (commit.own) {
    commit.own->contents().states.for_each_differing(commit.base->contents().states, [](const auto& state) {
      for (const storage::Segment& segment : state->rows.segments) {
        if (segment.is_own()) segment.part->mark_committed();
      }
    });
  }
  if (draft_) draft_->set_in_doubt(false);
}

void Transaction::commit() {
  if (!start_) return end();
  const bool was_block = block_ != Block::kNone;
  // Its statement cannot run again once more than that is lost.
  has_clashed_ |= was_block;
  if (was_block) block_ = Block::kImplicit;
  if (was_block) std::erase_if(session_.cursors, [](const auto& entry) { return !entry.second->is_held(); });
  hold_open_queries(session_);
  apply_on_commit();
  commit_lasting_work();
  const DeferredRefusal deferred;
  tables_to_tidy_.merge(written_tables_);
  const auto settings = std::move(after_end_);
  const auto actions = std::move(actions_);
  end();
  for (const auto& [name, value] : settings) apply_setting(session_, name, value);
  for (const std::function<void()>& action : actions) action();
}

// Each compaction is a transaction of its own, which gives way to any writer of the same rows.
void Transaction::tidy_committed_rows() noexcept {
  if (block_ != Block::kNone) return;
  catalog::Catalog& shared = session_.database->catalog();
  try {
    for (const catalog::RelationName& name : std::exchange(tables_to_tidy_, {})) {
      while (compact_once(name)) end();
      end();
    }
    if (session_.has_lasting_effect) shared.remove_old_files(false);
  } catch (...) {
    const DeferredRefusal deferred;
    Log{session_.settings.tracing}.write(Tracing::kNormal, "a table is not compacted: " + current_error().message());
    end();
  }
}

bool Transaction::compact_once(const catalog::RelationName& name) {
  catalog::Catalog& shared = session_.database->catalog();
  const auto choose = [&](const catalog::Snapshot& snapshot) -> std::optional<storage::Compaction> {
    const catalog::Relation* relation = snapshot.contents().find(name);
    if (relation == nullptr || relation->table() == nullptr || !relation->table()->is_compacted) return std::nullopt;
    return choose_compaction(snapshot.contents().state_of(*relation->table()).rows,
                             {.has_files = snapshot.folder() && !relation->table()->columns.empty()});
  };
  const SnapshotPtr seen = shared.snapshot();
  const std::optional<storage::Compaction> wanted = choose(*seen);
  if (!wanted) return false;
  const catalog::Table& table = *seen->contents().find(name)->table();
  for (const storage::Segment& segment : wanted->segments) {
    if (!locks().try_lock_rows(table.id, segment.first_row, segment.end())) return false;
  }
  // Only now can its rows no longer change.
  const SnapshotPtr newest = latest_catalog();
  const std::optional<storage::Compaction> compaction = choose(*newest);
  if (!compaction || newest->contents().find(name)->table()->id != table.id ||
      *newest->contents().find(name)->table() != table ||
      !std::ranges::equal(compaction->segments, wanted->segments, [](const auto& a, const auto& b) {
        return a.first_row == b.first_row && a.end() == b.end();
      }))
    return false;
  catalog::TableState state = newest->contents().state_of(table);
  state.shelf->use_settings(session_.settings, session_.working_directory);
  const storage::Parts parts = rewrite(*compaction, table.shape(), state.rows, {name.name, state.shelf, draft_maker()});
  replace(state.rows, *compaction, parts);
  state.columns = table.columns;
  put_rows(name, false, std::move(state));
  commit_catalog({work_.base, work_.own});
  return true;
}

}  // namespace tenon::engine
