#include "vector/selection.h"

#include <array>

#include "core/vectorised.h"

namespace tenon {
namespace {

constexpr size_t kFlagsAtOnce = 8;

// For each pattern of eight bits, the positions of its ones.
constexpr auto kPositionsOfOnes = [] {
  std::array<std::array<uint32_t, kFlagsAtOnce>, 256> table{};
  for (size_t pattern = 0; pattern < table.size(); ++pattern) {
    for (uint32_t bit = 0, count = 0; bit < kFlagsAtOnce; ++bit) {
      if ((pattern >> bit & 1) != 0) table[pattern][count++] = bit;
    }
  }
  return table;
}();

size_t list_flagged(std::span<const uint8_t> flags, uint32_t* __restrict rows) {
  size_t count = 0;
  uint32_t first = 0;
  for (; first + kFlagsAtOnce <= flags.size(); first += kFlagsAtOnce) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, &flags[first], sizeof(bytes));
    bytes &= 0x0101'0101'0101'0101;
    // One product gathers the eight flags in its top byte, and the other adds them up there.
    const auto& positions = kPositionsOfOnes[bytes * 0x0102'0408'1020'4080 >> 56];
    for (size_t i = 0; i < kFlagsAtOnce; ++i) rows[count + i] = first + positions[i];
    count += bytes * 0x0101'0101'0101'0101 >> 56;
  }
  for (; first < flags.size(); ++first) {
    rows[count] = first;
    count += flags[first] & 1;
  }
  return count;
}

}  // namespace

Selection rows_flagged(std::span<const uint8_t> flags) {
  Selection rows(flags.size());
  rows.resize(vectorised<list_flagged>(flags, rows.data()));
  return rows;
}

}  // namespace tenon
