#pragma once

#include <optional>
#include <span>
#include <string>

#include "types/operations.h"

namespace tenon {

// Follows keys down through the objects of valid JSON text, in one pass. Of two equal keys the later one counts.
// Returns false for a text with a backslash, whose strings must be read with more care.
[[nodiscard]] bool find_plain_field(std::string_view json, std::span<const std::string> keys, Item& found);

}  // namespace tenon
