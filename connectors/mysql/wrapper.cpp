#include "connectors/mysql/wrapper.h"

#include "connectors/mysql/describe.h"
#include "connectors/mysql/dialect.h"
#include "connectors/mysql/target.h"
#include "connectors/remote/row_memory.h"
#include "connectors/remote/sql_wrapper.h"

namespace tenon::connectors::mysql {
namespace {

class MysqlConnection final : public remote::Connection {
 public:
  explicit MysqlConnection(const remote::Login& login) : client_(login) {}

  [[nodiscard]] std::shared_ptr<const remote::Dialect> dialect() const override { return dialect_; }
  void execute(const std::string& sql) override { client_.execute(sql); }
  void interrupt() noexcept override { client_.interrupt(); }
  [[nodiscard]] remote::Relation describe(const remote::Place& place) override {
    return mysql::describe(client_, place);
  }

  [[nodiscard]] Links links(const remote::Place& place) override { return read_links(client_, place); }

  [[nodiscard]] std::optional<std::vector<std::string>> list_tables(const std::string& schema) override {
    bool exists = false;
    for (Rows rows(client_, "SHOW DATABASES"); rows.next();) exists |= rows.text(0) == schema;
    if (!exists) return std::nullopt;
    std::vector<std::string> names;
    for (Rows rows(client_, "SHOW TABLES FROM " + dialect()->name(schema)); rows.next();)
      names.emplace_back(rows.text(0));
    std::sort(names.begin(), names.end());
    return names;
  }

  // The server gives each view the comment VIEW.
  [[nodiscard]] std::vector<std::array<std::string, 3>> list_comments(const std::string& schema) override {
    const std::string wanted = " AND table_schema = " + dialect()->quoted(schema);
    std::vector<std::array<std::string, 3>> comments;
    for (const char* query :
         {"SELECT table_schema, table_name, '', table_comment FROM information_schema.tables "
          "WHERE table_comment <> '' AND table_type <> 'VIEW'",
          "SELECT table_schema, table_name, column_name, column_comment FROM information_schema.columns "
          "WHERE column_comment <> ''"}) {
      for (Rows rows(client_, query + wanted); rows.next();) {
        if (rows.text(0) == schema)
          comments.push_back({std::string(rows.text(1)), std::string(rows.text(2)), std::string(rows.text(3))});
      }
    }
    return comments;
  }

  [[nodiscard]] remote::Cursor query(const std::string& sql, const std::vector<Column>& columns) override {
    return [rows = std::make_shared<Rows>(client_, sql), columns] {
      Batch batch;
      for (const Column& column : columns)
        batch.columns.emplace_back(column.type.id == TypeId::kBytea ? TypeId::kBytea : TypeId::kText, kBatchRows);
      for (size_t bytes = 0; batch.size < kBatchRows && bytes < remote::kBatchTextBytes && rows->next(); ++batch.size) {
        for (size_t i = 0; i < columns.size(); ++i) {
          Vector& texts = batch.columns[i];
          rows->is_null(i) ? texts.set_null(batch.size)
                           : void(texts.mutable_data<Text>()[batch.size] = texts.store(rows->text(i)));
          bytes += rows->text(i).size();
        }
      }
      for (Vector& texts : batch.columns) texts.truncate(batch.size);
      return batch;
    };
  }

  [[nodiscard]] bool is_bloated() const override { return client_.buffer_bytes() > remote::kLongestUsualRow; }

  [[nodiscard]] std::optional<remote::Snapshot> share_snapshot(const remote::Place& table) override {
    return mysql::share_snapshot(client_.asker(), client_.connector(), table);
  }
  void join_snapshot(const remote::Place& table, const std::string& name) override {
    mysql::join_snapshot(client_.asker(), table, name);
  }

  [[nodiscard]] remote::TargetFacts describe_target(const remote::Place& place) override {
    return mysql::describe_target(client_.asker(), place);
  }
  uint64_t insert(const remote::Write& insert, const Batch& rows) override {
    return insert_rows(client_, insert, rows);
  }
  remote::Written write(const remote::Write& write, const Batch& rows) override {
    return {write.kind == WriteKind::kInsert ? insert(write, rows) : change_rows(client_, write, rows)};
  }
  remote::TextRows ask(const std::string& sql) override { return client_.asker()(sql); }
  uint64_t count_changed(const std::string& sql) override { return client_.execute(sql); }

  void begin_at(remote::Level level) override {
    set_next_level(client_.asker(), level);
    begin();
  }

 private:
  Client client_;
  std::shared_ptr<const remote::Dialect> dialect_ = mysql::dialect(client_.major_version());
};

}  // namespace

const Wrapper& wrapper() {
  static const remote::SqlWrapper kWrapper(
      {kKind,
       {"host", "port", "socket", "dbname", "sslmode", "sslrootcert", "sslcert", "sslkey", "connections",
        remote::kTrinoCatalogOption, remote::kTrinoServerOption},
       remote::tls_mode,
       [](const remote::Login& login) { return std::make_unique<MysqlConnection>(login); }});
  return kWrapper;
}

}  // namespace tenon::connectors::mysql
