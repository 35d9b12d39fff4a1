// The ranges and the text of dates, times and intervals. Dates are days and timestamps microseconds since 1970-01-01.
#pragma once

#include <optional>
#include <string>

#include "core/calendar.h"
#include "types/type.h"

namespace tenon {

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
// The same for what a function has made of `given`, unless that is infinite and so stays as it is.
[[nodiscard]] inline int64_t checked_timestamp(Int128 micros, int64_t given) {
  return is_infinite(given) ? given : checked_timestamp(micros);
}
[[nodiscard]] int64_t midnight_of(int32_t date);
// Adds the months, keeping the day within the month reached, then the days, then the time.
[[nodiscard]] int64_t add_interval(int64_t timestamp, const Interval& interval);

void append_date(std::string& out, int32_t days);
void append_time(std::string& out, int64_t micros);
// `utc_offset`, in seconds east, is printed for a timestamp with time zone.
void append_timestamp(std::string& out, int64_t local, std::optional<int32_t> utc_offset = std::nullopt);
void append_utc_offset(std::string& out, int32_t seconds_east);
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
// '1 year 2 mons 3 days 04:05:06 ago', SQL's '1-2' and '3 4:05:06', and ISO 8601's 'P1Y2M3DT4H'.
[[nodiscard]] Parsed parse_interval(std::string_view text, Interval& interval);

}  // namespace tenon
