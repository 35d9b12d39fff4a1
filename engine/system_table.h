// Makes a table of rows that are written out in code.
#pragma once

#include <concepts>

#include "connectors/memory_table.h"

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
  template <typename T>
  Cell(const std::optional<T>& given) : Cell(given ? Cell(*given) : Cell(nullptr)) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] bool is_null() const { return value_.is_null(); }
  [[nodiscard]] Value as(const Type& type) const;

 private:
  Value value_;
};

// NULL for none.
[[nodiscard]] Cell text_array(std::span<const std::string> texts);
// `kind` is kArray or kVector.
[[nodiscard]] Value number_array(std::span<const int64_t> numbers, TypeId element, TypeId kind = TypeId::kArray);

using CellRows = std::vector<std::vector<Cell>>;

// A heading lists columns between spaces, each as name[:type][=value]. The type is text unless it is given, and may
// end with []. A column with a value has that in every row, or NULL for ?, and the rows leave it out.
[[nodiscard]] std::vector<Column> columns_of_heading(std::string_view heading);
[[nodiscard]] std::vector<Batch> make_batches(std::string_view heading, const CellRows& rows);
// The rows follow any `chunks`.
[[nodiscard]] std::shared_ptr<const connectors::MemoryTable> make_system_table(std::string_view heading,
                                                                               const CellRows& rows,
                                                                               connectors::Chunks chunks = {});

}  // namespace tenon::engine
