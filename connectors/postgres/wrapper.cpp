#include "connectors/postgres/wrapper.h"

#include "connectors/postgres/binary_copy.h"
#include "connectors/postgres/describe.h"
#include "connectors/postgres/dialect.h"
#include "connectors/postgres/session.h"
#include "connectors/remote/row_memory.h"
#include "connectors/remote/sql_target.h"
#include "connectors/remote/sql_wrapper.h"
#include "vector/cast.h"

namespace tenon::connectors::postgres {
namespace {

// As text, so that the server reads each value as its column's type, be that JSON, an array or an enum.
std::string copy_text(const Batch& rows) {
  std::string data;
  std::string text;
  for (size_t row = 0; row < rows.size; ++row) {
    for (const Vector& column : rows.columns) {
      text.clear();
      column.is_null(row) ? void(data += "\\N") : append_text(text, column, row);
      for (const char c : text) {
        if (c == '\\' || c == '\t' || c == '\n' || c == '\r') data += '\\';
        data += c == '\n' ? 'n' : c == '\r' ? 'r' : c;
      }
      data += '\t';
    }
    data.back() = '\n';
  }
  return data;
}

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

  // COPY takes its snapshot before its locks, so after waiting for a TRUNCATE it would see neither the old rows nor
  // the new. EXPLAIN takes the same locks first.
  [[nodiscard]] remote::Cursor query(const std::string& sql, const std::vector<Column>& columns) override {
    const std::string locking =
        is_in_snapshot_ ? ""
                        : fmt::format("SET TRANSACTION ISOLATION LEVEL READ COMMITTED; EXPLAIN (COSTS off) {}; ", sql);
    client_.execute_with_settings(
        fmt::format("{}COPY ({}) TO STDOUT (FORMAT binary)", locking, with_length_guards(sql, columns)));
    return read_binary_copy(client_, columns);
  }

  [[nodiscard]] bool is_bloated() const override { return client_.longest_message() > remote::kLongestUsualRow; }

  [[nodiscard]] std::optional<remote::Snapshot> share_snapshot(const remote::Place& table) override {
    begin();
    std::optional<remote::Snapshot> snapshot = postgres::share_snapshot(ask(), table);
    is_in_snapshot_ = true;
    if (!snapshot) commit();
    return snapshot;
  }

  void join_snapshot(const remote::Place& table, const std::string& name) override {
    begin();
    postgres::join_snapshot(ask(), table, name);
    is_in_snapshot_ = true;
  }

  void commit() override {
    execute("COMMIT");
    is_in_snapshot_ = false;
  }

  [[nodiscard]] remote::TargetFacts describe_target(const remote::Place& place) override {
    return postgres::describe_target(ask(), place);
  }

  uint64_t insert(const remote::Insert& insert, const Batch& rows) override {
    const remote::Dialect& sql = *dialect();
    const auto takes_copy = [&](const Column& given) {
      const remote::TargetColumn* column = insert.target.find(given.name);
      return column != nullptr && column->takes_copy;
    };
    if (!insert.upsert && std::ranges::all_of(insert.columns, takes_copy)) {
      client_.execute_with_settings(
          fmt::format("COPY {} {} FROM STDIN", insert.place.sql(sql), column_list(sql, insert.columns)));
      return client_.finish_copy(copy_text(rows)).affected_rows();
    }
    const auto append = [&](std::string& out, const Vector& column, size_t row) {
      const Value value = column.value(row);
      out +=
          value.type().id == TypeId::kMoney ? to_text(cast(value, TypeId::kPlainNumeric)) : sql.quoted(to_text(value));
    };
    return client_
        .execute_with_settings(insert_head(sql, insert, true) + remote::values_list(rows, append) +
                               conflict_clause(sql, insert))[0]
        .affected_rows();
  }

 private:
  [[nodiscard]] remote::Ask ask() { return std::bind_front(&Client::ask, &client_); }

  Client client_;
  bool is_in_snapshot_ = false;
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
