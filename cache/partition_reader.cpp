#include "cache/partition_reader.h"

namespace tenon::cache {

bool PartitionReader::next_page() {
  if (!resident_.empty()) {
    page_ = std::make_shared<RowPage>(std::move(resident_.front()));
    resident_ = resident_.subspan(1);
  } else if (!spilled_.empty()) {
    page_ = std::make_shared<RowPage>(RowPage::read(spilled_.front(), memory_));
    spilled_ = spilled_.subspan(1);
  } else {
    return false;
  }
  next_row_ = 0;
  return true;
}

Batch PartitionReader::next() {
  constexpr size_t kBatchBytes = 2 * Block::kPageSize;
  const auto owners = std::make_shared<std::vector<std::shared_ptr<RowPage>>>();
  std::vector<Row> rows;
  rows.reserve(kBatchRows);
  for (size_t bytes = 0; rows.size() < kBatchRows && bytes < kBatchBytes; bytes += page_->capacity()) {
    if ((!page_ || next_row_ == page_->row_count()) && !next_page()) break;
    owners->push_back(page_);
    for (; next_row_ < page_->row_count() && rows.size() < kBatchRows; ++next_row_) {
      hashes_[rows.size()] = page_->hash(next_row_);
      rows.push_back(page_->row(next_row_));
    }
  }
  return rows.empty() ? Batch() : layout_.gather_all(rows, owners);
}

}  // namespace tenon::cache
