// Arithmetic on intervals. Each function throws 22008 on overflow.
#pragma once

#include "types/type.h"

namespace tenon::expression {

inline constexpr int kDaysInMonth = 30;

[[nodiscard]] Interval negate(Interval a);
[[nodiscard]] Interval add(Interval a, Interval b);
[[nodiscard]] Interval subtract(Interval a, Interval b);
[[nodiscard]] Interval multiply(Interval a, double factor);
[[nodiscard]] Interval divide(Interval a, double divisor);

}  // namespace tenon::expression
