// Fails each allocation of a statement in turn, and cancels it at each of its checks in turn.
//
// With a statement_timeout every check reads the clock, so the test cancels from there.
#include <atomic>
#include <cerrno>
#include <utility>

#include "tests/engine/test_session.h"

namespace {

// The event at which the countdown reaches zero is the one that goes wrong.
std::atomic<int64_t> allocations_left = -1;
std::atomic<int64_t> checks_left = -1;
std::atomic<tenon::Cancellation*> to_cancel = nullptr;
thread_local bool is_in_test = false;

bool is_due(std::atomic<int64_t>& left) { return !is_in_test && left > 0 && --left == 0; }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void* __real_malloc(size_t bytes);
int64_t __real__ZNSt6chrono3_V212steady_clock3nowEv();

void* __wrap_malloc(size_t bytes) {
  if (!is_due(allocations_left)) return __real_malloc(bytes);
  errno = ENOMEM;
  return nullptr;
}

int64_t __wrap__ZNSt6chrono3_V212steady_clock3nowEv() {
  if (is_due(checks_left)) to_cancel.load()->cancel();
  return __real__ZNSt6chrono3_V212steady_clock3nowEv();
}
}
// NOLINTEND(readability-identifier-naming)

namespace tenon::test {
namespace {

struct Case {
  const char* statement;
  const char* set_up = "";  // before each try
  const char* probe = "";   // shows what the statement has changed
};

constexpr const char* kFreshTable =
    "DROP TABLE IF EXISTS t; CREATE TEMP TABLE t (k int PRIMARY KEY, s text); INSERT INTO t VALUES (1, 'one'), (2, "
    "'two')";
constexpr const char* kNewTable = "SELECT * FROM information_schema.columns WHERE table_name = 'made'";

const Case kCases[] = {
    {"SELECT 1 ORDER BY 1"},
    {"SELECT upper(pad) || n, CASE WHEN k IN (1, 2) THEN k END FROM 'few.csv' WHERE pad ~ '[0-4]$' ORDER BY 1 LIMIT 3"},
    {"SELECT count(*), max(b.pad) FROM 'few.csv' a FULL JOIN 'few.csv' b USING (k)"},
    {"SELECT count(*) FROM 'few.csv' a LEFT JOIN 'few.csv' b ON a.n < b.k"},
    {"SELECT /*+ LOOKUP(b) */ sum(b.n) FROM 'few.csv' a JOIN 'few.csv' b ON a.k = b.n"},
    {"SELECT k, string_agg(pad, ',' ORDER BY n), count(DISTINCT n) FROM 'few.csv' GROUP BY ROLLUP (k) ORDER BY 1"},
    {"SELECT sum(n) OVER (ORDER BY n ROWS 2 PRECEDING), lag(pad) OVER (ORDER BY n) FROM 'few.csv' ORDER BY n"},
    {"SELECT n FROM 'few.csv' a WHERE n > (SELECT min(n) FROM 'few.csv' b WHERE b.k = a.k) EXCEPT SELECT 9 ORDER BY 1"},
    {"SELECT CASE WHEN n > 9 THEN (SELECT sum(n) FROM 'few.csv' b WHERE b.k = a.k) END FROM 'few.csv' a ORDER BY n"},
    {"WITH RECURSIVE r(i) AS (SELECT 1 UNION SELECT i + 1 FROM r WHERE i < 3) SELECT sum(a.i) FROM r a, r b"},
    {"SELECT x, to_char(date '2020-01-01', 'Mon') FROM unnest(string_to_array('a,b', ',')) x WHERE x = ANY "
     "(ARRAY['a'])"},
    {"SELECT jsonb_path_query(jsonb_agg(value::jsonb), '$ ? (@.a > 1).a') FROM json_array_elements('[{\"a\": 2.5}]')"},
    {"SELECT max(pad) FROM 'few.parquet'"},
    {"SELECT max(a.pad), max(b.pad) FROM 'few.jsonl' a, 'few.xlsx' b"},
    {"SELECT count(*) FROM read_csv('few.csv', sorted_by => 'n') a JOIN read_csv('few.csv', sorted_by => 'n') b USING "
     "(n)"},
    {"SELECT k, pad FROM stored WHERE n = 1"},
    {"INSERT INTO kept SELECT n FROM 'few.csv' ON CONFLICT (n) DO NOTHING", "", "SELECT count(*) FROM kept"},
    {"SELECT count(*), max(m) FROM (SELECT max(i::text) m FROM generate_series(1, 9000) i "
     "JOIN generate_series(1, 20) j ON i = j GROUP BY j % 3)"},
    {"INSERT INTO t SELECT n + 10, pad FROM 'few.csv'", kFreshTable, "SELECT * FROM t ORDER BY 1"},
    {"UPDATE t SET s = s || '!' WHERE k = 1", kFreshTable, "SELECT * FROM t ORDER BY 1"},
    {"CREATE VIEW made AS SELECT k FROM 'few.csv'", "DROP VIEW IF EXISTS made", kNewTable},
    {"CREATE TEMP TABLE made AS SELECT k FROM 'few.csv'", "DROP TABLE IF EXISTS made", kNewTable},
    {"COPY (SELECT * FROM 'few.csv') TO 'out.csv'", "COPY (SELECT 1 AS old) TO 'out.csv'", "SELECT * FROM 'out.csv'"},
};

struct Outcome {
  bool was_reached = false;  // the countdown ended
  std::optional<Error> error;
  Lines rows;
};

Outcome run_until(TestSession& session, const char* statement, std::atomic<int64_t>& countdown, int64_t event) {
  const auto cancellation = std::make_shared<Cancellation>();
  to_cancel = cancellation.get();
  Outcome outcome;
  countdown = event;
  try {
    const std::unique_ptr<engine::Result> result =
        session.session().execute(engine::parse(statement), {}, cancellation);
    while (const std::optional<Batch> batch = result->next()) {
      is_in_test = true;
      append_lines(outcome.rows, *batch);
      is_in_test = false;
    }
  } catch (...) {
    outcome.was_reached = countdown.exchange(-1) == 0;
    outcome.error = current_error();
    return outcome;
  }
  outcome.was_reached = countdown.exchange(-1) == 0;
  return outcome;
}

// Returns how many tries failed.
size_t try_each_event(const Case& tried, std::atomic<int64_t>& countdown, SqlState expected, bool spills) {
  TestSession session;
  session.write_file("few.csv", numbered_rows(12, 3));
  for (const char* format : {"parquet", "jsonl", "xlsx"})
    session.run(fmt::format("COPY (SELECT * FROM 'few.csv') TO 'few.{}'", format));
  session.run(
      "CREATE SERVER s FOREIGN DATA WRAPPER sqlite OPTIONS (path 's.db');"
      "CREATE TABLE stored WITH (server = s) AS SELECT * FROM 'few.csv';"
      "CREATE TABLE kept (n bigint PRIMARY KEY) WITH (server = s); INSERT INTO kept SELECT n FROM 'few.csv';"
      "SET statement_timeout = '1h'; SET threads = 2");
  if (spills) session.set("data_cache_size", "1");
  session.run(tried.set_up);
  const Lines before = session.run(tried.probe);
  const Lines answer = session.run(tried.statement);
  const Lines after = session.run(tried.probe);
  size_t failures = 0;
  for (int64_t event = 1;; ++event) {
    session.run(tried.set_up);
    const Outcome outcome = run_until(session, tried.statement, countdown, event);
    CAPTURE(event);
    const Lines left = session.run(tried.probe);
    if (outcome.error) {
      ++failures;
      CAPTURE(outcome.error->message());
      REQUIRE(outcome.error->state() == expected);
      // Only the system can refuse the few bytes that are needed to report a change that has been made.
      REQUIRE((left == before || (expected == SqlState::kOutOfMemory && left == after)));
    } else {
      REQUIRE(outcome.rows == answer);
      REQUIRE(left == after);
    }
    // A temporary table has cache files of its own.
    if (left.empty()) REQUIRE(session.cache_files() == 0);
    if (!outcome.was_reached) return failures;
  }
}

TEST_CASE("a statement whose allocation fails gives 53200 or its answer, and its session goes on") {
  const Case tried = GENERATE(from_range(std::begin(kCases), std::end(kCases)));
  const bool spills = GENERATE(false, true);
  CAPTURE(tried.statement, spills);
  CHECK(try_each_event(tried, allocations_left, SqlState::kOutOfMemory, spills) > 20);
}

TEST_CASE("a statement that is cancelled at any check gives 57014 and changes nothing, or gives its answer") {
  size_t failures = 0;
  for (const Case& tried : kCases) {
    for (const bool spills : {false, true}) {
      CAPTURE(tried.statement, spills);
      failures += try_each_event(tried, checks_left, SqlState::kQueryCanceled, spills);
    }
  }
  CHECK(failures > 20 * std::size(kCases));
}

}  // namespace
}  // namespace tenon::test
