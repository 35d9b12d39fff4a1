#include "engine/session.h"

#include <pwd.h>
#include <unistd.h>

#include <utility>

#include "core/deep_thread.h"
#include "core/deferred_refusal.h"
#include "core/interrupts.h"
#include "engine/caches.h"
#include "engine/commands.h"
#include "engine/concealment.h"
#include "engine/cursor.h"
#include "engine/pg_catalog/listing.h"
#include "engine/role_settings.h"
#include "engine/session_settings.h"
#include "engine/setting_calls.h"
#include "engine/transaction/commands.h"

namespace tenon::engine {
namespace {

using QueryState = QueryRecord::State;

std::string system_user() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> strings{};
  getpwuid_r(geteuid(), &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? entry.pw_name : std::to_string(geteuid());
}

std::vector<sql::ColumnOrigin> take_origins(NameLookup& names, sql::Command& command) {
  auto* query = std::get_if<sql::Query>(&command);
  if (query == nullptr) return {};
  for (sql::ColumnOrigin& origin : query->origins) {
    if (origin.number > 0) origin.table_oid = oid_of_relation(names, {origin.schema, origin.table});
  }
  return std::move(query->origins);
}

std::shared_ptr<StatementContext> make_context(const SessionState& session, std::shared_ptr<Cancellation> cancellation,
                                               Cancellation::Clock::duration spent = {}) {
  const Settings& settings = session.settings;
  const auto timeout = exceeds_timeout_cap(settings) ? settings.max_statement_timeout : settings.statement_timeout;
  if (timeout.count() > 0) cancellation->set_deadline(Cancellation::Clock::now() + timeout - spent);
  // A session of a service may have lowered its share.
  const size_t limit = settings.memory_limit < MemoryBudget::limit() ? settings.memory_limit : MemoryPool::kNoLimit;
  return std::make_shared<StatementContext>(MemoryPool::make(MemoryPool::Level::kStatement, session.memory, limit),
                                            std::move(cancellation), settings, session.memory.get());
}

void begin_statement(SessionState& session, StatementContext& context) {
  session.transaction.begin_statement();
  context.servers =
      std::make_shared<connectors::ServerSessions>(session.transaction.servers(), session.working_directory);
}

void require_usable_transaction(const SessionState& session, const sql::Statement& statement) {
  if (!session.transaction.has_failed() || sql::may_end_failed_transaction(statement)) return;
  throw Error(SqlState::kInFailedTransaction,
              "current transaction is aborted, commands ignored until end of transaction block");
}

// However little each of these takes, enough of them would fill the memory.
bool keeps_memory(const sql::Command& command) {
  if (const auto* step = std::get_if<sql::Transaction>(&command))
    return step->kind == sql::Transaction::Kind::kSavepoint;
  const auto is = [&]<typename... Kinds>() { return (std::holds_alternative<Kinds>(command) || ...); };
  if (const auto* query = std::get_if<sql::Query>(&command)) return !query->steps.empty();
  return is.operator()<sql::CreateTable, sql::AlterTable, sql::CreateView, sql::DefineSequence, sql::DeclareCursor,
                       sql::Prepare>();
}

// A user at max_queries must still be able to end a transaction, or to stop a statement.
bool counts_as_query(const sql::Command& command) {
  const auto is = [&]<typename... Kinds>() { return (std::holds_alternative<Kinds>(command) || ...); };
  if (const auto* call = std::get_if<sql::Call>(&command))
    return call->name.name != "cancel" && call->name.name != "end_session";
  return !is.operator()<sql::Transaction, sql::Set, sql::SetModes, sql::Show, sql::Discard, sql::Deallocate,
                        sql::CloseCursor>();
}

// The exception being handled. A timeout says so if it is not the session's own.
Error current_error_under(const Settings& settings) {
  Error error = current_error();
  if (error.state() != SqlState::kQueryCanceled || !error.message().ends_with("timeout") ||
      !exceeds_timeout_cap(settings))
    return error;
  return std::move(error).hint("Whatever statement_timeout says, an administrator has set max_statement_timeout to {}.",
                               settings.get("max_statement_timeout"));
}

// Runs a statement's later steps in its context, and tells the Activity how it ends.
class TrackedResult final : public Result {
 public:
  TrackedResult(std::unique_ptr<Result> result, std::vector<sql::ColumnOrigin> origins, SessionState& session,
                bool conceals)
      : context_(StatementContext::current()),
        result_(std::move(result)),
        origins_(std::move(origins)),
        settings_(session.settings),
        transaction_(session.transaction),
        activity_(session.database->activity()),
        query_(session.query_id),
        log_{session.settings.tracing},
        conceals_(conceals) {
    if (!result_->columns()) activity_.end_query(query_, QueryState::kSucceeded, 0, std::nullopt);
  }
  ~TrackedResult() override {
    const PoolScope memory(*context_->memory);
    result_.reset();
    activity_.end_query(query_, QueryState::kAbandoned, rows_, std::nullopt);
  }

