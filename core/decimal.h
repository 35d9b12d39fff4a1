// Arithmetic on NUMERIC's scaled integers.
#pragma once

#include <array>

#include "core/type.h"

namespace tenon {

inline constexpr auto kPowersOfTen = [] {
  std::array<Int128, Type::kMaxPrecision + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

[[nodiscard]] inline bool fits_precision(Int128 scaled, int precision) {
  return scaled < kPowersOfTen[precision] && scaled > -kPowersOfTen[precision];
}

// SQLSTATE 22003.
[[noreturn]] void throw_numeric_overflow();

// Each rounds half away from zero, keeps its intermediate result whole, and throws past 38 digits.
[[nodiscard]] Int128 rescale(Int128 scaled, int from_scale, int to_scale);
// a * b / 10^dropped_digits
[[nodiscard]] Int128 multiply_scaled(Int128 a, Int128 b, int dropped_digits);
// a * 10^added_digits / b, where b is not 0 and added_digits is from -38 to 76
[[nodiscard]] Int128 divide_scaled(Int128 a, Int128 b, int added_digits);

// The nearest double.
[[nodiscard]] double scaled_to_double(Int128 scaled, int scale);

}  // namespace tenon
