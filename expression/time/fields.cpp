// extract and date_part.
#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "expression/time/calendar.h"
#include "types/decimal/decimal.h"
#include "types/numbers/scaled.h"

namespace tenon::expression {
namespace {

using enum TypeId;
constexpr int kMicroScale = 6;
// What PostgreSQL gives the part of a Julian day, unless that is under about a second.
constexpr int kJulianScale = 20;

bool has_field(TypeId type, Unit unit) {
  switch (type) {
    case kDate: return unit >= Unit::kDay && unit <= Unit::kEpoch;
    case kTime: return unit <= Unit::kHour || unit == Unit::kEpoch;
    case kInterval: return (unit <= Unit::kMillennium && unit != Unit::kWeek) || unit == Unit::kEpoch;
    case kTimestamp: return unit <= Unit::kEpoch;
    default: return true;
  }
}

// A field's value is an integer with this many decimals.
int scale_of(TypeId type, Unit unit) {
  if (type == kDate) return 0;
  if (unit == Unit::kSecond || unit == Unit::kEpoch) return kMicroScale;
  if (unit == Unit::kJulian) return kJulianScale;
  return unit == Unit::kMillisecond ? 3 : 0;
}

int64_t signed_year(int32_t year) { return year > 0 ? year : year - 1; }

int64_t date_field(Unit unit, int64_t days) {
  switch (unit) {
    case Unit::kDay: return civil_from_days(days).day;
    case Unit::kWeek: return iso_week_of(days).week;
    case Unit::kMonth: return civil_from_days(days).month;
    case Unit::kQuarter: return (civil_from_days(days).month + 2) / 3;
    case Unit::kYear: return signed_year(civil_from_days(days).year);
    case Unit::kDecade: return floor_divide(civil_from_days(days).year, 10);
    case Unit::kCentury: return era_number(civil_from_days(days).year, 100);
    case Unit::kMillennium: return era_number(civil_from_days(days).year, 1000);
    case Unit::kDayOfWeek: return day_of_week(days);
    case Unit::kIsoDayOfWeek: return iso_day_of_week(days);
    case Unit::kDayOfYear: return day_of_year(days);
    case Unit::kIsoYear: return signed_year(iso_week_of(days).year);
    case Unit::kJulian: return days + kJulianDayOfEpoch;
    default: return days * (kMicrosPerDay / kMicrosPerSecond);
  }
}

int64_t clock_field(Unit unit, int64_t micros) {
  if (unit == Unit::kEpoch) return micros;
  if (unit == Unit::kHour) return micros / kMicrosPerHour;
  return unit == Unit::kMinute ? micros / kMicrosPerMinute % 60 : micros % kMicrosPerMinute;
}

Int128 timestamp_field(Unit unit, int64_t local) {
  if (unit == Unit::kEpoch) return local;
  if (unit <= Unit::kHour) return clock_field(unit, floor_modulo(local, kMicrosPerDay));
  if (unit != Unit::kJulian) return date_field(unit, floor_divide(local, kMicrosPerDay));
  return (floor_divide(local, kMicrosPerDay) + kJulianDayOfEpoch) * kPowersOfTen[kJulianScale] +
         divide_rounding(floor_modulo(local, kMicrosPerDay) * kPowersOfTen[kJulianScale], kMicrosPerDay);
}

Int128 instant_field(Unit unit, int64_t instant, const TimeZone& zone) {
  if (unit == Unit::kEpoch) return instant;
  const int64_t local = zone.to_local(instant);
  if (unit < Unit::kZone) return timestamp_field(unit, local);
  if (unit == Unit::kZone) return (local - instant) / kMicrosPerSecond;
  return clock_field(unit == Unit::kZoneHour ? Unit::kHour : Unit::kMinute, local - instant);
}

Int128 interval_field(Unit unit, const Interval& interval) {
  const int32_t years = interval.months / 12;
  const int32_t months = interval.months % 12;
  switch (unit) {
    case Unit::kDay: return interval.days;
    case Unit::kMonth: return months;
    case Unit::kQuarter: return months / 3 + 1;
    case Unit::kYear: return years;
    case Unit::kDecade: return years / 10;
    case Unit::kCentury: return years / 100;
    case Unit::kMillennium: return years / 1000;
    // A year is 365.25 days here.
    case Unit::kEpoch:
      return Int128{years} * (1461 * kMicrosPerDay / 4) + Interval{months, interval.days, interval.micros}.span();
    default: return clock_field(unit, interval.micros);
  }
}

Int128 field_at(const Vector& values, size_t row, Unit unit, const TimeZone& zone) {
  switch (values.type().id) {
    case kDate: return date_field(unit, values.data<int32_t>()[row]);
    case kTime: return clock_field(unit, values.data<int64_t>()[row]);
    case kTimestamp: return timestamp_field(unit, values.data<int64_t>()[row]);
    case kTimestampTz: return instant_field(unit, values.data<int64_t>()[row], zone);
    default: return interval_field(unit, values.data<Interval>()[row]);
  }
}

Unit field_named(std::string_view name, TypeId type) {
  const Unit unit = unit_named(name, type);
  if (!has_field(type, unit)) throw unit_not_supported(name, type);
  return unit;
}

// `convert` takes a field's value and its scale.
template <typename Convert>
Vector map_fields(const Call& call, std::optional<Unit> known, Convert convert) {
  const Vector& values = call.args[1];
  const TypeId type = values.type().id;
  return map_row_numbers(call, [&](size_t row) {
    const Unit unit = known ? *known : field_named(call.args[0].data<Text>()[row].view(), type);
    return convert(field_at(values, row, unit, call.context.zone), scale_of(type, unit));
  });
}

std::optional<Unit> constant_field(const Binding& binding) {
  const std::optional<std::string> name = constant_text(binding, 0);
  return name ? std::optional(field_named(*name, binding.types[1].id)) : std::nullopt;
}

void refine_extract(Binding& binding) {
  constexpr int kWidePrecision = 24;
  const std::optional<Unit> unit = constant_field(binding);
  const TypeId type = binding.types[1].id;
  const int scale = unit ? scale_of(type, *unit) : kMicroScale;
  if (unit && (scale == 0 || *unit <= Unit::kSecond)) {
    binding.result = Type::numeric(Type::kMaxInt64Precision, scale);
    binding.kernel = [unit](const Call& call) {
      return map_fields(call, unit, [](Int128 value, int /*scale*/) { return static_cast<int64_t>(value); });
    };
    return;
  }
  if (unit == Unit::kEpoch) {
    binding.result = Type::numeric(kWidePrecision, scale);
    binding.kernel = [unit](const Call& call) {
      return map_fields(call, unit, [](Int128 value, int /*scale*/) { return value; });
    };
    return;
  }
  binding.result = kPlainNumeric;
  binding.kernel = [unit](const Call& call) {
    return map_fields(call, unit, [](Int128 value, int own_scale) { return Decimal(value, own_scale).stored(); });
  };
}

void refine_date_part(Binding& binding) {
  if (binding.types[1].id == kDate) binding.types[1] = kTimestamp;
  binding.kernel = [unit = constant_field(binding)](const Call& call) {
    return map_fields(call, unit, scaled_to_double);
  };
}

}  // namespace

void add_time_fields(Registry& registry) {
  std::vector<Overload> exact;
  std::vector<Overload> inexact;
  for (const TypeId id : {kTimestampTz, kTimestamp, kDate, kTime, kInterval}) {
    const FunctionId function = id == kTime || id == kInterval ? FunctionId::kOther : FunctionId::kExtract;
    exact.push_back(with_id(function, refined({kText, id}, kNumeric, refine_extract)));
    inexact.push_back(with_id(function, refined({kText, id}, kDouble, refine_date_part)));
  }
  registry.add(
      "extract",
      "`extract(field FROM value)`: `microseconds`, `milliseconds`, `second`, `minute`, `hour`, `day`, `week`, "
      "`month`, `quarter`, `year`, `decade`, `century`, `millennium`, `dow`, `isodow`, `doy`, `isoyear`, "
      "`julian`, `epoch`, `timezone`, `timezone_hour` or `timezone_minute`",
      std::move(exact));
  registry.add("date_part", "the same fields as `extract`, as a double", std::move(inexact));
}

}  // namespace tenon::expression
