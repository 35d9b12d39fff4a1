// What a database's client library is wrapped in. One thread uses a connection at a time, and every call may wait.
// Errors need not name the server. After one, the connection is dropped, unless a savepoint is rolled back to.
#pragma once

#include <map>

#include "connectors/remote/dialect.h"
#include "source/table.h"

namespace tenon::connectors::remote {

// A table, or a query that stands for one.
struct Place {
  std::string schema;  // empty for the connection's own
  std::string table;
  std::string query;
  std::string catalog;  // of Trino

  // As in FROM, without an alias.
  [[nodiscard]] std::string sql(const Dialect& dialect) const {
    if (!query.empty()) return "(" + query + "\n)";
    const auto part = [&](const std::string& name) { return name.empty() ? "" : dialect.name(name) + "."; };
    return part(catalog) + part(schema) + dialect.name(table);
  }
};

struct Index {
  std::vector<std::pair<std::string, bool>> columns;  // each name, and whether it descends
  bool is_primary = false;
};

// What a source knows of a table's rows.
struct Counts {
  std::optional<double> rows;
  std::map<std::string, double> distinct_values;  // by column
  std::map<std::string, double> null_shares;
};

// How a table is read through several connections.
struct Split {
  Place table;
  // Conditions that cut it into at least so many parts.
  std::function<std::vector<std::string>(const std::string& alias, size_t count)> conditions;
};

struct Relation {
  std::vector<SqlColumn> columns;
  double estimated_rows = 0;
  bool has_counts = false;     // better ones, which are dear, come from Connection::counts
  std::vector<Index> indexes;  // B-trees, up to their first part that is no whole column
  // What follows the alias in FROM to give a sample: empty for the first rows, and nothing where those would be dear.
  std::optional<std::string> sampling;
  std::optional<Split> split;
  // Hidden columns that name one version of a row, so that no lock is needed to see that it has changed.
  std::vector<SqlColumn> row_id;
  // Of those that have every row. A part that is an expression has no name.
  std::vector<std::vector<std::string>> unique_keys;
};

// A batch ends once its texts have this many bytes.
inline constexpr size_t kBatchTextBytes = 512 * kKilobyte;

// Gives a query's next rows, and none at its end. A column may come as text, or in any type that casts to the one asked
// for.
using Cursor = std::function<Batch()>;

// Runs statements and gives the rows of the last, as texts, with the empty one for NULL. What is written
// with it serves both a database's own connector and its ODBC driver.
using TextRows = std::vector<std::vector<std::string>>;
using QueryRunner = std::function<TextRows(const std::string& sql)>;

// Whether a column stores a value, which is not NULL, as it is or else refuses it.
using ExactnessTest = std::function<bool(const Vector& values, size_t row)>;

struct TargetColumn {
  std::string name;
  std::string type;     // in the source's words
  ExactnessTest keeps;  // null where it changes no value
  bool replaces_null = false;
  bool takes_copy = false;              // PostgreSQL's COPY does to it just what INSERT would
  std::string bare_type;                // PostgreSQL's, without a length, to which a cast would cut the value
  std::string default_sql = "DEFAULT";  // for an UPDATE; SQLite lacks the word
};

struct TargetFacts {
  std::vector<TargetColumn> columns;
  bool rolls_back = true;
  bool tells_identities = false;  // see Written

