#include "exec/joiner/hash_table.h"

#include "core/vectorised.h"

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

// Calls `visitor` with the vector's values, if those are integers.
template <typename Visitor>
void visit_integers(const Vector& keys, Visitor visitor) {
  visit_storage(keys.type(), [&]<typename T>() {
    if constexpr (std::is_integral_v<T> && sizeof(T) <= sizeof(int64_t)) visitor(keys.data<T>());
  });
}

template <typename T>
KeyRange extremes_of(const T* values, size_t size) {
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;
  for (size_t row = 0; row < size; ++row) {
    least = std::min<int64_t>(least, values[row]);
    greatest = std::max<int64_t>(greatest, values[row]);
  }
  return {least, greatest};
}

std::optional<KeyRange> range_of(const Vector& keys) {
  std::optional<KeyRange> result;
  visit_integers(keys, [&]<typename T>(const T* values) { result = vectorised<extremes_of<T>>(values, keys.size()); });
  return result;
}

// 0 if a slot for every value of the range would not pay.
uint64_t direct_size(const KeyRange& range, size_t rows, size_t data_bytes, const cache::CacheRoom& room) {
  constexpr uint64_t kMostSlotsPerRow = 8;
  constexpr uint64_t kMostSlots = 64 * kMegabyte;
  const uint64_t span = static_cast<uint64_t>(range.greatest) - range.least;
  if (range.least > range.greatest || span >= std::min(kMostSlotsPerRow * rows + kKilobyte, kMostSlots)) return 0;
  const size_t bytes = span * sizeof(uint64_t);
  const bool fits = bytes <= rows * cache::RowCache::kSlotBytesPerRow ||
                    (room.holds(bytes + rows * cache::RowPage::kEntrySize, data_bytes) &&
                     static_cast<int64_t>(bytes) <= MemoryBudget::free_for_caches());
  return fits ? span + 1 : 0;
}

}  // namespace

std::optional<KeyRange> KeyRange::of(const Vector& keys, Rows rows) {
  return range_of(rows.size() == keys.size() ? keys : keys.take(rows));
}

HashTable::HashTable(std::shared_ptr<const cache::RowLayout> layout, size_t key_count, cache::Partitioning partitioning,
                     std::vector<std::vector<cache::RowPage>> pages, const cache::CacheRoom& room,
                     std::optional<KeyRange> range)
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
  if (rows <= std::min(MasterCodes::kMostRows, MemoryBudget::batch_bytes() / 32))
    codes_ = std::make_unique<MasterCodes>(*layout_, pages_, rows);
  if (range) direct_size_ = direct_size(*range, rows, bytes, room);
  if (direct_size_ > 0) {
    least_key_ = range->least;
    // The slot after the last is for keys outside the range.
    slots_ = Block::zeroed(*room.memory, (direct_size_ + 1) * sizeof(uint64_t));
    return;
  }
  const size_t slots_per_row = cache::RowCache::kSlotBytesPerRow / sizeof(uint64_t) * (rows <= kSmallTableRows ? 4 : 1);
  slots_ = Block::zeroed(*room.memory, (rows * slots_per_row + regions_.size()) * sizeof(uint64_t));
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
    if (direct_size_ > 0) {
      build_directly(page);
      continue;
    }
    const size_t count = page.row_count();
    for (size_t i = 0; i < std::min(count, kLookAhead); ++i) __builtin_prefetch(region.home(page.hash(i)), 1);
    for (size_t i = 0; i < count; ++i) {
      if (i + kLookAhead < count) __builtin_prefetch(region.home(page.hash(i + kLookAhead)), 1);
      if ((page.hash(i) & cache::kKeyless) == 0) insert(region, page.hash(i), page.row(i));
    }
  }
  return true;
}

inline void HashTable::link(MasterRef row, uint64_t slot) {
  const uint64_t header = slot << 16;
  std::memcpy(row, &header, sizeof(header));
  if (!has_duplicates_.load(std::memory_order_relaxed)) has_duplicates_ = true;
}

inline void HashTable::prefetch(MasterRef row) const {
  __builtin_prefetch(row);
  __builtin_prefetch(row + prefetched_bytes_ / 2);
  __builtin_prefetch(row + prefetched_bytes_ - 1);
}

// The rows of one key lie in one partition, so no two workers write the same slot.
void HashTable::build_directly(const cache::RowPage& page) {
  std::vector<MasterRef> rows;
  rows.reserve(page.row_count());
  for (size_t i = 0; i < page.row_count(); ++i) {
    if ((page.hash(i) & cache::kKeyless) == 0) rows.push_back(page.row(i));
  }
  const Vector keys = layout_->gather(0, rows, nullptr);
  visit_integers(keys, [&](const auto* values) {
    auto* slots = slots_.data<uint64_t>();
    const uint64_t least = least_key_;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (i + kLookAhead < rows.size()) __builtin_prefetch(&slots[values[i + kLookAhead] - least], 1);
      uint64_t& slot = slots[values[i] - least];
      if (slot != 0) link(rows[i], slot);
      slot = reinterpret_cast<uintptr_t>(rows[i]);
    }
  });
}

void HashTable::find_directly(const Vector& keys, Rows rows, MasterRef* matches, Selection& found) const {
  constexpr uint64_t kCachedSlots = 16384;
  found.resize(rows.size());
  uint32_t* kept = found.data();
  visit_integers(keys, [&](const auto* values) {
    const auto slot_of = [values, slots = slots_.data<uint64_t>(), least = least_key_,
                          size = direct_size_](uint32_t row) { return slots + std::min(values[row] - least, size); };
    const bool is_far = direct_size_ > kCachedSlots;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (is_far && i + kLookAhead < rows.size()) __builtin_prefetch(slot_of(rows[i + kLookAhead]));
      MasterRef master = matches[rows[i]] = row_in(*slot_of(rows[i]));
      if (is_far && master != nullptr) prefetch(master);
      *kept = rows[i];
      kept += master != nullptr ? 1 : 0;
    }
  });
  found.resize(kept - found.data());
}

inline void HashTable::insert(const Region& region, uint64_t hash, MasterRef row) {
  const uint64_t tag = tag_of(hash);
  uint64_t* slot = region.home(hash);
  for (; *slot != 0; slot = region.after(slot)) {
    if ((*slot & ~kAddressBits) != tag || !layout_->same_keys(row_in(*slot), row, key_count_)) continue;
    link(row, *slot);
    break;
  }
  *slot = tag | reinterpret_cast<uintptr_t>(row);
}

void HashTable::find(std::span<const Vector> keys, const uint64_t* hashes, Rows rows, MasterRef* matches,
                     Selection& found) const {
  if (direct_size_ > 0) return find_directly(keys[0], rows, matches, found);
  std::array<uint64_t*, kBatchRows> slots;
  const cache::Partitioning partitioning = partitioning_;
  const Region* regions = regions_.data();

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
      prefetch(master);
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
  if (codes_ && !has_duplicates_ && layout_->type(column).storage() == Storage::kText) {
    if (std::optional<Vector> coded = codes_->gather(column, rows)) return *std::move(coded);
  }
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
