// Makes a table of rows that are written out in code.
#pragma once

#include <concepts>

#include "source/table.h"

namespace tenon::engine {

// A value that will take its column's type. A number stands for a timestamp's microseconds too.
class Cell {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Cell(std::nullptr_t /*null*/) {}
  Cell(Value value) : value_(std::move(value)) {}
  Cell(std::string_view text) : value_(Value::text(text)) {}
  Cell(const std::string& text) : value_(Value::text(text)) {}
  Cell(const char* text) : value_(Value::text(text)) {}
  Cell(char letter) : value_(Value::text({&letter, 1})) {}
  Cell(bool flag) : value_(Value::boolean(flag)) {}
  template <std::integral T>
  Cell(T number) : value_(Value::bigint(static_cast<int64_t>(number))) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] Value as(Type type) const;

 private:
  Value value_;
};

using CellRows = std::vector<std::vector<Cell>>;

// A heading lists columns between spaces, each as name[:type][=value]. The type is text unless it is given, and may
// end with []. A column with a value has that in every row, or NULL for ?, and the rows leave it out.
[[nodiscard]] std::vector<Column> columns_of_heading(std::string_view heading);
[[nodiscard]] std::shared_ptr<const connectors::Table> make_system_table(std::string_view heading,
                                                                         const CellRows& rows);

}  // namespace tenon::engine
