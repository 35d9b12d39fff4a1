#include "exec/joiner/range_index.h"

#include <bit>
#include <cmath>
#include <numeric>
#include "vector/sort_key.h"

namespace tenon::exec {
namespace {

template <typename T>
double approximate(const T& value) {
  if constexpr (std::is_same_v<T, Text>) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, value.data(), std::min<size_t>(value.size(), sizeof(bytes)));
    return static_cast<double>(__builtin_bswap64(bytes));
  } else if constexpr (std::is_same_v<T, Interval>) {
    return static_cast<double>(value.span());
  } else {
    const auto number = static_cast<double>(value);
    return std::isnan(number) ? HUGE_VAL : number;
  }
}

uint64_t place_in_order(double value) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  const auto bits = std::bit_cast<uint64_t>(value + 0.0);
  return (bits & kSign) != 0 ? ~bits : bits | kSign;
}

}  // namespace

RangeKeys::RangeKeys(const Batch& batch, const RangeColumns& columns, bool of_master) {
  const auto column_of = [&](const RangeColumns::Bound& bound) -> const Vector& {
    return batch.columns[of_master ? bound.master : bound.detail];
  };
  const auto is_bounded = [&](uint32_t row) {
    return std::none_of(columns.bounds.begin(), columns.bounds.end(), [&](const RangeColumns::Bound& bound) {
      return column_of(bound).is_null(row) && !bound.master_is_open && !bound.detail_is_open;
    });
  };
  const Rows all = all_rows(batch.size);
  std::copy_if(all.begin(), all.end(), std::back_inserter(rows), is_bounded);

  low.resize(rows.size());
  if (columns.group) {
    const auto* groups = batch.columns[(*columns.group)[of_master ? 0 : 1]].data<int64_t>();
    for (size_t i = 0; i < rows.size(); ++i) low[i] = RangeKey{groups[rows[i]]} << 64;
  }
  high = low;
  for (size_t which = 0; which < columns.bounds.size(); ++which) {
    const RangeColumns::Bound& bound = columns.bounds[which];
    const double sign = bound.master_is_lower == (which == 0) ? 1 : -1;
    std::vector<RangeKey>& keys = which == 0 ? low : high;
    // An open NULL meets every key. Any other NULL lies at the far end, where only an open one of the other side does.
    const bool is_open = of_master ? bound.master_is_open : bound.detail_is_open;
    const uint64_t null_key = ((which == 0) == of_master) == is_open ? 0 : UINT64_MAX;
    const Vector column = keys_of(column_of(bound));
    visit_storage(column.type(), [&]<typename T>() {
      const T* values = column.data<T>();
      for (size_t i = 0; i < rows.size(); ++i) {
        keys[i] |= column.is_null(rows[i]) ? null_key : place_in_order(sign * approximate(values[rows[i]]));
      }
    });
  }
}

RangeIndex::RangeIndex(const RangeKeys& master) {
  Selection order(master.rows.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::is_sorted(master.low.begin(), master.low.end()))
    std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) { return master.low[a] < master.low[b]; });
  rows_.reserve(order.size());
  for (std::vector<RangeKey>* keys : {&low_, &high_, &highest_so_far_}) keys->reserve(order.size());
  for (const uint32_t i : order) {
    const RangeKey high = master.high[i];
    if (rows_.size() % kChunk == 0) highest_in_chunk_.push_back(high);
    highest_in_chunk_.back() = std::max(highest_in_chunk_.back(), high);
    highest_so_far_.push_back(rows_.empty() ? high : std::max(highest_so_far_.back(), high));
    rows_.push_back(master.rows[i]);
    low_.push_back(master.low[i]);
    high_.push_back(high);
  }
}

bool RangeIndex::KeySpan::meets(const RangeKeys& detail) const {
  for (size_t d = 0; d < detail.rows.size(); ++d) {
    if (lowest <= detail.low[d] && highest >= detail.high[d]) return true;
  }
  return false;
}

Selection RangeIndex::rows_in_order(size_t batch_size) const {
  std::vector<bool> is_indexed(batch_size);
  for (const uint32_t row : rows_) is_indexed[row] = true;
  Selection rows = rows_;
  for (uint32_t row = 0; row < batch_size; ++row) {
    if (!is_indexed[row]) rows.push_back(row);
  }
  return rows;
}

bool RangeIndex::find_pairs(const RangeKeys& detail, Cursor& cursor, uint8_t* master_states, Pairs& pairs) const {
  if (rows_.empty()) return true;
  const auto [lowest, highest] = key_span();
  for (size_t d = cursor.detail; d < detail.rows.size(); ++d) {
    const RangeKey x = detail.low[d];
    const RangeKey y = detail.high[d];
    // One branch, and one that is seldom taken, for the usual row that lies outside this batch.
    if ((static_cast<int>(lowest <= x) & static_cast<int>(highest >= y)) == 0) continue;
    size_t end = cursor.master_end ? *cursor.master_end : std::upper_bound(low_.begin(), low_.end(), x) - low_.begin();
    cursor.master_end.reset();
    while (end > 0 && highest_so_far_[end - 1] >= y) {
      if (highest_in_chunk_[(end - 1) / kChunk] < y) {
        end = (end - 1) / kChunk * kChunk;
        continue;
      }
      if (pairs.room() == 0) {
        cursor = {d, end};
        return false;
      }
      if (high_[--end] >= y) pairs.add(detail.rows[d], master_states + rows_[end]);
    }
  }
  return true;
}

}  // namespace tenon::exec
