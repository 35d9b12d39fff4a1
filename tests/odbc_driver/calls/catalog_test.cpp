// The catalog functions on temporary tables. Foreign keys need a source, so clients_test.py has those.
#include "tests/odbc_driver/calls/harness.h"

namespace tenon::calls {
namespace {

// Calls a function whose first arguments are the three names, of which only the table's is given.
template <typename Function, typename... Rest>
std::string ask_about(const Query& query, Function function, const char* table, Rest... rest) {
  return query.call(function, nullptr, 0, nullptr, 0, narrow(table), SQL_NTS, rest...);
}

TEST_CASE("keys are listed as primary keys, as indexes and as a row's best identifier", "[odbc]") {
  const Database database;
  const Query setup(database,
                    "CREATE TEMP TABLE a_b (x integer, y varchar(9), z integer UNIQUE, PRIMARY KEY (y, x));"
                    "CREATE TEMP TABLE axb (loose integer UNIQUE, tight date NOT NULL UNIQUE)");
  const Query query(database);
  REQUIRE(ask_about(query, SQLPrimaryKeys, "a_b") == "ok");
  CHECK(query.rows({1, 3, 4, 5, 6}) == Lines{"tenon|a_b|y|1|a_b_pkey", "tenon|a_b|x|2|a_b_pkey"});
  REQUIRE(ask_about(query, SQLPrimaryKeys, "a%") == "ok");
  CHECK(query.rows().empty());
  REQUIRE(ask_about(query, SQLStatistics, "a_b", SQL_INDEX_ALL, SQL_QUICK) == "ok");
  CHECK(query.rows({4, 6, 7, 8, 9}) == Lines{"0|a_b_pkey|3|1|y", "0|a_b_pkey|3|2|x", "0|a_b_z_key|3|1|z"});

  const auto identifier = [&](const char* table, SQLUSMALLINT kind) {
    REQUIRE(query.call(SQLSpecialColumns, kind, nullptr, 0, nullptr, 0, narrow(table), SQL_NTS, SQL_SCOPE_CURROW,
                       SQL_NULLABLE) == "ok");
    return query.rows({2, 4, 5});
  };
  CHECK(identifier("a_b", SQL_BEST_ROWID) == Lines{"y|varchar|9", "x|integer|10"});
  CHECK(identifier("axb", SQL_BEST_ROWID) == Lines{"tight|date|10"});
  CHECK(identifier("n", SQL_BEST_ROWID).empty());
  CHECK(identifier("a_b", SQL_ROWVER).empty());
}

TEST_CASE("a name is a pattern, or with SQL_ATTR_METADATA_ID an identifier", "[odbc]") {
  const Database database;
  const Query setup(database, R"(CREATE TEMP TABLE "q\r" (i integer); CREATE TEMP TABLE "Q_r" (i integer))");
  const Query query(database);
  const auto tables = [&](const char* table) {
    REQUIRE(query.call(SQLTables, narrow("tenon"), SQL_NTS, narrow("pg_temp"), SQL_NTS, narrow(table), SQL_NTS, nullptr,
                       0) == "ok");
    return query.rows({3, 4});
  };
  CHECK(tables("__r") == Lines{"Q_r|TABLE", "q\\r|TABLE"});
  CHECK(tables("_\\_r") == Lines{"Q_r|TABLE"});
  CHECK(tables("q\\r") == Lines{"q\\r|TABLE"});
  CHECK(tables("q\\\\r") == Lines{"q\\r|TABLE"});
  CHECK(tables("q\\").empty());
  REQUIRE(query.set(SQL_ATTR_METADATA_ID, SQL_TRUE) == "ok");
  CHECK(tables("q_R ") == Lines{"Q_r|TABLE"});
  CHECK(tables("\"Q_r\"") == Lines{"Q_r|TABLE"});
  CHECK(tables("\"q_r\"").empty());
  CHECK(tables("%").empty());
}

TEST_CASE("comments are the remarks of tables and columns", "[odbc][private]") {
  const Database database;
  const Query setup(database, R"(CREATE TABLE "Odd. name" (a integer, b text);
                                 COMMENT ON TABLE "Odd. name" IS 'All of it';
                                 COMMENT ON COLUMN "Odd. name".b IS 'Its text')");
  const Query query(database);
  REQUIRE(ask_about(query, SQLTables, "%", nullptr, 0) == "ok");
  CHECK(query.rows({3, 5}) == Lines{"n|NULL", "Odd. name|All of it"});
  REQUIRE(ask_about(query, SQLColumns, "Odd. name", nullptr, 0) == "ok");
  CHECK(query.rows({4, 12}) == Lines{"a|NULL", "b|Its text"});
}

TEST_CASE("a user's own table has its privileges, and there are no procedures", "[odbc]") {
  const Database database;
  const Query query(database);
  REQUIRE(ask_about(query, SQLTablePrivileges, "n") == "ok");
  CHECK(query.rows({3, 6, 7}) == Lines{"n|DELETE|NO", "n|INSERT|NO", "n|SELECT|NO", "n|UPDATE|NO"});
  REQUIRE(ask_about(query, SQLColumnPrivileges, "n", narrow("%"), SQL_NTS) == "ok");
  CHECK(query.rows({3, 4, 7}) == Lines{"n|i|INSERT", "n|i|SELECT", "n|i|UPDATE"});
  REQUIRE(ask_about(query, SQLProcedures, "%") == "ok");
  SQLSMALLINT width = 0;
  query.call(SQLNumResultCols, &width);
  CHECK(width == 8);
  CHECK(query.rows().empty());
}

}  // namespace
}  // namespace tenon::calls
