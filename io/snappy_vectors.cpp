// Each byte of a window is taken for a tag, which gives a table of where the next element would start. Composing the
// table with itself gives jumps of 2, 4, 8, 16 and 32 elements, and those give every true element's place at once.
#include "io/snappy_vectors.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace tenon {

#if defined(__x86_64__)
// NOLINTBEGIN(portability-simd-intrinsics)
#pragma clang attribute push(__attribute__((target("avx512bw,avx512vl,avx512vbmi,bmi,bmi2,popcnt"))), \
                             apply_to = function)
namespace {

constexpr size_t kLanes = 64;
constexpr size_t kMostInWindow = kLanes / 2;
constexpr size_t kWindowsInRun = 16;
// A window's last element may be a literal, which is copied as a whole vector.
constexpr size_t kReadAhead = 2 * kLanes + 2;

// For each distance, the lanes that repeat so many bytes.
alignas(kLanes) constexpr auto kRepeats = [] {
  std::array<std::array<uint8_t, kLanes>, kLanes + 1> repeats{};
  for (size_t distance = 1; distance <= kLanes; ++distance) {
    for (size_t lane = 0; lane < kLanes; ++lane) repeats[distance][lane] = lane % distance;
  }
  return repeats;
}();

struct ElementRun {
  static constexpr size_t kRoom = (kWindowsInRun + 1) * kMostInWindow;

