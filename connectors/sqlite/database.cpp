#include "connectors/sqlite/database.h"

#include <sqlite3.h>

#include <utility>

#include "core/interrupts.h"
#include "core/memory.h"
#include "core/statement_context.h"

namespace tenon::connectors::sqlite {
namespace {

constexpr int kStepsBetweenChecks = 10'000;
// A program that commits without rest leaves only short gaps.
constexpr int kLockPauseMilliseconds = 1;
constexpr int kLockAttempts = 10'000;

static_assert(static_cast<int>(StorageClass::kInteger) == SQLITE_INTEGER &&
              static_cast<int>(StorageClass::kFloat) == SQLITE_FLOAT &&
              static_cast<int>(StorageClass::kText) == SQLITE_TEXT &&
              static_cast<int>(StorageClass::kBlob) == SQLITE_BLOB &&
              static_cast<int>(StorageClass::kNull) == SQLITE_NULL);

}  // namespace

Database::Database(const std::filesystem::path& path, Access access, std::string description, bool is_shared)
    : description_(std::move(description)), is_shared_(is_shared) {
  // A writer that was killed leaves a journal, which only another writer can play back.
  if (std::error_code ignored;
      access == Access::kRead && exists(std::filesystem::path(path) += "-journal", ignored) && exists(path, ignored)) {
    sqlite3* writer = nullptr;
    sqlite3_open_v2(absolute(path).c_str(), &writer, SQLITE_OPEN_READWRITE, nullptr);
    sqlite3_exec(writer, "PRAGMA schema_version", nullptr, nullptr, nullptr);
    sqlite3_close(writer);
  }
  const int flags = (access == Access::kRead ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE) |
                    (access == Access::kWrite ? SQLITE_OPEN_CREATE : 0);
  // An absolute path cannot be taken for a URI or for :memory:.
  if (sqlite3_open_v2(absolute(path).c_str(), &handle_,
                      flags | (is_shared ? SQLITE_OPEN_FULLMUTEX : SQLITE_OPEN_NOMUTEX), nullptr) != SQLITE_OK) {
    const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> closer(handle_, sqlite3_close);
    const int number = sqlite3_system_errno(handle_);
    throw number != 0 ? system_error("open " + description_, number) : last_error();
  }
  install_handlers();
}

void Database::install_handlers() {
  // SQLite holds a whole value in memory of its own.
  sqlite3_limit(
      handle_, SQLITE_LIMIT_LENGTH,
      static_cast<int>(std::min<size_t>(std::max(MemoryBudget::limit() / 4, MemoryPool::kAllowance), INT32_MAX)));
  sqlite3_progress_handler(
      handle_, kStepsBetweenChecks, [](void* self) { return static_cast<Database*>(self)->is_due() ? 1 : 0; }, this);
  sqlite3_busy_handler(
      handle_,
      [](void* self, int attempts) {
        if (attempts >= kLockAttempts || static_cast<Database*>(self)->is_due()) return 0;
        sqlite3_sleep(kLockPauseMilliseconds);
        return 1;
      },
      this);
}

bool Database::is_due() const {
  if (!is_shared_) return is_due_ && is_due_();
  const StatementContext* statement = internal::thread_state.statement;
  return statement != nullptr && statement->cancellation->is_due();
}

bool Database::is_in_transaction() const { return sqlite3_get_autocommit(handle_) == 0; }

Database::~Database() { sqlite3_close(handle_); }

void Database::reopen(const std::filesystem::path& path) {
  Database fresh(path, Access::kWriteExisting, description_);
  std::swap(handle_, fresh.handle_);
  install_handlers();
}

void Database::execute(const std::string& script) {
  if (sqlite3_exec(handle_, script.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) throw last_error();
}

void Database::roll_back() { sqlite3_exec(handle_, "ROLLBACK", nullptr, nullptr, nullptr); }

void Database::define(const std::string& name, TextFunction function) {
  using Definition = std::pair<Database*, TextFunction>;
  const auto call = [](sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
    if (sqlite3_value_type(arguments[0]) != SQLITE_TEXT) return sqlite3_result_value(context, arguments[0]);
    const auto& [database, body] = *static_cast<Definition*>(sqlite3_user_data(context));
    try {
      const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(arguments[0]));
      const std::string result = body({text, static_cast<size_t>(sqlite3_value_bytes(arguments[0]))});
      sqlite3_result_text64(context, result.data(), result.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
    } catch (...) {
      database->raised_ = std::current_exception();
      sqlite3_result_error(context, "", 0);
    }
  };
  if (sqlite3_create_function_v2(handle_, name.c_str(), 1, SQLITE_UTF8, new Definition(this, std::move(function)), call,
                                 nullptr, nullptr,
                                 [](void* ended) { delete static_cast<Definition*>(ended); }) != SQLITE_OK) {
    throw last_error();
  }
}

Error Database::last_error() const {
  // Another thread's call would free the message.
  sqlite3_mutex* mutex = handle_ != nullptr ? sqlite3_db_mutex(handle_) : nullptr;
  sqlite3_mutex_enter(mutex);
  const std::unique_ptr<sqlite3_mutex, decltype(&sqlite3_mutex_leave)> lock(mutex, sqlite3_mutex_leave);
  if (raised_) std::rethrow_exception(std::exchange(raised_, nullptr));
  const auto error = [&](SqlState state) { return Error(state, "{}: {}", description_, sqlite3_errmsg(handle_)); };
  switch (sqlite3_errcode(handle_)) {
    case SQLITE_INTERRUPT: return error(SqlState::kQueryCanceled);
    case SQLITE_NOTADB: return error(SqlState::kBadFileFormat).hint("Check the path.");
    case SQLITE_CORRUPT: return error(SqlState::kDataCorrupted);
    case SQLITE_TOOBIG: return error(SqlState::kOutOfMemory).hint("Raise memory_limit.");
    case SQLITE_FULL: return error(SqlState::kDiskFull);
    case SQLITE_READONLY: return error(SqlState::kInsufficientPrivilege);
    case SQLITE_MISMATCH: return error(SqlState::kDataException);
    case SQLITE_CONSTRAINT: {
      const int code = sqlite3_extended_errcode(handle_);
      if (code == SQLITE_CONSTRAINT_UNIQUE || code == SQLITE_CONSTRAINT_PRIMARYKEY)
        return error(SqlState::kUniqueViolation);
      return error(code == SQLITE_CONSTRAINT_NOTNULL ? SqlState::kNotNullViolation : SqlState("23000"));
    }
    case SQLITE_IOERR: return error(SqlState::kIoError);
    case SQLITE_BUSY:
      if (sqlite3_extended_errcode(handle_) == SQLITE_BUSY_SNAPSHOT) return error(SqlState::kSerializationFailure);
      return error(SqlState::kObjectNotInPrerequisiteState).hint("Try again once the other program has committed.");
    default: return error(SqlState::kSourceError);
  }
}

void Statement::Finalize::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

void Statement::check(int status) const {
  if (status != SQLITE_OK) throw database_.last_error();
}

void Statement::prepare(const std::string& sql) {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(database_.handle_, sql.c_str(), -1, &statement, nullptr));
  handle_.reset(statement);
}

void Statement::bind(int64_t value) { check(sqlite3_bind_int64(handle_.get(), ++bound_, value)); }

void Statement::bind(double value) { check(sqlite3_bind_double(handle_.get(), ++bound_, value)); }

void Statement::bind(std::string_view text) {
  // A null pointer would bind NULL.
  check(sqlite3_bind_text64(handle_.get(), ++bound_, text.empty() ? "" : text.data(), text.size(), SQLITE_TRANSIENT,
                            SQLITE_UTF8));
}

void Statement::bind_blob(std::string_view bytes) {
  check(
      sqlite3_bind_blob64(handle_.get(), ++bound_, bytes.empty() ? "" : bytes.data(), bytes.size(), SQLITE_TRANSIENT));
}

void Statement::bind_null() { check(sqlite3_bind_null(handle_.get(), ++bound_)); }

uint64_t Statement::change_rows(const std::function<void()>& returned) {
  while (step()) returned();
  check(sqlite3_reset(handle_.get()));
  bound_ = 0;
  return sqlite3_changes64(database_.handle_);
}

bool Statement::step() {
  const int status = sqlite3_step(handle_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) throw database_.last_error();
  return status == SQLITE_ROW;
}

int Statement::column_count() const { return sqlite3_column_count(handle_.get()); }

StorageClass Statement::storage_class(int column) const {
  return static_cast<StorageClass>(sqlite3_column_type(handle_.get(), column));
}

int64_t Statement::integer(int column) const { return sqlite3_column_int64(handle_.get(), column); }

double Statement::real(int column) const { return sqlite3_column_double(handle_.get(), column); }

std::string_view Statement::text(int column) const {
  const auto* data = reinterpret_cast<const char*>(sqlite3_column_text(handle_.get(), column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

std::string_view Statement::blob(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

int64_t query_integer(Database& database, const std::string& sql) {
  Statement statement(database, sql);
  return statement.step() ? statement.integer(0) : 0;
}

}  // namespace tenon::connectors::sqlite
