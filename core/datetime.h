// The proleptic Gregorian calendar, and the text of dates, times and intervals.
// Dates are days and timestamps microseconds since 1970-01-01. The year 0 is 1 BC.
#pragma once

#include <optional>
#include <string>

#include "core/parse.h"

namespace tenon {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;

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
[[nodiscard]] CivilDate civil_from_days(int64_t days);
// 0 for Sunday.
[[nodiscard]] constexpr int day_of_week(int64_t days) { return static_cast<int>(floor_modulo(days + 4, 7)); }

inline constexpr int64_t kFirstDate = days_from_civil({-4713, 11, 24});
inline constexpr int64_t kLastDate = days_from_civil({5'874'897, 12, 31});
// 30 years before PostgreSQL's, whose microseconds count from 2000.
inline constexpr int64_t kLastTimestampDate = days_from_civil({294'246, 12, 31});

[[nodiscard]] constexpr bool is_valid_timestamp(Int128 micros) {
  return micros >= Int128{kFirstDate} * kMicrosPerDay && micros < Int128{kLastTimestampDate + 1} * kMicrosPerDay;
}
// These throw 22008 outside the type's range.
[[nodiscard]] int32_t checked_date(int64_t days);
[[nodiscard]] int64_t checked_timestamp(Int128 micros);
// Adds the months, keeping the day within the month reached, then the days, then the time.
[[nodiscard]] int64_t add_interval(int64_t timestamp, const Interval& interval);

void append_date(std::string& out, int32_t days);
void append_time(std::string& out, int64_t micros);
// `utc_offset`, in seconds east, is printed for a timestamp with time zone.
void append_timestamp(std::string& out, int64_t local, std::optional<int32_t> utc_offset = std::nullopt);
void append_interval(std::string& out, const Interval& interval);

// Of 03/04/2024. A year of three digits or more in first place is always followed by the month.
enum class DateOrder : uint8_t { kMonthFirst, kDayFirst };

// What the text of a date, a time or a timestamp holds.
struct DateTimeText {
  std::optional<int32_t> days;
  std::optional<int64_t> time;        // up to 24:00:00
  std::optional<int32_t> utc_offset;  // seconds east
  std::string_view zone_name;         // as in Europe/Berlin; not checked
};

// ISO 8601, 1/8/1999, 19990108, January 8, 1999, 08-Jan-99, BC, AM and PM, offsets, zones, and epoch.
[[nodiscard]] Parsed parse_datetime(std::string_view text, DateTimeText& result,
                                    DateOrder order = DateOrder::kMonthFirst);
// Takes h:mm[:ss[.fraction]] from the front of `text`, with any number of hours.
[[nodiscard]] Parsed take_clock(std::string_view& text, int64_t& micros);
// '1 year 2 mons 3 days 04:05:06 ago', SQL's '1-2' and '3 4:05:06', and ISO 8601's 'P1Y2M3DT4H'.
[[nodiscard]] Parsed parse_interval(std::string_view text, Interval& interval);

}  // namespace tenon
