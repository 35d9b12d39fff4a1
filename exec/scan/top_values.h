// For ORDER BY with LIMIT: how far the first key reaches among the rows that have come first so far. A row whose key
// comes later is not wanted, so it need not be sorted, nor its other columns read.
#pragma once

#include <mutex>

#include "exec/pipeline/operator.h"
#include "expression/expression.h"
#include "source/table.h"
#include "vector/sort_key.h"

namespace tenon::exec {

// Thread-safe.
class TopValues {
 public:
  static constexpr uint64_t kMostCount = 8 * kBatchRows;

  using Bound = connectors::Cutoff::Bound;

  // `position` is the key's in the Sorter's batches. Ties matter where other keys follow. `scout` has seen the keys of
  // all rows beforehand, or is null.
  TopValues(size_t position, Direction direction, uint64_t count, bool ties_matter,
            std::shared_ptr<const TopValues> scout = nullptr)
      : position_(position),
        direction_(direction),
        count_(count),
        ties_matter_(ties_matter),
        scout_(std::move(scout)) {}

  [[nodiscard]] Direction direction() const { return direction_; }
  [[nodiscard]] std::optional<Bound> bound() const;
  // Nothing if all may be wanted.
  [[nodiscard]] std::optional<Selection> wanted_rows(const Vector& keys) const;
  // Learns from the Sorter's rows, and gives those that may be wanted.
  [[nodiscard]] Batch narrow(const Batch& rows);

 private:
  [[nodiscard]] std::optional<Value> own_last() const;
  [[nodiscard]] Selection rows_before(const Vector& keys, const Bound& bound, bool with_nulls) const;

  size_t position_;
  Direction direction_;
  uint64_t count_;
  bool ties_matter_;
  std::shared_ptr<const TopValues> scout_;
  mutable std::mutex mutex_;
  std::optional<Value> last_;
  std::vector<Vector> first_;  // none of them NULL
  size_t held_rows_ = 0;
  size_t held_bytes_ = 0;
};

// By which a Scan drops rows.
struct ScanTops {
  std::shared_ptr<const TopValues> of_first_key;
  std::shared_ptr<const TopValues> of_sort_key;  // may be null
  expression::ExprPtr sort_key;
};

// The bytes that order rows as those columns do.
[[nodiscard]] expression::ExprPtr make_sort_key_call(expression::Exprs columns, std::vector<Direction> directions);

[[nodiscard]] std::unique_ptr<Operator> make_top_filter(std::shared_ptr<TopValues> top);
// A sink that only learns.
[[nodiscard]] std::unique_ptr<Operator> make_top_scout(std::shared_ptr<TopValues> top);

}  // namespace tenon::exec
