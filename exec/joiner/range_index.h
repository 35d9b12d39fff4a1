// Finds the rows of one master batch that lie within a detail row's bounds.
//
// Every bound is turned into `low <= x` or `high >= y` on doubles, which keep the order of any type though not every
// difference. So the index may give extra rows, never too few, and the join's condition decides.
#pragma once

#include "exec/joiner/joiners.h"
#include "exec/joiner/matcher.h"

namespace tenon::exec {

// The group in the high half, and the double's place in their order in the low half.
using RangeKey = Int128;

struct RangeKeys {
  Selection rows;  // all but those that a NULL keeps from matching
  std::vector<RangeKey> low;
  std::vector<RangeKey> high;
  std::vector<RangeKey> least_high_onward;  // only after sort_for_search()

  RangeKeys() = default;
  RangeKeys(const Batch& batch, const RangeColumns& columns, bool of_master);

  void sort_by_low();
  // Sorts a detail batch's keys, so that a master batch need look only at the rows near it.
  void sort_for_search();
};

class RangeIndex {
 public:
  static constexpr size_t kBytesPerRow = 3 * sizeof(RangeKey) + sizeof(uint32_t);

  // Where a search has got to.
  struct Cursor {
    size_t detail = 0;
    std::optional<size_t> master_end;
  };

  // The bounds of all its rows together.
  struct KeySpan {
    RangeKey lowest = std::numeric_limits<RangeKey>::max();
    RangeKey highest = std::numeric_limits<RangeKey>::min();

    // No row outside these positions meets it.
    [[nodiscard]] std::pair<size_t, size_t> near_rows(const RangeKeys& detail) const;
    [[nodiscard]] bool meets(const RangeKeys& detail) const;
  };

  explicit RangeIndex(RangeKeys master);

  [[nodiscard]] KeySpan key_span() const {
    return rows_.empty() ? KeySpan() : KeySpan{low_.front(), highest_so_far_.back()};
  }
  // Every row of its batch, in the order from which an index is quickest to make.
  [[nodiscard]] Selection rows_in_order(size_t batch_size) const;

  // Adds pairs until they are full; true when the detail batch has no more.
  bool find_pairs(const RangeKeys& detail, Cursor& cursor, uint8_t* master_states, Pairs& pairs) const;

 private:
  static constexpr size_t kChunk = 32;

  // In the order of low_.
  Selection rows_;
  std::vector<RangeKey> low_;
  std::vector<RangeKey> high_;
  std::vector<RangeKey> highest_so_far_;
  std::vector<RangeKey> highest_in_chunk_;
};

}  // namespace tenon::exec
