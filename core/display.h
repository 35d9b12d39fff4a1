// Text as a terminal shows it.
#pragma once

#include <string>

namespace tenon {

// In columns. A byte that is not UTF-8 takes one.
[[nodiscard]] size_t display_width(std::string_view text);
// Writes control characters other than the line feed as escapes, so that data cannot steer the terminal.
[[nodiscard]] std::string printable(std::string_view text);

}  // namespace tenon
