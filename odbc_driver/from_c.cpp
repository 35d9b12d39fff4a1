#include "odbc_driver/from_c.h"

#include <cmath>

#include "core/datetime.h"
#include "core/decimal.h"
#include "core/print.h"
#include "odbc_driver/client_text.h"
#include "odbc_driver/sql_types.h"

namespace tenon::odbc {
namespace {

constexpr SQLUINTEGER kNanosPerSecond = 1'000'000'000;

template <typename T>
T load(std::string_view bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof(T));
  return value;
}

// `text` without a fraction of zeros, so that 2.0 is a good integer. The engine refuses 2.5.
std::string without_empty_fraction(std::string text) {
  const size_t last = text.find_last_not_of('0');
  if (last != std::string::npos && text[last] == '.') text.resize(last);
  return text;
}

template <typename T>
std::string float_text(T value, const Type& target) {
  if (target.is_integer() && value == std::trunc(value)) return fmt::format("{:.0f}", value);
  std::string text;
  if (target.id == TypeId::kDouble) {
    append_float(text, double{value});
  } else {
    append_float(text, value);
  }
  return text;
}

std::string numeric_text(const SQL_NUMERIC_STRUCT& numeric, SQLSMALLINT scale) {
  const auto magnitude = load<Int128>({reinterpret_cast<const char*>(numeric.val), sizeof(numeric.val)});
  if (magnitude < 0 || !fits_precision(magnitude, Type::kMaxPrecision) || std::abs(scale) > Type::kMaxPrecision) {
    throw Error(SqlState::kNumericValueOutOfRange, "a SQL_C_NUMERIC parameter has more than 38 digits");
  }
  std::string text;
  append_numeric(text, numeric.sign == 0 ? -magnitude : magnitude, std::max<int>(scale, 0));
  return text.append(std::max(-scale, 0), '0');
}

std::string number_text(std::string_view bytes, SQLSMALLINT c_type, SQLSMALLINT scale, const Type& target) {
  switch (c_type) {
    case SQL_C_STINYINT: return std::to_string(load<int8_t>(bytes));
    case SQL_C_BIT:
    case SQL_C_UTINYINT: return std::to_string(load<uint8_t>(bytes));
    case SQL_C_SSHORT: return std::to_string(load<int16_t>(bytes));
    case SQL_C_USHORT: return std::to_string(load<uint16_t>(bytes));
    case SQL_C_SLONG: return std::to_string(load<int32_t>(bytes));
    case SQL_C_ULONG: return std::to_string(load<uint32_t>(bytes));
    case SQL_C_SBIGINT: return std::to_string(load<int64_t>(bytes));
    case SQL_C_UBIGINT: return std::to_string(load<uint64_t>(bytes));
    case SQL_C_FLOAT: return float_text(load<float>(bytes), target);
    case SQL_C_DOUBLE: return float_text(load<double>(bytes), target);
    default: return numeric_text(load<SQL_NUMERIC_STRUCT>(bytes), scale);
  }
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
  return without_empty_fraction(std::move(text));
}

std::string timestamp_text(const SQL_TIMESTAMP_STRUCT& stamp, const Type& target) {
  std::string time = time_text({stamp.hour, stamp.minute, stamp.second}, stamp.fraction);
  if (target.id == TypeId::kTime) return time;
  std::string date = date_text({stamp.year, stamp.month, stamp.day});
  if (target.id != TypeId::kDate) return date + ' ' + time;
  if (time != "00:00:00")
    throw Error(SqlState::kDatetimeFieldOverflow, "a parameter bound as a date has a time of day");
  return date;
}

std::string guid_text(const SQLGUID& guid) {
  const uint64_t tail = __builtin_bswap64(load<uint64_t>({reinterpret_cast<const char*>(guid.Data4), 8}));
  return fmt::format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", guid.Data1, guid.Data2, guid.Data3, tail >> 48,
                     tail & 0xffff'ffff'ffff);
}

}  // namespace

std::string from_c(std::string_view bytes, SQLSMALLINT c_type, SQLSMALLINT scale, const Type& target) {
  const auto allow = [&](std::initializer_list<TypeId> targets) {
    if (target.id != TypeId::kUnknown && std::find(targets.begin(), targets.end(), target.id) == targets.end()) {
      throw Error(kForbiddenConversion, "C type {} cannot be sent as type {}", c_type, target.base_name());
    }
  };
  TENON_CHECK(bytes.size() >= c_type_size(c_type));
  std::string text;
  switch (c_type) {
    case SQL_C_CHAR:
    case SQL_C_WCHAR:
      text = c_type == SQL_C_CHAR ? std::string(bytes) : from_utf16(bytes);
      return target.id == TypeId::kBytea ? "\\x" + text : text;
    case SQL_C_BINARY:
      if (target.id == TypeId::kUnknown) return std::string(bytes);
      if (target.id != TypeId::kBytea)
        throw not_implemented(fmt::format("SQL_C_BINARY as type {}", target.base_name()));
      append_bytea(text, bytes);
      return text;
    case SQL_C_TYPE_DATE: allow({TypeId::kDate, TypeId::kTimestamp}); return date_text(load<SQL_DATE_STRUCT>(bytes));
    case SQL_C_TYPE_TIME:
      if (target.id == TypeId::kTimestamp) throw not_implemented("SQL_C_TYPE_TIME as a timestamp");
      allow({TypeId::kTime});
      return time_text(load<SQL_TIME_STRUCT>(bytes), 0);
    case SQL_C_TYPE_TIMESTAMP:
      allow({TypeId::kDate, TypeId::kTime, TypeId::kTimestamp});
      return timestamp_text(load<SQL_TIMESTAMP_STRUCT>(bytes), target);
    case SQL_C_GUID: allow({TypeId::kUuid}); return guid_text(load<SQLGUID>(bytes));
    default:
      if (!target.is_number()) allow({TypeId::kBoolean});
      text = number_text(bytes, c_type, scale, target);
      return target.is_integer() || target.id == TypeId::kBoolean ? without_empty_fraction(std::move(text)) : text;
  }
}

}  // namespace tenon::odbc
