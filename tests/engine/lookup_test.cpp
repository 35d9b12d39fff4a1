#include <fmt/format.h>

#include <fstream>

#include "cache/file.h"
#include "tests/engine/test_session.h"

namespace tenon::test {
namespace {

using Catch::Contains;
namespace fs = std::filesystem;

struct LookupSession : TestSession {
  explicit LookupSession(const std::optional<fs::path>& catalog = std::nullopt) : TestSession(catalog) {
    write_file("emp.csv", "name,deptno\nAda,10\nBo,\nCy,20\nDi,40\n");
    write_file("dept.csv", "deptno,dname\n10,Sales\n20,Research\n,Nowhere\n20,Development\n30,Stores\n");
    set("tracing", "terse");
  }

  static std::string query(std::string_view properties, std::string_view join = "LEFT JOIN 'dept.csv' d") {
    return fmt::format("SELECT /*+ LOOKUP(d{}) */ name, dname FROM 'emp.csv' e {} ON d.deptno = e.deptno", properties,
                       join);
  }
  [[nodiscard]] std::string state() { return plan_values(persistent, "cache").at(0); }
  [[nodiscard]] fs::path stored(std::string_view extension) const {
    for (const auto& file : fs::directory_iterator(path() / "cache")) {
      if (file.path().extension() == extension) return file.path();
    }
    FAIL("no file ends with " << extension);
    return {};
  }

