#include "connectors/remote/sql_scan.h"

#include <deque>
#include <set>

#include "core/parse.h"
#include "core/statement_context.h"
#include "source/batch_reader.h"
#include "vector/cast.h"

namespace tenon::connectors::remote {
namespace {

std::vector<Column> fetched_columns(const ScanJob& job) {
  std::vector<Column> columns;
  for (const SqlColumn& source : job.columns)
    columns.push_back({source.column.name, source.fetched.value_or(source.column.type)});
  return columns;
}

void check_texts(const Vector& texts, Type wanted) {
  for (size_t row = 0; row < texts.size(); ++row) {
    const std::string_view text = texts.data<Text>()[row].view();
    if (find_invalid_utf8(text) != std::string_view::npos) {
      throw Error(SqlState::kCharacterNotInRepertoire, "a text is not UTF-8, or holds a NUL byte");
    }
    // A driver makes up a scale for a column that has none.
    const std::optional<NumberText> number = wanted.id == TypeId::kNumeric ? split_number(text) : std::nullopt;
    if (number && number->fraction.find_first_not_of('0', wanted.scale) != std::string_view::npos) {
      throw Error(SqlState::kNumericValueOutOfRange, "{} has more decimals than type {}", text, wanted.name());
    }
  }
}

void convert(const ScanJob& job, Batch& batch) {
  for (size_t i = 0; i < batch.columns.size(); ++i) {
    const Column& column = job.columns[i].column;
    Vector& values = batch.columns[i];
    try {
      const Type fetched = job.columns[i].fetched.value_or(column.type);
      if (values.type().is_string()) check_texts(values, fetched);
      for (const Type& type : {fetched, column.type}) {
        if (values.type() != type) values = cast(values, type, {.is_explicit = false});
      }
      if (!column.nullable && values.nulls() != nullptr &&
          std::count(values.nulls(), values.nulls() + batch.size, 1) > 0) {
        throw Error(SqlState::kNotNullViolation, "a value is missing in a NOT NULL column");
      }
    } catch (const Error& error) {
      throw job.server->named(
          Error(error.state(), "column \"{}\": {}", column.name, error.message())
              .hint("Declare the column with another type, such as text, in CREATE FOREIGN TABLE."));
    }
  }
}

// Stops early if `take` returns false.
bool read_rows(Lease& lease, const ScanJob& job, const std::string& sql, const std::function<bool(Batch)>& take) {
  Cursor cursor;
  Batch batch;
  // A lost connection may show only at the first rows, and until then the work can be repeated.
  lease.run([&](Connection& connection) {
    Cursor opened = connection.query(sql, fetched_columns(job));
    batch = opened();
    cursor = std::move(opened);
  });
  while (batch.size > 0) {
    if (!take(std::exchange(batch, {}))) return false;
    lease.run([&](Connection& /*connection*/) { batch = cursor(); });
  }
  return true;
}

class SqlScan final : public Scan {
 public:
  SqlScan(ScanJob job, MemoryAccount& memory) : job_(std::move(job)), memory_(memory) {
    const ServerSession* session = leases_.emplace_back(job_.server, job_.cancellation, job_.use).session();
    // Others cannot see what a transaction has written, and only PostgreSQL can hand on its snapshot.
    const bool may_share =
        session == nullptr || (job_.exports_snapshots && session->mode.is_repeatable && !session->mode.writes &&
                               ServerSessions::current()->transaction().written != job_.server->key() &&
                               ServerSessions::current()->savepoints_for(*session, job_.use) == 0);
    while (may_share && leases_.size() < job_.most_connections)
      leases_.emplace_back(job_.server, job_.cancellation, ServerUse::kApart);
    leader_ = std::thread([this] { lead(); });
  }

  ~SqlScan() override {
    {
      const std::scoped_lock lock(mutex_);
      is_stopping_ = true;
    }
    changed_.notify_all();
    for (Lease& lease : leases_) lease.interrupt_if_harmless();
    leader_.join();
  }
  SqlScan(const SqlScan&) = delete;
  SqlScan& operator=(const SqlScan&) = delete;

  [[nodiscard]] size_t useful_readers() const override { return job_.max_readers; }
  [[nodiscard]] std::unique_ptr<Reader> make_reader() override;

