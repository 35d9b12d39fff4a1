#include "connectors/odbc/dialect.h"

#include "connectors/mysql/dialect.h"
#include "connectors/odbc/rows.h"
#include "connectors/postgres/dialect.h"
#include "connectors/remote/kept_values.h"
#include "core/names.h"

namespace tenon::connectors::odbc {
namespace {

using remote::SqlColumn;

// Null for a product whose SQL is not known to give Tenon's answers. Such a one is sent only filters.
std::shared_ptr<const remote::Dialect> known_dialect(const Handle& connection) {
  const Product product = product_of(connection);
  if (product == Product::kMysql) return mysql::dialect(std::atoi(info_text(connection, SQL_DBMS_VER).c_str()));
  return product == Product::kPostgres ? postgres::dialect() : nullptr;
}

remote::Dialect::Traits traits_of(const Handle& connection) {
  const std::shared_ptr<const remote::Dialect> known = known_dialect(connection);
  if (known) return known->traits;
  return {.rolls_back_ddl = (info_number(connection, SQL_TXN_CAPABLE) & 0xFFFF) == SQL_TC_ALL};
}

class OdbcDialect final : public remote::Dialect {
 public:
  explicit OdbcDialect(const Handle& connection)
      : Dialect(traits_of(connection)),
        quote_(info_text(connection, SQL_IDENTIFIER_QUOTE_CHAR)),
        known_(known_dialect(connection)) {
    if (known_) return;
    const Handle types(SQL_HANDLE_STMT, connection.get());
    if (!SQL_SUCCEEDED(TENON_ODBC(SQLGetTypeInfoW)(types.get(), SQL_ALL_TYPES))) return;
    while (types.fetch()) {
      const std::string name = types.text(0);
      type_names_.try_emplace(std::atoi(types.text(1).c_str()), name);
    }
  }

  [[nodiscard]] std::string name(std::string_view name) const override {
    if (!quote_.empty() && quote_ != " ") return enquote(name, quote_[0]);
    if (std::all_of(name.begin(), name.end(),
                    [](char c) { return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '_'; }))
      return std::string(name);
    throw not_supported(fmt::format("the name \"{}\", in a source that cannot quote names,", name));
  }

  [[nodiscard]] std::optional<std::string> literal(const Value& value) const override {
    if (!value.is_null() && !meets_index(value)) return std::nullopt;
    if (known_) return value.type().id == TypeId::kTimestampTz ? std::nullopt : known_->literal(value);
    const std::optional<std::string> plain = Dialect::literal(value);
    return plain && value.type().id == TypeId::kDate ? fmt::format("{{d {}}}", *plain) : plain;
  }

  // These are asked only of a product that runs queries.
  [[nodiscard]] std::string text_key(const std::string& sql) const override { return known_->text_key(sql); }
  [[nodiscard]] std::string text_of_key(const std::string& key) const override { return known_->text_of_key(key); }

  // Sources differ on backslashes, on characters beyond ASCII, and on whether the empty text is NULL.
  [[nodiscard]] bool meets_index(const Value& value) const override {
    const std::string& text = value.string();
    return !value.type().is_string() ||
           (!text.empty() && std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c != '\\'; }));
  }

  [[nodiscard]] Type stored_as(Type type) const override {
    if (known_) return known_->stored_as(type);
    if (!type.is_basic() && !type.is_numeric()) return TypeId::kText;
    if (type.id == TypeId::kPlainNumeric) return remote::widest_fixed_numeric();
    // The blanks that pad a char(n) are no part of its value.
    if (type.id == TypeId::kChar) return Type::sized(TypeId::kVarchar, type.length);
    return sql_type_of(type) == SQL_WVARCHAR && !type.is_string() ? Type::sized(TypeId::kVarchar, 100) : type;
  }

