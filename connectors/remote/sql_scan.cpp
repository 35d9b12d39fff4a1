#include "connectors/remote/sql_scan.h"

#include <deque>

#include "connectors/batch_reader.h"
#include "core/cast.h"
#include "core/parse.h"
#include "core/statement_context.h"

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
      for (const Type type : {fetched, column.type}) {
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
    for (size_t i = 0; i < job_.most_connections; ++i) leases_.emplace_back(job_.server, job_.cancellation);
    leader_ = std::thread([this] { lead(); });
  }

  ~SqlScan() override {
    {
      const std::scoped_lock lock(mutex_);
      is_stopping_ = true;
    }
    changed_.notify_all();
    for (Lease& lease : leases_) lease.interrupt();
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
    const auto has_answer = [&] { return !queue_.empty() || has_ended_ || failure_; };
    if (sleep != nullptr && !has_answer()) {
      sleepers_.push_back((*sleep)());
      return std::nullopt;
    }
    changed_.wait(lock, has_answer);
    if (failure_) throw Error(*failure_);
    if (queue_.empty()) return Numbered{};
    Numbered next{taken_++, std::move(queue_.front().first)};
    memory_.resize(memory_.size() - queue_.front().second);
    queue_.pop_front();
    lock.unlock();
    changed_.notify_all();
    convert(job_, next.batch);
    return next;
  }

 private:
  // Lets go of the lock, and wakes whoever waits.
  void announce(std::unique_lock<std::mutex>& lock) {
    const std::vector<std::shared_ptr<void>> woken = std::exchange(sleepers_, {});
    lock.unlock();
    changed_.notify_all();
  }

  bool put(Batch batch) {
    constexpr size_t kQueuedBatches = 4;
    const size_t bytes = batch.byte_size();
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return queue_.size() < kQueuedBatches || is_stopping_ || failure_; });
    if (is_stopping_ || failure_) return false;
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

  // A server that has no more connections to give is read through those that it gave.
  size_t share_snapshot() {
    std::string snapshot;
    leases_[0].run([&](Connection& connection) { snapshot = connection.share_snapshot(); });
    size_t count = 1;
    try {
      for (; count < leases_.size(); ++count)
        leases_[count].run([&](Connection& connection) { connection.join_snapshot(snapshot); });
    } catch (const Error& error) {
      if (error.state() == SqlState::kQueryCanceled) throw;
    }
    return count;
  }

  void read_part(Lease& lease, const std::string& sql) {
    if (!read_rows(lease, job_, sql, [&](Batch batch) { return put(std::move(batch)); })) return;
    if (leases_.size() > 1) lease.run([](Connection& connection) { connection.commit(); });
    lease.release();
  }

  void lead() {
    std::vector<std::string> statements;
    std::vector<std::thread> others;
    guarded([&] {
      statements = job_.statements(leases_.size() > 1 ? share_snapshot() : 1);
      for (size_t i = 1; i < statements.size(); ++i)
        others.emplace_back([&, i] { guarded([&] { read_part(leases_[i], statements[i]); }); });
      read_part(leases_[0], statements[0]);
    });
    for (std::thread& other : others) other.join();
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
  std::vector<std::shared_ptr<void>> sleepers_;
  uint64_t taken_ = 0;
  bool has_ended_ = false;
  bool is_stopping_ = false;
  std::optional<Error> failure_;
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
