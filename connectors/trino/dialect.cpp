#include "connectors/trino/dialect.h"

#include <fmt/format.h>
#include <re2/re2.h>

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
    if (type.id == kPlainNumeric) throw remote::no_plain_numeric();
    return column_type(type) ? type : kText;
  }

  [[nodiscard]] std::string type_name(Type type) const override { return *column_type(type); }
};

SqlColumn comparable(Type type, const std::string& sql = "@") { return {.column = {"", type}, .sql = sql, .key = sql}; }

SqlColumn clock_column(TypeId id, int digits) {
  SqlColumn column = comparable(id, digits > kMicrosecondDigits ? fmt::format("CAST(@ AS {})", *value_type(id)) : "@");
  column.whole_text = "CAST(@ AS varchar)";
  return column;
}

// Up to the comma or bracket after it.
std::string_view take_type(std::string_view& rest) {
  size_t size = 0;
  bool is_quoted = false;
  for (int depth = 0; size < rest.size(); ++size) {
    is_quoted ^= rest[size] == '"';
    if (is_quoted) continue;
    if (depth == 0 && (rest[size] == ',' || rest[size] == ')')) break;
    depth += rest[size] == '(' ? 1 : (rest[size] == ')' ? -1 : 0);
  }
  const std::string_view type = trim_blanks(rest.substr(0, size));
  rest.remove_prefix(std::min(size + 1, rest.size()));
  return type;
}

// Nothing unless every part arrives as Tenon reads it, with no SQL around it.
std::optional<Type> nested_type(std::string_view spelled, int depth = 0) {
  constexpr int kDeepest = 20;
  if (depth > kDeepest) return std::nullopt;
  if (spelled.starts_with("array(")) {
    spelled.remove_prefix(sizeof("array"));
    const std::optional<Type> element = nested_type(take_type(spelled), depth + 1);
    return element && !element->is_array() ? std::optional(Type::array_of(*element)) : std::nullopt;
  }
  if (!spelled.starts_with("row(")) {
    const SqlColumn column = spelled == "tinyint" ? comparable(kSmallint) : column_of(spelled);
    return column.key == "@" && column.column.type.id != kTimestampTz ? std::optional(column.column.type)
                                                                      : std::nullopt;
  }
  std::vector<Type> fields;
  std::vector<std::string> names;
  for (spelled.remove_prefix(sizeof("row")); !spelled.empty();) {
    std::string_view field = take_type(spelled);
    std::string& name = names.emplace_back(fmt::format("f{}", names.size() + 1));
    // A field need not have a name.
    static const RE2 kName(R"re((?:"((?:[^"]|"")*)"|(\w+)) )re");
    re2::StringPiece rest = field;
    if (std::string quoted, bare; RE2::Consume(&rest, kName, &quoted, &bare)) {
      RE2::GlobalReplace(&quoted, "\"\"", "\"");
      name = quoted + bare;
      field = {rest.data(), rest.size()};
    }
    const std::optional<Type> type = nested_type(field, depth + 1);
    if (!type) return std::nullopt;
    fields.push_back(*type);
  }
  return Type::row_of(std::move(fields), std::move(names));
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
  if (lower == "unknown" || lower == "ipaddress") return comparable(kText, "CAST(@ AS varchar)");
  if (lower == "number") return {.column = {"", kPlainNumeric}, .sql = "@", .fetched = kText};
  if (lower.starts_with("interval")) return {.column = {"", kInterval}, .sql = "@"};
  int size = 0;
  if (std::string name, scale, zone; RE2::FullMatch(lower, kSized, &name, &size, &scale, &zone)) {
    if (name == "decimal" && !scale.empty()) return comparable(Type::numeric(size, std::stoi(scale)));
    if (name == "varchar") return comparable(size > 0 ? Type::sized(kVarchar, size) : kText);
    if (name == "char") return comparable(Type::sized(kChar, size), padded("CAST(@ AS varchar)", size));
    if (name == "timestamp") return clock_column(zone.empty() ? kTimestamp : kTimestampTz, size);
    if (name == "time" && zone.empty()) return clock_column(kTime, size);
  }
  if (type.starts_with("array(") || type.starts_with("row(")) {
    if (const std::optional<Type> nested = nested_type(type)) return {.column = {"", *nested}, .sql = "@"};
  }
  // Maps, and the other arrays and rows, arrive as JSON.
  return {.column = {"", kText}, .sql = "@"};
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
