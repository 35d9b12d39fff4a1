// Highway compiles this file once for each instruction set, and picks one when the program runs.
#include "formats/csv/separators.h"

#include <bit>
#include <cstring>
#include <utility>

#include "formats/text/margin_words.h"

#define HWY_DISABLED_TARGETS HWY_SSSE3
#define HWY_WANT_AVX3_DL
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv/separators.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tenon::connectors::csv::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// In each mask, bit i stands for byte i of a block.
constexpr uint32_t kBlockBytes = 64;
using Bytes = hn::CappedTag<int8_t, kBlockBytes>;

HWY_INLINE auto load(const char* at) { return hn::LoadU(Bytes(), reinterpret_cast<const int8_t*>(at)); }

template <typename Test>
HWY_INLINE uint64_t mask_where(const char* block, Test test) {
  const Bytes tag;
  uint64_t mask = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < kBlockBytes; i += hn::Lanes(tag)) {
    uint64_t bits = 0;
    hn::StoreMaskBits(tag, test(block + i), reinterpret_cast<uint8_t*>(&bits));
    mask |= bits << i;
  }
  return mask;
}

HWY_INLINE uint64_t mask_of(const char* block, char wanted) {
  return mask_where(block, [wanted](const char* at)
                               HWY_ATTR { return hn::Eq(load(at), hn::Set(Bytes(), static_cast<int8_t>(wanted))); });
}

// For each of a stem's letters, and by a byte's low four bits: a bit for each stem that may have it there.
alignas(16) constexpr auto kStemBits = [] {
  std::array<std::array<int8_t, 16>, 3> bits{};
  for (size_t stem = 0; stem < text::kTotalsStems.size(); ++stem) {
    for (size_t letter = 0; letter < bits.size(); ++letter)
      bits[letter][text::kTotalsStems[stem][letter] & 15] |= static_cast<int8_t>(1 << stem);
  }
  return bits;
}();

// Where a stem of a label of totals may start, in either case.
HWY_INLINE uint64_t likely_stems(const char* block) {
  return mask_where(block, [](const char* at) HWY_ATTR {
    const Bytes tag;
    auto stems = hn::Set(tag, -1);
    for (size_t letter = 0; letter < kStemBits.size(); ++letter) {
      stems = hn::And(stems, hn::TableLookupBytes(hn::LoadDup128(tag, kStemBits[letter].data()),
                                                  hn::And(load(at + letter), hn::Set(tag, 15))));
    }
    return hn::Ne(stems, hn::Zero(tag));
  });
}

// Each bit becomes the parity of the bits up to it.
HWY_INLINE uint64_t running_parity(uint64_t bits) {
#pragma GCC unroll 6
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

// What one block passes to the next.
struct QuoteState {
  uint64_t inside = 0;       // all ones within a quoted field
  uint64_t field_start = 1;  // bit 0: a field starts here
  uint64_t after_close = 0;  // bit 0: a closing quote came last
  uint64_t strays = 0;
  uint64_t escaped = 0;  // bit 0: an escape came last
  uint64_t line_breaks = 0;
};

// The bytes that follow an escape which is not itself escaped.
HWY_INLINE uint64_t escaped_bytes(uint64_t escapes, QuoteState& state) {
  uint64_t escaped = std::exchange(state.escaped, 0);
  for (escapes &= ~escaped; escapes != 0;) {
    const uint64_t first = escapes & (0 - escapes);
    state.escaped = first >> 63;
    escaped |= first << 1;
    escapes &= ~(first | first << 1);
  }
  return escaped;
}

// The bytes within quotes. It first takes every quote for a real one, then strikes out, from the left, each that
// would open a field in its middle. A doubled quote closes the field and opens it again.
HWY_INLINE uint64_t quoted_bytes(const char* block, uint64_t quotes, uint64_t separators, const Dialect& dialect,
                                 QuoteState& state) {
  uint64_t field_starts = separators << 1 | state.field_start;
  if (dialect.padded) field_starts |= mask_of(block - 2, dialect.delimiter) & mask_of(block - 1, ' ');
  while (true) {
    const uint64_t inside = running_parity(quotes) ^ state.inside;
    const uint64_t closing = quotes & ~inside;
    const uint64_t after_close = closing << 1 | state.after_close;
    const uint64_t misplaced = quotes & inside & ~(field_starts | after_close);
    if (misplaced == 0) {
      state.strays |= after_close & ~(separators | quotes);
      state.after_close = closing >> 63;
      state.inside = 0 - (inside >> 63);
      return inside;
    }
    quotes ^= misplaced & (0 - misplaced);
  }
}

// Writes the offset of each bit, and anything past them up to kBlockBytes in all. That is cheaper than to branch on
// their number.
HWY_INLINE void write_offsets(uint32_t* offsets, uint32_t base, uint64_t mask) {
#if HWY_TARGET == HWY_AVX3_DL
  const hn::ScalableTag<uint8_t> bytes;
  const hn::ScalableTag<uint32_t> wide;
  __m512i places = _mm512_maskz_compress_epi8(mask, hn::Iota(bytes, 0).raw);
  const uint32_t* end = offsets + std::popcount(mask);
  do {
    hn::StoreU(hn::Add(hn::PromoteTo(wide, hn::Vec128<uint8_t>{_mm512_castsi512_si128(places)}), hn::Set(wide, base)),
               wide, offsets);
    places = _mm512_alignr_epi32(places, places, 4);
    offsets += hn::Lanes(wide);
  } while (offsets < end);
#else
  do {
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      uint32_t offset = base + std::countr_zero(mask);
      asm("" : "+r"(offset));  // keeps the compiler from gathering the eight into a vector, which is slower
      *offsets++ = offset;
      mask &= mask - 1;
    }
  } while (mask != 0);
#endif
}

}  // namespace

