// The merge Joiner's comparisons: the batches it holds, and the search for their pairs.
#pragma once

#include "exec/joiner/matcher.h"
#include "vector/sort_key.h"

namespace tenon::exec {

// A batch and the rows of it that have no NULL key.
struct KeyedBatch {
  KeyedBatch() = default;
  // The keys are its first columns.
  KeyedBatch(Batch given, std::span<const Direction> directions);

  [[nodiscard]] bool has_keys() const { return !rows.empty(); }

  Batch batch;
  Selection rows;
  Vector key;  // one column whose order is the merge's
  std::vector<uint8_t> states;
};

// Finds the rows of two batches that have equal keys, in order.
class PairFinder {
 public:
  // Both have keys, and stay as they are until the last pair is found.
  void start(KeyedBatch& master, const KeyedBatch& detail);
  // Adds as many as `pairs` has room for. True when there are no more.
  bool find(Pairs& pairs);

 private:
  template <typename T>
  void skip_unmatched_start();
  template <typename T>
  void find_among_unique(Pairs& pairs);
  template <typename T>
  bool find_among_runs(Pairs& pairs);

  KeyedBatch* master_ = nullptr;
  const KeyedBatch* detail_ = nullptr;
  bool is_plain_ = false;  // no key is NULL, and the master's are all different
  // Among the rows that have keys.
  size_t master_at_ = 0;
  size_t detail_at_ = 0;
  size_t run_at_ = 0;
};

}  // namespace tenon::exec
