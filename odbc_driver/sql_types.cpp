#include "odbc_driver/sql_types.h"

namespace tenon::odbc {
namespace {

constexpr int32_t kLongestInterval = 80;
constexpr int32_t kUtf8Bytes = 4;
constexpr SQLSMALLINT kFractionDigits = 6;
// SQL_TYPE_DATE is SQL_DATE plus this, and likewise for times, timestamps and their C types.
constexpr SQLSMALLINT kOdbc3Shift = SQL_TYPE_DATE - SQL_DATE;

SQLSMALLINT in_odbc3(SQLSMALLINT code) {
  return code >= SQL_DATE && code <= SQL_TIMESTAMP ? static_cast<SQLSMALLINT>(code + kOdbc3Shift) : code;
}

SqlType text_type(bool padded, int32_t size, const TypeStyle& style) {
  const SQLSMALLINT narrow = padded ? SQL_CHAR : SQL_VARCHAR;
  const SQLSMALLINT wide = padded ? SQL_WCHAR : SQL_WVARCHAR;
  return {.code = style.wide ? wide : narrow,
          .size = size,
          .octets = static_cast<int32_t>(std::min<int64_t>(int64_t{size} * kUtf8Bytes, INT32_MAX)),
          .display = size,
          .is_text = true,
          .is_quoted = true};
}

SqlType exact_type(SQLSMALLINT code, int32_t size, int32_t octets) {
  return {.code = code, .size = size, .digits = 0, .octets = octets, .display = size + 1, .radix = 10};
}

SqlType datetime_type(SQLSMALLINT code, int32_t size, int32_t octets, const TypeStyle& style) {
  return {.code = style.odbc2 ? static_cast<SQLSMALLINT>(code - kOdbc3Shift) : code,
          .size = size,
          .digits = code == SQL_TYPE_DATE ? std::nullopt : std::optional(kFractionDigits),
          .octets = octets,
          .display = size,
          .is_quoted = true};
}

SqlType unnamed_type(const Type& type, const TypeStyle& style) {
  switch (type.id) {
    case TypeId::kBoolean: return {.code = SQL_BIT, .size = 1, .octets = 1, .display = 1};
    case TypeId::kSmallint: return exact_type(SQL_SMALLINT, 5, sizeof(int16_t));
    case TypeId::kInteger: return exact_type(SQL_INTEGER, 10, sizeof(int32_t));
    case TypeId::kBigint: return exact_type(SQL_BIGINT, 19, sizeof(int64_t));
    case TypeId::kNumeric: {
      // A sign and a point, and a 0 before the point if no digit is there.
      const int32_t characters = type.precision + (type.scale == type.precision ? 3 : 2);
      return {SQL_NUMERIC, "", type.precision, type.scale, characters, characters, 10};
    }
    case TypeId::kReal: return {.code = SQL_REAL, .size = 7, .octets = sizeof(float), .display = 15, .radix = 10};
    case TypeId::kDouble: return {.code = SQL_DOUBLE, .size = 15, .octets = sizeof(double), .display = 24, .radix = 10};
    case TypeId::kBytea:
      return {.code = SQL_VARBINARY,
              .size = style.text_size,
              .octets = style.text_size,
              .display = 2 * style.text_size,
              .is_quoted = true};
    case TypeId::kDate: return datetime_type(SQL_TYPE_DATE, 10, sizeof(SQL_DATE_STRUCT), style);
    case TypeId::kTime: return datetime_type(SQL_TYPE_TIME, 15, sizeof(SQL_TIME_STRUCT), style);
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz: return datetime_type(SQL_TYPE_TIMESTAMP, 26, sizeof(SQL_TIMESTAMP_STRUCT), style);
    case TypeId::kInterval: return text_type(false, kLongestInterval, style);
    case TypeId::kUuid:
      return {.code = SQL_GUID, .size = 36, .octets = sizeof(SQLGUID), .display = 36, .is_quoted = true};
    default: break;
  }
  return text_type(type.id == TypeId::kChar, type.length > 0 ? type.length : style.text_size, style);
}

SQLSMALLINT default_c_type(SQLSMALLINT sql_type) {
  if (sql_type == SQL_WCHAR || sql_type == SQL_WVARCHAR || sql_type == SQL_WLONGVARCHAR) return SQL_C_WCHAR;
  if (sql_type == SQL_TINYINT) return SQL_C_STINYINT;
  switch (from_sql_type(sql_type).id) {
    case TypeId::kBoolean: return SQL_C_BIT;
    case TypeId::kSmallint: return SQL_C_SSHORT;
    case TypeId::kInteger: return SQL_C_SLONG;
    case TypeId::kBigint: return SQL_C_SBIGINT;
    case TypeId::kReal: return SQL_C_FLOAT;
    case TypeId::kDouble: return SQL_C_DOUBLE;
    case TypeId::kBytea: return SQL_C_BINARY;
    case TypeId::kDate: return SQL_C_TYPE_DATE;
    case TypeId::kTime: return SQL_C_TYPE_TIME;
    case TypeId::kTimestamp: return SQL_C_TYPE_TIMESTAMP;
    case TypeId::kUuid: return SQL_C_GUID;
    case TypeId::kInterval: return sql_type;
    default: return SQL_C_CHAR;
  }
}

}  // namespace

CType CType::of(SQLSMALLINT code) {
  if (code == SQL_NUMERIC || code == SQL_DECIMAL) return {code, Type::kMaxPrecision};
  const bool has_fraction = is_interval(code) || in_odbc3(code) == SQL_TYPE_TIMESTAMP;
  return {code, has_fraction ? kFractionDigits : SQLSMALLINT{0}};
}

SqlType to_sql_type(const Type& type, const TypeStyle& style) {
  SqlType result = unnamed_type(type, style);
  // Tools paste the name into CAST, before any length, so it is one word.
  result.name = type.id == TypeId::kUnknown ? "text" : type.id == TypeId::kChar ? "char" : type.base_name();
  if (result.name.find(' ') != std::string_view::npos) result.name = type.internal_name();
  return result;
}

SqlType to_result_type(const Type& type, const TypeStyle& style) {
  SqlType result = to_sql_type(type, style);
  if (!style.wide && type.length > 0) result.size = result.display = result.octets;
  return result;
}

Type from_sql_type(SQLSMALLINT code) {
  if (is_interval(code)) return TypeId::kInterval;
  switch (in_odbc3(code)) {
    case SQL_CHAR:
    case SQL_VARCHAR:
    case SQL_LONGVARCHAR:
    case SQL_WCHAR:
    case SQL_WVARCHAR:
    case SQL_WLONGVARCHAR: return TypeId::kUnknown;
    case SQL_BIT: return TypeId::kBoolean;
    case SQL_TINYINT:
    case SQL_SMALLINT: return TypeId::kSmallint;
    case SQL_INTEGER: return TypeId::kInteger;
    case SQL_BIGINT: return TypeId::kBigint;
    case SQL_DECIMAL:
    case SQL_NUMERIC: return as_described(TypeId::kPlainNumeric);
    case SQL_REAL: return TypeId::kReal;
    case SQL_FLOAT:
    case SQL_DOUBLE: return TypeId::kDouble;
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY: return TypeId::kBytea;
    case SQL_TYPE_DATE: return TypeId::kDate;
    case SQL_TYPE_TIME: return TypeId::kTime;
    case SQL_TYPE_TIMESTAMP: return TypeId::kTimestamp;
    case SQL_GUID: return TypeId::kUuid;
    default: throw Error(kBadSqlType, "{} is not a SQL type", code);
  }
}

SQLSMALLINT verbose_type(SQLSMALLINT concise) {
  if (subcode(concise) == 0) return concise;
  return is_interval(concise) ? SQL_INTERVAL : SQL_DATETIME;
}

SQLSMALLINT subcode(SQLSMALLINT concise) {
  const int code = in_odbc3(concise);
  if (is_interval(concise)) return static_cast<SQLSMALLINT>(code - SQL_INTERVAL_YEAR + SQL_CODE_YEAR);
  const bool is_datetime = code >= SQL_TYPE_DATE && code <= SQL_TYPE_TIMESTAMP;
  return static_cast<SQLSMALLINT>(is_datetime ? code - SQL_TYPE_DATE + SQL_CODE_DATE : 0);
}

SQLSMALLINT concise_type(SQLSMALLINT verbose, SQLSMALLINT code) {
  const int index = std::max<int>(code, 1) - 1;
  if (verbose == SQL_DATETIME) return static_cast<SQLSMALLINT>(SQL_TYPE_DATE + index);
  return verbose == SQL_INTERVAL ? static_cast<SQLSMALLINT>(SQL_INTERVAL_YEAR + index) : verbose;
}

SQLSMALLINT normal_c_type(SQLSMALLINT c_type, SQLSMALLINT sql_type) {
  switch (c_type) {
    case SQL_C_CHAR:
    case SQL_C_WCHAR:
    case SQL_C_BINARY: return c_type;
    case SQL_C_DEFAULT: return default_c_type(sql_type);
    case SQL_C_TINYINT: return SQL_C_STINYINT;
    case SQL_C_SHORT: return SQL_C_SSHORT;
    case SQL_C_LONG: return SQL_C_SLONG;
    default: break;
  }
  if (c_type_size(in_odbc3(c_type)) == 0) throw Error(kBadCType, "{} is not a C type", c_type);
  return in_odbc3(c_type);
}

size_t c_type_size(SQLSMALLINT c_type) {
  switch (c_type) {
    case SQL_C_BIT:
    case SQL_C_STINYINT:
    case SQL_C_UTINYINT: return 1;
    case SQL_C_SSHORT:
    case SQL_C_USHORT: return 2;
    case SQL_C_SLONG:
    case SQL_C_ULONG:
    case SQL_C_FLOAT: return 4;
    case SQL_C_SBIGINT:
    case SQL_C_UBIGINT:
    case SQL_C_DOUBLE: return 8;
    case SQL_C_NUMERIC: return sizeof(SQL_NUMERIC_STRUCT);
    case SQL_C_TYPE_DATE: return sizeof(SQL_DATE_STRUCT);
    case SQL_C_TYPE_TIME: return sizeof(SQL_TIME_STRUCT);
    case SQL_C_TYPE_TIMESTAMP: return sizeof(SQL_TIMESTAMP_STRUCT);
    case SQL_C_GUID: return sizeof(SQLGUID);
    default: return is_interval(c_type) ? sizeof(SQL_INTERVAL_STRUCT) : 0;
  }
}

Type as_described(const Type& type) {
  constexpr int kUsualScale = 16;
  if (type.id != TypeId::kPlainNumeric) return type.basic_type();
  return Type::widest_numeric(type.length == 0 ? kUsualScale : std::clamp(numeric_bounds(type).second, 0, kUsualScale));
}

}  // namespace tenon::odbc
