#include "connectors/remote/dialect.h"

#include <cmath>

#include "core/names.h"
#include "vector/cast.h"

namespace tenon::connectors::remote {

bool Dialect::takes_column_of(const Type& type) const {
  return !type.is_array() && type.id != TypeId::kRow && type.id != TypeId::kEnum && type.id != TypeId::kOid &&
         !type.is_object_name();
}

std::string Dialect::name(std::string_view name) const { return enquote(name, '"'); }

std::string Dialect::quoted(std::string_view text) const { return enquote(text, '\''); }

std::optional<std::string> Dialect::literal(const Value& value) const {
  const Type type = value.type();
  if (value.is_null()) return "NULL";
  if (type.id == TypeId::kBoolean) return value.get<uint8_t>() != 0 ? "TRUE" : "FALSE";
  if (type.id == TypeId::kText || type.id == TypeId::kVarchar) return quoted(value.string());
  std::string text = to_text(value);
  if (type.id == TypeId::kDouble && std::isfinite(value.get<double>())) {
    if (text.find('e') == std::string::npos) text += "e0";
  } else if (!type.is_integer() && type.id != TypeId::kNumeric) {
    const bool has_plain_year =
        (type.id == TypeId::kDate || type.id == TypeId::kTimestamp) && text[4] == '-' && !text.ends_with("BC");
    return has_plain_year ? std::optional(quoted(text)) : std::nullopt;
  }
  // Two minus signs would start a comment.
  return text[0] == '-' ? "(" + text + ")" : text;
}

std::string Dialect::upsert_reference(std::string_view column, bool is_new) const {
  return (is_new ? "excluded." : "t.") + name(column);
}

}  // namespace tenon::connectors::remote
