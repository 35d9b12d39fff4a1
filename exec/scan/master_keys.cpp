#include "exec/scan/master_keys.h"

#include "plan/rising.h"
#include "source/value_range.h"
#include "vector/cast.h"
#include "vector/sort_key.h"

namespace tenon::exec {
namespace {

using connectors::Comparison;

// The key is the column, widened. Rounding back lets no match out of a list or a range, and a value that is out of the
// column's range matches nothing.
std::optional<Value> nearest_value(const Value& key, Type column) {
  try {
    return column.is_string() ? Value::text(key.string(), column) : cast(key, column);
  } catch (const Error&) {
    return std::nullopt;
  }
}

constexpr size_t kMostListedBytes = 416 * kKilobyte;

bool can_be_listed(const Vector& values) {
  return values.size() <= connectors::kMostListedValues && values.byte_size() <= kMostListedBytes;
}

// In order, and without NULL.
Vector distinct_values(const Vector& values) {
  const Vector keys = keys_of(values);
  Selection rows;
  for (uint32_t row = 0; row < keys.size(); ++row) {
    if (!keys.is_null(row)) rows.push_back(row);
  }
  visit_storage(keys.type(), [&]<typename T>() {
    const auto key = [data = keys.data<T>()](uint32_t row) -> const T& { return data[row]; };
    const auto less = [](const T& a, const T& b) { return sql_less(a, b); };
    if (!std::ranges::is_sorted(rows, less, key)) std::ranges::sort(rows, less, key);
    rows.erase(std::ranges::unique(
                   rows, [](const T& a, const T& b) { return sql_equal(a, b); }, key)
                   .begin(),
               rows.end());
  });
  return values.take(rows);
}

}  // namespace

void MasterKeys::add(const Batch& batch) {
  constexpr size_t kMostRowsToList = 20 * connectors::kMostListedValues;
  const Vector& keys = batch.columns[position_];
  const std::optional<std::pair<Value, Value>> own = connectors::bounds_of(keys);
  const std::scoped_lock lock(mutex_);
  is_open_ |=
      filter_.master_is_open && keys.nulls() != nullptr && std::count(keys.nulls(), keys.nulls() + batch.size, 1) > 0;
  if (!own) return;
  if (!bounds_) bounds_ = own;
  if (connectors::comes_before(own->first, bounds_->first)) bounds_->first = own->first;
  if (connectors::comes_before(bounds_->second, own->second)) bounds_->second = own->second;
  if (!is_listed_) return;
  listed_bytes_ += listed_.emplace_back(keys.compacted()).byte_size();
  listed_rows_ += batch.size;
  if (listed_rows_ > 2 * connectors::kMostListedValues || listed_bytes_ > 2 * kMostListedBytes) {
    listed_ = {distinct_values(Vector::concatenate(keys.type(), listed_)).compacted()};
    std::tie(listed_rows_, listed_bytes_) = std::pair(listed_[0].size(), listed_[0].byte_size());
    is_listed_ = can_be_listed(listed_[0]);
  }
  is_listed_ &= (rows_ += batch.size) <= kMostRowsToList;
  if (!is_listed_) listed_.clear();
}

std::optional<std::vector<connectors::Filter>> MasterKeys::filters(const connectors::Table& table,
                                                                   size_t column) const {
  if (is_open_) return std::vector<connectors::Filter>();
  if (!bounds_) return std::nullopt;
  const Type type = table.describe().columns[column].type;
  const Vector listed = is_listed_ ? distinct_values(Vector::concatenate(listed_[0].type(), listed_)) : Vector();
  if (is_listed_ && can_be_listed(listed)) {
    connectors::Filter list{column, Comparison::kIn};
    for (size_t row = 0; row < listed.size(); ++row) {
      std::optional<Value> value = listed.type() == type ? listed.value(row) : nearest_value(listed.value(row), type);
      if (value) list.values.push_back(*std::move(value));
    }
    if (list.values.empty()) return std::nullopt;
    list.is_sorted = listed.type() == type || std::ranges::is_sorted(list.values, connectors::comes_before);
    if (table.support(list) != connectors::Support::kNone) return std::vector{std::move(list)};
  }
  std::vector<connectors::Filter> range;
  const auto add = [&](const plan::Bound& given) {
    const std::optional<plan::Bound> bound = plan::bound_on_column(filter_.detail, given);
    const std::optional<Value> value = bound ? nearest_value(bound->limit, type) : std::nullopt;
    if (value && table.support({column, bound->comparison, *value}) != connectors::Support::kNone)
      range.push_back({column, bound->comparison, *value});
  };
  if (filter_.test != plan::KeyFilter::Test::kAtMost) add({Comparison::kGreaterEqual, bounds_->first});
  if (filter_.test != plan::KeyFilter::Test::kAtLeast) add({Comparison::kLessEqual, bounds_->second});
  return range;
}

}  // namespace tenon::exec
