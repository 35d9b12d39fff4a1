#include "connectors/trino/dialect.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "connectors/remote/kept_values.h"
#include "connectors/trino/nested_types.h"
#include "connectors/trino/values.h"
#include "core/names.h"
#include "core/parse.h"

namespace tenon::connectors::trino {
namespace {

using enum TypeId;
using remote::SqlColumn;

constexpr int kMicrosecondDigits = 6;

class TrinoDialect final : public remote::Dialect {
 public:
  // Its queries are made in planner/federation. This serves a scan's own filters, and targets.
  explicit TrinoDialect(int version)
      : Dialect({.product = remote::Product::kTrino, .rolls_back_ddl = false, .version = version}) {}

  // Trino compares NaN, and orders UUIDs, in another way.
  [[nodiscard]] std::optional<std::string> literal(const Value& value) const override {
    const Type type = value.type();
    return type.is_float() || type.id == kUuid || type.id == kChar ? std::nullopt : trino::literal(value);
  }

  // A result shows each value in its own zone, where an hour may come twice.
  [[nodiscard]] std::string selected(const std::string& sql, Type type) const override {
    return type.id == kTimestampTz ? fmt::format("at_timezone({}, 'UTC')", sql) : sql;
  }

  [[nodiscard]] Type stored_as(Type type) const override {
    if (type.id == kPlainNumeric) return remote::widest_fixed_numeric();
    return column_type(type) ? type : kText;
  }

  [[nodiscard]] bool takes_column_of(const Type& type) const override {
    return column_type(type) || Dialect::takes_column_of(type);
  }

  [[nodiscard]] std::string type_name(Type type) const override { return *column_type(type); }
};

SqlColumn comparable(Type type, const std::string& sql = "@") { return {.column = {"", type}, .sql = sql, .key = sql}; }

SqlColumn parsed_column(TypeId id) {
  return {.column = {"", id}, .sql = "CAST(@ AS varchar)", .fetched = kText, .whole_text = "CAST(@ AS varchar)"};
}

SqlColumn clock_column(TypeId id, int digits) {
  SqlColumn column = comparable(id, digits > kMicrosecondDigits ? fmt::format("CAST(@ AS {})", *value_type(id)) : "@");
  column.whole_text = "CAST(@ AS varchar)";
  return column;
}

}  // namespace

std::shared_ptr<const remote::Dialect> dialect(int version) {
  static const auto kOfAnyRelease = std::make_shared<const TrinoDialect>(0);
  return version == 0 ? kOfAnyRelease : std::make_shared<const TrinoDialect>(version);
}

std::string padded(const std::string& text, int length) { return fmt::format("rpad({}, {}, ' ')", text, length); }

SqlColumn column_of(std::string_view type) {
  static const std::map<std::string, TypeId> kSame{
      {"boolean", kBoolean}, {"smallint", kSmallint}, {"integer", kInteger}, {"bigint", kBigint}, {"real", kReal},
      {"double", kDouble},   {"varbinary", kBytea},   {"date", kDate},       {"uuid", kUuid},     {"varchar", kText}};
  static const RE2 kSized(R"((\w+)\((\d+)(?:, ?(\d+))?\)( with time zone)?)");
  const std::string lower = ascii_lower(type);
  if (kSame.contains(lower)) return comparable(kSame.at(lower));
  if (lower == "tinyint") return comparable(kSmallint, "CAST(@ AS smallint)");
  if (lower == "json")
    return {.column = {"", kJson}, .sql = "json_format(@)", .fetched = kText, .whole_text = "json_format(@)"};
  if (lower == "unknown") return comparable(kText, "CAST(@ AS varchar)");
  if (lower == "ipaddress") return parsed_column(kInet);
  if (lower == "number") return {.column = {"", kPlainNumeric}, .sql = "@", .fetched = kText};
  if (lower.starts_with("interval")) return {.column = {"", kInterval}, .sql = "@"};
  int size = 0;
  if (std::string name, scale, zone; RE2::FullMatch(lower, kSized, &name, &size, &scale, &zone)) {
    if (name == "decimal" && !scale.empty()) return comparable(Type::numeric(size, std::stoi(scale)));
    if (name == "varchar") return comparable(size > 0 ? Type::sized(kVarchar, size) : kText);
    if (name == "char") return comparable(Type::sized(kChar, size), padded("CAST(@ AS varchar)", size));
    if (name == "timestamp") return clock_column(zone.empty() ? kTimestamp : kTimestampTz, size);
    if (name == "time") return zone.empty() ? clock_column(kTime, size) : parsed_column(kTimeTz);
  }
  return nested_column(type).value_or(SqlColumn{.column = {"", kText}, .sql = "@"});
}

std::optional<std::string> value_type(Type type) {
  if (type.is_string() || type.id == kUnknown) return "varchar";
  if (type.id == kInterval || !type.is_basic()) return std::nullopt;
  switch (type.id) {
    case kNumeric: return fmt::format("decimal({}, {})", type.precision, type.scale);
    case kDouble: return "double";
    case kBytea: return "varbinary";
    case kTime: return "time(6)";
    case kTimestamp: return "timestamp(6)";
    case kTimestampTz: return "timestamp(6) with time zone";
    default: return type.name();
  }
}

std::optional<std::string> column_type(const Type& type) {
  if (type.is_string() && type.length > 0 && value_type(type))
    return fmt::format("{}({})", type.id == kChar ? "char" : "varchar", type.length);
  if (type.id != kArray && type.id != kRow) return value_type(type);
  std::vector<std::string> parts;
  for (const Type& part : type.children()) {
    const std::optional<std::string> spelled = column_type(part);
    if (!spelled) return std::nullopt;
    if (type.id == kArray) return fmt::format("array({})", *spelled);
    parts.push_back(fmt::format("{} {}", dialect()->name(type.detail().names[parts.size()]), *spelled));
  }
  return parts.empty() ? std::nullopt : std::optional(fmt::format("row({})", fmt::join(parts, ", ")));
}

std::optional<std::string> literal(const Value& value) {
  const Type type = value.type();
  const std::optional<std::string> name = value_type(type);
  if (!name) return std::nullopt;
  if (value.is_null()) return fmt::format("CAST(NULL AS {})", *name);
  // Trino hands constants on to its connectors, which write other years so that their servers refuse them.
  constexpr int kLastPlainYear = 9999;
  if (const int year = remote::year_of(Vector::constant(value, 1), 0).value_or(1); year < 1 || year > kLastPlainYear)
    return std::nullopt;
  std::optional<std::string> text = value_text(value);
  if (!text || type.id == kBoolean || (type.id == kInteger && value.get<int32_t>() >= 0)) return text;
  const std::string quoted = enquote(*text, '\'');
  switch (type.id) {
    case kNumeric: return "DECIMAL " + quoted;
    case kTime: return "TIME " + quoted;
    case kTimestamp:
    case kTimestampTz: return "TIMESTAMP " + quoted;
    default: return type.storage() == Storage::kText ? from_text(quoted, type) : fmt::format("{} {}", *name, quoted);
  }
}

std::string from_text(const std::string& text, Type type) {
  if (type.id == kBytea) return fmt::format("from_hex({})", text);
  return type.is_string() || type.id == kUnknown ? text : fmt::format("CAST({} AS {})", text, *value_type(type));
}

}  // namespace tenon::connectors::trino
