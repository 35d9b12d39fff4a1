#include "connectors/trino/carried_rows.h"

#include <fmt/format.h>

#include "connectors/trino/dialect.h"
#include "connectors/trino/values.h"
#include "core/names.h"
#include "types/json/strings.h"
#include "vector/nested.h"

namespace tenon::connectors::trino {
namespace {

bool has_parts(const Type& type) { return type.id == TypeId::kArray || type.id == TypeId::kRow; }

// An array or a row is carried as a JSON array, and any other value as a string. False if Trino has no such value.
bool append_carried(std::string& json, const Vector& values, size_t row) {
  const Type& type = values.type();
  if (values.is_null(row)) {
    json += "null";
    return true;
  }
  if (!has_parts(type)) {
    const std::optional<std::string> text = value_text(values.value(row));
    if (text) append_json_string(json, *text);
    return text.has_value();
  }
  const Vector whole = values.slice(row, 1);
  const size_t count = type.id == TypeId::kArray ? list_length(whole.stored(0), "Trino") : type.children().size();
  const Vector elements = type.id == TypeId::kArray ? elements_of(whole) : Vector();
  json += '[';
  for (size_t i = 0; i < count; count_turn(i++)) {
    if (i > 0) json += ',';
    if (!(type.id == TypeId::kArray ? append_carried(json, elements, i) : append_carried(json, field_of(whole, i), 0)))
      return false;
  }
  json += ']';
  return true;
}

std::string from_carried(const std::string& json, const Type& type) {
  if (!has_parts(type)) return from_text(fmt::format("CAST({} AS varchar)", json), type);
  const std::string parts = fmt::format("CAST({} AS array(json))", json);
  if (type.id == TypeId::kArray) {
    const std::string element = fmt::format("element{}", type.detail().depth);
    return fmt::format("transform({}, {} -> {})", parts, element, from_carried(element, type.element_type()));
  }
  std::vector<std::string> fields;
  for (const Type& field : type.children())
    fields.push_back(from_carried(fmt::format("{}[{}]", parts, fields.size() + 1), field));
  return fmt::format("IF({} IS NOT NULL, ROW({}))", parts, fmt::join(fields, ", "));
}

}  // namespace

// Trino plans VALUES at a millisecond a value, and reads JSON seventy times as fast.
std::optional<remote::Select> carried_rows(const Batch& rows) {
  remote::Select select;
  // Strings are the quicker to read.
  const bool is_nested = std::ranges::any_of(rows.columns, has_parts, &Vector::type);
  for (const Vector& column : rows.columns) {
    const Type& type = column.type();
    if (!column_type(type)) return std::nullopt;
    const std::string cell = fmt::format("cells[{}]", select.columns.size() + 1);
    const std::string sql = is_nested ? from_carried(cell, type) : from_text(cell, type);
    select.columns.push_back({.column = {"", type}, .sql = sql, .key = sql});
  }
  std::string json = "[";
  for (size_t row = 0; row < rows.size; ++row) {
    json += row == 0 ? "[" : ",[";
    for (const Vector& column : rows.columns) {
      if (&column != rows.columns.data()) json += ',';
      if (!append_carried(json, column, row)) return std::nullopt;
    }
    json += ']';
  }
  select.from = fmt::format("UNNEST(CAST(JSON {} AS array(array({})))) AS carried (cells)", enquote(json + "]", '\''),
                            is_nested ? "json" : "varchar");
  return select;
}

}  // namespace tenon::connectors::trino
