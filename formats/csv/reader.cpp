#include "formats/csv/reader.h"

#include <tuple>

#include "core/names.h"
#include "formats/csv/chunk.h"
#include "formats/text/heading.h"
#include "formats/text/numbers.h"
#include "formats/text/table.h"
#include "formats/text/text_range.h"

namespace tenon::connectors::csv {
namespace {

using text::Line;

// The top of the file, as one dialect reads it.
struct Reading {
  Dialect dialect;
  std::vector<Line> lines;
};

// A space follows each delimiter of the header, and some delimiter of most lines.
bool is_padded(const Reading& reading, size_t header) {
  const std::string pair{reading.dialect.delimiter, ' '};
  const auto has_space = [&](const Line& line) { return line.written.find(pair) != std::string::npos; };
  const std::string& first = reading.lines[header].written;
  for (size_t at = first.find(pair[0]); at != std::string::npos; at = first.find(pair[0], at + 1)) {
    if (first.compare(at, 2, pair) != 0) return false;
  }
  return reading.lines[header].cells.size() > 1 && std::ranges::count_if(reading.lines, has_space) * 2 >
                                                       std::ssize(reading.lines) - static_cast<ptrdiff_t>(header);
}

class DialectFinder {
 public:
  DialectFinder(const File& file, const text::Layout& layout, const text::TextOptions& options, MemoryAccount& memory)
      : file_(file), layout_(layout), options_(options), memory_(memory) {}

  // The delimiter that splits the header, and the most lines into the same number of fields.
  Reading choose(char usual) {
    const std::string top = file_.read_text(layout_.data_start, 64 * kKilobyte);
    std::optional<Reading> best;
    std::tuple<bool, size_t, bool, size_t> best_score;
    for (const char delimiter : options_.delimiter ? std::string(1, *options_.delimiter) : std::string(",\t;|")) {
      const Dialect dialect = dialect_of(delimiter);
      if (!options_.delimiter && (delimiter == dialect.quote || top.find(delimiter) == std::string::npos)) continue;
      Reading reading = read(with_fitting_quotes(dialect));
      if (reading.lines.empty()) return reading;
      if (is_padded(reading, 0) || is_padded(reading, text::find_first_line(reading.lines, options_))) {
        reading.dialect.padded = true;
        reading = read(reading.dialect);
        if (reading.lines.empty()) return reading;
      }
      const size_t width = reading.lines[text::find_first_line(reading.lines, options_)].cells.size();
      const size_t agreeing = std::ranges::count_if(reading.lines, [&](const Line& line) {
        return !line.is_malformed &&
               (line.cells.size() == width || (line.cells.size() > width && line.extent <= width));
      });
      // On a tie the comma loses, as it is the likeliest to be part of a value.
      const std::tuple score{width > 1, agreeing, delimiter != ',' && (agreeing > 1 || delimiter == usual), width};
      if (best && score < best_score) continue;
      best = std::move(reading);
      best_score = score;
    }
    if (best && (options_.delimiter || (std::get<0>(best_score) && !is_one_column_of_decimals(*best))))
      return *std::move(best);
    const bool has_decimal_commas = best && usual == ',' && is_one_column_of_decimals(*best);
    return read(with_fitting_quotes(dialect_of(has_decimal_commas ? ';' : usual)));
  }

 private:
  [[nodiscard]] Dialect dialect_of(char delimiter) const {
    const std::optional<char> quote = options_.quote.value_or('"');
    return {delimiter, quote, options_.escape != quote ? options_.escape : std::nullopt};
  }

  Reading read(const Dialect& dialect) {
    CsvChunk chunk(file_, layout_, dialect, false, memory_);
    return {dialect, text::read_head(chunk, layout_.data_start)};
  }

  // A header of one name, above numbers such as 1,5.
  [[nodiscard]] bool is_one_column_of_decimals(const Reading& reading) const {
    if (reading.dialect.delimiter != ',' || reading.lines.size() < 2 || reading.lines[0].cells.size() > 1 ||
        options_.decimal_mark == '.' || options_.header == false) {
      return false;
    }
    const auto rows = std::span(reading.lines).subspan(1);
    return std::ranges::any_of(rows, [](const Line& line) { return line.cells.size() > 1; }) &&
           std::ranges::all_of(rows, [](const Line& line) { return text::amount_in({line.written}, ',').has_value(); });
  }

