#include "core/memory.h"
#include "tests/engine/test_session.h"

namespace tenon::test {
namespace {

using Catch::Contains;

std::string repeated(std::string_view pattern, size_t count, std::string_view separator = "") {
  std::string text;
  for (size_t i = 0; i < count; ++i) text.append(i == 0 ? "" : separator).append(fmt::format(fmt::runtime(pattern), i));
  return text;
}

TEST_CASE("an error points at its place in the text as it was typed", "[errors]") {
  TestSession session;
  session.write_file("emp.csv", "name,salary\nAda,10\n");
  const auto place = [&](const std::string& text) { return text.substr(session.error(text).offset().value()); };
  CHECK(place("SELECT 'é', FROM 'emp.csv'") == "FROM 'emp.csv'");
  CHECK(place("SELECT 1 FROM 'emp.csv', (SELECT 1) /* a comment */ WHERE = 2") == "= 2");
  CHECK(place("SELECT 1 FROM 'emp.csv', (SELECT 1) WHERE salry > 2") == "salry > 2");
  CHECK(place("SELECT name + 1 FROM 'emp.csv'") == "+ 1 FROM 'emp.csv'");
  CHECK(place("SELECT 'open") == "'open");
  CHECK(place("SELECT CAST('ten' AS integer)") == "'ten' AS integer)");
  CHECK(place("SELECT * FROM 'missing.csv'") == "'missing.csv'");
}

TEST_CASE("an unknown name gives the nearest match, and another dialect's form the standard one", "[errors]") {
  TestSession session;
  session.run("CREATE SCHEMA hr; CREATE TABLE hr.employees (salary int); CREATE TABLE dept (deptno int)");
  CHECK_THAT(session.error("SELECT slary FROM hr.employees").hint(), Contains("\"salary\""));
  CHECK_THAT(session.error("SELECT e.slary FROM hr.employees e").hint(), Contains("\"salary\""));
  CHECK_THAT(session.error("SELECT * FROM depts").hint(), Contains("\"dept\""));
  CHECK_THAT(session.error("SELECT * FROM employees").hint(), Contains("\"hr.employees\""));
  CHECK_THAT(session.error("SELECT rond(1.5)").hint(), Contains("round"));
  CHECK_THAT(session.error("SELECT TOP 10 deptno FROM dept").hint(), Contains("LIMIT"));
  CHECK_THAT(session.error("SELECT `deptno` FROM dept").hint(), Contains("double quotes"));
}

TEST_CASE("a bad value names its file, line and column", "[errors]") {
  TestSession session;
  session.write_file("stock.csv", "part,qty\nbolt,8\n\"two\nlines\",9\nnut,a dozen\n");
  const Error error = session.error("SELECT sum(qty) FROM read_csv('stock.csv', types => 'qty integer')");
  CHECK_THAT(error.message() + error.detail(), Contains("stock.csv") && Contains("line 5") && Contains("qty"));
}

TEST_CASE("an error in rows that are read ahead fails only a query that needs them", "[errors]") {
  TestSession session;
  session.write_file("n.csv", "n\n" + repeated("{}\n", 600'000) + "many\n" + repeated("{}\n", 600'000));
  session.run("CREATE VIEW numbers AS SELECT * FROM read_csv('n.csv', types => 'n integer')");
  CHECK(session.run("SELECT 7 UNION ALL SELECT sum(1 / (x - 2)) FROM generate_series(1, 3) x LIMIT 1") == Lines{"7"});
  CHECK(session.run("SELECT x FROM generate_series(1, 8000) x WHERE 1 / (x - 5000) = 0 LIMIT 1") == Lines{"1"});
  for (const int threads : {1, 2, 8}) {
    session.run(fmt::format("SET threads = {}", threads));
    CHECK(session.run("SELECT n FROM numbers LIMIT 1 OFFSET 590000") == Lines{"590000"});
    CHECK(session.run("SELECT n FROM numbers WHERE 1 / (n - 20000) = 0 LIMIT 1 OFFSET 9000") == Lines{"9000"});
    CHECK(session.run("SELECT count(*) FROM (SELECT n FROM numbers LIMIT 590000) WHERE n >= 0") == Lines{"590000"});
    for (const char* text : {"SELECT n FROM numbers LIMIT 1 OFFSET 600000", "SELECT sum(n) FROM numbers LIMIT 1",
                             "SELECT n FROM numbers ORDER BY n LIMIT 1", "SELECT n FROM numbers WHERE n < 0 LIMIT 1",
                             "SELECT count(n) FROM (SELECT n FROM numbers LIMIT 5) a FULL JOIN numbers USING (n)",
                             "SELECT 1 FROM numbers a JOIN numbers b USING (n) LIMIT 1"}) {
      CAPTURE(threads, text);
      CHECK_THAT(session.error(text).message(), Contains("many"));
    }
  }
}

TEST_CASE("what is too deep or too large is refused, and what BI tools send runs", "[limits][deep]") {
  TestSession session;
  for (const std::string& text :
       {"SELECT 0" + repeated("+1", 10'001), "SELECT " + repeated("(", 20'000) + "1" + repeated(")", 20'000),
        "SELECT 1" + repeated("::int", 20'000), "SELECT " + repeated("NOT ", 20'000) + "true",
        repeated("SELECT {}", 10'002, " UNION "), "SELECT 1 FROM " + repeated("(SELECT 1) t{}", 1002, ","),
        "SELECT " + repeated("(", 40) + "x" + repeated(" BETWEEN x AND x)", 40) + " FROM (VALUES (true)) t (x)"}) {
    CAPTURE(text.substr(0, 40));
    CHECK(session.error(text).state() == SqlState::kStatementTooComplex);
  }
  CHECK(session.error("SELECT '" + std::string(8 * kMegabyte, 'x') + "'").state() == SqlState::kProgramLimitExceeded);

  CHECK(session.run("SELECT x" + repeated("+1", 9000) + " FROM (VALUES (1)) t (x)") == Lines{"9001"});
  CHECK(session.run("SELECT count(*) FROM generate_series(1, 200000) x WHERE x IN (" + repeated("{}", 100'000, ",") +
                    ")") == Lines{"99999"});
  CHECK(session.run("SELECT count(*) FROM generate_series(1, 6000) x WHERE " + repeated("x = {}", 5000, " OR ")) ==
        Lines{"4999"});
  CHECK(session.run("SELECT count(*) FROM (" + repeated("SELECT {}", 1000, " UNION ") + ")") == Lines{"1000"});
  CHECK(session.run("SELECT * FROM " + repeated("(SELECT * FROM ", 500) + "(SELECT 7)" + repeated(")", 500)) ==
        Lines{"7"});
}

TEST_CASE("a script is cut only at semicolons outside quotes and comments", "[script]") {
  const auto parts = engine::split_script(
      "SELECT ';', \"a;\", E'\\';', $t$;$t$ /* ; /* ; */ */ -- ;\n; ; -- x\n SELECT $1; SELECT 'a;");
  REQUIRE(parts.size() == 3);
  CHECK(parts[1].text == "SELECT $1;");
  CHECK(parts[2].text == "SELECT 'a;");
  CHECK_FALSE(parts[2].terminated);
}

TEST_CASE("parameters take their types from their context", "[parameters]") {
  TestSession session;
  session.run("CREATE TABLE t (n bigint, d date); INSERT INTO t VALUES (1, '2024-02-29'), (2, '2025-01-01')");
  const std::string query = "SELECT n, $4 FROM t WHERE d > $1 AND n IN ($2, $3) LIMIT $5";
  const engine::Description description = session.session().describe(engine::parse(query));
  CHECK(description.parameters ==
        std::vector<Type>{TypeId::kDate, TypeId::kBigint, TypeId::kBigint, TypeId::kText, TypeId::kBigint});
  CHECK(description.columns->at(0).type == Type(TypeId::kBigint));
  const std::array values{Value::text("2024-06-01", TypeId::kUnknown), Value::integer(1), Value::double_precision(2),
                          Value::text("'; DROP TABLE t; --"), Value::bigint(5)};
  CHECK(session.run(query, values) == Lines{"2|'; DROP TABLE t; --"});
  CHECK(session.error("SELECT $1").state() == SqlState::kUndefinedParameter);
}

TEST_CASE("a catalog's tables and views outlive the session, and its folder can move", "[catalog]") {
  const TempDirectory folder;
  folder.write_file("old/emp.csv", "Name,year\nAda,1815\n");
  {
    TestSession session(folder.path() / "old/c.tenon");
    session.session().set_working_directory(folder.path() / "old");
    session.run(
        "CREATE FOREIGN TABLE emp () SERVER files OPTIONS (path 'emp.csv');"
        "CREATE VIEW pairs AS SELECT * FROM emp a JOIN 'emp.csv' b USING (name);"
        "CREATE TEMP TABLE scratch (n int); CREATE VIEW over_scratch AS SELECT * FROM scratch");
    CHECK(session.session().take_notices().size() == 1);
  }
  std::filesystem::rename(folder.path() / "old", folder.path() / "new");
  TestSession session(folder.path() / "new/c.tenon");
  CHECK(session.run("SELECT name, year, year_1 FROM pairs") == Lines{"Ada|1815|1815"});
  CHECK(session.session().describe(engine::parse("SELECT name FROM pairs")).columns->at(0).name == "Name");
  CHECK(session.run("SELECT table_name FROM information_schema.tables ORDER BY 1") == Lines{"emp", "pairs"});
  CHECK(session.error("DROP FOREIGN TABLE emp").state() == SqlState::kDependentObjectsStillExist);
}

TEST_CASE("a result that is open does not see later writes", "[tables]") {
  TestSession session;
  session.run("CREATE TABLE t AS SELECT 1 AS n");
  const auto open = session.session().execute(engine::parse("SELECT sum(n) FROM t"));
  session.run("INSERT INTO t SELECT n + 1 FROM t; DROP TABLE t");
  CHECK(open->next()->columns[0].value(0) == Value::bigint(1));
}

TEST_CASE("large groupings and sorts give the same rows on any threads, in memory and spilled",
          "[aggregator][sorter]") {
  TestSession session;
  session.write_file("a.csv", numbered_rows(120'000, 40'000));
  session.set("threads", GENERATE("1", "4"));
  const std::string cache = GENERATE("auto", "2MB", "1kB");
  session.set("data_cache_size", cache);
  CAPTURE(cache);
  for (const char* query : {"SELECT max(pad) FROM 'a.csv' GROUP BY k", "SELECT pad FROM 'a.csv' ORDER BY k"}) {
    CHECK((session.plan_values(query, "spilled_bytes").at(0) == "0") == (cache == "auto"));
  }
  CHECK(session.run("SELECT count(*), max(s) FROM (SELECT string_agg(n::text, ',' ORDER BY n DESC) s FROM 'a.csv' "
                    "GROUP BY ROLLUP (k) "
                    "HAVING count(*) FILTER (WHERE n < 80000) = 2)") == Lines{"40000|99999,59999,19999"});
  CHECK(session.run("SELECT count(*), sum(c), min(s), max(s), min(p) FROM (SELECT count(*) c, sum(n) s, max(pad) p "
                    "FROM 'a.csv' GROUP BY k)") == Lines{"40000|120000|120000|239997|the text of row 60000"});
  CHECK(session.run("SELECT count(DISTINCT k), count(DISTINCT pad), sum(DISTINCT k), count(*) FROM 'a.csv'") ==
        Lines{"40000|120000|799980000|120000"});
  const Lines sorted = session.run("SELECT pad FROM 'a.csv' ORDER BY pad DESC");
  CHECK(sorted.size() == 120'000);
  CHECK(std::is_sorted(sorted.rbegin(), sorted.rend()));
  CHECK(session.run("SELECT pad FROM 'a.csv' ORDER BY pad DESC LIMIT 2 OFFSET 5000") ==
        Lines{sorted[5000], sorted[5001]});
  CHECK(session.run("SELECT n FROM 'a.csv' LIMIT 2 OFFSET 100000") == Lines{"100000", "100001"});
  CHECK(session.cache_files() == 0);
}

}  // namespace
}  // namespace tenon::test
