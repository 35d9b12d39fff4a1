#include "odbc_driver/scalar_functions.h"

#include <fmt/args.h>

#include <algorithm>

#include "core/names.h"
#include "core/parse.h"
#include "vector/cast.h"

namespace tenon::odbc {
namespace {

struct ScalarFunction {
  std::string_view name;
  size_t arity;
  SQLUINTEGER bit;
  std::string_view sql;  // a format; it needs no parentheses around it
};

// A count is cast because tools pass bigints and doubles, which PostgreSQL's functions do not take.
constexpr ScalarFunction kStringFunctions[] = {
    {"ascii", 1, SQL_FN_STR_ASCII, "ascii({})"},
    {"bit_length", 1, SQL_FN_STR_BIT_LENGTH, "bit_length({})"},
    {"char", 1, SQL_FN_STR_CHAR, "chr(CAST({} AS integer))"},
    {"char_length", 1, SQL_FN_STR_CHAR_LENGTH, "char_length({})"},
    {"character_length", 1, SQL_FN_STR_CHARACTER_LENGTH, "char_length({})"},
    {"concat", 2, SQL_FN_STR_CONCAT, "(({}) || ({}))"},
    {"difference", 2, SQL_FN_STR_DIFFERENCE, "difference({}, {})"},
    {"insert", 4, SQL_FN_STR_INSERT, "overlay(({0}) PLACING ({3}) FROM CAST({1} AS integer) FOR CAST({2} AS integer))"},
    {"lcase", 1, SQL_FN_STR_LCASE, "lower({})"},
    {"left", 2, SQL_FN_STR_LEFT, "left({}, CAST({} AS integer))"},
    {"length", 1, SQL_FN_STR_LENGTH, "length(rtrim({}))"},
    {"locate", 2, SQL_FN_STR_LOCATE_2, "strpos({1}, {0})"},
    {"locate", 3, SQL_FN_STR_LOCATE,
     "(CASE strpos(substr({1}, greatest(CAST({2} AS integer), 1)), {0}) WHEN 0 THEN 0 "
     "ELSE strpos(substr({1}, greatest(CAST({2} AS integer), 1)), {0}) + greatest(CAST({2} AS integer), 1) - 1 END "
     "+ 0 * CAST({2} AS integer))"},  // greatest() skips a NULL, and the last term brings it back
    {"ltrim", 1, SQL_FN_STR_LTRIM, "ltrim({})"},
    {"octet_length", 1, SQL_FN_STR_OCTET_LENGTH, "octet_length({})"},
    {"position", 1, SQL_FN_STR_POSITION, "position({})"},
    {"repeat", 2, SQL_FN_STR_REPEAT, "repeat({}, CAST({} AS integer))"},
    {"replace", 3, SQL_FN_STR_REPLACE, "replace({}, {}, {})"},
    {"right", 2, SQL_FN_STR_RIGHT, "right({}, CAST({} AS integer))"},
    {"rtrim", 1, SQL_FN_STR_RTRIM, "rtrim({})"},
    {"soundex", 1, SQL_FN_STR_SOUNDEX, "soundex({})"},
    {"space", 1, SQL_FN_STR_SPACE, "repeat(' ', CAST({} AS integer))"},
    {"substring", 2, SQL_FN_STR_SUBSTRING, "substr({}, CAST({} AS integer))"},
    {"substring", 3, SQL_FN_STR_SUBSTRING, "substr({}, CAST({} AS integer), CAST({} AS integer))"},
    {"ucase", 1, SQL_FN_STR_UCASE, "upper({})"},
};

constexpr ScalarFunction kNumericFunctions[] = {
    {"abs", 1, SQL_FN_NUM_ABS, "abs({})"},
    {"acos", 1, SQL_FN_NUM_ACOS, "acos({})"},
    {"asin", 1, SQL_FN_NUM_ASIN, "asin({})"},
    {"atan", 1, SQL_FN_NUM_ATAN, "atan({})"},
    {"atan2", 2, SQL_FN_NUM_ATAN2, "atan2({}, {})"},
    {"ceiling", 1, SQL_FN_NUM_CEILING, "ceiling({})"},
    {"cos", 1, SQL_FN_NUM_COS, "cos({})"},
    {"cot", 1, SQL_FN_NUM_COT, "cot({})"},
    {"degrees", 1, SQL_FN_NUM_DEGREES, "degrees({})"},
    {"exp", 1, SQL_FN_NUM_EXP, "exp(CAST({} AS float8))"},
    {"floor", 1, SQL_FN_NUM_FLOOR, "floor({})"},
    {"log", 1, SQL_FN_NUM_LOG, "ln(CAST({} AS float8))"},
    {"log10", 1, SQL_FN_NUM_LOG10, "log10(CAST({} AS float8))"},
    {"mod", 2, SQL_FN_NUM_MOD, "mod({}, {})"},
    {"pi", 0, SQL_FN_NUM_PI, "pi()"},
    {"power", 2, SQL_FN_NUM_POWER, "power({}, {})"},
    {"radians", 1, SQL_FN_NUM_RADIANS, "radians({})"},
    {"rand", 0, SQL_FN_NUM_RAND, "random()"},
    // Knuth's multiplicative hash, so one seed always gives one number.
    {"rand", 1, SQL_FN_NUM_RAND,
     "(CAST(((CAST({} AS integer) + CAST(1 AS bigint)) * 2654435761) & 4294967295 AS float8) / 4294967296)"},
    {"round", 1, SQL_FN_NUM_ROUND, "round({}, 0)"},
    {"round", 2, SQL_FN_NUM_ROUND, "round({}, CAST({} AS integer))"},
    {"sign", 1, SQL_FN_NUM_SIGN, "sign({})"},
    {"sin", 1, SQL_FN_NUM_SIN, "sin({})"},
    {"sqrt", 1, SQL_FN_NUM_SQRT, "sqrt(CAST({} AS float8))"},
    {"tan", 1, SQL_FN_NUM_TAN, "tan({})"},
    {"truncate", 2, SQL_FN_NUM_TRUNCATE, "trunc({}, CAST({} AS integer))"},
};

// The inner casts let an argument be text, as ODBC allows.
constexpr ScalarFunction kTimeFunctions[] = {
    {"curdate", 0, SQL_FN_TD_CURDATE, "current_date"},
    {"current_date", 0, SQL_FN_TD_CURRENT_DATE, "current_date"},
    {"current_time", 0, SQL_FN_TD_CURRENT_TIME, "localtime"},
    {"current_time", 1, SQL_FN_TD_CURRENT_TIME, "localtime({})"},
    {"current_timestamp", 0, SQL_FN_TD_CURRENT_TIMESTAMP, "localtimestamp"},
    {"current_timestamp", 1, SQL_FN_TD_CURRENT_TIMESTAMP, "localtimestamp({})"},
    {"curtime", 0, SQL_FN_TD_CURTIME, "localtime"},
    {"dayname", 1, SQL_FN_TD_DAYNAME, "to_char(CAST({} AS timestamp), 'FMDay')"},
    {"dayofmonth", 1, SQL_FN_TD_DAYOFMONTH, "CAST(extract(day FROM CAST({} AS date)) AS integer)"},
    {"dayofweek", 1, SQL_FN_TD_DAYOFWEEK, "CAST(extract(dow FROM CAST({} AS date)) + 1 AS integer)"},
    {"dayofyear", 1, SQL_FN_TD_DAYOFYEAR, "CAST(extract(doy FROM CAST({} AS date)) AS integer)"},
    {"extract", 1, SQL_FN_TD_EXTRACT, "extract({})"},
    {"hour", 1, SQL_FN_TD_HOUR, "CAST(extract(hour FROM CAST({} AS time)) AS integer)"},
    {"minute", 1, SQL_FN_TD_MINUTE, "CAST(extract(minute FROM CAST({} AS time)) AS integer)"},
    {"month", 1, SQL_FN_TD_MONTH, "CAST(extract(month FROM CAST({} AS date)) AS integer)"},
    {"monthname", 1, SQL_FN_TD_MONTHNAME, "to_char(CAST({} AS timestamp), 'FMMonth')"},
    {"now", 0, SQL_FN_TD_NOW, "localtimestamp"},
    {"quarter", 1, SQL_FN_TD_QUARTER, "CAST(extract(quarter FROM CAST({} AS date)) AS integer)"},
    {"second", 1, SQL_FN_TD_SECOND, "CAST(floor(extract(second FROM CAST({} AS time))) AS integer)"},
    {"week", 1, SQL_FN_TD_WEEK, "CAST(extract(week FROM CAST({} AS date)) AS integer)"},
    {"year", 1, SQL_FN_TD_YEAR, "CAST(extract(year FROM CAST({} AS date)) AS integer)"},
};

constexpr ScalarFunction kSystemFunctions[] = {
    {"database", 0, SQL_FN_SYS_DBNAME, "current_database()"},
    {"ifnull", 2, SQL_FN_SYS_IFNULL, "coalesce({}, {})"},
    {"user", 0, SQL_FN_SYS_USERNAME, "current_user"},
};

// An interval of TIMESTAMPADD and TIMESTAMPDIFF. It has months or seconds, and neither for a nanosecond.
struct TimeUnit {
  std::string_view name;
  SQLUINTEGER bit;
  int months;
  int seconds;
};

constexpr TimeUnit kTimeUnits[] = {
    {"sql_tsi_frac_second", SQL_FN_TSI_FRAC_SECOND, 0, 0},
    {"sql_tsi_second", SQL_FN_TSI_SECOND, 0, 1},
    {"sql_tsi_minute", SQL_FN_TSI_MINUTE, 0, 60},
    {"sql_tsi_hour", SQL_FN_TSI_HOUR, 0, 3600},
    {"sql_tsi_day", SQL_FN_TSI_DAY, 0, 86'400},
    {"sql_tsi_week", SQL_FN_TSI_WEEK, 0, 7 * 86'400},
    {"sql_tsi_month", SQL_FN_TSI_MONTH, 1, 0},
    {"sql_tsi_quarter", SQL_FN_TSI_QUARTER, 3, 0},
    {"sql_tsi_year", SQL_FN_TSI_YEAR, 12, 0},
};

struct ConvertType {
  std::string_view name;
  SQLUSMALLINT info_type;
  SQLUINTEGER bit;
  TypeId type;
};

// SQL_CHAR is text, because a char with no length would keep one character.
constexpr ConvertType kConvertTypes[] = {
    {"sql_bigint", SQL_CONVERT_BIGINT, SQL_CVT_BIGINT, TypeId::kBigint},
    {"sql_binary", SQL_CONVERT_BINARY, SQL_CVT_BINARY, TypeId::kBytea},
    {"sql_bit", SQL_CONVERT_BIT, SQL_CVT_BIT, TypeId::kBoolean},
    {"sql_char", SQL_CONVERT_CHAR, SQL_CVT_CHAR, TypeId::kText},
    {"sql_date", SQL_CONVERT_DATE, SQL_CVT_DATE, TypeId::kDate},
    {"sql_decimal", SQL_CONVERT_DECIMAL, SQL_CVT_DECIMAL, TypeId::kNumeric},
    {"sql_double", SQL_CONVERT_DOUBLE, SQL_CVT_DOUBLE, TypeId::kDouble},
    {"sql_float", SQL_CONVERT_FLOAT, SQL_CVT_FLOAT, TypeId::kDouble},
    {"sql_guid", SQL_CONVERT_GUID, SQL_CVT_GUID, TypeId::kUuid},
    {"sql_integer", SQL_CONVERT_INTEGER, SQL_CVT_INTEGER, TypeId::kInteger},
    {"sql_interval_day", SQL_CONVERT_INTERVAL_DAY_TIME, SQL_CVT_INTERVAL_DAY_TIME, TypeId::kInterval},
    {"sql_interval_day_to_hour", SQL_CONVERT_INTERVAL_DAY_TIME, SQL_CVT_INTERVAL_DAY_TIME, TypeId::kInterval},
    {"sql_interval_day_to_minute", SQL_CONVERT_INTERVAL_DAY_TIME, SQL_CVT_INTERVAL_DAY_TIME, TypeId::kInterval},
    {"sql_interval_day_to_second", SQL_CONVERT_INTERVAL_DAY_TIME, SQL_CVT_INTERVAL_DAY_TIME, TypeId::kInterval},
    {"sql_interval_hour", SQL_CONVERT_INTERVAL_DAY_TIME, SQL_CVT_INTERVAL_DAY_TIME, TypeId::kInterval},
    {"sql_interval_hour_to_minute", SQL_CONVERT_INTERVAL_DAY_TIME, SQL_CVT_INTERVAL_DAY_TIME, TypeId::kInterval},
    {"sql_interval_hour_to_second", SQL_CONVERT_INTERVAL_DAY_TIME, SQL_CVT_INTERVAL_DAY_TIME, TypeId::kInterval},
    {"sql_interval_minute", SQL_CONVERT_INTERVAL_DAY_TIME, SQL_CVT_INTERVAL_DAY_TIME, TypeId::kInterval},
    {"sql_interval_minute_to_second", SQL_CONVERT_INTERVAL_DAY_TIME, SQL_CVT_INTERVAL_DAY_TIME, TypeId::kInterval},
    {"sql_interval_second", SQL_CONVERT_INTERVAL_DAY_TIME, SQL_CVT_INTERVAL_DAY_TIME, TypeId::kInterval},
    {"sql_interval_month", SQL_CONVERT_INTERVAL_YEAR_MONTH, SQL_CVT_INTERVAL_YEAR_MONTH, TypeId::kInterval},
    {"sql_interval_year", SQL_CONVERT_INTERVAL_YEAR_MONTH, SQL_CVT_INTERVAL_YEAR_MONTH, TypeId::kInterval},
    {"sql_interval_year_to_month", SQL_CONVERT_INTERVAL_YEAR_MONTH, SQL_CVT_INTERVAL_YEAR_MONTH, TypeId::kInterval},
    {"sql_longvarbinary", SQL_CONVERT_LONGVARBINARY, SQL_CVT_LONGVARBINARY, TypeId::kBytea},
    {"sql_longvarchar", SQL_CONVERT_LONGVARCHAR, SQL_CVT_LONGVARCHAR, TypeId::kText},
    {"sql_numeric", SQL_CONVERT_NUMERIC, SQL_CVT_NUMERIC, TypeId::kNumeric},
    {"sql_real", SQL_CONVERT_REAL, SQL_CVT_REAL, TypeId::kReal},
    {"sql_smallint", SQL_CONVERT_SMALLINT, SQL_CVT_SMALLINT, TypeId::kSmallint},
    {"sql_time", SQL_CONVERT_TIME, SQL_CVT_TIME, TypeId::kTime},
    {"sql_timestamp", SQL_CONVERT_TIMESTAMP, SQL_CVT_TIMESTAMP, TypeId::kTimestamp},
    {"sql_tinyint", SQL_CONVERT_TINYINT, SQL_CVT_TINYINT, TypeId::kSmallint},
    {"sql_varbinary", SQL_CONVERT_VARBINARY, SQL_CVT_VARBINARY, TypeId::kBytea},
    {"sql_varchar", SQL_CONVERT_VARCHAR, SQL_CVT_VARCHAR, TypeId::kText},
    {"sql_wchar", SQL_CONVERT_WCHAR, SQL_CVT_WCHAR, TypeId::kText},
    {"sql_wlongvarchar", SQL_CONVERT_WLONGVARCHAR, SQL_CVT_WLONGVARCHAR, TypeId::kText},
    {"sql_wvarchar", SQL_CONVERT_WVARCHAR, SQL_CVT_WVARCHAR, TypeId::kText},
};

template <typename Entry, size_t size>
const Entry* entry_named(const Entry (&entries)[size], std::string_view name) {
  const Entry* found = std::find_if(entries, entries + size, [&](const Entry& entry) { return entry.name == name; });
  return found == entries + size ? nullptr : found;
}

template <typename Entry, size_t size>
SQLUINTEGER all_bits(const Entry (&entries)[size]) {
  SQLUINTEGER mask = 0;
  for (const Entry& entry : entries) mask |= entry.bit;
  return mask;
}

Error wrong_arity(std::string_view name, size_t count) {
  return {kBadSyntax, "{{fn {}}} does not take {} argument{}", name, count, count == 1 ? "" : "s"};
}

const TimeUnit& time_unit(std::string_view argument) {
  const TimeUnit* unit = entry_named(kTimeUnits, ascii_lower(trim_blanks(argument)));
  if (unit != nullptr) return *unit;
  throw Error(kBadSyntax,
              "the first argument of TIMESTAMPADD and TIMESTAMPDIFF must be an interval such as SQL_TSI_DAY");
}

std::string timestamp_add(const TimeUnit& unit, std::string_view count, std::string_view start) {
  const std::string step = unit.months > 0    ? fmt::format("INTERVAL '{} months'", unit.months)
                           : unit.seconds > 0 ? fmt::format("INTERVAL '{} seconds'", unit.seconds)
                                              : "INTERVAL '1 microsecond' / 1000";
  return fmt::format("(tenon.as_timestamp({}) + CAST({} AS float8) * {})", start, count, step);
}

// Whole intervals that have passed, as ODBC's example of years employed has it, and not boundaries crossed.
std::string timestamp_difference(const TimeUnit& unit, std::string_view start, std::string_view end) {
  if (unit.months > 0) {
    return fmt::format("(CAST(extract(year FROM {0}) * 12 + extract(month FROM {0}) AS bigint) / {1})",
                       fmt::format("age(tenon.as_timestamp({}), tenon.as_timestamp({}))", end, start), unit.months);
  }
  const std::string seconds =
      fmt::format("extract(epoch FROM tenon.as_timestamp({}) - tenon.as_timestamp({}))", end, start);
  // A bigint would hold only 292 years of nanoseconds.
  if (unit.seconds == 0) return fmt::format("trunc({} * 1000000000)", seconds);
  return fmt::format("(CAST(trunc({}) AS bigint) / {})", seconds, unit.seconds);
}

// The type may have a length, or a precision and scale, as in SQL_DECIMAL(9, 2).
std::string convert(std::string_view value, std::string_view argument) {
  const size_t modifiers = std::min(argument.find('('), argument.size());
  std::string name = ascii_lower(trim_blanks(argument.substr(0, modifiers)));
  if (name.starts_with("sql_type_")) name.replace(0, std::string_view("sql_type_").size(), "sql_");
  const ConvertType* target = entry_named(kConvertTypes, name);
  if (target == nullptr) throw not_implemented(fmt::format("{{fn CONVERT}} to \"{}\"", trim_blanks(argument)));
  if (target->type == TypeId::kInterval) {
    // A precision limits nothing in Tenon's interval.
    std::string fields = name.substr(std::string_view("sql_interval_").size());
    std::ranges::replace(fields, '_', ' ');
    return fmt::format("tenon.as_interval({}, '{}')", value, fields);
  }
  const Type type = target->type == TypeId::kText && modifiers < argument.size() ? TypeId::kVarchar : target->type;
  return fmt::format("CAST({} AS {}{})", value, type.internal_name(), argument.substr(modifiers));
}

bool converts(const ConvertType& source, const ConvertType& target) {
  if (target.type != TypeId::kInterval) return cast_context(source.type, target.type) != CastContext::kNever;
  return Type(source.type).is_number() || source.type == TypeId::kText || source.bit == target.bit;
}

}  // namespace

std::string translate_function(std::string_view name, std::span<const std::string> arguments) {
  if (std::any_of(arguments.begin(), arguments.end(), [](const std::string& a) { return trim_blanks(a).empty(); })) {
    throw Error(kBadSyntax, "an argument of {{fn {}}} is empty", name);
  }
  const std::string lower = ascii_lower(name);
  if (lower == "convert" || lower == "timestampadd" || lower == "timestampdiff") {
    if (arguments.size() != (lower == "convert" ? 2 : 3)) throw wrong_arity(name, arguments.size());
    if (lower == "convert") return convert(arguments[0], arguments[1]);
    return (lower == "timestampadd" ? timestamp_add : timestamp_difference)(time_unit(arguments[0]), arguments[1],
                                                                            arguments[2]);
  }

  bool known = false;
  using Family = std::span<const ScalarFunction>;
  for (const Family family :
       std::initializer_list<Family>{kStringFunctions, kNumericFunctions, kTimeFunctions, kSystemFunctions}) {
    for (const ScalarFunction& function : family) {
      known |= function.name == lower;
      if (function.name != lower || function.arity != arguments.size()) continue;
      fmt::dynamic_format_arg_store<fmt::format_context> values;
      for (const std::string& argument : arguments) values.push_back(std::cref(argument));
      return fmt::vformat(function.sql, values);
    }
  }
  if (known) throw wrong_arity(name, arguments.size());
  throw not_implemented(fmt::format("{{fn {}}}", name)).hint("Tenon's own functions are called without an escape.");
}

std::optional<SQLUINTEGER> function_mask(SQLUSMALLINT info_type) {
  switch (info_type) {
    case SQL_STRING_FUNCTIONS: return all_bits(kStringFunctions);
    case SQL_NUMERIC_FUNCTIONS: return all_bits(kNumericFunctions);
    case SQL_TIMEDATE_FUNCTIONS: return all_bits(kTimeFunctions) | SQL_FN_TD_TIMESTAMPADD | SQL_FN_TD_TIMESTAMPDIFF;
    case SQL_SYSTEM_FUNCTIONS: return all_bits(kSystemFunctions);
    case SQL_TIMEDATE_ADD_INTERVALS:
    case SQL_TIMEDATE_DIFF_INTERVALS: return all_bits(kTimeUnits);
    default: break;
  }
  for (const ConvertType& source : kConvertTypes) {
    if (source.info_type != info_type) continue;
    SQLUINTEGER mask = 0;
    for (const ConvertType& target : kConvertTypes) {
      if (converts(source, target)) mask |= target.bit;
    }
    return mask;
  }
  return std::nullopt;
}

}  // namespace tenon::odbc
