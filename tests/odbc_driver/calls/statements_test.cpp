// Binding, parameters, descriptors, conversions, and a statement's life.
#include <thread>

#include "tests/odbc_driver/calls/harness.h"

namespace tenon::calls {
namespace {

constexpr const char* kEndless = "SELECT count(*) FROM n a, n b, n c, n d WHERE (a.i * b.i + c.i * d.i) % 7 = 3";

TEST_CASE("column-wise rowsets straddle the engine's batches", "[odbc]") {
  constexpr size_t kSize = 700;
  const Database database;
  const Query query(database, "SELECT i, CASE WHEN i % 3 > 0 THEN i * 0.5 END, 'n' || i FROM n ORDER BY i");
  std::array<int64_t, kSize> keys{};
  std::array<double, kSize> halves{};
  std::array<SQLLEN, kSize> indicators{};
  std::array<std::array<char, 9>, kSize> names{};
  std::array<SQLUSMALLINT, kSize> statuses{};
  SQLULEN count = 0;
  query.set(SQL_ATTR_ROW_ARRAY_SIZE, kSize);
  query.set(SQL_ATTR_ROWS_FETCHED_PTR, &count);
  query.set(SQL_ATTR_ROW_STATUS_PTR, statuses.data());
  query.call(SQLBindCol, 1, SQL_C_SBIGINT, keys.data(), 0, nullptr);
  query.call(SQLBindCol, 2, SQL_C_DOUBLE, halves.data(), 0, indicators.data());
  query.call(SQLBindCol, 3, SQL_C_CHAR, names.data(), 9, nullptr);
  int64_t i = 0;
  int right = 0;
  while (query.fetch() == "ok") {
    for (size_t row = 0; row < count; ++row) {
      ++i;
      const bool half_is_right = i % 3 > 0 ? halves[row] * 2 == i && indicators[row] == 8 : indicators[row] == -1;
      right += keys[row] == i && half_is_right && names[row].data() == fmt::format("n{}", i);
    }
  }
  CHECK(i == kNumbers);
  CHECK(right == kNumbers);
  CHECK(statuses[kNumbers % kSize - 1] == SQL_ROW_SUCCESS);
  CHECK(statuses[kNumbers % kSize] == SQL_ROW_NOROW);
}

TEST_CASE("in a row-wise rowset with an offset, a bad value marks only its row", "[odbc]") {
  struct Line {
    int8_t small;
    std::array<char, 3> text;
    int64_t key;
    SQLLEN text_length;
  };
  const Database database;
  const Query query(database, "SELECT i, i, 'x' || i FROM n WHERE i IN (5, 50, 500) ORDER BY i");
  std::array<Line, 4> lines{};
  std::array<SQLUSMALLINT, 3> statuses{};
  SQLLEN offset = sizeof(Line);
  query.set(SQL_ATTR_ROW_ARRAY_SIZE, 3);
  query.set(SQL_ATTR_ROW_BIND_TYPE, sizeof(Line));
  query.set(SQL_ATTR_ROW_BIND_OFFSET_PTR, &offset);
  query.set(SQL_ATTR_ROW_STATUS_PTR, statuses.data());
  query.call(SQLBindCol, 1, SQL_C_STINYINT, &lines[0].small, 0, nullptr);
  query.call(SQLBindCol, 2, SQL_C_SBIGINT, &lines[0].key, 0, nullptr);
  query.call(SQLBindCol, 3, SQL_C_CHAR, &lines[0].text, 3, &lines[0].text_length);
  CHECK_THAT(query.fetch(), Catch::StartsWith("warning"));
  CHECK(statuses == std::array<SQLUSMALLINT, 3>{SQL_ROW_SUCCESS, SQL_ROW_SUCCESS_WITH_INFO, SQL_ROW_ERROR});
  CHECK(std::array{lines[0].key, lines[1].key, lines[2].key} == std::array<int64_t, 3>{0, 5, 50});
  CHECK(lines[2].small == 50);
  CHECK(lines[2].text.data() == std::string("x5"));
  CHECK(lines[2].text_length == 3);
}

TEST_CASE("bound numerics and dates are right at their edges", "[odbc]") {
  const Database database;
  const Query query(database);
  std::array<char, 22> text{};
  SQLLEN length = 0;
  const auto printed = [&](const std::string& value, SQLLEN capacity) {
    query.call(SQLBindCol, 1, SQL_C_CHAR, text.data(), capacity, &length);
    REQUIRE(query.run("SELECT " + value) == "ok");
    const std::string fetched = query.fetch();
    return fetched == "22003" ? fetched : fmt::format("{} {} {}", fetched, text.data(), length);
  };
  for (const std::string value :
       {"0.00", "-0.05", "10.00", "99.99", "-0.999999999999999999", "999999999999999999", "0"}) {
    const size_t scale = value.find('.') == std::string::npos ? 0 : value.size() - value.find('.') - 1;
    CHECK(printed(fmt::format("CAST('{}' AS numeric(18, {}))", value, scale), value.size() + 1) ==
          fmt::format("ok {} {}", value, value.size()));
  }
  CHECK(printed("-12.34", 6) == "warning 01004 -12.3 6");
  CHECK(printed("-12.34", 3) == "22003");

  SQL_DATE_STRUCT date{};
  query.call(SQLBindCol, 1, SQL_C_TYPE_DATE, &date, 0, nullptr);
  for (const std::string day : {"0001-01-01", "1900-03-01", "1969-12-31", "2000-02-29", "9999-12-31", "10000-01-01"}) {
    REQUIRE(query.run("SELECT DATE '" + day + "'") == "ok");
    CHECK(query.fetch() == "ok");
    CHECK(fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day) == day);
  }
  REQUIRE(query.run("SELECT DATE '0001-12-31 BC'") == "ok");
  CHECK(query.fetch() == "22008");
}

TEST_CASE("SQLGetData gives pieces, with the length that remained", "[odbc]") {
  const Database database;
  const Query query(database, "SELECT 'abcde', 'a😀', CAST(NULL AS integer)");
  REQUIRE(query.fetch() == "ok");
  std::array<char, 6> buffer{};
  SQLLEN length = 0;
  const auto piece = [&](int column, int c_type, SQLLEN capacity) {
    const std::string got = query.call(SQLGetData, column, c_type, buffer.data(), capacity, &length);
    return fmt::format("{} {} {}", got, length, buffer.data());
  };
  CHECK(piece(1, SQL_C_CHAR, 0) == "warning 01004 5 ");
  CHECK(piece(1, SQL_C_CHAR, 4) == "warning 01004 5 abc");
  CHECK(piece(1, SQL_C_CHAR, 3) == "ok 2 de");
  CHECK(piece(1, SQL_C_CHAR, 3) == "no data 2 de");
  CHECK(piece(2, SQL_C_WCHAR, 6) == "warning 01004 6 a");
  CHECK(piece(2, SQL_C_WCHAR, 6) == "ok 2 ");
  CHECK(buffer[1] == '\xde');
  CHECK(query.call(SQLGetData, 3, SQL_C_SLONG, buffer.data(), 4, nullptr) == "22002");
  CHECK(query.call(SQLGetData, 4, SQL_C_SLONG, buffer.data(), 4, &length) == "07009");
}

TEST_CASE("a prepared statement is described without running, and reads its buffers at each run", "[odbc]") {
  const Database database;
  const Query query(database);
  std::string text = "SELECT 12 / i * ? AS ratio FROM n WHERE i = ?";
  REQUIRE(query.call(SQLPrepare, narrow(text), SQL_NTS) == "ok");
  SQLSMALLINT type = 0;
  CHECK(query.call(SQLDescribeParam, 2, &type, nullptr, nullptr, nullptr) == "ok");
  CHECK(type == SQL_BIGINT);
  CHECK(query.call(SQLExecute) == "07002");

  double factor = 0.5;
  int32_t key = 0;
  query.call(SQLBindParameter, 1, SQL_PARAM_INPUT, SQL_C_DOUBLE, SQL_DOUBLE, 0, 0, &factor, 0, nullptr);
  query.call(SQLBindParameter, 2, SQL_PARAM_INPUT, SQL_C_SLONG, SQL_INTEGER, 0, 0, &key, 0, nullptr);
  for (const auto& [given, answer] : {std::pair{4, "1.5"}, std::pair{1, "6"}}) {
    key = given;
    REQUIRE(query.call(SQLExecute) == "ok");
    CHECK(query.next() == answer);
    CHECK(query.call(SQLCloseCursor) == "ok");
  }

  text = "SELECT CAST(1 / (i - i) AS numeric(12,3)) AS ratio FROM n";
  REQUIRE(query.call(SQLPrepare, narrow(text), SQL_NTS) == "ok");
  SQLULEN size = 0;
  SQLSMALLINT digits = 0;
  CHECK(query.call(SQLDescribeCol, 1, narrow(text), 20, nullptr, &type, &size, &digits, nullptr) == "ok");
  CHECK(fmt::format("{} {} {} {}", text.c_str(), type, size, digits) == "ratio 2 12 3");
}

TEST_CASE("a parameter must fit the size and scale that it is bound with", "[odbc]") {
  const Database database;
  const Query query(database);
  const auto sent = [&](SQLSMALLINT c_type, const void* value, SQLSMALLINT sql_type, SQLULEN size, SQLSMALLINT scale) {
    query.call(SQLBindParameter, 1, SQL_PARAM_INPUT, c_type, sql_type, size, scale, const_cast<void*>(value), 0,
               nullptr);
    const std::string ran = query.run("SELECT ?");
    return ran == "ok" ? query.next() : ran.starts_with("warning") ? query.next() + " " + ran : ran;
  };
  CHECK(sent(SQL_C_WCHAR, u"aéc", SQL_VARCHAR, 3, 0) == "aéc");
  CHECK(sent(SQL_C_CHAR, "abcd", SQL_VARCHAR, 3, 0) == "22001");
  CHECK(sent(SQL_C_CHAR, "abcd", SQL_VARCHAR, 0, 0) == "abcd");
  CHECK(sent(SQL_C_WCHAR, u"abcd", SQL_WCHAR, 3, 0) == "22001");
  CHECK(sent(SQL_C_CHAR, "0102", SQL_VARBINARY, 2, 0) == "0102");
  CHECK(sent(SQL_C_CHAR, "010203", SQL_VARBINARY, 2, 0) == "22001");
  CHECK(sent(SQL_C_CHAR, "-12.50", SQL_DECIMAL, 3, 1) == "-12.50");
  CHECK(sent(SQL_C_CHAR, "12.55", SQL_DECIMAL, 3, 1) == "22001");
  CHECK(sent(SQL_C_CHAR, "123", SQL_DECIMAL, 3, 1) == "22001");
  CHECK(sent(SQL_C_CHAR, "1.5", SQL_DECIMAL, 3, 0) == "1.5");
  CHECK(sent(SQL_C_CHAR, "1000", SQL_DECIMAL, 3, 0) == "22001");
  const double number = -12.59;
  CHECK(sent(SQL_C_DOUBLE, &number, SQL_NUMERIC, 4, 2) == "-12.59");
  CHECK(sent(SQL_C_DOUBLE, &number, SQL_NUMERIC, 3, 1) == "-12.5 warning 01S07");
  CHECK(sent(SQL_C_DOUBLE, &number, SQL_NUMERIC, 3, 2) == "22003");
  CHECK(sent(SQL_C_DOUBLE, &number, SQL_VARCHAR, 5, 0) == "22001");
  const SQL_DATE_STRUCT date{2024, 2, 29};
  CHECK(sent(SQL_C_TYPE_DATE, &date, SQL_CHAR, 9, 0) == "22001");

  // The sizes that SQLDescribeParam gives for types without a limit.
  CHECK(sent(SQL_C_CHAR, "12.55", SQL_NUMERIC, 38, 0) == "12.55");
  const std::string longer(4001, 'x');
  query.call(SQLBindParameter, 1, SQL_PARAM_INPUT, SQL_C_CHAR, SQL_VARCHAR, 4000, 0, narrow(longer), 0, nullptr);
  CHECK(query.select("length(?)") == "4001");
}

TEST_CASE("a result's column names the table or view that it comes from", "[odbc]") {
  const Database database;
  const Query query(database, "CREATE TEMP VIEW v AS SELECT i AS j, -i AS k FROM n");
  const auto origins = [&](SQLUSMALLINT count) {
    Lines lines(count);
    for (SQLUSMALLINT column = 1; column <= count; ++column) {
      for (const int field : {SQL_DESC_CATALOG_NAME, SQL_DESC_SCHEMA_NAME, SQL_DESC_TABLE_NAME,
                              SQL_DESC_BASE_TABLE_NAME, SQL_DESC_BASE_COLUMN_NAME}) {
        const std::string name(40, '\0');
        REQUIRE(query.call(SQLColAttribute, column, field, narrow(name), 40, nullptr, nullptr) == "ok");
        lines[column - 1] += fmt::format("{}|", name.c_str());
      }
    }
    return lines;
  };
  const std::string text = "SELECT a.x AS y, j, k, j + 1 AS next FROM (SELECT * FROM n b (x)) a JOIN v ON x = j";
  const Lines expected{"tenon|pg_temp|n|n|i|", "tenon|pg_temp|v|v|j|", "tenon|pg_temp|v|v|k|", "||||next|"};
  REQUIRE(query.call(SQLPrepare, narrow(text), SQL_NTS) == "ok");
  CHECK(origins(4) == expected);
  REQUIRE(query.run(text) == "ok");
  CHECK(origins(4) == expected);
  REQUIRE(query.run("SELECT DISTINCT i, count(*) FROM n GROUP BY i") == "ok");
  CHECK(origins(2) == Lines{"tenon|pg_temp|n|n|i|", "||||count|"});
  REQUIRE(query.run("SELECT i FROM n UNION ALL SELECT j FROM v") == "ok");
  CHECK(origins(1) == Lines{"||||i|"});
  REQUIRE(query.run("WITH w AS MATERIALIZED (TABLE n) SELECT i FROM w") == "ok");
  CHECK(origins(1) == Lines{"||||i|"});
  REQUIRE(query.run("SELECT i FROM n GROUP BY ROLLUP (i)") == "ok");
  CHECK(origins(1) == Lines{"||||i|"});
}

TEST_CASE("each set of a parameter array has its result, and a value can come in pieces", "[odbc]") {
  const Database database;
  const Query query(database);
  std::array<std::array<char, 4>, 3> texts{{{"ab"}, {"-"}, {"-"}}};
  std::array<SQLLEN, 3> lengths{SQL_NTS, SQL_NULL_DATA, SQL_DATA_AT_EXEC};
  query.set(SQL_ATTR_PARAMSET_SIZE, 3);
  query.call(SQLBindParameter, 1, SQL_PARAM_INPUT, SQL_C_CHAR, SQL_VARCHAR, 4, 0, texts.data(), 4, lengths.data());
  REQUIRE(query.run("SELECT ? || '!'") == "need data");
  SQLPOINTER token = nullptr;
  REQUIRE(query.call(SQLParamData, &token) == "need data");
  CHECK(token == &texts[2]);
  query.call(SQLPutData, texts[0].data(), 1);
  query.call(SQLPutData, texts[0].data(), 2);
  REQUIRE(query.call(SQLParamData, &token) == "ok");
  for (const std::string answer : {"ab!", "NULL", "aab!"}) {
    CHECK(query.next() == answer);
    CHECK(query.call(SQLMoreResults) == (answer == "aab!" ? "no data" : "ok"));
  }
}

TEST_CASE("open results take turns on one connection", "[odbc]") {
  const Database database;
  const Query up(database, "SELECT i FROM n ORDER BY i");
  const Query down(database, "SELECT i FROM n ORDER BY i DESC");
  int right = 0;
  for (int i = 1; i <= kNumbers; ++i) {
    right += up.next() == std::to_string(i) && down.next() == std::to_string(kNumbers + 1 - i);
    if (i % 3000 == 0) CHECK(Query(database, "SELECT a.i * 0 FROM n a, n b").next() == "0");
  }
  CHECK(right == kNumbers);
  CHECK(up.next() == "no data");
  CHECK(down.next() == "no data");
}

TEST_CASE("a late error is never taken for the end", "[odbc]") {
  const Database database;
  const Query query(database);
  std::string last = query.run("SELECT 1 / (9999 - i) FROM n");
  while (last == "ok") last = query.fetch();
  CHECK(last == "22012");
  CHECK(query.fetch() != "no data");
  REQUIRE(query.run("SELECT 1") == "ok");
  CHECK(query.next() == "1");
}

TEST_CASE("SQLCancel and the query timeout each stop a statement, with their own state", "[odbc]") {
  const Database database;
  const Query query(database);
  {
    const std::jthread canceller([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(50)))
        SQLCancel(query.handle);
    });
    std::string text = kEndless;
    CHECK(SQLExecDirect(query.handle, narrow(text), SQL_NTS) == SQL_ERROR);
  }
  query.set(SQL_ATTR_QUERY_TIMEOUT, 1);
  CHECK(query.run(kEndless) == "HYT00");
  query.set(SQL_ATTR_QUERY_TIMEOUT, SQLULEN{0});
  REQUIRE(query.run("SELECT 1") == "ok");
  CHECK(query.next() == "1");
}

