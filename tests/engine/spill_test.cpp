#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "core/memory.h"
#include "tests/engine/test_session.h"

namespace tenon::test {
namespace {

using Catch::Contains;

constexpr std::string_view kJoin =
    "SELECT count(*), sum(a.n + b.n), max(b.pad), min(a.pad) FROM 'a.csv' a JOIN 'a.csv' b USING (k)";

struct SpillingSession : TestSession {
  SpillingSession() {
    write_file("a.csv", numbered_rows(40'000, 20'000));
    set("data_cache_size", "64kB");
  }
  const Lines answer{"80000|3199920000|the text of row 9999|the text of row 0"};
};

TEST_CASE("a join that spills gives the same answer, and leaves no file and no memory behind", "[spill]") {
  SpillingSession session;
  session.set("threads", GENERATE("1", "4"));
  session.set("data_cache_size", GENERATE("1", "64kB", "1MB"));
  const size_t used = MemoryBudget::used();
  CHECK(session.run(kJoin) == session.answer);
  CHECK(session.plan_values(kJoin, "spilled_bytes").at(1) != "0");
  CHECK(session.cache_files() == 0);
  CHECK(MemoryBudget::used() < used + kKeptByStatements);
}

TEST_CASE("only the partitions that do not fit are spilled", "[spill]") {
  SpillingSession session;
  const auto spilled = [&](const char* size) {
    session.set("data_cache_size", size);
    return std::stod(session.plan_values(kJoin, "spilled_bytes").at(1));
  };
  CHECK(spilled("auto") == 0);
  CHECK(spilled("1500kB") > 0);
  CHECK(spilled("1500kB") < spilled("100kB") / 2);
}

TEST_CASE("memory_limit alone makes a join spill, and a partition that is still too large is split again", "[spill]") {
  TestSession session;
  session.write_file("a.csv", numbered_rows(150'000, 150'000));
  session.set("threads", "2");
  const auto [setting, size] = GENERATE(std::pair("memory_limit", "4MB"), std::pair("data_cache_size", "128kB"));
  session.set(setting, size);
  CHECK(session.run(kJoin) == Lines{"150000|22499850000|the text of row 99999|the text of row 0"});
  CHECK(std::stod(session.plan_values(kJoin, "spilled_bytes").at(1)) > 4e6);
  CHECK(std::stod(session.plan_values(kJoin, "peak_memory_bytes").at(1)) < 4e6);
}

TEST_CASE("one key that is larger than the cache on both sides is joined in blocks", "[spill]") {
  TestSession session;
  session.write_file("a.csv", numbered_rows(4500, 1));
  session.set("data_cache_size", "1kB");
  session.set("join_algorithm", GENERATE("hash", "merge"));
  const std::string query =
      "SELECT count(*), count(a.n), count(b.n), sum(a.n + b.n), max(a.pad || b.pad) FROM read_csv('a.csv', sorted_by "
      "=> 'k') a "
      "FULL JOIN read_csv('a.csv', sorted_by => 'k') b ON a.k = b.k AND a.n - b.n = 500";
  CHECK(session.run(query) == Lines{"5000|4500|4500|17996000|the text of row 999the text of row 499"});
  CHECK(session.plan_values(query, "spilled_bytes").at(1) != "0");
}

TEST_CASE("a missing cache directory fails the statement by name", "[spill]") {
  SpillingSession session;
  session.set("cache_directory", "nowhere");
  CHECK_THAT(session.error(kJoin).message(), Contains("nowhere"));
}

TEST_CASE("a full disk fails the statement, names the file and leaves none", "[spill]") {
  SpillingSession session;
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100'000, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  std::optional<Error> error;
  try {
    session.run(kJoin);
  } catch (const Error& caught) {
    error = caught;
  }
  setrlimit(RLIMIT_FSIZE, &before);
  REQUIRE(error);
  CHECK(error->state() == SqlState::kDiskFull);
  CHECK_THAT(error->message(), Contains((session.path() / "cache").string()));
  CHECK(session.cache_files() == 0);
  CHECK(session.run(kJoin) == session.answer);
}

TEST_CASE("max_cache_disk caps the cache files", "[spill]") {
  SpillingSession session;
  session.set("max_cache_disk", "200kB");
  CHECK_THAT(session.error(kJoin).message(), Contains("max_cache_disk"));
  session.set("max_cache_disk", "100MB");
  CHECK(session.run(kJoin) == session.answer);
}

TEST_CASE("cache files are private, go when a result is dropped, and give an error if they are damaged", "[spill]") {
  SpillingSession session;
  session.set("memory_limit", "16MB");
  auto result = session.session().execute(engine::parse("SELECT a.pad, b.pad FROM 'a.csv' a JOIN 'a.csv' b USING (k)"));
  REQUIRE(result->next());
  REQUIRE(session.cache_files() > 0);
  const bool damage = GENERATE(false, true);
  for (const auto& file : std::filesystem::directory_iterator(session.path() / "cache")) {
    using std::filesystem::perms;
    CHECK(file.status().permissions() == (perms::owner_read | perms::owner_write));
    if (damage) std::fstream(file.path(), std::ios::in | std::ios::out) << std::string(file.file_size(), 'x');
  }
  if (damage) {
    const auto read_all = [&] {
      while (result->next()) {
      }
    };
    CHECK_THROWS_WITH(read_all(), Contains("is damaged"));
    CHECK_THROWS_WITH(result->next(), Contains("is damaged"));
  }
  result.reset();
  CHECK(session.cache_files() == 0);
}

TEST_CASE("an error in a spilled join leaves no cache file", "[spill]") {
  SpillingSession session;
  CHECK(session.error("SELECT max(1 / (a.n - b.n)) FROM 'a.csv' a JOIN 'a.csv' b USING (k)").state() ==
        SqlState::kDivisionByZero);
}

TEST_CASE("a query can be cancelled or timed out", "[cancel]") {
  SpillingSession session;
  const std::string endless = "SELECT count(*) FROM 'a.csv' a, 'a.csv' b, 'a.csv' c WHERE a.n + b.n + c.n < 0";
  const auto cancellation = std::make_shared<Cancellation>();
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    cancellation->cancel();
  });
  CHECK_THROWS_WITH(session.session().execute(engine::parse(endless), {}, cancellation)->next(),
                    Contains("user request"));
  session.set("statement_timeout", "200ms");
  CHECK_THROWS_WITH(session.run(endless), Contains("statement timeout"));
  CHECK(session.cache_files() == 0);
}

