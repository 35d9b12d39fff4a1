#include "core/parse.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <fast_float/fast_float.h>

#include <algorithm>
#include <bit>
#include <boost/nowide/utf/utf.hpp>
#include <charconv>
#include <cmath>

#include "core/names.h"

namespace tenon {
namespace {

// The libraries that read numbers cannot be interrupted.
constexpr size_t kLongestNumber = size_t{1} << 20;

template <typename T>
Parsed parse_floating(std::string_view text, T& value) {
  text = trim_blanks(text);
  if (text.size() > kLongestNumber) return Parsed::kOutOfRange;
  const bool negative = take_sign(text);
  if (text.starts_with('-')) return Parsed::kBadSyntax;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return Parsed::kBadSyntax;
  if (std::isinf(value) && !is_letter(text.front())) return Parsed::kOutOfRange;
  if (value == 0 && text.find_first_of("123456789") < text.find_first_of("eE")) return Parsed::kOutOfRange;
  if (negative) value = -value;
  return Parsed::kOk;
}

}  // namespace

std::optional<NumberText> split_number(std::string_view text) {
  text = trim_blanks(text);
  NumberText number;
  number.negative = take_sign(text);
  number.whole = take_while(text, is_digit);
  number.is_integer = text.empty();
  if (take_char(text, '.')) number.fraction = take_while(text, is_digit);
  if (number.whole.empty() && number.fraction.empty()) return std::nullopt;
  if (take_char(text, 'e') || take_char(text, 'E')) {
    const bool negative = take_sign(text);
    const std::string_view digits = take_while(text, is_digit);
    if (digits.empty()) return std::nullopt;
    number.exponent = negative ? -small_number(digits) : small_number(digits);
  }
  return text.empty() ? std::optional(number) : std::nullopt;
}

Parsed parse_boolean(std::string_view text, bool& value) {
  const std::string word = ascii_lower(trim_blanks(text));
  const auto begins = [&](std::string_view whole) { return !word.empty() && whole.starts_with(word); };
  value = begins("true") || begins("yes") || word == "on" || word == "1";
  const bool is_false = begins("false") || begins("no") || word == "of" || word == "off" || word == "0";
  return value || is_false ? Parsed::kOk : Parsed::kBadSyntax;
}

Parsed parse_integer(std::string_view text, int64_t& value) {
  text = trim_blanks(text);
  if (text.size() > kLongestNumber) return Parsed::kOutOfRange;
  if (take_char(text, '+') && text.starts_with('-')) return Parsed::kBadSyntax;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::result_out_of_range) return Parsed::kOutOfRange;
  return error == std::errc() && end == text.data() + text.size() ? Parsed::kOk : Parsed::kBadSyntax;
}

Parsed parse_float(std::string_view text, float& value) { return parse_floating(text, value); }

Parsed parse_float(std::string_view text, double& value) { return parse_floating(text, value); }

namespace {

// The library stops at each place that has the first byte. Few of those have the middle and the last one too.
size_t find_by_three_bytes(std::string_view text, std::string_view wanted, size_t from) {
#ifdef __SSE2__
  constexpr size_t kStep = sizeof(__m128i);
  if (wanted.size() < 2 || from > text.size() || text.size() - from < wanted.size() + kStep - 1)
    return text.find(wanted, from);
  const auto places_of = [&](size_t at, size_t offset) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text.data() + at + offset));
    return static_cast<uint32_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted[offset]))));
  };
  for (const size_t last = text.size() - wanted.size() + 1 - kStep;; from = std::min(from + kStep, last)) {
    for (uint32_t places = places_of(from, 0) & places_of(from, wanted.size() / 2) & places_of(from, wanted.size() - 1);
         places != 0; places &= places - 1) {
      const size_t at = from + std::countr_zero(places);
      if (std::memcmp(text.data() + at, wanted.data(), wanted.size()) == 0) return at;
    }
    if (from == last) return std::string_view::npos;
  }
#else
  return text.find(wanted, from);
#endif
}

}  // namespace

size_t find_text(std::string_view text, std::string_view wanted, size_t from) {
  // At each place where it might start, a search may compare all of `wanted`.
  constexpr size_t kMostCompared = size_t{1} << 22;
  if (uint64_t{text.size()} * wanted.size() <= kMostCompared) return find_by_three_bytes(text, wanted, from);
  const size_t places = kMostCompared / wanted.size() + 1;
  for (; from < text.size(); from += places) {
    const size_t found = text.substr(0, from + places + wanted.size() - 1).find(wanted, from);
    count_work((std::min(found, from + places) - from + 1) * wanted.size());
    if (found != std::string_view::npos) return found;
  }
  return std::string_view::npos;
}

size_t find_invalid_utf8(std::string_view bytes) {
  constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
  constexpr size_t kBlock = 128;
  size_t offset = 0;
  for (; bytes.size() - offset >= kBlock; offset += kBlock) {
    uint8_t highest = 0;
    for (size_t i = 0; i < kBlock; ++i) highest = std::max(highest, static_cast<uint8_t>(bytes[offset + i] - 1));
    if (highest >= 0x7F) break;
  }
  while (offset < bytes.size()) {
    if (uint64_t word = 0; bytes.size() - offset >= sizeof(word)) {
      std::memcpy(&word, bytes.data() + offset, sizeof(word));
      // A top bit shows in a byte that is not ASCII, and in a zero once 1 is taken from it.
      if (((word | (word - kOnes)) & (kOnes << 7)) == 0) {
        offset += sizeof(word);
        continue;
      }
    }
    if (static_cast<signed char>(bytes[offset]) > 0) {
      ++offset;
      continue;
    }
    count_work();
    namespace utf = boost::nowide::utf;
    const char* next = bytes.data() + offset;
    const utf::code_point code = utf::utf_traits<char>::decode(next, bytes.data() + bytes.size());
    if (code == 0 || !utf::is_valid_codepoint(code)) return offset;
    offset = next - bytes.data();
  }
  return std::string_view::npos;
}

}  // namespace tenon
