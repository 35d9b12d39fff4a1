#include "connectors/postgres/dialect.h"

#include "core/names.h"
#include "vector/cast.h"

namespace tenon::connectors::postgres {
namespace {

class PostgresDialect final : public remote::Dialect {
 public:
  PostgresDialect() : Dialect({.product = remote::Product::kPostgres}) {}

  // It means the same whatever standard_conforming_strings says.
  [[nodiscard]] std::string quoted(std::string_view text) const override {
    if (text.find('\\') == std::string_view::npos) return enquote(text, '\'');
    const std::string doubled = enquote(text, '\\');
    return "E" + enquote(std::string_view(doubled).substr(1, doubled.size() - 2), '\'');
  }

  [[nodiscard]] std::optional<std::string> literal(const Value& value) const override {
    const Type type = value.type();
    if (type.id == TypeId::kChar || type.id == TypeId::kUnknown) return std::nullopt;
    // It takes its type from the column beside it.
    if (type.id == TypeId::kEnum) return value.is_null() ? "NULL" : quoted(to_text(value));
    if (!value.is_null() &&
        (type.is_integer() || type.id == TypeId::kNumeric || type.id == TypeId::kBoolean || type.is_string())) {
      return Dialect::literal(value);
    }
    return selected(value.is_null() ? "NULL" : quoted(to_text(value)), type);
  }

  [[nodiscard]] std::string text_key(const std::string& sql) const override {
    return fmt::format("({}::text COLLATE \"C\")", sql);
  }

  [[nodiscard]] bool takes_column_of(const Type& type) const override {
    return Dialect::takes_column_of(type.id == TypeId::kArray ? type.element_type() : type);
  }

  // Binary COPY does not say what types it sends, so the statement does.
  [[nodiscard]] std::string selected(const std::string& sql, Type type) const override {
    // A cast that changes the type would go inside a COLLATE, which then no longer matches its GROUP BY.
    const Type& scalar = type.is_array() ? type.element_type() : type;
    // A row's binary form tells of its fields.
    if (scalar.id == TypeId::kRow) return sql;
    const bool is_text = scalar.id == TypeId::kUnknown || scalar.id == TypeId::kVarchar || scalar.id == TypeId::kEnum;
    return fmt::format("{}::{}{}", sql, is_text ? "text" : scalar.internal_name(), type.is_array() ? "[]" : "");
  }
};

}  // namespace

bool has_exact_arrays(const Type& element) {
  using enum TypeId;
  return element.is_integer() || element.is_numeric() ||
         std::ranges::count(std::array{kBoolean, kText, kVarchar, kDate, kUuid}, element.id) > 0;
}

std::shared_ptr<const remote::Dialect> dialect() {
  static const auto kDialect = std::make_shared<const PostgresDialect>();
  return kDialect;
}

}  // namespace tenon::connectors::postgres
