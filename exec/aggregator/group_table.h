#pragma once

#include "cache/row_arena.h"
#include "core/large_array.h"
#include "exec/aggregator/key_grid.h"
#include "vector/dictionary_memo.h"

namespace tenon::exec {

// Numbers the distinct keys from 0 in the order they come. NULL equals NULL. For one thread.
class GroupTable {
 public:
  static constexpr uint32_t kNoGroup = UINT32_MAX;

  GroupTable(const cache::RowLayout& layout, MemoryAccount& memory);

  // groups[i] becomes the number of row i's group.
  void find_or_add(std::span<const Vector> keys, size_t size, uint32_t* groups);
  // The same with the rows' hashes known.
  void find_or_add(std::span<const Vector> keys, std::span<const uint64_t> hashes, uint32_t* groups);
  // The same, but gives kNoGroup for a key that is new.
  void find(std::span<const Vector> keys, std::span<const uint64_t> hashes, uint32_t* groups);
  // No key can be looked up after this.
  void drop_index() {
    slots_ = {};
    memo_ = {};
    grid_.clear();
  }

  [[nodiscard]] size_t size() const { return rows_.size(); }
  [[nodiscard]] size_t byte_size() const {
    return arena_.byte_size() + reservation_.size() + slots_.size() + grid_.byte_size();
  }
  [[nodiscard]] cache::RowList rows() const { return rows_; }
  [[nodiscard]] std::span<const uint64_t> hashes() const { return hashes_; }

 private:
  void reserve(size_t groups);
  [[nodiscard]] bool find_in_grid(std::span<const Vector> keys, size_t size, uint32_t* groups);
  void hash_and_add(std::span<const Vector> keys, size_t size, uint32_t* groups);
  void look_up(std::span<const Vector> keys, std::span<const uint64_t> hashes, uint32_t* groups, bool add);

  const cache::RowLayout& layout_;
  MemoryAccount& memory_;
  cache::RowArena arena_;
  LargeArray<cache::Row> rows_;
  LargeArray<uint64_t> hashes_;
  Reservation reservation_;
  Block slots_;  // each 0, or 32 bits of the hash and a group's number plus 1
  size_t slot_mask_ = 0;
  // Set where the key is one integer. No two of those have the same hash, so only this one needs its key compared.
  std::optional<uint64_t> hash_of_null_;
  KeyGrid grid_;
  DictionaryMemo memo_;  // of the groups, for keys that are dictionaries
};

}  // namespace tenon::exec
