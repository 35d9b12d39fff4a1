#include "connectors/mysql/dialect.h"

#include "core/names.h"

namespace tenon::connectors::mysql {
namespace {

constexpr int kMostDecimals = 30;

class MysqlDialect final : public remote::Dialect {
 public:
  MysqlDialect() : Dialect({.product = remote::Product::kMysql, .sorts_long_text = false, .rolls_back_ddl = false}) {}

  [[nodiscard]] std::string name(std::string_view name) const override { return enquote(name, '`'); }

  // Each connection sets an sql_mode in which a backslash escapes.
  [[nodiscard]] std::string quoted(std::string_view text) const override {
    std::string literal = "'";
    for (const char c : text) literal.append(c == '\\' || c == '\'' ? 2 : 1, c);
    return literal + "'";
  }

  [[nodiscard]] std::optional<std::string> literal(const Value& value) const override {
    const TypeId id = value.type().id;
    if (value.is_null()) return "NULL";
    if (id == TypeId::kTimestampTz)
      return literal(Value::of(TypeId::kTimestamp, value.get<int64_t>()));  // the session is in UTC
    if (value.type().scale > kMostDecimals) return std::nullopt;
    std::optional<std::string> plain = Dialect::literal(value);
    if (!plain || (id != TypeId::kDate && id != TypeId::kTimestamp)) return plain;
    return (id == TypeId::kDate ? "DATE " : "TIMESTAMP ") + *plain;
  }

  [[nodiscard]] std::optional<std::string> widened(const std::string& sql, Type to) const override {
    if (to.is_integer()) return sql;
    if (to.id == TypeId::kDouble) return fmt::format("({} + 0e0)", sql);
    if (to.id == TypeId::kTimestamp) return fmt::format("CAST({} AS DATETIME)", sql);
    if (to.id != TypeId::kNumeric || to.scale > kMostDecimals) return std::nullopt;
    return fmt::format("CAST({} AS DECIMAL(65, {}))", sql, to.scale);
  }

  [[nodiscard]] std::optional<std::string> like(const std::string& text, const std::string& pattern) const override {
    return fmt::format("({} COLLATE utf8mb4_bin LIKE {})", text_of_key(text), pattern);
  }

  // Its own avg keeps four decimals more than the argument has.
  [[nodiscard]] std::optional<std::string> average(const std::string& sql, Type argument, Type result) const override {
    if (result.id == TypeId::kDouble) return fmt::format("(SUM({0}) / COUNT({0}))", sql);
    if (argument.precision - argument.scale > 20 || result.scale > kDefaultScale) return std::nullopt;
    return fmt::format("ROUND(CAST(SUM({0}) AS DECIMAL(65, {1})) / COUNT({0}), {2})", sql, kMostDecimals, result.scale);
  }

  // Integers are computed in 64 bits, signed or not, and so overflow elsewhere.
  [[nodiscard]] bool computes(Type result) const override {
    return result.id == TypeId::kNumeric && result.scale <= kMostDecimals;
  }

  // A character that the column's set lacks would be an error.
  [[nodiscard]] bool meets_index(const Value& value) const override {
    return std::all_of(value.string().begin(), value.string().end(), [](char c) { return c > 0; });
  }

  [[nodiscard]] std::string text_key(const std::string& sql) const override {
    return fmt::format("CAST({} AS BINARY)", text_of_key(sql));
  }
  [[nodiscard]] std::string text_of_key(const std::string& key) const override {
    return fmt::format("CONVERT({} USING utf8mb4)", key);
  }
  [[nodiscard]] std::string not_distinct(const std::string& a, const std::string& b) const override {
    return fmt::format("({} <=> {})", a, b);
  }

  // NULL comes before every value.
  [[nodiscard]] std::string order_item(const std::string& key, Direction direction, bool nullable) const override {
    const char* way = direction.descending ? " DESC" : "";
    return (nullable && direction.nulls_first == direction.descending ? fmt::format("{} IS NULL{}, ", key, way) : "") +
           key + way;
  }

  [[nodiscard]] Type stored_as(Type type) const override {
    constexpr int kLongestVarchar = 1000;
    const bool fits = type.id != TypeId::kInterval && type.scale <= kMostDecimals && type.length <= kLongestVarchar;
    return fits ? type : TypeId::kText;
  }

  [[nodiscard]] std::string type_name(Type type) const override {
    constexpr const char* kByBytes = " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin";
    if (type.is_string()) return (type.length > 0 ? fmt::format("VARCHAR({})", type.length) : "LONGTEXT") + kByBytes;
    switch (type.id) {
      case TypeId::kReal: return "FLOAT";
      case TypeId::kBytea: return "LONGBLOB";
      case TypeId::kTime: return "TIME(6)";
      case TypeId::kTimestamp:
      case TypeId::kTimestampTz: return "DATETIME(6)";
      case TypeId::kUuid: return "CHAR(36)";
      default: return type.name();
    }
  }

  [[nodiscard]] std::string upsert_reference(std::string_view column, bool is_new) const override {
    return fmt::format("{}({})", is_new ? "VALUES" : "", name(column));
  }
};

}  // namespace

std::shared_ptr<const remote::Dialect> dialect() {
  static const auto kDialect = std::make_shared<const MysqlDialect>();
  return kDialect;
}

}  // namespace tenon::connectors::mysql
