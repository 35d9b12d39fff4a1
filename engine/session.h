// The engine as its front ends see it. Call it from a DeepThread.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <mutex>
#include "core/cancellation.h"
#include "core/settings.h"
#include "core/statement_context.h"
#include "engine/copy_streams.h"
#include "engine/login.h"
#include "exec/progress.h"
#include "sql/column_origin.h"
#include "sql/parse.h"
#include "sql/text/script.h"
#include "vector/vector.h"

namespace tenon::engine {

class Database;
class SessionState;

// One parsed statement. It can be run many times, in any session. Error offsets count from the start of its text.
using Statement = std::shared_ptr<const sql::Statement>;

using sql::parse;
using sql::split_script;
using sql::StatementText;

// A catalog and the settings that its sessions start with. No path means a catalog in memory.
[[nodiscard]] std::shared_ptr<Database> open_database(const std::optional<std::filesystem::path>& catalog,
                                                      const Settings& settings);

struct Description {
  std::vector<Type> parameters;
  std::optional<std::vector<Column>> columns;  // nothing for a statement that returns no rows
  std::vector<sql::ColumnOrigin> origins;      // of each column of a query; else none
};

// A statement's outcome. A query runs on while its rows are read, and destroying the Result stops it.
// Several can be open in one Session, and each must go before its Session does.
class Result {
 public:
  virtual ~Result() = default;
  [[nodiscard]] virtual const std::optional<std::vector<Column>>& columns() const = 0;
  // As in a Description.
  [[nodiscard]] virtual std::span<const sql::ColumnOrigin> origins() const { return {}; }
  // The next rows, never none; nothing once the statement has ended well. Throws if it fails.
  [[nodiscard]] virtual std::optional<Batch> next() = 0;
  // PostgreSQL's command tag, such as "SELECT 3" or "CREATE VIEW". Final once next() has returned nothing.
  [[nodiscard]] virtual std::string tag() const = 0;
};

// Used by one thread at a time. It lives on after any error.
class Session {
 public:
  explicit Session(std::shared_ptr<Database> database, Login login = {});
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // As engine::parse(), within the session's memory and statement_timeout, and until `cancellation` stops it.
  [[nodiscard]] Statement parse(std::string_view text, std::shared_ptr<Cancellation> cancellation);
  // Runs nothing. Parameters that are missing from `parameter_types`, or kUnknown there, are inferred.
  [[nodiscard]] Description describe(const Statement& statement, std::span<const Type> parameter_types = {});
  // A parameter of type kUnknown holds text and takes the type of its context, as a quoted literal does.
  // A NUMERIC parameter's scale reaches the result's types, so they can differ from describe()'s in scale.
  [[nodiscard]] std::unique_ptr<Result> execute(const Statement& statement, std::span<const Value> parameters = {},
                                                std::shared_ptr<Cancellation> cancellation = nullptr);

  // What will stop `statement`. A cursor's query runs on from one FETCH to the next, so they share one.
  [[nodiscard]] std::shared_ptr<Cancellation> cancellation_for(const Statement& statement) const;
  // Of those that DECLARE has made.
  [[nodiscard]] bool has_cursor(const std::string& name) const;
  void close_cursor(const std::string& name);
  // Puts in the query log a statement that failed before it could be executed.
  void log_refusal(const Error& error);

  // What a front end keeps for the session, such as prepared statements, is allocated from this.
  [[nodiscard]] MemoryPool& memory() const;
  // Call before keeping more. Throws 53200 if that pool is full.
  void require_room() const;

  void set(std::string_view name, std::string_view value);
  [[nodiscard]] const Settings& settings() const;
  // Makes the settings as they are now the ones that RESET and DISCARD ALL go back to.
  void keep_settings_for_reset();
  [[nodiscard]] bool is_administrator();
  // For DEALLOCATE: drops the prepared statement of that name, or all for an empty one. False if there is none.
  void on_deallocate(std::function<bool(const std::string&)> deallocate);
  // For ODBC, to which a boolean is a bit that is compared with 0 and 1, and set to them.
  void take_booleans_for_bits();
  // Where relative paths start; at first the process's working directory.
  void set_working_directory(std::filesystem::path directory);
  // Between BEGIN and COMMIT or ROLLBACK.
  [[nodiscard]] bool in_transaction() const;
  // It then takes nothing but ROLLBACK.
  [[nodiscard]] bool has_failed_transaction() const;
  // Whether a ROLLBACK would undo something that is to outlast the session.
  [[nodiscard]] bool has_uncommitted_writes() const;
  // Whether it would undo anything at all, or a failure has.
  [[nodiscard]] bool has_work_to_lose() const;
  // The statements between these two are one transaction, unless they begin or end their own. The second commits.
  void begin_implicit_transaction();
  void end_implicit_transaction();
  // For an error that the front end has met itself.
  void fail_transaction() noexcept;
  // They must outlive the Session. Without them, COPY with the client fails with 0A000.
  void set_copy_streams(CopyStreams* streams);
  // Of the statement that was started last. Any thread may ask.
  [[nodiscard]] exec::Figures figures() const;
  // Whether that statement has changed a target, the catalog, or anything else that outlasts the session.
  [[nodiscard]] bool has_lasting_effect() const;
  // Later commits store this id with their rows. A database that has it already is not written. Empty for none.
  void set_receipt(std::string id);
  // Messages for the user that have come up since the last call, such as a skipped DROP … IF EXISTS.
  [[nodiscard]] std::vector<std::string> take_notices();
  // For a workflow, which saves and restores the session's relations.
  [[nodiscard]] SessionState& state() { return *state_; }

 private:
  std::unique_ptr<SessionState> state_;
  mutable std::mutex progress_mutex_;
  // The time that the last statement took to parse counts toward the timeout of its first run.
  std::weak_ptr<const sql::Statement> last_parsed_;
  Cancellation::Clock::duration parse_time_{};
};

}  // namespace tenon::engine
