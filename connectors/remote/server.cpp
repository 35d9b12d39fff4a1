#include "connectors/remote/server.h"

#include <utility>

#include "cache/record.h"
#include "connectors/remote/held_connection.h"
#include "connectors/remote/secrets.h"
#include "core/parse.h"

namespace tenon::connectors::remote {
namespace {

class Pool {
 public:
  // Never destroyed: a client library may have shut down before the program's own statics.
  static Pool& instance() {
    static auto* const kPool = new Pool;
    return *kPool;
  }

  std::unique_ptr<Connection> take(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = idle_.find(key);
    return found == idle_.end() ? nullptr : std::move(idle_.extract(found).mapped());
  }

  void keep(const std::string& key, std::unique_ptr<Connection> connection) {
    constexpr size_t kMostIdle = 8;
    const std::scoped_lock lock(mutex_);
    if (idle_.count(key) < kMostIdle) idle_.emplace(key, std::move(connection));
  }

  void close(const std::optional<std::string>& key) {
    // Saying goodbye may wait for a server that hangs, so these go only after the lock.
    decltype(idle_) closed;
    const std::scoped_lock lock(mutex_);
    if (!key) closed.swap(idle_);
    while (key && idle_.contains(*key)) closed.insert(idle_.extract(*key));
  }

 private:
  std::mutex mutex_;
  std::multimap<std::string, std::unique_ptr<Connection>> idle_;
};

constexpr std::string_view kBeforeServerName = "server \"";

std::string message_start(const std::string& server) { return fmt::format("{}{}\": ", kBeforeServerName, server); }

}  // namespace

int64_t number_option(const Options& options, std::string_view name, int64_t least, int64_t most, int64_t otherwise) {
  const std::optional<std::string> text = find_option(options, name);
  int64_t number = otherwise;
  if (!text || (parse_integer(*text, number) == Parsed::kOk && number >= least && number <= most)) return number;
  throw bad_option(name, *text, fmt::format("a whole number from {} to {}", least, most));
}

Login Login::from(const Options& options, bool fetches_password) {
  constexpr int64_t kDay = 86'400;
  Login login{options};
  login.connect_timeout =
      std::chrono::seconds(number_option(options, "connect_timeout", 1, kDay, login.connect_timeout.count()));
  login.query_timeout = std::chrono::seconds(number_option(options, "query_timeout", 0, kDay, 0));
  login.parallel_connections = number_option(options, "connections", 1, 64, login.parallel_connections);
  static_cast<void>(number_option(options, "port", 1, UINT16_MAX, 1));
  login.password = secret_option(options, "password", fetches_password);
  if (!login.password) login.password = secret_option(options, "token", fetches_password);
  return login;
}

Server::Server(const TableDefinition& definition, std::string_view kind, Connect connect,
               std::optional<std::string> own_key)
    : name_(definition.server_name), kind_(kind), connect_(std::move(connect)), own_key_(std::move(own_key)) {
  try {
    login_ = Login::from(definition.server_options, true);
  } catch (const Error& error) {
    throw named(error);
  }
  std::vector<std::string> fields{std::string(kind), login_.password.value_or("")};
  for (const auto& [option, value] : login_.options) fields.push_back(option + "=" + value);
  pool_key_ = cache::make_record(fields);
}

std::string Server::without_secrets(std::string text) const {
  text = mask_secrets(std::move(text), find_option(login_.options, "connection").value_or(""));
  const std::string password = login_.password.value_or("");
  // A user named as the password is no secret, and masking it would tell.
  if (password.empty() || password == find_option(login_.options, "user")) return text;
  for (size_t at = 0; (at = text.find(password, at)) != std::string::npos; at += 3)
    text.replace(at, password.size(), "***");
  return text;
}

Error Server::named(const Error& error) const {
  const auto cleaned = [&](const std::string& text) {
    std::string valid(trim_blanks(text));
    for (size_t at = 0; (at = find_invalid_utf8(valid)) != std::string::npos;) valid[at] = '?';
    return without_secrets(std::move(valid));
  };
  return Error(error.state(), "{}{}", message_start(name_), cleaned(error.message()))
      .detail("{}", cleaned(error.detail()))
      .hint("{}", cleaned(error.hint()));
}

bool Server::has_named(const Error& error) const { return error.message().starts_with(message_start(name_)); }

bool is_from_server(const Error& error) {
  return error.message().starts_with(kBeforeServerName) && error.message().find("\": ") != std::string::npos;
}

void close_idle_connections() { Pool::instance().close(std::nullopt); }

void keep_idle(const Server& server, std::unique_ptr<Connection> connection) {
  if (!connection->is_bloated() && !connection->has_run_users_statement())
    Pool::instance().keep(server.pool_key(), std::move(connection));
}

Lease::Lease(std::shared_ptr<const Server> server, std::shared_ptr<const Cancellation> cancellation, ServerUse use)
    : server_(std::move(server)), cancellation_(std::move(cancellation)), use_(use) {
  if (ServerSessions* sessions = server_->own_key_ ? nullptr : ServerSessions::current()) {
    session_ = sessions->find(server_->key(), use, [&](ServerSession::Mode mode) {
      return std::make_shared<HeldConnection>(server_, std::move(mode));
    });
    held_ = static_cast<HeldConnection*>(session_.get());
    if (session_) savepoints_ = sessions->savepoints_for(*session_, use);
  }
  watcher_ = std::thread([this] { watch(); });
}

Lease::Lease(HeldConnection& held, std::shared_ptr<const Cancellation> cancellation)
    : server_(held.server_),
      cancellation_(std::move(cancellation)),
      use_(ServerUse::kWrite),
      held_(&held),
      watcher_([this] { watch(); }) {}

Lease::~Lease() {
  end_turn(false);
  {
    const std::scoped_lock lock(mutex_);
    is_ending_ = true;
  }
  ended_.notify_all();
  watcher_.join();
}

void Lease::watch() {
  constexpr std::chrono::milliseconds kGlance{20};
  const std::chrono::seconds timeout = server_->login().query_timeout;
  for (std::unique_lock lock(mutex_); !ended_.wait_for(lock, kGlance, [&] { return is_ending_; });) {
    if (!call_start_ || is_interrupted_) continue;
    is_timed_out_ = timeout.count() > 0 && Clock::now() - *call_start_ > timeout;
    is_interrupted_ = is_timed_out_ || cancellation_->is_due();
    if (is_interrupted_) connection_->interrupt();
  }
}

void Lease::interrupt() {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(is_interrupted_, true) && connection_) connection_->interrupt();
}