  std::array<int32_t, kRoom> sources;  // a literal's place in the input, or a copy's distance below zero
  std::array<uint16_t, kRoom> places;  // of the tags, and then of what follows
  std::array<uint16_t, kRoom> lengths;
  size_t count = 0;
  bool has_long = false;
  bool has_longer = false;
  bool is_cut_short = false;
};

__m512i bytes_of(int value) { return _mm512_set1_epi8(static_cast<char>(value)); }
__m512i words_of(int value) { return _mm512_set1_epi16(static_cast<int16_t>(value)); }

// A place past the window stays as it is.
__m512i jumped(__m512i places, __m512i table, __mmask64 lanes = UINT64_MAX) {
  return _mm512_mask_permutexvar_epi8(places, _mm512_mask_testn_epi8_mask(lanes, places, bytes_of(kLanes)), places,
                                      table);
}

// Gives the place of each element from `entry` on, in two lanes. `entry` then becomes that of the next window.
__m512i find_elements(__m512i tags, __m512i& entry) {
  constexpr std::array<__mmask64, 5> kLanesWithBit{0xcccccccccccccccc, 0xf0f0f0f0f0f0f0f0, 0xff00ff00ff00ff00,
                                                   0xffff0000ffff0000, 0xffffffff00000000};
  const __m512i kinds = _mm512_and_si512(tags, bytes_of(3));
  const __m512i of_literal = _mm512_min_epu8(_mm512_and_si512(_mm512_srli_epi16(tags, 2), bytes_of(63)), bytes_of(59));
  const __m512i sizes = _mm512_mask_add_epi8(kinds, _mm512_testn_epi8_mask(kinds, kinds), of_literal, bytes_of(1));
  __m512i table = _mm512_add_epi8(_mm512_add_epi8(_mm512_load_si512(kRepeats[kLanes].data()), bytes_of(1)), sizes);
  __m512i places = entry;
#pragma unroll
  for (const __mmask64 lanes : kLanesWithBit) {
    places = jumped(places, table, lanes);
    table = jumped(table, table);
  }
  entry = _mm512_sub_epi8(_mm512_permutexvar_epi8(entry, table), bytes_of(kLanes));
  return places;
}

void store_sources(int32_t* sources, __m256i numbers, __mmask16 is_copy) {
  const __m512i wide = _mm512_cvtepu16_epi32(numbers);
  _mm512_storeu_si512(sources, _mm512_mask_sub_epi32(wide, is_copy, _mm512_setzero_si512(), wide));
}

void list_elements(std::string_view packed, ElementRun& run) {
  constexpr __mmask64 kLowBytes = 0x5555555555555555;
  __m512i entry = _mm512_setzero_si512();
  __m512i longest = _mm512_setzero_si512();
  size_t count = 0;
  size_t offset = 0;
  for (; offset < kWindowsInRun * kLanes && offset + kReadAhead <= packed.size(); offset += kLanes) {
    const char* window = packed.data() + offset;
    const __m512i all_tags = _mm512_loadu_si512(window);
    const __m512i found = find_elements(all_tags, entry);
    const __m512i tags = _mm512_maskz_permutexvar_epi8(kLowBytes, found, all_tags);
    const __m512i low = _mm512_maskz_permutexvar_epi8(kLowBytes, found, _mm512_loadu_si512(window + 1));
    const __m512i both = _mm512_mask_permutexvar_epi8(low, ~kLowBytes, found, _mm512_loadu_si512(window + 2));
    const __m512i places = _mm512_add_epi16(_mm512_srli_epi16(found, 8), words_of(static_cast<int>(offset)));

    const __m512i kinds = _mm512_and_si512(tags, words_of(3));
    const __mmask32 is_copy = _mm512_test_epi16_mask(kinds, kinds);
    const __mmask32 is_near = _mm512_cmpeq_epi16_mask(kinds, words_of(1));
    const __m512i upper = _mm512_srli_epi16(tags, 2);
    const __m512i lengths = _mm512_mask_add_epi16(_mm512_add_epi16(upper, words_of(1)), is_near,
                                                  _mm512_and_si512(upper, words_of(7)), words_of(4));
    const __m512i distances =
        _mm512_mask_add_epi16(both, is_near, low, _mm512_and_si512(_mm512_slli_epi16(tags, 3), words_of(0x700)));
    const __m512i numbers = _mm512_mask_mov_epi16(_mm512_add_epi16(places, words_of(1)), is_copy, distances);
    store_sources(&run.sources[count], _mm512_castsi512_si256(numbers), is_copy);
    store_sources(&run.sources[count + 16], _mm512_extracti64x4_epi64(numbers, 1), is_copy >> 16);
    _mm512_storeu_si512(&run.places[count], places);
    _mm512_storeu_si512(&run.lengths[count], lengths);

    const __mmask32 inside = _mm512_testn_epi16_mask(found, words_of(kLanes));
    // A copy that overlaps itself needs the way of the long ones.
    const __m512i needed = _mm512_mask_max_epu16(lengths, _mm512_mask_cmplt_epu16_mask(is_copy, distances, lengths),
                                                 lengths, words_of(32));
    longest = _mm512_mask_max_epu16(longest, inside, longest, needed);
    const uint32_t odd =
        inside & (_mm512_cmpeq_epi16_mask(kinds, words_of(3)) | _mm512_testn_epi16_mask(numbers, numbers) |
                  _mm512_mask_cmpgt_epu16_mask(~is_copy, lengths, words_of(60)));
    run.is_cut_short = odd != 0;
    if (run.is_cut_short) {
      count += std::countr_zero(odd);
      break;
    }
    count += std::popcount(inside);
  }
  if (!run.is_cut_short) run.places[count] = offset + _mm_extract_epi8(_mm512_castsi512_si128(entry), 0);
  run.count = count;
  run.has_long = _mm512_cmpgt_epu16_mask(longest, words_of(16)) != 0;
  run.has_longer = _mm512_cmpgt_epu16_mask(longest, words_of(32)) != 0;
}

template <size_t kWidth>
void copy_element(char* out, const char* packed, int64_t source) {
  const char* from = (__builtin_unpredictable(source < 0) ? out : packed) + source;
  const uint8_t* repeats = kRepeats[std::min(-static_cast<uint64_t>(source), kLanes)].data();
  if constexpr (kWidth == 16) {
    _mm_storeu_epi8(out, _mm_loadu_epi8(from));
  } else if constexpr (kWidth == 32) {
    _mm256_storeu_epi8(out, _mm256_permutexvar_epi8(_mm256_loadu_epi8(repeats), _mm256_loadu_epi8(from)));
  } else {
    _mm512_storeu_si512(out, _mm512_permutexvar_epi8(_mm512_load_si512(repeats), _mm512_loadu_si512(from)));
  }
}

// Returns how many are done.
template <size_t kWidth>
size_t copy_elements(const ElementRun& run, const char* packed, SnappyOutput& output) {
  char* out = output.next;
  const char* const start = output.start;
  const char* const limit = output.end - kLanes;
  const size_t count = run.count;
  size_t done = 0;
  if (out - start > UINT16_MAX && static_cast<size_t>(limit - out) >= count * kWidth) {
#pragma unroll 4
    for (; done < count; out += run.lengths[done++]) copy_element<kWidth>(out, packed, run.sources[done]);
  }
  for (; done < count && out < limit && out - start + run.sources[done] >= 0; out += run.lengths[done++])
    copy_element<kWidth>(out, packed, run.sources[done]);
  output.next = out;
  return done;
}

size_t decode_runs(std::string_view packed, SnappyOutput& output) {
  ElementRun run;
  size_t done = 0;
  while (done + kReadAhead <= packed.size() && output.end - output.next > static_cast<int64_t>(kLanes)) {
    list_elements(packed.substr(done), run);
    const auto copy = run.has_longer ? copy_elements<64> : run.has_long ? copy_elements<32> : copy_elements<16>;
    const size_t copied = copy(run, packed.data() + done, output);
    done += run.places[copied];
    if (run.is_cut_short || copied < run.count) break;
  }
  return done;
}

}  // namespace
#pragma clang attribute pop
// NOLINTEND(portability-simd-intrinsics)

bool has_snappy_vectors() { return __builtin_cpu_supports("avx512vbmi"); }

size_t decode_snappy_in_vectors(std::string_view packed, SnappyOutput& output) { return decode_runs(packed, output); }
#else
bool has_snappy_vectors() { return false; }

size_t decode_snappy_in_vectors(std::string_view /*packed*/, SnappyOutput& /*output*/) { return 0; }
#endif

}  // namespace tenon
