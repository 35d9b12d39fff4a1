// The same results as those of powers.h, for the usual arguments, from the processor's own arithmetic.
// Each gives nothing where it cannot be sure of every digit, or where the result is an error.
#pragma once

#include "types/decimal/wide.h"

namespace tenon::decimal {

[[nodiscard]] std::optional<WideDecimal> quick_square_root(WideDecimal value);
[[nodiscard]] std::optional<WideDecimal> quick_exponential(WideDecimal value);
[[nodiscard]] std::optional<WideDecimal> quick_natural_logarithm(WideDecimal value);
[[nodiscard]] std::optional<WideDecimal> quick_logarithm(WideDecimal base, WideDecimal value);
[[nodiscard]] std::optional<WideDecimal> quick_power(WideDecimal base, WideDecimal exponent);

}  // namespace tenon::decimal
