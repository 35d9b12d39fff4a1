// Sixteen bytes that are compared at once, as every processor can.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace tenon {

inline constexpr size_t kLaneBytes = 16;
using ByteLane = uint8_t __attribute__((ext_vector_type(kLaneBytes)));

[[nodiscard, gnu::always_inline]] inline ByteLane lane_at(const char* at) {
  ByteLane bytes;
  std::memcpy(&bytes, at, kLaneBytes);
  return bytes;
}

// A bit for each byte for which a comparison holds.
template <typename Comparison>
[[nodiscard, gnu::always_inline]] inline uint32_t bits_of(Comparison holds) {
  using Flags = bool __attribute__((ext_vector_type(kLaneBytes)));
  return std::bit_cast<uint16_t>(__builtin_convertvector(holds, Flags));
}

}  // namespace tenon
