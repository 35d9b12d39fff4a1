#include "engine/session.h"

#include <utility>

#include "core/names.h"
#include "engine/caches.h"
#include "engine/definitions.h"
#include "engine/explain.h"
#include "engine/results.h"
#include "engine/targets.h"
#include "planner/planner.h"

namespace tenon::engine {
namespace {

using ResultPtr = std::unique_ptr<Result>;

std::vector<Column> explain_columns() { return {{"QUERY PLAN", TypeId::kText}}; }

std::vector<Column> show_columns(const sql::Show& show) {
  if (show.name == "all") return {{"name", TypeId::kText}, {"setting", TypeId::kText}, {"description", TypeId::kText}};
  const SettingInfo* info = Settings::find(show.name);
  return {{info != nullptr ? std::string(info->name) : show.name, TypeId::kText}};
}

void apply_setting(SessionState& session, std::string_view name, std::string_view value) {
  session.database->copy_process_settings(session.settings);
  session.settings.set(name, value);
  if (Settings::find(name)->process_wide) session.database->set_process_settings(session.settings);
  if (Settings::find(name)->name == "cache_directory" || Settings::find(name)->name == "work_directory")
    clean_directories(session);
}

// Carries out one Command.
class Runner {
 public:
  explicit Runner(NameLookup& names)
      : names_(names), session_(names.session()), cancellation_(names.caller().cancellation) {}

  ResultPtr operator()(sql::Query& query) const {
    auto running = std::make_unique<RunningQuery>(std::move(query.plan), session_, cancellation_);
    running->settle_types();
    return running;
  }

  ResultPtr operator()(sql::Explain& request) const {
    std::vector<std::string> lines;
    if (request.analyze) {
      RunningQuery query(std::move(request.plan), session_, cancellation_, {.timed = true});
      while (query.next()) {
      }
      lines = explain(query.plan(), &query.environment(), request.json);
    } else {
      planner::optimise(request.plan, session_.settings);
      lines = explain(request.plan, nullptr, request.json);
    }
    std::vector<std::vector<Value>> rows;
    rows.reserve(lines.size());
    for (const std::string& line : lines) rows.push_back({Value::text(line)});
    return ended("EXPLAIN", explain_columns(), std::move(rows));
  }

  ResultPtr operator()(sql::Write& write) const {
    if (write.foreign) return wrote(insert_into_foreign_table(names_, write));
    connectors::SessionTable& table = *session_.relations.at(write.table).table;
    RunningQuery query(std::move(write.plan), session_, cancellation_);
    const auto rows = [&] { return query.next(); };
    if (write.kind == sql::Write::Kind::kInsert) return wrote(fmt::format("INSERT 0 {}", table.insert(rows)));
    if (write.kind == sql::Write::Kind::kUpdate) return wrote(fmt::format("UPDATE {}", table.update(rows)));
    return wrote(fmt::format("DELETE {}", table.remove(rows)));
  }

  ResultPtr operator()(sql::Copy& copy) const { return wrote(copy_to_file(names_, copy)); }

  ResultPtr operator()(sql::Truncate& truncate) const {
    std::vector<Located> tables;
    tables.reserve(truncate.tables.size());
    for (const sql::QualifiedName& name : truncate.tables)
      tables.push_back(names_.locate_session_table(name, "TRUNCATE of"));
    for (const Located& table : tables) table.own->table->truncate();
    return wrote("TRUNCATE TABLE");
  }

  ResultPtr operator()(sql::CreateTable& create) const {
    if (std::optional<std::string> tag = create_on_server(names_, create)) return wrote(*std::move(tag));
    if (!create.rows) return wrote(define(names_, create, nullptr));
    RunningQuery query(std::move(*create.rows), session_, cancellation_);
    return wrote(define(names_, create, [&] { return query.next(); }));
  }

  ResultPtr operator()(sql::Drop& request) const { return wrote(drop(names_, request)); }

  template <typename Definition>
  ResultPtr operator()(Definition& definition) const {
    return wrote(define(names_, definition));
  }

