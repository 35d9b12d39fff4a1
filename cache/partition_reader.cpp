#include "cache/partition_reader.h"

#include <unordered_map>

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

uint64_t most_frequent_hash(const Partition& partition, MemoryAccount& memory) {
  constexpr size_t kSampledPages = 8;
  std::unordered_map<uint64_t, size_t> counts;
  const auto count = [&](const RowPage& page) {
    for (size_t i = 0; i < page.row_count(); ++i) ++counts[page.hash(i)];
  };
  const size_t resident = partition.pages.size();
  const size_t all = resident + partition.spilled_pages.size();
  for (size_t i = 0; i < all; i += all / kSampledPages + 1)
    i < resident ? count(partition.pages[i]) : count(RowPage::read(partition.spilled_pages[i - resident], memory));
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace tenon::cache
