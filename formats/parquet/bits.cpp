#include "formats/parquet/bits.h"

#include <algorithm>
#include <utility>

#include "core/vectorised.h"
#include "types/type.h"

namespace tenon::connectors::parquet {
namespace {

[[gnu::always_inline]] inline uint64_t take_varint(std::string_view& bytes) {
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

using EightWords = uint32_t __attribute__((vector_size(8 * sizeof(uint32_t))));

// The compiler makes one instruction of this.
[[gnu::always_inline]] inline void permute(const EightWords& values, const EightWords& places, EightWords& result) {
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) result[i] = values[places[i]];
}

// Eight values fill whole bytes, so each eight lie at the same bits of the next bytes.
[[gnu::always_inline]] inline void unpack(const char* packed, uint64_t bit, unsigned width, size_t count,
                                          uint32_t* values) {
  const EightWords bits = EightWords{0, 1, 2, 3, 4, 5, 6, 7} * width + static_cast<uint32_t>(bit % 8);
  const EightWords low_words = bits >> 5;
  const EightWords high_words = (low_words + 1) & 7;
  const EightWords shifts = bits & 31;
  const auto mask = static_cast<uint32_t>((uint64_t{1} << width) - 1);
  packed += bit / 8;
  for (size_t done = 0; done < count; done += 8, packed += width) {
    EightWords words;
    EightWords low;
    EightWords high;
    std::memcpy(&words, packed, sizeof(words));
    permute(words, low_words, low);
    permute(words, high_words, high);
    words = (low >> shifts | (high + high) << (31 - shifts)) & mask;
    std::memcpy(values + done, &words, sizeof(words));
  }
}

// For each pattern of eight bits, how many ones lie before each bit.
constexpr auto kOnesBefore = [] {
  std::array<std::array<uint32_t, 8>, 256> table{};
  for (unsigned pattern = 0; pattern < table.size(); ++pattern) {
    for (unsigned bit = 0; bit < 8; ++bit) table[pattern][bit] = std::popcount(pattern & ((1U << bit) - 1));
  }
  return table;
}();

void spread_eights(const uint8_t* patterns, const uint32_t* values, size_t size, uint32_t* by_row) {
  for (size_t row = 0; row < size; row += 8, ++patterns) {
    EightWords next;
    EightWords places;
    EightWords spread;
    std::memcpy(&next, values, sizeof(next));
    std::memcpy(&places, kOnesBefore[*patterns].data(), sizeof(places));
    permute(next, places, spread);
    std::memcpy(by_row + row, &spread, sizeof(spread));
    values += std::popcount(*patterns);
  }
}

void flag_zero_bits(const uint64_t* words, size_t count, uint8_t* flags) {
  using Bits = bool __attribute__((ext_vector_type(64)));
  using Flags = uint8_t __attribute__((ext_vector_type(64)));
  for (size_t i = 0; i < count; ++i) {
    const uint64_t zeros = ~words[i];
    Bits bits;
    std::memcpy(&bits, &zeros, sizeof(zeros));
    const Flags own = __builtin_convertvector(bits, Flags) & 1;
    std::memcpy(flags + i * sizeof(own), &own, sizeof(own));
  }
}

}  // namespace

void PresentRows::spread(const uint32_t* values, size_t size, uint32_t* by_row) const {
  vectorised<spread_eights>(reinterpret_cast<const uint8_t*>(words_.data()), values, size, by_row);
}

void PresentRows::mark_nulls(size_t size, uint8_t* nulls) const {
  vectorised<flag_zero_bits>(words_.data(), size / 64, nulls);
  for (size_t row = size / 64 * 64; row < size; ++row) nulls[row] = has(row) ? 0 : 1;
}

RleDecoder::RleDecoder(std::string_view bytes, unsigned width) : rest_(bytes), width_(width) {
  require(width <= 32, "a page's values are too wide");
}

[[gnu::always_inline]] inline void RleDecoder::start_run() {
  const uint64_t header = take_varint(rest_);
  left_ = std::min<uint64_t>(header >> 1, UINT32_MAX);
  if (header % 2 == 0) {
    const size_t bytes = (width_ + 7) / 8;
    packed_ = nullptr;
    value_ = bits_at<uint64_t>(take_bytes(rest_, bytes).data(), 0, 8 * bytes);
    return;
  }
  const uint64_t bytes = left_ * width_;
  // Some writers cut the last group short.
  left_ = bytes <= rest_.size() ? left_ * 8 : rest_.size() * 8 / width_;
  packed_ = take_bytes(rest_, std::min<uint64_t>(bytes, rest_.size())).data();
  bit_ = 0;
}

// On a copy, which stays in registers.
template <typename Visit>
[[gnu::always_inline]] inline void RleDecoder::for_each_run(size_t count, Visit visit) {
  RleDecoder run = *this;
  for (size_t done = 0; done < count;) {
    if (run.left_ == 0) run.start_run();
    const size_t size = std::min<uint64_t>(run.left_, count - done);
    visit(run, done, size);
    run.bit_ += size * run.width_;
    run.left_ -= size;
    done += size;
  }
  *this = run;
}

void RleDecoder::read_runs(RleDecoder* decoder, size_t count, uint32_t* values) {
  decoder->for_each_run(
      count, [values](const RleDecoder& run, size_t first, size_t size) __attribute__((always_inline)) {
        if (run.packed_ != nullptr) return unpack(run.packed_, run.bit_, run.width_, size, values + first);
        const EightWords same = EightWords{} + run.value_;
#pragma clang loop unroll(disable) vectorize(disable)
        for (size_t done = first; done < first + size; done += kSlackValues) {
          std::memcpy(values + done, &same, sizeof(same));
          std::memcpy(values + done + 8, &same, sizeof(same));
        }
      });
}

void RleDecoder::read(size_t count, uint32_t* values) { vectorised<read_runs>(this, count, values); }

Selection RleDecoder::read(size_t count) {
  Selection values(count + kSlackValues);
  read(count, values.data());
  values.resize(count);
  return values;
}

void RleDecoder::read_at(size_t count, Rows picks, uint32_t* values) {
  const uint32_t* pick = picks.data();
  const uint32_t* const end = pick + picks.size();
  for_each_run(count, [&](const RleDecoder& run, size_t first, size_t size) {
    for (; pick != end && *pick < first + size; ++pick) {
      *values++ = run.packed_ == nullptr
                      ? run.value_
                      : bits_at<uint64_t>(run.packed_, run.bit_ + (*pick - first) * run.width_, run.width_);
    }
  });
}

void RleDecoder::read_bit_runs(RleDecoder* decoder, size_t count, PresentRows* present) {
  constexpr size_t kStep = 56;
  uint64_t* words = present->words_.data();
  uint64_t open = 0;  // the word that is being filled
  decoder->for_each_run(
      count, [&](const RleDecoder& run, size_t first, size_t size) __attribute__((always_inline)) {
        for (size_t done = 0; done < size; done += kStep) {
          const size_t at = first + done;
          const unsigned taken = std::min(kStep, size - done);
          const uint64_t bits = run.packed_ != nullptr
                                    ? bits_at<uint64_t>(run.packed_, run.bit_ + done, taken)
                                    : (uint64_t{run.value_ != 0} << taken) - uint64_t{run.value_ != 0};
          words[at / 64] = open |= bits << at % 64;
          open = at % 64 + taken < 64 ? open : bits >> (64 - at % 64) % 64;
        }
      });
  words[count / 64] = open;
  for (size_t i = 0; i < PresentRows::kWords; ++i)
    present->before_[i + 1] = present->before_[i] + std::popcount(words[i]);
}

PresentRows RleDecoder::read_present(size_t count) {
  PresentRows present;
  vectorised<read_bit_runs>(this, count, &present);
  return present;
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
