#include "engine/results.h"

#include "connectors/remote/sql_table.h"
#include "core/deferred_refusal.h"
#include "core/interrupts.h"
#include "engine/kept_rows.h"
#include "engine/opened_tables.h"
#include "engine/session_settings.h"
#include "plan/tree.h"

namespace tenon::engine {
namespace {

// The Environment, which is made next, may have to wait for memory.
plan::Plan optimised(plan::Plan plan, SessionState& session, const RunningQuery::Options& options) {
  if (!options.is_optimised) optimise(plan, session, options.timed);
  session.database->activity().set_queued(session.query_id, true);
  return plan;
}

constexpr uint64_t kMostCheckedBytesOfPeek = 16 * kMegabyte;

// A sample easily misses every value of a sparse column.
bool reads_untyped_column(const plan::Node& scan) {
  const std::vector<connectors::ColumnTraits>& traits = scan.as<plan::Scan>()->table->describe().traits;
  return std::ranges::any_of(plan::scanned_columns(scan),
                             [&](size_t column) { return column < traits.size() && traits[column].is_untyped; });
}

class EndedResult final : public Result {
 public:
  EndedResult(std::string tag, std::optional<std::vector<Column>> columns, std::vector<std::vector<Value>> rows)
      : tag_(std::move(tag)), columns_(std::move(columns)), rows_(std::move(rows)) {}

  [[nodiscard]] const std::optional<std::vector<Column>>& columns() const override { return columns_; }
  [[nodiscard]] std::string tag() const override { return tag_; }

  std::optional<Batch> next() override {
    if (next_ == rows_.size()) return std::nullopt;
    const auto rows = std::span(rows_).subspan(next_, std::min(kBatchRows, rows_.size() - next_));
    next_ += rows.size();
    std::vector<Type> types;
    for (const Value& value : rows[0]) types.push_back(value.type());
    return Batch::from_rows(types, rows);
  }

