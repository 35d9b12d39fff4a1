#pragma once

#include <deque>

#include "engine/descriptors.h"
#include "engine/session.h"
#include "engine/session_state.h"
#include "exec/execution.h"

namespace tenon::engine {

// Plans a query, and runs it as its rows are read.
class RunningQuery final : public Result {
 public:
  struct Options {
    bool timed = false;
    // Of a statement that goes on after the query, and reports them itself.
    std::shared_ptr<connectors::Rejects> rejects;
    bool is_optimised = false;
    bool is_peek = false;
  };

  RunningQuery(plan::Plan plan, SessionState& session, const Options& options = {false, nullptr, false, false});

  ~RunningQuery() override { stop(); }
  RunningQuery(const RunningQuery&) = delete;
  RunningQuery& operator=(const RunningQuery&) = delete;

  // Call before rows that cannot be taken back. Runs the query a little way, and if that does not end its scans, checks
  // the types that those have inferred. Throws if a table needs wider ones.
  void settle_types();
  // Runs it to its end, and keeps its rows, or its failure, for next().
  void hold() noexcept;
  // The keys of those that it reads.
  [[nodiscard]] const std::set<std::string>& servers() const { return servers_; }
  [[nodiscard]] const connectors::ServerSessions& server_sessions() const { return *environment_.statement().servers; }

  [[nodiscard]] const std::optional<std::vector<Column>>& columns() const override { return columns_; }
  [[nodiscard]] std::optional<Batch> next() override;
  [[nodiscard]] std::string tag() const override { return fmt::format("SELECT {}", row_count_); }

  [[nodiscard]] const plan::Plan& plan() const { return plan_; }
  [[nodiscard]] exec::Environment& environment() { return environment_; }

 private:
  void set_awaited(bool awaited);
  void stop();
  [[nodiscard]] std::set<std::string> share_snapshots();
  [[nodiscard]] std::optional<Batch> pull();
  [[nodiscard]] std::vector<const plan::Node*> scans_in_doubt() const;
  void check_types() const;

  SessionState& session_;
  std::shared_ptr<connectors::Rejects> rejects_;
  bool reports_rejects_;
  bool is_peek_;
  plan::Plan plan_;
  std::optional<std::vector<Column>> columns_;
  exec::Environment environment_;
  std::optional<DescriptorClaim> descriptors_;
  std::set<std::string> servers_;
  std::optional<exec::Execution> execution_;
  std::deque<Batch> held_;
  connectors::RowSource rest_;  // after hold()
  std::optional<Error> failure_;
  uint64_t row_count_ = 0;
};

// Holds the queries that read a server within the session's transaction, or that read `server` since that began.
// With `of_any_transaction`, they may be older.
void hold_open_queries(SessionState& session, const std::string& server = "", bool of_any_transaction = false) noexcept;
// Those of the tree and of its shared plans.
[[nodiscard]] std::vector<const plan::Node*> scans_of(const plan::Node& root);

[[nodiscard]] std::shared_ptr<connectors::Rejects> make_rejects(const SessionState& session);
// Puts the rows in their files, and leaves a notice for each file.
void report_rejects(connectors::Rejects& rejects, SessionState& session);

// A statement that has already ended.
[[nodiscard]] std::unique_ptr<Result> ended(std::string tag);
[[nodiscard]] std::unique_ptr<Result> ended(std::string tag, std::vector<Column> columns,
                                            std::vector<std::vector<Value>> rows);

}  // namespace tenon::engine
