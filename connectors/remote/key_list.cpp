#include "connectors/remote/key_list.h"

#include <fmt/format.h>

#include "core/interrupts.h"
#include "vector/cast.h"

namespace tenon::connectors::remote {
namespace {

// The form that an index serves, if all the keys may meet it.
std::string compared_form(const Dialect& dialect, const SqlColumn& column, const Vector& keys) {
  bool uses_index = !column.indexed.empty();
  for (size_t row = 0; row < keys.size() && uses_index; ++row) uses_index = dialect.meets_index(keys.value(row));
  return uses_index ? column.indexed : column.key;
}

// PostgreSQL reads an array far faster than as many literals, and plans a join to it by its length.
std::string as_arrays(const Dialect& dialect, std::span<const SqlColumn> columns, const KeyList& list) {
  std::vector<std::string> arrays;
  for (const Vector& column : list.keys.columns) {
    if (!column.type().children().empty()) return {};
    const std::optional<std::string> literal = dialect.literal(Value::text(array_text(column)));
    if (!literal) return {};
    const std::string& own_type = columns[list.columns[arrays.size()]].indexed_type;
    const std::string_view type = column.type().is_string() ? "text" : column.type().internal_name();
    arrays.push_back(fmt::format("{}::{}[]", *literal, own_type.empty() ? type : own_type));
  }
  return fmt::format("SELECT * FROM unnest({})", fmt::join(arrays, ", "));
}

std::string as_rows(const Dialect& dialect, const Batch& keys) {
  // The least default of max_allowed_packet is 4 MB.
  constexpr size_t kLongest = 3 * kMegabyte;
  const bool is_row = keys.columns.size() > 1;
  std::string text;
  for (size_t row = 0; row < keys.size; ++row) {
    text.append(row == 0 ? "" : ",").append(is_row ? "(" : "");
    for (const Vector& column : keys.columns) {
      const std::optional<std::string> literal = dialect.literal(column.value(row));
      if (!literal || text.size() > kLongest) return {};
      text.append(&column == keys.columns.data() ? "" : ",").append(*literal);
    }
    text.append(is_row ? ")" : "");
  }
  return text;
}

}  // namespace

std::string array_text(const Vector& values) {
  std::string text = "{";
  std::string element;
  for (size_t row = 0; row < values.size(); ++row) {
    if (row > 0) text += ',';
    if (values.is_null(row)) {
      text += "NULL";
      continue;
    }
    element.clear();
    append_text(element, values, row);
    count_work(element.size());
    text += '"';
    for (const char c : element) c == '"' || c == '\\' ? text.append(1, '\\') += c : text += c;
    text += '"';
  }
  return text += '}';
}

bool takes_key_lists(const Dialect& dialect) {
  return dialect.traits.product == Product::kPostgres || dialect.traits.product == Product::kMysql;
}

std::string key_list_condition(const Dialect& dialect, std::span<const SqlColumn> columns, const KeyList& list) {
  std::vector<std::string> forms;
  for (size_t i = 0; i < list.columns.size(); ++i) {
    if (forms.emplace_back(compared_form(dialect, columns[list.columns[i]], list.keys.columns[i])).empty()) return {};
  }
  const std::string keys =
      dialect.traits.product == Product::kPostgres ? as_arrays(dialect, columns, list) : as_rows(dialect, list.keys);
  return keys.empty() ? "" : fmt::format("({}) IN ({})", fmt::join(forms, ", "), keys);
}

}  // namespace tenon::connectors::remote