  // Drivers' lists of types do not say how to keep fractions of a second, or any character.
  [[nodiscard]] std::string type_name(Type type) const override {
    if (known_) return known_->type_name(type);
    std::vector<int> wanted{sql_type_of(type)};
    if (type.id == TypeId::kTimestampTz) wanted.clear();  // it would be read back without its zone
    if (type.id == TypeId::kNumeric) wanted.push_back(SQL_NUMERIC);
    if (type.id == TypeId::kDouble || type.id == TypeId::kReal) wanted.push_back(SQL_FLOAT);
    if (type.is_string())
      wanted =
          type.length > 0 ? std::vector{SQL_WVARCHAR, SQL_VARCHAR} : std::vector{SQL_WLONGVARCHAR, SQL_LONGVARCHAR};
    const std::string modifiers = type.name().substr(type.base_name().size());
    for (const int code : wanted) {
      if (type_names_.contains(code)) return type_names_.at(code) + modifiers;
    }
    throw not_supported(fmt::format("a column of type {} in this ODBC source", type.name()))
        .hint("Cast it to another type.");
  }

  [[nodiscard]] std::string key_type_name(Type type, size_t key_columns) const override {
    return known_ ? known_->key_type_name(type, key_columns) : type_name(type);
  }
  [[nodiscard]] std::string transactional_storage() const override {
    return known_ ? known_->transactional_storage() : "";
  }

  [[nodiscard]] std::string upsert_reference(std::string_view /*column*/, bool /*is_new*/) const override {
    throw Declined();
  }

 private:
  std::string quote_;
  std::shared_ptr<const Dialect> known_;
  std::map<int, std::string> type_names_;  // by SQL type; the driver lists the nearest first
};

std::string wide_string(const std::array<char16_t, 512>& units) {
  std::string text;
  append_utf8(text, {reinterpret_cast<const char*>(units.data()), 2 * std::u16string_view(units.data()).size()});
  return text;
}

Type type_of(SQLSMALLINT sql_type, const std::string& type_name, SQLULEN size, SQLSMALLINT scale, bool is_unsigned) {
  using enum TypeId;
  if (type_name == "bool" || type_name == "boolean") return kBoolean;
  switch (sql_type) {
    case SQL_BIT: return kBoolean;
    case SQL_TINYINT: return kSmallint;
    case SQL_SMALLINT: return is_unsigned ? kInteger : kSmallint;
    case SQL_INTEGER: return is_unsigned ? kBigint : kInteger;
    case SQL_BIGINT: return is_unsigned ? Type::numeric(20, 0) : kBigint;
    case SQL_DECIMAL:
    case SQL_NUMERIC:
      return size >= 1 && size <= Type::kMaxPrecision && scale >= 0 && static_cast<SQLULEN>(scale) <= size
                 ? Type::numeric(size, scale)
                 : kPlainNumeric;
    case SQL_REAL: return kReal;
    case SQL_FLOAT:
    case SQL_DOUBLE: return kDouble;
    case SQL_TYPE_DATE: return kDate;
    case SQL_TYPE_TIME: return kTime;
    case SQL_TYPE_TIMESTAMP: return kTimestamp;
    case SQL_GUID: return kUuid;
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY: return kBytea;
    // Drivers make up the length of a text that has no bound, so none is relied on.
    default: return kText;
  }
}

struct Described {
  std::string name;
  std::string type_name;  // the source's own, in lower case
  Type type;
  SQLULEN size = 0;
  SQLSMALLINT scale = 0;
};

Described describe(const Handle& statement, size_t position) {
  std::array<char16_t, 512> name{};
  std::array<char16_t, 512> own_type{};
  SQLSMALLINT sql_type = 0;
  SQLSMALLINT scale = 0;
  SQLSMALLINT ignored = 0;
  SQLULEN size = 0;
  SQLLEN is_unsigned = 0;
  const auto attribute = TENON_ODBC(SQLColAttributeW);
  statement.check(TENON_ODBC(SQLDescribeColW)(statement.get(), position + 1, reinterpret_cast<SQLWCHAR*>(name.data()),
                                              name.size() - 1, &ignored, &sql_type, &size, &scale, &ignored));
  attribute(statement.get(), position + 1, SQL_DESC_TYPE_NAME, own_type.data(), sizeof(own_type) - 2, &ignored,
            nullptr);
  attribute(statement.get(), position + 1, SQL_DESC_UNSIGNED, nullptr, 0, &ignored, &is_unsigned);
  const std::string type_name = ascii_lower(wide_string(own_type));
  return {wide_string(name), type_name, type_of(sql_type, type_name, size, scale, is_unsigned == SQL_TRUE), size,
          scale};
}

}  // namespace

