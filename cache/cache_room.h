#pragma once

#include <algorithm>
#include <limits>

#include "cache/query_share.h"
#include "cache/spilled_block.h"

namespace tenon::cache {

// What one operator's caches may hold in memory, and where the rest goes.
struct CacheRoom {
  static constexpr size_t kUnlimited = std::numeric_limits<size_t>::max();

  std::shared_ptr<MemoryAccount> memory;
  std::shared_ptr<SpillArea> spill;
  size_t index_bytes = kUnlimited;
  size_t data_bytes = kUnlimited;
  size_t bytes_if_alone = MemoryBudget::cache_limit();  // for both caches, while no other query runs
  const QueryShare* share = nullptr;

  [[nodiscard]] size_t total_bytes() const {
    return share != nullptr ? static_cast<size_t>(static_cast<double>(bytes_if_alone) * share->fraction())
                            : bytes_if_alone;
  }
  [[nodiscard]] bool holds(size_t index, size_t data) const {
    return index <= index_bytes && data <= data_bytes && index + data <= total_bytes();
  }
  // The same, and the process has room too. A small cache may stay: spilling it would take more than it frees.
  [[nodiscard]] bool may_keep(size_t index, size_t data) const {
    constexpr size_t kSmall = 256 * kKilobyte;
    return holds(index, data) && (index + data <= kSmall || MemoryBudget::free_for_caches() >= 0);
  }
  [[nodiscard]] size_t for_data() const { return std::min(data_bytes, total_bytes()); }
  [[nodiscard]] size_t tightest() const { return std::min(index_bytes, for_data()); }
};

}  // namespace tenon::cache