  [[nodiscard]] const std::optional<std::vector<Column>>& columns() const override { return result_->columns(); }
  [[nodiscard]] std::span<const sql::ColumnOrigin> origins() const override { return origins_; }
  [[nodiscard]] std::string tag() const override { return result_->tag(); }

  std::optional<Batch> next() override {
    try {
      const StatementScope scope(*context_);
      std::optional<Batch> batch = result_->next();
      batch ? void(rows_ += batch->size) : activity_.end_query(query_, QueryState::kSucceeded, rows_, std::nullopt);
      return batch;
    } catch (...) {
      const Error error = current_error_under(settings_);
      activity_.end_query(query_, QueryState::kFailed, rows_, error.state());
      transaction_.fail();
      throw conceals_ ? conceal_if_telling(Error(error).at(-1), log_) : error;
    }
  }

 private:
  std::shared_ptr<const StatementContext> context_;
  std::unique_ptr<Result> result_;
  std::vector<sql::ColumnOrigin> origins_;
  const Settings& settings_;
  Transaction& transaction_;
  Activity& activity_;
  int64_t query_;
  Log log_;
  bool conceals_;
  uint64_t rows_ = 0;
};

// The exception being handled, as the user may see it.
Error error_for_user(NameLookup& names) {
  const Settings& settings = names.session().settings;
  const Error error = current_error_under(settings);
  return names.reads_opaque_view() ? conceal_if_telling(error, {settings.tracing}) : error;
}

// Runs `attempt` until nothing asks for another, and undoes each that has not ended.
template <typename Attempt>
std::unique_ptr<Result> run_to_end(NameLookup& names, StatementContext& context, Attempt attempt) {
  // Each conflict on Tenon's own tables means that another writer has got on. A server's may have any cause.
  constexpr size_t kMostTriesOnServer = 100;
  SessionState& session = names.session();
  Transaction& transaction = session.transaction;
  const size_t notices = session.notices.size();
  bool has_tried = false;
  const auto start_over = [&] {
    if (!std::exchange(has_tried, true)) return;
    transaction.undo_statement();
    names.refresh();
    names.refresh_rights();
  };
  for (size_t server_tries = 0;; session.notices.resize(notices)) {
    try {
      return names.opened().with_fitting_types([&] {
        start_over();
        return attempt();
      });
    } catch (const connectors::Declined&) {
      TENON_CHECK(names.leaves_writes_to_servers());
      names.write_row_by_row();
    } catch (const CommitFirst&) {
      start_over();
      transaction.commit();
      begin_statement(session, context);
    } catch (const Error& error) {
      if (error.state() != SqlState::kSerializationFailure || transaction.is_repeatable() ||
          !names.opened().may_restart() || (!transaction.writes_to_store() && ++server_tries == kMostTriesOnServer))
        throw;
      check_interrupts();
    }
  }
}

}  // namespace

Session::Session(std::shared_ptr<Database> database, Login login) {
  if (login.user.empty()) login.user = system_user();
  if (login.session_id == 0) login.session_id = database->activity().new_session_id();
  state_ = std::make_unique<SessionState>(std::move(database), std::move(login));
  refresh_process_settings(*state_);
  clean_directories(*state_);
  state_->database->activity().add_session(state_->login);
  try {
    apply_role_settings(*state_);
  } catch (...) {
    state_->database->activity().remove_session(state_->login.session_id);
    throw;
  }
}

Session::~Session() {
  state_->cursors.clear();
  state_->transaction.roll_back();
  state_->transaction.drop_temporary();
  state_->database->activity().remove_session(state_->login.session_id);
}

Statement Session::parse(std::string_view text, std::shared_ptr<Cancellation> cancellation) {
  const Cancellation::Clock::time_point start = Cancellation::Clock::now();
  const std::shared_ptr<const StatementContext> context = make_context(*state_, std::move(cancellation));
  try {
    const StatementScope scope(*context);
    Statement statement = sql::parse(text);
    last_parsed_ = statement;
    parse_time_ = Cancellation::Clock::now() - start;
    return statement;
  } catch (...) {
    state_->transaction.fail();
    throw;
  }
}

Description Session::describe(const Statement& statement, std::span<const Type> parameter_types) {
  Description description{{parameter_types.begin(), parameter_types.end()}};
  const std::shared_ptr<StatementContext> context = make_context(*state_, std::make_shared<Cancellation>());
  OpenedTables opened(*state_, context->cancellation);
  NameLookup names(*state_, opened);
  try {
    require_usable_transaction(*state_, *statement);
    const StatementScope scope(*context);
    const StackAccount stack;
    begin_statement(*state_, *context);
    sql::BindOptions options = names.bind_options();
    options.parameter_types = &description.parameters;
    sql::Command command = opened.with_fitting_types([&] { return opened.bind(*statement, options); });
    description.origins = take_origins(names, command);
    description.columns = result_columns(names, command);
    state_->transaction.end_description();
  } catch (...) {
    state_->transaction.fail();
    throw error_for_user(names);
  }
  return description;
}

std::unique_ptr<Result> Session::execute(const Statement& statement, std::span<const Value> parameters,
                                         std::shared_ptr<Cancellation> cancellation) {
  if (!cancellation) cancellation = cancellation_for(statement);
  refresh_process_settings(*state_);
  refresh_caps(*state_);
  if (std::exchange(last_parsed_, {}).lock() != statement) parse_time_ = {};
  const std::shared_ptr<StatementContext> context = make_context(*state_, cancellation, parse_time_);
  OpenedTables opened(*state_, cancellation);
  NameLookup names(*state_, opened);
  Activity& activity = state_->database->activity();
  {
    const std::scoped_lock lock(progress_mutex_);
    state_->progress = std::make_shared<exec::Progress>();
  }
  state_->has_lasting_effect = state_->writes_outside = false;
  state_->offload = {};
  state_->query_id =
      activity.start_query(state_->login, sql::text_without_secrets(*statement), cancellation, state_->progress);
  try {
    require_usable_transaction(*state_, *statement);
    const StatementScope scope(*context);
    const StackAccount stack;
    begin_statement(*state_, *context);
    std::vector<sql::ColumnOrigin> origins;
    opened.allow_guessed_columns();
    std::unique_ptr<Result> result = run_to_end(names, *context, [&] {
      state_->setting_calls = nullptr;
      sql::Command command = opened.bind(*statement, names.bind_options(parameters));
      if (keeps_memory(command)) require_room();
      if (counts_as_query(command)) require_within_max_queries(*state_);
      origins = take_origins(names, command);
      if (names.reads_opaque_view()) activity.hide_figures(state_->query_id);
      std::unique_ptr<Result> started = run_command(names, command);
      opened.check_guessed_columns();
      for (const sql::Set& call : state_->setting_calls ? state_->setting_calls->calls() : std::vector<sql::Set>())
        run_set(*state_, call);
      state_->transaction.end_statement();
      return started;
    });
    if (state_->has_lasting_effect) {
      names.release();
      state_->transaction.tidy_committed_rows();
    }
    const DeferredRefusal deferred;
    return std::make_unique<TrackedResult>(std::move(result), std::move(origins), *state_, names.reads_opaque_view());
  } catch (...) {
    activity.end_query(state_->query_id, QueryState::kFailed, 0, current_error().state());
    state_->transaction.fail();
    throw error_for_user(names);
  }
}

void Session::begin_implicit_transaction() { state_->transaction.set_implicit(true); }

void Session::end_implicit_transaction() {
  Transaction& transaction = state_->transaction;
  transaction.set_implicit(false);
  if (transaction.block() != Transaction::Block::kImplicit) return;
  try {
    const std::shared_ptr<StatementContext> context = make_context(*state_, std::make_shared<Cancellation>());
    const StatementScope scope(*context);
    begin_statement(*state_, *context);
    transaction.commit();
    if (state_->has_lasting_effect) transaction.tidy_committed_rows();
  } catch (...) {
    transaction.fail();
    throw current_error();
  }
}

void Session::fail_transaction() noexcept { state_->transaction.fail(); }

void Session::set_copy_streams(CopyStreams* streams) { state_->copy_streams = streams; }

std::shared_ptr<Cancellation> Session::cancellation_for(const Statement& statement) const {
  const std::optional<sql::CursorStep> step = sql::cursor_step(*statement);
  const auto cursor = step ? state_->cursors.find(step->cursor) : state_->cursors.end();
  return cursor != state_->cursors.end() ? cursor->second->cancellation() : std::make_shared<Cancellation>();
}

bool Session::has_cursor(const std::string& name) const { return state_->cursors.contains(name); }

void Session::close_cursor(const std::string& name) { state_->cursors.erase(name); }

void Session::log_refusal(const Error& error) {
  Activity& activity = state_->database->activity();
  const int64_t query =
      activity.start_query(state_->login, "", std::make_shared<Cancellation>(), std::make_shared<exec::Progress>());
  activity.end_query(query, QueryState::kFailed, 0, error.state());
}

MemoryPool& Session::memory() const { return *state_->memory; }

void Session::require_room() const {
  if (const MemoryPool* full = memory().overdrawn()) throw full->refusal("the session", 0);
}

void Session::set(std::string_view name, std::string_view value) { apply_setting(*state_, name, value); }

const Settings& Session::settings() const { return state_->settings; }

void Session::keep_settings_for_reset() { state_->reset_settings = state_->settings; }

bool Session::is_administrator() { return engine::is_administrator(*state_); }

void Session::on_deallocate(std::function<bool(const std::string&)> deallocate) {
  state_->deallocate = std::move(deallocate);
}

void Session::take_booleans_for_bits() { state_->booleans_are_bits = true; }

void Session::set_working_directory(std::filesystem::path directory) {
  require_administrator(*state_, "set a directory");
  state_->working_directory = std::move(directory);
}

bool Session::in_transaction() const { return state_->in_transaction(); }

bool Session::has_failed_transaction() const { return state_->transaction.has_failed(); }

bool Session::has_work_to_lose() const { return in_transaction() && state_->transaction.has_work_to_lose(); }

bool Session::has_uncommitted_writes() const { return state_->transaction.has_written(); }

exec::Figures Session::figures() const {
  const std::scoped_lock lock(progress_mutex_);
  return state_->progress->figures();
}

bool Session::has_lasting_effect() const { return state_->has_lasting_effect; }

void Session::set_receipt(std::string id) {
  state_->receipt = std::move(id);
  state_->has_lasting_effect = false;
}

std::vector<std::string> Session::take_notices() {
  if (!state_->settings.shows_notices) state_->notices.clear();
  return std::exchange(state_->notices, {});
}

}  // namespace tenon::engine
