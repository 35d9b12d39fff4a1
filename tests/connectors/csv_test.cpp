#include <catch2/catch.hpp>

#include "connectors/registry.h"
#include "connectors/table_cache.h"
#include "formats/text/layout.h"
#include "tests/connectors/read_table.h"
#include "tests/support/temp_directory.h"

namespace tenon::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using connectors::Options;

struct CsvFixture {
  std::shared_ptr<const connectors::Table> open(std::string_view content, Options options = {},
                                                std::vector<Column> columns = {}) {
    folder.write_file("t.csv", content);
    options.emplace("path", "t.csv");
    return connectors::find_wrapper("files").open({"t", {}, options, std::move(columns), folder.path()}, {});
  }
  Lines rows(std::string_view content, Options options = {}) { return read_rows(*open(content, std::move(options))); }
  std::string columns(std::string_view content) { return describe_columns(*open(content)); }
  std::string error(std::string_view content, const Options& options = {}) {
    return error_of([&] { rows(content, options); });
  }

  TempDirectory folder;
};

std::string repeated(std::string_view text, size_t times) {
  std::string result;
  for (size_t i = 0; i < times; ++i) result += text;
  return result;
}

TEST_CASE_METHOD(CsvFixture, "a column gets the narrowest type that changes no value", "[csv]") {
  const std::string file =
      "n,x,ok,day,at,zip,id,land,none,version\n"
      "-1,2,TRUE,2024-02-29,2024-01-01T09:00:00,007,7300412255810093746102,NA,,10.2.1\n"
      "NA,0.5,false,1 Mar 2024,2024-01-02,120,1,\"\",,11.4.2\n";
  CHECK(columns(file) ==
        "n int8, x float8, ok bool, day date, at timestamp, zip text, id text, land text, none text, version text");
  CHECK(rows(file) == Lines{"-1|2|t|2024-02-29|2024-01-01 09:00:00|007|7300412255810093746102|NA|<null>|10.2.1",
                            "<null>|0.5|f|2024-03-01|2024-01-02 00:00:00|120|1||<null>|11.4.2"});
}

TEST_CASE_METHOD(CsvFixture, "a file as people save it reads as the clean one", "[csv]") {
  const std::string file =
      GENERATE("part,kg\n\"nut, M4\",1234.5\nbolt,2\n", "\xEF\xBB\xBFpart,kg\r\n\"nut, M4\",1234.5\r\nbolt,2",
               "part,kg\r\"nut, M4\",1234.5\rbolt,2\r", "part;kg\nnut, M4;1234,5\nbolt;2\n",
               "part;kg\nnut, M4;1.234,5\nbolt;2\n", "part\tkg\nnut, M4\t1234.5\nbolt\t2\n",
               "sep=|\npart|kg\nnut, M4|1234.5\nbolt|2\n", "Stock,\n,\npart,kg\n\"nut, M4\",1234.5\nbolt,2\n",
               "Stock\n\npart,kg\n\"nut, M4\",1234.5\nbolt,2\n", "\npart ,kg\n\n\"nut, M4\",1234.5\n  \nbolt,2\n,\n\n",
               "part, kg\n\"nut, M4\", \"1,234.5\"\nbolt, 2\n", "part,kg,\n\"nut, M4\",1234.5,\nbolt,2,\n",
               "\"part\",\"kg\"\n\"nut, M4\",\"1234.5\"\n\"bolt\",\"2\"\n");
  CAPTURE(file);
  CHECK(columns(file) == "part text, kg float8");
  CHECK(rows(file) == Lines{"nut, M4|1234.5", "bolt|2"});
}

TEST_CASE_METHOD(CsvFixture, "odd headers keep every column and row", "[csv]") {
  CHECK(columns(",qty,qty\n0,1,2\n") == "column1 int8, qty int8, qty_1 int8");
  CHECK(columns("land,2023,2024\nNA,1,2\n") == "land text, 2023 int8, 2024 int8");
  CHECK(rows("colour\nred\nblack;white\n") == Lines{"red", "black;white"});
  CHECK(rows("a,b\n").empty());
  CHECK(columns("a,b,c,d\n00.5,0.5,-01,0\n") == "a text, b float8, c text, d int8");
  CHECK(rows("1,a\n2,b\n", {{"header", "false"}}) == Lines{"1|a", "2|b"});
}

TEST_CASE_METHOD(CsvFixture, "what is ambiguous names the option that settles it", "[csv]") {
  CHECK_THAT(error("d\n03/04/2024\n"), Contains("date_order"));
  CHECK(rows("d\n03/04/2024\n", {{"date_order", "dmy"}}) == Lines{"2024-04-03"});
  CHECK(rows("d\n03/04/2024\n03/25/2024\n") == Lines{"2024-03-04", "2024-03-25"});
  CHECK_THAT(error("a;b\n0,5;1.234\n"), Contains("decimal_mark"));
  CHECK(rows("a;b\n0,5;1.234\n", {{"decimal_mark", ","}}) == Lines{"0.5|1234"});
  CHECK_THAT(error("1,a\n2,b\n"), Contains("option header"));
}

