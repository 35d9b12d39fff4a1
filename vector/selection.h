#pragma once

#include "vector/vector.h"

namespace tenon {

// The positions of the bytes that are 1. Each is 0 or 1.
[[nodiscard]] Selection rows_flagged(std::span<const uint8_t> flags);

// A batch's NULL flags, or zeros where it has none. A vectorised loop that tests for a null pointer still loads from
// it, under a mask, which some processors do very slowly.
[[nodiscard]] inline const uint8_t* null_flags(const Vector& values) {
  static constexpr std::array<uint8_t, kBatchRows> kNone{};
  return values.nulls() != nullptr ? values.nulls() : kNone.data();
}

}  // namespace tenon