  // With `needs_one_width`, also whether all records have as many fields.
  bool is_well_quoted(const Dialect& dialect, bool needs_one_width) {
    const bool is_small = !file_.has_byte_at(layout_.data_start + kMegabyte);
    CsvChunk chunk(file_, layout_, dialect, false, memory_);
    if (!chunk.read_from(layout_.data_start, is_small ? kMegabyte : 64 * kKilobyte)) return false;
    if (!needs_one_width && !chunk.may_be_malformed()) return true;
    const Selection& records = chunk.list_records();
    uint32_t width = 0;
    return std::ranges::all_of(records, [&](uint32_t record) {
      const uint32_t count = chunk.field_count(record);
      if (count > 1 && width == 0) width = count;
      return !chunk.is_malformed(record) && (!needs_one_width || count == 1 || count == width);
    });
  }

  // Where the usual quoting makes no sense of the file, another may.
  Dialect with_fitting_quotes(const Dialect& usual) {
    if (!usual.quote || is_well_quoted(usual, false)) return usual;
    if (const Dialect escaped{usual.delimiter, usual.quote, '\\'};
        !options_.escape && usual.quote != '\\' && is_well_quoted(escaped, false))
      return escaped;
    const Dialect unquoted{usual.delimiter, std::nullopt};
    const bool may_lack_quoting =
        !options_.quote && !options_.escape && (usual.delimiter == '\t' || usual.delimiter == '|');
    return may_lack_quoting && is_well_quoted(unquoted, true) ? unquoted : usual;
  }

  const File& file_;
  const text::Layout& layout_;
  const text::TextOptions& options_;
  MemoryAccount& memory_;
};

// Passes a line such as sep=; and what else comes before the titles.
void pass_preamble(const File& file, text::TextOptions& options, text::Layout& layout) {
  const std::string head = file.read_text(layout.data_start, 16);
  const bool names_delimiter = head.size() > 5 && ascii_lower(head.substr(0, 4)) == "sep=" &&
                               (head[5] == '\n' || head[5] == '\r') &&
                               std::string_view(",;\t|: ^~").find(head[4]) != std::string_view::npos;
  if (names_delimiter && !options.delimiter) options.delimiter = head[4];
  if (names_delimiter && options.skip.value_or(0) == 0) layout.data_start = file.skip_lines(layout.data_start, 1);
  text::pass_preamble(file, options, layout);
}

void describe(const Dialect& dialect, const text::TextOptions& options, std::vector<text::Remark>& remarks) {
  remarks.push_back({"delimiter",
                     dialect.delimiter == '\t' ? "tab" : std::string(1, dialect.delimiter),
                     {},
                     options.delimiter ? "it is given" : "it parts the most lines alike"});
  remarks.push_back({"quote",
                     dialect.quote ? std::string(1, *dialect.quote) : "",
                     {},
                     options.quote   ? "it is given"
                     : dialect.quote ? "it is the usual one"
                                     : "the quotes in the file are not paired"});
  if (dialect.escape)
    remarks.push_back({"escape",
                       std::string(1, *dialect.escape),
                       {},
                       options.escape ? "it is given" : "only so are the quotes paired"});
  if (dialect.padded) remarks.push_back({"padding", "space", {}, "one follows each delimiter of the header"});
}

std::shared_ptr<const FileTable> open_with(const Opening& opening, text::TextOptions options, char usual_delimiter) {
  text::RecordFile source{.name = text::as_text(opening)};
  const File file(source.name);
  const auto memory = std::make_shared<MemoryAccount>(fmt::format("the head of file \"{}\"", file.name()));
  source.layout = text::whole_text(source.name, file);
  pass_preamble(file, options, source.layout);
  const Reading reading = DialectFinder(file, source.layout, options, *memory).choose(usual_delimiter);
  describe(reading.dialect, options, source.layout.remarks);
  source.delimiter = reading.dialect.delimiter;
  source.make_chunk = [dialect = reading.dialect, doubts_quotes = reading.dialect.delimiter == '\t' && !options.quote](
                          const File& from, const text::Layout& layout, auto /*fields*/, MemoryAccount& account) {
    return std::make_unique<CsvChunk>(from, layout, dialect, doubts_quotes, account);
  };
  text::settle_heading(reading.lines, options, *source.chunk_of_all_fields(file, *memory), source.layout);
  return text::make_table(std::move(source), file, opening);
}

}  // namespace

std::shared_ptr<const FileTable> open_table(const Opening& opening) { return open_with(opening, opening.parsed, ','); }

std::shared_ptr<const FileTable> open_tabbed_table(const Opening& opening) {
  text::TextOptions options = opening.parsed;
  if (!options.delimiter && opening.options.contains("format")) options.delimiter = '\t';
  return open_with(opening, std::move(options), '\t');
}

}  // namespace tenon::connectors::csv
