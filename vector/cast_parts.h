// What the files behind cast.h share.
#pragma once

#include "core/interrupts.h"
#include "vector/cast.h"

namespace tenon::cast_parts {

// Between any two types of numbers.
[[nodiscard]] Vector between_numbers(const Vector& input, Type to);
// Between a plain numeric and another number. Nothing unless every value is a SmallDecimal.
[[nodiscard]] std::optional<Vector> with_small_decimals(const Vector& input, const Type& to);
// From any type.
[[nodiscard]] Vector to_string(const Vector& input, Type to, const CastOptions& options);

// Applies `convert` to each row that is not NULL. `result` has the input's size.
template <typename From, typename To, typename Convert>
void convert_rows(const Vector& input, Vector& result, Convert convert) {
  const From* from = input.data<From>();
  To* __restrict to = result.mutable_data<To>();
  const size_t size = input.size();
  const auto convert_row = [&](size_t row) {
    if constexpr (std::is_same_v<From, Text>) count_work(from[row].size());
    return static_cast<To>(convert(from[row]));
  };
  if (const uint8_t* nulls = input.nulls()) {
    for (size_t row = 0; row < size; ++row) to[row] = nulls[row] != 0 ? To{} : convert_row(row);
    result.add_nulls_of(input);
  } else {
    for (size_t row = 0; row < size; ++row) to[row] = convert_row(row);
  }
}

template <typename From, typename To, typename Convert>
[[nodiscard]] Vector converted(const Vector& input, Type type, Convert convert) {
  Vector result(type, input.size());
  convert_rows<From, To>(input, result, convert);
  return result;
}

}  // namespace tenon::cast_parts
