// The operators on dates, times and intervals, and the functions that measure between them.
#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "expression/time/calendar.h"
#include "expression/time/intervals.h"

namespace tenon::expression {
namespace {

using enum TypeId;

Interval justify_hours(Interval a) {
  const Int128 total = Int128{a.days} * kMicrosPerDay + a.micros;
  return checked_interval(a.months, total / kMicrosPerDay, total % kMicrosPerDay);
}

Interval justify_days(Interval a) {
  const int64_t total = int64_t{a.months} * kDaysInMonth + a.days;
  return checked_interval(total / kDaysInMonth, total % kDaysInMonth, a.micros);
}

Interval justify_interval(Interval a) {
  const Int128 days = a.span() / kMicrosPerDay;
  return checked_interval(days / kDaysInMonth, days % kDaysInMonth, a.span() % kMicrosPerDay);
}

template <typename T>
void require_finite_moments(T a, T b) {
  if (is_infinite(a) || is_infinite(b))
    throw Error(SqlState::kDatetimeFieldOverflow, "cannot subtract infinite {}",
                sizeof(T) == 4 ? "dates" : "timestamps");
}

Interval between(int64_t a, int64_t b) {
  require_finite_moments(a, b);
  return justify_hours(checked_interval(0, 0, Int128{a} - b));
}

int32_t days_between(int32_t a, int32_t b) {
  require_finite_moments(a, b);
  return a - b;
}

int32_t add_days(int32_t date, int64_t days) { return is_infinite(date) ? date : checked_date(date + days); }

int64_t shift_timestamp(int64_t timestamp, Interval by) { return add_interval(timestamp, by); }
int64_t shift_date(int32_t date, Interval by) { return add_interval(midnight_of(date), by); }
int64_t shift_time(int64_t time, Interval by) { return floor_modulo(time + by.micros % kMicrosPerDay, kMicrosPerDay); }

// Of two wall-clock times. A borrowed month has the length of the earlier time's month.
Interval age_in_order(int64_t later, int64_t earlier) {
  require_finite_moments(later, earlier);
  const CivilDate to = civil_from_days(floor_divide(later, kMicrosPerDay));
  const CivilDate from = civil_from_days(floor_divide(earlier, kMicrosPerDay));
  Interval age{(to.year - from.year) * 12 + to.month - from.month, to.day - from.day,
               floor_modulo(later, kMicrosPerDay) - floor_modulo(earlier, kMicrosPerDay)};
  if (age.micros < 0) age = add(age, {0, -1, kMicrosPerDay});
  if (age.days < 0) age = add(age, {-1, days_in_month(from.year, from.month), 0});
  return age;
}

Interval age(int64_t a, int64_t b) { return a < b ? negate(age_in_order(b, a)) : age_in_order(a, b); }

Interval age_in_zone(const TimeZone& zone, int64_t a, int64_t b) {
  return a < b ? negate(age_in_order(zone.to_local(b), zone.to_local(a)))
               : age_in_order(zone.to_local(a), zone.to_local(b));
}

Vector age_today(const Call& call) {
  const TimeZone& zone = call.context.zone;
  const int64_t midnight = floor_divide(zone.to_local(call.context.transaction_time), kMicrosPerDay) * kMicrosPerDay;
  const bool zoned = call.args[0].type().id == kTimestampTz;
  return map_rows<Interval, int64_t>(call,
                                     [&](int64_t then) { return age(midnight, zoned ? zone.to_local(then) : then); });
}

// If only one end is known, it is the start.
struct Period {
  std::optional<int64_t> start;
  std::optional<int64_t> end;
};

Period period_at(const Call& call, size_t first, size_t row) {
  const Vector& starts = call.args[first];
  const Vector& ends = call.args[first + 1];
  Period period;
  if (!starts.is_null(row)) period.start = starts.data<int64_t>()[row];
  if (!ends.is_null(row) && ends.type().id != kInterval) {
    period.end = ends.data<int64_t>()[row];
  } else if (!ends.is_null(row) && period.start) {
    const Interval length = ends.data<Interval>()[row];
    const TimeZone zone = starts.type().id == kTimestampTz ? call.context.zone : TimeZone();
    period.end =
        starts.type().id == kTime ? shift_time(*period.start, length) : add_interval_in(zone, *period.start, length);
  }
  if (period.end && (!period.start || *period.start > *period.end)) std::swap(period.start, period.end);
  return period;
}

std::optional<bool> overlap(Period a, Period b) {
  if (!a.start || !b.start) return std::nullopt;
  if (*a.start > *b.start) std::swap(a, b);
  if (*a.start < *b.start && a.end && *b.start < *a.end) return true;
  return a.end && b.end ? std::optional(*a.start == *b.start) : std::nullopt;
}

Vector overlaps(const Call& call) {
  return map_row_numbers({{}, call.size, call.result, call.context},
                         [&](size_t row) { return overlap(period_at(call, 0, row), period_at(call, 2, row)); });
}

std::vector<Overload> additions() {
  std::vector<Overload> overloads{
      with_id(FunctionId::kAddDays,
              overload(
                  {kDate, kInteger}, kDate, +[](int32_t date, int32_t days) { return add_days(date, days); })),
      with_id(FunctionId::kAddInterval, overload({kDate, kInterval}, kTimestamp, shift_date)),
      overload(
          {kDate, kTime}, kTimestamp,
          +[](int32_t date, int64_t time) {
            return shift_date(date, {0, 0, time});
          }),
      overload({kTime, kInterval}, kTime, shift_time, kInfallible),
      with_id(FunctionId::kAddInterval, overload({kTimestamp, kInterval}, kTimestamp, shift_timestamp)),
      with_id(FunctionId::kAddInterval, overload({kTimestampTz, kInterval}, kTimestampTz, add_interval_in)),
  };
  for (size_t i = 0, count = overloads.size(); i < count; ++i) overloads.push_back(commuted(overloads[i]));
  overloads.push_back(overload({kInterval, kInterval}, kInterval, add));
  return overloads;
}

std::vector<Overload> subtractions() {
  return {
      with_id(FunctionId::kDaysBetween, overload({kDate, kDate}, kInteger, days_between)),
      with_id(
          FunctionId::kSubtractDays,
          overload(
              {kDate, kInteger}, kDate, +[](int32_t date, int32_t days) { return add_days(date, -int64_t{days}); })),
      with_id(
          FunctionId::kSubtractInterval,
          overload(
              {kDate, kInterval}, kTimestamp, +[](int32_t date, Interval by) { return shift_date(date, negate(by)); })),
      overload(
          {kTime, kTime}, kInterval,
          +[](int64_t a, int64_t b) {
            return Interval{0, 0, a - b};
          },
          kInfallible),
      overload(
          {kTime, kInterval}, kTime, +[](int64_t time, Interval by) { return shift_time(time, negate(by)); }),
      overload({kTimestamp, kTimestamp}, kInterval, between),
      with_id(FunctionId::kSubtractInterval,
              overload(
                  {kTimestamp, kInterval}, kTimestamp,
                  +[](int64_t at, Interval by) { return add_interval(at, negate(by)); })),
      overload({kTimestampTz, kTimestampTz}, kInterval, between),
      with_id(FunctionId::kSubtractInterval, overload(
                                                 {kTimestampTz, kInterval}, kTimestampTz,
                                                 +[](const TimeZone& zone, int64_t at, Interval by) {
                                                   return add_interval_in(zone, at, negate(by));
                                                 })),
      overload({kInterval, kInterval}, kInterval, subtract),
      overload({kInterval}, kInterval, negate),
  };
}

}  // namespace

void add_time_arithmetic(Registry& registry) {
  registry.add("+", "", additions());
  registry.add("-", "", subtractions());
  const Overload product = overload({kInterval, kDouble}, kInterval, multiply);
  registry.add("*", "", {product, commuted(product)});
  registry.add("/", "", {overload({kInterval, kDouble}, kInterval, divide)});
  registry.add("justify_hours", "turns each 24 hours into a day", {overload({kInterval}, kInterval, justify_hours)});
  registry.add("justify_days", "turns each 30 days into a month", {overload({kInterval}, kInterval, justify_days)});
  registry.add("justify_interval", "turns hours into days and days into months, with one sign for all",
               {overload({kInterval}, kInterval, justify_interval)});
  registry.add(
      "age", "the years, months, days and time from the second to the first, or from the one to today's midnight",
      {overload({kTimestampTz, kTimestampTz}, kInterval, age_in_zone),
       overload({kTimestamp, kTimestamp}, kInterval, age), overload({kTimestampTz}, kInterval, Kernel(age_today)),
       overload({kTimestamp}, kInterval, Kernel(age_today))});
  std::vector<Overload> periods;
  for (const TypeId id : {kTimestampTz, kTimestamp, kTime}) {
    for (const TypeId first_end : {id, kInterval}) {
      for (const TypeId second_end : {id, kInterval}) {
        periods.push_back(overload({id, first_end, id, second_end}, kBoolean, Kernel(overlaps), {.strict = false}));
      }
    }
  }
  registry.add("overlaps", "`(start, end) OVERLAPS (start, end)`; either end may be a length", std::move(periods));
}

}  // namespace tenon::expression
