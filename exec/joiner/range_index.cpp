#include "exec/joiner/range_index.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <utility>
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

// How many of the sorted `keys`, of which there are some, are at most each of `bounds`. The searches take their steps
// together and without a branch, so that they wait for memory at the same time.
void count_up_to(std::span<const RangeKey> keys, std::span<const RangeKey> bounds, size_t* counts) {
  std::fill_n(counts, bounds.size(), 0);
  for (size_t left = keys.size(); left > 1; left -= left / 2) {
    for (size_t i = 0; i < bounds.size(); ++i)
      counts[i] += left / 2 & -static_cast<size_t>(keys[counts[i] + left / 2] <= bounds[i]);
  }
  for (size_t i = 0; i < bounds.size(); ++i) counts[i] += static_cast<size_t>(keys[counts[i]] <= bounds[i]);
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

void RangeKeys::sort_by_low() {
  if (std::ranges::is_sorted(low)) return;
  struct Entry {
    RangeKey low;
    uint32_t position;
  };
  std::vector<Entry> order(rows.size());
  for (uint32_t i = 0; i < order.size(); ++i) order[i] = {low[i], i};
  std::ranges::sort(order, {}, &Entry::low);
  const Selection unsorted_rows = rows;
  const std::vector<RangeKey> unsorted_high = high;
  for (size_t i = 0; i < order.size(); ++i) {
    rows[i] = unsorted_rows[order[i].position];
    low[i] = order[i].low;
    high[i] = unsorted_high[order[i].position];
  }
}

void RangeKeys::sort_for_search() {
  sort_by_low();
  least_high_onward.resize(high.size());
  std::partial_sum(high.rbegin(), high.rend(), least_high_onward.rbegin(), std::ranges::min);
}

RangeIndex::RangeIndex(RangeKeys master) {
  master.sort_by_low();
  rows_ = std::move(master.rows);
  low_ = std::move(master.low);
  high_ = std::move(master.high);
  highest_so_far_.resize(high_.size());
  std::partial_sum(high_.begin(), high_.end(), highest_so_far_.begin(), std::ranges::max);
  for (size_t i = 0; i < high_.size(); ++i) {
    if (i % kChunk == 0) highest_in_chunk_.push_back(high_[i]);
    highest_in_chunk_.back() = std::max(highest_in_chunk_.back(), high_[i]);
  }
}

std::pair<size_t, size_t> RangeIndex::KeySpan::near_rows(const RangeKeys& detail) const {
  if (detail.least_high_onward.empty()) return {0, detail.rows.size()};
  return {std::ranges::lower_bound(detail.low, lowest) - detail.low.begin(),
          std::ranges::upper_bound(detail.least_high_onward, highest) - detail.least_high_onward.begin()};
}

bool RangeIndex::KeySpan::meets(const RangeKeys& detail) const {
  const auto [first, last] = near_rows(detail);
  for (size_t d = first; d < last; ++d) {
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
  constexpr size_t kSearchesAtOnce = 32;
  if (rows_.empty()) return true;
  const KeySpan span = key_span();
  const auto [first, last] = span.near_rows(detail);
  for (size_t next = std::max(first, cursor.detail); next < last;) {
    std::array<size_t, kSearchesAtOnce> positions;
    std::array<RangeKey, kSearchesAtOnce> lows;
    std::array<size_t, kSearchesAtOnce> ends;
    size_t count = 0;
    for (; next < last && count < kSearchesAtOnce; ++next) {
      positions[count] = next;
      lows[count] = detail.low[next];
      count += static_cast<size_t>(span.lowest <= detail.low[next]) & (span.highest >= detail.high[next] ? 1U : 0U);
    }
    count_up_to(low_, std::span(lows).first(count), ends.data());
    if (cursor.master_end) ends[0] = *std::exchange(cursor.master_end, std::nullopt);
    for (size_t i = 0; i < count; ++i) {
      __builtin_prefetch(highest_so_far_.data() + ends[i]);
      __builtin_prefetch(high_.data() + ends[i]);
      __builtin_prefetch(rows_.data() + ends[i]);
    }
    for (size_t i = 0; i < count; ++i) {
      const RangeKey high = detail.high[positions[i]];
      for (size_t end = ends[i]; end > 0 && highest_so_far_[end - 1] >= high;) {
        if (highest_in_chunk_[(end - 1) / kChunk] < high) {
          end = (end - 1) / kChunk * kChunk;
          continue;
        }
        if (pairs.room() == 0) {
          cursor = {positions[i], end};
          return false;
        }
        if (high_[--end] >= high) pairs.add(detail.rows[positions[i]], master_states + rows_[end]);
      }
    }
  }
  return true;
}

}  // namespace tenon::exec
