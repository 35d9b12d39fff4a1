#include "formats/parquet/bits.h"

#include <algorithm>
#include <utility>

#include "types/type.h"

namespace tenon::connectors::parquet {
namespace {

uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    require(shift < 64, "a number in a page is too long");
    const auto byte = static_cast<uint8_t>(take_bytes(bytes, 1)[0]);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
}

uint64_t take_zigzag(std::string_view& bytes) {
  const uint64_t value = take_varint(bytes);
  return value >> 1 ^ (0 - (value & 1));
}

// `Word` must hold `width` + 7 bits.
template <typename Word>
uint64_t bits_at(const char* packed, uint64_t bit, unsigned width) {
  Word word;
  std::memcpy(&word, packed + bit / 8, sizeof(word));
  return static_cast<uint64_t>(word >> (bit % 8) & ((Word{1} << width) - 1));
}

// Eight values fill whole bytes. With the width known, every offset and shift is a constant.
template <unsigned kWidth>
void unpack_eights(const char* packed, size_t count, uint32_t* values) {
  for (; count > 0; --count, packed += kWidth, values += 8) {
#pragma GCC unroll 8
    for (unsigned i = 0; i < 8; ++i) values[i] = bits_at<uint64_t>(packed, uint64_t{i} * kWidth, kWidth);
  }
}

constexpr auto kUnpackers = []<unsigned... kWidths>(std::integer_sequence<unsigned, kWidths...>) {
  return std::array{&unpack_eights<kWidths>...};
}
(std::make_integer_sequence<unsigned, 33>());

// Returns the bit after the last value.
uint64_t unpack(const char* packed, uint64_t bit, unsigned width, std::span<uint32_t> values) {
  const auto unpack_one = [&] {
    values[0] = bits_at<uint64_t>(packed, std::exchange(bit, bit + width), width);
    values = values.subspan(1);
  };
  while (bit % 8 != 0 && !values.empty()) unpack_one();
  const size_t eights = values.size() / 8;
  kUnpackers[width](packed + bit / 8, eights, values.data());
  bit += eights * 8 * width;
  values = values.subspan(eights * 8);
  while (!values.empty()) unpack_one();
  return bit;
}

}  // namespace

RleDecoder::RleDecoder(std::string_view bytes, unsigned width) : rest_(bytes), width_(width) {
  require(width <= 32, "a page's values are too wide");
}

void RleDecoder::start_run() {
  const uint64_t header = take_varint(rest_);
  left_ = std::min<uint64_t>(header >> 1, UINT32_MAX);
  packed_ = nullptr;
  value_ = 0;
  if (header % 2 == 0) {
    const std::string_view bytes = take_bytes(rest_, (width_ + 7) / 8);
    std::memcpy(&value_, bytes.data(), bytes.size());
    return;
  }
  // Some writers cut the last group short.
  const std::string_view bytes = take_bytes(rest_, std::min<uint64_t>(left_ * width_, rest_.size()));
  left_ = width_ == 0 ? left_ * 8 : bytes.size() * 8 / width_;
  packed_ = bytes.data();
  bit_ = 0;
}

void RleDecoder::read(std::span<uint32_t> values) {
  while (!values.empty()) {
    if (left_ == 0) start_run();
    const std::span<uint32_t> part = values.first(std::min<uint64_t>(left_, values.size()));
    if (packed_ == nullptr) {
      std::fill(part.begin(), part.end(), value_);
    } else {
      bit_ = unpack(packed_, bit_, width_, part);
    }
    left_ -= part.size();
    values = values.subspan(part.size());
  }
}

bool RleDecoder::skip_run_of(uint32_t value, size_t count) {
  if (left_ == 0) start_run();
  if (packed_ != nullptr || value_ != value || left_ < count) return false;
  left_ -= count;
  return true;
}

DeltaDecoder::DeltaDecoder(std::string_view bytes) : rest_(bytes) {
  const uint64_t block_values = take_varint(rest_);
  miniblocks_ = take_varint(rest_);
  left_ = take_varint(rest_);
  value_ = take_zigzag(rest_);
  require(miniblocks_ > 0 && block_values <= INT32_MAX, "a page of deltas has a bad header");
  miniblock_values_ = block_values / miniblocks_;
  require(miniblock_values_ > 0 && miniblock_values_ % 8 == 0, "a page of deltas has a bad header");
}

void DeltaDecoder::start_miniblock() {
  if (widths_.empty()) {
    least_delta_ = take_zigzag(rest_);
    widths_ = take_bytes(rest_, miniblocks_);
  }
  width_ = static_cast<uint8_t>(take_bytes(widths_, 1)[0]);
  require(width_ <= 64, "a page's values are too wide");
  require((std::min(miniblock_values_, left_) * width_ + 7) / 8 <= rest_.size(), "a page ends early");
  packed_ = take_bytes(rest_, std::min<uint64_t>(miniblock_values_ / 8 * width_, rest_.size())).data();
  left_in_miniblock_ = miniblock_values_;
}

uint64_t DeltaDecoder::next() {
  require(left_ > 0, "a page ends early");
  if (!std::exchange(is_first_, false)) {
    if (left_in_miniblock_ == 0) start_miniblock();
    value_ += least_delta_ + bits_at<UInt128>(packed_, (miniblock_values_ - left_in_miniblock_--) * width_, width_);
  }
  --left_;
  return value_;
}

std::string_view DeltaDecoder::bytes_after() const {
  DeltaDecoder walk = *this;
  for (walk.left_ -= std::min<uint64_t>(left_, 1); walk.left_ > 0;
       walk.left_ -= std::min(walk.left_, miniblock_values_)) {
    walk.start_miniblock();
  }
  return walk.rest_;
}

}  // namespace tenon::connectors::parquet
