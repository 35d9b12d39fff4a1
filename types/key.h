// Keys: bytes that compare as SQL compares the values.
//
// Equal values have equal keys though their stored bytes may differ, as those of 1.0 and 1.00 do. No key is the start
// of another, so keys can follow each other.
#pragma once

#include <cmath>

#include "types/binary.h"

namespace tenon {

// The bytes 0 and 1 of a text, which its key must escape.
[[nodiscard]] size_t count_escapes(std::string_view text);

// Of a value that compares as its storage does. It takes sizeof(T) bytes, or for a text its size, its escapes and one.
template <typename T>
char* write_key(char* out, const T& value) {
  if constexpr (std::is_same_v<T, Text>) {
    // A zero ends the text, so the bytes 0 and 1 are written as 1,1 and 1,2.
    const bool is_plain = count_escapes(value.view()) == 0;
    if (is_plain) out = std::copy_n(value.data(), value.size(), out);
    for (const char byte : is_plain ? std::string_view() : value.view()) {
      const bool escaped = static_cast<unsigned char>(byte) <= 1;
      if (escaped) *out++ = 1;
      *out++ = escaped ? static_cast<char>(byte + 1) : byte;
    }
    *out = 0;
    return out + 1;
  } else if constexpr (std::is_same_v<T, Interval>) {
    return write_key(out, value.span());
  } else if constexpr (std::is_floating_point_v<T>) {
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    constexpr Bits kSign = Bits{1} << (8 * sizeof(T) - 1);
    const Bits bits = std::isnan(value) ? ~kSign : std::bit_cast<Bits>(value + T{0});
    return write_big_endian<Bits>(out, (bits & kSign) != 0 ? ~bits : bits | kSign);
  } else {
    char* end = write_big_endian(out, value);
    *out = static_cast<char>(*out ^ 0x80);
    return end;
  }
}

void append_key(std::string& out, const Type& type, Stored value);
// Of a part of an array or a row, where NULL equals itself and comes last. It starts with a byte that is not 0.
void append_item_key(std::string& out, const Type& type, Item value);
// Below, at or above 0 as `a` comes before, with or after `b`.
[[nodiscard]] int compare_stored(const Type& type, Stored a, Stored b);

// For values that are likely to have the same bytes, as those with one hash are. Only a Text can have a key.
template <typename T>
[[nodiscard]] bool are_equal(const Type& type, const T& a, const T& b) {
  if (sql_equal(a, b)) return true;
  if constexpr (std::is_same_v<T, Text>) return type.has_key() && compare_stored(type, a.view(), b.view()) == 0;
  return false;
}

}  // namespace tenon