SeparatorSummary find_separators_with(const char* data, uint32_t begin, uint32_t end, const Dialect& given,
                                      std::span<uint32_t> offsets) {
  const Dialect dialect = given;
  const Bytes tag;
  auto least_byte = hn::Set(tag, 1);
  QuoteState state;
  size_t count = 0;
  size_t line_breaks = 0;
  bool has_totals_label = false;
  for (uint32_t base = begin; base < end; base += kBlockBytes) {
    if (count + kBlockBytes > offsets.size()) return {.out_of_room = true};
    const char* block = data + base;
#pragma GCC unroll 4
    for (size_t i = 0; i < kBlockBytes; i += hn::Lanes(tag)) {
      least_byte = hn::Min(least_byte, load(block + i));
    }
    uint64_t breaks = mask_of(block, '\n');
    const uint64_t returns = mask_of(block, '\r');
    uint64_t quotes = dialect.quote ? mask_of(block, *dialect.quote) : 0;
    if (HWY_UNLIKELY(dialect.escape)) quotes &= ~escaped_bytes(mask_of(block, *dialect.escape), state);
    const uint64_t delimiters = mask_of(block, dialect.delimiter);
    const uint64_t field_ends = delimiters | breaks | returns;
    if (returns != 0) breaks |= returns & ~mask_of(block + 1, '\n');
    uint64_t separators = delimiters | breaks;
    if ((quotes | state.inside | state.after_close) != 0) {
      separators &= ~quoted_bytes(block, quotes, field_ends, dialect, state);
      state.line_breaks |= breaks & ~separators;
    }
    for (uint64_t stems = likely_stems(block); HWY_UNLIKELY(stems != 0) && !has_totals_label; stems &= stems - 1) {
      has_totals_label = text::lies_in_totals_label({data + begin, end - begin}, base - begin + std::countr_zero(stems),
                                                    dialect.delimiter);
    }
    state.field_start = field_ends >> 63;
    if (HWY_UNLIKELY(end - base < kBlockBytes)) separators &= (uint64_t{1} << (end - base)) - 1;

    line_breaks += std::popcount(separators & breaks);
    write_offsets(offsets.data() + count, base, separators);
    count += std::popcount(separators);
  }
  return {.count = count,
          .line_breaks = line_breaks,
          .only_ascii = hn::AllTrue(tag, hn::Gt(least_byte, hn::Zero(tag))),
          .text_after_quote = state.strays != 0,
          .has_quoted_line_break = state.line_breaks != 0,
          .has_totals_label = has_totals_label};
}

}  // namespace tenon::connectors::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::connectors::csv {

// Highway's own dispatch lies in its shared library, which spends 5 ms on timing a clock each time it is loaded.
std::vector<FindSeparators*> runnable_separator_finders() {
  std::vector<FindSeparators*> finders;
#if HWY_ARCH_X86
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                        __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512bw");
  if (has_avx512 && __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512bitalg"))
    finders.push_back(HWY_CHOOSE_AVX3_DL(find_separators_with));
  if (has_avx512) finders.push_back(HWY_CHOOSE_AVX3(find_separators_with));
  if (has_avx2) finders.push_back(HWY_CHOOSE_AVX2(find_separators_with));
  if (__builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt")) {
    finders.push_back(HWY_CHOOSE_SSE4(find_separators_with));
  }
  std::erase(finders, nullptr);  // those that were not compiled
#endif
  finders.push_back(HWY_STATIC_DISPATCH(find_separators_with));
  return finders;
}

SeparatorSummary find_separators(const char* data, uint32_t begin, uint32_t end, const Dialect& dialect,
                                 std::span<uint32_t> offsets) {
  static FindSeparators* const kFastest = runnable_separator_finders().front();
  return kFastest(data, begin, end, dialect, offsets);
}

}  // namespace tenon::connectors::csv
#endif
