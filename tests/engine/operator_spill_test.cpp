// Every operator under a limit that its input outgrows.
#include <fmt/format.h>

#include <thread>

#include "core/deep_thread.h"
#include "core/memory.h"
#include "tests/engine/test_session.h"

namespace tenon::test {
namespace {

using Catch::Contains;

struct LargeSession : TestSession {
  explicit LargeSession(size_t rows = 30'000) {
    write_file("a.csv", numbered_rows(rows, rows / 3));
    run("CREATE FOREIGN TABLE a () SERVER files OPTIONS (path 'a.csv')");
  }

  double total(std::string_view query, std::string_view key) {
    double sum = 0;
    for (const std::string& value : plan_values(query, key)) sum += std::stod(value);
    return sum;
  }
};

// Each row counts, but not their order.
std::string digest_of(std::string_view query) {
  return fmt::format(
      "SELECT count(*), sum(ascii(md5(c::text)) * ascii(reverse(md5(concat(c, '|', d))))) FROM ({}) AS q (c, d)",
      query);
}

TEST_CASE("an operator that spills gives the rows that it gives in memory", "[spill]") {
  const std::string query = digest_of(GENERATE(
      "SELECT k, max(pad) || min(pad) || sum(n) FROM a GROUP BY k",
      "SELECT k % 5000, string_agg(pad, ',' ORDER BY n DESC) FROM a GROUP BY 1",
      "SELECT k % 5000, length(string_agg(pad, ',')) FROM a GROUP BY 1",
      "SELECT k % 5000, percentile_disc(0.5) WITHIN GROUP (ORDER BY n) FROM a GROUP BY 1",
      "SELECT k % 3, count(DISTINCT pad) + sum(DISTINCT k) FROM a GROUP BY 1",
      "SELECT k, count(*) FROM a GROUP BY ROLLUP (k, pad)", "SELECT DISTINCT k, left(pad, 18) FROM a",
      "SELECT DISTINCT ON (k) k, pad FROM a ORDER BY k, n DESC",
      "SELECT k, pad FROM a EXCEPT ALL SELECT k, pad FROM a WHERE n % 3 = 0",
      "SELECT k, pad FROM a INTERSECT SELECT n, pad FROM a",
      "SELECT pad, row_number() OVER (ORDER BY k DESC, pad) FROM a",
      "SELECT pad, sum(n) OVER (ORDER BY n ROWS BETWEEN 9000 PRECEDING AND 7000 FOLLOWING) FROM a",
      "SELECT n, min(pad) OVER (ORDER BY k RANGE BETWEEN 100 PRECEDING AND 3000 FOLLOWING EXCLUDE GROUP) FROM a",
      "SELECT n, concat(lead(pad, 20000) OVER w, ntile(7) OVER w, cume_dist() OVER w) FROM a WINDOW w AS (ORDER BY n)",
      "SELECT pad, r FROM (SELECT *, dense_rank() OVER (PARTITION BY k ORDER BY pad) AS r FROM a) WHERE r <= 2",
      "WITH w AS (SELECT * FROM a) SELECT k, pad FROM w UNION ALL SELECT n, pad FROM w",
      "WITH RECURSIVE r AS (SELECT n, pad FROM a UNION SELECT n / 200, pad FROM r) SELECT * FROM r"));
  CAPTURE(query);
  LargeSession session;
  const Lines answer = session.run(query);
  const size_t used = MemoryBudget::used();
  session.set("data_cache_size", "200kB");
  session.set("threads", "1");
  CHECK(session.total(query, "spilled_bytes") > 0);
  session.set("threads", "4");
  CHECK(session.run(query) == answer);
  CHECK(session.cache_files() == 0);
  CHECK(MemoryBudget::used() < used + kKeptByStatements);
}

TEST_CASE("what grows with one group, one key or a loop's master stays within the cache", "[spill]") {
  const std::string query = digest_of(GENERATE(
      "SELECT 1, md5(string_agg(right(pad, 1), '' ORDER BY k DESC, pad)) FROM a",
      "SELECT n % 2, sum(1 / (n + 1)::float8 ORDER BY pad) FROM a GROUP BY 1",
      "SELECT /*+ MASTER(a) */ n, i FROM a FULL JOIN generate_series(0, 300000, 60) i ON i BETWEEN n AND n + k % 20",
      "SELECT /*+ MASTER(a) */ n, i FROM a LEFT JOIN generate_series(3, 30, 3) i ON n % 100 = i * i OR k = i",
      "SELECT /*+ MASTER(a) MERGE(a b) */ a.n, b.n FROM a LEFT JOIN (SELECT n FROM a WHERE n < 5) b "
      "ON a.n / 1000000 = b.n / 1000000 AND a.n % 7 = b.n"));
  CAPTURE(query);
  LargeSession session(200'000);
  const Lines answer = session.run(query);
  session.set("data_cache_size", "100kB");
  session.set("index_cache_size", "100kB");
  session.set("threads", "1");
  for (const std::string& peak : session.plan_values(query, "peak_memory_bytes"))
    CHECK(std::stoull(peak) < 3 * kMegabyte);
  CHECK(session.total(query, "spilled_bytes") > 0);
  session.set("threads", "4");
  CHECK(session.run(query) == answer);
  CHECK(session.cache_files() == 0);
}

TEST_CASE("Rank caches only the first rows of each group", "[spill]") {
  LargeSession session(150'000);
  session.set("threads", "1");
  session.set("data_cache_size", "2MB");
  const std::string query =
      "SELECT n FROM (SELECT n, row_number() OVER (PARTITION BY n % 2 ORDER BY n DESC) AS r FROM a) WHERE r <= 2";
  CHECK(session.sorted(query) == Lines{"149996", "149997", "149998", "149999"});
  CHECK(session.plan_values(query, "first_of_each_group") == Lines{"2"});
  CHECK(session.total(query, "spilled_bytes") == 0);
  CHECK(session.total(query + " OR r > 1e6", "spilled_bytes") > 0);
}

TEST_CASE("a temporary table spills, keeps its keys unique, and takes its files with it", "[spill]") {
  LargeSession session;
  session.set("data_cache_size", "100kB");
  session.set("index_cache_size", "50kB");
  session.run("CREATE TEMP TABLE t (k bigint, n bigint PRIMARY KEY, pad text); INSERT INTO t SELECT * FROM a");
  CHECK(session.run("SELECT disk_bytes > 0 FROM tenon.caches WHERE query IS NULL") == Lines{"t"});
  CHECK_THROWS_WITH(session.run("INSERT INTO t VALUES (0, 30000, ''), (0, 17, '')"), Contains("duplicate key"));
  // Later keys are checked against each other, and against the hashes of the earlier ones.
  session.run("INSERT INTO t VALUES (0, -2, ''); INSERT INTO t SELECT 0, -2 * n, '' FROM generate_series(2, 9000) n");
  session.run("INSERT INTO t VALUES (0, -20000, '')");
  for (const int key : {0, 29'999, -2, -18'000, -20'000})
    CHECK_THROWS_WITH(session.run(fmt::format("INSERT INTO t VALUES (0, {}, '')", key)), Contains("duplicate key"));
  session.run("UPDATE t SET pad = 'x' WHERE k = 5; DELETE FROM t WHERE n % 2 = 0; INSERT INTO t VALUES (0, 16, 'x')");
  CHECK(session.run("SELECT count(*), sum(n), count(*) FILTER (WHERE pad = 'x') FROM t") == Lines{"15001|225000016|4"});
  session.run("DROP TABLE t");
  CHECK(session.cache_files() == 0);
}

TEST_CASE("the plan gives a size with which a cache does not spill", "[spill]") {
  const std::string query = GENERATE("SELECT max(x.pad), max(y.pad) FROM a x JOIN a y USING (n)",
                                     "SELECT * FROM a ORDER BY pad", "SELECT n, max(pad) FROM a GROUP BY n");
  CAPTURE(query);
  LargeSession session(100'000);
  session.set("threads", "2");
  session.set("data_cache_size", "500kB");
  const std::string enough = session.plan_values(query, "bytes_to_avoid_spill").at(0);
  session.set("data_cache_size", enough);
  CHECK(session.total(query, "spilled_bytes") == 0);
  session.set("data_cache_size", std::to_string(std::stoll(enough) / 8));
  CHECK(session.total(query, "spilled_bytes") > 0);
}

TEST_CASE("the Sorter's files go to work_directory, with at most max_buffer_rows rows each", "[spill]") {
  LargeSession session(200'000);
  for (const char* name : {"one", "two"}) std::filesystem::create_directory(session.path() / name);
  session.set("work_directory", "one;two");
  session.set("memory_limit", "4MB");
  session.set("max_buffer_rows", "5000");
  auto result = session.session().execute(engine::parse("SELECT * FROM a ORDER BY pad"));
  REQUIRE(result->next());
  CHECK(session.run("SELECT operator, cache_files >= 80, disk_bytes > 0 FROM tenon.caches") == Lines{"Sorter1|t|t"});
  CHECK(session.cache_files() == 0);
  for (const char* name : {"one", "two"}) CHECK_FALSE(is_empty(session.path() / name));
  result.reset();
  for (const char* name : {"one", "two"}) CHECK(is_empty(session.path() / name));
}

TEST_CASE("a cache directory that vanishes fails the statement by name", "[spill]") {
  LargeSession session;
  session.set("data_cache_size", "100kB");
  const auto result = session.session().execute(engine::parse("SELECT * FROM a ORDER BY pad"));
  remove(session.path() / "cache");
  CHECK_THROWS_WITH(result->next(), Contains((session.path() / "cache").string()));
}

TEST_CASE("queries that run at once share one limit, and all finish", "[spill]") {
  const LargeSession files(100'000);
  Settings settings;
  settings.set("memory_limit", "16MB");
  settings.set("threads", "4");
  const auto database = engine::open_database(std::nullopt, settings);
  const auto count_rows = [&] {
    engine::Session session(database);
    session.set_working_directory(files.path());
    const auto result =
        session.execute(engine::parse("SELECT x.pad, y.pad FROM 'a.csv' x JOIN 'a.csv' y USING (n) ORDER BY 2"));
    size_t rows = 0;
    while (const std::optional<Batch> batch = result->next()) rows += batch->size;
    return std::to_string(rows);
  };
  Lines outcomes(6);
  std::vector<std::thread> clients;
  for (std::string& outcome : outcomes) {
    const auto run = [&] {
      try {
        outcome = count_rows();
      } catch (const Error& error) {
        outcome = error.message();
      }
    };
    clients.emplace_back([run] { DeepThread(run).join(); });
  }
  for (std::thread& client : clients) client.join();
  CHECK(outcomes == Lines(outcomes.size(), "100000"));
}

}  // namespace
}  // namespace tenon::test
