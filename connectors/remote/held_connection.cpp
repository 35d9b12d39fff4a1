#include "connectors/remote/held_connection.h"

#include "core/statement_context.h"

namespace tenon::connectors::remote {

// Closing the connection rolls back too, but then a new one is needed, and the server frees its locks only later.
HeldConnection::~HeldConnection() {
  constexpr std::chrono::seconds kPatience{1};
  if (!connection_) return;
  try {
    const auto brief = std::make_shared<Cancellation>();
    brief->set_deadline(Cancellation::Clock::now() + kPatience);
    end([](Connection& connection) { connection.roll_back(); }, brief);
  } catch (...) {
    // It is closed.
  }
}

void HeldConnection::end(const Lease::Work& work, std::shared_ptr<const Cancellation> cancellation) {
  Lease lease(*this, std::move(cancellation));
  lease.run(work);
  lease.release();
  std::unique_ptr<Connection> ended = std::move(connection_);
  if (ended && !has_failed_) keep_idle(*server_, std::move(ended));
}

void HeldConnection::commit() {
  if (!is_begun_) return;
  // PostgreSQL would answer a COMMIT by rolling back, without an error.
  if (has_failed_)
    throw server_->named({SqlState::kInFailedTransaction, "a statement of the transaction has failed there"});
  try {
    end([](Connection& connection) { connection.commit(); }, StatementContext::current()->cancellation);
  } catch (const Error& error) {
    if (mode.writes && error.state() == SqlState::kConnectionFailure) throw commit_in_doubt(error);
    throw;
  }
}

void HeldConnection::execute(const std::string& sql) {
  Lease lease(*this, StatementContext::current()->cancellation);
  lease.run([&](Connection& connection) { connection.execute(sql); });
  lease.release();
}

void HeldConnection::begin(Connection& connection) const {
  constexpr int kMostTries = 5;
  const Level level =
      mode.is_repeatable ? Level::kRepeatableRead : (mode.is_block ? Level::kReadCommitted : Level::kServersOwn);
  for (int tries = 1;; ++tries) {
    connection.begin_at(level);
    try {
      return mode.queries.empty() ? void() : connection.hold_tables(mode.queries);
    } catch (const Error& error) {
      if (error.state() != SqlState::kSerializationFailure || tries == kMostTries) throw;
    }
    connection.roll_back();
  }
}

std::unique_ptr<Connection> HeldConnection::borrow(const std::function<void()>& check) {
  constexpr std::chrono::milliseconds kGlance{20};
  std::unique_lock lock(mutex_);
  ++waiting_;
  const auto leave = [](std::atomic<size_t>* count) { --*count; };
  const std::unique_ptr<std::atomic<size_t>, decltype(leave)> waiting(&waiting_, leave);
  while (!returned_.wait_for(lock, kGlance, [&] { return !is_lent_; })) {
    // A Lease gives the connection back under its own lock, which `check` takes too.
    lock.unlock();
    check();
    lock.lock();
  }
  is_lent_ = true;
  return std::move(connection_);
}

void HeldConnection::give_back(std::unique_ptr<Connection> connection, bool is_sound) noexcept {
  const std::scoped_lock lock(mutex_);
  if (is_begun_) connection_ = std::move(connection);
  if (is_begun_ && !is_sound) has_failed_ = true;
  is_lent_ = false;
  returned_.notify_all();
}

}  // namespace tenon::connectors::remote
