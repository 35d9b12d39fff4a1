#include "odbc_driver/to_c.h"

#include <cmath>

#include "core/print.h"
#include "odbc_driver/intervals.h"
#include "odbc_driver/number.h"
#include "odbc_driver/system.h"
#include "types/numbers/scaled.h"
#include "types/strings/bytes.h"
#include "types/times/datetime.h"
#include "vector/cast.h"

namespace tenon::odbc {
namespace {

constexpr int64_t kNanosPerMicro = 1000;

template <typename T>
void put(void* out, const T& value) {
  std::memcpy(out, &value, sizeof(T));
}

[[noreturn]] void forbidden(const Type& type, SQLSMALLINT c_type) {
  throw Error(kForbiddenConversion, "a value of type {} cannot be read as C type {}", type.name(), c_type);
}

[[noreturn]] void bad_text(std::string_view wanted) { throw Error(kBadCastText, "the text is not {}", wanted); }

Number number_at(const Vector& column, size_t row, SQLSMALLINT c_type) {
  const Type& type = column.type();
  if (type.is_string()) return Number::of_text(column.data<Text>()[row].view());
  if (!type.is_number() && type.id != TypeId::kBoolean) forbidden(type, c_type);
  return visit_storage(type, [&]<typename T>() -> Number {
    if constexpr (std::is_floating_point_v<T>) {
      return {.approximate = column.data<T>()[row]};
    } else if constexpr (std::is_class_v<T>) {
      forbidden(type, c_type);
    } else {
      return {column.data<T>()[row], type.scale};
    }
  });
}

template <typename T>
bool to_integer(const Number& number, void* out, T most = std::numeric_limits<T>::max()) {
  Int128 whole = 0;
  const bool kept = number.truncate(0, whole);
  if (whole < std::numeric_limits<T>::min() || whole > most) throw_out_of_range();
  put(out, static_cast<T>(whole));
  return kept;
}

template <typename T>
bool to_float(const Number& number, void* out) {
  const double value = number.to_double();
  if (std::isfinite(value) && std::abs(value) > std::numeric_limits<T>::max()) throw_out_of_range();
  put(out, static_cast<T>(value));
  return true;
}

bool to_numeric(const Number& number, const CType& type, void* out) {
  if (type.precision < 1 || type.precision > Type::kMaxPrecision || std::abs(type.scale) > Type::kMaxPrecision) {
    throw Error(kInconsistentDescriptor, "SQL_C_NUMERIC cannot have precision {} and scale {}", type.precision,
                type.scale);
  }
  Int128 scaled = 0;
  const bool kept = number.truncate(type.scale, scaled);
  if (!fits_precision(scaled, type.precision)) throw_out_of_range();
  SQL_NUMERIC_STRUCT numeric{static_cast<SQLCHAR>(type.precision), static_cast<SQLSCHAR>(type.scale),
                             static_cast<SQLCHAR>(scaled >= 0)};
  put(numeric.val, scaled < 0 ? -scaled : scaled);
  put(out, numeric);
  return kept;
}

bool to_number(const Number& number, const CType& type, void* out) {
  switch (type.code) {
    case SQL_C_BIT:
      if (number.is_negative()) throw_out_of_range();
      return to_integer<uint8_t>(number, out, 1);
    case SQL_C_STINYINT: return to_integer<int8_t>(number, out);
    case SQL_C_UTINYINT: return to_integer<uint8_t>(number, out);
    case SQL_C_SSHORT: return to_integer<int16_t>(number, out);
    case SQL_C_USHORT: return to_integer<uint16_t>(number, out);
    case SQL_C_SLONG: return to_integer<int32_t>(number, out);
    case SQL_C_ULONG: return to_integer<uint32_t>(number, out);
    case SQL_C_SBIGINT: return to_integer<int64_t>(number, out);
    case SQL_C_UBIGINT: return to_integer<uint64_t>(number, out);
    case SQL_C_FLOAT: return to_float<float>(number, out);
    case SQL_C_DOUBLE: return to_float<double>(number, out);
    default: return to_numeric(number, type, out);
  }
}

struct Moment {
  std::optional<int64_t> days;
  std::optional<int64_t> micros;
};

Moment moment_at(const Vector& column, size_t row, SQLSMALLINT c_type) {
  const Type& type = column.type();
  if (type.id == TypeId::kDate && c_type != SQL_C_TYPE_TIME) return {.days = column.data<int32_t>()[row]};
  if (type.id == TypeId::kTime && c_type != SQL_C_TYPE_DATE) return {.micros = column.data<int64_t>()[row]};
  if (type.id == TypeId::kTimestamp) {
    const int64_t micros = column.data<int64_t>()[row];
    return {floor_divide(micros, kMicrosPerDay), floor_modulo(micros, kMicrosPerDay)};
  }
  if (!type.is_string()) forbidden(type, c_type);
  DateTimeText text;
  if (parse_datetime(without_escape(column.data<Text>()[row].view()), text) != Parsed::kOk || text.utc_offset ||
      !text.zone_name.empty() || (c_type == SQL_C_TYPE_DATE && !text.days) ||
      (c_type == SQL_C_TYPE_TIME && !text.time)) {
    bad_text(c_type == SQL_C_TYPE_DATE ? "a date" : c_type == SQL_C_TYPE_TIME ? "a time" : "a timestamp");
  }
  return {text.days, text.time};
}

SQL_DATE_STRUCT date_struct(int64_t days) {
  const CivilDate date = civil_from_days(days);
  if (date.year < 1 || date.year > INT16_MAX) {
    throw Error(SqlState::kDatetimeFieldOverflow, "the year does not fit an ODBC date").hint("Read it as text.");
  }
  return {static_cast<SQLSMALLINT>(date.year), static_cast<SQLUSMALLINT>(date.month),
          static_cast<SQLUSMALLINT>(date.day)};
}

SQL_TIME_STRUCT time_struct(int64_t micros) {
  if (micros >= kMicrosPerDay) {
    throw Error(SqlState::kDatetimeFieldOverflow, "24:00:00 does not fit an ODBC time").hint("Read it as text.");
  }
  const int64_t seconds = micros / kMicrosPerSecond;
  return {static_cast<SQLUSMALLINT>(seconds / 3600), static_cast<SQLUSMALLINT>(seconds / 60 % 60),
          static_cast<SQLUSMALLINT>(seconds % 60)};
}

bool to_datetime(const Moment& moment, SQLSMALLINT c_type, void* out) {
  const int64_t micros = moment.micros.value_or(0);
  if (c_type == SQL_C_TYPE_TIME) {
    put(out, time_struct(micros));
    return micros % kMicrosPerSecond == 0;
  }
  // ODBC puts a time that is read as a timestamp on the current date.
  const SQL_DATE_STRUCT date = date_struct(moment.days ? *moment.days : today());
  if (c_type == SQL_C_TYPE_DATE) {
    put(out, date);
    return micros == 0;
  }
  const SQL_TIME_STRUCT time = time_struct(micros);
  put(out, SQL_TIMESTAMP_STRUCT{date.year, date.month, date.day, time.hour, time.minute, time.second,
                                static_cast<SQLUINTEGER>(micros % kMicrosPerSecond * kNanosPerMicro)});
  return true;
}

void to_guid(const Vector& column, size_t row, void* out) {
  Int128 stored = 0;
  if (column.type().id == TypeId::kUuid) {
    stored = column.data<Int128>()[row];
  } else if (!column.type().is_string()) {
    forbidden(column.type(), SQL_C_GUID);
  } else if (parse_uuid(column.data<Text>()[row].view(), stored) != Parsed::kOk) {
    bad_text("a UUID");
  }
  const UInt128 bits = static_cast<UInt128>(stored) ^ (UInt128{1} << 127);
  SQLGUID guid{static_cast<DWORD>(bits >> 96), static_cast<WORD>(bits >> 80), static_cast<WORD>(bits >> 64)};
  put(guid.Data4, __builtin_bswap64(static_cast<uint64_t>(bits)));
  put(out, guid);
}

// An interval column has become text by now.
bool to_interval(const Vector& column, size_t row, const CType& type, void* out) {
  constexpr int kMillionthDigits = 6;
  bool exact = true;
  Interval interval{};
  if (column.type().is_string()) {
    interval = interval_of_text(column.data<Text>()[row].view(), type.code);
  } else {
    if (!column.type().is_number() || column.type().is_float() || !has_one_field(type.code)) {
      forbidden(column.type(), type.code);
    }
    Int128 millionths = 0;
    exact = number_at(column, row, type.code).truncate(kMillionthDigits, millionths);
    interval = interval_of_count(millionths, type.code, exact);
  }
  SQL_INTERVAL_STRUCT fields{};
  exact &= to_interval_struct(interval, type, fields);
  put(out, fields);
  return exact;
}

// A value that is neither text nor bytes has, as binary data, the bytes of its own C type.
void to_own_bytes(const Vector& column, size_t row, std::string& out) {
  const Type& type = column.type();
  const SQLSMALLINT code =
      normal_c_type(type.id == TypeId::kNumeric ? SQL_C_NUMERIC : SQL_C_DEFAULT, to_sql_type(type, {}).code);
  out.resize(c_type_size(code));
  if (!to_fixed(column, row, {code, type.precision, type.scale}, out.data())) throw_out_of_range();
}

// How much of a value's text must be kept: all but a fraction at its end.
size_t essential_size(std::string_view text) {
  const size_t last = text.find_last_not_of("0123456789");
  return last != std::string_view::npos && text[last] == '.' ? last : text.size();
}

}  // namespace

void simplify(Batch& batch) {
  for (Vector& column : batch.columns) {
    const TypeId id = column.type().id;
    if (id == TypeId::kUnknown) column = column.retyped(TypeId::kText);
    if (id == TypeId::kInterval) column = cast(column, TypeId::kText);
  }
}

bool is_stored_as(const Type& type, SQLSMALLINT c_type) {
  switch (type.id) {
    case TypeId::kBoolean: return c_type == SQL_C_BIT;
    case TypeId::kSmallint: return c_type == SQL_C_SSHORT;
    case TypeId::kInteger: return c_type == SQL_C_SLONG;
    case TypeId::kBigint: return c_type == SQL_C_SBIGINT;
    case TypeId::kReal: return c_type == SQL_C_FLOAT;
    case TypeId::kDouble: return c_type == SQL_C_DOUBLE;
    default: return false;
  }
}

bool to_fixed(const Vector& column, size_t row, const CType& type, void* out) {
  switch (type.code) {
    case SQL_C_TYPE_DATE:
    case SQL_C_TYPE_TIME:
    case SQL_C_TYPE_TIMESTAMP: return to_datetime(moment_at(column, row, type.code), type.code, out);
    case SQL_C_GUID: to_guid(column, row, out); return true;
    default: break;
  }
  return is_interval(type.code) ? to_interval(column, row, type, out)
                                : to_number(number_at(column, row, type.code), type, out);
}

std::string_view ByteConverter::convert(const Vector& column, size_t row, const TextBuffer& buffer) {
  const Type& type = column.type();
  std::string_view text;
  size_t essential = 0;
  if (type.is_string() || (type.id == TypeId::kBytea && buffer.unit == 0)) {
    text = column.data<Text>()[row].view();
    if (!kNarrowIsUtf8 && buffer.unit == 1) text = narrow_ = to_narrow(text);
  } else if (buffer.unit == 0) {
    to_own_bytes(column, row, narrow_);
    text = narrow_;
    essential = text.size();
  } else {
    narrow_.clear();
    append_text(narrow_, column, row);
    text = narrow_;
    if (type.id == TypeId::kBoolean) text = column.data<uint8_t>()[row] != 0 ? "1" : "0";
    if (type.id == TypeId::kBytea) {
      text.remove_prefix(std::string_view("\\x").size());
    } else if (text.size() * buffer.unit > buffer.room()) {
      essential = essential_size(text) * buffer.unit;
    }
  }
  // With no room at all, the caller is asking for the length.
  if (essential > buffer.room() && buffer.room() > 0) {
    throw Error(SqlState::kNumericValueOutOfRange, "a buffer of {} bytes is too short for the value", buffer.capacity);
  }
  if (buffer.unit != sizeof(SQLWCHAR)) return text;
  to_utf16(text, wide_);
  return wide_;
}

}  // namespace tenon::odbc
