#include "connectors/sqlite/target.h"

#include "connectors/remote/sql_target.h"
#include "connectors/sqlite/affinity.h"
#include "connectors/sqlite/upsert.h"
#include "vector/cast.h"

namespace tenon::connectors::sqlite {
namespace {

class SqliteDialect final : public remote::Dialect {
 public:
  explicit SqliteDialect(const Schema& schema) : Dialect({.product = remote::Product::kSqlite}), schema_(schema) {}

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
  const Schema& schema_;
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
  SqliteTarget(std::unique_ptr<Database> database, const Schema& schema)
      : database_(std::move(database)), schema_(schema), dialect_(std::make_shared<SqliteDialect>(schema)) {
    // SQLite enforces them only for a connection that asks.
    execute("PRAGMA foreign_keys = ON");
    define_upsert_functions(*database_);
    for (const SourceColumn& source : schema.columns) {
      if (source.is_guessed && source.column.type.is_number()) number_columns_.insert(source.name);
    }
  }

  [[nodiscard]] std::shared_ptr<const remote::Dialect> dialect() const override { return dialect_; }
  void execute(const std::string& sql) override { database_->execute(sql); }
  void begin() override { execute("BEGIN IMMEDIATE"); }

  [[nodiscard]] remote::TargetFacts describe_target(const remote::Place& place) override {
    const auto ask = [&](const std::string& sql) {
      remote::TextRows texts;
      for (Statement rows(*database_, sql); rows.step();) {
        texts.emplace_back();
        for (int i = 0; i < rows.column_count(); ++i) texts.back().push_back(rows.string(i));
      }
      return texts;
    };
    return sqlite::describe_target(ask, place, number_columns_);
  }

  uint64_t insert(const remote::Insert& insert, const Batch& rows) override {
    Statement statement(*database_, insert_head(*dialect_, insert, true) +
                                        (insert.upsert ? upsert_tail(*database_, *dialect_, schema_, insert)
                                                       : remote::parameter_list(insert)));
    std::vector<bool> holds_numbers;
    for (const Column& column : insert.columns) holds_numbers.push_back(number_columns_.contains(column.name));
    uint64_t count = 0;
    for (size_t row = 0; row < rows.size; ++row) {
      for (size_t i = 0; i < rows.columns.size(); ++i)
        bind_value(statement, rows.columns[i].value(row), holds_numbers[i]);
      count += statement.change_rows();
    }
    return count;
  }

 private:
  std::unique_ptr<Database> database_;
  const Schema& schema_;
  std::shared_ptr<const remote::Dialect> dialect_;
  std::set<std::string> number_columns_;
};

}  // namespace

std::unique_ptr<remote::TargetConnection> make_target(std::unique_ptr<Database> database, const Schema& schema) {
  return std::make_unique<SqliteTarget>(std::move(database), schema);
}

}  // namespace tenon::connectors::sqlite
