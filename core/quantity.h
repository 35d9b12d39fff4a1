// A number with a unit, as in the settings '256MB' and '1.5 s'.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace tenon {

struct Unit {
  std::string_view name;
  uint64_t factor;
};

// `units` starts with the unit of a bare number, whose factor is 1, and rises. Names match in any letter case.
// Nothing for text of another form, an unknown unit, or a result of 2^62 or more.
[[nodiscard]] std::optional<uint64_t> parse_quantity(std::string_view text, std::span<const Unit> units);
// In the largest unit that loses nothing.
[[nodiscard]] std::string format_quantity(uint64_t amount, std::span<const Unit> units);

}  // namespace tenon
