#include <sqlite3.h>

#include "tests/engine/test_session.h"

namespace tenon::test {
namespace {

using Catch::Contains;

struct Tables : TestSession {
  Tables() {
    write_file("big.csv", numbered_rows(20'000, 100));
    write_file("small.csv", numbered_rows(100, 100));
    run("CREATE FOREIGN TABLE big () SERVER files OPTIONS (path 'big.csv', sorted_by 'n');"
        "CREATE FOREIGN TABLE small () SERVER files OPTIONS (path 'small.csv', sorted_by 'n')");
  }
};

TEST_CASE("the smaller side is master, however the join is written", "[planner]") {
  Tables session;
  const std::string type = GENERATE("INNER", "LEFT", "RIGHT", "FULL");
  for (const auto& [first, second] : {std::pair("big b", "small s"), std::pair("small s", "big b")}) {
    const std::string query = fmt::format("SELECT b.pad, s.pad FROM {} {} JOIN {} USING (k)", first, type, second);
    CHECK(session.plan_values(query, "master") == Lines{"[s]"});
    CHECK(session.plan_values(query, "detail") == Lines{"[b]"});
    CHECK_THAT(session.plan_values(query, "join_type").at(0), Catch::Equals(type, Catch::CaseSensitive::No));
    CHECK_THAT(session.plan_values(query, "reason").at(0), Contains("fewer bytes"));
  }
}

TEST_CASE("a filter reaches its scan, counts in the choice of master, and crosses an equality", "[planner]") {
  Tables session;
  const std::string query = "SELECT b.pad, s.pad FROM big b JOIN small s USING (k) WHERE b.n = 7";
  CHECK(session.plan_values(query, "master") == Lines{"[b]"});
  CHECK(session.plan_values(query, "rows") == Lines{"1", "1", "100"});
  CHECK(session.plan_values(query, "columns") == Lines{"[k,pad]", "[k,pad]"});
  CHECK(session.plan_values("SELECT 1 FROM big b JOIN small s USING (k) WHERE s.k = 7", "rows") ==
        Lines{"200", "200", "200", "1"});
}

TEST_CASE("conditions turn outer joins and products into inner hash joins", "[planner]") {
  Tables session;
  CHECK(session.plan_values("SELECT 1 FROM big b FULL JOIN small s USING (k) WHERE s.n > 5", "join_type") ==
        Lines{"right"});
  CHECK(session.plan_values("SELECT 1 FROM big b LEFT JOIN small s USING (k) WHERE s.n > 5", "join_type") ==
        Lines{"inner"});
  CHECK(session.plan_values("SELECT 1 FROM big b LEFT JOIN small s USING (k) WHERE s.n IS NULL", "join_type") ==
        Lines{"left"});
  CHECK(session.plan_values("SELECT 1 FROM big b, small s WHERE (b.k = s.k AND b.n < 5) OR (s.n = 9 AND b.k = s.k)",
                            "algorithm") == Lines{"hash"});
  CHECK(session.plan_values("SELECT 1 FROM small x, small y, big b WHERE b.k = x.k AND b.n = y.k", "algorithm") ==
        Lines{"hash", "hash"});
  CHECK(session.plan_values("SELECT 1 FROM big b JOIN small s ON b.k IS NOT DISTINCT FROM s.k", "algorithm") ==
        Lines{"hash"});
}

TEST_CASE("ordered inputs are merged", "[planner]") {
  Tables session;
  const auto algorithms = [&](const char* query) { return session.plan_values(query, "algorithm"); };
  CHECK(algorithms("SELECT 1 FROM big JOIN small USING (n)") == Lines{"merge"});
  CHECK(algorithms("SELECT 1 FROM big x JOIN big y USING (n) JOIN small z USING (n)") == Lines{"merge", "merge"});
  CHECK(algorithms("SELECT 1 FROM (SELECT * FROM big ORDER BY k DESC) b JOIN (SELECT * FROM small ORDER BY k DESC) s "
                   "USING (k)") == Lines{"merge"});
  CHECK(algorithms("SELECT 1 FROM (SELECT * FROM big ORDER BY k DESC) b JOIN small s ON b.k = s.n") == Lines{"hash"});
  CHECK(algorithms("SELECT 1 FROM big b JOIN small s ON b.n::text = s.n::text") == Lines{"hash"});
  CHECK(session.run("SELECT count(*), sum(y.k) FROM big x JOIN big y USING (n)") == Lines{"20000|990000"});
}

TEST_CASE("a SQLite index gives the order for a merge", "[planner]") {
  Tables session;
  sqlite3* database = nullptr;
  sqlite3_open((session.path() / "s.db").c_str(), &database);
  REQUIRE(sqlite3_exec(database,
                       "CREATE TABLE t (n INTEGER, v TEXT); CREATE INDEX by_n ON t (n); INSERT INTO t VALUES (9, 'b'), "
                       "(NULL, 'c'), (2, 'a')",
                       nullptr, nullptr, nullptr) == SQLITE_OK);
  sqlite3_close(database);
  session.run(
      "CREATE SERVER s FOREIGN DATA WRAPPER sqlite OPTIONS (path 's.db'); IMPORT FOREIGN SCHEMA main FROM SERVER s "
      "INTO public");
  const std::string query = "SELECT v, pad FROM t LEFT JOIN big USING (n)";
  CHECK(session.plan_values(query, "algorithm") == Lines{"merge"});
  CHECK(session.sorted(query) == Lines{"a|the text of row 2", "b|the text of row 9", "c|NULL"});
}

TEST_CASE("a false sorted_by is an error wherever the fault lies, even under a LIMIT", "[planner]") {
  Tables session;
  session.set("threads", GENERATE("1", "4"));
  session.set("memory_limit", "16MB");
  const size_t late = GENERATE(1, 2048, 29'999);
  std::string text = "n,pad\n";
  for (size_t row = 0; row < 30'000; ++row)
    text += fmt::format("{},some text to fill the file\n", row == late ? 0 : row + 1);
  session.write_file("false.csv", text);
  for (const char* tail : {"", "LIMIT 1", "WHERE f.n > 0"}) {
    const Error error = session.error(
        fmt::format("SELECT 1 FROM small s LEFT JOIN read_csv('false.csv', sorted_by => 'n') f USING (n) {}", tail));
    CHECK(error.message() == "table \"false.csv\" is not sorted by n");
    CHECK(error.detail() == fmt::format("Key (0) comes after key ({}).", late));
  }
}

TEST_CASE("a hint outranks a setting, and a wrong hint is an error", "[planner]") {
  Tables session;
  session.set("join_algorithm", "nested_loop");
  const auto with = [](std::string_view hints) {
    return fmt::format("SELECT /*+ {} */ b.pad FROM big b JOIN small s USING (k)", hints);
  };
  CHECK(session.plan_values(with("HASH(b s) MASTER(b)"), "master") == Lines{"[b]"});
  CHECK(session.plan_values(with("merge(B, s)"), "algorithm") == Lines{"merge"});
  CHECK(session.plan_values(with("HASH(b s) JOINER(b s, data_cache_size='1kB') MASTER(b)"), "spilled_bytes") !=
        Lines{"0"});
  CHECK_THAT(session.error(with("JOINER(b s, cache_directory='/no/such')")).message(), Contains("/no/such"));
  CHECK_THAT(session.error(with("MASTR(b)")).hint(), Contains("MASTER"));
  CHECK_THAT(session.error(with("MASTER(x)")).message(), Contains("\"x\""));
  CHECK_THAT(session.error(with("MASTER(b) MASTER(s)")).message(), Contains("contradict"));
  CHECK_THAT(session.error(with("JOINER(b s, speed=11)")).message(), Contains("speed"));
  CHECK_THAT(session.error(with("MASTER(b")).message(), Contains("syntax"));
  CHECK_THAT(session.error("SELECT /*+ MASTER(big) */ 1 FROM big").message(), Contains("fits no join"));
  CHECK(session.error("SELECT /*+ HASH(b s) */ 1 FROM big b, small s").state() == SqlState::kFeatureNotSupported);
}

TEST_CASE("text keys can ignore case, by setting or by hint", "[planner]") {
  TestSession session;
  session.write_file("a.csv", "name,n\nStraße,1\nÉcole,2\n");
  session.write_file("b.csv", "name,m\nSTRASSE,3\nécole,4\n");
  const auto count = [&](const char* hint) {
    return session.run(fmt::format("SELECT {} count(*) FROM 'a.csv' a JOIN 'b.csv' b USING (name)", hint));
  };
  CHECK(count("") == Lines{"0"});
  CHECK(count("/*+ JOINER(a b, case_sensitive=off) */") == Lines{"2"});
  session.set("case_sensitive_joins", "off");
  CHECK(count("") == Lines{"2"});
  CHECK(count("/*+ JOINER(a b, case_sensitive=on) */") == Lines{"0"});
}

TEST_CASE("a subquery that no row reaches reads nothing, and conditions above it still reach their scan", "[planner]") {
  TestSession session;
  session.write_file("rows.csv", numbered_rows(100, 10));
  session.write_file("bad.csv", "k\n" + std::string(100'000, '\n') + "1\nx\n");
  session.run(
      "CREATE FOREIGN TABLE bad (k int) SERVER files OPTIONS (path 'bad.csv');"
      "CREATE VIEW v AS SELECT n, CASE WHEN n > 50 THEN (SELECT max(k) FROM bad) END AS m FROM 'rows.csv'");
  CHECK(session.run("SELECT * FROM v WHERE n = 7") == Lines{"7|NULL"});
  CHECK(session.error("SELECT * FROM v WHERE n = 70").state() == SqlState::kInvalidTextRepresentation);
}

TEST_CASE("subqueries become Joiners, and bounds a range join", "[planner]") {
  Tables session;
  const auto types = [&](const char* query) { return session.plan_values(query, "join_type"); };
  CHECK(types("SELECT 1 FROM big b WHERE EXISTS (SELECT 1 FROM small s WHERE s.k = b.k AND s.n <> b.n)") ==
        Lines{"semi"});
  CHECK(types("SELECT 1 FROM big b WHERE NOT EXISTS (SELECT 1 FROM small s WHERE s.k = b.k)") == Lines{"anti"});
  CHECK(types("SELECT 1 FROM big b WHERE k NOT IN (SELECT n FROM small)") == Lines{"mark"});
  CHECK(types("SELECT (SELECT max(n) FROM small s WHERE s.k = b.k) FROM big b") == Lines{"single"});

  const std::string band = "SELECT count(*), sum(y.n) FROM big x JOIN big y ON x.n BETWEEN y.n + 1 AND y.n + 2";
  CHECK(session.plan_values(band, "algorithm") == Lines{"range"});
  CHECK(session.run(band) == Lines{"39997|399920004"});
  const std::string as_of =
      "SELECT count(l.n), sum(x.n - l.n) FROM big x LEFT JOIN LATERAL "
      "(SELECT n FROM big y WHERE y.k = x.k AND y.n < x.n ORDER BY y.n DESC LIMIT 1) l ON true";
  CHECK(session.plan_values(as_of, "algorithm") == Lines{"range"});
  CHECK(session.run(as_of) == Lines{"19900|1990000"});
}

}  // namespace
}  // namespace tenon::test