  struct Numbered {
    uint64_t number = 0;
    Batch batch;  // without rows at the end
  };

  // Without `sleep` it waits. With it, it gives nothing where it would have to.
  std::optional<Numbered> take(const Reader::Sleep* sleep) {
    std::unique_lock lock(mutex_);
    const auto has_answer = [&] { return !queue_.empty() || !set_aside_.empty() || has_ended_ || failure_; };
    if (sleep != nullptr && !has_answer()) {
      sleepers_.push_back((*sleep)());
      return std::nullopt;
    }
    changed_.wait(lock, has_answer);
    if (failure_) throw Error(*failure_);
    if (queue_.empty() && set_aside_.empty()) return Numbered{};
    Numbered next{taken_++, queue_.empty() ? set_aside_.front().load() : std::move(queue_.front().first)};
    if (!queue_.empty()) memory_.resize(memory_.size() - queue_.front().second);
    queue_.empty() ? set_aside_.pop_front() : queue_.pop_front();
    lock.unlock();
    changed_.notify_all();
    convert(job_, next.batch);
    return next;
  }

 private:
  // Whether helpers may join the leader's snapshot.
  enum class Stage : uint8_t { kStarting, kOpen, kClosed };

  // Lets go of the lock, and wakes whoever waits.
  void announce(std::unique_lock<std::mutex>& lock) {
    const std::vector<std::shared_ptr<void>> woken = std::exchange(sleepers_, {});
    lock.unlock();
    changed_.notify_all();
  }

  // A transaction's connection cannot be broken off, nor wait for the reader while another scan waits for it.
  bool put(Lease& lease, Batch batch) {
    constexpr size_t kQueuedBatches = 4;
    constexpr std::chrono::milliseconds kGlance{2};
    const size_t bytes = batch.byte_size();
    const ServerSession* session = lease.session();
    std::unique_lock lock(mutex_);
    const auto has_room = [&] { return queue_.size() < kQueuedBatches && set_aside_.empty(); };
    const auto may_go_on = [&] { return has_room() || is_stopping_ || failure_ || lease.is_in_the_way(); };
    while (!may_go_on()) session != nullptr ? void(changed_.wait_for(lock, kGlance)) : changed_.wait(lock);
    if (is_stopping_ || failure_) return session != nullptr && !session->is_abandoned;
    if (!has_room()) {
      if (!shelf_) shelf_ = ServerSessions::current()->make_shelf();
      set_aside_.push_back(shelf_->store(batch));
      announce(lock);
      return true;
    }
    memory_.resize(memory_.size() + bytes);
    queue_.emplace_back(std::move(batch), bytes);
    announce(lock);
    return true;
  }

  void guarded(const std::function<void()>& work) {
    try {
      const StatementScope scope(*statement_);
      work();
    } catch (...) {
      std::unique_lock lock(mutex_);
      if (!failure_) failure_ = current_error();
      announce(lock);
    }
  }

  void read_parts(Lease& lease, bool is_in_snapshot) {
    for (size_t part = 0; (part = next_part_++) < statements_.size();) {
      if (!read_rows(lease, job_, statements_[part], [&](Batch batch) { return put(lease, std::move(batch)); })) return;
    }
    if (is_in_snapshot && lease.session() == nullptr) lease.run([](Connection& connection) { connection.commit(); });
    lease.release();
  }

