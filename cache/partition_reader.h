#pragma once

#include "cache/row_cache.h"

namespace tenon::cache {

// Reads a partition's rows back as batches. It takes the resident pages; the spilled ones can be read again.
// The layout and the partition outlive it.
class PartitionReader {
 public:
  PartitionReader(const RowLayout& layout, Partition& partition, MemoryAccount& memory)
      : layout_(layout), resident_(partition.pages), spilled_(partition.spilled_pages), memory_(memory) {}

  // No rows at the end.
  [[nodiscard]] Batch next();
  // Of the last batch's rows.
  [[nodiscard]] const uint64_t* hashes() const { return hashes_.data(); }

 private:
  bool next_page();
  const RowLayout& layout_;
  std::span<RowPage> resident_;            // not yet read
  std::span<const SpilledBlock> spilled_;  // the same
  MemoryAccount& memory_;
  std::shared_ptr<RowPage> page_;
  size_t next_row_ = 0;
  std::array<uint64_t, kBatchRows> hashes_;
};

// As far as a sample of its pages shows. The partition has rows.
[[nodiscard]] uint64_t most_frequent_hash(const Partition& partition, MemoryAccount& memory);

}  // namespace tenon::cache
