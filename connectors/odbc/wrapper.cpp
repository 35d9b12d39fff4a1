#include "connectors/odbc/wrapper.h"

#include "connectors/mysql/session.h"
#include "connectors/mysql/target.h"
#include "connectors/odbc/dialect.h"
#include "connectors/odbc/link.h"
#include "connectors/odbc/rows.h"
#include "connectors/postgres/dialect.h"
#include "connectors/postgres/session.h"
#include "connectors/remote/kept_values.h"
#include "connectors/remote/key_ranges.h"
#include "connectors/remote/sql_target.h"
#include "connectors/remote/sql_wrapper.h"
#include "connectors/sqlite/affinity.h"
#include "io/protected_file.h"

namespace tenon::connectors::odbc {
namespace {

class OdbcConnection final : public remote::Connection {
 public:
  explicit OdbcConnection(const remote::Login& login) : login_(login), link_(login) {
    if (product_ == Product::kMysql) session_name_ = mysql::start_session(ask_);
    // A pooler restores this setting for each of its clients.
    if (product_ == Product::kPostgres) ask_("SET TimeZone = 'UTC'");
    if (product_ == Product::kSqlite) ask_("PRAGMA foreign_keys = ON");
    dialect_ = make_dialect(connection_);
    has_schemas_ = info_number(connection_, SQL_SCHEMA_USAGE) != 0;
    has_catalogs_ = info_number(connection_, SQL_CATALOG_USAGE) != 0;
  }

  [[nodiscard]] std::shared_ptr<const remote::Dialect> dialect() const override { return dialect_; }
  void execute(const std::string& sql) override {
    if (product_ == Product::kSqlite && sql.starts_with("CREATE")) require_unprotected_file();
    static_cast<void>(run(sql));
  }

  void begin() override {
    if (product_ == Product::kSqlite) require_unprotected_file();
    connection_.set_attribute(SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_OFF);
  }