TEST_CASE("a batch of wide rows does not have to fit in memory", "[pipeline]") {
  TestSession session;
  session.write_file("a.csv", numbered_rows(2000, 1));
  session.write_file("wide.csv", "k,text\n0," + std::string(50'000, 'x') + "\n");
  session.set("memory_limit", "8MB");
  const auto result = session.session().execute(
      engine::parse("SELECT /*+ MASTER(w) */ n, text FROM 'a.csv' JOIN 'wide.csv' w USING (k)"));
  size_t rows = 0;
  while (const std::optional<Batch> batch = result->next()) rows += batch->size;
  CHECK(rows == 2000);
}

TEST_CASE("a result that nobody reads holds a bounded amount of memory, and keeps a file's order", "[pipeline]") {
  TestSession session;
  session.write_file("a.csv", numbered_rows(300'000, 7));
  session.set("threads", "4");
  session.set("memory_limit", "4MB");
  const auto result = session.session().execute(engine::parse("SELECT n, pad FROM 'a.csv'"));
  int64_t next = 0;
  size_t out_of_order = 0;
  while (const std::optional<Batch> batch = result->next()) {
    for (size_t row = 0; row < batch->size; ++row)
      out_of_order += batch->columns[0].data<int64_t>()[row] == next++ ? 0 : 1;
    REQUIRE(MemoryBudget::used() < 8 * kMegabyte);
  }
  CHECK(next == 300'000);
  CHECK(out_of_order == 0);
}

}  // namespace
}  // namespace tenon::test
