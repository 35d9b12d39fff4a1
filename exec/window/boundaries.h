// Finds where partitions and groups of peers begin, in sorted rows.
#pragma once

#include "plan/node.h"

namespace tenon::exec::window {

// What a row is the first of. The first row of a partition is also the first of its peers.
enum class Boundary : uint8_t { kNone, kPeers, kPartition };
using Boundaries = std::vector<Boundary>;

class BoundaryFinder {
 public:
  BoundaryFinder(plan::Exprs partition, const std::vector<plan::SortKey>& order);

  // Batches come in order, and none is empty.
  [[nodiscard]] Boundaries find(const Batch& batch);

 private:
  plan::Exprs keys_;  // the partition's, then the order's
  size_t partition_key_count_;
  Batch last_keys_;  // of the row before the batch
};

}  // namespace tenon::exec::window
