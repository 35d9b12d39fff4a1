// The hash Joiner's index cache: one slot for each distinct key, leading to its rows in the data cache.
//
// A slot holds 16 bits of the hash and a row's address, so most other keys are passed over without reading a row.
// A row's header holds its match state (byte 0) and the address of the next row with its key (bytes 2 to 7).
// Each partition has its own run of slots: one worker fills it without locks, within the processor's cache.
//
// Where the one key is an integer and the master's keys lie close together, a slot's place is the key itself. Nothing
// is then hashed or compared.
#pragma once

#include "cache/row_cache.h"
#include "exec/joiner/master_codes.h"
#include "exec/joiner/matcher.h"

namespace tenon::exec {

// Of a master's integer keys.
struct KeyRange {
  int64_t least = INT64_MAX;
  int64_t greatest = INT64_MIN;

  void widen(const KeyRange& other) { *this = {std::min(least, other.least), std::max(greatest, other.greatest)}; }
  // Nothing unless they are stored as integers.
  [[nodiscard]] static std::optional<KeyRange> of(const Vector& keys, Rows rows);
};

class HashTable final : public MasterRows, public std::enable_shared_from_this<HashTable> {
 public:
  // `pages` has a list for each partition. With `range`, there is one key, and a NULL matches nothing.
  HashTable(std::shared_ptr<const cache::RowLayout> layout, size_t key_count, cache::Partitioning partitioning,
            std::vector<std::vector<cache::RowPage>> pages, const cache::CacheRoom& room,
            std::optional<KeyRange> range = {});

  // Indexes one more partition; false once all are taken. Workers call it at once.
  bool build_next_partition();

  // For each of `rows`, sets matches[row] to the first master row with its keys, and lists it in `found`, in order.
  void find(std::span<const Vector> keys, const uint64_t* hashes, Rows rows, MasterRef* matches,
            Selection& found) const;
  [[nodiscard]] bool needs_hashes() const { return direct_size_ == 0; }
  [[nodiscard]] bool has_duplicates() const { return has_duplicates_; }
  [[nodiscard]] static MasterRef next_with_key(MasterRef row) {
    uint16_t low = 0;
    uint32_t high = 0;
    std::memcpy(&low, row + 2, sizeof(low));
    std::memcpy(&high, row + 4, sizeof(high));
    return reinterpret_cast<MasterRef>(uint64_t{high} << 16 | low);  // NOLINT(performance-no-int-to-ptr)
  }

  [[nodiscard]] Vector gather(size_t column, std::span<const MasterRef> rows) const override;
  // Hands out every row once, some pages at a time; none at the end. Workers call it at once.
  [[nodiscard]] std::vector<MasterRef> claim_rows();

 private:
  struct Region {
    uint64_t* slots = nullptr;
    uint64_t size = 0;

    // The rows of a partition share their hashes' top bits.
    [[nodiscard]] uint64_t* home(uint64_t hash) const {
      return slots + ((hash << cache::Partitioning::kMostBits >> 32) * size >> 32);
    }
    [[nodiscard]] uint64_t* after(uint64_t* slot) const { return slot + 1 == slots + size ? slots : slot + 1; }
  };

  void insert(const Region& region, uint64_t hash, MasterRef row);
  void link(MasterRef row, uint64_t slot);
  void build_directly(const cache::RowPage& page);
  void find_directly(const Vector& keys, Rows rows, MasterRef* matches, Selection& found) const;
  void prefetch(MasterRef row) const;

  std::shared_ptr<const cache::RowLayout> layout_;
  size_t key_count_;
  cache::Partitioning partitioning_;
  std::vector<std::vector<cache::RowPage>> pages_;
  std::unique_ptr<MasterCodes> codes_;  // of use only where no key has two rows
  Block slots_;
  std::vector<Region> regions_;
  uint64_t least_key_ = 0;
  uint64_t direct_size_ = 0;     // 0 if keys are hashed
  size_t prefetched_bytes_ = 0;  // of each row that is found
  std::atomic<size_t> next_to_build_ = 0;
  std::atomic<bool> has_duplicates_ = false;

  std::mutex claim_mutex_;
  size_t claimed_partition_ = 0;
  size_t claimed_page_ = 0;
  size_t claimed_row_ = 0;
};

}  // namespace tenon::exec
