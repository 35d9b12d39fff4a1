#include "source/value_range.h"

#include <cmath>

#include "core/vectorised.h"
#include "types/key.h"
#include "vector/sort_key.h"

namespace tenon::connectors {
namespace {

template <typename T>
std::pair<T, T> extremes_of(const T* values, size_t count) {
  T least = values[0];
  T greatest = values[0];
  for (size_t i = 0; i < count; ++i) {
    least = std::min(least, values[i]);
    greatest = std::max(greatest, values[i]);
  }
  return {least, greatest};
}

std::optional<double> width_of_range(const ColumnSummary& summary) {
  if (!summary.least || !summary.greatest ||
      !(summary.least->type().is_integer() || summary.least->type().id == TypeId::kDate))
    return std::nullopt;
  return visit_storage(summary.least->type(), [&]<typename T>() -> std::optional<double> {
    if constexpr (std::is_integral_v<T>)
      return static_cast<double>(summary.greatest->get<T>()) - static_cast<double>(summary.least->get<T>()) + 1;
    return std::nullopt;
  });
}

}  // namespace

bool comes_before(const Value& a, const Value& b) {
  if (a.type().has_key()) return compare_stored(a.type(), a.stored(), b.stored()) < 0;
  return visit_storage(a.type(), [&]<typename T>() { return sql_less(a.get<T>(), b.get<T>()); });
}

std::optional<std::pair<Value, Value>> bounds_of(const Vector& values) {
  const Vector keys = keys_of(values);
  return visit_storage(keys.type(), [&]<typename T>() -> std::optional<std::pair<Value, Value>> {
    const T* all = keys.data<T>();
    if constexpr (std::is_integral_v<T>) {
      if (keys.nulls() == nullptr && keys.size() > 0 && !values.type().has_key()) {
        const auto [low, high] = vectorised<extremes_of<T>>(all, keys.size());
        return std::pair(Value::of(values.type(), low), Value::of(values.type(), high));
      }
    }
    const T* least = nullptr;
    const T* greatest = nullptr;
    for (size_t row = 0; row < keys.size(); ++row) {
      const T* key = all + row;
      if (keys.is_null(row)) continue;
      if (least == nullptr || sql_less(*key, *least)) least = key;
      if (greatest == nullptr || sql_less(*greatest, *key)) greatest = key;
    }
    if (least == nullptr) return std::nullopt;
    return std::pair(values.value(least - all), values.value(greatest - all));
  });
}

bool fills_range(const ColumnSummary& summary, double rows) {
  constexpr double kRowsForEveryValue = 16;
  const std::optional<double> range = width_of_range(summary);
  return range && (*range * kRowsForEveryValue <= rows || *range == rows);
}

DistinctBounds narrowed(DistinctBounds bounds, const ColumnSummary& summary, double rows) {
  bounds.most = std::min(bounds.most, width_of_range(summary).value_or(rows));
  bounds.least = summary.is_clustered || fills_range(summary, rows) ? bounds.most : std::min(bounds.least, bounds.most);
  return bounds;
}

ValueRange ValueRange::of(const Value& only) {
  return only.is_null() ? ValueRange{.may_have_values = false} : ValueRange{only, only, false};
}

bool ValueRange::may_pass(const Filter& filter) const {
  if (filter.comparison == Comparison::kIsNull) return may_have_nulls;
  if (!may_have_values) return false;
  const auto is_nan = [](const Value& value) {
    return value.type().id == TypeId::kReal ? std::isnan(value.get<float>()) : std::isnan(value.get<double>());
  };
  const auto may_hold = [&](const Value& value) {
    return (may_have_nan && is_nan(value)) ||
           (!(least && comes_before(value, *least)) && !(greatest && comes_before(*greatest, value)));
  };
  switch (filter.comparison) {
    case Comparison::kEqual: return may_hold(filter.value);
    case Comparison::kLess: return !least || comes_before(*least, filter.value);
    case Comparison::kLessEqual: return !least || !comes_before(filter.value, *least);
    case Comparison::kGreater: return may_have_nan || !greatest || comes_before(filter.value, *greatest);
    case Comparison::kGreaterEqual: return may_have_nan || !greatest || !comes_before(*greatest, filter.value);
    case Comparison::kIn: {
      if (!filter.is_sorted || may_have_nan || !least) return std::ranges::any_of(filter.values, may_hold);
      const auto first = std::ranges::lower_bound(filter.values, *least, comes_before);
      return first != filter.values.end() && may_hold(*first);
    }
    default: return true;
  }
}

bool ValueRange::may_pass(const Cutoff& cutoff) const {
  const std::optional<Cutoff::Bound> bound = cutoff.bound();
  if (!bound || (cutoff.keeps_nulls && may_have_nulls)) return true;
  const Comparison up = bound->is_wanted ? Comparison::kGreaterEqual : Comparison::kGreater;
  const Comparison down = bound->is_wanted ? Comparison::kLessEqual : Comparison::kLess;
  return may_pass(Filter{cutoff.column, cutoff.descending ? up : down, bound->value});
}

ColumnSummary combined(const ColumnSummary& first, const ColumnSummary& second) {
  ColumnSummary both = first;
  both.is_exact &= second.is_exact;
  both.nulls = first.nulls && second.nulls ? std::optional(*first.nulls + *second.nulls) : std::nullopt;
  if (!second.least || !second.greatest) {
    if (!second.is_exact) both.least = both.greatest = std::nullopt;
  } else if (first.least && first.greatest) {
    both.is_clustered = !comes_before(*second.least, *first.greatest) || !comes_before(*first.least, *second.greatest);
    both.least = std::min(*first.least, *second.least, comes_before);
    both.greatest = std::max(*first.greatest, *second.greatest, comes_before);
  } else if (first.is_exact) {
    std::tie(both.least, both.greatest) = std::pair(second.least, second.greatest);
  }
  return both;
}

}  // namespace tenon::connectors
