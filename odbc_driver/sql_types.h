// Tenon's types in ODBC's terms, and the reverse.
#pragma once

#include "odbc_driver/odbc.h"
#include "types/type.h"

namespace tenon::odbc {

// How a connection wants types reported.
struct TypeStyle {
  bool wide = false;   // SQL_WVARCHAR for text: the application connected by a wide function
  bool odbc2 = false;  // SQL_DATE for SQL_TYPE_DATE, and so on
  int32_t text_size = 0;
};

struct SqlType {
  SQLSMALLINT code = SQL_UNKNOWN_TYPE;  // the concise type
  std::string_view name;
  int32_t size = 0;
  std::optional<SQLSMALLINT> digits;
  int32_t octets = 0;   // in its default C type
  int32_t display = 0;  // characters
  std::optional<SQLSMALLINT> radix;
  bool is_text = false;
  bool is_quoted = false;  // as a literal
};

// A normal C type, with the fields of its descriptor record that a conversion reads.
struct CType {
  static constexpr int kDefaultLeadingDigits = 2;

  SQLSMALLINT code;
  SQLSMALLINT precision = 0;                   // of SQL_C_NUMERIC, or of an interval's seconds
  SQLSMALLINT scale = 0;                       // of SQL_C_NUMERIC
  int leading_digits = kDefaultLeadingDigits;  // of an interval's first field

  // With ODBC's defaults.
  [[nodiscard]] static CType of(SQLSMALLINT code);
};

// An interval is reported as text, and a timestamp with time zone as a timestamp in the session's zone.
[[nodiscard]] SqlType to_sql_type(const Type& type, const TypeStyle& style);
// The same for a result's column. Narrow applications take a size for bytes, and some cut a longer value without a
// word, so they are told how many bytes varchar(n) can have.
[[nodiscard]] SqlType to_result_type(const Type& type, const TypeStyle& style);
// The type that a parameter takes. Character types give kUnknown: like a quoted literal, the value fits its context.
[[nodiscard]] Type from_sql_type(SQLSMALLINT code);

// These take C types too.
[[nodiscard]] inline bool is_interval(SQLSMALLINT code) {
  return code >= SQL_INTERVAL_YEAR && code <= SQL_INTERVAL_MINUTE_TO_SECOND;
}
[[nodiscard]] inline bool is_year_month(SQLSMALLINT code) {
  return code == SQL_INTERVAL_YEAR || code == SQL_INTERVAL_MONTH || code == SQL_INTERVAL_YEAR_TO_MONTH;
}
[[nodiscard]] SQLSMALLINT verbose_type(SQLSMALLINT concise);
// 0 unless it is a datetime or interval type.
[[nodiscard]] SQLSMALLINT subcode(SQLSMALLINT concise);
[[nodiscard]] SQLSMALLINT concise_type(SQLSMALLINT verbose, SQLSMALLINT code);

// Resolves SQL_C_DEFAULT and the older spellings. Throws for a C type that is unknown.
[[nodiscard]] SQLSMALLINT normal_c_type(SQLSMALLINT c_type, SQLSMALLINT sql_type);
// Of a normal C type; 0 for text and binary data.
[[nodiscard]] size_t c_type_size(SQLSMALLINT c_type);
// The size of its terminator.
[[nodiscard]] inline size_t text_unit(SQLSMALLINT c_type) {
  return c_type == SQL_C_WCHAR ? sizeof(SQLWCHAR) : c_type == SQL_C_CHAR ? 1 : 0;
}

// ODBC has no number without a scale, so a plain numeric is given one. Its values still come as all their digits.
[[nodiscard]] Type as_described(const Type& type);

}  // namespace tenon::odbc
