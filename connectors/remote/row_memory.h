// The memory in which a client library holds a row as it arrives, before Tenon has a copy.
#pragma once

#include "core/error.h"
#include "core/memory.h"

namespace tenon::connectors::remote {

// A connection whose library has held a longer row keeps that much memory.
inline constexpr size_t kLongestUsualRow = kMegabyte;

// The most that a library may be left to take for one value, under the limit of the calling thread's statement.
[[nodiscard]] size_t longest_value();
[[nodiscard]] Error value_too_long();

}  // namespace tenon::connectors::remote
