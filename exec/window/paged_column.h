// Columns that are as long as a partition, which may be longer than memory.
#pragma once

#include <array>

#include "cache/batch_cache.h"

namespace tenon::exec::window {

// Values by row number, in pages of kBatchRows that can spill. The few pages that were used last stay at hand.
// Append everything, close, and then read. For one thread.
class PagedColumn {
 public:
  PagedColumn(Type type, const cache::CacheRoom& room) : type_(type), pages_(room) {}

  void append(const Vector& values);
  void close();

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] uint32_t size() const { return size_; }
  // Holds `row` at row % kBatchRows. Valid until the next read.
  [[nodiscard]] const Vector& page_of(size_t row) const {
    return recent_[0].number == row / kBatchRows ? recent_[0].values : fetch(row / kBatchRows);
  }
  template <typename T>
  [[nodiscard]] T at(size_t row) const {
    return page_of(row).data<T>()[row % kBatchRows];
  }
  [[nodiscard]] bool is_null(size_t row) const { return page_of(row).is_null(row % kBatchRows); }
  // `count` is from 1 to kBatchRows.
  [[nodiscard]] Vector slice(size_t first, size_t count) const;
  // The value of rows[i] goes to row places[i] of `result`.
  void copy(Rows rows, Rows places, Vector& result) const;

 private:
  struct Page {
    size_t number = SIZE_MAX;
    Vector values;
  };

  const Vector& fetch(size_t number) const;

  Type type_;
  uint32_t size_ = 0;
  cache::BatchCache pages_;
  std::vector<Vector> last_page_;       // in parts until the column is closed; it never spills
  mutable std::array<Page, 4> recent_;  // the last used comes first
};

}  // namespace tenon::exec::window
