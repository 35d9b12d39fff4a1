// The parts of PostgreSQL's binary format that types share.
#pragma once

#include <bit>

#include "types/operations.h"

namespace tenon {

// Returns the end of what it wrote.
template <typename T>
char* write_big_endian(char* out, T value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  return std::reverse_copy(bytes.begin(), bytes.end(), out);
}

template <typename T>
void put_big_endian(std::string& out, T value) {
  std::array<char, sizeof(T)> bytes;
  write_big_endian(bytes.data(), value);
  out.append(bytes.data(), bytes.size());
}

// Throws 22P03 where the bytes end early.
class BinaryInput {
 public:
  explicit BinaryInput(std::string_view bytes) : rest_(bytes) {}

  static void require(bool holds) {
    if (!holds) [[unlikely]]
      refuse();
  }
  std::string_view take(size_t size) {
    require(size <= rest_.size());
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }
  template <typename T>
  T number() {
    std::array<char, sizeof(T)> bytes;
    const std::string_view taken = take(sizeof(T));
    std::reverse_copy(taken.begin(), taken.end(), bytes.begin());
    return std::bit_cast<T>(bytes);
  }
  // The bytes of a value that has its length before it. Nothing for NULL.
  std::optional<std::string_view> field() {
    const auto size = number<uint32_t>();
    return size == UINT32_MAX ? std::nullopt : std::optional(take(size));
  }
  // All the rest, which must be UTF-8 (22021).
  std::string_view text();
  [[nodiscard]] size_t left() const { return rest_.size(); }

 private:
  [[noreturn]] static void refuse();

  std::string_view rest_;
};

// With its length before it.
void append_binary_field(std::string& out, const Type& type, Item value);
// Appends the stored form of the one value that `bytes` are.
void read_binary(const Type& type, std::string_view bytes, std::string& out);

// The operations of a type whose binary form is its storage, big-endian.
template <typename T>
void number_to_binary(const Type& /*type*/, Stored value, std::string& out) {
  put_big_endian(out, load_stored<T>(value));
}

template <typename T>
void number_from_binary(const Type& /*type*/, BinaryInput& input, std::string& out) {
  append_stored(out, input.number<T>());
}

}  // namespace tenon
