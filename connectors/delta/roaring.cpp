#include "connectors/delta/roaring.h"

#include <bit>

#include "connectors/lake/faults.h"

namespace tenon::connectors::delta {
namespace {

class RoaringReader {
 public:
  RoaringReader(std::string_view bytes, uint64_t rows) : rest_(bytes), rows_(rows) {}

  [[nodiscard]] lake::RowBitmap read() {
    constexpr uint32_t kPortableMagic = 1'681'511'377;
    // The first writers gave each bitmap its size in place of a key, and their numbers are big-endian.
    constexpr uint32_t kOlderMagic = __builtin_bswap32(1'681'511'376);
    const auto magic = take<uint32_t>();
    if (magic != kPortableMagic && magic != kOlderMagic)
      throw not_supported(fmt::format("a deletion vector with the magic number {}", magic));
    const uint64_t count = magic == kPortableMagic ? take<uint64_t>() : __builtin_bswap32(take<uint32_t>());
    for (uint64_t i = 0; i < count; ++i) {
      const uint64_t key = take<uint32_t>();
      read_bitmap((magic == kPortableMagic ? key : i) << 32);
    }
    return std::move(deleted_);
  }

 private:
  [[nodiscard]] std::string_view take_bytes(size_t count) {
    if (count > rest_.size()) throw lake::damaged("its bitmap ends early");
    rest_.remove_prefix(count);
    return {rest_.data() - count, count};
  }

  template <typename T>
  [[nodiscard]] T take() {
    return load_stored<T>(take_bytes(sizeof(T)));
  }

  // Rows must ascend, so that a few bytes cannot be made to fill the memory.
  void pass(uint64_t first, uint64_t last) {
    if (first < next_row_) throw lake::damaged("its rows are out of order");
    if (last >= rows_) throw lake::damaged("it deletes row {} of a file that has {}", last, rows_);
    next_row_ = last + 1;
  }

  void read_bitmap(uint64_t base) {
    constexpr uint32_t kCookieWithoutRuns = 12'346;
    constexpr uint32_t kCookieWithRuns = 12'347;
    constexpr size_t kFewestWithOffsets = 4;
    constexpr size_t kLargestArray = 4096;
    const auto cookie = take<uint32_t>();
    const bool has_runs = (cookie & 0xFFFF) == kCookieWithRuns;
    if (!has_runs && cookie != kCookieWithoutRuns) throw lake::damaged("it is no Roaring bitmap");
    const size_t count = has_runs ? (cookie >> 16) + 1 : take<uint32_t>();
    const std::string_view run_flags = take_bytes(has_runs ? (count + 7) / 8 : 0);
    const std::string_view heads = take_bytes(4 * count);
    if (!has_runs || count >= kFewestWithOffsets) static_cast<void>(take_bytes(4 * count));
    for (size_t i = 0; i < count; ++i) {
      const uint64_t start = base + (uint64_t{load_stored<uint16_t>(heads.substr(4 * i))} << 16);
      const size_t size = load_stored<uint16_t>(heads.substr(4 * i + 2)) + 1;
      if (has_runs && (run_flags[i / 8] >> i % 8 & 1) != 0) {
        read_runs(start);
      } else {
        size > kLargestArray ? read_bits(start) : read_array(start, size);
      }
    }
  }

  void read_array(uint64_t start, size_t size) {
    for (size_t i = 0; i < size; ++i) {
      const uint64_t row = start + take<uint16_t>();
      pass(row, row);
      deleted_.add(row);
    }
  }

  void read_bits(uint64_t start) {
    for (uint64_t row = start; row - start <= UINT16_MAX; row += 64) {
      const auto bits = take<uint64_t>();
      if (bits != 0) pass(row, row + std::bit_width(bits) - 1);
      deleted_.add_word(row / 64, bits);
    }
  }

  void read_runs(uint64_t start) {
    for (size_t runs = take<uint16_t>(); runs > 0; --runs) {
      const size_t offset = take<uint16_t>();
      const size_t more = take<uint16_t>();
      if (offset + more > UINT16_MAX) throw lake::damaged("a run is too long");
      const uint64_t first = start + offset;
      const uint64_t last = first + more;
      pass(first, last);
      for (uint64_t word = first / 64; word <= last / 64; ++word) {
        const uint64_t from = word == first / 64 ? UINT64_MAX << first % 64 : UINT64_MAX;
        deleted_.add_word(word, word == last / 64 ? from & UINT64_MAX >> (63 - last % 64) : from);
      }
    }
  }

  std::string_view rest_;
  uint64_t rows_;
  uint64_t next_row_ = 0;
  lake::RowBitmap deleted_;
};

}  // namespace

lake::RowBitmap read_roaring(std::string_view bytes, uint64_t rows) { return RoaringReader(bytes, rows).read(); }

}  // namespace tenon::connectors::delta