  void begin_at(remote::Level level) override {
    const bool is_repeatable = level == remote::Level::kRepeatableRead;
    // No lock can be asked of an unknown server, but at this level it keeps others from the rows that have been read.
    if (product_ == Product::kOther &&
        (info_number(connection_, SQL_TXN_ISOLATION_OPTION) & SQL_TXN_REPEATABLE_READ) != 0) {
      note_users_statement();
      connection_.set_attribute(SQL_ATTR_TXN_ISOLATION, SQL_TXN_REPEATABLE_READ);
    }
    // A transaction that only reads may read a catalog too.
    if (product_ == Product::kSqlite) return connection_.set_attribute(SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_OFF);
    begin();
    if (product_ == Product::kMysql) mysql::set_next_level(ask_, level);
    if (product_ == Product::kPostgres)
      ask_(is_repeatable ? "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
                         : "SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
  }

  void commit() override { end(SQL_COMMIT); }
  void roll_back() override { end(SQL_ROLLBACK); }

  remote::TextRows ask(const std::string& sql) override {
    if (product_ == Product::kSqlite) require_unprotected_file();
    return ask_(sql);
  }
  uint64_t count_changed(const std::string& sql) override {
    const Statement statement = run(sql);
    SQLLEN count = 0;
    statement->check(TENON_ODBC(SQLRowCount)(statement->get(), &count));
    return std::max<SQLLEN>(count, 0);
  }

  // MySQL's drivers cancel by a session's number, which behind a load balancer may be a stranger's.
  void interrupt() noexcept override {
    product_ == Product::kMysql ? mysql::kill_session(connector(), session_name_) : link_.cancel();
  }

  [[nodiscard]] std::optional<remote::Snapshot> share_snapshot(const remote::Place& table) override {
    std::optional<remote::Snapshot> snapshot;
    if (product_ == Product::kMysql) {
      snapshot = mysql::share_snapshot(ask_, connector(), table);
      if (snapshot) begin();
    } else {
      begin();
      snapshot = postgres::share_snapshot(ask_, table);
      if (!snapshot) commit();
    }
    return snapshot;
  }

  void join_snapshot(const remote::Place& table, const std::string& name) override {
    begin();
    (product_ == Product::kMysql ? mysql::join_snapshot : postgres::join_snapshot)(ask_, table, name);
  }

  // Where a source has only catalogs, as MySQL has, they are its schemas. One with neither has just main.
  [[nodiscard]] std::optional<std::vector<std::string>> list_tables(const std::string& schema) override {
    if (!has_schema(schema)) return std::nullopt;
    const Statement tables = new_statement();
    Names names({schema, "%"}, *this);
    tables->check(TENON_ODBC(SQLTablesW)(tables->get(), names.catalog(), SQL_NTS, names.schema(), SQL_NTS,
                                         names.table(), SQL_NTS, nullptr, 0));
    std::vector<std::string> found;
    while (tables->fetch()) {
      const std::array parts{tables->text(0), tables->text(1), tables->text(2), tables->text(3)};
      const bool is_inside = schema == (has_schemas_ ? parts[1] : has_catalogs_ ? parts[0] : "main");
      if (is_inside && (parts[3].ends_with("TABLE") || parts[3].ends_with("VIEW"))) found.push_back(parts[2]);
    }
    std::sort(found.begin(), found.end());
    return found;
  }

  [[nodiscard]] remote::Relation describe(const remote::Place& place) override {
    constexpr double kUnknownRows = 100'000;
    remote::Relation relation{.estimated_rows = kUnknownRows};
    bool has_all_columns = true;
    {
      const Statement none = no_rows(place, has_all_columns);
      for (size_t i = 0; i < column_count(*none); ++i)
        relation.columns.push_back(describe_column(connection_, *none, i));
    }
    if (!place.query.empty()) return relation;
    read_keys(place, relation);
    // The user may be shown only some parts of a key.
    if (!has_all_columns) relation.unique_keys.clear();
    if (!relation.unique_keys.empty()) correct_unique_keys(place, relation);
    if (product_ == Product::kPostgres) read_postgres_facts(place, relation);
    if (product_ == Product::kPostgres || product_ == Product::kMysql)
      relation.split = remote::split_by_key(ask_, *dialect_, place, relation);
    return relation;
  }

  [[nodiscard]] remote::TargetFacts describe_target(const remote::Place& place) override {
    if (product_ == Product::kPostgres) return postgres::describe_target(ask_, place);
    if (product_ == Product::kMysql) return mysql::describe_target(ask_, place);
    if (product_ == Product::kSqlite) return describe_sqlite_target(place);
    remote::TargetFacts facts;
    bool has_all_columns = true;
    const Statement none = no_rows(place, has_all_columns);
    for (size_t i = 0; i < column_count(*none); ++i) facts.columns.push_back(describe_target_column(*none, i));
    return facts;
  }

  // A driver need not have these functions.
  [[nodiscard]] Links links(const remote::Place& place) override {
    constexpr std::array kRules{"CASCADE", "RESTRICT", "SET NULL", "NO ACTION", "SET DEFAULT"};
    const auto rule = [&](const std::string& code) {
      const size_t number = code.empty() ? SQL_NO_ACTION : std::strtoul(code.c_str(), nullptr, 10);
      return kRules[number < kRules.size() ? number : SQL_NO_ACTION];
    };
    // Each row of either function starts with a catalog, a schema and a table.
    const auto name_in = [&](const Handle& row) {
      const std::array parts{row.text(0), row.text(1), row.text(2)};
      return SourceName{has_schemas_ ? parts[1] : has_catalogs_ ? parts[0] : "", parts[2]};
    };
    Links links{{place.schema, place.table}};
    Names names(place, *this);
    Statement rows = new_statement();
    if (SQL_SUCCEEDED(TENON_ODBC(SQLPrimaryKeysW)(rows->get(), names.catalog(), SQL_NTS, names.schema(), SQL_NTS,
                                                  names.table(), SQL_NTS)) &&
        rows->fetch()) {
      links.name = name_in(*rows);
    }
    rows.reset();
    rows = new_statement();
    const auto foreign_keys = TENON_ODBC(SQLForeignKeysW);
    if (!SQL_SUCCEEDED(foreign_keys(rows->get(), nullptr, 0, nullptr, 0, nullptr, 0, names.catalog(), SQL_NTS,
                                    names.schema(), SQL_NTS, names.table(), SQL_NTS))) {
      return links;
    }
    // The rows of two keys that refer to one table may alternate.
    std::map<std::pair<SourceName, std::string>, ForeignKey> keys;
    while (rows->fetch()) {
      const SourceName referenced = name_in(*rows);
      const std::array parts{rows->text(3), rows->text(7), rows->text(9), rows->text(10), rows->text(11)};
      const auto& [other, own, on_update, on_delete, name] = parts;
      const ForeignKey key{name, referenced, {}, rule(on_update), rule(on_delete)};
      keys.try_emplace({referenced, name}, key).first->second.columns.emplace_back(own, other);
    }
    for (auto& [name, key] : keys) links.foreign_keys.push_back(std::move(key));
    return links;
  }

  [[nodiscard]] remote::Cursor query(const std::string& sql, const std::vector<Column>& columns) override {
    // Others say that they can too, but MariaDB's driver drops from a block each row that it has to cut short.
    const bool revisits_blocks = product_ == Product::kPostgres;
    // The statement goes first, while the buffers that are bound to it are still there.
    struct Open {
      remote::Cursor rows;
      Statement statement;
    };
    try {
      // PostgreSQL's driver drops a year's BC, and gives infinity as a day of the year 9999.
      const auto open = std::make_shared<Open>(
          Open{nullptr, run(product_ == Product::kPostgres ? postgres::with_length_guards(sql, columns, true) : sql)});
      open->rows = read_rows(*open->statement, columns, revisits_blocks);
      return [open] { return open->rows(); };
    } catch (const Error& error) {
      throw postgres::with_guard_explained(error);
    }
  }

  // SQLite cannot write after it has read what is no longer the newest, and its driver would go on trying.
  void keep_row_ids(const remote::Place& table) override {
    if (product_ == Product::kSqlite) execute(fmt::format("DELETE FROM {} WHERE 0", table.sql(*dialect_)));
  }

  uint64_t insert(const remote::Write& insert, const Batch& rows) override { return write(insert, rows).count; }

  remote::Written write(const remote::Write& write, const Batch& rows) override {
    if (write.upsert) throw Declined();
    WideText sql(write.kind == WriteKind::kInsert ? insert_head(*dialect_, write, false) + remote::parameter_list(write)
                                                  : change_with_parameters(*dialect_, write));
    const Statement statement = new_statement();
    statement->check(TENON_ODBC(SQLPrepareW)(statement->get(), sql.data(), SQL_NTS));
    send_rows(*statement, rows);
    return {rows.size};
  }

 private:
  void end(SQLSMALLINT completion) {
    connection_.check(TENON_ODBC(SQLEndTran)(SQL_HANDLE_DBC, connection_.get(), completion));
    connection_.set_attribute(SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_ON);
  }

  // A Place, as catalog functions take it.
  class Names {
   public:
    Names(const remote::Place& place, const OdbcConnection& source)
        : container_(place.schema),
          table_(place.table),
          is_schema_(!place.schema.empty() && source.has_schemas_),
          is_catalog_(!place.schema.empty() && !source.has_schemas_ && source.has_catalogs_) {}

    SQLWCHAR* catalog() { return is_catalog_ ? container_.data() : nullptr; }
    SQLWCHAR* schema() { return is_schema_ ? container_.data() : nullptr; }
    SQLWCHAR* table() { return table_.data(); }

   private:
    WideText container_;
    WideText table_;
    bool is_schema_;
    bool is_catalog_;
  };

  Statement new_statement() { return link_.new_statement(); }
  Statement run(const std::string& sql) { return link_.run(sql); }

  [[nodiscard]] mysql::AskApart connector() const {
    return [this] {
      remote::Login brief = login_;
      brief.connect_timeout = mysql::kBriefTimeout;
      return [other = std::make_shared<Link>(brief)](const std::string& sql) { return other->asker()(sql); };
    };
  }

  // A result with the table's columns, or else with those that the user may read.
  Statement no_rows(const remote::Place& place, bool& has_all_columns) {
    const auto select = [&](const std::string& list) {
      return run(fmt::format("SELECT {} FROM {} t WHERE 1 = 0", list, place.sql(*dialect_)));
    };
    try {
      return select("*");
    } catch (const Error& error) {
      if (!error.state().code().starts_with("42") || !place.query.empty()) throw;
      has_all_columns = false;
      std::string granted;
      for (const std::string& column : column_names(place)) {
        try {
          select(dialect_->name(column));
          granted += (granted.empty() ? "" : ", ") + dialect_->name(column);
        } catch (const Error& refusal) {
          if (!refusal.state().code().starts_with("42")) throw;
        }
      }
      if (granted.empty()) throw;
      return select(granted);
    }
  }

  // The driver takes the names as patterns.
  std::vector<std::string> column_names(const remote::Place& place) {
    Names names(place, *this);
    const Statement rows = new_statement();
    std::vector<std::string> found;
    if (!SQL_SUCCEEDED(TENON_ODBC(SQLColumnsW)(rows->get(), names.catalog(), SQL_NTS, names.schema(), SQL_NTS,
                                               names.table(), SQL_NTS, nullptr, 0)))
      return found;
    while (rows->fetch()) {
      const std::array parts{rows->text(2), rows->text(3)};
      if (parts[0] == place.table && std::ranges::count(found, parts[1]) == 0) found.push_back(parts[1]);
    }
    return found;
  }

  // Its driver tells neither a table's size, nor that its key does not hold in the tables that inherit from it.
  void read_postgres_facts(const remote::Place& place, remote::Relation& relation) {
    const std::vector<std::string> table =
        ask_(fmt::format("SELECT reltuples::bigint, (relkind = 'r' AND relhassubclass)::int FROM pg_class WHERE oid = "
                         "{}::regclass",
                         postgres::dialect()->quoted(place.sql(*dialect_))))
            .at(0);
    if (const double rows = std::strtod(table[0].c_str(), nullptr); rows > 0) relation.estimated_rows = rows;
    for (remote::Index& index : relation.indexes) index.is_primary &= table[1] == "0";
    if (table[1] != "0") relation.unique_keys.clear();
  }

  // The drivers of PostgreSQL and SQLite do not tell that an index is partial, so the server's own catalog is asked.
  void correct_unique_keys(const remote::Place& place, remote::Relation& relation) {
    constexpr std::string_view kOfPostgres = R"(
SELECT n, attname FROM pg_index CROSS JOIN generate_series(0, indnkeyatts - 1) n
LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[n]
WHERE indrelid = {}::regclass AND indisunique AND indisvalid AND indpred IS NULL ORDER BY indexrelid, n)";
    constexpr std::string_view kOfSqlite = R"(
SELECT part.seqno, part.name FROM pragma_index_list({}) i, pragma_index_info(i.name) part
WHERE i."unique" AND NOT i.partial ORDER BY i.seq, part.seqno)";
    if (product_ != Product::kPostgres && product_ != Product::kSqlite) return;
    const remote::TextRows parts = ask_(
        product_ == Product::kPostgres ? fmt::format(kOfPostgres, postgres::dialect()->quoted(place.sql(*dialect_)))
                                       : fmt::format(kOfSqlite, dialect_->quoted(place.table)));
    relation.unique_keys.clear();
    for (const std::vector<std::string>& part : parts) {
      if (part[0] == "0") relation.unique_keys.emplace_back();
      relation.unique_keys.back().push_back(part[1]);
    }
  }

