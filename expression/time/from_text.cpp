// to_date and to_timestamp: settles which date and time the fields read from a text mean.
#include "expression/families.h"
#include "expression/functions/template_text.h"
#include "expression/time/calendar.h"
#include "expression/time/reading.h"
#include "types/numbers/scaled.h"

namespace tenon::expression {
namespace {

using enum TypeId;

Error out_of_range(std::string_view text) {
  return {SqlState::kDatetimeFieldOverflow, "date/time field value out of range: \"{}\"", text};
}

// 1 BC is the year 0, and is meant where no year is given.
int64_t year_of(const ReadFields& fields) {
  const int64_t sign = fields.before_christ != 0 ? -1 : 1;
  const int64_t century = sign * fields.century;
  if (century != 0 && fields.year == 0) return (century > 0 ? century - 1 : century) * 100 + 1;
  int64_t year = sign * fields.year;
  if (century != 0 && fields.year_is_short) {
    const int64_t within = fields.year % 100 == 0 ? 100 : fields.year % 100;
    year = century > 0 ? (century - 1) * 100 + within : (century + 1) * 100 - within;
  }
  return year < 0 ? year + 1 : year;
}

// The Monday of the week that holds 4 January.
int64_t start_of_iso_year(int32_t year) {
  const int64_t fourth = days_from_civil({year, 1, 4});
  return fourth + 1 - iso_day_of_week(fourth);
}

CivilDate checked_civil(int64_t days) { return civil_from_days(checked_date(days)); }

// The day of the year gives only the month and the day that nothing else has moved from the first.
CivilDate with_day_of_year(CivilDate date, int64_t day, const ReadFields& fields, std::string_view text) {
  if (date.year == 0 && fields.before_christ == 0) {
    throw Error(SqlState::kInvalidDatetimeFormat, "cannot calculate day of year without year information");
  }
  if (fields.calendar == Calendar::kIsoWeeks) return checked_civil(start_of_iso_year(date.year) + day - 1);
  if (day < 1 || day > (is_leap_year(date.year) ? 366 : 365)) throw out_of_range(text);
  const CivilDate found = civil_from_days(days_from_civil({date.year, 1, 1}) + day - 1);
  return {date.year, date.month > 1 ? date.month : found.month, date.day > 1 ? date.day : found.day};
}

int32_t date_of(const ReadFields& fields, std::string_view text) {
  const auto narrowed = [&](int64_t value) {
    return value == static_cast<int32_t>(value) ? static_cast<int32_t>(value) : throw out_of_range(text);
  };
  const auto first_day_of = [](int64_t week) { return (week - 1) * 7 + 1; };
  CivilDate date{narrowed(year_of(fields)), 1, 1};
  if (fields.julian_day != 0) date = checked_civil(fields.julian_day - kJulianDayOfEpoch);
  int64_t day_of_year = fields.day_of_year;
  if (fields.week_of_year != 0 && fields.calendar == Calendar::kIsoWeeks) {
    const int64_t since_monday = fields.day_of_week == 0 ? 0 : (fields.day_of_week > 1 ? fields.day_of_week - 2 : 6);
    date = checked_civil(start_of_iso_year(date.year) + first_day_of(fields.week_of_year) - 1 + since_monday);
  } else if (fields.week_of_year != 0) {
    day_of_year = first_day_of(fields.week_of_year);
  }
  if (fields.day_of_month != 0) date.day = fields.day_of_month;
  if (fields.week_of_month != 0) date.day = narrowed(first_day_of(fields.week_of_month));
  if (fields.month != 0) date.month = fields.month;
  if (day_of_year != 0 && (date.month <= 1 || date.day <= 1)) date = with_day_of_year(date, day_of_year, fields, text);
  if (!is_valid(date)) throw out_of_range(text);
  return checked_date(days_from_civil(date));
}

int64_t time_of(const ReadFields& fields, std::string_view text) {
  int32_t hour = fields.hour != 0 ? fields.hour : fields.second_of_day / 3600;
  const int32_t minute = fields.minute != 0 ? fields.minute : fields.second_of_day / 60 % 60;
  const int32_t second = fields.second != 0 ? fields.second : fields.second_of_day % 60;
  const int64_t fraction = int64_t{fields.millisecond} * 1000 + fields.microsecond;
  if (fields.twelve_hour_clock) {
    if (hour < 1 || hour > 12) {
      throw Error(SqlState::kInvalidDatetimeFormat, "hour \"{}\" is invalid for the 12-hour clock", hour)
          .hint("HH24 reads the hours 0 to 23.");
    }
    hour = hour % 12 + 12 * fields.afternoon;
  }
  const auto below = [](int64_t value, int64_t limit) { return value >= 0 && value < limit; };
  if (!below(hour, 24) || !below(minute, 60) || !below(second, 60) || !below(fraction, kMicrosPerSecond)) {
    throw out_of_range(text);
  }
  if (!below(fields.zone_hour, 16) || !below(fields.zone_minute, 60)) {
    throw Error(SqlState::kInvalidTimeZoneDisplacement, "time zone displacement out of range: \"{}\"", text);
  }
  const auto rounded =
      static_cast<int64_t>(rescale(rescale(fraction, 6, fields.fraction_digits), fields.fraction_digits, 6));
  return hour * kMicrosPerHour + minute * kMicrosPerMinute + second * kMicrosPerSecond + rounded;
}

Vector to_date(const Call& call) {
  return map_with_template<TimeTemplate>(call, [&](const TimeTemplate& layout, size_t row) {
    return read_wall_clock(call.args[0].stored(row), layout).date;
  });
}

Vector to_timestamp(const Call& call) {
  return map_with_template<TimeTemplate>(call, [&](const TimeTemplate& layout, size_t row) {
    const WallClock clock = read_wall_clock(call.args[0].stored(row), layout);
    const int64_t local = midnight_of(clock.date) + clock.time;
    return checked_timestamp(clock.utc_offset ? local - *clock.utc_offset : call.context.zone.to_utc(local));
  });
}

}  // namespace

WallClock read_wall_clock(std::string_view text, const TimeTemplate& layout) {
  const ReadFields fields = read_fields(text, layout);
  WallClock clock{.time = time_of(fields, text)};
  clock.date = date_of(fields, text);
  if (fields.zone_sign != 0) {
    clock.utc_offset = fields.zone_sign * (fields.zone_hour * kMicrosPerHour + fields.zone_minute * kMicrosPerMinute);
  }
  return clock;
}

void add_time_from_text(Registry& registry) {
  registry.add("to_date", "reads a date by a [template](sql.md#templates)",
               {overload({kText, kText}, kDate, Kernel(to_date))});
  registry.add("to_timestamp", "", {overload({kText, kText}, kTimestampTz, Kernel(to_timestamp))});
}

}  // namespace tenon::expression
