// Columns that are as long as a partition, which may be longer than memory.
#pragma once

#include <array>

#include "cache/batch_cache.h"
#include "vector/sort_key.h"

namespace tenon::exec::window {

// Values by row number, in pages that can spill. A page has kBatchRows rows, or fewer if they are wide. The few pages
// that were used last stay at hand. Append everything, close, and then read. For one thread.
class PagedColumn {
 public:
  PagedColumn(Type type, const cache::CacheRoom& room) : type_(type), pages_(room) {}

  void append(const Vector& values);
  void close();

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] uint32_t size() const { return size_; }
  template <typename T>
  [[nodiscard]] T at(size_t row) const {
    const Page& page = page_of(row);
    return page.values.data<T>()[row - page.first];
  }
  [[nodiscard]] bool is_null(size_t row) const {
    const Page& page = page_of(row);
    return page.values.is_null(row - page.first);
  }
  // As compare_values.
  [[nodiscard]] int compare(size_t row, const Vector& other, size_t other_row) const {
    const Page& page = page_of(row);
    return compare_values(page.values, row - page.first, other, other_row);
  }
  // The rows from `first` to the end of its page.
  [[nodiscard]] Vector rest_of_page(size_t first) const;
  // `count` is from 1 to kBatchRows.
  [[nodiscard]] Vector slice(size_t first, size_t count) const;
  // The value of rows[i] goes to row places[i] of `result`.
  void copy(Rows rows, Rows places, Vector& result) const;

 private:
  struct Page {
    size_t first = 0;
    Vector values;

    [[nodiscard]] bool holds(size_t row) const { return row - first < values.size(); }
  };

  // Valid until the next read.
  [[nodiscard]] const Page& page_of(size_t row) const { return recent_[0].holds(row) ? recent_[0] : fetch(row); }
  const Page& fetch(size_t row) const;

  Type type_;
  uint32_t size_ = 0;
  cache::BatchCache pages_;
  std::vector<uint32_t> page_ends_;  // of those
  size_t last_page_bytes_ = 0;
  std::vector<Vector> last_page_;       // in parts until the column is closed; it never spills
  mutable std::array<Page, 4> recent_;  // the last used comes first
};

}  // namespace tenon::exec::window
