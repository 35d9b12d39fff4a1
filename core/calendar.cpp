#include "core/calendar.h"

#include <cmath>
#include "core/int128.h"

namespace tenon {

Parsed take_clock(std::string_view& text, int64_t& micros) {
  const std::string_view hour_digits = take_while(text, is_digit);
  if (!take_char(text, ':')) return Parsed::kBadSyntax;
  const std::string_view minute_digits = take_while(text, is_digit);
  if (hour_digits.empty() || minute_digits.empty()) return Parsed::kBadSyntax;
  int64_t hours = 0;
  if (parse_integer(hour_digits, hours) != Parsed::kOk) return Parsed::kOutOfRange;
  int64_t minutes = small_number(minute_digits);
  int64_t seconds = 0;
  if (take_char(text, ':')) {
    seconds = small_number(take_while(text, is_digit));
  } else if (text.starts_with('.')) {  // mm:ss.fraction
    seconds = minutes;
    minutes = hours;
    hours = 0;
  }
  if (minutes > 59 || seconds > 60) return Parsed::kOutOfRange;
  Int128 total = Int128{hours} * kMicrosPerHour + minutes * kMicrosPerMinute + seconds * kMicrosPerSecond;
  if (take_char(text, '.')) {
    const std::string_view digits = take_while(text, is_digit).substr(0, 9);
    double nanos = small_number(digits);
    for (size_t i = digits.size(); i < 9; ++i) nanos *= 10;
    total += std::llrint(nanos / 1000);
  }
  if (total > INT64_MAX) return Parsed::kOutOfRange;
  micros = static_cast<int64_t>(total);
  return Parsed::kOk;
}

}  // namespace tenon
