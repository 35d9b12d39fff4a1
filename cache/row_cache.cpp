#include "cache/row_cache.h"

#include <bit>
#include <utility>

namespace tenon::cache {

Partitioning Partitioning::to_fit(size_t room, size_t writers, size_t most, unsigned level) {
  constexpr size_t kSmallestPage = 4 * kKilobyte;
  constexpr size_t kFewestPartitions = 16;
  const size_t for_open_pages = room / 8 / writers;
  const size_t count =
      std::bit_floor(std::clamp(for_open_pages / Block::kPageSize, std::min(kFewestPartitions, most), most));
  const size_t page_size = std::bit_floor(std::clamp(for_open_pages / count, kSmallestPage, Block::kPageSize));
  return {static_cast<unsigned>(std::countr_zero(count)), level, page_size};
}

// Hardly a partition will stay in memory then, so the open pages may take a third of it.
Partitioning Partitioning::widened(double expected_bytes, size_t room, size_t writers) const {
  constexpr size_t kSmallestPage = 16 * kKilobyte;
  const size_t for_writer = room / writers;
  Partitioning wider = *this;
  while (wider.bits < kMostBits &&
         expected_bytes / static_cast<double>(wider.count()) > static_cast<double>(for_writer) &&
         2 * wider.count() * kSmallestPage <= for_writer / 3) {
    ++wider.bits;
    wider.page_size = std::min(std::bit_floor(for_writer / 3 / wider.count()), Block::kPageSize);
  }
  return wider;
}

RowCache::RowCache(const RowLayout& layout, CacheRoom room, Partitioning partitioning)
    : layout_(layout),
      room_(std::move(room)),
      partitioning_(partitioning),
      partitions_(partitioning.count()),
      resident_partitions_(partitioning.count()),
      future_slots_(*room_.memory) {}

void RowCache::spill_everything() {
  for (Partition& partition : partitions_) partition.spilled = true;
  resident_partitions_ = 0;
}

std::vector<Partition> RowCache::take_partitions() {
  future_slots_.resize(0);
  future_charge_.resize(0);
  return std::move(partitions_);
}

void RowCache::exchange(PageList& pages) {
  PageList to_write;
  const std::scoped_lock lock(mutex_);
  for (auto& [number, page] : pages) {
    Partition& partition = partitions_[number];
    partition.rows += page.row_count();
    partition.data_bytes += page.data_size();
    if (partition.spilled) {
      to_write.emplace_back(number, std::move(page));
    } else {
      resident_rows_ += page.row_count();
      resident_bytes_ += page.data_size();
      partition.pages.push_back(std::move(page));
    }
  }
  // The budget shows a partition as gone only once it is written, so for its sake one at a time is enough.
  const auto fits = [&](bool first) {
    const size_t index_bytes = resident_rows_ * kIndexBytesPerRow;
    return first ? room_.may_keep(index_bytes, resident_bytes_) : room_.holds(index_bytes, resident_bytes_);
  };
  for (bool first = true; resident_partitions_ > 0 && !fits(first); first = false) {
    Partition& victim = partitions_[--resident_partitions_];
    victim.spilled = true;
    resident_rows_ -= victim.rows;
    resident_bytes_ -= victim.data_bytes;
    for (RowPage& page : victim.pages) to_write.emplace_back(resident_partitions_, std::move(page));
    victim.pages.clear();
  }
  future_charge_.resize(resident_rows_ * kSlotBytesPerRow);
  future_slots_.resize(resident_rows_ * kSlotBytesPerRow);
  pages = std::move(to_write);
}

void RowCache::Writer::append(std::span<const Vector> columns, const uint64_t* hashes, Rows rows) {
  // Rows are written a column at a time, so each step stays within the processor's cache.
  constexpr size_t kStepBytes = 24 * kKilobyte;
  const RowLayout& layout = cache_.layout_;
  const Partitioning partitioning = cache_.partitioning_;
  sizes_.resize(rows.size());
  targets_.resize(rows.size());
  layout.measure(columns, rows, sizes_.data());
  for (size_t next = 0; next < rows.size();) {
    const size_t first = next;
    for (size_t bytes = 0; next < rows.size() && bytes < kStepBytes; bytes += sizes_[next++]) {
      const uint64_t hash = hashes[rows[next]];
      const size_t partition = partitioning.of(hash);
      Row row = open_[partition].allocate(sizes_[next], hash);
      if (row == nullptr) row = open_page(partition, sizes_[next], hash);
      __builtin_prefetch(row + sizes_[next], 1);
      __builtin_prefetch(row + sizes_[next] + 64, 1);
      targets_[next] = row;
    }
    layout.scatter(columns, rows.subspan(first, next - first), &targets_[first]);
    for (const uint32_t partition : std::exchange(oversized_, {})) {
      if (open_[partition].capacity() > Block::kPageSize)
        full_.emplace_back(partition, std::exchange(open_[partition], {}));
    }
    if (!full_.empty()) hand_over();
  }
}

Row RowCache::Writer::open_page(size_t partition, size_t row_size, uint64_t hash) {
  // Pages start small, or a master of ten rows would hold a full page for each.
  constexpr size_t kFirstPage = 512;
  RowPage& page = open_[partition];
  const size_t size = std::min(std::max(page.capacity() * 4, kFirstPage), cache_.partitioning_.page_size);
  if (page.row_count() > 0) full_.emplace_back(partition, std::move(page));
  page = RowPage(*cache_.room_.memory, size, row_size);
  if (page.capacity() > Block::kPageSize) oversized_.push_back(partition);
  return page.allocate(row_size, hash);
}

void RowCache::Writer::hand_over() {
  cache_.exchange(full_);
  for (auto& [partition, page] : full_) {
    SpilledBlock spilled = page.write(blocks_);
    page = {};
    const std::scoped_lock lock(cache_.mutex_);
    cache_.partitions_[partition].spilled_pages.push_back(std::move(spilled));
  }
  full_.clear();
}

void RowCache::Writer::finish() {
  for (size_t partition = 0; partition < open_.size(); ++partition) {
    if (open_[partition].row_count() > 0) full_.emplace_back(partition, std::exchange(open_[partition], {}));
  }
  hand_over();
}

}  // namespace tenon::cache
