// The commonest spellings of numbers and dates, read eight bytes at a time.
//
// Each function returns false for anything else, and numbers.h or moments.h then decides. Those for numbers read up to
// 24 bytes before the end of the text and 8 after it, which a Chunk's padding allows.
#pragma once

#include <bit>
#include <cstring>

#include "core/parse.h"
#include "types/numbers/scaled.h"
#include "types/times/datetime.h"

namespace tenon::connectors::text::fast {

static_assert(std::endian::native == std::endian::little);

inline constexpr uint64_t kEachByte = 0x0101'0101'0101'0101;
inline constexpr size_t kDateBytes = 10;

// Eight characters, changed so that a digit's byte holds its value.
inline uint64_t load_digits(const char* at) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof(word));
  return word ^ (kEachByte * '0');
}

// The last `count` characters before `end`, from 1 to 8, after leading zeros.
inline uint64_t last_digits(const char* end, size_t count) {
  return load_digits(end - 8) & (~uint64_t{0} << (64 - 8 * count));
}

// The top bit of each byte that is no digit.
inline uint64_t non_digits(uint64_t digits) { return (digits | (digits + kEachByte * 0x76)) & (kEachByte * 0x80); }

// The top bit of the first byte that is `wanted`, and perhaps of later ones.
inline uint64_t first_equal(uint64_t bytes, char wanted) {
  const uint64_t differences = bytes ^ (kEachByte * static_cast<uint8_t>(wanted));
  return (differences - kEachByte) & ~differences & (kEachByte * 0x80);
}

// Reads up to 8 bytes past the text.
[[gnu::always_inline]] inline bool lacks(std::string_view text, char unwanted) {
  for (size_t at = 0; at < text.size(); at += 8) {
    uint64_t word = 0;
    std::memcpy(&word, text.data() + at, sizeof(word));
    if (const uint64_t found = first_equal(word, unwanted)) return at + std::countr_zero(found) / 8 >= text.size();
  }
  return true;
}

