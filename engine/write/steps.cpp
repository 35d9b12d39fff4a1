#include "engine/write/steps.h"

#include "engine/kept_rows.h"
#include "engine/transaction/commands.h"
#include "engine/write/foreign_keys.h"

namespace tenon::engine {
namespace {

class WholeResult final : public Result {
 public:
  WholeResult(std::string tag, std::vector<Column> columns, const std::shared_ptr<const connectors::Table>& rows)
      : tag_(std::move(tag)), columns_(std::move(columns)), rows_(all_rows_of(rows)) {}

  [[nodiscard]] const std::optional<std::vector<Column>>& columns() const override { return columns_; }
  [[nodiscard]] std::string tag() const override { return tag_; }
  std::optional<Batch> next() override { return rows_(); }

 private:
  std::string tag_;
  std::optional<std::vector<Column>> columns_;
  connectors::RowSource rows_;
};

// A server shows a statement its own writes, which PostgreSQL's WITH does not.
void refuse_reading_after(const std::string& server, const plan::Plan& plan, const connectors::Table* read_back) {
  for (const plan::Node* node : plan.root ? scans_of(*plan.root) : std::vector<const plan::Node*>()) {
    const connectors::Table& table = *node->as<plan::Scan>()->table;
    if (&table == read_back || table.server_key() != server) continue;
    throw not_supported("reading a server after writing to it in one statement")
        .hint("Read it in an earlier query of the WITH, or use two statements in a transaction.");
  }
}

// All places are known before anything is written.
void claim_places(NameLookup& names, const sql::Query& query) {
  SessionState& session = names.session();
  std::string server;
  const connectors::Table* read_back = nullptr;
  for (const sql::Step& step : query.steps) {
    if (!server.empty()) refuse_reading_after(server, step.plan, read_back);
    const std::optional<Located> table = step.write ? names.exactly(step.write->table) : std::nullopt;
    if (!table || table->is_temporary) continue;
    require_writable(session);
    if (table->table() != nullptr) {
      session.transaction.write_to_store();
      continue;
    }
    const WrittenServer written = server_of(names, *table->relation);
    session.transaction.write_to_server(written);
    server = written.key;
    read_back = step.write->read_back;
  }
  if (!server.empty()) refuse_reading_after(server, query.plan, read_back);
}

uint64_t run_each_step(Writing& writing, sql::Query& query) {
  NameLookup& names = writing.names;
  if (!writing.only_plans) claim_places(names, query);
  query.plan.is_serial = query.has_side_effects;
  uint64_t count = 0;
  for (sql::Step& step : query.steps) {
    step.plan.is_serial = query.has_side_effects;
    if (step.write && writing.only_plans && names.exactly(step.write->table)->table() != nullptr) {
      writing.run(std::move(step.plan), title_of(*step.write), nullptr);
    } else if (step.write) {
      const Located table = names.exactly(step.write->table).value();
      count = table.table() != nullptr ? write_to_table(writing, table, step)
                                       : write_to_server(writing, *table.relation, step);
    } else if (step.rows.use_count() > 1) {  // as in PostgreSQL, a query of WITH that nothing reads is not run
      KeptRows kept(names.session(), step.rows->describe().columns);
      writing.run(std::move(step.plan), "WITH", [&](const connectors::RowSource& rows) { kept.add_all(rows); });
      step.rows->fill(kept.finish());
    }
  }
  return count;
}

// The detail of a broken constraint or check option quotes a row or a key.
uint64_t hiding_values(const sql::Query& query, const std::function<uint64_t()>& run) {
  try {
    return run();
  } catch (Error& error) {
    const auto hides_values = [](const sql::Step& step) { return step.write && step.write->hides_values; };
    const std::string code(error.state().code());
    if ((code.starts_with("23") || code.starts_with("44")) && std::ranges::any_of(query.steps, hides_values))
      throw std::move(error).detail("");
    throw;
  }
}

}  // namespace

void Writing::run(plan::Plan plan, const std::string& title,
                  const std::function<void(const connectors::RowSource&)>& use, bool is_optimised) {
  if (only_plans) {
    if (!is_optimised) optimise(plan, names.session(), true);
    return observer(title, plan, nullptr);
  }
  RunningQuery query(std::move(plan), names.session(), {observer != nullptr, rejects, is_optimised});
  use([&] { return query.next(); });
  if (observer) observer(title, query.plan(), &query.environment());
}

uint64_t run_steps_alone(Writing& writing, sql::Query& query) {
  return hiding_values(query, [&] { return run_each_step(writing, query); });
}

uint64_t run_steps(Writing& writing, sql::Query& query) {
  return hiding_values(query, [&] {
    const uint64_t count = run_each_step(writing, query);
    keep_foreign_keys(writing);
    return count;
  });
}

std::unique_ptr<Result> run_whole_query(NameLookup& names, sql::Query& query) {
  Writing writing{names};
  const std::string_view verb = query.is_write ? query.steps.back().write->verb : "SELECT";
  uint64_t count = run_steps(writing, query);
  std::optional<KeptRows> kept;
  const std::vector<Column> columns = query.plan.result_columns();
  if (query.plan.root) {
    kept.emplace(names.session(), columns);
    writing.run(std::move(query.plan), "", [&](const connectors::RowSource& rows) { kept->add_all(rows); });
  }
  const std::shared_ptr<const connectors::Table> rows = kept ? kept->finish() : nullptr;
  if (!query.is_write) count = static_cast<uint64_t>(rows->describe().estimated_rows);
  report_rejects(*writing.rejects, names.session());
  std::string tag = fmt::format("{} {}{}", verb, verb == "INSERT" ? "0 " : "", count);
  return rows ? std::make_unique<WholeResult>(std::move(tag), columns, rows) : ended(std::move(tag));
}

}  // namespace tenon::engine
