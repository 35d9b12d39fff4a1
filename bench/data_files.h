// What the benchmark's generators share.
#pragma once

#include <fmt/format.h>
#include <fmt/os.h>

#include <algorithm>
#include <cstdint>

namespace tenon::bench {

// A number below `bound`, for a column below 64.
inline uint64_t draw(uint64_t row, uint64_t column, uint64_t bound) {
  uint64_t bits = (row * 64 + column + 1) * 0x9E37'79B9'7F4A'7C15;
  bits = (bits ^ bits >> 30) * 0xBF58'476D'1CE4'E5B9;
  bits = (bits ^ bits >> 27) * 0x94D0'49BB'1331'11EB;
  return (bits ^ bits >> 31) % bound;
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

void write_tpch(double scale);

}  // namespace tenon::bench
