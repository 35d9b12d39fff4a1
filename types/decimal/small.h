// The plain numerics of up to 18 digits, which lie within their Text and need no library.
#pragma once

#include <bit>
#include "types/numbers/scaled.h"

namespace tenon {

struct SmallDecimal {
  static constexpr int kDigits = 18;
  static constexpr int64_t kLimit = 1'000'000'000'000'000'000;
  // Four bytes of scale and eight of value. No other plain numeric has this size.
  static constexpr size_t kStoredSize = Text::kInlineSize;

  int64_t scaled;
  int32_t scale;

  template <typename T>
  [[nodiscard]] static bool fits(T scaled) {
    return scaled > -kLimit && scaled < kLimit;
  }
  [[nodiscard]] static bool is_in(const Text& stored) { return stored.size() == kStoredSize; }
  [[nodiscard]] static SmallDecimal of(const Text& stored) {
    return {static_cast<int64_t>(stored.tail()), static_cast<int32_t>(stored.head() >> 32)};
  }
  [[nodiscard]] Text text() const {
    return Text::from_words(kStoredSize | uint64_t{static_cast<uint32_t>(scale)} << 32, scaled);
  }
  // Its key, which is inline too.
  [[nodiscard]] Text key() const;
};

// The number of digits of a value from 1 to below SmallDecimal::kLimit.
[[nodiscard]] inline int count_digits(uint64_t magnitude) {
  const int guess = std::bit_width(magnitude) * 1233 >> 12;
  return guess + (magnitude >= static_cast<uint64_t>(kPowersOfTen[guess]) ? 1 : 0);
}

// A positive number's key starts with three bytes that rise with the number of its whole digits. Its digits follow in
// groups of 18, each in eight bytes whose last bit says whether another comes. A negative one has the opposite bits.
inline constexpr uint32_t kKeyOfNoWholeDigits = 0xA08000;
inline constexpr char kKeyOfZero = '\x80';

inline Text SmallDecimal::key() const {
  if (scaled == 0) return Text({&kKeyOfZero, 1});
  const uint64_t flip = scaled < 0 ? UINT64_MAX : 0;
  const uint64_t magnitude = std::abs(scaled);
  const int digits = count_digits(magnitude);
  const uint64_t group = (magnitude * static_cast<uint64_t>(kPowersOfTen[kDigits - digits]) << 1) ^ flip;
  const auto start = static_cast<uint32_t>(((kKeyOfNoWholeDigits + digits - scale) ^ flip) << 8 | group >> 56);
  return Text::from_words((kStoredSize - 1) | uint64_t{__builtin_bswap32(start)} << 32, __builtin_bswap64(group << 8));
}

}  // namespace tenon
