// date_trunc and date_bin.
#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "expression/time/calendar.h"
#include "expression/time/zone_argument.h"

namespace tenon::expression {
namespace {

using enum TypeId;

// By Unit: the microseconds of those up to a day, and the months of those from a month on.
constexpr int64_t kLengths[] = {
    1, 1000, kMicrosPerSecond, kMicrosPerMinute, kMicrosPerHour, kMicrosPerDay, 0, 1, 3, 12, 120, 1200, 12'000};

int64_t length_of(Unit unit) { return kLengths[static_cast<size_t>(unit)]; }

Unit truncation_unit(std::string_view name, TypeId type) {
  const Unit unit = unit_named(name, type);
  if (unit > Unit::kMillennium && unit < Unit::kZone) {
    throw Error(SqlState::kInvalidParameterValue, "unit \"{}\" not recognized for type {}", name,
                Type(type).base_name());
  }
  if (unit >= Unit::kZone || (unit == Unit::kWeek && type == kInterval)) throw unit_not_supported(name, type);
  return unit;
}

int64_t truncate_timestamp(Unit unit, int64_t local) {
  if (unit <= Unit::kDay) return local - floor_modulo(local, length_of(unit));
  const int64_t days = floor_divide(local, kMicrosPerDay);
  if (unit == Unit::kWeek) return checked_timestamp(Int128{days + 1 - iso_day_of_week(days)} * kMicrosPerDay);
  const CivilDate date = civil_from_days(days);
  int64_t months = int64_t{date.year} * 12 + date.month - 1;
  // Centuries and millennia start in years that end in 1.
  months -= floor_modulo(unit >= Unit::kCentury ? months - 12 : months, length_of(unit));
  const CivilDate first{static_cast<int32_t>(floor_divide(months, 12)),
                        static_cast<int32_t>(floor_modulo(months, 12)) + 1, 1};
  return checked_timestamp(Int128{days_from_civil(first)} * kMicrosPerDay);
}

// Below a day the offset from UTC is kept, so an hour that the clocks repeat stays two hours.
int64_t truncate_instant(Unit unit, int64_t instant, const TimeZone& zone) {
  const int64_t local = zone.to_local(instant);
  const int64_t start = truncate_timestamp(unit, local);
  return unit < Unit::kDay ? instant - (local - start) : zone.to_utc(start);
}

Interval truncate_interval(Unit unit, Interval interval) {
  if (unit > Unit::kDay) return {static_cast<int32_t>(interval.months - interval.months % length_of(unit)), 0, 0};
  interval.micros = unit == Unit::kDay ? 0 : interval.micros - interval.micros % length_of(unit);
  return interval;
}

void refine_truncation(Binding& binding) {
  const TypeId type = binding.result.id;
  const std::optional<std::string> name = constant_text(binding, 0);
  const std::optional<Unit> known = name ? std::optional(truncation_unit(*name, type)) : std::nullopt;
  const std::optional<ZoneArgument> given_zones =
      binding.args.size() == 3 ? std::optional(ZoneArgument(binding, 2)) : std::nullopt;
  binding.kernel = [=](const Call& call) {
    const auto unit = [&](size_t row) {
      return known ? *known : truncation_unit(Arguments(call.args, row).text(0), type);
    };
    if (type == kInterval) {
      return map_row_numbers(
          call, [&](size_t row) { return truncate_interval(unit(row), call.args[1].data<Interval>()[row]); });
    }
    std::optional<ZoneArgument> zones = given_zones;
    return map_row_numbers(call, [&](size_t row) {
      const int64_t value = call.args[1].data<int64_t>()[row];
      if (is_infinite(value)) return value;
      if (type == kTimestamp) return truncate_timestamp(unit(row), value);
      return truncate_instant(unit(row), value,
                              zones ? zones->named(Arguments(call.args, row).text(2)) : call.context.zone);
    });
  };
}

int64_t bin(Interval stride, int64_t value, int64_t origin) {
  if (is_infinite(value)) return value;
  if (is_infinite(origin)) throw Error(SqlState::kDatetimeFieldOverflow, "origin out of range");
  if (stride.months != 0) throw not_supported("date_bin with a stride of months or years");
  const int64_t width = checked_interval(0, 0, stride.span()).micros;
  if (width <= 0) throw Error(SqlState::kDatetimeFieldOverflow, "stride must be greater than zero");
  return checked_timestamp(Int128{value} - floor_modulo(checked_interval(0, 0, Int128{value} - origin).micros, width));
}

}  // namespace

void add_time_truncation(Registry& registry) {
  registry.add("date_trunc",
               "the start of the unit, from `microseconds` to `millennium`; a third argument names the zone",
               {with_id(FunctionId::kTruncateTime, refined({kText, kTimestampTz}, kTimestampTz, refine_truncation)),
                refined({kText, kTimestampTz, kText}, kTimestampTz, refine_truncation),
                with_id(FunctionId::kTruncateTime, refined({kText, kTimestamp}, kTimestamp, refine_truncation)),
                refined({kText, kInterval}, kInterval, refine_truncation)});
  registry.add("date_bin", "`date_bin(stride, value, origin)`: the start of the stride that holds the value",
               {with_id(FunctionId::kBinTime, overload({kInterval, kTimestampTz, kTimestampTz}, kTimestampTz, bin)),
                with_id(FunctionId::kBinTime, overload({kInterval, kTimestamp, kTimestamp}, kTimestamp, bin))});
}

}  // namespace tenon::expression
