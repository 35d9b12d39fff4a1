// What the benchmark's generators share.
//
// Every value is a hash of its row and column, so the same arguments always give the same bytes.
#pragma once

#include <fmt/format.h>
#include <fmt/os.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

namespace tenon::bench {

// A number below `bound`, for a column below 64.
inline uint64_t draw(uint64_t row, uint64_t column, uint64_t bound) {
  uint64_t bits = (row * 64 + column + 1) * 0x9E37'79B9'7F4A'7C15;
  bits = (bits ^ bits >> 30) * 0xBF58'476D'1CE4'E5B9;
  bits = (bits ^ bits >> 27) * 0x94D0'49BB'1331'11EB;
  return (bits ^ bits >> 31) % bound;
}

inline std::string letters(uint64_t row, uint64_t column, size_t least, size_t most) {
  std::string text(least + draw(row, column, most - least + 1), ' ');
  uint64_t bits = draw(row, column + 32, UINT64_MAX);
  for (char& letter : text) {
    bits = bits * 6'364'136'223'846'793'005 + 1;
    letter = static_cast<char>('a' + ((bits >> 32) * 26 >> 32));
  }
  return text;
}

// Distinct for distinct accounts, and spread over 40 bits: each step can be undone.
inline uint64_t sparse_key(uint64_t account) {
  constexpr uint64_t kMask = (uint64_t{1} << 40) - 1;
  uint64_t key = (account + 1) * 0x9E'3779'B97F & kMask;
  key ^= key >> 20;
  return key * 0xBF'5847'6D1D & kMask;
}

// The numbers below `count`, in a random order.
inline std::vector<uint32_t> shuffled(uint64_t count, uint64_t column) {
  std::vector<uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (uint64_t i = 1; i < count; ++i) std::swap(numbers[i], numbers[draw(i, column, i + 1)]);
  return numbers;
}

// The rows' numbers in the order in which they are written.
template <typename KeyOf>
std::vector<uint32_t> row_order(uint64_t rows, bool sorted, KeyOf key_of) {
  std::vector<uint32_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  if (!sorted) return order;
  std::vector<std::pair<uint64_t, uint32_t>> keyed(rows);
  for (const uint32_t row : order) keyed[row] = {key_of(row), row};
  std::sort(keyed.begin(), keyed.end());
  for (uint64_t i = 0; i < rows; ++i) order[i] = keyed[i].second;
  return order;
}

template <typename WriteRow>
void write_file(const char* name, std::string_view header, uint64_t rows, WriteRow write_row) {
  fmt::ostream file = fmt::output_file(name, fmt::buffer_size = size_t{1} << 20);
  file.print("{}\n", header);
  for (uint64_t row = 0; row < rows; ++row) write_row(file, row);
  file.close();
}

inline uint64_t scaled(double rows, double scale) {
  return std::max<uint64_t>(static_cast<uint64_t>(rows * scale), 100);
}

}  // namespace tenon::bench
