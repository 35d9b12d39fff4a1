// PostgreSQL's binary form of a NUMERIC: digits in base 10,000, of which the first counts 10,000 ^ weight.
#pragma once

#include "types/binary.h"

namespace tenon {

void append_numeric_groups(std::string& out, Int128 scaled, int scale);
// `text` is a NUMERIC as it is printed.
void append_numeric_groups(std::string& out, std::string_view text);

class NumericGroups {
 public:
  explicit NumericGroups(BinaryInput& input);

  [[nodiscard]] bool is_finite() const;
  [[nodiscard]] int scale() const { return scale_; }
  // The value times 10 ^ scale. Nothing unless that is whole and has at most 38 digits.
  [[nodiscard]] std::optional<Int128> scaled(int scale) const;
  [[nodiscard]] std::string text() const;

 private:
  uint16_t count_;
  int16_t weight_;
  uint16_t sign_;
  uint16_t scale_;
  std::string_view groups_;
};

}  // namespace tenon
