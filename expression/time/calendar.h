// What the date and time functions share.
#pragma once

#include "core/error.h"
#include "core/time_zone.h"
#include "types/times/datetime.h"

namespace tenon::expression {

// The fields of extract and date_trunc. Those up to kMillennium run from the shortest to the longest.
enum class Unit : uint8_t {
  kMicrosecond,
  kMillisecond,
  kSecond,
  kMinute,
  kHour,
  kDay,
  kWeek,
  kMonth,
  kQuarter,
  kYear,
  kDecade,
  kCentury,
  kMillennium,
  kDayOfWeek,
  kIsoDayOfWeek,
  kDayOfYear,
  kIsoYear,
  kJulian,
  kEpoch,
  kZone,
  kZoneHour,
  kZoneMinute,
};

// Throws 22023 for an unknown name. `type` is for the message.
[[nodiscard]] Unit unit_named(std::string_view name, TypeId type);
[[nodiscard]] Error unit_not_supported(std::string_view name, TypeId type);

inline constexpr int64_t kJulianDayOfEpoch = 2'440'588;

struct IsoWeek {
  int32_t year;
  int32_t week;
};
[[nodiscard]] IsoWeek iso_week_of(int64_t days);
// 1 for Monday, 7 for Sunday.
[[nodiscard]] constexpr int iso_day_of_week(int64_t days) { return (day_of_week(days) + 6) % 7 + 1; }
[[nodiscard]] int32_t day_of_year(int64_t days);
// Of a year that counts 1 BC as 0: the number of its century (100) or millennium (1000), negative for BC.
[[nodiscard]] constexpr int32_t era_number(int32_t year, int32_t length) {
  return year > 0 ? (year + length - 1) / length : -((length - year) / length);
}

// Throws 22008 if a part does not fit.
[[nodiscard]] Interval checked_interval(Int128 months, Int128 days, Int128 micros);
// Months and days move the wall clock in `zone`; the time is then added to the instant.
[[nodiscard]] int64_t add_interval_in(const TimeZone& zone, int64_t instant, Interval interval);

}  // namespace tenon::expression
