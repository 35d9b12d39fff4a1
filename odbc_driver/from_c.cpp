#include "odbc_driver/from_c.h"

#include <algorithm>
#include <cmath>

#include "core/print.h"
#include "odbc_driver/client_text.h"
#include "odbc_driver/intervals.h"
#include "odbc_driver/number.h"
#include "odbc_driver/system.h"
#include "types/numbers/scaled.h"
#include "types/strings/bytes.h"
#include "types/times/datetime.h"

namespace tenon::odbc {
namespace {

constexpr SQLUINTEGER kNanosPerSecond = 1'000'000'000;
constexpr int kMillionths = 6;

// The SQL type that a parameter is bound with, and the engine's type for it.
struct Target {
  SQLSMALLINT code;
  Type type;

  [[nodiscard]] bool is(TypeId id) const { return type.id == id; }
  [[nodiscard]] bool is_text() const { return is(TypeId::kUnknown); }
  // Every C type can be sent as text.
  void require(bool allowed, SQLSMALLINT c_type) const {
    if (allowed || is_text()) return;
    throw Error(kForbiddenConversion, "C type {} cannot be sent as type {}", c_type, type.base_name());
  }
};

template <typename T>
T load(std::string_view bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof(T));
  return value;
}

Error cut_text() {
  return {SqlState::kStringDataRightTruncation, "the parameter's SQL type cannot hold all its digits"};
}

Number numeric_of(const SQL_NUMERIC_STRUCT& numeric, SQLSMALLINT scale) {
  const auto magnitude = load<Int128>({reinterpret_cast<const char*>(numeric.val), sizeof(numeric.val)});
  if (magnitude < 0 || !fits_precision(magnitude, Type::kMaxPrecision) || std::abs(scale) > Type::kMaxPrecision) {
    throw Error(SqlState::kNumericValueOutOfRange, "a SQL_C_NUMERIC parameter has more than 38 digits");
  }
  Number number{numeric.sign == 0 ? -magnitude : magnitude, std::max<int>(scale, 0)};
  if (scale < 0) Number(number).truncate(-scale, number.scaled);
  return number;
}

Number number_of(std::string_view bytes, const CType& type) {
  switch (type.code) {
    case SQL_C_STINYINT: return {load<int8_t>(bytes)};
    case SQL_C_BIT:
    case SQL_C_UTINYINT: return {load<uint8_t>(bytes)};
    case SQL_C_SSHORT: return {load<int16_t>(bytes)};
    case SQL_C_USHORT: return {load<uint16_t>(bytes)};
    case SQL_C_SLONG: return {load<int32_t>(bytes)};
    case SQL_C_ULONG: return {load<uint32_t>(bytes)};
    case SQL_C_SBIGINT: return {load<int64_t>(bytes)};
    case SQL_C_UBIGINT: return {load<uint64_t>(bytes)};
    case SQL_C_FLOAT: return {.approximate = load<float>(bytes)};
    case SQL_C_DOUBLE: return {.approximate = load<double>(bytes)};
    default: return numeric_of(load<SQL_NUMERIC_STRUCT>(bytes), type.scale);
  }
}

Converted as_whole_number(const Number& number, const Target& target) {
  Int128 whole = 0;
  Converted result{.exact = number.truncate(0, whole)};
  if (target.is(TypeId::kBoolean)) {
    if (number.is_negative() || whole > 1) throw_out_of_range();
    if (!result.exact) throw cut_text();
  } else {
    // SQL_TINYINT may be signed or unsigned.
    const Int128 half = Int128{1} << (target.code == SQL_TINYINT ? 7 : 8 * target.type.width() - 1);
    if (whole < -half || whole >= (target.code == SQL_TINYINT ? 2 * half : half)) throw_out_of_range();
  }
  append_numeric(result.text, whole, 0);
  return result;
}

// What is lost at the end of a parameter's interval is an error, unlike a column's.
Converted as_interval(const Interval& interval, const Target& target) {
  SQL_INTERVAL_STRUCT fields{};
  if (!to_interval_struct(interval, {.code = target.code, .precision = kMillionths, .leading_digits = 9}, fields)) {
    throw Error(SqlState::kIntervalFieldOverflow, "the parameter's SQL type lacks the interval's last fields");
  }
  return {interval_text(interval)};
}

Converted from_number(const Number& number, SQLSMALLINT c_type, const Target& target) {
  if (target.type.is_integer() || target.is(TypeId::kBoolean)) return as_whole_number(number, target);
  if (target.is(TypeId::kInterval)) {
    target.require(!number.approximate && has_one_field(target.code), c_type);
    Int128 millionths = 0;
    bool exact = number.truncate(kMillionths, millionths);
    return {interval_text(interval_of_count(millionths, target.code, exact)), exact};
  }
  target.require(target.type.is_number(), c_type);
  Converted result;
  if (!number.approximate) {
    append_numeric(result.text, number.scaled, number.scale);
  } else if (c_type == SQL_C_FLOAT && !target.is(TypeId::kDouble)) {
    append_float(result.text, static_cast<float>(*number.approximate));
  } else {
    append_float(result.text, *number.approximate);
  }
  return result;
}

Converted from_interval(const Interval& interval, SQLSMALLINT c_type, const Target& target) {
  if (target.is_text()) return {interval_text(interval)};
  if (target.is(TypeId::kInterval)) {
    target.require(is_year_month(c_type) == is_year_month(target.code), c_type);
    return as_interval(interval, target);
  }
  target.require(has_one_field(c_type) && target.type.is_number() && !target.type.is_float(), c_type);
  const Number count{count_of_interval(interval, c_type), kMillionths};
  Int128 whole = 0;
  return from_number(count.truncate(0, whole) ? Number{whole} : count, c_type, target);
}

std::string date_text(const SQL_DATE_STRUCT& date) {
  if (date.year < 1 || !is_valid({date.year, date.month, date.day})) {
    throw Error(SqlState::kInvalidDatetimeFormat, "{}-{}-{} is not a date", date.year, date.month, date.day);
  }
  return fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
}

std::string time_text(const SQL_TIME_STRUCT& time, SQLUINTEGER nanos) {
  if (time.hour > 23 || time.minute > 59 || time.second > 61 || nanos >= kNanosPerSecond) {
    throw Error(SqlState::kInvalidDatetimeFormat, "{}:{}:{} and {} nanoseconds is not a time", time.hour, time.minute,
                time.second, nanos);
  }
  std::string text = fmt::format("{:02}:{:02}:{:02}.{:09}", time.hour, time.minute, time.second, nanos);
  text.resize(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string on_this_day(std::string_view time) {
  std::string text;
  append_date(text, static_cast<int32_t>(today()));
  return (text += ' ') += time;
}

Error date_with_time() { return {SqlState::kDatetimeFieldOverflow, "a parameter bound as a date has a time of day"}; }

Converted from_timestamp(const SQL_TIMESTAMP_STRUCT& stamp, const Target& target) {
  const std::string time = time_text({stamp.hour, stamp.minute, stamp.second}, stamp.fraction);
  const bool exact = target.is_text() || stamp.fraction % 1000 == 0;
  if (target.is(TypeId::kTime)) return {time, exact};
  const std::string date = date_text({stamp.year, stamp.month, stamp.day});
  if (!target.is(TypeId::kDate)) return {date + ' ' + time, exact};
  if (time != "00:00:00") throw date_with_time();
  return {date};
}

std::string guid_text(const SQLGUID& guid) {
  const uint64_t tail = __builtin_bswap64(load<uint64_t>({reinterpret_cast<const char*>(guid.Data4), 8}));
  return fmt::format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", guid.Data1, guid.Data2, guid.Data3, tail >> 48,
                     tail & 0xffff'ffff'ffff);
}

Error not_a_value(const Target& target) {
  return {kBadCastText, "a parameter's text is not a value of type {}", target.type.base_name()};
}

std::string datetime_of_text(std::string_view text, const Target& target) {
  text = without_escape(text);
  DateTimeText found;
  if (parse_datetime(text, found) != Parsed::kOk || (target.is(TypeId::kDate) && !found.days) ||
      (target.is(TypeId::kTime) && !found.time)) {
    throw not_a_value(target);
  }
  if (target.is(TypeId::kDate) && found.time.value_or(0) != 0) throw date_with_time();
  return target.is(TypeId::kTimestamp) && !found.days ? on_this_day(text) : std::string(text);
}

std::string integer_of_text(std::string_view text, const Target& target) {
  const Number number = Number::of_text(text);
  if (target.is(TypeId::kBoolean)) return as_whole_number(number, target).text;
  // From text, ODBC gives one state to lost digits on either side of the point.
  try {
    if (Converted whole = as_whole_number(number, target); whole.exact) return std::move(whole.text);
  } catch (const Error&) {
    throw cut_text();
  }
  throw cut_text();
}

Converted from_characters(std::string text, const Target& target) {
  switch (target.type.id) {
    case TypeId::kUnknown: return {std::move(text)};
    case TypeId::kBytea:
      if (text.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) throw not_a_value(target);
      return {"\\x" + text.substr(0, text.size() / 2 * 2)};  // ODBC leaves out an odd digit
    case TypeId::kUuid:
      if (Int128 uuid = 0; parse_uuid(trim_blanks(text), uuid) != Parsed::kOk) throw not_a_value(target);
      return {std::string(trim_blanks(text))};
    case TypeId::kDate:
    case TypeId::kTime:
    case TypeId::kTimestamp: return {datetime_of_text(text, target)};
    case TypeId::kInterval: return as_interval(interval_of_text(text, target.code), target);
    case TypeId::kBoolean:
      if (bool flag = false; parse_boolean(text, flag) == Parsed::kOk) return {std::move(text)};
      [[fallthrough]];
    case TypeId::kSmallint:
    case TypeId::kInteger:
    case TypeId::kBigint: return {integer_of_text(text, target)};
    default: static_cast<void>(Number::of_text(text)); return {std::move(text)};
  }
}

// For a type that is neither text nor bytes, binary data is the value in that type's own C type.
Converted from_binary(std::string_view bytes, const Target& target) {
  if (target.is_text()) return {std::string(bytes)};
  if (target.is(TypeId::kBytea)) {
    Converted result;
    append_bytea(result.text, bytes);
    return result;
  }
  CType own = CType::of(normal_c_type(target.is(TypeId::kNumeric) ? SQL_C_NUMERIC : SQL_C_DEFAULT, target.code));
  if (bytes.size() != c_type_size(own.code)) {
    throw Error(SqlState::kNumericValueOutOfRange, "a {} as binary data has {} bytes, not {}", target.type.base_name(),
                c_type_size(own.code), bytes.size());
  }
  if (own.code == SQL_C_NUMERIC) own.scale = load<SQL_NUMERIC_STRUCT>(bytes).scale;
  return from_c(bytes, own, target.code);
}

void fit_numeric(Converted& value, bool is_from_text, BoundSize bound) {
  const int scale = std::clamp(bound.scale, 0, bound.size);
  Int128 scaled = 0;
  const bool exact = Number::of_text(value.text).truncate(scale, scaled);
  const bool fits = fits_precision(scaled, bound.size);
  // Perl's DBD::ODBC binds every decimal's text with the scale 0.
  if (fits && is_from_text && scale == 0) return;
  if (!fits || (is_from_text && !exact)) {
    throw Error(is_from_text ? SqlState::kStringDataRightTruncation : SqlState::kNumericValueOutOfRange,
                "the value does not fit the NUMERIC({}, {}) that it is bound as", bound.size, scale);
  }
  if (exact) return;
  value = {.exact = false};
  append_numeric(value.text, scaled, scale);
}

}  // namespace

void fit_to_size(Converted& value, SQLSMALLINT c_type, SQLSMALLINT sql_type, BoundSize bound) {
  if (bound.size <= 0) return;
  const Target target{sql_type, from_sql_type(sql_type)};
  // SQLDescribeParam gives the greatest precision for a NUMERIC of any scale.
  if (target.is(TypeId::kNumeric) && bound.size < Type::kMaxPrecision) fit_numeric(value, text_unit(c_type) > 0, bound);
  if (!target.is_text() && !target.is(TypeId::kBytea)) return;
  const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  const auto size =
      target.is_text() ? std::ranges::count_if(value.text, starts_character) : std::ssize(value.text) / 2 - 1;
  if (size <= bound.size) return;
  throw Error(SqlState::kStringDataRightTruncation, "the value has {} {}, and is bound with a column size of {}", size,
              target.is_text() ? "characters" : "bytes", bound.size)
      .hint("Bind it with a larger size, or with 0 for any.");
}

Converted from_c(std::string_view bytes, const CType& type, SQLSMALLINT sql_type) {
  TENON_CHECK(bytes.size() >= c_type_size(type.code));
  const Target target{sql_type, from_sql_type(sql_type)};
  const bool is_timestamp = target.is(TypeId::kTimestamp);
  switch (type.code) {
    case SQL_C_CHAR: return from_characters(from_narrow(bytes), target);
    case SQL_C_WCHAR: return from_characters(from_utf16(bytes), target);
    case SQL_C_BINARY: return from_binary(bytes, target);
    case SQL_C_TYPE_DATE:
      target.require(is_timestamp || target.is(TypeId::kDate), type.code);
      return {date_text(load<SQL_DATE_STRUCT>(bytes))};
    case SQL_C_TYPE_TIME: {
      target.require(is_timestamp || target.is(TypeId::kTime), type.code);
      const std::string time = time_text(load<SQL_TIME_STRUCT>(bytes), 0);
      return {is_timestamp ? on_this_day(time) : time};
    }
    case SQL_C_TYPE_TIMESTAMP:
      target.require(is_timestamp || target.is(TypeId::kDate) || target.is(TypeId::kTime), type.code);
      return from_timestamp(load<SQL_TIMESTAMP_STRUCT>(bytes), target);
    case SQL_C_GUID: target.require(target.is(TypeId::kUuid), type.code); return {guid_text(load<SQLGUID>(bytes))};
    default: break;
  }
  if (!is_interval(type.code)) return from_number(number_of(bytes, type), type.code, target);
  return from_interval(from_interval_struct(load<SQL_INTERVAL_STRUCT>(bytes), type), type.code, target);
}

}  // namespace tenon::odbc
