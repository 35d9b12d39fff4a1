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
    if (!value.is_null() &&
        (type.is_integer() || type.id == TypeId::kNumeric || type.id == TypeId::kBoolean || type.is_string())) {
      return Dialect::literal(value);
    }
    return selected(value.is_null() ? "NULL" : quoted(to_text(value)), type);
  }

  [[nodiscard]] std::string text_key(const std::string& sql) const override {
    return fmt::format("({}::text COLLATE \"C\")", sql);
  }

  // Binary COPY does not say what types it sends, so the statement does.
  [[nodiscard]] std::string selected(const std::string& sql, Type type) const override {
    // A cast that changes the type would go inside a COLLATE, which then no longer matches its GROUP BY.
    const bool is_text = type.id == TypeId::kUnknown || type.id == TypeId::kVarchar;
    return fmt::format("{}::{}", sql, is_text ? "text" : type.internal_name());
  }
};

}  // namespace

std::shared_ptr<const remote::Dialect> dialect() {
  static const auto kDialect = std::make_shared<const PostgresDialect>();
  return kDialect;
}

}  // namespace tenon::connectors::postgres
