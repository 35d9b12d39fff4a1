// Dates and times from their parts, from the clock, and from another time zone.
#include <chrono>
#include <cmath>

#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "expression/time/calendar.h"
#include "expression/time/zone_argument.h"

namespace tenon::expression {
namespace {

using enum TypeId;

int32_t make_date(const Arguments& args) {
  const int32_t year = args.integer(0);
  const CivilDate date{year < 0 ? year + 1 : year, args.integer(1), args.integer(2)};
  if (year == 0 || !is_valid(date)) {
    throw Error(SqlState::kDatetimeFieldOverflow, "date field value out of range: {}-{:02}-{:02}", year, date.month,
                date.day);
  }
  return checked_date(days_from_civil(date));
}

int64_t make_time(int32_t hour, int32_t minute, double second) {
  if (hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && second >= 0 && second <= 60) {
    const int64_t micros = hour * kMicrosPerHour + minute * kMicrosPerMinute + std::llrint(second * 1e6);
    if (micros <= kMicrosPerDay) return micros;
  }
  throw Error(SqlState::kDatetimeFieldOverflow, "time field value out of range: {}:{:02}:{:02}", hour, minute, second);
}

int64_t make_timestamp(const Arguments& args) {
  return checked_timestamp(Int128{make_date(args)} * kMicrosPerDay +
                           make_time(args.integer(3), args.integer(4), args.real(5)));
}

// Beyond every timestamp and interval, where the number is too large or is NaN.
Int128 micros_of_seconds(double seconds) {
  return std::abs(seconds) < 1e20 ? static_cast<Int128>(std::nearbyint(seconds * 1e6)) : Int128{1} << 100;
}

Interval make_interval(const Arguments& args) {
  return checked_interval(Int128{args.integer(0)} * 12 + args.integer(1), Int128{args.integer(2)} * 7 + args.integer(3),
                          Int128{args.integer(4)} * kMicrosPerHour + Int128{args.integer(5)} * kMicrosPerMinute +
                              micros_of_seconds(args.real(6)));
}

// Counting from 2000 gives the fraction of a present-day time the rounding that PostgreSQL gives it.
int64_t from_epoch(double seconds) {
  constexpr int64_t kYear2000 = days_from_civil({2000, 1, 1}) * 86'400;
  if (std::isinf(seconds)) return infinite<int64_t>(seconds > 0);
  return checked_timestamp(micros_of_seconds(seconds - kYear2000) + kYear2000 * kMicrosPerSecond);
}

// Nothing if `zone` is a name. Here an offset counts to the east, as in ISO 8601 and unlike in AT TIME ZONE.
std::optional<int64_t> numeric_zone(std::string_view zone) {
  if (zone.empty() || !(is_digit(zone[0]) || zone[0] == '+' || zone[0] == '-')) return std::nullopt;
  DateTimeText parts;
  const Parsed status = parse_datetime("00:00 " + std::string(zone), parts);
  if (status == Parsed::kOutOfRange)
    throw Error(SqlState::kInvalidParameterValue, "numeric time zone \"{}\" out of range", zone);
  if (status != Parsed::kOk || !parts.utc_offset || is_digit(zone[0])) {
    throw Error(SqlState::kInvalidParameterValue, "invalid input syntax for type numeric time zone: \"{}\"", zone)
        .hint("Write an offset such as +02 or -03:30.");
  }
  return *parts.utc_offset * kMicrosPerSecond;
}

void refine_make_instant(Binding& binding) {
  const std::optional<std::string> constant = binding.args.size() == 7 ? constant_text(binding, 6) : std::nullopt;
  const ZoneArgument given = constant && !numeric_zone(*constant) ? ZoneArgument(binding, 6) : ZoneArgument();
  binding.kernel = [given](const Call& call) {
    ZoneArgument zones = given;
    return map_row_numbers(call, [&](size_t row) {
      const Arguments args(call.args, row);
      const int64_t local = make_timestamp(args);
      if (call.args.size() < 7) return checked_timestamp(call.context.zone.to_utc(local));
      const std::optional<int64_t> offset = numeric_zone(args.text(6));
      return checked_timestamp(offset ? Int128{local} - *offset : zones.named(args.text(6)).to_utc(local));
    });
  };
}

void refine_zone_change(Binding& binding) {
  binding.kernel = [given = ZoneArgument(binding, 0)](const Call& call) {
    ZoneArgument zones = given;
    return map_rows<int64_t, std::string_view, int64_t>(call, [&](std::string_view name, int64_t value) {
      const TimeZone& zone = zones.named(name);
      return checked_timestamp(call.result.id == kTimestamp ? zone.to_local(value) : zone.to_utc(value), value);
    });
  };
}

template <int64_t Context::*kStart>
Vector start_time(const Call& call) {
  return Vector::constant(Value::of(kTimestampTz, call.context.*kStart), call.size);
}

int64_t clock_time() {
  return std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::system_clock::now().time_since_epoch())
      .count();
}

}  // namespace

