#include "source/value_range.h"

#include <cmath>

#include "types/key.h"
#include "vector/sort_key.h"

namespace tenon::connectors {

bool comes_before(const Value& a, const Value& b) {
  if (a.type().has_key()) return compare_stored(a.type(), a.stored(), b.stored()) < 0;
  return visit_storage(a.type(), [&]<typename T>() { return sql_less(a.get<T>(), b.get<T>()); });
}

std::optional<std::pair<Value, Value>> bounds_of(const Vector& values) {
  const Vector keys = keys_of(values);
  return visit_storage(keys.type(), [&]<typename T>() -> std::optional<std::pair<Value, Value>> {
    const T* least = nullptr;
    const T* greatest = nullptr;
    for (size_t row = 0; row < keys.size(); ++row) {
      const T* key = keys.data<T>() + row;
      if (keys.is_null(row)) continue;
      if (least == nullptr || sql_less(*key, *least)) least = key;
      if (greatest == nullptr || sql_less(*greatest, *key)) greatest = key;
    }
    if (least == nullptr) return std::nullopt;
    return std::pair(values.value(least - keys.data<T>()), values.value(greatest - keys.data<T>()));
  });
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
