// A number on its way between a SQL type and a C type, in either direction.
#pragma once

#include "types/type.h"

namespace tenon::odbc {

// Exact unless `approximate` is set.
struct Number {
  Int128 scaled = 0;
  int scale = 0;
  std::optional<double> approximate;

  // Throws 22018, or 22003 past a double's range.
  [[nodiscard]] static Number of_text(std::string_view text);

  [[nodiscard]] bool is_negative() const { return scaled < 0 || approximate.value_or(0) < 0; }
  [[nodiscard]] double to_double() const;
  // The number times 10^`to_scale`, cut towards zero. False if that lost anything; throws 22003.
  bool truncate(int to_scale, Int128& result) const;
};

// SQLSTATE 22003.
[[noreturn]] void throw_out_of_range();

}  // namespace tenon::odbc
