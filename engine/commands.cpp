#include "engine/commands.h"

#include <fmt/format.h>
#include "engine/activity_views.h"
#include "engine/caches.h"
#include "engine/cursor.h"
#include "engine/definitions.h"
#include "engine/explain.h"
#include "engine/grants.h"
#include "engine/planning.h"
#include "engine/policies.h"
#include "engine/results.h"
#include "engine/roles.h"
#include "engine/scorecards.h"
#include "engine/session_settings.h"
#include "engine/tables/materialized_views.h"
#include "engine/tables/sequences.h"
#include "engine/tables/upkeep.h"
#include "engine/transaction/commands.h"
#include "engine/write/copy_to.h"
#include "engine/write/steps.h"

namespace tenon::engine {
namespace {

using ResultPtr = std::unique_ptr<Result>;

std::vector<Column> explain_columns() { return {{"QUERY PLAN", TypeId::kText}}; }

// A plan shows a view's sources and conditions, and its counts tell of the hidden rows.
void require_right_to_explain(const NameLookup& names) {
  if (names.reads_opaque_view()) {
    throw Error(SqlState::kInsufficientPrivilege, "permission denied: only its owner can EXPLAIN a query on a view")
        .detail(
            "A table counts as a view if policies choose its rows, and so does a foreign one that is defined by a "
            "query or of which you may read only some columns.");
  }
}

void plan_preview(NameLookup& names, sql::Explain& request) {
  require_right_to_explain(names);
  optimise(request.query.plan, names.session(), true);
  keep_only_operator(request.query.plan, *request.preview);
}

std::vector<std::string> explain_query(NameLookup& names, sql::Explain& request) {
  Explanation explanation;
  Writing writing{names, std::bind_front(&Explanation::add, &explanation), !request.analyze};
  run_steps(writing, request.query);
  if (request.query.plan.root) {
    writing.run(std::move(request.query.plan), request.query.steps.empty() ? "" : "result",
                [](const connectors::RowSource& rows) {
                  while (rows()) {
                  }
                });
  }
  report_rejects(*writing.rejects, names.session());
  return explanation.lines(request.format);
}

std::vector<Column> show_columns(const sql::Show& show) {
  if (show.name == "all") return {{"name", TypeId::kText}, {"setting", TypeId::kText}, {"description", TypeId::kText}};
  const SettingInfo* info = Settings::find(show.name);
  return {{info != nullptr ? std::string(info->name) : show.name, TypeId::kText}};
}

// The file of tenon apply only says what the catalog is to hold.
void require_definition(const sql::Command& command) {
  const auto is = [&]<typename... Kinds>() { return (std::holds_alternative<Kinds>(command) || ...); };
  const auto* table = std::get_if<sql::CreateTable>(&command);
  const auto* call = std::get_if<sql::Call>(&command);
  if (is.operator()<sql::Query, sql::Explain, sql::Copy, sql::Truncate, sql::Vacuum, sql::Show, sql::DeclareCursor>() ||
      (table != nullptr && table->rows && table->has_data) || (call != nullptr && call->name.name != "create_rule")) {
    throw not_supported("a statement that reads or writes rows, in the file of tenon apply,")
        .hint("Run it with tenon -f, after the catalog has been made.");
  }
}

// Carries out one Command.
class Runner {
 public:
  explicit Runner(NameLookup& names) : names_(names), session_(names.session()) {}

  ResultPtr operator()(sql::Query& query) const {
    // As in PostgreSQL, the first query takes the snapshot, whatever it reads.
    if (session_.transaction.is_repeatable()) static_cast<void>(names_.catalog());
    session_.transaction.note_work();
    if (!query.steps.empty() || query.has_side_effects) return run_whole_query(names_, query);
    const RunningQuery::Options options{.is_peek = is_peek(query)};
    auto running = std::make_unique<RunningQuery>(std::move(query.plan), session_, options);
    running->settle_types();
    return running;
  }

  ResultPtr operator()(sql::Explain& request) const {
    require_right_to_explain(names_);
    if (request.preview) {
      plan_preview(names_, request);
      auto running = std::make_unique<RunningQuery>(std::move(request.query.plan), session_,
                                                    RunningQuery::Options{.is_optimised = true});
      running->settle_types();
      return running;
    }
    const std::vector<std::string> lines = explain_query(names_, request);
    if (!request.file.empty()) {
      return writing([&] {
        write_report(session_, request.file, fmt::format("{}\n", fmt::join(lines, "\n")));
        return "EXPLAIN";
      });
    }
    std::vector<std::vector<Value>> rows;
    rows.reserve(lines.size());
    for (const std::string& line : lines) rows.push_back({Value::text(line)});
    return ended("EXPLAIN", explain_columns(), std::move(rows));
  }

  ResultPtr operator()(sql::Copy& copy) const { return ended(copy_to(names_, copy)); }
  ResultPtr operator()(sql::Truncate& request) const { return ended(truncate(names_, request)); }
  ResultPtr operator()(sql::Vacuum& request) const { return ended(vacuum(names_, request)); }

  ResultPtr operator()(sql::Prepare& prepare) const {
    constexpr size_t kMostPrepared = 10'000;
    if (session_.prepared.size() == kMostPrepared)
      throw Error(SqlState::kProgramLimitExceeded, "a session can keep at most {} prepared statements", kMostPrepared);
    if (!session_.prepared.try_emplace(prepare.name, prepare).second)
      throw Error(SqlState::kDuplicateStatement, "prepared statement \"{}\" already exists", prepare.name);
    return ended("PREPARE");
  }

  ResultPtr operator()(sql::Drop& request) const {
    return writing([&] { return drop(names_, request); });
  }

