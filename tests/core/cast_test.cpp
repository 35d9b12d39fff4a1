#include "vector/cast.h"

#include <catch2/catch.hpp>
#include <chrono>

#include "core/error.h"
#include "types/numbers/scaled.h"
#include "types/times/datetime.h"

namespace tenon {
namespace {

using enum TypeId;

// A literal cast to each type in turn, then printed; or the SQLSTATE.
std::string casted(std::string_view literal, std::initializer_list<Type> types, const CastOptions& options = {}) {
  try {
    Value value = Value::text(literal, kUnknown);
    for (const Type& type : types) value = cast(value, type, options);
    return to_text(value, options.zone);
  } catch (const Error& error) {
    return std::string(error.state().code());
  }
}

TEST_CASE("numbers round and overflow as in PostgreSQL", "[cast]") {
  CHECK(casted(" +42 ", {kSmallint}) == "42");
  CHECK(casted("32768", {kSmallint}) == "22003");
  CHECK(casted("1.5", {kInteger}) == "22P02");
  CHECK(casted("-9223372036854775808", {kBigint, Type::numeric(38, 19)}) == "-9223372036854775808.0000000000000000000");
  CHECK(casted("2147483648", {kBigint, kInteger}) == "22003");
  CHECK(casted("-2.5", {Type::numeric(2, 1), kInteger}) == "-3");
  CHECK(casted("2.5", {kDouble, kInteger}) == "2");
  CHECK(casted("9223372036854775807", {kDouble, kBigint}) == "22003");
  CHECK(casted("9.995", {Type::numeric(3, 2)}) == "22003");
  CHECK(casted("-5e-3", {Type::numeric(3, 2)}) == "-0.01");
  CHECK(casted("100", {kInteger, Type::numeric(4, 2)}) == "22003");
  CHECK(casted("0.1", {kReal, Type::numeric(20, 12)}) == "0.100000000000");
  CHECK(casted("0.1", {Type::numeric(38, 30), kDouble}) == "0.1");
  CHECK(casted("NaN", {Type::numeric(9, 2)}) == "0A000");
  CHECK(casted("1e400", {kDouble}) == "22003");
  CHECK(casted("1e-60", {kDouble, kReal}) == "22003");
}

TEST_CASE("floats print in their shortest form", "[cast]") {
  CHECK(casted("0.0001", {kDouble}) == "0.0001");
  CHECK(casted("0.00001", {kDouble}) == "1e-05");
  CHECK(casted("1e14", {kDouble}) == "100000000000000");
  CHECK(casted("1e15", {kDouble}) == "1e+15");
  CHECK(casted("1234567", {kReal}) == "1.234567e+06");
  CHECK(casted("0.1", {kReal, kDouble}) == "0.10000000149011612");
  CHECK(casted("-inf", {kDouble}) == "-Infinity");
}

TEST_CASE("a NULL row never fails a cast", "[cast]") {
  Vector numbers(kBigint, 2);
  numbers.mutable_data<int64_t>()[0] = 7;
  numbers.mutable_data<int64_t>()[1] = INT64_MAX;
  numbers.mutable_nulls()[1] = 1;
  const Vector small = cast(numbers, kSmallint);
  CHECK(small.data<int16_t>()[0] == 7);
  CHECK(small.is_null(1));
}

TEST_CASE("strings are cut, padded and refused by their length in characters", "[cast]") {
  CHECK(casted("größer", {Type::sized(kVarchar, 3)}) == "grö");
  CHECK(casted("größer", {Type::sized(kVarchar, 3)}, {.is_explicit = false}) == "22001");
  CHECK(casted("ab    ", {Type::sized(kVarchar, 3)}, {.is_explicit = false}) == "ab ");
  CHECK(casted("é", {Type::sized(kChar, 3)}) == "é  ");
  CHECK(casted("é", {Type::sized(kChar, 3), kText}) == "é");
  CHECK(casted("yes", {kBoolean}) == "t");
  CHECK(casted("of", {kBoolean, kText}) == "false");
  CHECK(casted("a\\\\\\001", {kBytea}) == "\\x615c01");
  CHECK(casted("\\x6", {kBytea}) == "22023");
  CHECK(casted("{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", {kUuid}) == "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11");
}

TEST_CASE("dates and times read PostgreSQL's spellings", "[cast]") {
  for (const char* text : {"1999-01-08", "1/8/1999", "19990108", "January 8, 1999", "08-Jan-99", "1999-Jan-08"}) {
    CHECK(casted(text, {kDate}) == "1999-01-08");
  }
  CHECK(casted("0044-03-15 BC", {kDate, kTimestamp}) == "0044-03-15 00:00:00 BC");
  CHECK(casted("2023-02-29", {kDate}) == "22008");
  CHECK(casted("soon", {kDate}) == "22007");
  CHECK(casted("infinity", {kDate}) == "infinity");
  CHECK(casted("1969-12-31T23:59:59.5+02", {kTimestamp}) == "1969-12-31 23:59:59.5");
  CHECK(casted("1969-12-31 23:59:59.5", {kTimestamp, kDate}) == "1969-12-31");
  CHECK(casted("12:30 AM", {kTime}) == "00:30:00");
  CHECK(casted("24:00:01", {kTime}) == "22008");
  CHECK(casted("2020-01-01", {kDate, kInteger}) == "42846");
}

TEST_CASE("a skipped or repeated wall-clock time resolves as in PostgreSQL", "[cast]") {
  const CastOptions new_york{TimeZone::named("america/new_york")};
  CHECK(new_york.zone.name() == "America/New_York");
  CHECK(casted("2018-03-11 02:30", {kTimestampTz}, new_york) == "2018-03-11 03:30:00-04");
  CHECK(casted("2018-11-04 01:30", {kTimestampTz}, new_york) == "2018-11-04 01:30:00-05");
  CHECK(casted("2020-06-01 12:00 Europe/Berlin", {kTimestampTz}) == "2020-06-01 10:00:00+00");
  CHECK(casted("2020-06-01 12:00Z", {kTimestampTz}, {TimeZone::named("5.5")}) == "2020-06-01 17:30:00+05:30");
  CHECK(TimeZone::named("UTC+3").to_local(0) == -3 * kMicrosPerHour);
  CHECK_THROWS_AS(TimeZone::named("Mars/Olympus"), Error);
}

TEST_CASE("intervals spread fractions downwards and print their signs", "[cast]") {
  CHECK(casted("1.5 months", {kInterval}) == "1 mon 15 days");
  CHECK(casted("1-2 3 4:05:06 ago", {kInterval}) == "-1 years -2 mons -3 days -04:05:06");
  CHECK(casted("-1 day 2 hours", {kInterval}) == "-1 days +02:00:00");
  CHECK(casted("P1Y2M3DT4M", {kInterval}) == "1 year 2 mons 3 days 00:04:00");
  CHECK(casted("0", {kInterval}) == "00:00:00");
  CHECK(casted("1 day 1 day", {kInterval}) == "22007");
  CHECK(casted("3000000000 days", {kInterval}) == "22015");
}

TEST_CASE("casts have PostgreSQL's contexts", "[cast]") {
  CHECK(cast_context(kBigint, kReal) == CastContext::kImplicit);
  CHECK(cast_context(kDouble, kNumeric) == CastContext::kAssignment);
  CHECK(cast_context(kDate, kText) == CastContext::kAssignment);
  CHECK(cast_context(kText, kDate) == CastContext::kExplicit);
  CHECK(cast_context(kBigint, kBoolean) == CastContext::kNever);
  CHECK(cast_context(kDate, kTime) == CastContext::kNever);
}

TEST_CASE("the calendar agrees with the standard library's", "[datetime]") {
  for (int64_t days = -1'000'000; days < 200'000; days += 13) {
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
    const CivilDate expected{int(date.year()), static_cast<int>(unsigned(date.month())),
                             static_cast<int>(unsigned(date.day()))};
    if (civil_from_days(days) != expected || days_from_civil(expected) != days) FAIL("day " << days);
  }
  CHECK(add_interval(days_from_civil({2024, 1, 31}) * kMicrosPerDay, {1, 0, 0}) ==
        days_from_civil({2024, 2, 29}) * kMicrosPerDay);
}

TEST_CASE("A NUMERIC is rounded away from zero, and a literal has the scale that is written", "[decimal]") {
  CHECK((rescale(-25, 1, 0) == -3));
  CHECK(parse_exact_numeric("-1.50")->type() == Type::numeric(3, 2));
  CHECK(to_text(*parse_exact_numeric("2e3")) == "2000");
  CHECK_FALSE(parse_exact_numeric("1e38"));
}

}  // namespace
}  // namespace tenon