TEST_CASE("a row limit holds, and what the driver lacks is refused or substituted aloud", "[odbc]") {
  const Database database;
  const Query query(database);
  CHECK(query.set(SQL_ATTR_CURSOR_TYPE, SQL_CURSOR_DYNAMIC) == "warning 01S02");
  CHECK(query.set(SQL_ATTR_CURSOR_TYPE, SQLULEN{SQL_CURSOR_FORWARD_ONLY}) == "ok");
  CHECK(query.set(SQL_ATTR_USE_BOOKMARKS, SQL_UB_VARIABLE) == "HYC00");
  query.set(SQL_ATTR_MAX_ROWS, 1);
  REQUIRE(query.run("SELECT i FROM n ORDER BY i") == "ok");
  CHECK(query.call(SQLFetchScroll, SQL_FETCH_LAST, 0) == "HY106");
  CHECK(query.next() == "1");
  CHECK(query.next() == "no data");
}

TEST_CASE("an allocated descriptor binds a SQL_C_NUMERIC with its own scale", "[odbc]") {
  const Database database;
  const Query query(database, "SELECT i * -1.5 FROM n ORDER BY i");
  SQLHDESC descriptor = nullptr;
  SQL_NUMERIC_STRUCT number{};
  REQUIRE(SQLAllocHandle(SQL_HANDLE_DESC, database.handle, &descriptor) == SQL_SUCCESS);
  REQUIRE(SQLSetDescRec(descriptor, 1, SQL_C_NUMERIC, 0, 0, 10, 2, &number, nullptr, nullptr) == SQL_SUCCESS);
  REQUIRE(query.set(SQL_ATTR_APP_ROW_DESC, descriptor) == "ok");
  REQUIRE(query.fetch() == "ok");
  REQUIRE(SQLFreeHandle(SQL_HANDLE_DESC, descriptor) == SQL_SUCCESS);
  CHECK(query.next() == "-3.0");
  CHECK(std::array<int, 3>{number.sign, number.scale, number.val[0]} == std::array{0, 2, 150});
}

