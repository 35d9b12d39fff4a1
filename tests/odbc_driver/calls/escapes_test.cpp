// Escapes, and every function, interval and conversion that SQLGetInfo advertises.
#include "tests/odbc_driver/calls/harness.h"

namespace tenon::calls {
namespace {

TEST_CASE("each advertised string function gives ODBC's answer", "[odbc]") {
  prove(SQL_STRING_FUNCTIONS,
        {{SQL_FN_STR_ASCII, "ASCII('Ab')", "65"},
         {SQL_FN_STR_BIT_LENGTH, "BIT_LENGTH('é')", "16"},
         {SQL_FN_STR_CHAR, "CHAR(CAST(66 AS bigint))", "B"},
         {SQL_FN_STR_CHAR_LENGTH, "CHAR_LENGTH('é ')", "2"},
         {SQL_FN_STR_CHARACTER_LENGTH, "CHARACTER_LENGTH('é ')", "2"},
         {SQL_FN_STR_CONCAT, "CONCAT('a,', 'b)}')", "a,b)}"},
         {SQL_FN_STR_CONCAT, "CONCAT('a', NULL)", "NULL"},
         {SQL_FN_STR_INSERT, "INSERT('mortise', 2, 3, 'u')", "muise"},
         {SQL_FN_STR_LCASE, "LCASE('ÉA')", "éa"},
         {SQL_FN_STR_LEFT, "LEFT('mortise', 2.0)", "mo"},
         {SQL_FN_STR_LENGTH, "LENGTH(' a  ')", "2"},
         {SQL_FN_STR_LOCATE_2, "LOCATE('a', 'banana')", "2"},
         {SQL_FN_STR_LOCATE, "LOCATE('a', 'banana', 3)", "4"},
         {SQL_FN_STR_LOCATE, "LOCATE('b', 'banana', 2)", "0"},
         {SQL_FN_STR_LOCATE, "LOCATE('a', 'banana', 0)", "2"},
         {SQL_FN_STR_LOCATE, "LOCATE('a', 'banana', NULL)", "NULL"},
         {SQL_FN_STR_LTRIM, "LTRIM(' a ')", "a "},
         {SQL_FN_STR_OCTET_LENGTH, "OCTET_LENGTH('é')", "2"},
         {SQL_FN_STR_POSITION, "POSITION('n' IN 'banana')", "3"},
         {SQL_FN_STR_REPEAT, "REPEAT('ab', 2)", "abab"},
         {SQL_FN_STR_REPLACE, "REPLACE('banana', 'an', '')", "ba"},
         {SQL_FN_STR_RIGHT, "RIGHT('mortise', 3)", "ise"},
         {SQL_FN_STR_RTRIM, "RTRIM(' a ')", " a"},
         {SQL_FN_STR_SOUNDEX, "SOUNDEX(' Margaret')", "M626"},
         {SQL_FN_STR_SOUNDEX, "SOUNDEX('anne')", "A500"},
         {SQL_FN_STR_DIFFERENCE, "DIFFERENCE('Anne', 'Andrew')", "2"},
         {SQL_FN_STR_SPACE, "SPACE(2)", "  "},
         {SQL_FN_STR_SUBSTRING, "SUBSTRING('mortise', 2, 3)", "ort"},
         {SQL_FN_STR_SUBSTRING, "SUBSTRING('mortise', 5)", "ise"},
         {SQL_FN_STR_UCASE, "UCASE('éa')", "ÉA"}},
        "{fn ", "}");
}

TEST_CASE("each advertised numeric function gives ODBC's answer", "[odbc]") {
  prove(SQL_NUMERIC_FUNCTIONS,
        {{SQL_FN_NUM_ABS, "ABS(-2)}", "2.000"},
         {SQL_FN_NUM_ACOS, "ACOS(0)}", "1.571"},
         {SQL_FN_NUM_ASIN, "ASIN(0.5)}", "0.524"},
         {SQL_FN_NUM_ATAN, "ATAN(1)}", "0.785"},
         {SQL_FN_NUM_ATAN2, "ATAN2(1, 2)}", "0.464"},
         {SQL_FN_NUM_CEILING, "CEILING(-1.5)}", "-1.000"},
         {SQL_FN_NUM_COS, "COS(1)}", "0.540"},
         {SQL_FN_NUM_COT, "COT(1)}", "0.642"},
         {SQL_FN_NUM_DEGREES, "DEGREES(1)}", "57.296"},
         {SQL_FN_NUM_EXP, "EXP(1.0)}", "2.718"},
         {SQL_FN_NUM_FLOOR, "FLOOR(-1.5)}", "-2.000"},
         {SQL_FN_NUM_LOG, "LOG(10)}", "2.303"},
         {SQL_FN_NUM_LOG10, "LOG10(1000)}", "3.000"},
         {SQL_FN_NUM_MOD, "MOD(-7, 4)}", "-3.000"},
         {SQL_FN_NUM_PI, "PI()}", "3.142"},
         {SQL_FN_NUM_POWER, "POWER(1.5, 2)}", "2.250"},
         {SQL_FN_NUM_RADIANS, "RADIANS(90)}", "1.571"},
         {SQL_FN_NUM_RAND, "RAND(0)}", "0.618"},
         {SQL_FN_NUM_RAND, "RAND(-2)}", "0.382"},
         {SQL_FN_NUM_RAND, "FLOOR({fn RAND()})}", "0.000"},
         {SQL_FN_NUM_ROUND, "ROUND(CAST(1.256 AS float8), CAST(2 AS bigint))}", "1.260"},
         {SQL_FN_NUM_ROUND, "ROUND(155, -1)}", "160.000"},
         {SQL_FN_NUM_ROUND, "ROUND(2.5)}", "3.000"},
         {SQL_FN_NUM_SIGN, "SIGN(-3)}", "-1.000"},
         {SQL_FN_NUM_SIN, "SIN(1)}", "0.841"},
         {SQL_FN_NUM_SQRT, "SQRT(2)}", "1.414"},
         {SQL_FN_NUM_TAN, "TAN(1)}", "1.557"},
         {SQL_FN_NUM_TRUNCATE, "TRUNCATE(-1.259, 2)}", "-1.250"}},
        "CAST({fn ", " AS numeric(9, 3))");
}

TEST_CASE("each advertised date and system function gives ODBC's answer", "[odbc]") {
  const std::string at = "({ts '2023-12-31 13:14:15.9'})}";
  prove(SQL_TIMEDATE_FUNCTIONS,
        {{SQL_FN_TD_CURDATE, "CURDATE()} = CAST(now() AS date)", "1"},
         {SQL_FN_TD_CURRENT_DATE, "CURRENT_DATE} = CAST(now() AS date)", "1"},
         {SQL_FN_TD_CURTIME, "CURTIME()} = CAST(now() AS time)", "1"},
         {SQL_FN_TD_CURRENT_TIME, "CURRENT_TIME(6)} = {fn CURRENT_TIME} AND {fn CURRENT_TIME} = CAST(now() AS time)",
          "1"},
         {SQL_FN_TD_CURRENT_TIMESTAMP, "CURRENT_TIMESTAMP(6)} = now() AND {fn CURRENT_TIMESTAMP()} = now()", "1"},
         {SQL_FN_TD_NOW, "NOW()} = now()", "1"},
         {SQL_FN_TD_DAYNAME, "DAYNAME" + at, "Sunday"},
         {SQL_FN_TD_DAYOFMONTH, "DAYOFMONTH" + at, "31"},
         {SQL_FN_TD_DAYOFWEEK, "DAYOFWEEK" + at, "1"},
         {SQL_FN_TD_DAYOFYEAR, "DAYOFYEAR" + at, "365"},
         {SQL_FN_TD_EXTRACT, "EXTRACT(MONTH FROM {d '2024-02-29'})}", "2"},
         {SQL_FN_TD_HOUR, "HOUR" + at, "13"},
         {SQL_FN_TD_MINUTE, "MINUTE({t '01:02:03'})}", "2"},
         {SQL_FN_TD_MONTH, "MONTH('2024-02-29')}", "2"},
         {SQL_FN_TD_MONTHNAME, "MONTHNAME({d '2024-05-01'})}", "May"},
         {SQL_FN_TD_QUARTER, "QUARTER" + at, "4"},
         {SQL_FN_TD_SECOND, "SECOND" + at, "15"},
         {SQL_FN_TD_WEEK, "WEEK" + at, "52"},
         {SQL_FN_TD_YEAR, "YEAR" + at, "2023"},
         {SQL_FN_TD_TIMESTAMPADD, "TIMESTAMPADD(SQL_TSI_HOUR, 1 - 2, {d '2024-03-01'})}", "2024-02-29 23:00:00"},
         {SQL_FN_TD_TIMESTAMPDIFF, "TIMESTAMPDIFF(SQL_TSI_YEAR, {d '2023-12-31'}, {d '2024-01-01'})}", "0"}},
        "{fn ");
  prove(SQL_SYSTEM_FUNCTIONS,
        {{SQL_FN_SYS_DBNAME, "DATABASE()}", "tenon"},
         {SQL_FN_SYS_IFNULL, "IFNULL(NULL, 2)}", "2"},
         {SQL_FN_SYS_USERNAME, "USER()} = current_user", "1"}},
        "{fn ");
}

TEST_CASE("each advertised interval adds, and counts the whole ones that have passed", "[odbc]") {
  prove(SQL_TIMEDATE_ADD_INTERVALS,
        {{SQL_FN_TSI_FRAC_SECOND, "FRAC_SECOND, 1500001000", "2024-01-31 12:00:01.500001"},
         {SQL_FN_TSI_SECOND, "SECOND, 3000000000", "2119-02-24 17:20:00"},
         {SQL_FN_TSI_MINUTE, "MINUTE, -1", "2024-01-31 11:59:00"},
         {SQL_FN_TSI_HOUR, "HOUR, 12", "2024-02-01 00:00:00"},
         {SQL_FN_TSI_DAY, "DAY, 30", "2024-03-01 12:00:00"},
         {SQL_FN_TSI_WEEK, "WEEK, -1", "2024-01-24 12:00:00"},
         {SQL_FN_TSI_MONTH, "MONTH, 1", "2024-02-29 12:00:00"},
         {SQL_FN_TSI_QUARTER, "QUARTER, 1", "2024-04-30 12:00:00"},
         {SQL_FN_TSI_YEAR, "YEAR, -24", "2000-01-31 12:00:00"}},
        "{fn TIMESTAMPADD(SQL_TSI_", ", {ts '2024-01-31 12:00:00'})}");
  prove(SQL_TIMEDATE_DIFF_INTERVALS,
        {{SQL_FN_TSI_FRAC_SECOND, "FRAC_SECOND, '2024-01-31 11:59:58.999999'", "1000001000"},
         {SQL_FN_TSI_SECOND, "SECOND, '2024-01-31 12:00:01.9'", "-1"},
         {SQL_FN_TSI_MINUTE, "MINUTE, '2024-01-31 10:00:01'", "119"},
         {SQL_FN_TSI_HOUR, "HOUR, '2024-01-30'", "36"},
         {SQL_FN_TSI_DAY, "DAY, '2024-02-02'", "-1"},
         {SQL_FN_TSI_WEEK, "WEEK, '2024-01-17 12:00:00'", "2"},
         {SQL_FN_TSI_MONTH, "MONTH, '2022-12-31 12:00:01'", "12"},
         {SQL_FN_TSI_MONTH, "MONTH, '2025-03-31 12:00:00'", "-14"},
         {SQL_FN_TSI_QUARTER, "QUARTER, '2023-06-01'", "2"},
         {SQL_FN_TSI_YEAR, "YEAR, '2000-02-01'", "23"}},
        "{fn TIMESTAMPDIFF(SQL_TSI_", ", {ts '2024-01-31 12:00:00'})}");
}

TEST_CASE("a time in TIMESTAMPADD and TIMESTAMPDIFF falls on the current date", "[odbc]") {
  const Database database;
  const Query query(database, "CREATE TEMP TABLE t (a time, s text, d date)");
  REQUIRE(query.run("INSERT INTO t VALUES ('23:30', '23:30:00', '2024-02-29'), (NULL, NULL, NULL)") == "ok");
  for (const char* time : {"{t '23:30:00'}", "'23:30:00'", "a", "s"}) {
    CAPTURE(time);
    CHECK(query.select(
              fmt::format("{{fn TIMESTAMPADD(SQL_TSI_HOUR, 1, {0})}} = current_date + 1 + TIME '00:30', "
                          "{{fn TIMESTAMPADD(SQL_TSI_WEEK, -1, {0})}} = current_date - 7 + TIME '23:30', "
                          "{{fn TIMESTAMPDIFF(SQL_TSI_MINUTE, {0}, {{t '22:00:00'}})}}, "
                          "{{fn TIMESTAMPDIFF(SQL_TSI_DAY, current_date - 3, {0})}}, "
                          "{{fn TIMESTAMPDIFF(SQL_TSI_MONTH, {0}, current_date + 70)}} FROM t WHERE d IS NOT NULL",
                          time)) == "1|1|-90|3|2");
  }
  CHECK(query.select("{fn TIMESTAMPADD(SQL_TSI_DAY, 1, a)}, {fn TIMESTAMPDIFF(SQL_TSI_DAY, s, NULL)} FROM t "
                     "WHERE d IS NULL") == "NULL|NULL");
  CHECK(query.select("{fn TIMESTAMPADD(SQL_TSI_DAY, 1, 'soon')}") == "22007");
  CHECK(query.select("{fn TIMESTAMPADD(SQL_TSI_DAY, 1, true)}") == "42846");
  SQL_TIME_STRUCT start{1, 2, 3};
  query.call(SQLBindParameter, 1, SQL_PARAM_INPUT, SQL_C_TYPE_TIME, SQL_TYPE_TIME, 0, 0, &start, 0, nullptr);
  CHECK(query.select("{fn TIMESTAMPDIFF(SQL_TSI_SECOND, ?, {t '01:03:04'})}") == "61");
}

TEST_CASE("CONVERT reads a value by each interval type's fields", "[odbc]") {
  const Database database;
  const Query query(database);
  for (const auto& [value, fields, answer] :
       std::vector<std::array<std::string, 3>>{{"2.5", "YEAR", "2 years"},
                                               {"-14", "MONTH", "-1 years -2 mons"},
                                               {"'-1-2'", "YEAR_TO_MONTH", "-1 years -2 mons"},
                                               {"INTERVAL '3 days 04:05'", "DAY", "3 days"},
                                               {"'36'", "HOUR", "36:00:00"},
                                               {"90", "MINUTE", "01:30:00"},
                                               {"CAST(0.00005 AS float8)", "SECOND", "00:00:00.00005"},
                                               {"'-3 4'", "DAY_TO_HOUR", "-3 days -04:00:00"},
                                               {"'3 04:05:06'", "DAY_TO_MINUTE", "3 days 04:05:00"},
                                               {"'3 04:05:06.7'", "DAY_TO_SECOND", "3 days 04:05:06.7"},
                                               {"'4:05'", "HOUR_TO_MINUTE", "04:05:00"},
                                               {"'-4:05:06'", "HOUR_TO_SECOND", "-04:05:06"},
                                               {"'4:05'", "MINUTE_TO_SECOND", "00:04:05"},
                                               {"NULL", "DAY", "NULL"},
                                               {"'soon'", "DAY", "22007"},
                                               {"INTERVAL '1 month'", "DAY", "22015"},
                                               {"3000000000", "DAY", "22015"}}) {
    CAPTURE(value, fields);
    CHECK(query.select(fmt::format("{{fn CONVERT({}, SQL_INTERVAL_{})}}", value, fields)) == answer);
  }
  CHECK(query.select("{d '2024-02-27'} + {fn CONVERT(i, SQL_INTERVAL_DAY)} FROM n WHERE i = 2") ==
        "2024-02-29 00:00:00");
}

TEST_CASE("CONVERT does each conversion that is advertised, and refuses the others", "[odbc]") {
  struct Kind {
    std::string name;
    SQLUSMALLINT info_type;
    SQLUINTEGER bit;
    SQLSMALLINT result;
    std::string sample;  // empty for text, which takes that of the other side
  };
  const std::vector<Kind> kinds{
      {"BIGINT", SQL_CONVERT_BIGINT, SQL_CVT_BIGINT, SQL_BIGINT, "1"},
      {"BINARY", SQL_CONVERT_BINARY, SQL_CVT_BINARY, SQL_VARBINARY, "\\x01"},
      {"BIT", SQL_CONVERT_BIT, SQL_CVT_BIT, SQL_BIT, "true"},
      {"CHAR", SQL_CONVERT_CHAR, SQL_CVT_CHAR, SQL_VARCHAR, ""},
      {"DATE", SQL_CONVERT_DATE, SQL_CVT_DATE, SQL_TYPE_DATE, "2024-02-29"},
      {"DECIMAL", SQL_CONVERT_DECIMAL, SQL_CVT_DECIMAL, SQL_NUMERIC, "1"},
      {"DOUBLE", SQL_CONVERT_DOUBLE, SQL_CVT_DOUBLE, SQL_DOUBLE, "1"},
      {"FLOAT", SQL_CONVERT_FLOAT, SQL_CVT_FLOAT, SQL_DOUBLE, "1"},
      {"GUID", SQL_CONVERT_GUID, SQL_CVT_GUID, SQL_GUID, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
      {"INTEGER", SQL_CONVERT_INTEGER, SQL_CVT_INTEGER, SQL_INTEGER, "1"},
      {"INTERVAL_DAY", SQL_CONVERT_INTERVAL_DAY_TIME, SQL_CVT_INTERVAL_DAY_TIME, SQL_VARCHAR, "1 day"},
      {"INTERVAL_YEAR", SQL_CONVERT_INTERVAL_YEAR_MONTH, SQL_CVT_INTERVAL_YEAR_MONTH, SQL_VARCHAR, "1 year"},
      {"LONGVARBINARY", SQL_CONVERT_LONGVARBINARY, SQL_CVT_LONGVARBINARY, SQL_VARBINARY, "\\x01"},
      {"LONGVARCHAR", SQL_CONVERT_LONGVARCHAR, SQL_CVT_LONGVARCHAR, SQL_VARCHAR, ""},
      {"NUMERIC", SQL_CONVERT_NUMERIC, SQL_CVT_NUMERIC, SQL_NUMERIC, "1"},
      {"REAL", SQL_CONVERT_REAL, SQL_CVT_REAL, SQL_REAL, "1"},
      {"SMALLINT", SQL_CONVERT_SMALLINT, SQL_CVT_SMALLINT, SQL_SMALLINT, "1"},
      {"TIME", SQL_CONVERT_TIME, SQL_CVT_TIME, SQL_TYPE_TIME, "00:00:00"},
      {"TIMESTAMP", SQL_CONVERT_TIMESTAMP, SQL_CVT_TIMESTAMP, SQL_TYPE_TIMESTAMP, "2024-02-29 00:00:00"},
      {"TINYINT", SQL_CONVERT_TINYINT, SQL_CVT_TINYINT, SQL_SMALLINT, "1"},
      {"VARBINARY", SQL_CONVERT_VARBINARY, SQL_CVT_VARBINARY, SQL_VARBINARY, "\\x01"},
      {"VARCHAR", SQL_CONVERT_VARCHAR, SQL_CVT_VARCHAR, SQL_VARCHAR, ""},
      {"WCHAR", SQL_CONVERT_WCHAR, SQL_CVT_WCHAR, SQL_VARCHAR, ""},
      {"WLONGVARCHAR", SQL_CONVERT_WLONGVARCHAR, SQL_CVT_WLONGVARCHAR, SQL_VARCHAR, ""},
      {"WVARCHAR", SQL_CONVERT_WVARCHAR, SQL_CVT_WVARCHAR, SQL_VARCHAR, ""}};
  const Database database;
  const Query query(database);
  for (const Kind& from : kinds) {
    SQLUINTEGER working = 0;
    for (const Kind& to : kinds) {
      CAPTURE(from.name, to.name);
      const std::string given = from.sample.empty() ? to.sample : from.sample;
      const std::string wanted = to.sample.empty() ? given : to.sample;
      const std::string value =
          fmt::format("{{fn CONVERT({{fn CONVERT('{}', SQL_{})}}, SQL_{})}}", given, from.name, to.name);
      if (query.run(fmt::format("SELECT {0} = '{1}', {0}", value, wanted)) != "ok") continue;
      SQLSMALLINT type = 0;
      query.call(SQLDescribeCol, 2, nullptr, 0, nullptr, &type, nullptr, nullptr, nullptr);
      CHECK((type == SQL_WVARCHAR ? SQL_VARCHAR : type) == to.result);
      CHECK(query.next() == "1");
      working |= to.bit;
    }
    CHECK(database.mask(from.info_type) == working);
  }
  CHECK(query.select("{fn CONVERT(1.25, SQL_DECIMAL(5, 1))}, {fn CONVERT('abc', sql_varchar(2))}") == "1.3|ab");
}

TEST_CASE("each advertised part of SQL-92 runs", "[odbc]") {
  prove(SQL_SQL92_DATETIME_FUNCTIONS, {{SQL_SDF_CURRENT_DATE, "CURRENT_DATE > DATE '2020-01-01'", "1"},
                                       {SQL_SDF_CURRENT_TIME, "CAST(CURRENT_TIME AS time) = LOCALTIME", "1"},
                                       {SQL_SDF_CURRENT_TIMESTAMP, "CURRENT_TIMESTAMP = now()", "1"}});
  prove(SQL_SQL92_NUMERIC_VALUE_FUNCTIONS, {{SQL_SNVF_BIT_LENGTH, "BIT_LENGTH('a')", "8"},
                                            {SQL_SNVF_CHAR_LENGTH, "CHAR_LENGTH('é')", "1"},
                                            {SQL_SNVF_CHARACTER_LENGTH, "CHARACTER_LENGTH('é')", "1"},
                                            {SQL_SNVF_EXTRACT, "EXTRACT(DAY FROM DATE '2024-02-29')", "29"},
                                            {SQL_SNVF_OCTET_LENGTH, "OCTET_LENGTH('é')", "2"},
                                            {SQL_SNVF_POSITION, "POSITION('b' IN 'ab')", "2"}});
  prove(SQL_SQL92_STRING_FUNCTIONS, {{SQL_SSF_LOWER | SQL_SSF_UPPER, "LOWER('A'), UPPER('a')", "a|A"},
                                     {SQL_SSF_SUBSTRING, "SUBSTRING('abc' FROM 2 FOR 1)", "b"},
                                     {SQL_SSF_TRIM_BOTH, "TRIM(BOTH 'a' FROM 'aba')", "b"},
                                     {SQL_SSF_TRIM_LEADING, "TRIM(LEADING 'a' FROM 'aba')", "ba"},
                                     {SQL_SSF_TRIM_TRAILING, "TRIM(TRAILING 'a' FROM 'aba')", "ab"}});
  prove(SQL_SQL92_VALUE_EXPRESSIONS, {{SQL_SVE_CASE | SQL_SVE_CAST, "CASE 1 WHEN 1 THEN CAST('2' AS integer) END", "2"},
                                      {SQL_SVE_COALESCE | SQL_SVE_NULLIF, "COALESCE(NULLIF(1, 1), 2)", "2"}});
  prove(SQL_SQL92_PREDICATES,
        {{SQL_SP_BETWEEN | SQL_SP_COMPARISON | SQL_SP_IN, "2 BETWEEN 1 AND 3, 1 <> 1, 2 IN (1, 2)", "1|0|1"},
         {SQL_SP_ISNULL | SQL_SP_ISNOTNULL | SQL_SP_LIKE, "1 IS NULL, 1 IS NOT NULL, 'ab' LIKE 'a_'", "0|1|1"},
         {SQL_SP_EXISTS | SQL_SP_QUANTIFIED_COMPARISON, "EXISTS (TABLE n), 2 < ALL (TABLE n)", "1|0"},
         {SQL_SP_OVERLAPS, "({t '01:00:00'}, {t '03:00:00'}) OVERLAPS ({t '02:00:00'}, {t '04:00:00'})", "1"}});
  prove(SQL_AGGREGATE_FUNCTIONS,
        {{SQL_AF_MIN | SQL_AF_MAX | SQL_AF_SUM | SQL_AF_ALL, "MIN(i), MAX(i), SUM(ALL i)", "1|10000|50005000"},
         {SQL_AF_AVG | SQL_AF_COUNT | SQL_AF_DISTINCT, "AVG(i) = 5000.5, COUNT(DISTINCT i % 7)", "1|7"}},
        "", " FROM n");
}

TEST_CASE("each advertised join, subquery and other form of query runs", "[odbc]") {
  const std::string tables = "(WITH a (k) AS (VALUES (1), (2)), b (k) AS (VALUES (2), (3), (4)) SELECT count(*) FROM ";
  prove(SQL_SQL92_RELATIONAL_JOIN_OPERATORS,
        {{SQL_SRJO_CROSS_JOIN, "a CROSS JOIN b", "6"},
         {SQL_SRJO_INNER_JOIN, "a INNER JOIN b USING (k)", "1"},
         {SQL_SRJO_NATURAL_JOIN, "a NATURAL JOIN b", "1"},
         {SQL_SRJO_LEFT_OUTER_JOIN, "a LEFT OUTER JOIN b USING (k)", "2"},
         {SQL_SRJO_RIGHT_OUTER_JOIN, "a RIGHT OUTER JOIN b USING (k)", "3"},
         {SQL_SRJO_FULL_OUTER_JOIN, "a FULL OUTER JOIN b USING (k)", "4"},
         {SQL_SRJO_EXCEPT_JOIN, "(TABLE b EXCEPT TABLE a) s", "2"},
         {SQL_SRJO_INTERSECT_JOIN, "(TABLE a INTERSECT TABLE b) s", "1"}},
        tables, ")");
  prove(SQL_OJ_CAPABILITIES,
        {{SQL_OJ_LEFT | SQL_OJ_NOT_ORDERED, "{oj a LEFT OUTER JOIN b ON b.k = a.k}", "2"},
         {SQL_OJ_RIGHT | SQL_OJ_ALL_COMPARISON_OPS, "{oj a RIGHT OUTER JOIN b ON a.k < b.k}", "5"},
         {SQL_OJ_FULL | SQL_OJ_NESTED, "{oj a FULL OUTER JOIN b LEFT OUTER JOIN a c ON b.k = c.k ON a.k = b.k}", "4"},
         {SQL_OJ_INNER, "{oj a LEFT OUTER JOIN b ON a.k = b.k} JOIN b c ON b.k = c.k", "1"}},
        tables, ")");
  prove(SQL_SUBQUERIES,
        {{SQL_SQ_COMPARISON, "b WHERE k > (SELECT max(k) FROM a)", "2"},
         {SQL_SQ_EXISTS | SQL_SQ_CORRELATED_SUBQUERIES, "b WHERE EXISTS (SELECT FROM a WHERE a.k = b.k)", "1"},
         {SQL_SQ_IN, "b WHERE k IN (SELECT k FROM a)", "1"},
         {SQL_SQ_QUANTIFIED, "b WHERE k > ANY (SELECT k FROM a)", "3"}},
        tables, ")");
  prove(SQL_UNION,
        {{SQL_U_UNION, "(TABLE a UNION TABLE b) s", "4"}, {SQL_U_UNION_ALL, "(TABLE a UNION ALL TABLE b) s", "5"}},
        tables, ")");
  prove(SQL_DATETIME_LITERALS, {{SQL_DL_SQL92_DATE, "DATE '2024-02-29'", "2024-02-29"},
                                {SQL_DL_SQL92_TIME, "TIME '01:02:03'", "01:02:03"},
                                {SQL_DL_SQL92_TIMESTAMP, "TIMESTAMP '2024-02-29 01:02:03'", "2024-02-29 01:02:03"}});
  prove(SQL_CONVERT_FUNCTIONS, {{SQL_FN_CVT_CAST, "CAST('02' AS integer)", "2"},
                                {SQL_FN_CVT_CONVERT, "{fn CONVERT('02', SQL_INTEGER)}", "2"}});
}

TEST_CASE("each advertised view of the schema, and statement on a table, runs", "[odbc]") {
  prove(SQL_INFO_SCHEMA_VIEWS,
        {{SQL_ISV_COLUMNS, "columns WHERE table_name = 'n'", "1"},
         {SQL_ISV_SCHEMATA, "schemata WHERE schema_name = 'pg_temp'", "1"},
         {SQL_ISV_TABLES, "tables WHERE table_name = 'n'", "1"},
         {SQL_ISV_VIEWS, "views WHERE table_name = 'n'", "0"},
         {SQL_ISV_TABLE_CONSTRAINTS, "table_constraints WHERE table_name = 'n'", "0"},
         {SQL_ISV_KEY_COLUMN_USAGE, "key_column_usage WHERE table_name = 'n'", "0"},
         {SQL_ISV_REFERENTIAL_CONSTRAINTS, "referential_constraints WHERE constraint_schema = 'pg_temp'", "0"}},
        "count(*) FROM information_schema.");
  // A batch runs whole, so a later statement's error would take the place of the first one's row.
  const std::string first = "1; ";
  prove(SQL_CREATE_TABLE,
        {{SQL_CT_CREATE_TABLE | SQL_CT_LOCAL_TEMPORARY | SQL_CT_COLUMN_CONSTRAINT | SQL_CT_COLUMN_DEFAULT |
              SQL_CT_TABLE_CONSTRAINT,
          "CREATE LOCAL TEMPORARY TABLE t (a integer NOT NULL, b integer DEFAULT 1, UNIQUE (a, b))", "1"}},
        first);
  prove(SQL_DROP_TABLE,
        {{SQL_DT_DROP_TABLE | SQL_DT_RESTRICT, "CREATE TEMP TABLE t (a integer); DROP TABLE t RESTRICT", "1"},
         {SQL_DT_CASCADE, "DROP TABLE n CASCADE", "1"}},
        first);
  prove(SQL_DDL_INDEX, {{SQL_DI_CREATE_INDEX | SQL_DI_DROP_INDEX, "CREATE INDEX x ON n (i); DROP INDEX x", "1"}},
        first);
  prove(SQL_INSERT_STATEMENT,
        {{SQL_IS_INSERT_LITERALS, "INSERT INTO n VALUES (0)", "1"},
         {SQL_IS_INSERT_SEARCHED, "INSERT INTO n SELECT i FROM n WHERE i = 0", "1"},
         {SQL_IS_SELECT_INTO, "SELECT i INTO TEMP t FROM n", "1"}},
        first);
  prove(SQL_SQL92_ROW_VALUE_CONSTRUCTOR,
        {{SQL_SRVC_VALUE_EXPRESSION | SQL_SRVC_NULL | SQL_SRVC_DEFAULT,
          "INSERT INTO n VALUES (1 + 1), (NULL), (DEFAULT)", "1"},
         {SQL_SRVC_ROW_SUBQUERY, "SELECT (1, 2) = (SELECT 1, 2)", "1"}},
        first);
}

TEST_CASE("literal and clause escapes become plain SQL", "[odbc]") {
  const Database database;
  const Query query(database);
  CHECK(query.select("{d '2024-02-29'},{T'01:02:03'},{ ts /* } */ '2024-02-29 01:02:03.5' }") ==
        "2024-02-29|01:02:03|2024-02-29 01:02:03.5");
  CHECK(query.select("{guid 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'}") == "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11");
  CHECK(query.select(
            "{interval -'3 04' day(3) to hour}, {INTERVAL '1-2' YEAR TO MONTH}, {interval '90.5' second(2, 1)}") ==
        "-3 days -04:00:00|1 year 2 mons|00:01:30.5");
  CHECK(query.select("{interval '3 4' DAY TO HOUR}, INTERVAL '3 4' DAY TO HOUR") == "3 days 04:00:00|3 days 04:00:00");
  CHECK(query.select("'5%' LIKE '5!%'{escape '!'}, '55' LIKE '5!%' {escape '!'}") == "1|0");
  CHECK(query.select("count(*), count(b.i) FROM {oj n a LEFT OUTER JOIN {oj n b LEFT OUTER JOIN n c ON b.i = c.i} "
                     "ON a.i = b.i * 2}") == "10000|5000");
  CHECK(query.select("{fn UCASE( -- a comment, with )}\n (SELECT max(s) FROM (VALUES ('a'), ('b')) v (s)))}") == "B");
  CHECK(query.select("'{fn NOW()}' /* {d */") == "{fn NOW()}");
  for (const char* bad : {"{fn UCASE('a')", "{fn UCASE('a'}", "{d 2024}", "{x}", "{fn UCASE()}", "{fn LEFT('a',)}",
                          "{interval '1 24' day to hour}", "{fn TIMESTAMPADD(DAY, 1, now())}", "{fn ABS(1; 2)}"}) {
    CAPTURE(bad);
    CHECK(query.select(bad) == "42000");
  }
  CHECK(query.select("{fn METAPHONE('a')}") == "HYC00");
  CHECK(query.run("{? = call f()}") == "HYC00");
  query.set(SQL_ATTR_NOSCAN, SQL_NOSCAN_ON);
  CHECK(query.select("{d '2024-02-29'}") == "42601");

  const std::string native(100, '\0');
  database.call(SQLNativeSql, narrow("SELECT{fn LOCATE(?,?)}"), SQL_NTS, narrow(native), 100, nullptr);
  CHECK(native.c_str() == std::string("SELECT strpos( $2 ,  $1 ) "));
}

TEST_CASE("markers keep their numbers when a function moves or repeats them", "[odbc]") {
  const Database database;
  const Query query(database);
  const std::array<std::string, 6> values{"x", "a", "banana", "3", "2020-01-31", "2024-03-01"};
  for (size_t i = 0; i < values.size(); ++i) {
    query.call(SQLBindParameter, i + 1, SQL_PARAM_INPUT, SQL_C_CHAR, SQL_VARCHAR, 10, 0, narrow(values[i]), 0, nullptr);
  }
  CHECK(query.select("?, {fn LOCATE(?, ?, ?)}, {fn TIMESTAMPDIFF(SQL_TSI_MONTH, ?, ?)}") == "x|4|49");
}

}  // namespace
}  // namespace tenon::calls
