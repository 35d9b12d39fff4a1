#include <catch2/catch.hpp>

#include "connectors/registry.h"
#include "connectors/sqlite/database.h"
#include "tests/connectors/read_table.h"
#include "tests/support/temp_directory.h"

namespace tenon::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using connectors::Comparison;
using connectors::Ordering;
using connectors::Support;
using connectors::sqlite::Database;

struct SqliteFixture {
  void run(const std::string& script) const {
    Database(folder.path() / "s.db", Database::Access::kWrite, "s").execute(script);
  }
  [[nodiscard]] auto open(const std::string& name, std::vector<Column> columns = {}) const {
    return connectors::find_wrapper("sqlite").open({name, {{"path", "s.db"}}, {}, std::move(columns), folder.path()},
                                                   {});
  }

  TempDirectory folder;
};

TEST_CASE_METHOD(SqliteFixture, "declared types are mapped and the others inferred", "[sqlite]") {
  run(R"(CREATE TABLE "a ""b" (i INTEGER, n NUMERIC(10,2), at DATETIME, s NVARCHAR(9), b BLOB, ok BOOLEAN, "x y");
         INSERT INTO "a ""b" VALUES (1, 1.5, '2024-01-02T03:04:05Z', '', x'00ff', 1, 2), ('', 3, '', 'é', NULL, 0, 0.5);
         CREATE VIEW v AS SELECT count(*) AS n FROM "a ""b")");
  const auto table = open("A \"B");
  CHECK(describe_columns(*table) == "i int8, n numeric, at timestamp, s text, b bytea, ok bool, x y float8");
  CHECK(read_rows(*table) == Lines{"1|1.50|2024-01-02 03:04:05||\\x00ff|t|2", "<null>|3.00|<null>|é|<null>|f|0.5"});
  CHECK(read_rows(*open("v")) == Lines{"2"});
  CHECK(connectors::find_wrapper("sqlite")
            .list_tables({"", {{"path", "s.db"}}, {}, {}, folder.path()}, "main", {})
            .size() == 2);
}

TEST_CASE_METHOD(SqliteFixture, "a value that does not fit its column names its row", "[sqlite]") {
  run("CREATE TABLE t (qty INTEGER); INSERT INTO t VALUES (1), (2.5), ('many')");
  CHECK_THAT(error_of([&] { read_rows(*open("t")); }),
             StartsWith("22P02") && Contains("rowid 2, column \"qty\": \"2.5\""));
  CHECK(read_rows(*open("t", {{"QTY", TypeId::kText}})) == Lines{"1", "2.5", "many"});
  CHECK(open("t")->sample(0).is_null(2));
  CHECK_THAT(error_of([&] { static_cast<void>(open("u")); }), StartsWith("42P01"));
}

TEST_CASE_METHOD(SqliteFixture, "a pushed filter loses no row to collations or loose typing", "[sqlite]") {
  run("CREATE TABLE t (code TEXT COLLATE NOCASE, n INT, day DATE, any);"
      "INSERT INTO t VALUES ('ab', '', NULL, 1), ('AB', 2, NULL, '1'), ('B', NULL, NULL, 2)");
  const auto table = open("t");
  const auto codes = [&](const connectors::Filter& filter) {
    REQUIRE(table->support(filter) == Support::kLoose);
    return read_rows(*table, {.columns = {0}, .filters = {filter}});
  };
  CHECK(codes({0, Comparison::kNotEqual, Value::text("ab")}) == Lines{"AB", "B"});
  CHECK(codes({0, Comparison::kLess, Value::text("a")}) == Lines{"AB", "B"});
  CHECK(codes({1, Comparison::kIsNull}) == Lines{"ab", "B"});
  CHECK(codes({1, Comparison::kEqual, Value::bigint(2)}) == Lines{"AB"});
  CHECK(table->support({2, Comparison::kEqual, Value::of<int32_t>(TypeId::kDate, 0)}) == Support::kNone);
  CHECK(table->support({3, Comparison::kEqual, Value::text("1")}) == Support::kNone);
}

TEST_CASE_METHOD(SqliteFixture, "an index gives an order only where it is Tenon's", "[sqlite]") {
  run("CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, blind TEXT COLLATE NOCASE, day DATE);"
      "CREATE INDEX a ON t (name DESC, day); CREATE INDEX b ON t (blind); CREATE INDEX c ON t (day);"
      "CREATE INDEX d ON t (name, id) WHERE id > 1; INSERT INTO t (name) VALUES ('a'), ('B'), ('c')");
  const auto table = open("t");
  CHECK(table->describe().primary_key == std::vector<size_t>{0});
  CHECK(table->describe().orderings == std::vector<Ordering>{{{1, true}}, {{1, false}}, {{0, false}}, {{0, true}}});
  CHECK(read_rows(*table, {.columns = {1}, .ordering = {{1, true}}}) == Lines{"c", "a", "B"});
}

TEST_CASE_METHOD(SqliteFixture, "a large table is sampled all over, and an endless view can be cancelled", "[sqlite]") {
  run("CREATE VIEW endless AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT n FROM r;"
      "CREATE TABLE t AS SELECT n FROM endless LIMIT 10000");
  const auto table = open("t");
  CHECK(table->describe().estimated_rows == 10'000);
  CHECK(table->sample(0).data<int64_t>()[table->sample(0).size() - 1] > 9'000);
  CHECK(read_rows(*table).size() == 10'000);
  const auto cancellation = std::make_shared<Cancellation>();
  cancellation->cancel();
  CHECK_THAT(error_of([&] { read_rows(*open("endless"), {.cancellation = cancellation}); }), StartsWith("57014"));
}

TEST_CASE_METHOD(SqliteFixture, "a missing or foreign file is an error, and is not created", "[sqlite]") {
  CHECK_THAT(error_of([&] { static_cast<void>(open("t")); }), StartsWith("58P01") && Contains("s.db"));
  CHECK_FALSE(exists(folder.path() / "s.db"));
  folder.write_file("s.db", "plain text, not a database");
  CHECK_THAT(error_of([&] { static_cast<void>(open("t")); }), Contains("not a database"));
}

}  // namespace
}  // namespace tenon::test
