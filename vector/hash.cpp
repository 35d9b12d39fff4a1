#include "vector/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <cmath>

#include "core/vectorised.h"
#include "vector/sort_key.h"

namespace tenon {
namespace {

constexpr uint64_t kNullHash = 0x6a09e667f3bcc909;

// Two rounds, so that keys which differ only in a few high or low bits still spread over every bit.
uint64_t mix(uint64_t bits) {
  constexpr uint64_t kOdd = 0xd6e8feb86659fd93;
  bits = (bits ^ (bits >> 32)) * kOdd;
  bits = (bits ^ (bits >> 32)) * kOdd;
  return bits ^ (bits >> 32);
}

template <typename T>
uint64_t bits_of(const T& value) {
  if constexpr (std::is_same_v<T, Text>) {
    return value.is_inline() ? mix(value.head()) ^ value.tail() : XXH3_64bits(value.data(), value.size());
  } else if constexpr (std::is_same_v<T, Interval>) {
    return bits_of(value.span());
  } else if constexpr (std::is_same_v<T, Int128>) {
    return mix(static_cast<uint64_t>(value >> 64)) ^ static_cast<uint64_t>(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(value) ? 1 : std::bit_cast<uint64_t>(value + 0.0);  // the sum turns -0 into 0
  } else {
    return static_cast<uint64_t>(value);
  }
}

template <typename T>
void mix_in(const T* values, const uint8_t* nulls, size_t size, uint64_t* __restrict hashes) {
  if (nulls != nullptr) {
    for (size_t i = 0; i < size; ++i) hashes[i] = mix(hashes[i] ^ (nulls[i] ? kNullHash : bits_of(values[i])));
  } else {
    for (size_t i = 0; i < size; ++i) hashes[i] = mix(hashes[i] ^ bits_of(values[i]));
  }
}

}  // namespace

void hash_rows(std::span<const Vector> keys, size_t size, uint64_t* __restrict hashes) {
  std::fill_n(hashes, size, 0x3c6ef372fe94f82b);
  for (const Vector& values : keys) {
    const Vector key = keys_of(values);
    visit_storage(key.type(), [&]<typename T>() { vectorised<mix_in<T>>(key.data<T>(), key.nulls(), size, hashes); });
  }
}

}  // namespace tenon
