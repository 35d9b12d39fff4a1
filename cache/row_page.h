// A page of a cache: rows from the front, and an index entry for each from the back.
//
// The entries are the index cache's part and the rows the data cache's, and each part goes to its own file. A hash
// table is built from the entries alone, without reading the rows.
#pragma once

#include "cache/row_layout.h"
#include "cache/spilled_block.h"
#include "core/memory.h"

namespace tenon::cache {

// A row's hash as caches keep it: 48 bits, and a flag for a row that no key can match.
inline constexpr uint64_t kHashBits = ~uint64_t{0xffff};
inline constexpr uint64_t kKeyless = 0x8000;

class RowPage {
 public:
  static constexpr size_t kEntrySize = sizeof(uint64_t);

  RowPage() = default;
  // Larger than `size` if one row of `row_size` needs it.
  RowPage(MemoryAccount& memory, size_t size, size_t row_size)
      : block_(memory, std::max(size, row_size + kEntrySize + kGap)), capacity_(block_.size()) {}

  // Null if the page is full.
  Row allocate(size_t size, uint64_t hash) {
    if (data_size_ + size + (row_count_ + 1) * kEntrySize + kGap > capacity_) return nullptr;
    Row row = block_.data<uint8_t>() + data_size_;
    *(entries_end() - ++row_count_) = hash | data_size_ / 8;
    data_size_ += size;
    return row;
  }

  [[nodiscard]] size_t row_count() const { return row_count_; }
  [[nodiscard]] size_t data_size() const { return data_size_; }
  [[nodiscard]] size_t capacity() const { return capacity_; }
  [[nodiscard]] uint64_t hash(size_t i) const { return entry(i) & (kHashBits | kKeyless); }
  [[nodiscard]] Row row(size_t i) const { return block_.data<uint8_t>() + (entry(i) & (kKeyless - 1)) * 8; }

  [[nodiscard]] SpilledBlock write(BlockWriter& writer) const {
    const std::span<const char> entries(reinterpret_cast<char*>(entries_end() - row_count_), row_count_ * kEntrySize);
    return writer.write(entries, {block_.data(), data_size_}, row_count_);
  }
  static RowPage read(const SpilledBlock& spilled, MemoryAccount& memory) {
    const size_t size = spilled.data_size() + spilled.index_size() + kGap;
    RowPage page(memory, size > Block::kPageSize / 2 ? std::max(size, Block::kPageSize) : size, 0);
    page.row_count_ = spilled.index_size() / kEntrySize;
    page.data_size_ = spilled.data_size();
    spilled.read(reinterpret_cast<char*>(page.entries_end() - page.row_count_), page.block_.data());
    return page;
  }

 private:
  // With the last entry, this covers RowLayout::kOverread.
  static constexpr size_t kGap = 8;

  [[nodiscard]] uint64_t* entries_end() const { return block_.data<uint64_t>() + capacity_ / kEntrySize; }
  [[nodiscard]] uint64_t entry(size_t i) const { return *(entries_end() - 1 - i); }

  Block block_;
  size_t capacity_ = 0;
  size_t row_count_ = 0;
  size_t data_size_ = 0;
};

}  // namespace tenon::cache