void Lease::interrupt_if_harmless() {
  std::unique_lock lock(mutex_);
  if (has_turn_ && !held_->is_abandoned) return;
  if (!std::exchange(is_interrupted_, true) && connection_) connection_->interrupt();
}

const ServerSession* Lease::session() const { return held_; }

bool Lease::is_in_the_way() const { return has_turn_ && held_->waiting_ > 0; }

void Lease::release() {
  if (held_ != nullptr) return end_turn(true);
  const std::scoped_lock lock(mutex_);
  if (connection_ && !is_interrupted_) keep_idle(*server_, std::move(connection_));
}

void Lease::take_turn() {
  const auto check = [&] {
    cancellation_->check();
    const std::scoped_lock lock(mutex_);
    if (is_interrupted_) throw Error(SqlState::kQueryCanceled, "the query was stopped");
  };
  std::unique_ptr<Connection> borrowed = held_->borrow(check);
  {
    const std::scoped_lock lock(mutex_);
    if (is_interrupted_) {
      held_->give_back(std::move(borrowed), true);
      throw Error(SqlState::kQueryCanceled, "the query was stopped");
    }
    connection_ = std::move(borrowed);
    has_turn_ = true;
  }
  if (!held_->is_begun_) run_connected([&](Connection& connection) { held_->begin(connection); });
  held_->is_begun_ = true;
  if (!connection_) {
    throw Error(SqlState::kConnectionFailure, "the connection was lost, and with it the transaction")
        .hint("Use ROLLBACK.");
  }
  run_watched([&](Connection& connection) {
    const Product product = connection.dialect()->traits.product;
    // An unknown server may have no savepoints, so it is spared the one that only lets a statement start again.
    if (product == Product::kOther && savepoints_ > 0)
      savepoints_ = ServerSessions::current()->transaction().savepoints;
    held_->make_savepoints(savepoints_, [&](const std::string& sql) { connection.execute(sql); });
    // In PostgreSQL any error ends the transaction.
    if (use_ != ServerUse::kQuestion || product != Product::kPostgres) return;
    connection.execute(fmt::format("SAVEPOINT {}", kQuestionSavepoint));
    has_own_savepoint_ = true;
  });
}

void Lease::end_turn(bool is_sound) noexcept {
  if (!has_turn_) return;
  try {
    if (std::exchange(has_own_savepoint_, false)) {
      run_watched([&](Connection& connection) {
        if (!is_sound) connection.execute(fmt::format("ROLLBACK TO SAVEPOINT {}", kQuestionSavepoint));
        connection.execute(fmt::format("RELEASE SAVEPOINT {}", kQuestionSavepoint));
      });
    }
    is_sound |= use_ == ServerUse::kQuestion;
  } catch (...) {
    is_sound = false;
  }
  const std::scoped_lock lock(mutex_);
  if (is_interrupted_) connection_.reset();
  has_turn_ = false;
  held_->give_back(std::move(connection_), is_sound && !is_interrupted_);
}

void Lease::run_watched(const Work& work) {
  std::unique_lock lock(mutex_);
  if (is_interrupted_) throw Error(SqlState::kQueryCanceled, "the query was stopped");
  call_start_ = Clock::now();
  lock.unlock();
  std::exception_ptr failure;
  try {
    work(*connection_);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  call_start_.reset();
  if (is_timed_out_) {
    throw Error(SqlState::kQueryCanceled, "no answer within query_timeout ({} s)",
                server_->login().query_timeout.count());
  }
  if (failure) std::rethrow_exception(failure);
  // An interrupted query may seem to have ended well.
  if (is_interrupted_) throw Error(SqlState::kQueryCanceled, "the query was stopped");
}

void Lease::run_connected(const Work& work) {
  const auto use = [&](std::unique_ptr<Connection> connection) {
    const std::scoped_lock lock(mutex_);
    std::swap(connection_, connection);
    return connection_ != nullptr;
  };
  if (connection_) return run_watched(work);
  try {
    if (use(Pool::instance().take(server_->pool_key()))) return run_watched(work);
  } catch (const Error& error) {
    // Drivers do not agree on how they report a lost connection, so any failure gets a second try.
    if (error.state() == SqlState::kQueryCanceled || cancellation_->is_due() || !connection_->can_go_stale()) throw;
    Pool::instance().close(server_->pool_key());
  }
  use(server_->connect_(server_->login()));
  run_watched(work);
}

void Lease::run(const Work& work) {
  try {
    cancellation_->check();
    if (held_ != nullptr && !has_turn_) take_turn();
    run_connected(work);
  } catch (const Error& error) {
    cancellation_->check();
    throw server_->named(error);
  }
}

}  // namespace tenon::connectors::remote
