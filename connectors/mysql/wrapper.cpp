#include "connectors/mysql/wrapper.h"

#include <fmt/format.h>

#include "connectors/mysql/describe.h"
#include "connectors/mysql/dialect.h"
#include "connectors/remote/sql_target.h"
#include "connectors/remote/sql_wrapper.h"
#include "core/cast.h"
#include "core/datetime.h"
#include "core/names.h"

namespace tenon::connectors::mysql {
namespace {

void append_inserted(std::string& out, const Vector& column, size_t row) {
  Value value = column.value(row);
  const TypeId id = value.type().id;
  if (id == TypeId::kBytea) {
    out += "X'" + to_text(value).substr(2) + "'";
    return;
  }
  if (id == TypeId::kTimestampTz) value = Value::of(TypeId::kTimestamp, value.get<int64_t>());
  if (id == TypeId::kReal) value = cast(value, TypeId::kDouble);
  // TIME counts hours past a day.
  if (const Interval span = id == TypeId::kInterval ? value.get<Interval>() : Interval{};
      span.months == 0 && span.days != 0 && span.span() == static_cast<int64_t>(span.span())) {
    value = Value::of(TypeId::kInterval, Interval{0, 0, static_cast<int64_t>(span.span())});
  }
  const std::optional<std::string> number = id <= TypeId::kDouble ? dialect()->literal(value) : std::nullopt;
  out += number ? *number : dialect()->quoted(to_text(value));
}

// ON DUPLICATE KEY UPDATE has no condition, acts on any unique key, and lets an assignment see those before it.
std::string duplicate_key_clause(Client& client, const remote::Insert& insert) {
  const Upsert& upsert = *insert.upsert;
  const remote::Dialect& sql = *dialect();
  if (!upsert.condition.empty()) throw not_supported("ON CONFLICT DO UPDATE with WHERE on MySQL");
  size_t named = 0;
  size_t others = 0;
  for (const TableIndex& index : read_indexes(client, insert.place)) {
    const auto is_same = [](const auto& part, const std::string& name) {
      return equal_ignoring_case(part.first, name);
    };
    const auto is_named = [&](const auto& part) {
      return std::any_of(upsert.key.begin(), upsert.key.end(), std::bind_front(is_same, part));
    };
    if (!index.is_unique) continue;
    // A key that is counted up cannot repeat unless the rows give it.
    const bool is_given = std::any_of(insert.columns.begin(), insert.columns.end(),
                                      [&](const Column& column) { return is_same(index.columns[0], column.name); });
    if (index.columns.size() == upsert.key.size() &&
        std::all_of(index.columns.begin(), index.columns.end(), is_named)) {
      ++named;
    } else if (is_given || !index.is_primary) {
      ++others;
    }
  }
  if (!upsert.key.empty() && named == 0) {
    throw Error(SqlState::kInvalidColumnReference, "there is no unique key matching the ON CONFLICT specification");
  }
  if (!upsert.key.empty() && others > 0)
    throw not_supported("ON CONFLICT on one of a MySQL table's several unique keys");
  std::vector<std::string> items;
  for (const auto& [column, value] : upsert.assignments) {
    for (size_t earlier = 0; earlier < items.size(); ++earlier) {
      const std::string old_value = sql.upsert_reference(upsert.assignments[earlier].first, false);
      for (size_t at = 0; (at = value.find(old_value, at)) != std::string::npos; ++at) {
        if (!std::string_view(value).substr(0, at).ends_with("VALUES"))
          throw not_supported("on MySQL, a SET that reads a column after setting it");
      }
    }
    items.push_back(sql.name(column) + " = " + value);
  }
  if (items.empty()) items.push_back(fmt::format("{0} = {0}", sql.name(insert.columns[0].name)));
  return fmt::format(" ON DUPLICATE KEY UPDATE {}", fmt::join(items, ", "));
}

class MysqlConnection final : public remote::Connection {
 public:
  explicit MysqlConnection(const remote::Login& login) : client_(login) {}

  [[nodiscard]] std::shared_ptr<const remote::Dialect> dialect() const override { return mysql::dialect(); }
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

  uint64_t insert(const remote::Insert& insert, const Batch& rows) override {
    const std::string clause = insert.upsert ? duplicate_key_clause(client_, insert) : "";
    const uint64_t changed =
        client_.execute(insert_head(*dialect(), insert, false) + remote::values_list(rows, append_inserted) + clause);
    // The server counts an update twice, or not at all if it changes nothing.
    return insert.upsert && insert.upsert->assignments.empty() ? changed : rows.size;
  }

 private:
  Client client_;
};

}  // namespace

const Wrapper& wrapper() {
  static const remote::SqlWrapper kWrapper(
      {kKind,
       {"host", "port", "socket", "dbname", "sslmode", "sslrootcert", "sslcert", "sslkey", remote::kTrinoCatalogOption,
        remote::kTrinoServerOption},
       remote::tls_mode,
       [](const remote::Login& login) { return std::make_unique<MysqlConnection>(login); }});
  return kWrapper;
}

}  // namespace tenon::connectors::mysql