  ResultPtr operator()(sql::Set& set) const {
    const Settings& initial = session_.database->initial_settings();
    if (set.name.empty()) {
      session_.settings = initial;
    } else {
      apply_setting(session_, set.name, set.value ? *set.value : initial.get(set.name));
    }
    return ended(set.value ? "SET" : "RESET");
  }

  ResultPtr operator()(sql::Show& show) const {
    if (show.name != "all") return ended("SHOW", show_columns(show), {{Value::text(session_.settings.get(show.name))}});
    std::vector<std::vector<Value>> rows;
    for (const SettingInfo& info : Settings::all()) {
      rows.push_back(
          {Value::text(info.name), Value::text(session_.settings.get(info.name)), Value::text(info.meaning)});
    }
    return ended("SHOW", show_columns(show), std::move(rows));
  }

  ResultPtr operator()(sql::Call& call) const {
    call_procedure(call, session_, cancellation_);
    return ended("CALL");
  }

  ResultPtr operator()(sql::Transaction& command) const {
    session_.in_transaction = command == sql::Transaction::kBegin;
    if (session_.in_transaction) return ended("BEGIN");
    if (std::exchange(session_.wrote_in_transaction, false) && command == sql::Transaction::kRollback) {
      throw not_supported("ROLLBACK after a write").detail("Each statement has already been committed by itself.");
    }
    return ended(command == sql::Transaction::kCommit ? "COMMIT" : "ROLLBACK");
  }

  ResultPtr operator()(sql::DiscardAll& /*discard*/) const {
    session_.settings = session_.database->initial_settings();
    session_.relations.clear();
    return ended("DISCARD ALL");
  }

 private:
  [[nodiscard]] ResultPtr wrote(std::string tag) const {
    session_.wrote_in_transaction = session_.in_transaction;
    return ended(std::move(tag));
  }

  NameLookup& names_;
  SessionState& session_;
  std::shared_ptr<const Cancellation> cancellation_;
};

}  // namespace

Session::Session(std::shared_ptr<Database> database) : state_(std::make_unique<SessionState>(std::move(database))) {
  clean_directories(*state_);
}

Session::~Session() = default;

Description Session::describe(const Statement& statement, std::span<const Type> parameter_types) {
  Description description{{parameter_types.begin(), parameter_types.end()}};
  OpenedTables opened(*state_, std::make_shared<Cancellation>());
  NameLookup names(*state_, opened);
  sql::BindOptions options = names.bind_options();
  options.parameter_types = &description.parameters;
  const sql::Command command = opened.with_fitting_types([&] { return sql::bind(*statement, options); });
  if (const auto* query = std::get_if<sql::Query>(&command)) description.columns = query->plan.result_columns();
  if (const auto* show = std::get_if<sql::Show>(&command)) description.columns = show_columns(*show);
  if (std::holds_alternative<sql::Explain>(command)) description.columns = explain_columns();
  return description;
}

std::unique_ptr<Result> Session::execute(const Statement& statement, std::span<const Value> parameters,
                                         std::shared_ptr<Cancellation> cancellation) {
  if (!cancellation) cancellation = std::make_shared<Cancellation>();
  state_->database->copy_process_settings(state_->settings);
  if (state_->settings.statement_timeout.count() > 0) {
    cancellation->set_deadline(Cancellation::Clock::now() + state_->settings.statement_timeout);
  }
  try {
    OpenedTables opened(*state_, std::move(cancellation));
    NameLookup names(*state_, opened);
    return opened.with_fitting_types([&] {
      sql::Command command = sql::bind(*statement, names.bind_options(parameters));
      return std::visit(Runner(names), command);
    });
  } catch (...) {
    throw current_error();
  }
}

void Session::set(std::string_view name, std::string_view value) { apply_setting(*state_, name, value); }

const Settings& Session::settings() const { return state_->settings; }

void Session::set_working_directory(std::filesystem::path directory) {
  state_->working_directory = std::move(directory);
}

bool Session::in_transaction() const { return state_->in_transaction; }

std::vector<std::string> Session::take_notices() { return std::exchange(state_->notices, {}); }

}  // namespace tenon::engine
