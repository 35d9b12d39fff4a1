#include "vector/cast.h"

#include "core/error.h"
#include "types/object_names/object_name.h"
#include "types/times/datetime.h"
#include "vector/cast_parts.h"
#include "vector/nested.h"

namespace tenon {
namespace {

using cast_parts::converted;
using enum TypeId;

bool is_point_in_time(TypeId id) { return id == kDate || id == kTimestamp || id == kTimestampTz; }

Vector to_wall_clock(const Vector& input, const TimeZone& zone) {
  if (input.type().id == kTimestamp) return input;
  if (input.type().id == kTimestampTz) {
    return converted<int64_t, int64_t>(input, kTimestamp,
                                       [&](int64_t utc) { return checked_timestamp(zone.to_local(utc), utc); });
  }
  return converted<int32_t, int64_t>(input, kTimestamp, [](int32_t days) {
    return days >= kFirstDate && days <= kLastTimestampDate ? days * kMicrosPerDay : midnight_of(days);
  });
}

Vector from_wall_clock(const Vector& input, TypeId to, const TimeZone& zone) {
  switch (to) {
    case kDate:
      return converted<int64_t, int32_t>(input, to, [](int64_t local) {
        return is_infinite(local) ? infinite<int32_t>(local > 0) : floor_divide(local, kMicrosPerDay);
      });
    case kTime: {
      Vector times =
          converted<int64_t, int64_t>(input, to, [](int64_t local) { return floor_modulo(local, kMicrosPerDay); });
      for (size_t row = 0; row < input.size(); ++row) {
        if (is_infinite(input.data<int64_t>()[row])) times.set_null(row);
      }
      return times;
    }
    case kTimestampTz:
      return converted<int64_t, int64_t>(input, to,
                                         [&](int64_t local) { return checked_timestamp(zone.to_utc(local), local); });
    default: return input;
  }
}

Conversion conversion_between(const Type& from, const Type& to) {
  for (const Type* asked : from.id < to.id ? std::array{&to, &from} : std::array{&from, &to}) {
    const auto ask = asked->operations().conversion;
    if (const Conversion found = ask != nullptr ? ask(from, to) : Conversion(); found.convert != nullptr) return found;
  }
  return {};
}

// A row of no declared type takes any type whose fields its own can be cast to.
CastContext row_cast_context(const Type& from, const Type& to) {
  if (from.children().size() != to.children().size()) return CastContext::kNever;
  const bool are_declared = from.detail().oid != 0 && to.detail().oid != 0;
  CastContext context =
      are_declared && from.base_name() != to.base_name() ? CastContext::kExplicit : CastContext::kImplicit;
  for (size_t i = 0; i < to.children().size(); ++i)
    context = std::max(context, cast_context(from.children()[i], to.children()[i]));
  return context;
}

CastContext oid_cast_context(Type from, Type to) {
  if (from.is_integer()) return to.id == kOid || to.is_object_name() ? CastContext::kImplicit : CastContext::kNever;
  if (from.id != kOid && !from.is_object_name()) return CastContext::kNever;
  if (to.id == kInteger || to.id == kBigint) return CastContext::kAssignment;
  return to.id == kOid || (from.id == kOid && to.is_object_name()) ? CastContext::kImplicit : CastContext::kNever;
}

// As in PostgreSQL, an OID and an integer share their 32 bits.
Vector cast_oid(const Vector& input, Type to) {
  const Type from = input.type();
  if (from.is_object_name()) {
    return cast(converted<Text, int64_t>(input, kOid, [](const Text& name) { return oid_of_object(name.view()); }), to);
  }
  if (to.id == kBigint) return input.retyped(to);
  if (to.id == kInteger) return converted<int64_t, int32_t>(input, to, [](int64_t oid) { return oid; });
  return converted<int64_t, int64_t>(cast(input, kBigint), to, [&](int64_t number) {
    if (number > UINT32_MAX || number < (from.id != kBigint ? INT32_MIN : 0)) {
      throw Error(SqlState::kNumericValueOutOfRange, "OID out of range");
    }
    return static_cast<Oid>(number);
  });
}

}  // namespace

CastContext cast_context(const Type& from_type, const Type& to_type) {
  const TypeId from = from_type.id;
  const TypeId to = to_type.id;
  if (from == kCollatedText) return cast_context(kText, to_type);
  if (to == kCollatedText) return cast_context(from_type, kText);
  if (from_type.is_array() && to_type.is_array()) {
    const bool fits = to == kArray || from_type == to_type;
    return fits ? cast_context(from_type.element_type(), to_type.element_type()) : CastContext::kNever;
  }
  if (from == kRow && to == kRow) return row_cast_context(from_type, to_type);
  if (const Conversion own = conversion_between(from_type, to_type); own.convert != nullptr) return own.context;
  // Two types that users have declared are of one kind, and still have no cast.
  if (from == to && from != kText && from_type.oid() != to_type.oid()) return CastContext::kNever;
  if (from == to || from == kUnknown) return CastContext::kImplicit;
  if (to == kUnknown) return CastContext::kNever;
  if (Type(to).is_string()) return Type(from).is_string() ? CastContext::kImplicit : CastContext::kAssignment;
  if (Type(from).is_string()) return CastContext::kExplicit;
  if (!from_type.is_basic() || !to_type.is_basic()) return oid_cast_context(from_type, to_type);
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
  const Type& from = input.type();
  if (from == to) return input;
  if (cast_context(from, to) == CastContext::kNever) {
    throw Error(SqlState::kCannotCoerce, "cannot cast type {} to {}", from.base_name(), to.base_name());
  }
  if (input.is_constant() && input.size() > 1) return cast(input.slice(0, 1), to, options).repeated(input.size());
  if (from.id == kCollatedText || to.id == kCollatedText)
    return cast(input.retyped(from.uncollated()), to.uncollated(), options).retyped(to);
  if (to.length > 0 && to.operations().spelled != nullptr && from.id != to.id && !from.is_string() &&
      from.id != kUnknown)
    return cast(cast(input, to.id, options), to, options);
  if (from.is_array() && to.is_array()) return cast_elements(input, to, options);
  if (from.id == kRow && to.id == kRow) return cast_fields(input, to, options);
  if (const auto convert = conversion_between(from, to).convert) {
    if (std::optional<Vector> small = cast_parts::with_small_decimals(input, to)) return *std::move(small);
    return map_stored(input, to, [&](Stored value, std::string& out) { convert(from, value, to, options, out); });
  }
  if (to.is_string()) return cast_parts::to_string(input, to, options);
  if (from.is_string() || from.id == kUnknown) {
    if (const auto check = to.operations().check) {
      for (size_t row = 0; row < input.size(); ++row) {
        if (const Item text = input.item(row)) check(*text);
      }
      return input.retyped(to);
    }
    const auto parse = to.operations().parse;
    return map_stored(input, to, [&](Stored text, std::string& out) { parse(to, text, options, out); });
  }
  if (from.id == to.id && from.id != kNumeric) return input.retyped(to);
  // A name must be looked up, which expression::make_cast does.
  if (to.is_object_name()) throw not_supported(fmt::format("a value of type {} here", to.base_name()));
  if (!from.is_basic() || !to.is_basic()) return cast_oid(input, to);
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