TEST_CASE_METHOD(CsvFixture, "options and declared columns override what is detected", "[csv]") {
  CHECK(rows("x\nZip Code,paid\n7,1.005\n-,-3\n",
             {{"skip", "1"}, {"nulls", "-"}, {"types", "zip code char(2), PAID numeric(9,2)"}}) ==
        Lines{"7 |1.01", "<null>|-3.00"});
  CHECK(rows("a,b\n\"x,y\"\n", {{"quote", ""}}) == Lines{"\"x|y\""});
  CHECK(open("a,b\n1,2\n", {{"sorted_by", "B desc nulls last, a"}})->describe().orderings ==
        std::vector<connectors::Ordering>{{{1, true}, {0, false}}});
  CHECK(read_rows(*open("a,b,c\n01,2,3\n", {}, {{"c", TypeId::kText}, {"a", TypeId::kSmallint}})) == Lines{"3|1"});
  CHECK(read_rows(*open("a,b\n1,2\n", {}, {{"x", TypeId::kReal}, {"y", TypeId::kInterval}})) == Lines{"1|00:00:02"});
  CHECK_THAT(error_of([&] {
               open("a,b\n1,2\n", {}, {{"b", TypeId::kText}, {"z", TypeId::kText}});
             }),
             StartsWith("42703"));
}

TEST_CASE_METHOD(CsvFixture, "bad input names its file and physical line", "[csv]") {
  const std::string head = "part,qty\r\n\"two\nlines\",1\n\n";
  CHECK_THAT(error(head + "nut,a dozen\n", {{"types", "qty integer"}}),
             StartsWith("22P02 file \"t.csv\", line 5, column \"qty\""));
  CHECK_THAT(error(head + "nut,brass,8\n"), Contains("line 5: expected 2 fields but found 3"));
  CHECK_THAT(error(head + "\"nut,8\nbolt,9\n"), Contains("line 5: a quoted field is never closed"));
  CHECK_THAT(error(head + "\"nut,8\n\"bolt\",9\n"), Contains("line 5: text follows the closing quote"));
  CHECK_THAT(error(head + "cr\xE8me,8\n"), Contains("line 5: invalid byte") && Contains("encoding"));
  CHECK_THAT(error(head + "\"" + std::string(connectors::text::kMaxRecordBytes + kMegabyte, 'x')), StartsWith("54000"));
  CHECK_THAT(error(""), Contains("is empty"));
}

TEST_CASE_METHOD(CsvFixture, "a value that the sample missed is never changed", "[csv]") {
  const std::string rows_before = "n,note,day\n" + repeated("54321,,03/04/2024\n", 5'000);
  const std::string rows_after = repeated("54321,,03/04/2024\n", 200'000);
  for (const std::string late : {"0.25", "01234", "00", "R-77"}) {
    CHECK_THAT(error(rows_before + late + ",,03/25/2024\n" + rows_after),
               Contains("line 5002, column \"n\"") && Contains("types"));
  }
  const auto sampled = open(rows_before + "1,late,25/03/2024\n" + rows_after);
  sampled->check_types(std::array<size_t, 1>{1}, {});
  const auto table = connectors::newest(sampled);
  const Lines lines = read_rows(*table);
  CHECK(lines[0] == "54321|<null>|2024-04-03");
  CHECK(lines[5'000] == "1|late|2024-03-25");
  CHECK(table->describe().estimated_rows == Approx(205'001).epsilon(0.01));
}

TEST_CASE_METHOD(CsvFixture, "only the chosen rows are converted", "[csv]") {
  const auto table = open("n\n1\nbad\n3\n", {{"types", "n bigint"}});
  const auto memory = std::make_shared<MemoryAccount>("the test");
  const auto scan = table->scan({.columns = {0}}, *memory);
  const auto reader = scan->make_reader();
  REQUIRE(reader->next_morsel() == 0U);
  REQUIRE(reader->next_rows() == 3);
  CHECK(reader->column(0, Selection{0, 2}).value(1) == Value::bigint(3));
  CHECK(table->sample(0).is_null(1));
}

TEST_CASE_METHOD(CsvFixture, "what is misspelt or not built is refused by name", "[csv]") {
  CHECK_THAT(error("a\n", {{"delimeter", ";"}}), StartsWith("HV00D") && Contains("\"delimiter\""));
  CHECK_THAT(error("a\n", {{"path", "u.csv"}}), StartsWith("58P01") && Contains("\"t.csv\""));
  CHECK_THAT(error("a\n", {{"sheet", "1"}}), StartsWith("HV00D") && Contains("workbooks"));
  CHECK_THAT(error("a\n", {{"encoding", "klingon"}}), StartsWith("22023"));
  for (const char* path : {"t.xls", "t.csv.bz2"}) CHECK_THAT(error("a\n", {{"path", path}}), StartsWith("0A000"));
  CHECK_THAT(error_of([] { static_cast<void>(connectors::find_wrapper("trnio")); }),
             StartsWith("42704") && Contains("\"trino\""));
}

TEST_CASE_METHOD(CsvFixture, "a table is remembered until its file changes", "[csv]") {
  connectors::TableCache cache(connectors::find_wrapper("files"));
  const auto get = [&](uint64_t size) {
    return cache.get({"t"}, {{.size = size}}, [&] { return open("a\n1\n", {{"nulls", std::to_string(size)}}); });
  };
  const auto first = get(1);
  CHECK(get(1) == first);
  CHECK(get(2) != first);
  CHECK(columns("a\nxyz\n") == "a text");
  CHECK_THAT(error_of([&] { read_rows(*first); }), Contains("changed"));
}

}  // namespace
}  // namespace tenon::test
