#pragma once

#include "vector/vector.h"

namespace tenon {

// The positions of the bytes that are 1. Each is 0 or 1.
[[nodiscard]] Selection rows_flagged(std::span<const uint8_t> flags);

}  // namespace tenon