  template <typename Definition>
  ResultPtr operator()(Definition& definition) const {
    return writing([&] { return define(names_, definition); });
  }

  ResultPtr operator()(sql::Set& set) const {
    if (set.name.empty()) {
      reset_settings(session_);
    } else {
      if (set.is_local && session_.transaction.block() == Transaction::Block::kNone)
        session_.notices.emplace_back("SET LOCAL has no effect outside a transaction block");
      run_set(session_, set);
    }
    return ended(set.value ? "SET" : "RESET");
  }

  ResultPtr operator()(sql::SetModes& set) const {
    for (const sql::Set& mode : set.modes) run_set(session_, mode);
    return ended("SET");
  }

  ResultPtr operator()(sql::Show& show) const {
    if (show.name != "all") {
      const SettingInfo* info = Settings::find(show.name);
      if (info != nullptr && is_directory_setting(*info)) names_.rights().require_administrator("see a directory");
      return ended("SHOW", show_columns(show), {{Value::text(session_.settings.get(show.name))}});
    }
    std::vector<std::vector<Value>> rows;
    for (const SettingInfo& info : Settings::all()) {
      if (is_directory_setting(info) && !names_.rights().is_administrator()) continue;
      rows.push_back(
          {Value::text(info.name), Value::text(session_.settings.get(info.name)), Value::text(info.meaning)});
    }
    return ended("SHOW", show_columns(show), std::move(rows));
  }

  ResultPtr operator()(sql::Call& call) const {
    if (is_scorecard_procedure(call)) {
      require_writable(session_);
      return call_scorecard_procedure(names_, call);
    }
    if (!call.named_arguments.empty())
      throw not_supported(fmt::format("a named argument of {}", call.name.to_string()));
    if (!call_activity_procedure(names_, call) && !call_server_procedure(names_, call) && !call_rebuild(names_, call))
      call_procedure(call, session_);
    return ended("CALL");
  }

  ResultPtr operator()(sql::Transaction& command) const { return ended(run_transaction_command(session_, command)); }

  ResultPtr operator()(sql::Discard& what) const {
    const bool is_all = what == sql::Discard::kAll;
    if (is_all) {
      require_no_block(session_, "DISCARD ALL");
      session_.cursors.clear();
      session_.deallocate("");
      session_.prepared.clear();
      reset_settings(session_);
      run_set(session_, {.name = "role"});
    }
    if (is_all || what == sql::Discard::kTemp) session_.transaction.drop_temporary();
    if (is_all || what == sql::Discard::kSequences) session_.sequences->forget_values();
    // Tenon keeps no plans.
    constexpr std::array<std::string_view, 4> kNames{"ALL", "PLANS", "SEQUENCES", "TEMP"};
    return ended(fmt::format("DISCARD {}", kNames[static_cast<size_t>(what)]));
  }

  ResultPtr operator()(sql::Deallocate& request) const {
    if (request.name.empty()) session_.prepared.clear();
    if (session_.prepared.erase(request.name) > 0 || session_.deallocate(request.name))
      return ended(request.name.empty() ? "DEALLOCATE ALL" : "DEALLOCATE");
    throw Error(SqlState::kInvalidStatementName, "prepared statement \"{}\" does not exist", request.name);
  }

  ResultPtr operator()(sql::Unlisten& /*request*/) const { return ended("UNLISTEN"); }

  ResultPtr operator()(sql::LockTables& request) const {
    lock_tables(names_, request);
    return ended("LOCK TABLE");
  }

  ResultPtr operator()(sql::DeclareCursor& declare) const {
    declare_cursor(names_, declare);
    return ended("DECLARE CURSOR");
  }

  ResultPtr operator()(sql::Fetch& fetch) const { return fetch_rows(session_, fetch); }

  ResultPtr operator()(sql::CloseCursor& close) const {
    if (close.name.empty()) {
      session_.cursors.clear();
      return ended("CLOSE CURSOR ALL");
    }
    static_cast<void>(cursor_named(session_, close.name));
    session_.cursors.erase(close.name);
    return ended("CLOSE CURSOR");
  }

 private:
  // `write` returns the command tag.
  template <typename Write>
  [[nodiscard]] ResultPtr writing(Write write) const {
    require_writable(session_);
    return ended(write());
  }

  NameLookup& names_;
  SessionState& session_;
};

}  // namespace

std::optional<std::vector<Column>> result_columns(NameLookup& names, sql::Command& command) {
  if (const auto* query = std::get_if<sql::Query>(&command))
    return query->plan.root ? std::optional(query->plan.result_columns()) : std::nullopt;
  if (const auto* show = std::get_if<sql::Show>(&command)) return show_columns(*show);
  if (const auto* fetch = std::get_if<sql::Fetch>(&command); fetch != nullptr && !fetch->only_moves) {
    return cursor_named(names.session(), fetch->cursor)->columns();
  }
  if (const auto* call = std::get_if<sql::Call>(&command)) return scorecard_procedure_columns(*call);
  auto* request = std::get_if<sql::Explain>(&command);
  if (request == nullptr || !request->file.empty()) return std::nullopt;
  if (!request->preview) return explain_columns();
  // A parameter's value could change the plan, and with it the operator.
  if (request->has_parameters) throw not_supported("describing a preview of a query that has parameters");
  plan_preview(names, *request);
  return request->query.plan.result_columns();
}

ResultPtr run_command(NameLookup& names, sql::Command& command) {
  // A dropped user's session can do nothing more.
  SessionState& session = names.session();
  if (session.login.role_id)
    static_cast<void>(role_of_login(session.database->catalog().snapshot()->contents().access, session.login));
  if (session.applied_to) require_definition(command);
  return std::visit(Runner(names), command);
}

}  // namespace tenon::engine
