// The plain numerics of up to 38 digits and decimals, which most quotients are. They too need no library.
#pragma once

#include "types/decimal/small.h"

namespace tenon {

struct WideDecimal {
  Int128 scaled = 0;
  int scale = 0;

  // Nothing for any other plain numeric.
  [[nodiscard]] static std::optional<WideDecimal> of(Stored stored);
  void store(std::string& out) const;

  // Each gives what Decimal does, or nothing where that has too many digits or is an error.
  [[nodiscard]] std::optional<WideDecimal> plus(WideDecimal other) const;
  [[nodiscard]] std::optional<WideDecimal> times(WideDecimal other) const;
  [[nodiscard]] std::optional<WideDecimal> over(WideDecimal divisor) const;
  [[nodiscard]] std::optional<WideDecimal> rounded(int to_scale) const;
  [[nodiscard]] std::optional<WideDecimal> square_root(int to_scale) const;

  // As Decimal's.
  [[nodiscard]] std::pair<int, int> leading_group() const;
};

// The scale of a quotient. Each operand is told by its first digit in base 10,000 and that digit's power of 10,000.
[[nodiscard]] int quotient_scale(std::pair<int, int> dividend, std::pair<int, int> divisor, int operand_scale);

}  // namespace tenon
