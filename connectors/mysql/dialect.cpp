#include "connectors/mysql/dialect.h"

#include "core/names.h"

namespace tenon::connectors::mysql {
namespace {

constexpr int kMostDecimals = 30;

class MysqlDialect final : public remote::Dialect {
 public:
  explicit MysqlDialect(int version)
      : Dialect({.product = remote::Product::kMysql,
                 .sorts_long_text = false,
                 .rolls_back_ddl = false,
                 .version = version}) {}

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

  [[nodiscard]] Type stored_as(Type type) const override {
    constexpr int kLongestVarchar = 1000;
    if (type.id == TypeId::kPlainNumeric) return type;
    const bool fits = type.id != TypeId::kInterval && type.scale <= kMostDecimals && type.length <= kLongestVarchar;
    if (!type.is_basic() && !type.is_numeric()) return type.is_json() ? type : TypeId::kText;
    // The blanks that pad a char(n) are no part of its value.
    return !fits ? TypeId::kText : type.id == TypeId::kChar ? Type::sized(TypeId::kVarchar, type.length) : type;
  }

  [[nodiscard]] std::string type_name(Type type) const override {
    // utf8mb4_bin would ignore blanks at the end. Each product runs only the comment that is meant for it.
    constexpr const char* kByBytes =
        " CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M!100202 COLLATE utf8mb4_nopad_bin */";
    if (type.is_string()) return (type.length > 0 ? fmt::format("VARCHAR({})", type.length) : "LONGTEXT") + kByBytes;
    switch (type.id) {
      case TypeId::kReal: return "FLOAT";
      case TypeId::kPlainNumeric: return fmt::format("DECIMAL(65, {})", kMostDecimals);
      case TypeId::kBytea: return "LONGBLOB";
      case TypeId::kTime: return "TIME(6)";
      case TypeId::kTimestamp: return "DATETIME(6)";
      case TypeId::kTimestampTz: return "TIMESTAMP(6) NULL";
      case TypeId::kJson:
      case TypeId::kJsonb: return "JSON";
      case TypeId::kUuid: return "CHAR(36)";
      default: return type.name();
    }
  }

  // A key has at most 3,072 bytes, and a character counts as four.
  [[nodiscard]] std::string key_type_name(Type type, size_t key_columns) const override {
    const int longest = 768 / static_cast<int>(key_columns);
    if ((!type.is_string() && type.id != TypeId::kBytea) || type.length > 0) return type_name(type);
    return type.is_string() ? type_name(Type::sized(TypeId::kVarchar, longest))
                            : fmt::format("VARBINARY({})", 4 * longest);
  }

  [[nodiscard]] std::string transactional_storage() const override { return " ENGINE=InnoDB"; }

  [[nodiscard]] std::string upsert_reference(std::string_view column, bool is_new) const override {
    return fmt::format("{}({})", is_new ? "VALUES" : "", name(column));
  }
};

}  // namespace

std::shared_ptr<const remote::Dialect> dialect(int version) {
  static const auto kOfAnyRelease = std::make_shared<const MysqlDialect>(0);
  return version == 0 ? kOfAnyRelease : std::make_shared<const MysqlDialect>(version);
}

}  // namespace tenon::connectors::mysql
