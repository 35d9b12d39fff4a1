// What similarity and levenshtein see of a text. Each list of trigrams is in order, and has each once.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tenon::expression {

// Those of each word in lower case, with two blanks before it and one after.
[[nodiscard]] std::vector<uint64_t> word_trigrams(std::string_view text);
// Throws for a text that is too long for levenshtein.
[[nodiscard]] std::u32string edited_characters(std::string_view text);
// Those of the whole text, with two marks at each end. One edit takes at most three of them away.
[[nodiscard]] std::vector<uint64_t> edit_trigrams(std::string_view text);

}  // namespace tenon::expression
