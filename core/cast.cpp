#include "core/cast.h"

#include "core/cast_parts.h"
#include "core/datetime.h"
#include "core/error.h"

namespace tenon {
namespace {

using cast_parts::converted;
using enum TypeId;

bool is_point_in_time(TypeId id) { return id == kDate || id == kTimestamp || id == kTimestampTz; }

Vector to_wall_clock(const Vector& input, const TimeZone& zone) {
  if (input.type().id == kTimestamp) return input;
  if (input.type().id == kTimestampTz) {
    return converted<int64_t, int64_t>(input, kTimestamp,
                                       [&](int64_t utc) { return checked_timestamp(zone.to_local(utc)); });
  }
  bool too_late = false;
  Vector result = converted<int32_t, int64_t>(input, kTimestamp, [&](int32_t days) {
    too_late |= days > kLastTimestampDate;
    return static_cast<uint64_t>(days) * kMicrosPerDay;
  });
  if (too_late) throw Error(SqlState::kDatetimeFieldOverflow, "date out of range for timestamp");
  return result;
}

Vector from_wall_clock(const Vector& input, TypeId to, const TimeZone& zone) {
  switch (to) {
    case kDate:
      return converted<int64_t, int32_t>(input, to, [](int64_t local) { return floor_divide(local, kMicrosPerDay); });
    case kTime:
      return converted<int64_t, int64_t>(input, to, [](int64_t local) { return floor_modulo(local, kMicrosPerDay); });
    case kTimestampTz:
      return converted<int64_t, int64_t>(input, to,
                                         [&](int64_t local) { return checked_timestamp(zone.to_utc(local)); });
    default: return input;
  }
}

}  // namespace

CastContext cast_context(TypeId from, TypeId to) {
  if (from == to || from == kUnknown) return CastContext::kImplicit;
  if (to == kUnknown) return CastContext::kNever;
  if (Type(to).is_string()) return Type(from).is_string() ? CastContext::kImplicit : CastContext::kAssignment;
  if (Type(from).is_string()) return CastContext::kExplicit;
  if ((Type(from).is_number() && Type(to).is_number()) || (is_point_in_time(from) && is_point_in_time(to)) ||
      (from == kTime && to == kInterval) || (from == kInterval && to == kTime)) {
    // Within each family, TypeId runs from the narrowest type to the widest.
    return from < to ? CastContext::kImplicit : CastContext::kAssignment;
  }
  if ((from == kTimestamp || from == kTimestampTz) && to == kTime) return CastContext::kAssignment;
  if ((from == kBoolean && to == kInteger) || (from == kInteger && to == kBoolean)) return CastContext::kExplicit;
  return CastContext::kNever;
}

Vector cast(const Vector& input, Type to, const CastOptions& options) {
  const Type from = input.type();
  if (from == to) return input;
  if (cast_context(from.id, to.id) == CastContext::kNever) {
    throw Error(SqlState::kCannotCoerce, "cannot cast type {} to {}", from.base_name(), to.base_name());
  }
  if (input.is_constant() && input.size() > 1) {
    return Vector::constant(cast(input.slice(0, 1), to, options).value(0), input.size());
  }
  if (to.is_string()) return cast_parts::to_string(input, to, options);
  if (from.is_string() || from.id == kUnknown) return cast_parts::from_text(input, to, options.zone);
  if (from.id == kBoolean) return converted<uint8_t, int32_t>(input, to, [](uint8_t flag) { return flag; });
  if (to.id == kBoolean) return converted<int32_t, uint8_t>(input, to, [](int32_t number) { return number != 0; });
  if (from.is_number()) return cast_parts::between_numbers(input, to);
  if (from.id == kTime) {
    return converted<int64_t, Interval>(input, to, [](int64_t micros) { return Interval{0, 0, micros}; });
  }
  if (from.id == kInterval) {
    return converted<Interval, int64_t>(input, to,
                                        [](const Interval& span) { return floor_modulo(span.micros, kMicrosPerDay); });
  }
  return from_wall_clock(to_wall_clock(input, options.zone), to.id, options.zone);
}

Value cast(const Value& input, Type to, const CastOptions& options) {
  return cast(Vector::constant(input, 1), to, options).value(0);
}

}  // namespace tenon