// Joins neighbours three times: into pairs, fours and the eight.
inline uint64_t value_of(uint64_t digits) {
  digits = (digits * (10 * 0x100 + 1) >> 8) & 0x00FF'00FF'00FF'00FF;
  digits = (digits * (100 * 0x1'0000 + 1) >> 16) & 0x0000'FFFF'0000'FFFF;
  return digits * (10'000 * 0x1'0000'0000 + 1) >> 32;
}

// By the number of digits: the least number that needs them all. A smaller one has a leading zero.
inline constexpr auto kLeastOfLength = [] {
  std::array<uint64_t, 20> least{};
  for (size_t length = 2; length < least.size(); ++length) least[length] = kPowersOfTen[length - 1];
  return least;
}();

// An optional minus and up to 19 digits, with no leading zero.
[[gnu::always_inline]] inline bool read_integer(std::string_view text, int64_t& value) {
  constexpr uint64_t kEightDigits = 100'000'000;
  const char* end = text.data() + text.size();
  const uint64_t negative = *text.data() == '-' ? 1 : 0;
  const size_t count = text.size() - negative;
  uint64_t magnitude = 0;
  uint64_t faults = 0;
  if (count - 1 < 8) {
    const uint64_t low = last_digits(end, count);
    faults = non_digits(low);
    magnitude = value_of(low);
  } else if (count - 1 < 16) {
    const uint64_t low = load_digits(end - 8);
    const uint64_t high = last_digits(end - 8, count - 8);
    faults = non_digits(low) | non_digits(high);
    magnitude = value_of(high) * kEightDigits + value_of(low);
  } else if (count - 1 < 19) {
    const uint64_t low = load_digits(end - 8);
    const uint64_t middle = load_digits(end - 16);
    const uint64_t high = last_digits(end - 16, count - 16);
    magnitude = (value_of(high) * kEightDigits + value_of(middle)) * kEightDigits + value_of(low);
    faults = non_digits(low) | non_digits(middle) | non_digits(high) | magnitude >> 63;
  } else {
    return false;
  }
  value = static_cast<int64_t>((magnitude ^ (0 - negative)) + negative);  // without a branch, as signs may be mixed
  return faults == 0 && magnitude >= kLeastOfLength[count];
}

// All that it takes to read a short field. What reads one has no branch, so that a loop reads many at once.
struct ShortField {
  uint64_t head;  // its first eight bytes, as load_digits gives them
  uint64_t tail;  // its last eight
  uint64_t size;

  static ShortField of(std::string_view text) {
    return {load_digits(text.data()), load_digits(text.data() + text.size() - 8), text.size()};
  }
};

struct Decimal {
  bool negative;
  int64_t digits;  // without the mark
  uint64_t scale;  // up to 7
};

// An optional minus and up to 8 characters: digits with no leading zero, and at most one `mark` among or after them.
template <bool kTakesMark = true>
[[gnu::always_inline]] inline bool read_decimal(ShortField field, char mark, Decimal& value) {
  const bool negative = (field.head & 0xFF) == ('-' ^ '0');
  const uint64_t count = field.size - (negative ? 1 : 0);
  const uint64_t start = (64 - 8 * count) & 63;
  uint64_t digits = field.tail & ~uint64_t{0} << start;
  const uint64_t first = digits >> start & 0xFF;
  const uint64_t others = non_digits(digits) >> 7;
  uint64_t faults = others;
  uint64_t whole_count = count;
  uint64_t scale = 0;
  if constexpr (kTakesMark) {
    const uint64_t after_mark = 0 - (others << 8);
    faults = (others & (others - 1)) | ((digits ^ kEachByte * static_cast<uint8_t>(mark ^ '0')) & others * 0xFF);
    scale = (after_mark & kEachByte) * kEachByte >> 56;
    whole_count -= others != 0 ? scale + 1 : 0;
    digits = others != 0 ? (digits & (others - 1)) << 8 | (digits & after_mark) : digits;
  }
  value = {negative, static_cast<int64_t>(value_of(digits)), scale};
  return (int{count - 1 < 8} & int{faults == 0} & int{whole_count != 0} & (int{first != 0} | int{whole_count == 1})) !=
         0;
}

// For an exponent up to 7.
template <typename T>
[[gnu::always_inline]] inline T power_of_ten(uint64_t exponent) {
  return T((exponent & 1) != 0 ? 10 : 1) * T((exponent & 2) != 0 ? 100 : 1) * T((exponent & 4) != 0 ? 10'000 : 1);
}

// Eight characters that are digits where `pattern` has 0, and elsewhere equal it. Byte i of `pairs` becomes the
// number that characters i and i + 1 spell.
[[gnu::always_inline]] inline bool read_pattern(uint64_t loaded, const char (&pattern)[9], uint64_t& pairs) {
  const uint64_t marks = load_digits(pattern);
  const uint64_t digits = loaded ^ marks;
  pairs = digits * 10 + (digits >> 8);
  return (non_digits(digits) | (digits & (non_digits(marks) >> 7) * 0xFF)) == 0;
}

inline int32_t pair_at(uint64_t pairs, int index) { return static_cast<int32_t>(pairs >> (8 * index) & 0xFF); }

// YYYY-MM-DD
[[gnu::always_inline]] inline bool read_date(ShortField field, int32_t& days) {
  constexpr uint32_t kDaysPast28 = 0x3BB'EECC;  // two bits for each month
  constexpr int32_t kDaysBefore1970 = 719'469;
  uint64_t head = 0;
  uint64_t tail = 0;
  const int is_spelled = int{field.size == kDateBytes} & int{read_pattern(field.head, "0000-00-", head)} &
                         int{read_pattern(field.tail, "00-00-00", tail)};
  const uint32_t century = pair_at(head, 0);
  const uint32_t year = pair_at(head, 2);
  const uint32_t month = pair_at(tail, 3);
  const uint32_t day = pair_at(tail, 6);
  const uint32_t leap_day = int{month == 2} & int{((year != 0 ? year : century) & 3) == 0};
  // Counted from March, a year ends with its leap day.
  const uint32_t years = century * 100 + year - (month <= 2 ? 1 : 0);
  const uint32_t centuries = century - (int{month <= 2} & int{year == 0});
  const uint32_t months = month <= 2 ? month + 9 : month - 3;
  days = static_cast<int32_t>(years * 365 + years / 4 - centuries + centuries / 4 + (months * 979 + 16) / 32 + day -
                              kDaysBefore1970);
  return (is_spelled & int{(century | year) != 0} & int{month - 1 < 12} &
          int{day - 1 < 28 + (kDaysPast28 >> (month * 2 & 31) & 3) + leap_day}) != 0;
}

// A date, alone or with a space or T, hh:mm:ss, up to six decimals and perhaps Z or +hh:mm.
[[gnu::always_inline]] inline bool read_timestamp(std::string_view text, int64_t& micros, bool& has_offset) {
  int32_t days = 0;
  has_offset = false;
  if (text.size() < kDateBytes || !read_date(ShortField::of(text.substr(0, kDateBytes)), days)) return false;
  micros = days * kMicrosPerDay;
  text.remove_prefix(kDateBytes);
  if (text.empty()) return true;
  uint64_t clock = 0;
  if (text.size() < 9 || (text[0] != ' ' && text[0] != 'T') ||
      !read_pattern(load_digits(text.data() + 1), "00:00:00", clock) || pair_at(clock, 0) > 23 ||
      pair_at(clock, 3) > 59 || pair_at(clock, 6) > 59) {
    return false;
  }
  micros += ((pair_at(clock, 0) * 60 + pair_at(clock, 3)) * 60 + pair_at(clock, 6)) * kMicrosPerSecond;
  text.remove_prefix(9);
  if (take_char(text, '.')) {
    for (int64_t unit = kMicrosPerSecond / 10; unit > 0 && !text.empty() && is_digit(text[0]); unit /= 10) {
      micros += (text[0] - '0') * unit;
      text.remove_prefix(1);
    }
  }
  has_offset = !text.empty();
  if (text.size() != sizeof("+hh:mm") - 1) return text.empty() || text == "Z";
  const bool is_west = text[0] == '-';
  if ((!is_west && text[0] != '+') || !is_digit(text[1]) || !is_digit(text[2]) || text[3] != ':' ||
      !is_digit(text[4]) || !is_digit(text[5])) {
    return false;
  }
  const int hours = (text[1] - '0') * 10 + (text[2] - '0');
  const int minutes = (text[4] - '0') * 10 + (text[5] - '0');
  micros += (hours * kMicrosPerHour + minutes * kMicrosPerMinute) * (is_west ? 1 : -1);
  return hours < 16 && minutes < 60;
}

// Of up to 15 digits, with a mark among them. They and the power of ten are exact, so the quotient is the nearest
// double.
[[gnu::noinline]] inline bool read_long_decimal(std::string_view text, char mark, double& value) {
  static constexpr double kPowers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  const bool is_negative = take_char(text, '-');
  if (text.size() > std::size(kPowers) + 1) return false;
  const std::string_view whole = take_while(text, is_digit);
  if (whole.empty() || (whole.size() > 1 && whole[0] == '0') || !take_char(text, mark) || text.empty()) return false;
  int64_t digits = 0;
  for (const std::string_view part : {whole, text}) {
    for (const char c : part) {
      if (!is_digit(c)) return false;
      digits = digits * 10 + (c - '0');
    }
  }
  value = static_cast<double>(digits) / (is_negative ? -kPowers[text.size()] : kPowers[text.size()]);
  return true;
}

}  // namespace tenon::connectors::text::fast
