// The paths that only larger inputs take, each against a plain computation of the same answer.
#include <fmt/format.h>

#include <map>
#include <random>

#include "tests/engine/test_session.h"

namespace tenon::test {
namespace {

constexpr int kFacts = 60'000;

// `key` makes a key of the number k. The facts have every k below 3,000 and some NULLs, and `few` every seventh.
struct SievedTables : TestSession {
  explicit SievedTables(std::string_view key, std::string_view few_key = {}) {
    run(
        fmt::format("CREATE TABLE facts AS SELECT {} AS key, k, n "
                    "FROM (SELECT n, nullif(n % 3001, 3000) AS k FROM generate_series(1, {}) n)",
                    key, kFacts));
    run(
        fmt::format("CREATE TABLE few AS SELECT {} AS key, k "
                    "FROM (SELECT nullif(n, 3500) AS k FROM generate_series(0, 3500, 7) n)",
                    few_key.empty() ? key : few_key));
  }

  static Lines count_and_sum(const std::function<bool(int n, int k)>& is_kept) {
    int64_t count = 0;
    int64_t sum = 0;
    for (int n = 1; n <= kFacts; ++n) {
      if (!is_kept(n, n % 3001)) continue;
      ++count;
      sum += n;
    }
    return {fmt::format("{}|{}", count, sum)};
  }
};

bool is_among_few(int k) { return k % 7 == 0; }

TEST_CASE("a scan that a master's keys sieve loses no match", "[fast]") {
  const std::string key =
      GENERATE("k", "k - 1500", "k::smallint", "(k - 1500) * 4000000000000000", "'a key that is not short ' || k",
               "k::text", "k / 8.0", "k::float8 - 7", "date '2020-01-01' + k", "k * 100000000000000000000000000");
  CAPTURE(key);
  SievedTables session(key);
  const std::string query = "SELECT count(*), sum(n) FROM facts f JOIN few ON few.key = f.key";
  CHECK(session.run(query) == session.count_and_sum([](int, int k) { return is_among_few(k); }));
  CHECK(session.plan_values(query, "sieves").size() == 1);
  const Lines rows = session.plan_values(query, "rows");
  CHECK(std::ranges::all_of(rows, [](const std::string& count) { return std::stoi(count) < kFacts / 2; }));
}

TEST_CASE("a sieve takes keys of another width, and none of another scale", "[fast]") {
  const auto [few_key, sieves] = GENERATE(std::pair("k::bigint", 1U), std::pair("k::numeric(9,2)", 0U));
  SievedTables session("k::smallint", few_key);
  const std::string query = "SELECT count(*), sum(n) FROM facts f JOIN few ON few.key = f.key";
  CHECK(session.run(query) == session.count_and_sum([](int, int k) { return is_among_few(k); }));
  CHECK(session.plan_values(query, "sieves").size() == sieves);
}

TEST_CASE("a sieve drops no row that the query keeps", "[fast]") {
  SievedTables session("k");
  const auto check = [&](const std::string& from, const std::function<bool(int, int)>& is_kept) {
    CAPTURE(from);
    CHECK(session.run("SELECT count(n), sum(n) FROM " + from) == session.count_and_sum(is_kept));
  };
  check("facts LEFT JOIN few USING (key)", [](int, int) { return true; });
  check("facts FULL JOIN few USING (key)", [](int, int) { return true; });
  check("facts RIGHT JOIN few USING (key)", [](int, int k) { return is_among_few(k); });
  check("facts f WHERE NOT EXISTS (SELECT FROM few WHERE key = f.key)", [](int, int k) { return !is_among_few(k); });
  check("facts f JOIN few ON few.key IS NOT DISTINCT FROM f.key",
        [](int, int k) { return is_among_few(k) || k == 3000; });
  check("(SELECT * FROM facts ORDER BY n LIMIT 40000) f JOIN few USING (key)",
        [](int n, int k) { return n <= 40'000 && is_among_few(k); });
  check("(SELECT key, n FROM facts GROUP BY key, n) f JOIN few USING (key)",
        [](int, int k) { return is_among_few(k); });
  check(
      "facts f JOIN few a ON a.key = f.key JOIN few b ON b.key = f.n % 3001 + 0 AND b.k % 2 = 0 "
      "WHERE n % 3 <> 0 AND 30 / (n % 3) = 30",
      [](int n, int k) { return k % 14 == 0 && n % 3 == 1; });
}

TEST_CASE("a range join on a master of many batches gives what a join on equal keys does", "[fast]") {
  TestSession session;
  session.run(
      "CREATE TABLE points AS SELECT n, n % 3 AS g, nullif(n * 7919 % 100003, 7) AS x FROM generate_series(1, 70000) n;"
      "CREATE TABLE spans AS SELECT n AS m, n % 3 AS h, nullif(n * 331 % 100003, 662) AS low, "
      "n * 331 % 100003 + CASE WHEN n % 9000 = 0 THEN 5000 ELSE n % 5 - 1 END AS high FROM generate_series(1, 50000) n;"
      "CREATE VIEW steps AS SELECT *, generate_series(low, high) AS step FROM spans");
  const std::string totals = "SELECT count(*), count(m), sum(n), sum(n % 1000 * m) FROM points ";
  for (const char* limit : {"1GB", "8MB"}) {
    session.run(fmt::format("SET memory_limit = '{}'", limit));
    for (const std::string kind : {"JOIN", "LEFT JOIN"}) {
      const std::string ranged = fmt::format("{}{} spans ON x BETWEEN low AND high", totals, kind);
      CAPTURE(limit, kind);
      CHECK(session.plan_values(ranged, "algorithm") == Lines{"range"});
      CHECK(session.run(ranged) == session.run(totals + kind + " steps ON x = step"));
    }
    CHECK(session.run(
              "SELECT count(*), sum(n) FROM points WHERE EXISTS (SELECT FROM spans WHERE x BETWEEN low AND high)") ==
          session.run("SELECT count(*), sum(n) FROM points WHERE x IN (SELECT step FROM steps)"));
    CHECK(session.run("SELECT count(l), sum(x - l) FROM points LEFT JOIN LATERAL (SELECT low AS l FROM spans "
                      "WHERE h = g AND low <= x ORDER BY low DESC LIMIT 1) ON true") ==
          session.run(
              "SELECT count(l), sum(x - l) FROM (SELECT x, max(low) OVER (PARTITION BY g ORDER BY coalesce(x, low)) "
              "AS l FROM (SELECT g, x, NULL AS low FROM points UNION ALL SELECT h, NULL, low FROM spans)) "
              "WHERE x IS NOT NULL"));
  }
}

TEST_CASE("a master of close integer keys is joined at the ends of their range", "[fast]") {
  const std::string first = GENERATE("-9223372036854775807 - 1", "-2", "9223372036854775807 - 4");
  TestSession session;
  session.run(fmt::format(
      "CREATE TABLE near AS SELECT ({0})::bigint + n AS key, n FROM (VALUES (0), (2), (2), (4), (NULL)) v (n);"
      "CREATE TABLE others AS SELECT ({0})::bigint + n AS key FROM generate_series(0, 4) n;"
      "INSERT INTO others VALUES (NULL), (1000), (-1000), (4611686018427387904), (-4611686018427387904)",
      first));
  CHECK(session.sorted("SELECT /*+ MASTER(near) */ n FROM others JOIN near USING (key)") == Lines{"0", "2", "2", "4"});
  CHECK(session.run("SELECT /*+ MASTER(near) */ count(*) FROM others FULL JOIN near USING (key)") == Lines{"12"});
}

TEST_CASE("keys that share a long start are sorted by their ends", "[fast]") {
  const size_t shared = GENERATE(0, 6, 14, 15, 31, 300);
  const bool descending = GENERATE(false, true);
  std::mt19937 random(shared);
  Lines texts(6000);
  std::string file = "t\n";
  for (std::string& text : texts) {
    text = 'k' + std::string(random() % 4 == 0 ? random() % (shared + 1) : shared, 'm');
    for (size_t i = random() % 5; i > 0; --i) text += "amz"[random() % 3];
    file += text + '\n';
  }
  TestSession session;
  session.write_file("t.csv", file);
  if (GENERATE(false, true)) session.set("data_cache_size", "16kB");
  descending ? std::sort(texts.rbegin(), texts.rend()) : std::sort(texts.begin(), texts.end());
  CHECK(session.run(fmt::format("SELECT t FROM 't.csv' ORDER BY t {}", descending ? "DESC" : "")) == texts);
  CHECK(session.run("SELECT min(t), max(t) FROM 't.csv'") ==
        Lines{std::ranges::min(texts) + '|' + std::ranges::max(texts)});
}

TEST_CASE("groups of few rows each are all counted", "[fast]") {
  constexpr int64_t kRows = 240'000;
  constexpr int64_t kPrime = 1'000'003;
  std::map<int64_t, int64_t> sums;
  for (int64_t n = 1; n <= kRows; ++n) sums[n * n % kPrime % 150'000] += n;
  int64_t digest = 0;
  for (const auto& [key, sum] : sums) digest += key * sum;
  TestSession session;
  CHECK(session.run(fmt::format("SELECT count(*), sum(k * s) FROM (SELECT n::bigint * n % {} % 150000 AS k, "
                                "sum(n) AS s FROM generate_series(1, {}) n GROUP BY 1)",
                                kPrime, kRows)) == Lines{fmt::format("{}|{}", sums.size(), digest)});
}

TEST_CASE("a subquery's grouping is sieved by the keys of its outer rows, and a NULL key still finds none", "[fast]") {
  SievedTables session("k");
  const std::string query =
      "SELECT count(*), sum(total) FROM (SELECT (SELECT sum(n) FROM facts f WHERE f.key = few.key) AS total FROM few)";
  const std::string sum = session.count_and_sum([](int, int k) { return is_among_few(k); })[0];
  CHECK(session.run(query) == Lines{"501" + sum.substr(sum.find('|'))});
  CHECK(session.plan_values(query, "sieves").size() == 1);
  CHECK(
      session.run("SELECT count(*) FROM few JOIN facts f ON f.key IS NOT DISTINCT FROM few.key WHERE few.k IS NULL") ==
      Lines{"19"});
}

TEST_CASE("a semi join goes below the inner joins that would multiply its rows", "[fast]") {
  SievedTables session("k");
  const std::string query =
      "SELECT count(*), sum(n) FROM facts f JOIN few ON few.key = f.key WHERE few.k IN (SELECT generate_series(0, 99, "
      "2))";
  CHECK(session.run(query) == session.count_and_sum([](int, int k) { return k < 100 && k % 14 == 0; }));
  CHECK(session.plan_values(query, "join_type") == Lines{"inner", "semi"});
}

TEST_CASE("a grouping is computed once only where its copies are the same", "[fast]") {
  SievedTables session("k");
  const auto grouping = [](std::string_view total, std::string_view condition) {
    return fmt::format("(SELECT key, {} AS total FROM facts WHERE {} GROUP BY key)", total, condition);
  };
  const auto [total, condition, scans, key] = GENERATE(
      table<std::string, std::string, size_t, std::string>({{"max(n)", "k IN (1, 2, 3)", 1, "3"},
                                                            {"max(n)", "k IN (1, 2)", 2, "2"},
                                                            {"max(n - 2)", "k IN (1, 2, 3)", 2, "1"},
                                                            {"max(n) FILTER (WHERE k = 1)", "k IN (1, 2, 3)", 2, "1"},
                                                            {"min(n)", "k IN (1, 2, 3)", 2, ""}}));
  const std::string query = fmt::format("SELECT key FROM {} WHERE total = (SELECT max(total) FROM {})",
                                        grouping("max(n)", "k IN (1, 2, 3)"), grouping(total, condition));
  CAPTURE(query);
  CHECK(session.run(query) == (key.empty() ? Lines() : Lines{key}));
  CHECK(session.plan_values(query, "table").size() == scans);
}

TEST_CASE("the least and greatest text are found past a shared start, and sort keys keep low bytes", "[fast]") {
  TestSession session;
  session.run(R"(CREATE TABLE t AS SELECT n % 2 AS g, 'twelve bytes' || substr('cab', 1, n) AS s,
                   ('\x' || repeat('61', 9) || (ARRAY['', '00', '01', '02', '0000'])[n + 1])::bytea AS b, n FROM generate_series(0, 4) n)");
  CHECK(session.sorted("SELECT g, min(s), max(s) FROM t GROUP BY g") ==
        Lines{"0|twelve bytes|twelve bytescab", "1|twelve bytesc|twelve bytescab"});
  CHECK(session.run("SELECT min(s), max(s) FROM (VALUES (''), ('')) v (s)") == Lines{"|"});
  CHECK(session.run("SELECT n FROM t ORDER BY b") == Lines{"0", "1", "4", "2", "3"});
}

}  // namespace
}  // namespace tenon::test
