#include "exec/joiner/merge_keys.h"

namespace tenon::exec {
namespace {

bool is_stored_as_integer(const Vector& key) {
  const Storage storage = key.type().storage();
  return storage == Storage::kInt16 || storage == Storage::kInt32 || storage == Storage::kInt64;
}

// One or two integers become one wider one. Turning over all its bits reverses an integer's order.
Vector joined_integers(std::span<const Vector> keys, std::span<const Direction> directions, size_t size) {
  Vector joined(Type::numeric(Type::kMaxPrecision, 0), size);
  auto* __restrict values = joined.mutable_data<UInt128>();
  std::fill_n(values, size, 0);
  for (size_t i = 0; i < keys.size(); ++i) {
    // The first part's sign is the whole's, and the second must compare as unsigned.
    const uint64_t flipped = (directions[i].descending ? UINT64_MAX : 0) ^ uint64_t { i } << 63;
    visit_storage(keys[i].type(), [&]<typename T>() {
      if constexpr (std::is_integral_v<T>) {
        const T* parts = keys[i].data<T>();
        for (size_t row = 0; row < size; ++row)
          values[row] |= UInt128{static_cast<uint64_t>(parts[row]) ^ flipped} << (i == 0 ? 64 : 0);
      }
    });
  }
  return joined;
}

}  // namespace

KeyedBatch::KeyedBatch(Batch given, std::span<const Direction> directions)
    : batch(std::move(given)), rows(all_rows(batch.size).begin(), all_rows(batch.size).end()), states(batch.size) {
  const std::span<const Vector> keys = std::span(batch.columns).first(directions.size());
  for (const Vector& column : keys) {
    if (column.nulls() != nullptr) std::erase_if(rows, [&](uint32_t row) { return column.is_null(row); });
  }
  if (keys.size() == 1 && !directions[0].descending) {
    key = keys_of(keys[0]);
  } else if (keys.size() <= 2 && std::ranges::all_of(keys, is_stored_as_integer)) {
    key = joined_integers(keys, directions, batch.size);
  } else {
    key = make_sort_keys(keys, directions, batch.size);
  }
}

void PairFinder::start(KeyedBatch& master, const KeyedBatch& detail) {
  master_ = &master;
  detail_ = &detail;
  run_at_ = 0;
  visit_storage(master.key.type(), [&]<typename T>() { skip_unmatched_start<T>(); });
}

bool PairFinder::find(Pairs& pairs) {
  return visit_storage(master_->key.type(), [&]<typename T>() {
    if (!is_plain_) return find_among_runs<T>(pairs);
    find_among_unique<T>(pairs);
    return true;
  });
}

template <typename T>
void PairFinder::skip_unmatched_start() {
  const auto rows_before = [](const KeyedBatch& side, const KeyedBatch& other) {
    const T& first = other.key.data<T>()[other.rows[0]];
    const auto is_before = [&](uint32_t row) { return sql_less(side.key.data<T>()[row], first); };
    return std::ranges::partition_point(side.rows, is_before) - side.rows.begin();
  };
  master_at_ = rows_before(*master_, *detail_);
  detail_at_ = rows_before(*detail_, *master_);
  is_plain_ = master_->rows.size() == master_->batch.size && detail_->rows.size() == detail_->batch.size;
  const T* keys = master_->key.data<T>();
  size_t repeats = 0;
  for (size_t row = master_at_ + 1, end = is_plain_ ? master_->batch.size : 0; row < end; ++row)
    repeats += sql_equal(keys[row - 1], keys[row]) ? 1 : 0;
  is_plain_ &= repeats == 0;
}

// Which side moves on is as likely as not, so this has no branch. A detail row has one pair at most, so all fit.
template <typename T>
void PairFinder::find_among_unique(Pairs& pairs) {
  const T* master_keys = master_->key.data<T>();
  const T* detail_keys = detail_->key.data<T>();
  const size_t master_size = master_->batch.size;
  const size_t detail_size = detail_->batch.size;
  std::array<MasterRef, kBatchRows> masters;
  std::array<uint32_t, kBatchRows> matched;
  size_t count = 0;
  uint8_t* states = master_->states.data();
  for (size_t m = master_at_, d = detail_at_; m < master_size && d < detail_size;) {
    const size_t is_behind = sql_less(master_keys[m], detail_keys[d]);
    masters[d] = states + m;
    matched[count] = static_cast<uint32_t>(d);
    count += sql_equal(master_keys[m], detail_keys[d]);
    m += is_behind;
    d += 1 - is_behind;
  }
  detail_at_ = detail_size;
  pairs.assign({matched.data(), count}, masters.data());
}

template <typename T>
bool PairFinder::find_among_runs(Pairs& pairs) {
  const T* master_keys = master_->key.data<T>();
  const T* detail_keys = detail_->key.data<T>();
  const Rows master = master_->rows;
  const Rows detail = detail_->rows;
  uint8_t* states = master_->states.data();
  size_t m = master_at_;
  size_t d = detail_at_;
  size_t run = run_at_;
  for (; d < detail.size() && m < master.size(); ++d, run = 0) {
    const T& key = detail_keys[detail[d]];
    while (m < master.size() && sql_less(master_keys[master[m]], key)) ++m;
    for (; m + run < master.size() && sql_equal(master_keys[master[m + run]], key); ++run) {
      if (pairs.room() == 0) {
        std::tie(master_at_, detail_at_, run_at_) = std::tuple(m, d, run);
        return false;
      }
      pairs.add(detail[d], states + master[m + run]);
    }
  }
  detail_at_ = detail.size();
  return true;
}

}  // namespace tenon::exec