TEST_CASE("an interval goes and comes back in its C structure, within the descriptor's precision", "[odbc]") {
  const Database database;
  const Query query(database);
  SQL_INTERVAL_STRUCT given{SQL_IS_DAY_TO_SECOND, SQL_TRUE};
  given.intval.day_second = {5, 4, 3, 2, 500'000};
  query.call(SQLBindParameter, 1, SQL_PARAM_INPUT, SQL_C_INTERVAL_DAY_TO_SECOND, SQL_INTERVAL_DAY_TO_SECOND, 0, 6,
             &given, 0, nullptr);
  CHECK(query.select("TIMESTAMP '2024-03-06 00:00' + ?") == "2024-02-29 19:56:57.5");

  SQL_INTERVAL_STRUCT got{};
  query.call(SQLBindCol, 1, SQL_C_INTERVAL_HOUR_TO_MINUTE, &got, 0, nullptr);
  REQUIRE(query.run("SELECT ? FROM n") == "ok");
  CHECK(query.fetch() == "22015");
  SQLHDESC buffers = nullptr;
  query.call(SQLGetStmtAttr, SQL_ATTR_APP_ROW_DESC, &buffers, 0, nullptr);
  SQLSetDescField(buffers, 1, SQL_DESC_DATETIME_INTERVAL_PRECISION, reinterpret_cast<void*>(3), 0);
  SQLSetDescField(buffers, 1, SQL_DESC_DATA_PTR, &got, 0);
  CHECK(query.fetch() == "warning 01S07");
  CHECK(fmt::format("{} {}:{}", got.interval_sign, got.intval.day_second.hour, got.intval.day_second.minute) ==
        "1 124:3");
}

TEST_CASE("a timestamp with time zone is read on the session's clock", "[odbc]") {
  const Link link;
  REQUIRE(link.open("timezone=Europe/Berlin") == "ok");
  CHECK(Query(link).select("TIMESTAMPTZ '2024-01-01 00:00Z', TIMESTAMPTZ '2024-07-01 00:00Z'") ==
        "2024-01-01 01:00:00|2024-07-01 02:00:00");
}

TEST_CASE("a bit goes with the numbers 0 and 1, as literals and as parameters", "[odbc]") {
  const Database database;
  const Query query(database,
                    "CREATE TEMP TABLE b (paid boolean DEFAULT 0 CHECK (paid IN (0, 1)), i integer);"
                    "INSERT INTO b VALUES (1, 1), (1, 2), (NULL, 3); INSERT INTO b (i) VALUES (0);"
                    "UPDATE b SET paid = 0 WHERE i = 2");
  const auto rows_where = [&](const std::string& test) {
    return query.select("string_agg(CAST(i AS text), '' ORDER BY i) FROM b WHERE " + test);
  };
  CHECK(rows_where("paid = 1") == "1");
  CHECK(rows_where("0 = paid") == "02");
  CHECK(rows_where("paid <> 0") == "1");
  CHECK(rows_where("paid IN (0, 7)") == "02");
  CHECK(rows_where("paid BETWEEN 1 AND 5") == "1");
  CHECK(rows_where("paid = i") == "01");
  CHECK(rows_where("paid IS DISTINCT FROM 1") == "023");
  CHECK(rows_where("(paid, i) = (0, 2)") == "2");
  CHECK(rows_where("{fn IFNULL(paid, 1)} = 1") == "13");
  CHECK(rows_where("NULLIF(paid, 0) IS NULL") == "023");
  CHECK(rows_where("CASE paid WHEN 1 THEN 0 ELSE 1 END = 1") == "023");
  CHECK(query.run("INSERT INTO b VALUES (2, 2)") == "42804");
  SQLINTEGER one = 1;
  query.call(SQLBindParameter, 1, SQL_PARAM_INPUT, SQL_C_SLONG, SQL_INTEGER, 0, 0, &one, 0, nullptr);
  REQUIRE(query.run("INSERT INTO b VALUES (?, 4)") == "ok");
  CHECK(rows_where("paid = ?") == "14");
}

TEST_CASE("a pool's reset leaves nothing of the session but the connection's own keys", "[odbc]") {
  const Link link;
  REQUIRE(link.open("pushdown=off") == "ok");
  const Query setup(link, "CREATE TEMP TABLE mine (i integer); SET join_algorithm = hash");
  REQUIRE(link.call(SQLSetConnectAttr, SQL_ATTR_RESET_CONNECTION, reinterpret_cast<void*>(1), SQL_IS_UINTEGER) == "ok");
  CHECK(Query(link).select("* FROM mine") == "42P01");
  CHECK(Query(link, "SHOW join_algorithm").next() == "auto");
  CHECK(Query(link, "SHOW pushdown").next() == "off");
}

}  // namespace
}  // namespace tenon::calls
