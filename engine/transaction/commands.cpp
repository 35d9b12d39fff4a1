#include "engine/transaction/commands.h"

#include "core/names.h"
#include "engine/session_settings.h"

namespace tenon::engine {
namespace {

using TransactionKind = sql::Transaction::Kind;

void require_block(const SessionState& session, std::string_view statement) {
  if (!session.in_transaction())
    throw Error(SqlState::kNoActiveTransaction, "{} can only be used in transaction blocks", statement);
}

std::string end_block(SessionState& session, const sql::Transaction& command) {
  Transaction& transaction = session.transaction;
  if (command.chains) require_block(session, "AND CHAIN");
  if (!session.in_transaction()) session.notices.emplace_back("there is no transaction in progress");
  const auto modes = std::pair(session.settings.transaction_read_only, session.settings.transaction_isolation);
  const bool commits = command.kind == TransactionKind::kCommit && !transaction.has_failed();
  commits ? transaction.commit() : transaction.roll_back();
  if (command.chains) {
    transaction.begin_block();
    std::tie(session.settings.transaction_read_only, session.settings.transaction_isolation) = modes;
  }
  return commits ? "COMMIT" : "ROLLBACK";
}

}  // namespace

std::string run_transaction_command(SessionState& session, const sql::Transaction& command) {
  Transaction& transaction = session.transaction;
  switch (command.kind) {
    case TransactionKind::kBegin: {
      if (session.in_transaction()) session.notices.emplace_back("there is already a transaction in progress");
      Settings checked = session.settings;
      for (const sql::Set& mode : command.modes) checked.set(mode.name, *mode.value);
      transaction.begin_block();
      for (const sql::Set& mode : command.modes) run_set(session, mode);
      return "BEGIN";
    }
    case TransactionKind::kSavepoint:
      require_block(session, "SAVEPOINT");
      transaction.add_savepoint(command.savepoint);
      return "SAVEPOINT";
    case TransactionKind::kRelease:
      require_block(session, "RELEASE SAVEPOINT");
      transaction.release_savepoint(command.savepoint);
      return "RELEASE";
    case TransactionKind::kRollbackTo:
      require_block(session, "ROLLBACK TO SAVEPOINT");
      transaction.roll_back_to(command.savepoint);
      return "ROLLBACK";
    default: return end_block(session, command);
  }
}

void run_set(SessionState& session, const sql::Set& set) {
  Transaction& transaction = session.transaction;
  refresh_process_settings(session);
  transaction.keep_settings();
  // As in PostgreSQL, a custom setting goes back to an empty text.
  const bool is_custom = Settings::is_custom(set.name);
  const auto value_in = [&](const Settings& settings) {
    return is_custom && !settings.has(set.name) ? "" : settings.get(set.name);
  };
  std::string before = value_in(session.settings);
  apply_setting(session, set.name, set.value ? *set.value : value_in(session.reset_settings));
  const std::string name = is_custom ? ascii_lower(set.name) : std::string(Settings::find(set.name)->name);
  if (!name.starts_with("transaction_"))
    transaction.set_after_end(name, set.is_local ? std::optional(std::move(before)) : std::nullopt);
}

void lock_tables(NameLookup& names, const sql::LockTables& request) {
  require_block(names.session(), "LOCK TABLE");
  for (const sql::QualifiedName& name : request.tables) {
    const Located table = names.locate(name, names.session().settings.search_path);
    if (!table.is_temporary && !names.rights().may_see(*table.relation))
      names.rights().require(*table.relation, catalog::Privilege::kSelect);
  }
}

void require_writable(const SessionState& session) {
  if (session.settings.transaction_read_only)
    throw Error(SqlState::kReadOnlyTransaction, "cannot write or define in a read-only transaction");
}

void require_no_block(const SessionState& session, std::string_view statement) {
  if (session.in_transaction())
    throw Error(SqlState::kActiveTransaction, "{} cannot run inside a transaction block", statement);
}

}  // namespace tenon::engine