  // Its driver writes a timestamp with three digits of a second.
  remote::TargetFacts describe_sqlite_target(const remote::Place& place) {
    constexpr int64_t kMicrosInMillisecond = 1000;
    require_unprotected_file();
    remote::TargetFacts facts = sqlite::describe_target(ask_, place, {});
    for (remote::TargetColumn& column : facts.columns) {
      column.keeps = [own = column.keeps, whole = remote::keeps_multiples_of(kMicrosInMillisecond)](
                         const Vector& values, size_t row) {
        return own(values, row) && (values.type().id != TypeId::kTimestamp || whole(values, row));
      };
    }
    return facts;
  }

  // Only the driver knows which file a data source's name leads to.
  void require_unprotected_file() {
    const std::string path = ask_("SELECT file FROM pragma_database_list WHERE name = 'main'").at(0).at(0);
    if (path.empty()) return;
    require_not_in_use(path, path);
    if (ask_("PRAGMA application_id").at(0).at(0) == std::to_string(kCatalogApplicationId))
      require_unprotected(path, path);
  }

  bool has_schema(const std::string& schema) {
    if (!has_schemas_ && !has_catalogs_) return schema == "main";
    const Statement all = new_statement();
    WideText any("%");
    WideText none("");
    all->check(TENON_ODBC(SQLTablesW)(all->get(), (has_schemas_ ? none : any).data(), SQL_NTS,
                                      (has_schemas_ ? any : none).data(), SQL_NTS, none.data(), SQL_NTS, none.data(),
                                      SQL_NTS));
    bool found = false;
    while (all->fetch()) found |= all->text(has_schemas_ ? 1 : 0) == schema;
    return found;
  }

