#pragma once

#include "cache/row_page.h"

namespace tenon::cache {

// Reads spilled pages back as batches, in order. The layout and the pages outlive it.
class PartitionReader {
 public:
  PartitionReader(const RowLayout& layout, std::span<const SpilledPage> pages, MemoryAccount& memory)
      : layout_(layout), pages_(pages), memory_(memory) {}

  // No rows at the end.
  [[nodiscard]] Batch next();
  // Of the last batch's rows.
  [[nodiscard]] const uint64_t* hashes() const { return hashes_.data(); }

 private:
  const RowLayout& layout_;
  std::span<const SpilledPage> pages_;  // not yet read
  MemoryAccount& memory_;
  std::shared_ptr<RowPage> page_;
  size_t next_row_ = 0;
  std::array<uint64_t, kBatchRows> hashes_;
};

}  // namespace tenon::cache