std::string info_text(const Handle& connection, SQLUSMALLINT kind) {
  std::array<char16_t, 512> text{};
  TENON_ODBC(SQLGetInfoW)(connection.get(), kind, text.data(), sizeof(text) - 2, nullptr);
  return wide_string(text);
}

uint32_t info_number(const Handle& connection, SQLUSMALLINT kind) {
  uint32_t number = 0;
  TENON_ODBC(SQLGetInfoW)(connection.get(), kind, &number, sizeof(number), nullptr);
  return number;
}

std::shared_ptr<const remote::Dialect> make_dialect(const Handle& connection) {
  return std::make_shared<OdbcDialect>(connection);
}

Product product_of(const Handle& connection) {
  const std::string name = ascii_lower(info_text(connection, SQL_DBMS_NAME));
  if (name == "postgresql") return Product::kPostgres;
  if (name == "mariadb" || name == "mysql") return Product::kMysql;
  return name == "sqlite" ? Product::kSqlite : Product::kOther;
}

remote::TargetColumn describe_target_column(const Handle& statement, size_t position) {
  const Described own = describe(statement, position);
  remote::SpelledType type(own.type.name());
  if (own.type.id == TypeId::kTime || own.type.id == TypeId::kTimestamp) type.size = own.scale;
  if (own.type.is_string() && own.size > 0 && own.size < INT32_MAX)
    type = remote::SpelledType(fmt::format("varchar({})", own.size));
  return {own.name, own.type_name, remote::standard_keeps(type)};
}

SqlColumn describe_column(const Handle& connection, const Handle& statement, size_t position) {
  const Product product = product_of(connection);
  const Described own = describe(statement, position);
  const std::string& type_name = own.type_name;
  Type type = own.type;
  // ODBC has no time zones. Sessions of these two products are in UTC.
  if (product == Product::kPostgres && type_name == "timetz") type = TypeId::kText;
  if ((product == Product::kPostgres && type_name == "timestamptz") ||
      (product == Product::kMysql && type_name == "timestamp"))
    type = TypeId::kTimestampTz;
  SqlColumn column{.column = {own.name, type}, .sql = "@"};
  const bool is_moment = type.id >= TypeId::kDate && type.id <= TypeId::kTimestampTz;
  if (type.id == TypeId::kPlainNumeric) column.fetched = TypeId::kText;
  if (type.id == TypeId::kNumeric) column.whole_text = "@";
  if (product == Product::kPostgres) {
    if (is_moment) column.whole_text = "CAST(@ AS text)";
    if (type_name == "timetz") column.sql = "CAST(@ AS text)";
    // What its driver says of a numeric without a precision.
    if (type == Type::numeric(28, 6))
      column = {.column = {own.name, TypeId::kPlainNumeric}, .sql = "CAST(@ AS text)", .fetched = TypeId::kText};
  }
  // Its driver passes each value through text, where SQLite keeps only 15 digits unless it is asked to quote.
  if (product == Product::kSqlite && type.is_float())
    column.sql = "CASE WHEN typeof(@) = 'real' THEN quote(@) ELSE @ END";
  // SQLite's columns hold values of any type.
  if (product == Product::kSqlite) return column;
  const bool is_plain = type_name.find("int") != std::string::npos || type_name == "numeric" ||
                        type_name == "decimal" || type_name == "number";
  if (is_plain && !column.fetched && (type.is_integer() || type.id == TypeId::kNumeric)) column.key = "@";
  if (is_moment && type.id != TypeId::kTime && product == Product::kMysql) column.sql = mysql::kUnlessZeroDate;
  column.indexed_has_order = type.id == TypeId::kDate;
  if (column.indexed_has_order || type_name.find("varchar") != std::string::npos) column.indexed = "@";
  return column;
}

}  // namespace tenon::connectors::odbc
