#include "connectors/sqlite/target.h"

#include "connectors/remote/sql_target.h"
#include "connectors/sqlite/affinity.h"
#include "connectors/sqlite/upsert.h"
#include "vector/cast.h"

namespace tenon::connectors::sqlite {
namespace {

class SqliteDialect final : public remote::Dialect {
 public:
  explicit SqliteDialect(Schema schema) : Dialect({.product = remote::Product::kSqlite}), schema_(std::move(schema)) {}

  [[nodiscard]] std::string text_key(const std::string& sql) const override {
    return fmt::format("({} COLLATE BINARY)", sql);
  }

  [[nodiscard]] Type stored_as(Type type) const override {
    if (!type.is_basic() && !type.is_numeric()) return TypeId::kText;
    return type.id == TypeId::kInterval || type.id == TypeId::kUuid || type.is_string() ? TypeId::kText : type;
  }

  [[nodiscard]] std::string type_name(Type type) const override {
    if (type.is_string()) return "TEXT";
    if (type.is_integer()) return "BIGINT";  // as INTEGER, a key would make up a value for NULL
    if (type.id == TypeId::kBytea) return "BLOB";
    if (type.id == TypeId::kTime) return "TIME";
    if (type.id == TypeId::kTimestampTz) return "TIMESTAMPTZ";
    return type.id == TypeId::kTimestamp ? "TIMESTAMP" : type.name();
  }

  [[nodiscard]] std::string upsert_reference(std::string_view column, bool is_new) const override {
    const auto found =
        std::ranges::find_if(schema_.columns, [&](const SourceColumn& source) { return source.column.name == column; });
    return respelled(Dialect::upsert_reference(column, is_new), found->column.type);
  }

 private:
  Schema schema_;
};

void bind_value(Statement& statement, Value value, bool holds_numbers) {
  const Type type = value.type();
  if (value.is_null()) return statement.bind_null();
  if (type.id == TypeId::kBoolean) return statement.bind(int64_t{value.get<uint8_t>()});
  if (type.is_integer()) return statement.bind(cast(value, TypeId::kBigint).get<int64_t>());
  if (type.id == TypeId::kDouble) return statement.bind(value.get<double>());
  if (type.id == TypeId::kBytea) return statement.bind_blob(value.string());
  if (type.id == TypeId::kTimestampTz) value = Value::of(TypeId::kTimestamp, value.get<int64_t>());
  const std::string text = to_text(value);
  if (type.id == TypeId::kReal) return statement.bind(cast(Value::text(text), TypeId::kDouble).get<double>());
  const auto number = type.is_any_number() || holds_numbers ? exact_number(text) : std::nullopt;
  number ? std::visit([&](auto held) { statement.bind(held); }, *number) : statement.bind(text);
}

class SqliteTarget final : public remote::TargetConnection {
 public:
  SqliteTarget(std::shared_ptr<Database> database, Schema schema)
      : database_(std::move(database)), schema_(std::move(schema)), dialect_(std::make_shared<SqliteDialect>(schema_)) {
    for (const SourceColumn& source : schema_.columns) {
      if (source.is_guessed && source.column.type.is_number()) number_columns_.insert(source.name);
    }
  }

  [[nodiscard]] std::shared_ptr<const remote::Dialect> dialect() const override { return dialect_; }
  void execute(const std::string& sql) override { database_->execute(sql); }
  void begin() override { execute("BEGIN IMMEDIATE"); }

  remote::TextRows ask(const std::string& sql) override {
    remote::TextRows texts;
    if (has_run_users_statement()) return execute(sql), texts;
    for (Statement rows(*database_, sql); rows.step();) {
      texts.emplace_back();
      for (int i = 0; i < rows.column_count(); ++i) texts.back().push_back(rows.string(i));
    }
    return texts;
  }

  [[nodiscard]] remote::TargetFacts describe_target(const remote::Place& place) override {
    remote::TargetFacts facts =
        sqlite::describe_target(std::bind_front(&SqliteTarget::ask, this), place, number_columns_);
    facts.tells_identities = schema_.has_rowid;
    return facts;
  }

  uint64_t insert(const remote::Write& insert, const Batch& rows) override { return write(insert, rows).count; }

  remote::Written write(const remote::Write& write, const Batch& rows) override {
    if (write.upsert && (!write.upsert->constraint.empty() || write.columns.empty())) throw Declined();
    const bool tells_ids = write.wants_identities && write.target.tells_identities;
    const std::string sql =
        write.kind != WriteKind::kInsert
            ? change_with_parameters(*dialect_, write)
            : insert_head(*dialect_, write, true) +
                  (write.upsert ? upsert_tail(*database_, *dialect_, schema_, write) : remote::parameter_list(write));
    Statement statement(*database_, sql + (tells_ids ? " RETURNING _rowid_" : ""));
    std::vector<bool> holds_numbers;
    for (const Column& column : write.columns) holds_numbers.push_back(number_columns_.contains(column.name));
    for (const Column& column : write.identity) holds_numbers.push_back(number_columns_.contains(column.name));
    remote::Written written;
    std::vector<Value> ids;
    for (uint32_t row = 0; row < rows.size; ++row) {
      for (size_t i = 0; i < rows.columns.size(); ++i)
        bind_value(statement, rows.columns[i].value(row), holds_numbers[i]);
      const uint64_t count = statement.change_rows([&] {
        ids.push_back(Value::bigint(statement.integer(0)));
        written.rows.push_back(row);
      });
      // Without a rowid, a key that is stored in another spelling than Tenon's is not found.
      if (count == 0 && write.kind != WriteKind::kInsert && !schema_.has_rowid)
        throw Error(SqlState::kDataException, "a row of \"{}\" cannot be found by its primary key", write.place.table);
      written.count += count;
    }
    if (tells_ids) written.identities = {{Vector::from_values(TypeId::kBigint, ids)}, ids.size()};
    return written;
  }

 private:
  std::shared_ptr<Database> database_;
  Schema schema_;
  std::shared_ptr<const remote::Dialect> dialect_;
  std::set<std::string> number_columns_;
};

}  // namespace

std::unique_ptr<remote::TargetConnection> make_target(std::shared_ptr<Database> database, Schema schema) {
  return std::make_unique<SqliteTarget>(std::move(database), std::move(schema));
}

}  // namespace tenon::connectors::sqlite
