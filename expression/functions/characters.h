// Code points and letter case. Every text is valid UTF-8.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "types/patterns/regex_syntax.h"
#include "types/strings/characters.h"

namespace tenon::expression {

// Of the first character; 0 if there is none.
[[nodiscard]] int32_t code_point_of(std::string_view text);
void append_code_point(std::string& out, int32_t code_point);

// Each maps one character to one, by Unicode's simple rules.
[[nodiscard]] std::string to_lower(std::string_view text);
[[nodiscard]] std::string to_upper(std::string_view text);
[[nodiscard]] std::string capitalize_words(std::string_view text);

// Throws 54000 if a value cannot be this long.
void check_text_size(uint64_t bytes);

}  // namespace tenon::expression
