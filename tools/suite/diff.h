#pragma once

#include <span>
#include <string>

namespace tenon::tools {

// The lines that differ, with a few around them: `-` marks those only expected, and `+` those only found.
[[nodiscard]] std::string diff(std::span<const std::string> expected, std::span<const std::string> actual,
                               std::string_view heading = "--- expected\n+++ actual");

}  // namespace tenon::tools