  // The column of that name, or else of that name in other letter case. Null where there is none.
  [[nodiscard]] const TargetColumn* find(std::string_view name) const;
};

struct Write {
  Place place;
  std::vector<Column> columns;
  std::optional<Upsert> upsert;
  TargetFacts target;
  // As in a WriteRequest, but the rows have no other columns.
  WriteKind kind = WriteKind::kInsert;
  std::vector<std::string> defaulted;
  std::vector<Column> identity;
  bool wants_identities = false;
};

struct Written {
  uint64_t count = 0;
  // Where they are wanted, and the source tells: those that the rows now have, and for an update which rows they are.
  std::optional<Batch> identities;
  Selection rows;
};

enum class Level : uint8_t { kServersOwn, kReadCommitted, kRepeatableRead };

struct Snapshot {
  std::string name;
  // Where others can join only while this lives. It holds up the table's writers, so it is soon dropped.
  std::shared_ptr<void> hold;
};

class TargetConnection {
 public:
  virtual ~TargetConnection() = default;
  [[nodiscard]] virtual std::shared_ptr<const Dialect> dialect() const = 0;
  virtual void execute(const std::string& sql) = 0;
  // The rows of a statement, if it has any.
  virtual TextRows ask(const std::string& /*sql*/) { throw not_supported("this statement on this kind of server"); }
  // Runs a write, and counts its rows.
  virtual uint64_t count_changed(const std::string& /*sql*/) {
    throw not_supported("this write on this kind of server");
  }
  virtual void begin() { execute("BEGIN"); }
  virtual void commit() { execute("COMMIT"); }
  // Call before the ids of the table's rows are read, on any connection. None of them is given to another row while the
  // transaction lasts.
  virtual void keep_row_ids(const Place& /*table*/) {}
  // A statement of the user's may change its settings, so it then serves nobody else.
  void note_users_statement() { has_run_users_statement_ = true; }
  [[nodiscard]] bool has_run_users_statement() const { return has_run_users_statement_; }
  [[nodiscard]] virtual TargetFacts describe_target(const Place& /*place*/) { return {}; }
  // Counts the rows that were inserted or updated. A row's fault has a SQLSTATE of class 22 or 23.
  virtual uint64_t insert(const Write& insert, const Batch& rows) = 0;
  // The same for every kind. Throws 40001 for a row that has changed since it was read.
  virtual Written write(const Write& write, const Batch& rows) {
    TENON_CHECK(write.kind == WriteKind::kInsert);
    return {insert(write, rows)};
  }

 private:
  bool has_run_users_statement_ = false;
};

class Connection : public TargetConnection {
 public:
  // Sorted. Nothing if there is no such schema.
  [[nodiscard]] virtual std::optional<std::vector<std::string>> list_tables(const std::string& schema) = 0;
  // The comments on the schema's tables and their columns. Each row is a table, a column or nothing, and the text.
  [[nodiscard]] virtual std::vector<std::array<std::string, 3>> list_comments(const std::string& /*schema*/) {
    return {};
  }
  [[nodiscard]] virtual Relation describe(const Place& place) = 0;
  // Of a table, without Links::column_names.
  [[nodiscard]] virtual Links links(const Place& place) = 0;
  [[nodiscard]] virtual Counts counts(const Place& /*place*/) { return {}; }
  // Whether it can have died unseen in the pool, so that a first failure says nothing.
  [[nodiscard]] virtual bool can_go_stale() const { return true; }
  // The Cursor must go before the next call.
  [[nodiscard]] virtual Cursor query(const std::string& sql, const std::vector<Column>& columns) = 0;
  // Whether its library keeps a buffer that has grown for a large row, so that it should not wait in the pool.
  [[nodiscard]] virtual bool is_bloated() const { return false; }
  // For Relation::split. Both begin a transaction, and the second sees the table's rows as the first does, or throws.
  // Where the first gives nothing, it has begun none.
  [[nodiscard]] virtual std::optional<Snapshot> share_snapshot(const Place& /*table*/) { return std::nullopt; }
  virtual void join_snapshot(const Place& /*table*/, const std::string& /*name*/) {}
  // For a transaction that may serve many queries.
  virtual void begin_at(Level /*level*/) { begin(); }
  virtual void roll_back() { execute("ROLLBACK"); }
  // Within one of kRepeatableRead. The first throws 40001 if the snapshot cannot show the tables of these queries.
  virtual void hold_tables(std::span<const std::string> /*queries*/) {}
  [[nodiscard]] virtual std::optional<Snapshot> export_snapshot() { return std::nullopt; }
  // From any thread: makes the call that is waiting fail, and has the server stop its work.
  virtual void interrupt() noexcept = 0;
};

// For a source that is described and written by other means.
class QueryConnection : public Connection {
 public:
  [[nodiscard]] std::shared_ptr<const Dialect> dialect() const final { throw misuse(); }
  void execute(const std::string& /*sql*/) final { throw misuse(); }
  uint64_t insert(const Write& /*insert*/, const Batch& /*rows*/) final { throw misuse(); }
  [[nodiscard]] std::optional<std::vector<std::string>> list_tables(const std::string& /*schema*/) final {
    throw misuse();
  }
  [[nodiscard]] Relation describe(const Place& /*place*/) final { throw misuse(); }
  [[nodiscard]] Links links(const Place& /*place*/) final { throw misuse(); }

 private:
  static Error misuse() { return {SqlState::kInternalError, "this connection only runs queries"}; }
};

}  // namespace tenon::connectors::remote
