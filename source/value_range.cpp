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
    case Comparison::kIn: return std::any_of(filter.values.begin(), filter.values.end(), may_hold);
    default: return true;
  }
}

}  // namespace tenon::connectors