 private:
  std::string tag_;
  std::optional<std::vector<Column>> columns_;
  std::vector<std::vector<Value>> rows_;
  size_t next_ = 0;
};

}  // namespace

RunningQuery::RunningQuery(plan::Plan plan, SessionState& session, const Options& options)
    : session_(session),
      rejects_(options.rejects ? options.rejects : make_rejects(session)),
      reports_rejects_(!options.rejects),
      is_peek_(options.is_peek),
      plan_(optimised(std::move(plan), session, options)),
      columns_(plan_.result_columns()),
      environment_(plan_, {session.working_directory, options.timed, &session, rejects_.get(), session.progress}),
      servers_(share_snapshots()),
      execution_(std::in_place, environment_, *plan_.root, plan_.result) {
  if (!servers_.empty()) session.open_queries.insert(this);
  session.database->activity().set_queued(session.query_id, false);
  set_awaited(false);
}

void RunningQuery::set_awaited(bool awaited) {
  if (cache::QueryShare* share = environment_.share()) share->set_awaited(awaited);
}

// Two tables of one server are read in one snapshot.
std::set<std::string> RunningQuery::share_snapshots() {
  std::map<std::string, std::vector<const plan::Scan*>> by_server;
  for (const plan::Node* node : scans_of(*plan_.root)) {
    const auto* scan = node->as<plan::Scan>();
    if (std::string key = scan->table->server_key(); !key.empty()) by_server[std::move(key)].push_back(scan);
  }
  std::set<std::string> keys;
  for (const auto& [key, scans] : by_server) {
    keys.insert(key);
    if (scans.size() == 1) continue;
    std::vector<std::string> queries;
    for (const plan::Scan* scan : scans)
      queries.push_back(scan->table->remote() != nullptr ? scan->table->remote()->statement({}) : "");
    environment_.statement().servers->share_snapshot(key, std::move(queries));
  }
  return keys;
}

void RunningQuery::hold() noexcept {
  try {
    const StatementContext* outer = internal::thread_state.statement;
    const StatementScope scope(environment_.statement());
    KeptRows rest(session_, *columns_);
    while (const std::optional<Batch> batch = pull()) {
      if (outer != nullptr) outer->cancellation->check();
      rest.add(*batch);
    }
    rest_ = all_rows_of(rest.finish());
  } catch (...) {
    const DeferredRefusal deferred;
    failure_ = current_error();
    stop();
  }
}

void RunningQuery::stop() {
  const bool reads_servers = session_.open_queries.erase(this) > 0;
  if (reads_servers) environment_.statement().servers->abandon_snapshots();
  execution_.reset();
  if (reads_servers) environment_.statement().servers->end_snapshots();
  descriptors_.reset();
  environment_.give_back_share();
}

std::vector<const plan::Node*> RunningQuery::scans_in_doubt() const {
  std::vector<const plan::Node*> scans = scans_of(*plan_.root);
  std::erase_if(scans, [&](const plan::Node* node) {
    const connectors::Table& table = *node->as<plan::Scan>()->table;
    const uint64_t bytes = table.unchecked_bytes(plan::scanned_columns(*node));
    if (bytes == 0) return true;
    if (execution_) return bytes > kMostCheckedBytes && !reads_untyped_column(*node) && !table.has_guessed_columns();
    return is_peek_ ? table.sampled_bytes > kMostCheckedBytesOfPeek : bytes > kMostCheckedBytes;
  });
  return scans;
}

void RunningQuery::check_types() const {
  for (const plan::Node* node : scans_in_doubt()) {
    const plan::Scan& scan = *node->as<plan::Scan>();
    scan.table->check_types(plan::scanned_columns(*node), *environment_.statement().cancellation);
    if (scan.table->corrected())
      throw Error(SqlState::kDatatypeMismatch, "\"{}\" needs wider types than its sample showed", scan.name);
  }
}

void RunningQuery::settle_types() {
  constexpr size_t kMostHeldBytes = 512 * kKilobyte;
  // Until the first rows have come, the statement can still start again without the cluster.
  if (const std::optional<Batch> first = session_.offload.clusters.empty() ? std::nullopt : pull())
    held_.push_back(*first);
  const bool may_meet_totals = std::ranges::any_of(
      scans_of(*plan_.root), [](const plan::Node* node) { return node->as<plan::Scan>()->table->may_hold_totals(); });
  for (size_t bytes = 0; execution_ && bytes < kMostHeldBytes && (may_meet_totals || !scans_in_doubt().empty());) {
    if (const std::optional<Batch> batch = pull())
      bytes += held_.emplace_back(batch->compacted()).byte_size() + kKilobyte;
  }
  if (execution_) check_types();
}

std::optional<Batch> RunningQuery::next() {
  if (held_.empty()) return rest_ ? rest_() : pull();
  Batch batch = std::move(held_.front());
  held_.pop_front();
  return batch;
}

std::optional<Batch> RunningQuery::pull() {
  // A failure must never pass for the end of the rows, however often they are asked for.
  if (failure_) throw Error(*failure_);
  try {
    if (execution_ && !descriptors_) descriptors_.emplace(plan_, session_);
    set_awaited(true);
    std::optional<Batch> batch = execution_ ? execution_->next() : std::nullopt;
    const bool ends_now = !batch && execution_;
    batch ? set_awaited(false) : stop();
    // A scan may have stopped early, or never have begun.
    if (ends_now) check_types();
    if (!batch && reports_rejects_) report_rejects(*rejects_, session_);
    row_count_ += batch ? batch->size : 0;
    return batch;
  } catch (...) {
    failure_ = current_error();
    stop();
    throw Error(*failure_);
  }
}

std::vector<const plan::Node*> scans_of(const plan::Node& root) {
  std::vector<const plan::Node*> scans;
  const auto visit = [&](const plan::Node& node) {
    if (node.as<plan::Scan>() != nullptr) scans.push_back(&node);
  };
  plan::for_each_node(root, visit);
  for (const auto& shared : plan::shared_plans(root)) plan::for_each_node(*shared->plan, visit);
  return scans;
}

void hold_open_queries(SessionState& session, const std::string& server, bool of_any_transaction) noexcept {
  const auto is_due = [&](const RunningQuery* query) {
    const connectors::ServerSessions& own = query->server_sessions();
    const bool is_of_transaction = &own.transaction() == session.transaction.servers().get();
    if (!server.empty()) return (is_of_transaction || of_any_transaction) && query->servers().contains(server);
    return is_of_transaction &&
           std::ranges::any_of(query->servers(), [&](const std::string& key) { return own.reads_in_transaction(key); });
  };
  // Holding one takes it from the set.
  for (auto next = session.open_queries.begin(); next != session.open_queries.end();) {
    if (RunningQuery* query = *next++; is_due(query)) query->hold();
  }
}

std::shared_ptr<connectors::Rejects> make_rejects(const SessionState& session) {
  return std::make_shared<connectors::Rejects>(session.working_directory, session.settings.reject_directory,
                                               StatementContext::current()->cancellation);
}

void report_rejects(connectors::Rejects& rejects, SessionState& session) {
  connectors::Rejects::Kept kept = rejects.finish();
  session.progress->add_rejected(kept.rows);
  for (std::string& notice : kept.notices) {
    session.notices.push_back(is_administrator(session) ? std::move(notice) : "some rows of a source were rejected");
  }
}

std::unique_ptr<Result> ended(std::string tag) {
  return std::make_unique<EndedResult>(std::move(tag), std::nullopt, std::vector<std::vector<Value>>());
}

std::unique_ptr<Result> ended(std::string tag, std::vector<Column> columns, std::vector<std::vector<Value>> rows) {
  return std::make_unique<EndedResult>(std::move(tag), std::move(columns), std::move(rows));
}

}  // namespace tenon::engine