  [[nodiscard]] bool await_snapshot() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stage_ != Stage::kStarting; });
    return stage_ == Stage::kOpen;
  }

  // Nothing waits for a helper to join, since a pool or a lock may keep it out until the scan is over. If it fails to,
  // the others read its share.
  void help(size_t helper) {
    Lease& lease = leases_[helper];
    bool has_joined = true;
    try {
      // It connects while the leader does, so that a snapshot's hold is short.
      lease.run([&](Connection& connection) {
        if (await_snapshot()) connection.join_snapshot(job_.split_table, snapshot_name_);
      });
      if (snapshot_name_.empty()) return lease.release();
    } catch (const Error&) {
      has_joined = false;
    }
    std::unique_lock lock(mutex_);
    has_joined = has_joined && stage_ == Stage::kOpen;
    if (has_joined) joined_.insert(helper);
    ++tried_;
    announce(lock);
    if (has_joined) read_parts(lease, true);
  }

  void set_stage(Stage stage) {
    std::unique_lock lock(mutex_);
    stage_ = stage;
    announce(lock);
  }

  // False if the server has no snapshot to share just now.
  bool open_snapshot() {
    constexpr std::chrono::milliseconds kLongestHold{200};
    std::optional<Snapshot> snapshot;
    leases_[0].run([&](Connection& connection) {
      snapshot =
          leases_[0].session() != nullptr ? connection.export_snapshot() : connection.share_snapshot(job_.split_table);
    });
    if (snapshot) {
      snapshot_name_ = snapshot->name;
      statements_ = job_.statements(leases_.size());
    }
    set_stage(snapshot ? Stage::kOpen : Stage::kClosed);
    std::unique_lock lock(mutex_);
    if (snapshot && snapshot->hold.use_count() > 0)
      changed_.wait_for(lock, kLongestHold, [&] { return tried_ + 1 == leases_.size(); });
    lock.unlock();
    return snapshot.has_value();
  }

  void lead() {
    std::vector<std::thread> helpers;
    guarded([&] {
      for (size_t i = 1; i < leases_.size(); ++i) helpers.emplace_back([&, i] { guarded([&] { help(i); }); });
      if (const ServerSession* session = leases_[0].session();
          session != nullptr && session->mode.is_repeatable && session->mode.queries.empty())
        leases_[0].run([&](Connection& connection) { connection.hold_tables(job_.statements(1)); });
      const bool is_shared = leases_.size() > 1 && open_snapshot();
      if (!is_shared) statements_ = job_.statements(1);
      read_parts(leases_[0], is_shared);
    });
    // After a failure, others may still wait for the connection.
    leases_[0].end_turn(false);
    set_stage(Stage::kClosed);
    for (size_t i = 1; i < leases_.size(); ++i) {
      if (!joined_.contains(i)) leases_[i].interrupt();
    }
    for (std::thread& helper : helpers) helper.join();
    std::unique_lock lock(mutex_);
    has_ended_ = true;
    announce(lock);
  }

  ScanJob job_;
  std::shared_ptr<const StatementContext> statement_ = StatementContext::current();
  std::deque<Lease> leases_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Reservation memory_;
  std::deque<std::pair<Batch, size_t>> queue_;  // each with its bytes
  std::shared_ptr<cache::Shelf> shelf_;
  std::deque<cache::StoredBatch> set_aside_;  // they follow the queue
  std::vector<std::shared_ptr<void>> sleepers_;
  uint64_t taken_ = 0;
  bool has_ended_ = false;
  bool is_stopping_ = false;
  std::optional<Error> failure_;
  Stage stage_ = Stage::kStarting;
  std::string snapshot_name_;
  std::vector<std::string> statements_;
  std::atomic<size_t> next_part_ = 0;
  size_t tried_ = 0;         // helpers that have joined or failed to
  std::set<size_t> joined_;  // unchanging once the stage is kClosed
  std::thread leader_;
};

class SqlReader final : public BatchReader {
 public:
  explicit SqlReader(SqlScan& scan) : scan_(scan) {}

  [[nodiscard]] bool is_ready(const Sleep& sleep) override {
    if (!next_) next_ = scan_.take(&sleep);
    return next_.has_value();
  }

 private:
  uint64_t next_batch(Batch& batch) override {
    SqlScan::Numbered next = next_ ? *std::exchange(next_, std::nullopt) : *scan_.take(nullptr);
    batch = std::move(next.batch);
    return next.number;
  }

  SqlScan& scan_;
  std::optional<SqlScan::Numbered> next_;
};

std::unique_ptr<Reader> SqlScan::make_reader() { return std::make_unique<SqlReader>(*this); }

}  // namespace

std::unique_ptr<Scan> make_scan(ScanJob job, MemoryAccount& memory) {
  return std::make_unique<SqlScan>(std::move(job), memory);
}

Batch fetch_first_rows(const ScanJob& job, const std::string& sql) {
  Lease lease(job.server, job.cancellation);
  Batch first;
  read_rows(lease, job, sql, [&](Batch batch) {
    if (first.size == 0) first = std::move(batch);
    return true;
  });
  lease.release();
  convert(job, first);
  return first.compacted();
}

}  // namespace tenon::connectors::remote
