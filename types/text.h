#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tenon {

// A 16-byte string view. Up to 12 bytes lie inline, padded with zeros; a longer text keeps its first four inline
// and points to the whole. All zeros is the empty text.
class Text {
 public:
  static constexpr size_t kInlineSize = 12;
  static constexpr size_t kMaxSize = size_t{1} << 30;

  Text() = default;
  explicit Text(std::string_view text) : size_(static_cast<uint32_t>(text.size())) {
    if (is_inline()) {
      std::memset(bytes_, 0, kInlineSize);
      std::copy(text.begin(), text.end(), bytes_);
    } else {
      point_to(text.data());
    }
  }
  // Faster than the constructor, but reads 12 bytes at `data` whatever the size.
  static Text from_padded(const char* data, uint32_t size) {
    uint32_t prefix = 0;
    uint64_t rest = 0;
    std::memcpy(&prefix, data, 4);
    std::memcpy(&rest, data + 4, 8);
    if (size > kInlineSize) {
      rest = reinterpret_cast<uintptr_t>(data);
    } else {
      uint32_t prefix_mask = 0;
      uint64_t rest_mask = 0;
      std::memcpy(&prefix_mask, kOnesThenZeros + kInlineSize - size, 4);
      std::memcpy(&rest_mask, kOnesThenZeros + kInlineSize - size + 4, 8);
      prefix &= prefix_mask;
      rest &= rest_mask;
    }
    return from_words(size | (uint64_t{prefix} << 32), rest);
  }

  // The inverse of head() and tail(), for an inline text.
  static Text from_words(uint64_t head, uint64_t tail) {
    Text text;
    std::memcpy(static_cast<void*>(&text), &head, 8);
    std::memcpy(text.bytes_ + 4, &tail, 8);
    return text;
  }

  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] bool is_inline() const { return size_ <= kInlineSize; }
  // A short text's bytes lie in this object, so the result must not outlive it.
  [[nodiscard]] const char* data() const {
    if (is_inline()) return bytes_;
    const char* pointer = nullptr;
    std::memcpy(&pointer, bytes_ + 4, 8);
    return pointer;
  }
  [[nodiscard]] std::string_view view() const { return {data(), size_}; }
  // The size with the first four bytes, and the rest of an inline text.
  [[nodiscard]] uint64_t head() const { return word(0); }
  [[nodiscard]] uint64_t tail() const { return word(8); }

  friend bool operator==(const Text& a, const Text& b) {
    if (a.head() != b.head()) return false;
    return a.tail() == b.tail() || (!a.is_inline() && std::memcmp(a.data(), b.data(), a.size_) == 0);
  }
  friend bool operator<(const Text& a, const Text& b) {
    const uint32_t first = __builtin_bswap32(static_cast<uint32_t>(a.head() >> 32));
    const uint32_t second = __builtin_bswap32(static_cast<uint32_t>(b.head() >> 32));
    return first != second ? first < second : a.view() < b.view();
  }

 private:
  static constexpr uint8_t kOnesThenZeros[2 * kInlineSize]{0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
                                                           0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

  void point_to(const char* data) {
    std::memcpy(bytes_, data, 4);
    std::memcpy(bytes_ + 4, &data, 8);
  }
  [[nodiscard]] uint64_t word(size_t offset) const {
    uint64_t value = 0;
    std::memcpy(&value, reinterpret_cast<const char*>(this) + offset, 8);
    return value;
  }

  alignas(8) uint32_t size_;
  char bytes_[kInlineSize];
};
static_assert(sizeof(Text) == 16);

}  // namespace tenon
