// What the planner and the Joiner make of ordered inputs and of wrong estimates.
#include <fmt/format.h>

#include "tests/engine/test_session.h"

namespace tenon::test {
namespace {

struct OrderedSession : TestSession {
  OrderedSession() {
    std::string text = "k,n\n,-1\n";
    for (int row = 0; row < 60'000; ++row) text += fmt::format("{},{}\n", row / 3, row);
    write_file("s.csv", text);
    write_file("t.csv", text);
    write_file("few.csv", numbered_rows(6000, 4000));
    run("CREATE FOREIGN TABLE s () SERVER files OPTIONS (path 's.csv', sorted_by 'k');"
        "CREATE FOREIGN TABLE t () SERVER files OPTIONS (path 't.csv', sorted_by 'k')");
    set("threads", "4");
  }

  size_t count(std::string_view query, const std::string& name) {
    const Lines operators = plan_values(query, "operator");
    return std::count(operators.begin(), operators.end(), name);
  }
  Lines by_hashing(std::string_view query) {
    set("join_algorithm", "hash");
    Lines rows = run(query);
    set("join_algorithm", "auto");
    return rows;
  }
};

TEST_CASE("a self-join scans its table once, however far one branch runs ahead", "[order]") {
  OrderedSession session;
  session.set("data_cache_size", GENERATE("auto", "1kB"));
  const std::string query =
      fmt::format("SELECT count(*), sum(x.n), sum(y.n) FROM s x LEFT JOIN (SELECT * FROM s WHERE {}) y USING (k)",
                  GENERATE("n % 2 = 0", "n + 0 > 59990", "n + 0 < 10"));
  CHECK(session.count(query, "Scan") == 1);
  CHECK(session.run(query) == session.by_hashing(query));
}

TEST_CASE("a merge's order serves the next merge, an Aggregator and ORDER BY", "[order]") {
  OrderedSession session;
  const std::string grouped = "SELECT k, sum(s.n + t.n) FROM s JOIN t USING (k) GROUP BY k ORDER BY k";
  CHECK(session.count(grouped, "Sorter") == 0);
  CHECK(session.plan_values(grouped, "streams_in_order").size() == 1);
  CHECK(session.run(grouped) == session.by_hashing(grouped));

  const std::string chained =
      "SELECT count(*), sum(t.n), sum(u.n) FROM s LEFT JOIN t ON t.k = s.k AND t.n % 7 = 0 "
      "LEFT JOIN t u ON u.k = s.k AND u.n % 5 = 0";
  CHECK(session.plan_values(chained, "algorithm") == Lines{"merge", "merge"});
  CHECK(session.run(chained) == session.by_hashing(chained));
}

TEST_CASE("an Aggregator streams on ordered input, with one group for the NULL keys at both ends", "[order]") {
  TestSession session;
  session.write_file("s.csv", "k,n\n,1\n1,2\n1,3\n2,4\n,5\n");
  const std::string query = "SELECT k, sum(n) FROM read_csv('s.csv', sorted_by => 'k') GROUP BY k";
  CHECK(session.plan_values(query, "streams_in_order").size() == 1);
  CHECK(session.sorted(query) == Lines{"1|5", "2|4", "NULL|6"});
}

TEST_CASE("a small input is sorted for a merge where a hash would spill the large one", "[order]") {
  OrderedSession session;
  const std::string query = "SELECT count(*), sum(s.n * f.n) FROM s JOIN 'few.csv' f USING (k)";
  CHECK(session.plan_values(query, "algorithm") == Lines{"hash"});
  const Lines answer = session.run(query);
  session.set("data_cache_size", "16kB");
  CHECK(session.plan_values(query, "algorithm") == Lines{"merge"});
  CHECK(session.run(query) == answer);
}

TEST_CASE("the input that ends first becomes master when the estimates were wrong", "[order]") {
  TestSession session;
  session.write_file("large.csv", numbered_rows(400'000, 40'000));
  session.write_file("small.csv", numbered_rows(10'000, 10'000));
  session.set("threads", GENERATE("1", "4"));
  session.set("data_cache_size", GENERATE("auto", "2MB"));
  // The planner takes each equality to keep few rows.
  const std::string rest = fmt::format(
      "count(*), count(l.n), count(s.n), sum(l.n), sum(s.n) FROM 'small.csv' s {} JOIN "
      "(SELECT * FROM (SELECT * FROM 'large.csv' LIMIT 1000000) WHERE n - n = k * 0 AND k - k = n * 0 AND n + k = k + "
      "n) l "
      "ON l.k = s.k + 35000",
      GENERATE("INNER", "FULL"));
  CHECK(session.plan_values("SELECT " + rest, "master") == Lines{"[s]"});
  CHECK_THAT(session.plan_values("SELECT " + rest, "reason").at(0), Catch::Contains("ended first"));
  CHECK(session.run("SELECT " + rest) == session.run("SELECT /*+ MASTER(s) */ " + rest));
}

}  // namespace
}  // namespace tenon::test
