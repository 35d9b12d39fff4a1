// Parquet's encodings of integers.
#pragma once

#include <cstring>
#include <span>

#include "formats/parquet/metadata.h"

namespace tenon::connectors::parquet {

// This many bytes can be read after a page's last.
inline constexpr size_t kPagePadding = 16;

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

// The hybrid of runs and packed bits, for levels, dictionary indexes and booleans.
class RleDecoder {
 public:
  RleDecoder() = default;
  RleDecoder(std::string_view bytes, unsigned width);

  void read(std::span<uint32_t> values);
  // Passes over `count` values if one run says that they are all `value`.
  [[nodiscard]] bool skip_run_of(uint32_t value, size_t count);

 private:
  void start_run();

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
