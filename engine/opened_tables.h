#pragma once

#include "connectors/registry.h"
#include "engine/planning.h"
#include "engine/session_state.h"
#include "sql/bind.h"

namespace tenon::engine {

// The most that is read of a table to be sure of its types, unless a value is known not to fit.
inline constexpr uint64_t kMostCheckedBytes = uint64_t{4} << 30;

// It shows a table's first rows as they are, or none at all.
[[nodiscard]] bool is_peek(const sql::Query& query);

// The sources' tables that one statement has opened. Each is opened once, though the statement may start again.
class OpenedTables {
 public:
  OpenedTables(SessionState& session, std::shared_ptr<const Cancellation> cancellation);

  [[nodiscard]] const Caller& caller() const { return caller_; }
  [[nodiscard]] std::shared_ptr<const connectors::Table> open(std::string_view wrapper,
                                                              const connectors::TableDefinition& definition,
                                                              bool is_scanned = false);
  // A peek reads too little to check types, so it always gets those of the sample, whatever has been found since.
  [[nodiscard]] sql::Command bind(const sql::Statement& statement, const sql::BindOptions& options);
  // The statement that is being bound, the first time that it is asked for. Else null.
  [[nodiscard]] const sql::Statement* take_statement() { return std::exchange(being_bound_, nullptr); }
  // Lets a table that is scanned guess its columns. The second is then due before any row is given.
  void allow_guessed_columns() { allows_guesses_ = true; }
  void check_guessed_columns();

  // Runs `attempt` again as long as it fails for want of wider types, and the tables then get them,
  // and once more without a cluster that engine auto chose and that failed.
  template <typename Attempt>
  auto with_fitting_types(Attempt attempt) {
    while (true) {
      try {
        return attempt();
      } catch (const Error& error) {
        if (!may_restart() || !(falls_back_after(error, session_) || widen_after(error))) throw with_servers(error);
      }
    }
  }
  // Call once something has left the statement that cannot be taken back.
  void forbid_restart() { may_restart_ = false; }
  [[nodiscard]] bool may_restart() const { return may_restart_ && session_.transaction.can_undo_statement(); }

 private:
  struct Opened {
    connectors::TableDefinition definition;
    std::shared_ptr<const connectors::Table> sampled;
    std::shared_ptr<const connectors::Table> table;
  };

  bool widen_after(const Error& error);
  [[nodiscard]] Error with_servers(Error error) const;

  SessionState& session_;
  Caller caller_;
  std::vector<Opened> tables_;
  std::map<std::string, Error> unreachable_;  // by server, so that a listing waits once for each
  const sql::Statement* being_bound_ = nullptr;
  bool may_restart_ = true;
  bool has_widened_ = false;
  bool allows_guesses_ = false;
};

}  // namespace tenon::engine
