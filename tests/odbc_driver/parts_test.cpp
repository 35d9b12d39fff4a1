// The driver's parsers and conversions, with no engine.
#include <catch2/catch.hpp>

#include "odbc_driver/connect_options.h"
#include "odbc_driver/connection_string.h"
#include "odbc_driver/from_c.h"
#include "odbc_driver/sql_text.h"
#include "odbc_driver/sql_types.h"
#include "odbc_driver/to_c.h"
#include "vector/cast.h"

namespace tenon::odbc {
namespace {

using enum TypeId;

// What `work` returns, or the SQLSTATE that it throws.
template <typename Work>
std::string outcome(Work work) {
  try {
    return work();
  } catch (const Error& error) {
    return std::string(error.state().code());
  }
}

Vector column_of(Type type, std::string_view text) {
  Batch batch{{Vector::constant(cast(Value::text(text, kUnknown), type), 1)}, 1};
  simplify(batch);
  return batch.columns[0];
}

TEST_CASE("a connection string has bare and braced values", "[odbc]") {
  CHECK(parse_connection_string(" Driver = /é/x.so ;;PWD={a;}}=b} ; empty=") ==
        wire::NamedValues{{"Driver", "/é/x.so"}, {"PWD", "a;}=b"}, {"empty", ""}});
  for (const char* bad : {"a=1;PWD={secret", "a=1;PWD={x}secret", "a=1;secret", "a=1;=secret"}) {
    CHECK_THROWS_WITH(parse_connection_string(bad), "the connection string is malformed from byte 5");
  }
}

TEST_CASE("keys are sorted into the engine's, the session's and the unknown", "[odbc]") {
  Diagnostics diagnostics;
  const ConnectOptions options = resolve_options(
      parse_connection_string("Memory_Limit=1024mb;memory_limit=1MB;pushdown=off;WSID=x;PWD=secret"), diagnostics);
  CHECK(options.engine.settings == std::map<std::string, std::string>{{"memory_limit", "1GB"}});
  CHECK(options.session_settings == wire::NamedValues{{"pushdown", "off"}});
  REQUIRE(diagnostics.records().size() == 2);
  CHECK_THAT(diagnostics.records()[1].text, !Catch::Contains("secret"));

  const auto refusal = [&](const char* text) {
    return outcome([&] { return resolve_options(parse_connection_string(text), diagnostics).data_source; });
  };
  CHECK(refusal("memory_limt=1GB") == "08001");
  for (const char* keys : {"Port=1", "Server=a;Catalog=b", "Server=a;SSLMod=require", "Server=a;SSLMode=verify-ca"}) {
    CHECK(refusal(keys) == "08001");
  }
  CHECK(refusal("Server=a;SSLMode=yes") == "22023");
  CHECK(refusal("Server=a;Port=65536") == "22023");
  CHECK(refusal("Database=other") == "3D000");
  CHECK(refusal("TextSize=0") == "22023");
}

TEST_CASE("only a ? or ; outside strings and comments counts", "[odbc]") {
  const std::string inert = "'?;''{' \"?\" E'\\'?' $$?$$ $a$ $$? $a$ a$b /* ? /* ; */ ? */ -- ? '\n";
  const std::string text = inert + "LIMIT?; ; 'é', ? + x; -- the end";
  const std::vector<SqlPart> parts = split_sql(text, true);
  REQUIRE(parts.size() == 2);
  CHECK(parts[0].text == inert + "LIMIT $1 ");
  CHECK(parts[1].text == " 'é',  $1  + x");
  CHECK(parts[1].first_marker == 1);
  CHECK(parts[1].origin_of(parts[1].text.find('x'), text) == text.find('x') - 1);
}

TEST_CASE("an error's place is found through escapes, and their depth and growth are bounded", "[odbc]") {
  const std::string text = "SELECT {fn LENGTH(?)}, x";
  const SqlPart part = split_sql(text, true)[0];
  CHECK(part.origin_of(part.text.find("rtrim"), text) == text.find('{'));
  CHECK(part.origin_of(part.text.find('x'), text) == text.find('x'));
  const auto nested = [](std::string_view opening, int depth) {
    std::string sql = "1";
    for (int i = 0; i < depth; ++i) sql = fmt::format("{}{})}}", opening, sql);
    return outcome([&] { return std::to_string(split_sql(sql, true).size()); });
  };
  CHECK(nested("{fn ABS(", 200) == "1");
  CHECK(nested("{fn ABS(", 201) == "54001");
  CHECK(nested("{fn LOCATE(a, b, ", 50) == "54001");
}

TEST_CASE("UTF-16 keeps surrogate pairs and refuses half of one", "[odbc]") {
  std::string wide;
  to_utf16("aé東😀", wide);
  CHECK(wide == std::string(reinterpret_cast<const char*>(u"aé東😀"), 10));
  CHECK(from_utf16(wide) == "aé東😀");
  CHECK(outcome([&] { return from_utf16(wide.substr(0, 8)); }) == "22018");
}

TEST_CASE("a value converts to a C type of fixed size, or says what it loses", "[odbc]") {
  const auto [type, text, c_type, expected] = GENERATE(table<Type, std::string, int, std::string>({
      {kBoolean, "t", SQL_C_SLONG, "1"},
      {kSmallint, "-128", SQL_C_STINYINT, "-128"},
      {kSmallint, "256", SQL_C_UTINYINT, "22003"},
      {kInteger, "-1", SQL_C_ULONG, "22003"},
      {kInteger, "2", SQL_C_BIT, "22003"},
      {kInteger, "20240229", SQL_C_TYPE_DATE, "07006"},
      {kBigint, "-9223372036854775808", SQL_C_SBIGINT, "-9223372036854775808"},
      {Type::numeric(20, 0), "18446744073709551615", SQL_C_UBIGINT, "18446744073709551615"},
      {Type::numeric(4, 2), "-12.75", SQL_C_SSHORT, "-12 01S07"},
      {Type::numeric(4, 2), "12.00", SQL_C_USHORT, "12"},
      {Type::numeric(4, 2), "0.1", SQL_C_DOUBLE, "0.1"},
      {Type::numeric(9, 4), "-1.2399", SQL_C_NUMERIC, "-1.23 01S07"},
      {Type::numeric(38, 0), "1e37", SQL_C_NUMERIC, "22003"},
      {kReal, "1.5", SQL_C_FLOAT, "1.5"},
      {kDouble, "0.29", SQL_C_NUMERIC, "0.29"},
      {kDouble, "-2.5", SQL_C_SLONG, "-2 01S07"},
      {kDouble, "1e300", SQL_C_FLOAT, "22003"},
      {kDouble, "NaN", SQL_C_SBIGINT, "22003"},
      {kText, " -42 ", SQL_C_SLONG, "-42"},
      {kText, "12abc", SQL_C_SLONG, "22018"},
      {kText, "2024-02-29", SQL_C_TYPE_TIMESTAMP, "2024-02-29 00:00:00"},
      {kText, "no such day", SQL_C_TYPE_DATE, "22018"},
      {kBytea, "\\x01", SQL_C_SLONG, "07006"},
      {kDate, "0001-01-01", SQL_C_TYPE_DATE, "0001-01-01"},
      {kDate, "0001-01-01 BC", SQL_C_TYPE_DATE, "22008"},
      {kDate, "2024-02-29", SQL_C_TYPE_TIME, "07006"},
      {kTime, "23:59:58.5", SQL_C_TYPE_TIME, "23:59:58 01S07"},
      {kTimestamp, "1969-12-31 23:59:59.000123", SQL_C_TYPE_TIMESTAMP, "1969-12-31 23:59:59.000123"},
      {kTimestamp, "2024-02-29 13:14:15", SQL_C_TYPE_DATE, "2024-02-29 01S07"},
      {kText, "{d '2024-02-29'}", SQL_C_TYPE_DATE, "2024-02-29"},
      {kInterval, "14 months", SQL_C_INTERVAL_YEAR_TO_MONTH, "1 year 2 mons"},
      {kInterval, "14 months", SQL_C_INTERVAL_YEAR, "1 year 01S07"},
      {kInterval, "14 months", SQL_C_INTERVAL_DAY, "22018"},
      {kInterval, "1 day -1 hour", SQL_C_INTERVAL_DAY_TO_HOUR, "23:00:00"},
      {kInterval, "1.2345 seconds", SQL_C_INTERVAL_SECOND, "00:00:01.234 01S07"},
      {kInterval, "100 days", SQL_C_INTERVAL_DAY, "22015"},
      {kText, "4:05", SQL_C_INTERVAL_MINUTE_TO_SECOND, "00:04:05"},
      {kText, "INTERVAL -'2' DAY", SQL_C_INTERVAL_HOUR, "-48:00:00"},
      {kText, "1.5", SQL_C_INTERVAL_DAY, "22018"},
      {Type::numeric(4, 2), "2.50", SQL_C_INTERVAL_DAY, "2 days 01S07"},
      {kInteger, "2", SQL_C_INTERVAL_DAY_TO_HOUR, "07006"},
      {kDouble, "2", SQL_C_INTERVAL_DAY, "07006"},
      {kUuid, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", SQL_C_GUID, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
  }));
  CAPTURE(type.name(), text, c_type);
  const Vector column = column_of(type, text);
  const CType target{static_cast<SQLSMALLINT>(c_type), static_cast<SQLSMALLINT>(c_type == SQL_C_NUMERIC ? 38 : 3), 2};
  CHECK(outcome([&] {
          std::string bytes(c_type_size(target.code), '\0');
          const bool whole = to_fixed(column, 0, target, bytes.data());
          return from_c(bytes, target, SQL_VARCHAR).text + (whole ? "" : " 01S07");
        }) == expected);
}

TEST_CASE("a short text buffer may cost a fraction, but never whole digits", "[odbc]") {
  const auto as_text = [](Type type, std::string_view text, SQLLEN capacity) {
    return outcome([&] {
      std::string buffer(capacity, '#');
      const Vector column = column_of(type, text);
      const TextBuffer target{buffer.data(), capacity, 1};
      const bool whole = target.put(ByteConverter().convert(column, 0, target));
      return buffer.c_str() + std::string(whole ? "" : " 01004");
    });
  };
  CHECK(as_text(Type::numeric(6, 3), "123.432", 6) == "123.4 01004");
  CHECK(as_text(kInteger, "123456", 6) == "22003");
  CHECK(as_text(kDouble, "1.5e300", 5) == "22003");
  CHECK(as_text(kDate, "2024-02-29", 10) == "22003");
  CHECK(as_text(kTime, "01:02:03.5", 9) == "01:02:03 01004");
  CHECK(as_text(kText, "123456", 6) == "12345 01004");
  CHECK(as_text(kBoolean, "t", 2) == "1");
  CHECK(as_text(kBytea, "\\x00ff", 5) == "00ff");
  CHECK(as_text(kInterval, "36 hours", 20) == "36:00:00");
}

TEST_CASE("a parameter is checked against the type it was bound with", "[odbc]") {
  const auto sent_bytes = [](std::string_view bytes, SQLSMALLINT c_type, SQLSMALLINT sql_type) {
    return outcome([&] {
      const Converted converted = from_c(bytes, CType::of(c_type), sql_type);
      return converted.text + (converted.exact ? "" : " 01S07");
    });
  };
  const auto sent = [&](const auto& value, SQLSMALLINT c_type, SQLSMALLINT sql_type) {
    return sent_bytes({reinterpret_cast<const char*>(&value), sizeof(value)}, c_type, sql_type);
  };
  CHECK(sent(1e16, SQL_C_DOUBLE, SQL_BIGINT) == "10000000000000000");
  CHECK(sent(-2.5, SQL_C_DOUBLE, SQL_INTEGER) == "-2 01S07");
  CHECK(sent(32768, SQL_C_SLONG, SQL_SMALLINT) == "22003");
  CHECK(sent(2, SQL_C_SLONG, SQL_BIT) == "22003");
  CHECK(sent(0.5, SQL_C_DOUBLE, SQL_BIT) == "22001");
  CHECK(sent(0.1F, SQL_C_FLOAT, SQL_DOUBLE) == "0.10000000149011612");
  CHECK(sent(7, SQL_C_SLONG, SQL_TYPE_DATE) == "07006");
  CHECK(sent(7, SQL_C_SLONG, SQL_INTERVAL_MONTH) == "7 mons");
  CHECK(sent(7, SQL_C_BINARY, SQL_INTEGER) == "7");
  CHECK(sent(7, SQL_C_BINARY, SQL_BIGINT) == "22003");
  CHECK(sent(SQL_DATE_STRUCT{2023, 2, 29}, SQL_C_TYPE_DATE, SQL_TYPE_DATE) == "22007");
  CHECK_THAT(sent(SQL_TIME_STRUCT{1, 2, 3}, SQL_C_TYPE_TIME, SQL_TYPE_TIMESTAMP),
             Catch::Matches("20..-..-.. 01:02:03"));
  CHECK(sent(SQL_TIMESTAMP_STRUCT{2024, 2, 29}, SQL_C_TYPE_TIMESTAMP, SQL_TYPE_DATE) == "2024-02-29");
  CHECK(sent(SQL_TIMESTAMP_STRUCT{2024, 2, 29, 1}, SQL_C_TYPE_TIMESTAMP, SQL_TYPE_DATE) == "22008");
  CHECK(sent(SQL_TIMESTAMP_STRUCT{2024, 2, 29, 0, 0, 10}, SQL_C_TYPE_TIMESTAMP, SQL_TYPE_TIME) == "00:00:10");
  CHECK(sent(SQLGUID{1, 2, 3, {4, 5, 6, 7, 8, 9, 10, 11}}, SQL_C_GUID, SQL_GUID) ==
        "00000001-0002-0003-0405-060708090a0b");

  SQL_INTERVAL_STRUCT hours{SQL_IS_HOUR, SQL_FALSE};
  hours.intval.day_second = {0, 36, 0, 0, 0};
  CHECK(sent(hours, SQL_C_INTERVAL_HOUR, SQL_INTERVAL_DAY_TO_HOUR) == "36:00:00");
  CHECK(sent(hours, SQL_C_INTERVAL_HOUR, SQL_NUMERIC) == "36");
  CHECK(sent(hours, SQL_C_INTERVAL_HOUR, SQL_INTERVAL_DAY) == "22015");
  CHECK(sent(hours, SQL_C_INTERVAL_HOUR, SQL_INTERVAL_MONTH) == "07006");
  CHECK(sent(hours, SQL_C_INTERVAL_DAY_TO_HOUR, SQL_VARCHAR) == "22015");

  for (const auto& [text, sql_type, wanted] : std::vector<std::tuple<std::string, SQLSMALLINT, std::string>>{
           {" 12.0 ", SQL_INTEGER, "12"},
           {"12.5", SQL_INTEGER, "22001"},
           {"40000", SQL_SMALLINT, "22001"},
           {"twelve", SQL_DOUBLE, "22018"},
           {"1e999", SQL_DOUBLE, "22003"},
           {"2", SQL_BIT, "22003"},
           {"00fF1", SQL_VARBINARY, "\\x00fF"},
           {"0g", SQL_VARBINARY, "22018"},
           {"{ts '2024-02-29 00:00:00'}", SQL_TYPE_DATE, "2024-02-29 00:00:00"},
           {"2024-02-29 01:00:00", SQL_TYPE_DATE, "22008"},
           {"2023-02-29", SQL_TYPE_TIMESTAMP, "22018"},
           {"1 02", SQL_INTERVAL_DAY_TO_HOUR, "1 day 02:00:00"},
           {"xyz", SQL_GUID, "22018"}}) {
    CAPTURE(text);
    CHECK(sent_bytes(text, SQL_C_CHAR, sql_type) == wanted);
  }
}

}  // namespace
}  // namespace tenon::odbc
