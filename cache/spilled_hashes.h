#pragma once

#include "cache/spilled_block.h"

namespace tenon::cache {

// A set of hashes in cache files, in order, so that looking for one reads one small block.
class SpilledHashes {
 public:
  // They are in order, and none is less than an earlier one.
  void append(std::span<const uint64_t> hashes, BlockWriter& writer);
  [[nodiscard]] bool has_any(std::vector<uint64_t> hashes) const;

 private:
  static constexpr size_t kBlockHashes = 512;

  std::vector<SpilledBlock> blocks_;
  std::vector<uint64_t> lasts_;  // of each block
};

}  // namespace tenon::cache
