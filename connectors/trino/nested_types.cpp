#include "connectors/trino/nested_types.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "connectors/trino/dialect.h"
#include "core/parse.h"

namespace tenon::connectors::trino {
namespace {

using enum TypeId;

// A type as Trino spells it, taken apart.
struct Spelled {
  enum class Kind : uint8_t { kScalar, kArray, kRow, kMap };

  Kind kind = Kind::kScalar;
  std::string name;  // of a row's field
  Type scalar = kText;
  bool is_foreign = false;  // a scalar that Tenon does not know, or a part that lies too deep
  std::vector<Spelled> parts;
};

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

// A field need not have one.
std::optional<std::string> take_name(std::string_view& field) {
  static const RE2 kName(R"re((?:"((?:[^"]|"")*)"|(\w+)) )re");
  static const RE2 kSpan(R"((?i)interval \w+ to \w+)");
  re2::StringPiece rest = field;
  std::string quoted;
  std::string bare;
  if (RE2::FullMatch(rest, kSpan) || !RE2::Consume(&rest, kName, &quoted, &bare)) return std::nullopt;
  RE2::GlobalReplace(&quoted, "\"\"", "\"");
  field = {rest.data(), rest.size()};
  return quoted + bare;
}

Spelled::Kind kind_of(std::string_view type) {
  if (type.starts_with("array(")) return Spelled::Kind::kArray;
  if (type.starts_with("row(")) return Spelled::Kind::kRow;
  return type.starts_with("map(") ? Spelled::Kind::kMap : Spelled::Kind::kScalar;
}

Spelled parse(std::string_view type, int depth) {
  constexpr int kDeepest = 20;
  if (depth > kDeepest) return {.is_foreign = true};
  Spelled spelled{kind_of(type)};
  if (spelled.kind == Spelled::Kind::kScalar) {
    spelled.scalar = column_of(type).column.type;
    spelled.is_foreign = spelled.scalar.id == kText && !type.starts_with("varchar");
    return spelled;
  }
  for (type.remove_prefix(type.find('(') + 1); !type.empty();) {
    std::string_view part = take_type(type);
    const std::optional<std::string> name = spelled.kind == Spelled::Kind::kRow ? take_name(part) : std::nullopt;
    spelled.parts.push_back(parse(part, depth + 1));
    spelled.parts.back().name = name.value_or(fmt::format("f{}", spelled.parts.size()));
  }
  spelled.is_foreign = spelled.parts.empty();
  return spelled;
}

// The arrays within an array may differ in length, which those of Tenon cannot.
std::optional<Type> same_type(const Spelled& spelled) {
  if (spelled.is_foreign || spelled.kind == Spelled::Kind::kMap) return std::nullopt;
  if (spelled.kind == Spelled::Kind::kScalar)
    return spelled.scalar.is_basic() ? std::optional(spelled.scalar) : std::nullopt;
  std::vector<Type> types;
  std::vector<std::string> names;
  for (const Spelled& part : spelled.parts) {
    const std::optional<Type> type = same_type(part);
    if (!type) return std::nullopt;
    types.push_back(*type);
    names.push_back(part.name);
  }
  if (spelled.kind == Spelled::Kind::kRow) return Type::row_of(std::move(types), std::move(names));
  return types[0].is_array() ? std::nullopt : std::optional(Type::array_of(types[0]));
}

bool casts_to_json(const Spelled& spelled) {
  const Type& type = spelled.scalar;
  if (spelled.is_foreign) return false;
  if (spelled.kind == Spelled::Kind::kScalar) {
    return type.is_number() || type.id == kBoolean || type.id == kText || type.id == kVarchar || type.id == kJson ||
           type.id == kDate || type.id == kTimestamp;
  }
  const Spelled& key = spelled.parts[0];
  const bool has_plain_key = key.kind == Spelled::Kind::kScalar && key.scalar.id != kJson && key.scalar.id != kDate &&
                             key.scalar.id != kTimestamp;
  return (spelled.kind != Spelled::Kind::kMap || has_plain_key) && std::ranges::all_of(spelled.parts, casts_to_json);
}

// A result shows each instant in its own zone, where an hour may come twice.
std::string in_utc(const std::string& sql, const Type& type) {
  if (type.id == kTimestampTz) return dialect()->selected(sql, type);
  if (type.children().empty()) return sql;
  if (type.is_array()) {
    const std::string element = fmt::format("element{}", type.detail().depth);
    const std::string moved = in_utc(element, type.element_type());
    return moved == element ? sql : fmt::format("transform({}, {} -> {})", sql, element, moved);
  }
  std::vector<std::string> fields;
  bool moves_any = false;
  for (const Type& field_type : type.children()) {
    const std::string field = fmt::format("{}[{}]", sql, fields.size() + 1);
    moves_any |= fields.emplace_back(in_utc(field, field_type)) != field;
  }
  return moves_any ? fmt::format("IF({} IS NOT NULL, ROW({}))", sql, fmt::join(fields, ", ")) : sql;
}

}  // namespace

std::optional<remote::SqlColumn> nested_column(std::string_view spelled) {
  if (kind_of(spelled) == Spelled::Kind::kScalar) return std::nullopt;
  const Spelled parsed = parse(spelled, 0);
  if (const std::optional<Type> type = same_type(parsed)) return remote::SqlColumn{{"", *type}, in_utc("@", *type)};
  // A result has JSON for any of them too, but with decimals as strings and without the names of fields.
  const std::string sql = casts_to_json(parsed) ? "json_format(CAST(@ AS json))" : "@";
  return remote::SqlColumn{.column = {"", kJsonb}, .sql = sql, .fetched = kText, .whole_text = sql};
}

}  // namespace tenon::connectors::trino
