#include "expression/time/calendar.h"

#include "core/names.h"

namespace tenon::expression {
namespace {

// Each name lies between two spaces. As in PostgreSQL, only its first ten letters count.
constexpr std::pair<Unit, std::string_view> kUnitNames[] = {
    {Unit::kYear, " year years y yr yrs "},
    {Unit::kMonth, " month months mon mons "},
    {Unit::kDay, " day days d "},
    {Unit::kHour, " hour hours h hr hrs "},
    {Unit::kMinute, " minute minutes m mm min mins "},
    {Unit::kSecond, " second seconds s sec secs "},
    {Unit::kMillisecond, " millisecon ms msec msecs msecond mseconds "},
    {Unit::kMicrosecond, " microsecon us usec usecs usecond useconds "},
    {Unit::kWeek, " week weeks w "},
    {Unit::kQuarter, " quarter qtr "},
    {Unit::kDecade, " decade decades dec decs "},
    {Unit::kCentury, " century centuries c cent "},
    {Unit::kMillennium, " millennium millennia mil mils "},
    {Unit::kDayOfWeek, " dow "},
    {Unit::kIsoDayOfWeek, " isodow "},
    {Unit::kDayOfYear, " doy "},
    {Unit::kIsoYear, " isoyear "},
    {Unit::kJulian, " julian j jd "},
    {Unit::kEpoch, " epoch "},
    {Unit::kZone, " timezone "},
    {Unit::kZoneHour, " timezone_h "},
    {Unit::kZoneMinute, " timezone_m "},
};

}  // namespace

Unit unit_named(std::string_view name, TypeId type) {
  const std::string word = " " + ascii_lower(name.substr(0, 10)) + " ";
  for (const auto& [unit, names] : kUnitNames) {
    if (names.find(word) != std::string_view::npos && name.find(' ') == std::string_view::npos) return unit;
  }
  throw Error(SqlState::kInvalidParameterValue, "unit \"{}\" not recognized for type {}", name, Type(type).base_name());
}

Error unit_not_supported(std::string_view name, TypeId type) {
  return {SqlState::kFeatureNotSupported, "unit \"{}\" not supported for type {}", name, Type(type).base_name()};
}

int32_t day_of_year(int64_t days) {
  return static_cast<int32_t>(days - days_from_civil({civil_from_days(days).year, 1, 1})) + 1;
}

// A week belongs to the year of its Thursday.
IsoWeek iso_week_of(int64_t days) {
  const int64_t thursday = days + 4 - iso_day_of_week(days);
  return {civil_from_days(thursday).year, (day_of_year(thursday) - 1) / 7 + 1};
}

Interval checked_interval(Int128 months, Int128 days, Int128 micros) {
  const Interval result{static_cast<int32_t>(months), static_cast<int32_t>(days), static_cast<int64_t>(micros)};
  if (result.months != months || result.days != days || result.micros != micros) {
    throw Error(SqlState::kDatetimeFieldOverflow, "interval out of range");
  }
  return result;
}

int64_t add_interval_in(const TimeZone& zone, int64_t instant, Interval interval) {
  if (interval.months != 0) instant = zone.to_utc(add_interval(zone.to_local(instant), {interval.months, 0, 0}));
  if (interval.days != 0) instant = zone.to_utc(add_interval(zone.to_local(instant), {0, interval.days, 0}));
  return checked_timestamp(Int128{instant} + interval.micros, instant);
}

}  // namespace tenon::expression
