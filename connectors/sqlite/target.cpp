#include "connectors/sqlite/target.h"

#include <cmath>

#include "connectors/remote/sql_target.h"
#include "core/cast.h"
#include "core/parse.h"

namespace tenon::connectors::sqlite {
namespace {

// SQLite keeps a number with decimals as a double.
constexpr size_t kExactDigits = 15;

class SqliteDialect final : public remote::Dialect {
 public:
  SqliteDialect() : Dialect({.product = remote::Product::kSqlite}) {}

  [[nodiscard]] std::string text_key(const std::string& sql) const override {
    return fmt::format("({} COLLATE BINARY)", sql);
  }
  [[nodiscard]] std::string not_distinct(const std::string& a, const std::string& b) const override {
    return fmt::format("({} IS {})", a, b);
  }

  [[nodiscard]] Type stored_as(Type type) const override {
    return type.id == TypeId::kInterval || type.id == TypeId::kUuid ? TypeId::kText : type;
  }

  [[nodiscard]] std::string type_name(Type type) const override {
    if (type.is_string()) return "TEXT";
    if (type.is_integer()) return "BIGINT";  // as INTEGER, a key would make up a value for NULL
    if (type.id == TypeId::kBytea) return "BLOB";
    if (type.id == TypeId::kTime) return "TIME";
    return type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz ? "TIMESTAMP" : type.name();
  }
};

void bind_value(Statement& statement, Value value, const Column& column) {
  const Type type = value.type();
  if (value.is_null()) return statement.bind_null();
  if (type.id == TypeId::kBoolean) return statement.bind(int64_t{value.get<uint8_t>()});
  if (type.is_integer()) return statement.bind(cast(value, TypeId::kBigint).get<int64_t>());
  if (type.id == TypeId::kBytea) return statement.bind_blob(value.string());
  if (type.id == TypeId::kTimestampTz) value = Value::of(TypeId::kTimestamp, value.get<int64_t>());
  const std::string text = to_text(value);
  if (!type.is_number()) return statement.bind(text);
  if (int64_t whole = 0; !type.is_float() && parse_integer(text, whole) == Parsed::kOk) return statement.bind(whole);
  double number = 0;
  std::string digits = text.substr(0, text.find_last_not_of("0.") + 1);
  std::erase_if(digits, std::not_fn(is_digit));
  digits.erase(0, digits.find_first_not_of('0'));
  // It would store NaN as NULL.
  if (parse_float(text, number) != Parsed::kOk || std::isnan(number) ||
      (!type.is_float() && digits.size() > kExactDigits)) {
    throw Error(SqlState::kNumericValueOutOfRange, "column \"{}\": SQLite cannot hold {} exactly", column.name, text)
        .hint("Round the value, or write it to a column of text.");
  }
  statement.bind(number);
}

class SqliteTarget final : public remote::TargetConnection {
 public:
  explicit SqliteTarget(std::unique_ptr<Database> database) : database_(std::move(database)) {}

  [[nodiscard]] std::shared_ptr<const remote::Dialect> dialect() const override { return dialect_; }
  void execute(const std::string& sql) override { database_->execute(sql); }
  void begin() override { execute("BEGIN IMMEDIATE"); }

  uint64_t insert(const remote::Insert& insert, const Batch& rows) override {
    std::string sql = insert_head(*dialect_, insert, true) + "(?";
    for (size_t i = 1; i < insert.columns.size(); ++i) sql += ", ?";
    Statement statement(*database_, sql + ")" + conflict_clause(*dialect_, insert));
    uint64_t count = 0;
    for (size_t row = 0; row < rows.size; ++row) {
      for (size_t i = 0; i < rows.columns.size(); ++i)
        bind_value(statement, rows.columns[i].value(row), insert.columns[i]);
      count += statement.change_rows();
    }
    return count;
  }

 private:
  std::unique_ptr<Database> database_;
  std::shared_ptr<const remote::Dialect> dialect_ = std::make_shared<SqliteDialect>();
};

}  // namespace

std::unique_ptr<remote::TargetConnection> make_target(std::unique_ptr<Database> database) {
  return std::make_unique<SqliteTarget>(std::move(database));
}

}  // namespace tenon::connectors::sqlite
