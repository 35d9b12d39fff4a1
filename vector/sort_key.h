#pragma once

#include <span>

#include "vector/vector.h"

namespace tenon {

struct Direction {
  bool descending = false;
  bool nulls_first = false;

  bool operator==(const Direction&) const = default;
};

// Values whose storage compares as SQL compares `values`: those themselves, or their keys if their type has such.
[[nodiscard]] Vector keys_of(const Vector& values);

// One bytea a row, whose byte order is the rows' order. Rows that tie get the same bytes, and no key is the start of
// another.
[[nodiscard]] Vector make_sort_keys(std::span<const Vector> columns, std::span<const Direction> directions,
                                    size_t size);

// Below, at or above 0 as non-NULL row `i` of `a` comes before, with or after row `j` of `b`, which has its type.
[[nodiscard]] int compare_values(const Vector& a, size_t i, const Vector& b, size_t j);

}  // namespace tenon
