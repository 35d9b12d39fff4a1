// Rows in PostgreSQL's binary format, which is the same in a DataRow and in COPY.
#pragma once

#include "vector/vector.h"

namespace tenon {

// It works a column at a time, so give it many rows, but not many megabytes.
class BinaryRows {
 public:
  BinaryRows() = default;
  explicit BinaryRows(const Batch& rows);

  [[nodiscard]] size_t size() const { return ends_.size(); }
  // The number of its fields, and each field after its length.
  [[nodiscard]] std::string_view operator[](size_t row) const {
    const size_t start = row > 0 ? ends_[row - 1] : 0;
    return {bytes_.data() + start, ends_[row] - start};
  }

  static constexpr size_t kAdvisedBytes = size_t{256} * 1024;

 private:
  std::string bytes_;
  std::vector<size_t> ends_;
};

}  // namespace tenon
