#include "exec/window/boundaries.h"

#include "expression/evaluate.h"

namespace tenon::exec::window {
namespace {

bool differ(const Vector& a, size_t i, const Vector& b, size_t j) {
  if (a.is_null(i) || b.is_null(j)) return a.is_null(i) != b.is_null(j);
  return compare_values(a, i, b, j) != 0;
}

void mark_changes(const Vector& column, Boundary boundary, Boundaries& boundaries) {
  const Vector key = keys_of(column);
  visit_storage(key.type(), [&]<typename T>() {
    const T* values = key.data<T>();
    const uint8_t* nulls = key.nulls();
    Boundary* marks = boundaries.data();
    for (size_t row = 1, size = key.size(); row < size; ++row) {
      const bool has_null = nulls != nullptr && (nulls[row] | nulls[row - 1]) != 0;
      const bool changed = has_null ? nulls[row] != nulls[row - 1] : !sql_equal(values[row], values[row - 1]);
      marks[row] = changed ? boundary : marks[row];
    }
  });
}

}  // namespace

BoundaryFinder::BoundaryFinder(plan::Exprs partition, const std::vector<plan::SortKey>& order)
    : keys_(std::move(partition)), partition_key_count_(keys_.size()) {
  for (const plan::SortKey& key : order) keys_.push_back(key.expr);
}

Boundaries BoundaryFinder::find(const Batch& batch) {
  const Batch keys = expression::evaluate_all(keys_, batch);
  Boundaries boundaries(batch.size, Boundary::kNone);
  // Last key first, so that a new partition overwrites a new group of peers.
  for (size_t i = keys_.size(); i-- > 0;) {
    const Boundary boundary = i < partition_key_count_ ? Boundary::kPartition : Boundary::kPeers;
    mark_changes(keys.columns[i], boundary, boundaries);
    if (last_keys_.size > 0 && differ(last_keys_.columns[i], 0, keys.columns[i], 0)) boundaries[0] = boundary;
  }
  if (last_keys_.size == 0) boundaries[0] = Boundary::kPartition;
  last_keys_ = keys.slice(batch.size - 1, 1);
  return boundaries;
}

}  // namespace tenon::exec::window
