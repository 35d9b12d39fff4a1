// JSON's quoted strings.
#pragma once

#include "types/operations.h"

namespace tenon {

// Throws 22P02.
[[noreturn]] void refuse_json(std::string_view why);

void append_json_string(std::string& out, std::string_view text);
// Throws 22P02 unless `token` is one string. As in PostgreSQL's json, any four digits may follow \u.
void check_json_string(std::string_view token);
// The text of a checked token, which lies in the token or in `scratch`. Throws for an escape that is no character.
[[nodiscard]] std::string_view unquoted_json(std::string_view token, std::string& scratch);

// Removes from `least` to `most` hexadecimal digits from the front of `text`. Nothing if there are fewer.
[[nodiscard]] std::optional<char32_t> take_hex(std::string_view& text, size_t least, size_t most);
[[nodiscard]] constexpr bool is_high_surrogate(char32_t code) { return code >> 10 == 0xD800 >> 10; }
// Appends the character of an escape, or of two if the first is a high surrogate. Throws 22P02, or 22P05 for 0.
void append_escaped_character(std::string& out, char32_t first, std::optional<char32_t> second);

}  // namespace tenon
