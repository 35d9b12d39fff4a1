#include <fmt/format.h>

#include "tests/engine/test_session.h"

namespace tenon::test {
namespace {

using Catch::Contains;

// `link` is written with {0} for each number from 1 to `count`, and {1} for the one before.
std::string chain(std::string_view link, int count) {
  std::string text;
  for (int i = 1; i <= count; ++i) text += fmt::format(fmt::runtime(link), i, i - 1);
  return text;
}

TEST_CASE("a view that another reads keeps its columns when it is replaced", "[view]") {
  const std::string reader = GENERATE("VIEW", "TEMP VIEW");
  TestSession session;
  session.run("CREATE VIEW low AS SELECT 1 AS a, 2 AS b");
  session.run("CREATE " + reader + " high AS SELECT * FROM low t (x, y) UNION ALL SELECT 3, 4");
  for (const char* list : {"1 AS a", "2 AS b, 1 AS a", "1 AS a, 2.5 AS b"})
    CHECK(session.error(fmt::format("CREATE OR REPLACE VIEW low AS SELECT {}", list)).state().code() == "42P16");
  session.run("CREATE OR REPLACE VIEW low AS SELECT 5 AS a, 6 AS b, 7 AS c");
  CHECK(session.sorted("TABLE high") == Lines{"3|4", "5|6"});
  session.run("DROP VIEW high; CREATE OR REPLACE VIEW low AS SELECT 'free' AS z");
  CHECK(session.run("CREATE VIEW again AS SELECT z FROM low; TABLE again") == Lines{"free"});
}

TEST_CASE("a new view sees the columns that a replaced view far below it has gained", "[view]") {
  TestSession session;
  const std::string kind = GENERATE("", "TEMP");
  const std::string middle =
      GENERATE("TABLE v0", "SELECT /*+ LOOKUP(v0) */ v0.* FROM (SELECT 1 AS a) t JOIN v0 USING (a)");
  CAPTURE(kind, middle);
  session.run(
      fmt::format("CREATE {0} VIEW v0 AS SELECT 1 AS a; CREATE VIEW v1 AS {1};"
                  "CREATE VIEW v2 AS TABLE v1; CREATE VIEW v3 AS TABLE v2;"
                  "CREATE OR REPLACE {0} VIEW v0 AS SELECT 1 AS a, 2 AS b; CREATE VIEW v4 AS SELECT b FROM v2",
                  kind, middle));
  CHECK(session.run("TABLE v4") == Lines{"2"});
  CHECK(session.error(fmt::format("CREATE OR REPLACE {} VIEW v0 AS TABLE v3", kind)).state() ==
        SqlState::kInvalidObjectDefinition);
}

TEST_CASE("readers, spellings and indexes are found as relations come and go", "[view]") {
  TestSession session;
  const std::string kind = GENERATE("", "TEMP");
  CAPTURE(kind);
  session.run(fmt::format("CREATE {0} VIEW \"Base\" AS SELECT 1 AS a; CREATE VIEW reader AS TABLE base", kind));
  CHECK(session.error("DROP VIEW base").state() == SqlState::kDependentObjectsStillExist);
  session.run("CREATE OR REPLACE VIEW reader AS SELECT 2 AS a; DROP VIEW base");
  CHECK(session.error("TABLE base").state() == SqlState::kUndefinedTable);
  session.run("CREATE TEMP TABLE t (a int); CREATE INDEX i ON t (a); DROP INDEX i; CREATE INDEX i ON t (a)");
  CHECK(session.error("CREATE INDEX i ON t (a)").state() == SqlState::kDuplicateTable);
  session.run("DROP TABLE t; CREATE TEMP TABLE t (a int); CREATE INDEX i ON t (a)");
}

TEST_CASE("a view whose file is gone can be replaced under its readers", "[view]") {
  TestSession session;
  session.write_file("old.csv", "a,b\n1,2\n");
  session.run("CREATE VIEW low AS SELECT * FROM 'old.csv'; CREATE VIEW high (x, y) AS SELECT * FROM low");
  std::filesystem::remove(session.path() / "old.csv");
  session.run("CREATE OR REPLACE VIEW low AS SELECT 4 AS b, 3 AS a");
  CHECK(session.run("SELECT x, y FROM high") == Lines{"3|4"});
}

TEST_CASE("a later temporary table does not take the place of what a session's view reads", "[view]") {
  TestSession session;
  session.run("CREATE VIEW t AS SELECT 1 AS a; CREATE TEMP VIEW v AS TABLE t; CREATE TEMP TABLE t AS SELECT 2 AS a");
  CHECK(session.run("TABLE v") == Lines{"1"});
}

TEST_CASE("a new view sees the columns that a file far below it has now", "[view]") {
  TestSession session;
  session.write_file("f.csv", "a\n1\n");
  session.run("CREATE VIEW v0 AS SELECT * FROM 'f.csv';" + chain("CREATE VIEW v{0} AS TABLE v{1};", 3));
  session.write_file("f.csv", "b,c\n2,3\n");
  CHECK(session.error("CREATE VIEW w AS SELECT a FROM v2").state() == SqlState::kUndefinedColumn);
  CHECK(session.run("CREATE VIEW w AS SELECT c FROM v2; TABLE w") == Lines{"3"});
}

TEST_CASE("a view whose path is computed keeps its columns from one file to the next", "[view]") {
  TestSession session;
  session.write_file("public.csv", "a,b\n1,2\n");
  session.write_file("other.csv", "b,a\n4,3\n");
  session.run("CREATE VIEW v (x, y) AS SELECT * FROM read_csv(current_schema || '.csv')");
  CHECK(session.run("CREATE SCHEMA other; SET search_path = other; TABLE public.v") == Lines{"3|4"});
}

TEST_CASE("declared columns keep to the names that their file's header had", "[view]") {
  TestSession session;
  session.write_file("f.csv", "id,\"Unit, net\",qty\n1,10,20\n");
  session.run("CREATE FOREIGN TABLE t (id int, price int, qty int) SERVER files OPTIONS (path 'f.csv')");
  session.write_file("f.csv", "qty,extra,id,\"Unit, net\"\n20,0,1,10\n");
  CHECK(session.run("TABLE t") == Lines{"1|10|20"});
  session.write_file("f.csv", "id,discount,qty\n1,99,20\n");
  CHECK_THROWS_WITH(session.run("TABLE t"), Contains("Unit, net"));
}

TEST_CASE("views that double with every level are shared, and volatile ones are not", "[view]") {
  TestSession session;
  session.run("CREATE VIEW v0 AS SELECT 1 AS a;" +
              chain("CREATE VIEW v{0} AS SELECT max(a) + 1 AS a FROM (TABLE v{1} UNION ALL TABLE v{1}) t;", 60));
  CHECK(session.run("TABLE v60") == Lines{"61"});
  session.run("CREATE VIEW r0 AS SELECT random() AS a;" +
              chain("CREATE VIEW r{0} AS TABLE r{1} UNION ALL TABLE r{1};", 9));
  CHECK(session.run("SELECT count(DISTINCT a) FROM r9") == Lines{"512"});
}

TEST_CASE("long chains are planned without a copy of all that lies below each link", "[view]") {
  TestSession session;
  const std::string start = "WITH c0 AS (SELECT i::float8 AS a FROM generate_series(1, 10) i)";
  const std::string doubling = start + chain(", c{0} AS (SELECT a + a AS a FROM c{1} WHERE a > 0)", 500);
  CHECK(session.run(doubling + " SELECT count(*) FROM c500") == Lines{"10"});
  CHECK(session.run(doubling + " SELECT 1 WHERE 0 NOT IN (TABLE c500)") == Lines{"1"});
  const std::string sums = chain(" + (SELECT max(a) FROM c0 u WHERE u.a < t.a + {0})", 100);
  CHECK(session.run(start + " SELECT 0" + sums + " FROM c0 t WHERE a = 10") == Lines{"1000"});
  // Each has a copy of the rows, and a column for each in every copy would pass the limit.
  session.set("memory_limit", "64MB");
  CHECK(session.run(start + " SELECT 0" + chain(" + count(DISTINCT a + {0})", 3000) + " FROM c0") == Lines{"30000"});
  const std::string correlated = chain(", c{0} AS (TABLE c{1} UNION ALL TABLE c{1})", 30);
  CHECK(session.error("SELECT (WITH c0 AS (SELECT i)" + correlated + " TABLE c30) FROM generate_series(1, 2) i")
            .state() == SqlState::kStatementTooComplex);
}

}  // namespace
}  // namespace tenon::test
