// date, time, timestamp, timestamp with time zone and interval.
#include "core/names.h"
#include "types/binary.h"
#include "types/times/datetime.h"
#include "types/times/modifiers.h"

namespace tenon {
namespace {

using enum TypeId;

// PostgreSQL counts from the start of 2000.
constexpr int64_t kEpochDays = days_from_civil({2000, 1, 1});
constexpr int64_t kEpochMicros = kEpochDays * kMicrosPerDay;

Parsed parse_temporal(std::string_view text, TypeId type, const TimeZone& zone, int64_t& value) {
  DateTimeText parts;
  if (const Parsed status = parse_datetime(text, parts); status != Parsed::kOk) return status;
  if (type == kTime ? !parts.time : !parts.days) return Parsed::kBadSyntax;
  const TimeZone named = parts.zone_name.empty() ? TimeZone() : TimeZone::named(parts.zone_name);
  if (type == kDate || type == kTime) {
    value = type == kDate ? *parts.days : *parts.time;
    return Parsed::kOk;
  }
  if (*parts.days > kLastTimestampDate) return Parsed::kOutOfRange;
  value = *parts.days * kMicrosPerDay + parts.time.value_or(0);
  if (type == kTimestampTz) {
    value = parts.utc_offset ? value - *parts.utc_offset * kMicrosPerSecond
                             : (parts.zone_name.empty() ? zone : named).to_utc(value);
  }
  return is_valid_timestamp(value) ? Parsed::kOk : Parsed::kOutOfRange;
}

void parse_moment(const Type& type, std::string_view text, const CastOptions& options, std::string& out) {
  if (std::string_view word = trim_blanks(text); type.id != kTime && !word.empty() && !is_digit(word[0])) {
    const bool is_future = !take_char(word, '-');
    if (equal_ignoring_case(word, "infinity"))
      return type.id == kDate ? append_stored(out, infinite<int32_t>(is_future))
                              : append_stored(out, infinite<int64_t>(is_future));
  }
  int64_t value = 0;
  if (const Parsed status = parse_temporal(text, type.id, options.zone, value); status != Parsed::kOk)
    throw_bad_input(status, type, text);
  type.id == kDate ? append_stored<int32_t>(out, value) : append_stored(out, round_to_precision(value, type));
}

void print_moment(const Type& type, Stored value, const TimeZone& zone, std::string& out) {
  if (type.id == kDate) return append_date(out, load_stored<int32_t>(value));
  const auto micros = load_stored<int64_t>(value);
  if (type.id == kTime) return append_time(out, micros);
  if (type.id == kTimestamp) return append_timestamp(out, micros);
  const int64_t local = zone.to_local(micros);
  append_timestamp(out, local, static_cast<int32_t>((local - micros) / kMicrosPerSecond));
}

template <typename T>
T from_2000(T moment, int64_t epoch) {
  return is_infinite(moment) ? moment : static_cast<T>(moment - epoch);
}

void moment_to_binary(const Type& type, Stored value, std::string& out) {
  if (type.id == kDate) return put_big_endian(out, from_2000(load_stored<int32_t>(value), kEpochDays));
  put_big_endian(out, from_2000(load_stored<int64_t>(value), type.id == kTime ? 0 : kEpochMicros));
}

void moment_from_binary(const Type& type, BinaryInput& input, std::string& out) {
  if (type.id == kDate) {
    const auto days = input.number<int32_t>();
    return append_stored(out, is_infinite(days) ? days : checked_date(days + kEpochDays));
  }
  const auto micros = input.number<int64_t>();
  if (type.id != kTime) return append_stored(out, checked_timestamp(Int128{micros} + kEpochMicros, micros));
  if (micros < 0 || micros > kMicrosPerDay) throw Error(SqlState::kDatetimeFieldOverflow, "time out of range");
  append_stored(out, micros);
}

constexpr TypeOperations with_moment_forms(TypeOperations operations) {
  operations.category = 'D';
  operations.parse = parse_moment;
  operations.print = print_moment;
  operations.to_binary = moment_to_binary;
  operations.from_binary = moment_from_binary;
  if (operations.storage != Storage::kInt64) return operations;
  operations.modified = modified_time;
  operations.conversion = modifier_conversion;
  operations.spelled = spell_time_type;
  return operations;
}

void parse_span(const Type& type, std::string_view text, const CastOptions& /*options*/, std::string& out) {
  append_stored(out, fit_interval(read_interval(text, type), type));
}

void span_to_binary(const Type& /*type*/, Stored value, std::string& out) {
  const auto span = load_stored<Interval>(value);
  put_big_endian(out, span.micros);
  put_big_endian(out, span.days);
  put_big_endian(out, span.months);
}

void span_from_binary(const Type& type, BinaryInput& input, std::string& out) {
  const auto micros = input.number<int64_t>();
  const auto days = input.number<int32_t>();
  const auto months = input.number<int32_t>();
  // PostgreSQL has it from version 17 on.
  if ((months == INT32_MAX && days == INT32_MAX && micros == INT64_MAX) ||
      (months == INT32_MIN && days == INT32_MIN && micros == INT64_MIN)) {
    throw_bad_input(Parsed::kOutOfRange, type, "infinity");
  }
  append_stored(out, Interval{months, days, micros});
}

}  // namespace

extern constexpr TypeOperations kDateType = with_moment_forms({"date", "date", "", Storage::kInt32, 1082, 1182, 4});
extern constexpr TypeOperations kTimeType =
    with_moment_forms({"time without time zone", "time", "", Storage::kInt64, 1083, 1183, 8});
extern constexpr TypeOperations kTimestampType =
    with_moment_forms({"timestamp without time zone", "timestamp", "", Storage::kInt64, 1114, 1115, 8});
extern constexpr TypeOperations kTimestampTzType =
    with_moment_forms({"timestamp with time zone", "timestamptz", "", Storage::kInt64, 1184, 1185, 8});
extern constexpr TypeOperations kIntervalType{"interval",
                                              "interval",
                                              "",
                                              Storage::kInterval,
                                              1186,
                                              1187,
                                              16,
                                              'T',
                                              parse_span,
                                              [](const Type&, Stored value, const TimeZone&, std::string& out) {
                                                append_interval(out, load_stored<Interval>(value));
                                              },
                                              span_to_binary,
                                              span_from_binary,
                                              nullptr,
                                              modified_time,
                                              modifier_conversion,
                                              true,
                                              spell_time_type};

}  // namespace tenon
