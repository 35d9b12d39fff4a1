// How names are matched, suggested and quoted.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tenon {

[[nodiscard]] std::string ascii_lower(std::string_view text);
// Unicode case folding.
[[nodiscard]] std::string fold_case(std::string_view text);
[[nodiscard]] bool equal_ignoring_case(std::string_view a, std::string_view b);
// The candidate that `name` is most likely a misspelling of.
[[nodiscard]] std::optional<std::string> nearest_name(std::string_view name, std::span<const std::string> candidates);
// `text` between two `quote`s, with those inside it doubled.
[[nodiscard]] std::string enquote(std::string_view text, char quote);
// As a name in SQL, in double quotes if it needs them.
[[nodiscard]] std::string quote_name(std::string_view name);
// Takes names with dots between them from the start of `text`, as SQL reads them. Nothing if one is malformed.
[[nodiscard]] std::optional<std::vector<std::string>> take_dotted_names(std::string_view& text);

}  // namespace tenon
