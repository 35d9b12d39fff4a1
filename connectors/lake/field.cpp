#include "connectors/lake/field.h"

#include "connectors/lake/faults.h"
#include "core/parse.h"
#include "source/source_names.h"

namespace tenon::connectors::lake {

Field Field::nested(Kind kind, std::vector<Field> fields) {
  Field field{.kind = kind, .type = TypeId::kJsonb, .fields = std::move(fields)};
  if (kind == Kind::kList && field.fields[0].kind != Kind::kList) field.type = Type::array_of(field.fields[0].type);
  if (kind != Kind::kStruct) return field;
  std::vector<Type> types;
  std::vector<std::string> names;
  for (const Field& member : field.fields) {
    types.push_back(member.type);
    names.push_back(member.name);
  }
  field.type = Type::row_of(std::move(types), std::move(names));
  return field;
}

void check_nesting(size_t depth) {
  constexpr size_t kMostDepth = 50;
  if (depth > kMostDepth)
    throw Error(SqlState::kProgramLimitExceeded, "its fields are nested more than {} deep", kMostDepth);
}

std::optional<Type> decimal_type(std::string_view name) {
  constexpr std::string_view kStart = "decimal(";
  if (!name.starts_with(kStart) || !name.ends_with(')')) return std::nullopt;
  const std::string_view both = name.substr(kStart.size(), name.size() - kStart.size() - 1);
  const size_t comma = both.find(',');
  int64_t precision = 0;
  int64_t scale = 0;
  if (comma == std::string_view::npos || parse_integer(both.substr(0, comma), precision) != Parsed::kOk ||
      parse_integer(both.substr(comma + 1), scale) != Parsed::kOk)
    throw damaged("the type \"{}\" has no precision and scale", excerpt(name));
  if (precision < 1 || precision > Type::kMaxPrecision || scale < 0 || scale > precision) return std::nullopt;
  return Type::numeric(static_cast<int>(precision), static_cast<int>(scale));
}

}  // namespace tenon::connectors::lake
