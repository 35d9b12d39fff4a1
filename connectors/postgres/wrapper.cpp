#include "connectors/postgres/wrapper.h"

#include "connectors/postgres/binary_copy.h"
#include "connectors/postgres/describe.h"
#include "connectors/postgres/dialect.h"
#include "connectors/postgres/session.h"
#include "connectors/postgres/target.h"
#include "connectors/remote/row_memory.h"
#include "connectors/remote/sql_wrapper.h"

namespace tenon::connectors::postgres {
namespace {

class PostgresConnection final : public remote::Connection {
 public:
  explicit PostgresConnection(const remote::Login& login) : client_(login) {}

  [[nodiscard]] std::shared_ptr<const remote::Dialect> dialect() const override { return postgres::dialect(); }
  void execute(const std::string& sql) override { client_.execute(sql); }
  void interrupt() noexcept override { client_.interrupt(); }
  [[nodiscard]] remote::Relation describe(const remote::Place& place) override {
    return postgres::describe(client_, place);
  }

  [[nodiscard]] Links links(const remote::Place& place) override { return read_links(client_, place); }

  [[nodiscard]] std::optional<std::vector<std::string>> list_tables(const std::string& schema) override {
    const Result rows = client_.execute(
        "SELECT relname FROM pg_namespace n LEFT JOIN pg_class ON relnamespace = n.oid AND NOT relispartition "
        "AND relkind IN ('r', 'p', 'v', 'm', 'f') WHERE nspname = " +
        dialect()->quoted(schema) + " ORDER BY 1")[0];
    if (rows.rows() == 0) return std::nullopt;
    std::vector<std::string> names;
    for (int row = 0; row < rows.rows(); ++row) names.push_back(rows.text(row, 0));
    std::erase(names, "");
    return names;
  }

  [[nodiscard]] std::vector<std::array<std::string, 3>> list_comments(const std::string& schema) override {
    const Result rows = client_.execute(
        "SELECT relname, coalesce(attname, ''), description FROM pg_description JOIN pg_class c ON objoid = c.oid "
        "JOIN pg_namespace n ON relnamespace = n.oid LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum = objsubid "
        "WHERE classoid = 'pg_class'::regclass AND nspname = " +
        dialect()->quoted(schema))[0];
    std::vector<std::array<std::string, 3>> comments;
    for (int row = 0; row < rows.rows(); ++row)
      comments.push_back({rows.text(row, 0), rows.text(row, 1), rows.text(row, 2)});
    return comments;
  }

  // COPY takes its snapshot before its locks, so after waiting for a TRUNCATE it would see neither the old rows nor
  // the new. EXPLAIN takes the same locks first.
  [[nodiscard]] remote::Cursor query(const std::string& sql, const std::vector<Column>& columns) override {
    const std::string locking =
        is_in_snapshot_ ? ""
                        : fmt::format("{}EXPLAIN (COSTS off) {}; ",
                                      is_held_ ? "" : "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; ", sql);
    client_.execute_with_settings(
        fmt::format("{}COPY ({}) TO STDOUT (FORMAT binary)", locking, with_length_guards(sql, columns)));
    return read_binary_copy(client_, columns);
  }

  [[nodiscard]] bool is_bloated() const override { return client_.longest_message() > remote::kLongestUsualRow; }

  [[nodiscard]] std::optional<remote::Snapshot> share_snapshot(const remote::Place& table) override {
    begin();
    std::optional<remote::Snapshot> snapshot = postgres::share_snapshot(asker(), table);
    is_in_snapshot_ = true;
    if (!snapshot) commit();
    return snapshot;
  }

  void join_snapshot(const remote::Place& table, const std::string& name) override {
    begin();
    postgres::join_snapshot(asker(), table, name);
    is_in_snapshot_ = true;
  }

  void commit() override { end("COMMIT"); }

  void begin_at(remote::Level level) override {
    is_in_snapshot_ = level == remote::Level::kRepeatableRead;
    execute(is_in_snapshot_ ? "BEGIN ISOLATION LEVEL REPEATABLE READ" : "BEGIN ISOLATION LEVEL READ COMMITTED");
    is_held_ = true;
  }

  void roll_back() override { end("ROLLBACK"); }
  void hold_tables(std::span<const std::string> queries) override { postgres::hold_tables(asker(), queries); }
  [[nodiscard]] std::optional<remote::Snapshot> export_snapshot() override {
    return remote::Snapshot{client_.ask("SELECT pg_export_snapshot()").at(0).at(0)};
  }

  [[nodiscard]] remote::TargetFacts describe_target(const remote::Place& place) override {
    remote::TargetFacts facts = postgres::describe_target(asker(), place);
    facts.tells_identities = true;
    return facts;
  }

  // An open cursor keeps VACUUM from the rows that have died since, and its lock keeps the table from being rewritten.
  void keep_row_ids(const remote::Place& table) override {
    execute(fmt::format("CLOSE ALL; DECLARE tenon_row_ids CURSOR FOR SELECT FROM {}", table.sql(*dialect())));
  }

  // The statement runs under the settings that Tenon's own SQL needs, unless it is the user's.
  remote::TextRows ask(const std::string& sql) override {
    if (is_held_ && !has_run_users_statement()) client_.execute_with_settings("SELECT");
    return client_.ask(sql);
  }
  uint64_t count_changed(const std::string& sql) override {
    return client_.execute_with_settings(sql).back().affected_rows();
  }
  uint64_t insert(const remote::Write& insert, const Batch& rows) override { return write(insert, rows).count; }
  remote::Written write(const remote::Write& write, const Batch& rows) override {
    return write_rows(client_, write, rows);
  }

 private:
  [[nodiscard]] remote::QueryRunner asker() { return std::bind_front(&Client::ask, &client_); }
  void end(const std::string& statement) {
    execute(statement);
    is_in_snapshot_ = is_held_ = false;
  }

  Client client_;
  bool is_in_snapshot_ = false;
  bool is_held_ = false;  // by a transaction of Tenon's
};

}  // namespace

const Wrapper& wrapper() {
  static const remote::SqlWrapper kWrapper(
      {kKind,
       {"host", "port", "dbname", "sslmode", "sslrootcert", "sslcert", "sslkey", "connections",
        remote::kTrinoCatalogOption, remote::kTrinoServerOption},
       remote::tls_mode,
       [](const remote::Login& login) { return std::make_unique<PostgresConnection>(login); }});
  return kWrapper;
}

}  // namespace tenon::connectors::postgres