  const std::string persistent = query(", persistent='depts'");
  const Lines all{"Ada|Sales", "Bo|NULL", "Cy|Development", "Cy|Research", "Di|NULL"};
};

TEST_CASE("a Lookup gives all matches, the first, the last or an error", "[lookup]") {
  LookupSession session;
  const std::string where = GENERATE("", ", store_on_disk=on", ", persistent='depts'");
  const auto query = [&](const char* policy) { return session.query(where + ", on_multiple_match=" + policy); };
  CHECK(session.sorted(session.query(where)) == session.all);
  CHECK(session.sorted(query("first")) == Lines{"Ada|Sales", "Bo|NULL", "Cy|Research", "Di|NULL"});
  CHECK(session.sorted(query("last")) == Lines{"Ada|Sales", "Bo|NULL", "Cy|Development", "Di|NULL"});
  CHECK_THROWS_WITH(session.run(query("error")), Contains("more than one match"));
  CHECK(session.sorted(query("first") + " AND dname < 'R'") ==
        Lines{"Ada|NULL", "Bo|NULL", "Cy|Development", "Di|NULL"});
  CHECK(session.sorted(query("first") + " WHERE dname < 'R'").empty());
}

TEST_CASE("a Lookup gives a Joiner's rows wherever its pages lie", "[lookup]") {
  TestSession session;
  session.write_file("a.csv", numbered_rows(6000, 3500));
  session.write_file("b.csv", numbered_rows(9000, GENERATE(3, 3000)));
  session.set("threads", "4");
  const std::string join = GENERATE("JOIN", "LEFT JOIN");
  const std::string rest = "count(*), count(b.n), sum(a.n * b.n), min(b.pad) FROM 'a.csv' a " + join +
                           " 'b.csv' b ON a.k = b.k AND (a.n + b.n) % 5 > 0";
  const Lines answer = session.run("SELECT " + rest);
  for (const std::string properties : {"", ", data_cache_size='1kB'", ", store_on_disk=on, max_buffer_rows=1000"}) {
    const std::string query = fmt::format("SELECT /*+ LOOKUP(b{}) */ {}", properties, rest);
    CHECK(session.run(query) == answer);
    const int files = std::stoi(session.plan_values(query, "cache_files").at(1));
    CHECK((properties.empty() ? files == 0 : files >= (properties.ends_with("1000") ? 9 : 1)));
    CHECK(session.cache_files() == 0);
  }
}

TEST_CASE("two Lookups of one table in a query share a cache", "[lookup]") {
  LookupSession session;
  const std::string query =
      "SELECT /*+ LOOKUP(d) LOOKUP(f) */ name, d.dname, f.dname FROM 'emp.csv' e "
      "JOIN 'dept.csv' d ON d.deptno = e.deptno JOIN 'dept.csv' f ON f.deptno = e.deptno + 10 WHERE name = 'Ada'";
  CHECK(session.sorted(query) == Lines{"Ada|Sales|Development", "Ada|Sales|Research"});
  CHECK(session.plan_values(query, "table").size() == 2);
}

TEST_CASE("a persistent Lookup is reused without reading its source, until that or its definition changes",
          "[lookup]") {
  LookupSession session;
  CHECK(session.state() == "built");
  CHECK(session.state() == "reused");
  CHECK(session.plan_values(session.persistent, "rows").back() == "0");
  CHECK(session.sorted(session.persistent) == session.all);
  CHECK(session.run("SELECT name, rows, fault FROM tenon.lookups") == Lines{"depts|5|NULL"});

  session.write_file("dept.csv", "deptno,dname\n40,Legal\n");
  const Lines changed{"Ada|NULL", "Bo|NULL", "Cy|NULL", "Di|Legal"};
  CHECK(session.sorted(session.persistent) == changed);
  CHECK(session.state() == "reused");

  const std::string through_view = session.query(", persistent='depts'", "JOIN v d");
  session.run("CREATE VIEW v AS SELECT deptno, upper(dname) AS dname FROM 'dept.csv'");
  CHECK(session.run(through_view) == Lines{"Di|LEGAL"});
  session.run("CREATE OR REPLACE VIEW v AS SELECT deptno, lower(dname) AS dname FROM 'dept.csv'");
  CHECK(session.run(through_view) == Lines{"Di|legal"});
  CHECK(session.cache_files() == 2);
}

TEST_CASE("a persistent Lookup on a view that differs from one statement to the next is built each time", "[lookup]") {
  const std::string value = GENERATE("now()", "current_date", "localtimestamp", "clock_timestamp()", "random()",
                                     "age(timestamp '2020-01-01')", "current_schema", "current_schema()");
  CAPTURE(value);
  LookupSession session;
  session.run("CREATE VIEW low AS SELECT deptno, (" + value + ")::text AS dname FROM 'dept.csv'");
  session.run("CREATE VIEW v AS TABLE low");
  const std::string query = session.query(", persistent='depts'", "JOIN v d");
  session.run(query);
  CHECK(session.plan_values(query, "cache") == Lines{"built"});
}

TEST_CASE("a persistent Lookup is refreshed and dropped by name", "[lookup]") {
  LookupSession session;
  session.run(session.persistent);
  session.write_file("dept.csv", "deptno,dname\n40,Legal\n");
  session.run("CALL tenon.refresh_lookup('depts')");
  CHECK(session.run("SELECT rows FROM tenon.lookups") == Lines{"1"});
  CHECK(session.state() == "reused");
  session.run("CALL tenon.drop_lookup('depts')");
  CHECK(session.run("SELECT * FROM tenon.lookups").empty());
  CHECK(session.error("CALL tenon.refresh_lookup('depts')").state() == SqlState::kUndefinedObject);
  CHECK(session.error("CALL tenon.drop_lookup('../emp')").state() == SqlState::kInvalidParameterValue);
}

TEST_CASE("a damaged persistent Lookup is rebuilt", "[lookup]") {
  LookupSession session;
  session.run(session.persistent);
  const fs::path file = session.stored(GENERATE(".idx", ".dat"));
  const size_t size = file_size(file);
  const auto overwrite = [&](size_t offset) {
    std::fstream(file, std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(offset)).put('\x7f');
  };
  SECTION("in its header") { overwrite(0); }
  SECTION("at its start") { overwrite(cache::File::kHeaderRoom); }
  SECTION("at its end") { overwrite(size - 1); }
  SECTION("cut short") { resize_file(file, size - 1); }
  SECTION("empty") { resize_file(file, 0); }
  SECTION("gone") { remove(file); }
  CHECK(session.sorted(session.persistent) == session.all);
  CHECK(session.state() == "reused");
}

// If this fails, released caches would be misread: give the format a new version, and go on reading this one.
TEST_CASE("version 1 of a persistent Lookup's data keeps its bytes", "[lookup]") {
  LookupSession session;
  session.run(
      "CREATE VIEW v AS SELECT deptno, dname, deptno > 10 AS b, deptno::smallint AS s, deptno::int AS i, "
      "deptno / 4::real AS r, deptno / 8::float8 AS f, deptno::numeric(9,2) AS n, deptno::numeric(30,2) AS w, "
      "DATE '2024-01-01' + deptno::int AS d, TIMESTAMP '2024-01-01' + deptno * INTERVAL '1 hour' AS t, "
      "deptno * INTERVAL '1 day' AS p, md5(dname)::uuid AS u FROM 'dept.csv'");
  session.run(
      "SELECT /*+ LOOKUP(y, persistent='depts') */ count(*) FROM v x JOIN v y "
      "USING (deptno, dname, b, s, i, r, f, n, w, d, t, p, u)");
  std::ifstream file(session.stored(".dat"));
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  CHECK(bytes.starts_with("TENON CACHE 1\n"));
  CHECK(cache::checksum(bytes) == 0x8eeef5d6d8200e42U);
}

TEST_CASE("a Lookup that cannot be had is refused by name", "[lookup]") {
  LookupSession session;
  session.run("CREATE TABLE t AS SELECT * FROM 'dept.csv'");
  for (const std::string& query :
       {session.query("", "FULL JOIN 'dept.csv' d"), session.query(", persistent='p'", "JOIN t d"),
        session.query("") + " OR d.deptno > e.deptno"}) {
    const Error error = session.error(query);
    CHECK(error.state() == SqlState::kFeatureNotSupported);
    CHECK_THAT(error.message(), Contains("lookup", Catch::CaseSensitive::No));
  }
  CHECK_THAT(session.error(session.query(", on_multiple_match=any")).message(), Contains("on_multiple_match"));
}

}  // namespace
}  // namespace tenon::test