void add_time_construction(Registry& registry) {
  registry.add("make_date", "from year, month and day; a negative year is BC",
               {overload({kInteger, kInteger, kInteger}, kDate, make_date)});
  registry.add("make_time", "from hour, minute and second",
               {overload({kInteger, kInteger, kDouble}, kTime, make_time)});
  registry.add("make_timestamp", "from year, month, day, hour, minute and second",
               {overload({kInteger, kInteger, kInteger, kInteger, kInteger, kDouble}, kTimestamp, make_timestamp)});
  registry.add("make_timestamptz", "as `make_timestamp`, in the session's time zone or a named one",
               with_optional(6, refined({kInteger, kInteger, kInteger, kInteger, kInteger, kDouble, kText},
                                        kTimestampTz, refine_make_instant)));
  registry.add("make_interval", "from years, months, weeks, days, hours, minutes and seconds",
               {with_names({"years", "months", "weeks", "days", "hours", "mins", "secs"},
                           overload({kInteger, kInteger, kInteger, kInteger, kInteger, kInteger, kDouble}, kInterval,
                                    make_interval),
                           std::vector(7, Value::integer(0)))});
  registry.add("to_timestamp", "from seconds since 1970, or from text by a [template](sql.md#templates)",
               {overload({kDouble}, kTimestampTz, from_epoch)});
  registry.add("timezone", "`value AT TIME ZONE zone`",
               {with_id(FunctionId::kAtTimeZone, refined({kText, kTimestampTz}, kTimestamp, refine_zone_change)),
                with_id(FunctionId::kAtTimeZone, refined({kText, kTimestamp}, kTimestampTz, refine_zone_change)),
                overload(
                    {kInterval, kTimestampTz}, kTimestamp,
                    +[](Interval zone, int64_t utc) { return checked_timestamp(Int128{utc} + offset_of(zone), utc); }),
                overload(
                    {kInterval, kTimestamp}, kTimestampTz, +[](Interval zone, int64_t local) {
                      return checked_timestamp(Int128{local} - offset_of(zone), local);
                    })});
  for (const char* name : {"now", "transaction_timestamp"}) {
    registry.add(name, "when the transaction began",
                 {overload({}, kTimestampTz, Kernel(start_time<&Context::transaction_time>), kInfallible)});
  }
  registry.add("statement_timestamp", "when the statement began",
               {overload({}, kTimestampTz, Kernel(start_time<&Context::statement_time>), kInfallible)});
  registry.add("clock_timestamp", "the time at which it is computed",
               {overload({}, kTimestampTz, clock_time, {.can_fail = false, .is_volatile = true})});
  registry.add("isfinite", "false for `infinity` and `-infinity`",
               {overload(
                    {kTimestampTz}, kBoolean, +[](int64_t at) { return !is_infinite(at); }, kInfallible),
                overload(
                    {kTimestamp}, kBoolean, +[](int64_t at) { return !is_infinite(at); }, kInfallible),
                overload(
                    {kDate}, kBoolean, +[](int32_t date) { return !is_infinite(date); }, kInfallible),
                overload(
                    {kInterval}, kBoolean, +[](Interval /*span*/) { return true; }, kInfallible)});
}

}  // namespace tenon::expression
