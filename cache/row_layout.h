// Rows as caches hold them. A row holds no pointer to its own texts, so a page of rows can go to a file as it is.
//
//   header (8 bytes, the owner's) | a NULL bit a column | values; for a text, where it ends | the texts' bytes
#pragma once

#include <span>
#include <vector>

#include "vector/vector.h"

namespace tenon::cache {

using Row = uint8_t*;
using RowList = std::span<const Row>;

class RowLayout {
 public:
  static constexpr size_t kHeaderSize = 8;
  // This many bytes after a row must be readable.
  static constexpr size_t kOverread = Text::kInlineSize;

  explicit RowLayout(std::span<const Type> types);

  [[nodiscard]] size_t column_count() const { return fields_.size(); }
  // sizes[i] becomes the size of row rows[i], a multiple of 8.
  void measure(std::span<const Vector> columns, Rows rows, uint32_t* sizes) const;
  // Writes row rows[i] at targets[i], with a header of zeros.
  void scatter(std::span<const Vector> columns, Rows rows, const Row* targets) const;
  // Long texts point into the rows; `owner` keeps those alive.
  [[nodiscard]] Vector gather(size_t column, RowList rows, const std::shared_ptr<const void>& owner) const;
  [[nodiscard]] Batch gather_all(RowList rows, const std::shared_ptr<const void>& owner) const;
  [[nodiscard]] std::string_view text(Row row, size_t column) const { return text_of(fields_[column], row); }
  [[nodiscard]] bool is_null(Row row, size_t column) const { return fields_[column].is_null(row); }
  [[nodiscard]] const Type& type(size_t column) const { return fields_[column].type; }

  // As `measure` gave it.
  [[nodiscard]] size_t size_of(Row row) const {
    return ((last_text_ == 0 ? fixed_size_ : load<uint32_t>(row + last_text_)) + 7) & ~7U;
  }

  // Both compare the leading columns, and take NULL as equal to NULL.
  // Keeps each i of `candidates` whose keys equal those of stored[i], and appends the others to `mismatches`.
  void match(std::span<const Vector> keys, const Row* stored, Selection& candidates, Selection& mismatches) const;
  [[nodiscard]] bool same_keys(Row a, Row b, size_t key_count) const;

 private:
  struct Field {
    Type type;
    uint32_t offset;
    uint32_t null_byte;
    uint8_t null_bit;
    uint32_t previous_text = 0;  // the offset of the text field before this one, or 0

    [[nodiscard]] bool is_null(Row row) const { return (row[null_byte] & null_bit) != 0; }
  };

  template <typename T>
  static T load(const uint8_t* address) {
    T value;
    std::memcpy(&value, address, sizeof(T));
    return value;
  }
  [[nodiscard]] uint32_t text_start(const Field& field, Row row) const {
    return field.previous_text == 0 ? fixed_size_ : load<uint32_t>(row + field.previous_text);
  }
  [[nodiscard]] std::string_view text_of(const Field& field, Row row) const {
    const uint32_t start = text_start(field, row);
    return {reinterpret_cast<const char*>(row) + start, load<uint32_t>(row + field.offset) - start};
  }
  template <typename T>
  [[nodiscard]] T value_of(const Field& field, Row row) const;

  std::vector<Field> fields_;
  uint32_t null_bytes_;
  uint32_t fixed_size_;
  uint32_t last_text_ = 0;  // the offset of the last text field, or 0
};

}  // namespace tenon::cache
