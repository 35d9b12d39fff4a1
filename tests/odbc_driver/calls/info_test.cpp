// What SQLGetInfo claims, each by trying it. escapes_test.cpp has the functions, conversions and forms of query.
#include <set>

#include "tests/odbc_driver/calls/harness.h"

namespace tenon::calls {
namespace {

// Each claim is asked for by way of this, so that one which nothing tries is found out.
class Claims : public Database {
 public:
  std::string text(SQLUSMALLINT type) {
    const std::string answer(600, '\0');
    REQUIRE(call(SQLGetInfo, *tried.insert(type).first, narrow(answer), 600, nullptr) == "ok");
    return answer.c_str();
  }
  // A 16-bit answer leaves the upper half as it was.
  SQLUINTEGER number(SQLUSMALLINT type) { return mask(*tried.insert(type).first); }
  // Each example is a script, whose last statement gives the answer or the SQLSTATE.
  void prove_scripts(SQLUSMALLINT type, const std::vector<Example>& examples) {
    SQLUINTEGER proved = 0;
    for (const Example& example : examples) {
      CAPTURE(example.sql);
      CHECK(last_answer(example.sql) == example.answer);
      proved |= example.bit;
    }
    CHECK(number(type) == proved);
  }
  std::string last_answer(const std::string& script) const {
    const Query query(*this);
    std::string answer = query.run(script);
    if (answer != "ok" && answer != "warning 01000") return answer;
    do {
      SQLSMALLINT width = 0;
      query.call(SQLNumResultCols, &width);
      answer = width > 0 ? query.next() : "ok";
    } while (query.call(SQLMoreResults) == "ok");
    return answer;
  }

