#include "types/times/time_with_zone.h"

#include <chrono>

#include "types/binary.h"
#include "types/times/datetime.h"
#include "types/times/modifiers.h"

namespace tenon {
namespace {

constexpr int64_t kLimitOfInput = 16 * kMicrosPerHour;

int32_t checked_offset(int64_t micros_east, int64_t limit = kMicrosPerDay) {
  if (std::abs(micros_east) >= limit)
    throw Error(SqlState::kInvalidTimeZoneDisplacement, "time zone displacement out of range");
  return static_cast<int32_t>(micros_east / kMicrosPerSecond);
}

// A time without a date has the offset that its zone has on this day.
TimeWithZone on_day(int64_t micros, const TimeZone& zone, std::optional<int32_t> day) {
  const int64_t now =
      std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::system_clock::now().time_since_epoch())
          .count();
  const int64_t local =
      (day ? midnight_of(*day) : floor_divide(zone.to_local(now), kMicrosPerDay) * kMicrosPerDay) + micros;
  return {micros, checked_offset(local - zone.to_utc(local), kLimitOfInput)};
}

bool has_one_offset(const TimeZone& zone) {
  const auto offset = [&](CivilDate date) {
    const int64_t local = midnight_of(days_from_civil(date));
    return local - zone.to_utc(local);
  };
  return offset({2020, 1, 1}) == offset({2020, 7, 1}) && offset({2020, 1, 1}) == offset({1800, 1, 1});
}

void append_zoned_time(std::string& out, TimeWithZone time, const Type& type) {
  append_stored(out, TimeWithZone{round_to_precision(time.micros, type), time.seconds_east}.pack());
}

void parse_zoned_time(const Type& type, std::string_view text, const CastOptions& options, std::string& out) {
  DateTimeText parts;
  if (const Parsed status = parse_datetime(text, parts); status != Parsed::kOk) throw_bad_input(status, type, text);
  const TimeZone zone = parts.zone_name.empty() ? options.zone : TimeZone::named(parts.zone_name);
  if (!parts.time || (!parts.zone_name.empty() && !parts.days && !has_one_offset(zone)))
    throw_bad_input(Parsed::kBadSyntax, type, text);
  append_zoned_time(
      out, parts.utc_offset ? TimeWithZone{*parts.time, *parts.utc_offset} : on_day(*parts.time, zone, parts.days),
      type);
}

void print_zoned_time(const Type& /*type*/, Stored value, const TimeZone& /*zone*/, std::string& out) {
  const TimeWithZone time = TimeWithZone::unpack(load_stored<int64_t>(value));
  append_time(out, time.micros);
  append_utc_offset(out, time.seconds_east);
}

void zoned_time_to_binary(const Type& /*type*/, Stored value, std::string& out) {
  const TimeWithZone time = TimeWithZone::unpack(load_stored<int64_t>(value));
  put_big_endian(out, time.micros);
  put_big_endian(out, -time.seconds_east);
}

void zoned_time_from_binary(const Type& type, BinaryInput& input, std::string& out) {
  const auto micros = input.number<int64_t>();
  if (micros < 0 || micros > kMicrosPerDay) throw Error(SqlState::kDatetimeFieldOverflow, "time out of range");
  append_zoned_time(out, {micros, checked_offset(input.number<int32_t>() * -kMicrosPerSecond, kLimitOfInput)}, type);
}

void convert_zoned_time(const Type& from, Stored value, const Type& to, const CastOptions& options, std::string& out) {
  const auto given = load_stored<int64_t>(value);
  if (to.id == TypeId::kTime) return append_stored(out, TimeWithZone::unpack(given).micros);
  if (from.id == TypeId::kTimestampTz) return append_zoned_time(out, TimeWithZone::at(given, options.zone), to);
  append_zoned_time(out, from.id == TypeId::kTime ? on_day(given, options.zone, {}) : TimeWithZone::unpack(given), to);
}

Conversion zoned_time_conversion(const Type& from, const Type& to) {
  if (from.id == TypeId::kTime || from.id == to.id) return {CastContext::kImplicit, convert_zoned_time};
  if (from.id == TypeId::kTimestampTz || to.id == TypeId::kTime) return {CastContext::kAssignment, convert_zoned_time};
  return {};
}

}  // namespace

TimeWithZone TimeWithZone::at(int64_t instant, const TimeZone& zone) {
  if (is_infinite(instant)) throw Error(SqlState::kDatetimeFieldOverflow, "an infinite timestamp has no time of day");
  const int64_t local = zone.to_local(instant);
  return {floor_modulo(local, kMicrosPerDay), checked_offset(local - instant)};
}

TimeWithZone TimeWithZone::moved_to(int64_t micros_east) const {
  const int32_t east = checked_offset(micros_east);
  return {floor_modulo(micros + (east - seconds_east) * kMicrosPerSecond, kMicrosPerDay), east};
}

extern constexpr TypeOperations kTimeTzType{"time with time zone",
                                            "timetz",
                                            "",
                                            Storage::kInt64,
                                            1266,
                                            1270,
                                            12,
                                            'D',
                                            parse_zoned_time,
                                            print_zoned_time,
                                            zoned_time_to_binary,
                                            zoned_time_from_binary,
                                            nullptr,
                                            modified_time,
                                            zoned_time_conversion,
                                            true,
                                            spell_time_type};

}  // namespace tenon
