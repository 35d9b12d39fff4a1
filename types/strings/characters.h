// Text by characters rather than bytes. Every text is valid UTF-8.
#pragma once

#include "core/parse.h"

namespace tenon {

[[nodiscard]] constexpr bool is_continuation(char byte) { return (byte & 0xc0) == 0x80; }

[[nodiscard]] inline int32_t character_count(std::string_view text) {
  constexpr size_t kStep = size_t{1} << 20;
  int32_t count = 0;
  for (; !text.empty(); text.remove_prefix(std::min(kStep, text.size()))) {
    for (const char byte : text.substr(0, kStep)) count += is_continuation(byte) ? 0 : 1;
    if (text.size() > kStep) count_work(kStep);
  }
  return count;
}

// The bytes of the first `count` characters, or of all if there are fewer.
[[nodiscard]] inline size_t prefix_size(std::string_view text, int64_t count) {
  size_t size = 0;
  for (; count > 0 && size < text.size(); count_turn(--count)) {
    ++size;
    while (size < text.size() && is_continuation(text[size])) ++size;
  }
  return size;
}

// Removes the first character, and returns it.
inline std::string_view take_character(std::string_view& text) {
  count_work();
  const std::string_view character = text.substr(0, prefix_size(text, 1));
  text.remove_prefix(character.size());
  return character;
}

}  // namespace tenon