  std::set<SQLUSMALLINT> tried;
};

void try_names(Claims& claims, const Query& query) {
  const std::string quote = claims.text(SQL_IDENTIFIER_QUOTE_CHAR);
  const auto stored_name = [&](const std::string& written) {
    const std::string name(400, '\0');
    if (std::string ran = query.run("SELECT 1 AS " + written); ran != "ok") return ran;
    query.call(SQLColAttribute, 1, SQL_DESC_NAME, narrow(name), 400, nullptr, nullptr);
    return std::string(name.c_str());
  };
  CHECK(claims.text(SQL_COLUMN_ALIAS) == "Y");
  CHECK((claims.number(SQL_IDENTIFIER_CASE) == SQL_IC_LOWER && stored_name("Ab") == "ab"));
  CHECK((claims.number(SQL_QUOTED_IDENTIFIER_CASE) == SQL_IC_SENSITIVE && stored_name(quote + "A b" + quote) == "A b"));
  CHECK(stored_name("a" + claims.text(SQL_SPECIAL_CHARACTERS)) == "a$");
  CHECK((claims.number(SQL_MAX_COLUMN_NAME_LEN) == 0 && stored_name(std::string(300, 'x')) == std::string(300, 'x')));
  const std::string keywords = claims.text(SQL_KEYWORDS) + ",";
  for (size_t at = 0, end = 0; (end = keywords.find(',', at)) != std::string::npos; at = end + 1)
    CHECK(query.run(fmt::format("CREATE TEMP TABLE {} (i integer)", keywords.substr(at, end - at))) == "42601");

  const std::string catalog = claims.text(SQL_DATABASE_NAME);
  CHECK(query.select("current_database(), session_user") == catalog + "|" + claims.text(SQL_USER_NAME));
  CHECK((claims.text(SQL_CATALOG_NAME) == "Y" && claims.number(SQL_CATALOG_LOCATION) == SQL_CL_START));
  CHECK(query.select("min(i) FROM " + catalog + claims.text(SQL_CATALOG_NAME_SEPARATOR) + "pg_temp.n") == "1");
  CHECK(query.select(
            fmt::format("{0}_name FROM information_schema.schemata WHERE {0}_name = 'public' AND {1}_name = '{2}'",
                        claims.text(SQL_SCHEMA_TERM), claims.text(SQL_CATALOG_TERM), catalog)) == "public");
  CHECK(query.select("min(i) FROM (" + claims.text(SQL_TABLE_TERM) + " n) t") == "1");
  CHECK((claims.number(SQL_CORRELATION_NAME) == SQL_CN_ANY && query.select("min(n.i) FROM n AS n") == "1"));
  CHECK((claims.number(SQL_FILE_USAGE) == SQL_FILE_NOT_SUPPORTED));

  REQUIRE(query.run("CREATE TEMP TABLE a_b (i integer); CREATE TEMP TABLE axb (i integer)") == "ok");
  const std::string pattern = "a" + claims.text(SQL_SEARCH_PATTERN_ESCAPE) + "_b";
  REQUIRE(query.call(SQLFreeStmt, SQL_CLOSE) == "ok");
  REQUIRE(query.call(SQLTables, nullptr, 0, nullptr, 0, narrow(pattern), SQL_NTS, nullptr, 0) == "ok");
  CHECK(query.rows({3}) == Lines{"a_b"});
}

void try_versions(Claims& claims, const Query& query) {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned patch = 0;
  REQUIRE(std::sscanf(claims.text(SQL_DBMS_VER).c_str(), "%2u.%2u.%4u", &major, &minor, &patch) == 3);
  CHECK_THAT(query.select("version()"),
             Catch::Contains(fmt::format("{} {}.{}.{}", claims.text(SQL_DBMS_NAME), major, minor, patch)));
  CHECK(claims.text(SQL_DRIVER_VER) == claims.text(SQL_DBMS_VER));
  CHECK_THAT(claims.text(SQL_DRIVER_NAME), Catch::Contains("tenonodbc"));
  // A pool's reset is what 3.8 adds.
  const Database other;
  CHECK(claims.text(SQL_DRIVER_ODBC_VER) == "03.80");
  CHECK(other.call(SQLSetConnectAttr, SQL_ATTR_RESET_CONNECTION, reinterpret_cast<void*>(1), SQL_IS_UINTEGER) == "ok");
  CHECK(claims.text(SQL_XOPEN_CLI_YEAR) == "1995");
  CHECK(claims.number(SQL_ODBC_INTERFACE_CONFORMANCE) == SQL_OIC_CORE);
  CHECK(claims.number(SQL_ODBC_API_CONFORMANCE) == SQL_OAC_LEVEL1);
  for (const int function : {SQL_API_SQLCOLUMNS, SQL_API_SQLDRIVERCONNECT, SQL_API_SQLGETDATA, SQL_API_SQLGETTYPEINFO,
                             SQL_API_SQLPARAMDATA, SQL_API_SQLPUTDATA, SQL_API_SQLSPECIALCOLUMNS, SQL_API_SQLSTATISTICS,
                             SQL_API_SQLTABLES, SQL_API_SQLCOPYDESC, SQL_API_SQLFETCHSCROLL, SQL_API_SQLNATIVESQL}) {
    SQLUSMALLINT exists = SQL_FALSE;
    claims.call(SQLGetFunctions, function, &exists);
    CHECK(exists == SQL_TRUE);
  }
}

void try_queries(Claims& claims, const Query& query) {
  CHECK((claims.text(SQL_COLLATION_SEQ) == "C" && query.select("'B' < 'a'") == "1"));
  CHECK((claims.number(SQL_CONCAT_NULL_BEHAVIOR) == SQL_CB_NULL && query.select("'a' || NULL") == "NULL"));
  CHECK(claims.number(SQL_NULL_COLLATION) == SQL_NC_HIGH);
  CHECK(query.select("NULLIF(i, 5) FROM n ORDER BY 1 DESC") == "NULL");
  CHECK(query.select("NULLIF(i, 1) FROM n ORDER BY 1 LIMIT 1") == "2");
  CHECK((claims.text(SQL_EXPRESSIONS_IN_ORDERBY) == "Y" && claims.text(SQL_ORDER_BY_COLUMNS_IN_SELECT) == "N"));
  CHECK(query.select("i * 2 FROM n ORDER BY -i LIMIT 1") == "20000");
  CHECK((claims.text(SQL_LIKE_ESCAPE_CLAUSE) == "Y" && query.select("'a' LIKE '!_' {escape '!'}") == "0"));
  CHECK((claims.text(SQL_OUTER_JOINS) == "Y" && query.select("b.i FROM n LEFT JOIN n b ON false LIMIT 1") == "NULL"));
  CHECK(claims.number(SQL_GROUP_BY) == SQL_GB_GROUP_BY_CONTAINS_SELECT);
  CHECK(query.select("count(*) FROM n GROUP BY i % 2") == "5000");
  CHECK(query.select("i FROM n GROUP BY i % 2") == "42803");
  CHECK((claims.text(SQL_MAX_ROW_SIZE_INCLUDES_LONG) == "Y" && claims.number(SQL_MAX_ROW_SIZE) == 0));
  CHECK(query.select("length(s) FROM repeat('x', 1000000) s") == "1000000");
  CHECK((claims.text(SQL_PROCEDURES) == "N" && claims.text(SQL_ACCESSIBLE_PROCEDURES) == "N"));
  CHECK(query.run("CREATE PROCEDURE p() LANGUAGE sql AS 'SELECT 1'") == "0A000");
  // Every level of SQL-92 has these.
  CHECK(claims.number(SQL_SQL_CONFORMANCE) == 0);
  CHECK(query.run("CREATE SCHEMA AUTHORIZATION CURRENT_USER CREATE TABLE t (i integer)") == "0A000");
}

void try_definitions(Claims& claims) {
  CHECK((claims.text(SQL_DATA_SOURCE_READ_ONLY) == "N" && claims.number(SQL_ODBC_SQL_CONFORMANCE) == SQL_OSC_CORE));
  CHECK(claims.number(SQL_NON_NULLABLE_COLUMNS) == SQL_NNC_NON_NULL);
  CHECK(claims.last_answer("CREATE TABLE t (a integer NOT NULL); INSERT INTO t VALUES (NULL)") == "23502");
  claims.prove_scripts(
      SQL_ALTER_TABLE,
      {{SQL_AT_ADD_COLUMN_SINGLE | SQL_AT_ADD_COLUMN_DEFAULT | SQL_AT_ADD_COLUMN_COLLATION,
        "INSERT INTO t VALUES (1); ALTER TABLE t ADD COLUMN b text COLLATE \"C\" DEFAULT 'x'; SELECT b FROM t", "x"},
       {SQL_AT_ADD_CONSTRAINT | SQL_AT_CONSTRAINT_NAME_DEFINITION,
        "ALTER TABLE t ADD COLUMN c integer CONSTRAINT low CHECK (c < 5); UPDATE t SET c = 9", "23514"},
       {SQL_AT_ADD_TABLE_CONSTRAINT, "ALTER TABLE t ADD CONSTRAINT one UNIQUE (a); INSERT INTO t VALUES (1)", "23505"},
       {SQL_AT_DROP_TABLE_CONSTRAINT_RESTRICT | SQL_AT_DROP_TABLE_CONSTRAINT_CASCADE,
        "ALTER TABLE t DROP CONSTRAINT one CASCADE; ALTER TABLE t DROP CONSTRAINT low RESTRICT;"
        "INSERT INTO t VALUES (1, '', 9)",
        "ok"},
       {SQL_AT_SET_COLUMN_DEFAULT, "ALTER TABLE t ALTER b SET DEFAULT 'y'; INSERT INTO t VALUES (2) RETURNING b", "y"},
       {SQL_AT_DROP_COLUMN_DEFAULT, "ALTER TABLE t ALTER b DROP DEFAULT; INSERT INTO t VALUES (3) RETURNING b", "NULL"},
       {SQL_AT_DROP_COLUMN_RESTRICT, "CREATE VIEW uses AS SELECT c FROM t; ALTER TABLE t DROP c RESTRICT", "2BP01"},
       {SQL_AT_DROP_COLUMN_CASCADE, "ALTER TABLE t DROP c CASCADE; TABLE uses", "42P01"}});
  claims.prove_scripts(SQL_INDEX_KEYWORDS, {{SQL_IK_ASC | SQL_IK_DESC, "CREATE INDEX ON t (a ASC, b DESC)", "ok"}});
  claims.prove_scripts(
      SQL_CREATE_VIEW,
      {{SQL_CV_CREATE_VIEW, "CREATE VIEW v AS SELECT a FROM t WHERE a > 2; TABLE v", "3"},
       {SQL_CV_CHECK_OPTION | SQL_CV_CASCADED,
        "CREATE VIEW w AS SELECT a FROM v WITH CASCADED CHECK OPTION; INSERT INTO w VALUES (0)", "44000"},
       {SQL_CV_LOCAL, "CREATE VIEW x AS SELECT a FROM v WITH LOCAL CHECK OPTION; INSERT INTO x VALUES (0)", "ok"}});
  claims.prove_scripts(SQL_DROP_VIEW, {{SQL_DV_RESTRICT, "DROP VIEW v RESTRICT", "2BP01"},
                                       {SQL_DV_DROP_VIEW | SQL_DV_CASCADE, "DROP VIEW v CASCADE; TABLE w", "42P01"}});
  claims.prove_scripts(SQL_CREATE_COLLATION,
                       {{SQL_CCOL_CREATE_COLLATION,
                         "CREATE COLLATION de (provider = icu, locale = 'de'); SELECT 'B' < 'a' COLLATE de", "0"}});
  claims.prove_scripts(SQL_DROP_COLLATION,
                       {{SQL_DC_DROP_COLLATION, "DROP COLLATION de; SELECT 'a' COLLATE de", "42704"}});

  CHECK(claims.text(SQL_INTEGRITY) == "Y");
  REQUIRE(claims.last_answer("CREATE TABLE parent (k integer); CREATE TABLE child (k integer)") == "ok");
  const auto after = [](std::string_view event, std::string_view rule) {
    return fmt::format(
        "DROP TABLE child, parent; CREATE TABLE parent (k integer PRIMARY KEY); INSERT INTO parent VALUES "
        "(1), (7);"
        "CREATE TABLE child (k integer DEFAULT 7 REFERENCES parent ON {} {}); INSERT INTO child VALUES (1);"
        "{} WHERE k = 1; TABLE child",
        event, rule, event == "DELETE" ? "DELETE FROM parent" : "UPDATE parent SET k = 2");
  };
  claims.prove_scripts(SQL_SQL92_FOREIGN_KEY_DELETE_RULE, {{SQL_SFKD_CASCADE, after("DELETE", "CASCADE"), "no data"},
                                                           {SQL_SFKD_NO_ACTION, after("DELETE", "NO ACTION"), "23503"},
                                                           {SQL_SFKD_SET_DEFAULT, after("DELETE", "SET DEFAULT"), "7"},
                                                           {SQL_SFKD_SET_NULL, after("DELETE", "SET NULL"), "NULL"}});
  claims.prove_scripts(SQL_SQL92_FOREIGN_KEY_UPDATE_RULE, {{SQL_SFKU_CASCADE, after("UPDATE", "CASCADE"), "2"},
                                                           {SQL_SFKU_NO_ACTION, after("UPDATE", "NO ACTION"), "23503"},
                                                           {SQL_SFKU_SET_DEFAULT, after("UPDATE", "SET DEFAULT"), "7"},
                                                           {SQL_SFKU_SET_NULL, after("UPDATE", "SET NULL"), "NULL"}});
}

void try_schemas_and_rights(Claims& claims) {
  claims.prove_scripts(SQL_CREATE_SCHEMA, {{SQL_CS_CREATE_SCHEMA, "CREATE SCHEMA s; CREATE ROLE r", "ok"}});
  // The two masks have the same bits.
  for (const auto& [type, table] : {std::pair(SQL_SCHEMA_USAGE, "s.t"), {SQL_CATALOG_USAGE, "tenon.s.u"}}) {
    claims.prove_scripts(type,
                         {{SQL_SU_TABLE_DEFINITION, fmt::format("CREATE TABLE {} (a integer)", table), "ok"},
                          {SQL_SU_DML_STATEMENTS, fmt::format("INSERT INTO {0} VALUES (4); TABLE {0}", table), "4"},
                          {SQL_SU_INDEX_DEFINITION, fmt::format("CREATE INDEX ON {} (a)", table), "ok"},
                          {SQL_SU_PRIVILEGE_DEFINITION, fmt::format("GRANT SELECT ON {} TO r", table), "ok"}});
  }
  // It lists a table that may only be written.
  CHECK(claims.text(SQL_ACCESSIBLE_TABLES) == "N");
  const auto granted = [](std::string_view right) {
    return fmt::format("GRANT {0} ON t TO r; SELECT has_table_privilege('r', 't', '{0}')", right);
  };
  const auto revoked = [](std::string_view right) {
    return fmt::format("REVOKE {0} ON t FROM r; SELECT has_table_privilege('r', 't', '{0}')", right);
  };
  claims.prove_scripts(
      SQL_SQL92_GRANT,
      {{SQL_SG_INSERT_COLUMN, "GRANT INSERT (a) ON t TO r; SELECT has_column_privilege('r', 't', 'a', 'INSERT')", "1"},
       {SQL_SG_UPDATE_COLUMN, "GRANT UPDATE (a) ON t TO r; SELECT has_column_privilege('r', 't', 'a', 'UPDATE')", "1"},
       {SQL_SG_SELECT_TABLE, granted("SELECT"), "1"},
       {SQL_SG_INSERT_TABLE, granted("INSERT"), "1"},
       {SQL_SG_UPDATE_TABLE, granted("UPDATE"), "1"},
       {SQL_SG_DELETE_TABLE, granted("DELETE"), "1"}});
  claims.prove_scripts(SQL_SQL92_REVOKE, {{SQL_SR_SELECT_TABLE, revoked("SELECT"), "0"},
                                          {SQL_SR_INSERT_TABLE, revoked("INSERT"), "0"},
                                          {SQL_SR_UPDATE_TABLE, revoked("UPDATE"), "0"},
                                          {SQL_SR_DELETE_TABLE, revoked("DELETE"), "0"},
                                          {SQL_SR_INSERT_COLUMN,
                                           "GRANT INSERT (a) ON t TO r; REVOKE INSERT (a) ON t FROM r; SELECT "
                                           "has_column_privilege('r', 't', 'a', 'INSERT')",
                                           "0"},
                                          {SQL_SR_UPDATE_COLUMN,
                                           "GRANT UPDATE (a) ON t TO r; REVOKE UPDATE (a) ON t FROM r; SELECT "
                                           "has_column_privilege('r', 't', 'a', 'UPDATE')",
                                           "0"}});
  claims.prove_scripts(SQL_DROP_SCHEMA,
                       {{SQL_DS_RESTRICT, "DROP SCHEMA s RESTRICT", "2BP01"},
                        {SQL_DS_DROP_SCHEMA | SQL_DS_CASCADE, "DROP SCHEMA s CASCADE; CREATE SCHEMA s", "ok"}});
}

void try_transactions(Claims& claims, const Query& query) {
  const auto set = [](const Link& link, SQLINTEGER attribute, SQLULEN value) {
    return link.call(SQLSetConnectAttr, attribute, reinterpret_cast<void*>(value), 0);
  };
  const auto end = [&](SQLSMALLINT completion) { return SQLEndTran(SQL_HANDLE_DBC, claims.handle, completion); };
  REQUIRE(set(claims, SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_OFF) == "ok");
  CHECK(claims.number(SQL_DEFAULT_TXN_ISOLATION) == SQL_TXN_READ_COMMITTED);
  CHECK(claims.last_answer("SHOW transaction_isolation") == "read committed");
  SQLUINTEGER levels = 0;
  for (const auto& [level, name] :
       {std::pair(SQL_TXN_REPEATABLE_READ, "repeatable read"), {SQL_TXN_READ_COMMITTED, "read committed"}}) {
    end(SQL_ROLLBACK);
    REQUIRE(set(claims, SQL_ATTR_TXN_ISOLATION, level) == "ok");
    if (claims.last_answer("SHOW transaction_isolation") == name) levels |= level;
  }
  CHECK(claims.number(SQL_TXN_ISOLATION_OPTION) == levels);

  CHECK((claims.number(SQL_TXN_CAPABLE) == SQL_TC_ALL && claims.text(SQL_MULTIPLE_ACTIVE_TXN) == "Y"));
  REQUIRE(query.run("CREATE TABLE undone (i integer); INSERT INTO undone VALUES (1)") == "ok");
  const Database other;
  REQUIRE(set(other, SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_OFF) == "ok");
  CHECK(Query(other).run("INSERT INTO t VALUES (9)") == "ok");
  SQLEndTran(SQL_HANDLE_DBC, other.handle, SQL_ROLLBACK);
  REQUIRE(end(SQL_ROLLBACK) == SQL_SUCCESS);
  CHECK(query.select("* FROM undone") == "42P01");

  for (const auto& [type, completion] :
       {std::pair(SQL_CURSOR_COMMIT_BEHAVIOR, SQL_COMMIT), {SQL_CURSOR_ROLLBACK_BEHAVIOR, SQL_ROLLBACK}}) {
    CHECK(claims.number(type) == SQL_CB_PRESERVE);
    REQUIRE(query.run("SELECT i FROM n ORDER BY i") == "ok");
    CHECK(query.next() == "1");
    REQUIRE(end(completion) == SQL_SUCCESS);
    const Lines rest = query.rows();
    CHECK((rest.size() == kNumbers - 1 && rest.back() == std::to_string(kNumbers)));
  }
  REQUIRE(set(claims, SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_ON) == "ok");
}

void try_batches_and_parameters(Claims& claims) {
  const Query query(claims, "DELETE FROM n WHERE i > 9998; SELECT 5");
  CHECK((claims.text(SQL_MULT_RESULT_SETS) == "Y" && claims.number(SQL_BATCH_ROW_COUNT) == SQL_BRC_EXPLICIT));
  CHECK(claims.number(SQL_BATCH_SUPPORT) == (SQL_BS_SELECT_EXPLICIT | SQL_BS_ROW_COUNT_EXPLICIT));
  SQLLEN count = 0;
  query.call(SQLRowCount, &count);
  CHECK((count == 2 && query.call(SQLMoreResults) == "ok" && query.rows() == Lines{"5"}));

  SQLSMALLINT type = 0;
  REQUIRE(query.call(SQLPrepare, narrow("SELECT i FROM n WHERE i = ?"), SQL_NTS) == "ok");
  query.call(SQLDescribeParam, 1, &type, nullptr, nullptr, nullptr);
  CHECK((claims.text(SQL_DESCRIBE_PARAMETER) == "Y" && type == SQL_BIGINT));

  std::array<SQLINTEGER, 2> values{3, 4};
  query.set(SQL_ATTR_PARAMSET_SIZE, values.size());
  query.call(SQLBindParameter, 1, SQL_PARAM_INPUT, SQL_C_SLONG, SQL_INTEGER, 0, 0, values.data(), 0, nullptr);
  REQUIRE(query.call(SQLExecute) == "ok");
  CHECK(claims.number(SQL_PARAM_ARRAY_SELECTS) == SQL_PAS_BATCH);
  CHECK((query.next() == "3" && query.call(SQLMoreResults) == "ok" && query.next() == "4"));
  REQUIRE(query.run("UPDATE n SET i = i WHERE i = ?") == "ok");
  query.call(SQLRowCount, &count);
  CHECK((claims.number(SQL_PARAM_ARRAY_ROW_COUNTS) == SQL_PARC_NO_BATCH && count == 2));

  const Query pieces(claims);
  SQLLEN unknown_length = SQL_LEN_DATA_AT_EXEC(0);
  SQLPOINTER token = nullptr;
  pieces.call(SQLBindParameter, 1, SQL_PARAM_INPUT, SQL_C_CHAR, SQL_LONGVARCHAR, 0, 0, &token, 0, &unknown_length);
  REQUIRE((pieces.run("SELECT ?") == "need data" && pieces.call(SQLParamData, &token) == "need data"));
  pieces.call(SQLPutData, narrow("abc"), 3);
  CHECK((claims.text(SQL_NEED_LONG_DATA_LEN) == "N" && pieces.call(SQLParamData, &token) == "ok" &&
         pieces.next() == "abc"));
}

void try_cursors(Claims& claims) {
  CHECK(claims.number(SQL_SCROLL_OPTIONS) == (SQL_SO_FORWARD_ONLY | SQL_SO_STATIC));
  CHECK(claims.number(SQL_SCROLL_CONCURRENCY) == SQL_SCCO_READ_ONLY);
  CHECK((claims.number(SQL_POS_OPERATIONS) == SQL_POS_POSITION && claims.number(SQL_LOCK_TYPES) == SQL_LCK_NO_CHANGE));
  CHECK(claims.number(SQL_GETDATA_EXTENSIONS) == (SQL_GD_ANY_COLUMN | SQL_GD_ANY_ORDER | SQL_GD_BOUND | SQL_GD_BLOCK));
  CHECK((claims.text(SQL_ROW_UPDATES) == "N" && claims.number(SQL_CURSOR_SENSITIVITY) == SQL_UNSPECIFIED));
  for (const bool scrolls : {false, true}) {
    const Query query(claims);
    REQUIRE(query.set(SQL_ATTR_CURSOR_TYPE, scrolls ? SQL_CURSOR_STATIC : SQL_CURSOR_FORWARD_ONLY) == "ok");
    CHECK(claims.number(scrolls ? SQL_STATIC_CURSOR_ATTRIBUTES2 : SQL_FORWARD_ONLY_CURSOR_ATTRIBUTES2) ==
          (SQL_CA2_READ_ONLY_CONCURRENCY | SQL_CA2_MAX_ROWS_SELECT | SQL_CA2_MAX_ROWS_CATALOG));
    CHECK(query.set(SQL_ATTR_CONCURRENCY, SQLULEN{SQL_CONCUR_READ_ONLY}) == "ok");
    CHECK(query.set(SQL_ATTR_CONCURRENCY, SQLULEN{SQL_CONCUR_LOCK}) == "warning 01S02");
    query.set(SQL_ATTR_MAX_ROWS, SQLULEN{2});
    REQUIRE(query.call(SQLTables, nullptr, 0, nullptr, 0, nullptr, 0, nullptr, 0) == "ok");
    CHECK(query.rows().size() == 2);

    query.set(SQL_ATTR_MAX_ROWS, SQLULEN{10});
    query.set(SQL_ATTR_ROW_ARRAY_SIZE, SQLULEN{2});
    std::array<SQLINTEGER, 2> bound{};
    REQUIRE(query.run("SELECT i, -i FROM n ORDER BY i") == "ok");
    query.call(SQLBindCol, 2, SQL_C_SLONG, bound.data(), 0, nullptr);
    const auto moves = [&](SQLSMALLINT direction, SQLLEN offset, SQLINTEGER row) {
      return query.call(SQLFetchScroll, direction, offset) == "ok" && bound[0] == -row;
    };
    CHECK((moves(SQL_FETCH_NEXT, 0, 1) && query.call(SQLSetPos, 2, SQL_POSITION, SQL_LOCK_NO_CHANGE) == "ok"));
    CHECK((query.text(2) == "-2" && query.text(1) == "2"));
    const bool has_scrolled = moves(SQL_FETCH_LAST, 0, 9) && moves(SQL_FETCH_PRIOR, 0, 7) &&
                              moves(SQL_FETCH_RELATIVE, -1, 6) && moves(SQL_FETCH_ABSOLUTE, 4, 4) &&
                              moves(SQL_FETCH_FIRST, 0, 1);
    CHECK(has_scrolled == scrolls);
    CHECK(claims.number(scrolls ? SQL_STATIC_CURSOR_ATTRIBUTES1 : SQL_FORWARD_ONLY_CURSOR_ATTRIBUTES1) ==
          (SQL_CA1_NEXT | SQL_CA1_POS_POSITION | SQL_CA1_LOCK_NO_CHANGE |
           (scrolls ? SQL_CA1_ABSOLUTE | SQL_CA1_RELATIVE : 0)));
  }
  CHECK(claims.number(SQL_FETCH_DIRECTION) == (SQL_FD_FETCH_NEXT | SQL_FD_FETCH_FIRST | SQL_FD_FETCH_LAST |
                                               SQL_FD_FETCH_PRIOR | SQL_FD_FETCH_ABSOLUTE | SQL_FD_FETCH_RELATIVE));
}

bool is_proved_with_escapes(int type) {
  const std::set<int> types{SQL_AGGREGATE_FUNCTIONS,
                            SQL_CREATE_TABLE,
                            SQL_DATETIME_LITERALS,
                            SQL_DDL_INDEX,
                            SQL_DROP_TABLE,
                            SQL_INFO_SCHEMA_VIEWS,
                            SQL_INSERT_STATEMENT,
                            SQL_OJ_CAPABILITIES,
                            SQL_SQL92_DATETIME_FUNCTIONS,
                            SQL_SQL92_NUMERIC_VALUE_FUNCTIONS,
                            SQL_SQL92_PREDICATES,
                            SQL_SQL92_RELATIONAL_JOIN_OPERATORS,
                            SQL_SQL92_ROW_VALUE_CONSTRUCTOR,
                            SQL_SQL92_STRING_FUNCTIONS,
                            SQL_SQL92_VALUE_EXPRESSIONS,
                            SQL_SUBQUERIES,
                            SQL_TIMEDATE_ADD_INTERVALS,
                            SQL_TIMEDATE_DIFF_INTERVALS,
                            SQL_UNION,
                            SQL_CONVERT_GUID};
  return types.contains(type) || (type >= SQL_CONVERT_FUNCTIONS && type <= SQL_CONVERT_LONGVARBINARY) ||
         (type >= SQL_CONVERT_WCHAR && type <= SQL_CONVERT_WVARCHAR);
}

TEST_CASE("every claim of SQLGetInfo holds", "[odbc][private]") {
  Claims claims;
  const Query query(claims);
  try_names(claims, query);
  try_versions(claims, query);
  try_queries(claims, query);
  try_definitions(claims);
  try_schemas_and_rights(claims);
  try_transactions(claims, query);
  try_batches_and_parameters(claims);
  try_cursors(claims);

  // Zero and the empty text claim nothing: a mask with no ability, or a limit that is not known.
  const std::set<int> of_the_manager{SQL_DM_VER,      SQL_DRIVER_HDBC,  SQL_DRIVER_HDESC, SQL_DRIVER_HENV,
                                     SQL_DRIVER_HLIB, SQL_DRIVER_HSTMT, SQL_ODBC_VER};
  for (int type = 0; type < 10'100; type = type == 200 ? 10'000 : type + 1) {
    if (claims.tried.contains(type) || is_proved_with_escapes(type) || of_the_manager.contains(type)) continue;
    std::array<SQLUINTEGER, 100> answer{};
    claims.call(SQLGetInfo, type, answer.data(), sizeof(answer), nullptr);
    CAPTURE(type);
    CHECK(answer[0] == 0);
  }
}

TEST_CASE("only the key PowerQuery makes the driver claim more than is true", "[odbc]") {
  const Link link;
  CHECK(link.open("PowerQuery=perhaps") == "22023");
  REQUIRE(link.open("PowerQuery=yes") == "ok");
  CHECK(link.mask(SQL_SQL_CONFORMANCE) == SQL_SC_SQL92_FULL);
  CHECK(link.mask(SQL_GROUP_BY) == SQL_GB_NO_RELATION);
}

}  // namespace
}  // namespace tenon::calls
