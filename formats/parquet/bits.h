// Parquet's encodings of integers.
#pragma once

#include <cstring>
#include <span>

#include <bit>
#include "formats/parquet/metadata.h"
#include "vector/vector.h"

namespace tenon::connectors::parquet {

// This many bytes can be read after a page's last.
inline constexpr size_t kPagePadding = 32;

// Each removes what it reads from the front of `bytes`.
[[nodiscard, gnu::always_inline]] inline std::string_view take_bytes(std::string_view& bytes, uint64_t count) {
  require(count <= bytes.size(), "a page ends early");
  const std::string_view taken(bytes.data(), count);
  bytes.remove_prefix(count);
  return taken;
}
// After a length of four bytes.
[[nodiscard, gnu::always_inline]] inline std::string_view take_counted(std::string_view& bytes) {
  uint32_t length = 0;
  std::memcpy(&length, take_bytes(bytes, sizeof(length)).data(), sizeof(length));
  return take_bytes(bytes, length);
}

// Numbers are written many at a time, so an array of them needs room for this many more.
inline constexpr size_t kSlackValues = 16;

// Which of up to kBatchRows rows have a value.
class PresentRows {
 public:
  [[nodiscard]] size_t count() const { return before_.back(); }
  [[nodiscard]] bool has(uint32_t row) const { return (words_[row / 64] >> row % 64 & 1) != 0; }
  // How many rows before it have one.
  [[nodiscard]] uint32_t before(uint32_t row) const {
    return before_[row / 64] + std::popcount(words_[row / 64] & ((uint64_t{1} << row % 64) - 1));
  }
  // Gives each of `size` rows the next of `values`, and moves on only where it has one. Both arrays have slack.
  void spread(const uint32_t* values, size_t size, uint32_t* by_row) const;
  void mark_nulls(size_t size, uint8_t* nulls) const;

 private:
  friend class RleDecoder;
  static constexpr size_t kWords = kBatchRows / 64;

  std::array<uint64_t, kWords + 1> words_{};
  std::array<uint32_t, kWords + 1> before_{};
};

// The hybrid of runs and packed bits, for levels, dictionary indexes and booleans. Its bytes are padded.
class RleDecoder {
 public:
  RleDecoder() = default;
  RleDecoder(std::string_view bytes, unsigned width);

  // `values` has slack.
  void read(size_t count, uint32_t* values);
  [[nodiscard]] Selection read(size_t count);
  // Passes over `count` values, and gives those at `picks`, which do not descend.
  void read_at(size_t count, Rows picks, uint32_t* values);
  // Of levels that are one bit wide.
  [[nodiscard]] PresentRows read_present(size_t count);
  // Passes over `count` values if one run says that they are all `value`.
  [[nodiscard]] bool skip_run_of(uint32_t value, size_t count);

 private:
  void start_run();
  // Calls `visit` with the place and the length of each run's part among the next `count` values.
  template <typename Visit>
  void for_each_run(size_t count, Visit visit);
  static void read_runs(RleDecoder* decoder, size_t count, uint32_t* values);
  static void read_bit_runs(RleDecoder* decoder, size_t count, PresentRows* present);

  std::string_view rest_;
  unsigned width_ = 0;
  uint64_t left_ = 0;             // in the run
  uint32_t value_ = 0;            // of a repeated run
  const char* packed_ = nullptr;  // of a packed one
  uint64_t bit_ = 0;
};

// DELTA_BINARY_PACKED. Sums wrap round, so 32-bit values are right in their low bits.
class DeltaDecoder {
 public:
  explicit DeltaDecoder(std::string_view bytes);

  [[nodiscard]] uint64_t next();
  // What follows all the values.
  [[nodiscard]] std::string_view bytes_after() const;

 private:
  void start_miniblock();

  std::string_view rest_;
  uint64_t miniblocks_ = 0;
  uint64_t miniblock_values_ = 0;
  uint64_t left_ = 0;
  uint64_t value_ = 0;
  bool is_first_ = true;
  uint64_t least_delta_ = 0;
  std::string_view widths_;  // of the block's later miniblocks
  const char* packed_ = nullptr;
  unsigned width_ = 0;
  uint64_t left_in_miniblock_ = 0;
};

}  // namespace tenon::connectors::parquet
