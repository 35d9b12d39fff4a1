// For ORDER BY with LIMIT: how far the first key reaches among the rows that have come first so far. A row whose key
// comes later is not wanted, so it need not be sorted, nor its other columns read.
#pragma once

#include <mutex>

#include "exec/pipeline/operator.h"
#include "vector/sort_key.h"

namespace tenon::exec {

// Thread-safe.
class TopValues {
 public:
  static constexpr uint64_t kMostCount = 8 * kBatchRows;

  // `position` is the key's in the Sorter's batches.
  TopValues(size_t position, Direction direction, uint64_t count)
      : position_(position), direction_(direction), count_(count) {}

  [[nodiscard]] Direction direction() const { return direction_; }
  [[nodiscard]] std::optional<Value> last_wanted() const;
  // Nothing if all may be wanted.
  [[nodiscard]] std::optional<Selection> wanted_rows(const Vector& keys) const;
  // Learns from the Sorter's rows, and gives those that may be wanted.
  [[nodiscard]] Batch narrow(const Batch& rows);

 private:
  [[nodiscard]] Selection rows_before(const Vector& keys, const Value& last, bool with_ties) const;

  size_t position_;
  Direction direction_;
  uint64_t count_;
  mutable std::mutex mutex_;
  std::optional<Value> last_;
  std::vector<Vector> first_;  // none of them NULL
  size_t held_rows_ = 0;
  size_t held_bytes_ = 0;
};

[[nodiscard]] std::unique_ptr<Operator> make_top_filter(std::shared_ptr<TopValues> top);

}  // namespace tenon::exec
