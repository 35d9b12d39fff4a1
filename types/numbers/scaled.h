// Arithmetic on NUMERIC's scaled integers.
#pragma once

#include <array>

#include "core/parse.h"
#include "types/operations.h"

namespace tenon {

inline constexpr auto kPowersOfTen = [] {
  std::array<Int128, Type::kMaxPrecision + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

[[nodiscard]] inline bool fits_precision(Int128 scaled, int precision) {
  return scaled < kPowersOfTen[precision] && scaled > -kPowersOfTen[precision];
}

// Of any integer type too.
[[nodiscard]] inline Int128 load_scaled(Stored value) {
  return visit_width(value.size(), [&]<typename T>() -> Int128 { return load_stored<std::make_signed_t<T>>(value); });
}
inline void append_scaled(std::string& out, const Type& type, Int128 scaled) {
  out.append(reinterpret_cast<const char*>(&scaled), type.width());
}

// SQLSTATE 22003. The second is for an integer or a NUMERIC of that type.
[[noreturn]] void throw_numeric_overflow();
[[noreturn]] void throw_out_of_range(const Type& type);

// Both round half away from zero, and the second throws past 38 digits.
[[nodiscard]] Int128 divide_rounding(Int128 dividend, Int128 divisor);
[[nodiscard]] Int128 rescale(Int128 scaled, int from_scale, int to_scale);

// Rounds half away from zero to the scale of `type`.
[[nodiscard]] Parsed parse_numeric(std::string_view text, const Type& type, Int128& scaled);
void append_numeric(std::string& out, Int128 scaled, int scale);

// The nearest double.
[[nodiscard]] double scaled_to_double(Int128 scaled, int scale);

}  // namespace tenon
