#include "exec/scan/master_keys.h"

#include "plan/rising.h"
#include "source/value_range.h"
#include "vector/cast.h"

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

}  // namespace

void MasterKeys::add(const Batch& batch) {
  constexpr size_t kMostRowsToList = 20 * connectors::kMostListedValues;
  constexpr size_t kMostListedBytes = 256 * kKilobyte;
  const Vector& keys = batch.columns[position_];
  const std::optional<std::pair<Value, Value>> own = connectors::bounds_of(keys);
  const std::scoped_lock lock(mutex_);
  is_open_ |=
      filter_.master_is_open && keys.nulls() != nullptr && std::count(keys.nulls(), keys.nulls() + batch.size, 1) > 0;
  if (!own) return;
  if (!bounds_) bounds_ = own;
  if (connectors::comes_before(own->first, bounds_->first)) bounds_->first = own->first;
  if (connectors::comes_before(bounds_->second, own->second)) bounds_->second = own->second;
  const bool is_text = keys.type().storage() == Storage::kText;
  const size_t width = keys.type().width();
  for (size_t row = 0; row < batch.size && is_listed_; ++row) {
    if (keys.is_null(row)) continue;
    const std::string bytes(is_text ? keys.data<Text>()[row].view()
                                    : std::string_view(keys.data<char>() + row * width, width));
    if (!listed_.contains(bytes)) listed_bytes_ += listed_.emplace(bytes, keys.value(row)).first->first.size();
    is_listed_ = ++rows_ <= kMostRowsToList && listed_.size() <= connectors::kMostListedValues &&
                 listed_bytes_ <= kMostListedBytes;
  }
  if (!is_listed_) listed_.clear();
}

std::optional<std::vector<connectors::Filter>> MasterKeys::filters(const connectors::Table& table,
                                                                   size_t column) const {
  if (is_open_) return std::vector<connectors::Filter>();
  if (!bounds_) return std::nullopt;
  const Type type = table.describe().columns[column].type;
  connectors::Filter list{column, Comparison::kIn};
  for (const auto& [bytes, key] : listed_) {
    if (std::optional<Value> value = nearest_value(key, type)) list.values.push_back(*std::move(value));
  }
  std::sort(list.values.begin(), list.values.end(), connectors::comes_before);
  if (is_listed_ && list.values.empty()) return std::nullopt;
  if (is_listed_ && table.support(list) != connectors::Support::kNone) return std::vector{list};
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
