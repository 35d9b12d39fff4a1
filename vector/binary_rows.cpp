#include "vector/binary_rows.h"

#include <utility>

#include "types/binary.h"

namespace tenon {
namespace {

// The binary forms of one column's values.
class BinaryFields {
 public:
  explicit BinaryFields(const Vector& column) : column_(column) {
    const Type& type = column.type();
    if (type.is_integer() || type.is_float() || type.is_string()) return;
    ends_.reserve(column.size() + 1);
    ends_.push_back(0);
    for (size_t row = 0; row < column.size(); ++row) {
      if (!column.is_null(row)) type.operations().to_binary(type, column.stored(row), converted_);
      ends_.push_back(converted_.size());
    }
  }

  // Calls `visit(row, bytes)` for each row. The bytes of a NULL are none.
  template <typename Visit>
  void for_each(Visit visit) const {
    const auto each = [&](auto bytes_of) {
      for (size_t row = 0; row < column_.size(); ++row)
        column_.is_null(row) ? visit(row, std::string_view()) : visit(row, bytes_of(row));
    };
    if (!ends_.empty())
      return each(
          [&](size_t row) { return std::string_view(converted_.data() + ends_[row], ends_[row + 1] - ends_[row]); });
    if (column_.type().is_string())
      return each([texts = column_.data<Text>()](size_t row) { return texts[row].view(); });
    visit_width(column_.type().width(), [&]<typename T>() {
      each([numbers = column_.data<T>()](size_t row) {
        std::array<char, sizeof(T)> bytes;
        write_big_endian(bytes.data(), numbers[row]);
        return bytes;
      });
    });
  }
  [[nodiscard]] bool is_null(size_t row) const { return column_.is_null(row); }

 private:
  const Vector& column_;
  std::string converted_;
  std::vector<size_t> ends_;
};

}  // namespace

BinaryRows::BinaryRows(const Batch& rows) : ends_(rows.size) {
  const std::vector<BinaryFields> columns(rows.columns.begin(), rows.columns.end());
  for (const BinaryFields& column : columns)
    column.for_each([&](size_t row, const auto& bytes) { ends_[row] += bytes.size(); });
  size_t total = 0;
  for (size_t& size : ends_)
    size = std::exchange(total, total + size + sizeof(uint16_t) + columns.size() * sizeof(uint32_t));
  bytes_.resize(total);
  // Each row's end moves on as the row is written.
  char* const start = bytes_.data();
  for (size_t& end : ends_) end = write_big_endian<uint16_t>(start + end, columns.size()) - start;
  for (const BinaryFields& column : columns) {
    column.for_each([&](size_t row, const auto& bytes) {
      char* const field =
          write_big_endian<uint32_t>(start + ends_[row], column.is_null(row) ? UINT32_MAX : bytes.size());
      ends_[row] = std::copy(bytes.begin(), bytes.end(), field) - start;
    });
  }
}

}  // namespace tenon
