// extract and date_part.
#include <cmath>
#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "expression/time/calendar.h"
#include "types/decimal/decimal.h"
#include "types/numbers/scaled.h"
#include "types/times/time_with_zone.h"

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
    case kTimeTz: return unit <= Unit::kHour || unit >= Unit::kEpoch;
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

int64_t zone_field(Unit unit, int64_t offset) {
  if (unit == Unit::kZone) return offset / kMicrosPerSecond;
  return clock_field(unit == Unit::kZoneHour ? Unit::kHour : Unit::kMinute, offset);
}

Int128 instant_field(Unit unit, int64_t instant, const TimeZone& zone) {
  if (unit == Unit::kEpoch) return instant;
  const int64_t local = zone.to_local(instant);
  if (unit < Unit::kZone) return timestamp_field(unit, local);
  return zone_field(unit, local - instant);
}

int64_t zoned_time_field(Unit unit, TimeWithZone time) {
  const int64_t offset = time.seconds_east * kMicrosPerSecond;
  return unit >= Unit::kZone ? zone_field(unit, offset)
                             : clock_field(unit, time.micros - (unit == Unit::kEpoch ? offset : 0));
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
    case kTimeTz: return zoned_time_field(unit, TimeWithZone::unpack(values.data<int64_t>()[row]));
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

// 1 or -1 for an infinite value, and else 0.
int infinity_at(const Vector& values, size_t row) {
  const auto sign = [](auto moment) { return !is_infinite(moment) ? 0 : moment > 0 ? 1 : -1; };
  const TypeId id = values.type().id;
  return id == kDate ? sign(values.data<int32_t>()[row]) : id == kInterval ? 0 : sign(values.data<int64_t>()[row]);
}

// `convert` takes a field's value and its scale, and `of_infinity` the sign of an infinite one. Only the fields that
// never start again are infinite, and the others are then NULL.
template <typename Convert, typename OfInfinity>
Vector map_fields(const Call& call, std::optional<Unit> known, Convert convert, OfInfinity of_infinity) {
  const Vector& values = call.args[1];
  const TypeId type = values.type().id;
  return map_row_numbers(call, [&](size_t row) -> std::optional<decltype(convert(0, 0))> {
    const Unit unit = known ? *known : field_named(call.args[0].data<Text>()[row].view(), type);
    if (const int sign = infinity_at(values, row); sign != 0) [[unlikely]] {
      const bool rises =
          (unit >= Unit::kYear && unit <= Unit::kMillennium) || (unit >= Unit::kIsoYear && unit <= Unit::kEpoch);
      return rises ? std::optional(of_infinity(sign)) : std::nullopt;
    }
    return convert(field_at(values, row, unit, call.context.zone), scale_of(type, unit));
  });
}

std::optional<Unit> constant_field(const Binding& binding) {
  const std::optional<std::string> name = constant_text(binding, 0);
  return name ? std::optional(field_named(*name, binding.types[1].id)) : std::nullopt;
}

int64_t refuse_infinite_field(int /*sign*/) {
  throw Error(SqlState::kNumericValueOutOfRange, "this field of an infinite date or timestamp is not a whole number")
      .hint("Use date_part, which gives Infinity.");
}

template <Unit kUnit, typename T>
[[gnu::flatten]] void fill_fields(std::span<const T> moments, int64_t* __restrict fields) {
  for (size_t i = 0; i < moments.size(); ++i) {
    fields[i] = sizeof(T) == sizeof(int32_t) ? date_field(kUnit, moments[i])
                                             : static_cast<int64_t>(timestamp_field(kUnit, moments[i]));
  }
}

// The commonest fields of finite dates and timestamps have a loop each. False for the others.
template <typename T>
bool fill_common_fields(const Vector& values, Unit unit, int64_t* fields) {
  const std::span moments(values.data<T>(), values.size());
  if (std::ranges::count_if(moments, [](T moment) { return is_infinite(moment); }) > 0) return false;
  return [&]<Unit... kUnits>() { return ((unit == kUnits && (fill_fields<kUnits>(moments, fields), true)) || ...); }
  .template
  operator()<Unit::kMinute, Unit::kHour, Unit::kDay, Unit::kMonth, Unit::kQuarter, Unit::kYear, Unit::kDayOfWeek>();
}

// The usual fields have a fixed scale, which is quick to group by.
void refine_extract(Binding& binding) {
  const std::optional<Unit> unit = constant_field(binding);
  const bool is_infinite_constant = binding.args[1]->is_constant() && binding.args[1]->type == binding.types[1] &&
                                    infinity_at(Vector::constant(binding.args[1]->value, 1), 0) != 0;
  if (unit && *unit != Unit::kEpoch && *unit != Unit::kJulian && !is_infinite_constant) {
    binding.result = Type::numeric(Type::kMaxInt64Precision, scale_of(binding.types[1].id, *unit));
    binding.kernel = [unit](const Call& call) {
      const Vector& values = call.args[1];
      Vector fields(call.result, call.size);
      if (values.type().id == kDate ? fill_common_fields<int32_t>(values, *unit, fields.mutable_data<int64_t>())
                                    : values.type().id == kTimestamp &&
                                          fill_common_fields<int64_t>(values, *unit, fields.mutable_data<int64_t>())) {
        fields.add_nulls_of(values);
        return fields;
      }
      return map_fields(
          call, unit, [](Int128 value, int /*scale*/) { return static_cast<int64_t>(value); }, refuse_infinite_field);
    };
    return;
  }
  binding.result = kPlainNumeric;
  binding.kernel = [unit](const Call& call) {
    const auto stored = [](Int128 value, int scale) {
      std::string out;
      WideDecimal{value, scale}.store(out);
      return out;
    };
    return map_fields(call, unit, stored, [](int sign) { return Decimal::infinity(sign).stored(); });
  };
}

void refine_date_part(Binding& binding) {
  if (binding.types[1].id == kDate) binding.types[1] = kTimestamp;
  binding.kernel = [unit = constant_field(binding)](const Call& call) {
    return map_fields(call, unit, scaled_to_double, [](int sign) { return sign * HUGE_VAL; });
  };
}

}  // namespace

void add_time_fields(Registry& registry) {
  std::vector<Overload> exact;
  std::vector<Overload> inexact;
  for (const TypeId id : {kTimestampTz, kTimestamp, kDate, kTime, kTimeTz, kInterval}) {
    const FunctionId function =
        id == kTime || id == kTimeTz || id == kInterval ? FunctionId::kOther : FunctionId::kExtract;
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
