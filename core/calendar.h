// The proleptic Gregorian calendar. Days count from 1970-01-01, and the year 0 is 1 BC.
#pragma once

#include <limits>
#include "core/parse.h"

namespace tenon {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;

// The largest and the least number of their storage are the infinite dates and timestamps.
template <typename T>
[[nodiscard]] constexpr bool is_infinite(T moment) {
  return moment == std::numeric_limits<T>::max() || moment == std::numeric_limits<T>::min();
}
template <typename T>
[[nodiscard]] constexpr T infinite(bool is_future) {
  return is_future ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
}

// For a positive divisor.
[[nodiscard]] constexpr int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }
[[nodiscard]] constexpr int64_t floor_modulo(int64_t a, int64_t b) { return a % b + (a % b < 0 ? b : 0); }

struct CivilDate {
  int32_t year;
  int32_t month;  // 1 to 12
  int32_t day;    // 1 to 31

  bool operator==(const CivilDate&) const = default;
};

[[nodiscard]] constexpr bool is_leap_year(int32_t year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

[[nodiscard]] constexpr int32_t days_in_month(int32_t year, int32_t month) {
  if (month == 2) return is_leap_year(year) ? 29 : 28;
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

[[nodiscard]] constexpr bool is_valid(CivilDate date) {
  return date.month >= 1 && date.month <= 12 && date.day >= 1 && date.day <= days_in_month(date.year, date.month);
}

// std::chrono's years end at 32,767, short of SQL's. This counts years from March, so that a leap day comes last.
[[nodiscard]] constexpr int64_t days_from_civil(CivilDate date) {
  constexpr int64_t kMarchOfYearZero = -719'468;
  const int64_t year = int64_t{date.year} - (date.month <= 2 ? 1 : 0);
  const int64_t leap_days = floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400);
  return kMarchOfYearZero + year * 365 + leap_days + (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
}
[[nodiscard]] constexpr CivilDate civil_from_days(int64_t days) {
  constexpr int64_t kDaysIn400Years = 146'097;
  // Counted from so long ago, no day is negative, and division is quicker.
  constexpr int64_t kEras = int64_t{1} << 24;
  constexpr int64_t kFirstDay = days_from_civil({0, 3, 1}) - kEras * kDaysIn400Years;
  const uint64_t quarter_days = static_cast<uint64_t>(days - kFirstDay) * 4 + 3;
  const uint64_t century = quarter_days / kDaysIn400Years;
  const auto in_century = static_cast<uint32_t>(quarter_days % kDaysIn400Years) | 3;
  const uint32_t day_of_year = in_century % 1461 / 4;
  const uint32_t months_since_march = (5 * day_of_year + 2) / 153;
  const bool is_next_year = months_since_march >= 10;
  return {static_cast<int32_t>((century - 4 * kEras) * 100 + in_century / 1461 + is_next_year),
          static_cast<int32_t>(is_next_year ? months_since_march - 9 : months_since_march + 3),
          static_cast<int32_t>(day_of_year - (153 * months_since_march + 2) / 5 + 1)};
}
// 0 for Sunday.
[[nodiscard]] constexpr int day_of_week(int64_t days) { return static_cast<int>(floor_modulo(days + 4, 7)); }

// Takes h:mm[:ss[.fraction]] from the front of `text`, with any number of hours.
[[nodiscard]] Parsed take_clock(std::string_view& text, int64_t& micros);

}  // namespace tenon
