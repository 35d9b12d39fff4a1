// A small master's texts as dictionaries. A function or a group of them is then computed once for each text, however
// many detail rows it is joined to.
#pragma once

#include <deque>
#include <mutex>

#include "cache/row_layout.h"
#include "cache/row_page.h"

namespace tenon::exec {

// Thread-safe. It keeps a row's number in bytes 4 to 7 of its header.
class MasterCodes {
 public:
  static constexpr size_t kMostRows = 128 * 1024;

  // Both outlive it.
  MasterCodes(const cache::RowLayout& layout, const std::vector<std::vector<cache::RowPage>>& pages, size_t row_count)
      : layout_(layout), pages_(pages), row_count_(row_count), columns_(layout.column_count()) {}

  // Nothing until the column has been asked for often enough, or if it has too many texts.
  [[nodiscard]] std::optional<Vector> gather(size_t column, cache::RowList rows);

 private:
  struct Column {
    std::atomic<size_t> gathered = 0;
    std::atomic<bool> is_tried = false;
    Vector::Children entries;
    std::vector<uint16_t> codes;  // by row
    std::optional<uint16_t> null_code;
  };

  void number_rows();
  void encode(size_t position, Column& column) const;

  const cache::RowLayout& layout_;
  const std::vector<std::vector<cache::RowPage>>& pages_;
  size_t row_count_;
  std::mutex mutex_;
  std::vector<cache::Row> rows_;
  std::deque<Column> columns_;
};

}  // namespace tenon::exec
