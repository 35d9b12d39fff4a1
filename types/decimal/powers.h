// Roots, powers and logarithms of plain numerics, with PostgreSQL 15's scales and errors.
#pragma once

#include "types/decimal/decimal.h"

namespace tenon::decimal {

[[nodiscard]] Decimal square_root(const Decimal& value);
// Of a finite value that is not negative.
[[nodiscard]] Decimal square_root_to(const Decimal& value, int scale);
[[nodiscard]] Decimal exponential(const Decimal& value);
[[nodiscard]] Decimal natural_logarithm(const Decimal& value);
[[nodiscard]] Decimal logarithm(const Decimal& base, const Decimal& value);
[[nodiscard]] Decimal power(const Decimal& base, const Decimal& exponent);

// For a result whose first digit is about so many places before the point.
[[nodiscard]] int chosen_scale(double places, int operand_scale);

// These throw for arguments that have no result, whatever their type.
void check_root_argument(int sign);
void check_logarithm_argument(int sign);
void check_power_arguments(int base_sign, int exponent_sign, bool is_exponent_whole);

}  // namespace tenon::decimal
