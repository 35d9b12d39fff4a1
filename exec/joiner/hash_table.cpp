#include "exec/joiner/hash_table.h"

namespace tenon::exec {
namespace {

constexpr uint64_t kAddressBits = (uint64_t{1} << 48) - 1;
constexpr size_t kCacheLine = 64;
// How many rows ahead memory is asked for. It covers the wait for main memory.
constexpr size_t kLookAhead = 24;

uint64_t tag_of(uint64_t hash) { return hash << 32 & ~kAddressBits; }

MasterRef row_in(uint64_t slot) {
  return reinterpret_cast<MasterRef>(slot & kAddressBits);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

HashTable::HashTable(std::shared_ptr<const cache::RowLayout> layout, size_t key_count, cache::Partitioning partitioning,
                     std::vector<std::vector<cache::RowPage>> pages, MemoryAccount& memory)
    : layout_(std::move(layout)),
      key_count_(key_count),
      partitioning_(partitioning),
      pages_(std::move(pages)),
      regions_(pages_.size()) {
  // A table that fits the processor's cache is kept sparse, since there a collision is what costs most.
  constexpr size_t kSmallTableRows = 16384;
  size_t rows = 0;
  size_t bytes = 0;
  for (size_t partition = 0; partition < pages_.size(); ++partition) {
    for (const cache::RowPage& page : pages_[partition]) {
      regions_[partition].size += page.row_count();
      bytes += page.data_size();
    }
    rows += regions_[partition].size;
  }
  prefetched_bytes_ = std::min(bytes / std::max<size_t>(rows, 1), 2 * kCacheLine);
  const size_t slots_per_row = cache::RowCache::kSlotBytesPerRow / sizeof(uint64_t) * (rows <= kSmallTableRows ? 4 : 1);
  slots_ = Block::zeroed(memory, (rows * slots_per_row + regions_.size()) * sizeof(uint64_t));
  auto* next = slots_.data<uint64_t>();
  for (Region& region : regions_) {
    region = {next, region.size * slots_per_row + 1};
    next += region.size;
  }
}

bool HashTable::build_next_partition() {
  const size_t partition = next_to_build_++;
  if (partition >= pages_.size()) return false;
  const Region region = regions_[partition];
  for (const cache::RowPage& page : pages_[partition]) {
    const size_t count = page.row_count();
    for (size_t i = 0; i < std::min(count, kLookAhead); ++i) __builtin_prefetch(region.home(page.hash(i)), 1);
    for (size_t i = 0; i < count; ++i) {
      if (i + kLookAhead < count) __builtin_prefetch(region.home(page.hash(i + kLookAhead)), 1);
      if ((page.hash(i) & cache::kKeyless) == 0) insert(region, page.hash(i), page.row(i));
    }
  }
  return true;
}

inline void HashTable::insert(const Region& region, uint64_t hash, MasterRef row) {
  const uint64_t tag = tag_of(hash);
  uint64_t* slot = region.home(hash);
  for (; *slot != 0; slot = region.after(slot)) {
    if ((*slot & ~kAddressBits) != tag || !layout_->same_keys(row_in(*slot), row, key_count_)) continue;
    const uint64_t header = *slot << 16;
    std::memcpy(row, &header, sizeof(header));
    if (!has_duplicates_.load(std::memory_order_relaxed)) has_duplicates_ = true;
    break;
  }
  *slot = tag | reinterpret_cast<uintptr_t>(row);
}

void HashTable::find(std::span<const Vector> keys, const uint64_t* hashes, Rows rows, MasterRef* matches,
                     Selection& found) const {
  std::array<uint64_t*, kBatchRows> slots;
  const cache::Partitioning partitioning = partitioning_;
  const Region* regions = regions_.data();
  const size_t prefetched = prefetched_bytes_;
  for (const uint32_t row : rows) slots[row] = regions[partitioning.of(hashes[row])].home(hashes[row]);

  // Moves each row's slot to the next with its tag, and lists the rows that have one.
  const auto seek = [&](Rows open, Selection& candidates) {
    candidates.resize(open.size());
    uint32_t* kept = candidates.data();
    for (size_t i = 0; i < open.size(); ++i) {
      if (i + kLookAhead < open.size()) __builtin_prefetch(slots[open[i + kLookAhead]]);
      const uint32_t row = open[i];
      const uint64_t tag = tag_of(hashes[row]);
      uint64_t* slot = slots[row];
      while (*slot != 0 && (*slot & ~kAddressBits) != tag) slot = regions[partitioning.of(hashes[row])].after(slot);
      slots[row] = slot;
      MasterRef master = matches[row] = row_in(*slot);
      if (master == nullptr) continue;
      __builtin_prefetch(master);
      __builtin_prefetch(master + prefetched / 2);
      __builtin_prefetch(master + prefetched - 1);
      *kept++ = row;
    }
    candidates.resize(kept - candidates.data());
  };

  Selection mismatches;
  seek(rows, found);
  layout_->match(keys, matches, found, mismatches);
  if (mismatches.empty()) return;
  for (Selection candidates; !mismatches.empty();) {
    for (const uint32_t row : mismatches) slots[row] = regions[partitioning.of(hashes[row])].after(slots[row]);
    seek(mismatches, candidates);
    mismatches.clear();
    layout_->match(keys, matches, candidates, mismatches);
  }
  found.clear();
  std::copy_if(rows.begin(), rows.end(), std::back_inserter(found), [&](uint32_t row) { return matches[row]; });
}

Vector HashTable::gather(size_t column, std::span<const MasterRef> rows) const {
  return layout_->gather(column, rows, shared_from_this());
}

std::vector<MasterRef> HashTable::claim_rows() {
  std::vector<MasterRef> rows;
  const std::scoped_lock lock(claim_mutex_);
  for (; claimed_partition_ < pages_.size(); ++claimed_partition_, claimed_page_ = 0) {
    for (; claimed_page_ < pages_[claimed_partition_].size(); ++claimed_page_, claimed_row_ = 0) {
      const cache::RowPage& page = pages_[claimed_partition_][claimed_page_];
      for (; claimed_row_ < page.row_count(); ++claimed_row_) {
        if (rows.size() == kBatchRows) return rows;
        rows.push_back(page.row(claimed_row_));
      }
    }
  }
  return rows;
}

}  // namespace tenon::exec
