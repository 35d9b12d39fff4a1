// The driver's parsers and conversions, with no engine.
#include <catch2/catch.hpp>

#include "core/cast.h"
#include "odbc_driver/connect_options.h"
#include "odbc_driver/connection_string.h"
#include "odbc_driver/from_c.h"
#include "odbc_driver/sql_text.h"
#include "odbc_driver/sql_types.h"
#include "odbc_driver/to_c.h"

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
  simplify(batch, TimeZone::named("Asia/Tokyo"));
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
  CHECK(refusal("Server=elsewhere") == "HYC00");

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
  CHECK(outcome([] { return split_sql("SELECT {fn now()}", true)[0].text; }) == "HYC00");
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
      {kTimestampTz, "2024-02-29 20:00:00+00", SQL_C_TYPE_TIMESTAMP, "2024-03-01 05:00:00"},
      {kUuid, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", SQL_C_GUID, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
  }));
  CAPTURE(type.name(), text, c_type);
  const Vector column = column_of(type, text);
  const CType target{static_cast<SQLSMALLINT>(c_type), 38, 2};
  CHECK(outcome([&] {
          std::string bytes(c_type_size(target.code), '\0');
          const bool whole = to_fixed(column, 0, target, bytes.data());
          return from_c(bytes, target.code, target.scale, kUnknown) + (whole ? "" : " 01S07");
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
  const auto sent = [](const auto& value, SQLSMALLINT c_type, Type type) {
    return outcome([&] { return from_c({reinterpret_cast<const char*>(&value), sizeof(value)}, c_type, 0, type); });
  };
  CHECK(sent(1e16, SQL_C_DOUBLE, kBigint) == "10000000000000000");
  CHECK(sent(0.1F, SQL_C_FLOAT, kDouble) == "0.10000000149011612");
  CHECK(sent(7, SQL_C_SLONG, kDate) == "07006");
  CHECK(sent(SQL_DATE_STRUCT{2023, 2, 29}, SQL_C_TYPE_DATE, kDate) == "22007");
  CHECK(sent(SQL_TIMESTAMP_STRUCT{2024, 2, 29}, SQL_C_TYPE_TIMESTAMP, kDate) == "2024-02-29");
  CHECK(sent(SQL_TIMESTAMP_STRUCT{2024, 2, 29, 1}, SQL_C_TYPE_TIMESTAMP, kDate) == "22008");
  CHECK(sent(SQL_TIMESTAMP_STRUCT{2024, 2, 29, 0, 0, 10}, SQL_C_TYPE_TIMESTAMP, kTime) == "00:00:10");
  CHECK(sent(SQLGUID{1, 2, 3, {4, 5, 6, 7, 8, 9, 10, 11}}, SQL_C_GUID, kUuid) ==
        "00000001-0002-0003-0405-060708090a0b");
}

}  // namespace
}  // namespace tenon::odbc