  // A driver need not have these two functions.
  void read_keys(const remote::Place& place, remote::Relation& relation) {
    Names names(place, *this);
    Statement rows = new_statement();
    if (SQL_SUCCEEDED(TENON_ODBC(SQLPrimaryKeysW)(rows->get(), names.catalog(), SQL_NTS, names.schema(), SQL_NTS,
                                                  names.table(), SQL_NTS))) {
      remote::Index key{.is_primary = true};
      while (rows->fetch()) key.columns.emplace_back(rows->text(3), false);
      if (!key.columns.empty()) relation.indexes.push_back(std::move(key));
    }
    rows.reset();
    rows = new_statement();
    const auto statistics = TENON_ODBC(SQLStatisticsW);
    if (!SQL_SUCCEEDED(statistics(rows->get(), names.catalog(), SQL_NTS, names.schema(), SQL_NTS, names.table(),
                                  SQL_NTS, SQL_INDEX_ALL, SQL_QUICK)))
      return;
    // MariaDB's driver finds no primary key on MySQL 8 and later.
    const bool seeks_primary_key = product_ == Product::kMysql && relation.indexes.empty();
    remote::Index primary_key{.is_primary = true};
    std::map<std::string, std::vector<std::string>> unique_keys;
    while (rows->fetch()) {
      const std::array parts{rows->text(3), rows->text(5),  rows->text(6), rows->text(7),
                             rows->text(8), rows->text(10), rows->text(12)};
      const auto& [non_unique, index, kind, place_in_index, column, cardinality, condition] = parts;
      if (non_unique == "0" && kind != "0" && condition.empty()) unique_keys[index].push_back(column);
      if (seeks_primary_key && index == "PRIMARY") primary_key.columns.emplace_back(column, false);
      if (const double count = std::strtod(cardinality.c_str(), nullptr);
          count > 0 && (kind == "0" || non_unique == "0"))
        relation.estimated_rows = count;
      if (place_in_index == "1") relation.indexes.push_back({{{column, false}}});
    }
    if (!primary_key.columns.empty()) relation.indexes.insert(relation.indexes.begin(), std::move(primary_key));
    for (auto& [name, key] : unique_keys) relation.unique_keys.push_back(std::move(key));
    // A table that has no other key needs no further question.
    if (unique_keys.size() == 1 && !relation.indexes.empty() && relation.indexes[0].is_primary &&
        product_ == Product::kPostgres)
      relation.unique_keys.clear();
  }

  remote::Login login_;
  Link link_;
  const Handle& connection_ = link_.handle();
  remote::QueryRunner ask_ = link_.asker();
  Product product_ = product_of(connection_);
  std::string session_name_;  // of MySQL
  std::shared_ptr<const remote::Dialect> dialect_;
  bool has_schemas_ = false;
  bool has_catalogs_ = false;
};

}  // namespace

const Wrapper& wrapper() {
  static const remote::SqlWrapper kWrapper(
      {"an ODBC",
       {"connection", "connections"},
       [](const Options& options) { return required_option(options, "connection", "an ODBC server"); },
       [](const remote::Login& login) { return std::make_unique<OdbcConnection>(login); }});
  return kWrapper;
}

}  // namespace tenon::connectors::odbc
