// The result types of NUMERIC arithmetic.
#pragma once

#include <algorithm>

#include "expression/function.h"

namespace tenon::expression {

[[nodiscard]] inline Type widest_numeric(int scale) { return Type::numeric(Type::kMaxPrecision, scale); }

// The type of a quotient or an average: 16 decimals, or fewer where the dividend's whole digits need the room.
// Sums and long products have a precision of 38 whatever their values, so that precision counts as unknown.
[[nodiscard]] inline Type quotient_type(Type dividend) {
  constexpr int kFewestDecimals = 6;
  const int room = Type::kMaxPrecision - (dividend.precision - dividend.scale);
  const bool known = dividend.precision < Type::kMaxPrecision;
  return widest_numeric(
      std::max<int>(dividend.scale, known ? std::clamp(room, kFewestDecimals, kDefaultScale) : kDefaultScale));
}

}  // namespace tenon::expression
