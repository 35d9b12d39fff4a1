// Random files, cut into tiny morsels, against a parser that goes byte by byte.

#include <catch2/catch.hpp>
#include <random>

#include "formats/csv/reader.h"
#include "formats/csv/separators.h"
#include "formats/text/chunk.h"
#include "tests/connectors/read_table.h"
#include "tests/support/temp_directory.h"
#include "vector/cast.h"

namespace tenon::test {
namespace {

namespace csv = connectors::csv;
using connectors::text::kPadding;
using connectors::text::TextOptions;

std::shared_ptr<const connectors::Table> open_csv(const std::filesystem::path& path, const TextOptions& options,
                                                  const std::vector<Column>& columns = {}) {
  return csv::open_table({{path, "t.csv"}, {}, options, columns, {}});
}

// Nothing for a malformed file.
std::optional<Lines> parse_naively(std::string_view text, size_t width) {
  Lines lines;
  while (!text.empty()) {
    const std::string_view start = text;
    std::string line;
    size_t fields = 0;
    do {
      line += fields++ > 0 ? "|" : "";
      const bool quoted = take_char(text, '"');
      for (bool open = quoted; open; line += open ? "\"" : "") {
        line += take_while(text, [](char c) { return c != '"'; });
        if (!take_char(text, '"')) return std::nullopt;
        open = take_char(text, '"');
      }
      const std::string_view plain = take_while(text, [](char c) { return c != ',' && c != '\n' && c != '\r'; });
      if (quoted && !plain.empty()) return std::nullopt;
      if (!quoted) line += plain.empty() ? "<null>" : plain;
    } while (take_char(text, ','));
    const bool blank = start.find_first_not_of(',') >= start.size() - text.size();
    take_char(text, '\r');
    take_char(text, '\n');
    if (blank) continue;
    if (fields != width) return std::nullopt;
    lines.push_back(line);
  }
  return lines;
}

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  size_t below(size_t bound) { return random_() % bound; }

  std::string body(size_t width) {
    std::string text;
    for (size_t rows = below(30); rows > 0; --rows) {
      for (size_t column = 0; column < width; ++column) text += (column > 0 ? "," : "") + field();
      if (rows > 1 || below(2) == 0) text += pick({"\n", "\n", "\r\n", "\r", "\n\n", "\r\r\n"});
    }
    if (below(4) == 0 && text.find("é") > 0)
      text.insert(below(std::min(text.find("é"), text.size()) + 1), pick({"\"", ",", "\n"}));
    return text;
  }

  std::string number(size_t most_digits) {
    std::string text = pick({"", "-"}) + std::to_string(1 + below(8));
    for (size_t digits = below(most_digits); digits > 0; --digits) text += std::to_string(below(10));
    return text;
  }

 private:
  std::string pick(std::initializer_list<const char*> choices) { return choices.begin()[below(choices.size())]; }

  std::string field() {
    const size_t kind = below(5);
    if (kind == 0) return "";
    std::string text = kind < 3 ? "\"" : "x";
    for (size_t pieces = below(below(40) == 0 ? 3000 : 20); pieces > 0; --pieces) {
      text += kind < 3 ? pick({"a", "bc", ",", "\n", "\r", "\r\n", "\"\"", "é"}) : pick({"a", "bc", "\"", "é"});
    }
    return kind < 3 ? text + '"' : text;
  }

  std::mt19937 random_;
};

TEST_CASE("any cut into morsels gives the rows of a naive parser", "[csv]") {
  const TempDirectory folder;
  size_t malformed = 0;
  constexpr unsigned kSeeds = 400;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Generator generator(seed);
    const size_t width = 1 + generator.below(4);
    const std::string body = generator.body(width);
    const std::string header = std::string("a,b,c,d").substr(0, width * 2 - 1) + '\n';
    const TextOptions options{.delimiter = ',',
                              .escape = '"',
                              .header = true,
                              .header_rows = 1,
                              .units_row = false,
                              .totals_row = false,
                              .pads_short_rows = false,
                              .skip = 0,
                              .most_morsel_bytes = 1 + generator.below(seed % 2 ? 40 : 3000)};
    const size_t readers = 1 + generator.below(3);
    CAPTURE(seed, options.most_morsel_bytes, readers);
    const auto table = open_csv(folder.write_file("t.csv", header + body), options);
    if (const std::optional<Lines> expected = parse_naively(body, width)) {
      REQUIRE(read_rows(*table, {.max_readers = readers}) == *expected);
    } else {
      ++malformed;
      REQUIRE_THAT(error_of([&] { read_rows(*table, {.max_readers = readers}); }), Catch::StartsWith("22P04"));
    }
  }
  CHECK(malformed > 10);
  CHECK(malformed < kSeeds / 2);
}

TEST_CASE("every instruction set finds the same separators", "[csv]") {
  for (unsigned seed = 0; seed < 50; ++seed) {
    const std::string padding(kPadding, '\n');
    const std::string text = padding + Generator(seed).body(3) + padding;
    const auto offsets_by = [&](csv::FindSeparators* find) {
      std::vector<uint32_t> offsets(text.size());
      offsets.resize(find(text.data(), kPadding, text.size() - kPadding, {}, offsets).count);
      return offsets;
    };
    for (csv::FindSeparators* find : csv::runnable_separator_finders()) {
      REQUIRE(offsets_by(find) == offsets_by(csv::find_separators));
    }
  }
}

TEST_CASE("every build finds a label of totals at any offset, and no like word", "[csv]") {
  const std::string padding(kPadding, '\n');
  for (const auto& [field, is_label] : {std::pair{"North TOTAL", true},
                                        {"Summe:", true},
                                        {"Gesamt", true},
                                        {"Sum", true},
                                        {"summer", false},
                                        {"the same", false},
                                        {"a total loss", false}}) {
    for (size_t offset = 0; offset < 130; ++offset) {
      const std::string text = padding + std::string(offset, '7') + ',' + field + '\n' + padding;
      std::vector<uint32_t> offsets(text.size());
      for (csv::FindSeparators* find : csv::runnable_separator_finders())
        REQUIRE(find(text.data(), kPadding, text.size() - kPadding, {}, offsets).has_totals_label == is_label);
    }
  }
}

TEST_CASE("numbers and dates in a file read as a cast reads them", "[csv]") {
  const std::vector<Column> columns{
      {"i", TypeId::kBigint}, {"x", TypeId::kDouble}, {"n", Type::numeric(14, 4)}, {"t", TypeId::kTimestamp}};
  Generator generator(1);
  std::string file = "i,x,n,t\n";
  Lines expected;
  for (int row = 0; row < 5000; ++row) {
    const std::string decimal = (row % 7 == 0 ? "0" : generator.number(row % 2 == 0 ? 8 : 10)) +
                                (row % 5 == 0 ? "" : '.' + generator.number(7).substr(1) + '1');
    const auto micros =
        static_cast<int64_t>(generator.below(4'000'000'000)) * (row % 2 == 0 ? -kMicrosPerSecond : 999'900);
    const std::string cells[] = {generator.number(19), decimal, decimal,
                                 to_text(Value::of(TypeId::kTimestamp, micros))};
    std::string& line = expected.emplace_back();
    for (size_t i = 0; i < columns.size(); ++i) {
      file += cells[i] + (i + 1 < columns.size() ? "," : "\r\n");
      line += (i > 0 ? "|" : "") + to_text(cast(Value::text(cells[i]), columns[i].type));
    }
  }
  const TempDirectory folder;
  CHECK((read_rows(*open_csv(folder.write_file("t.csv", file), {}, columns)) == expected));
}

}  // namespace
}  // namespace tenon::test
