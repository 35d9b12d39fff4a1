#include "engine/transaction.h"

#include "engine/cursor.h"
#include "engine/session_settings.h"

namespace tenon::engine {
namespace {

using TransactionKind = sql::Transaction::Kind;

constexpr size_t kMostSavepoints = 10'000;

Error cannot_undo() {
  return not_supported("ROLLBACK after a write").detail("Each statement has already been committed by itself.");
}

void end_transaction(SessionState& session) {
  session.savepoints.clear();
  for (const auto& [name, value] : std::exchange(session.before_set_local, {})) apply_setting(session, name, value);
  session.settings.transaction_read_only = session.settings.default_transaction_read_only;
  std::erase_if(session.cursors, [](const auto& entry) { return !entry.second->is_held(); });
}

void begin_transaction(SessionState& session, const std::vector<sql::Set>& modes) {
  Settings checked = session.settings;
  for (const sql::Set& mode : modes) checked.set(mode.name, *mode.value);
  session.settings = checked;
  if (!session.in_transaction()) session.savepoints.emplace_back();
}

std::string run_savepoint_command(std::vector<Savepoint>& savepoints, const sql::Transaction& command) {
  if (savepoints.empty())
    throw Error(SqlState::kNoActiveTransaction, "savepoints can only be used in transaction blocks");
  if (command.kind == TransactionKind::kSavepoint) {
    if (savepoints.size() > kMostSavepoints) {
      throw Error(SqlState::kProgramLimitExceeded, "a transaction can have at most {} savepoints", kMostSavepoints);
    }
    savepoints.push_back({command.savepoint});
    return "SAVEPOINT";
  }
  const auto found = std::find_if(savepoints.rbegin(), savepoints.rend(),
                                  [&](const Savepoint& each) { return each.name == command.savepoint; });
  if (found == savepoints.rend())
    throw Error(SqlState::kInvalidSavepoint, "savepoint \"{}\" does not exist", command.savepoint);
  const bool releases = command.kind == TransactionKind::kRelease;
  if (!releases && found->wrote_since) throw cannot_undo();
  savepoints.erase(found.base() - (releases ? 1 : 0), savepoints.end());
  return releases ? "RELEASE" : "ROLLBACK";
}

}  // namespace

std::string run_transaction_command(SessionState& session, const sql::Transaction& command) {
  switch (command.kind) {
    case TransactionKind::kBegin: begin_transaction(session, command.modes); return "BEGIN";
    case TransactionKind::kCommit: end_transaction(session); return "COMMIT";
    case TransactionKind::kRollback: {
      const bool wrote = session.in_transaction() && session.savepoints[0].wrote_since;
      end_transaction(session);
      if (wrote) throw cannot_undo();
      return "ROLLBACK";
    }
    default: return run_savepoint_command(session.savepoints, command);
  }
}

void run_set(SessionState& session, const sql::Set& set) {
  if (set.is_local && session.savepoints.size() != 1)
    throw not_supported("SET LOCAL outside a transaction block or after a savepoint");
  refresh_process_settings(session);
  std::string before = session.settings.get(set.name);
  apply_setting(session, set.name, set.value ? *set.value : session.reset_settings.get(set.name));
  const std::string name(Settings::find(set.name)->name);
  set.is_local ? void(session.before_set_local.try_emplace(name, std::move(before)))
               : void(session.before_set_local.erase(name));
}

void require_writable(const SessionState& session) {
  if (session.settings.transaction_read_only)
    throw Error(SqlState::kReadOnlyTransaction, "cannot write or define in a read-only transaction");
}

void note_write(SessionState& session) {
  for (Savepoint& savepoint : session.savepoints) savepoint.wrote_since = true;
}

}  // namespace tenon::engine
