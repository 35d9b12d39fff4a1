#include "formats/fixed/reader.h"

#include "core/parse.h"
#include "formats/text/heading.h"
#include "formats/text/numbers.h"
#include "formats/text/table.h"
#include "formats/text/text_range.h"

namespace tenon::connectors::fixed {
namespace {

std::vector<size_t> parse_widths(const Options& options) {
  const std::string given = required_option(options, "widths", "fixed-width text");
  std::vector<size_t> widths;
  std::string_view rest = given;
  do {
    int64_t width = 0;
    if (parse_integer(take_while(rest, [](char c) { return c != ','; }), width) != Parsed::kOk || width < 1 ||
        widths.size() == text::kMaxColumns) {
      throw bad_option("widths", given, "a list of each column's characters, such as '6, 20, 8'");
    }
    widths.push_back(width);
  } while (take_char(rest, ','));
  return widths;
}

std::string_view take_characters(std::string_view& text, size_t count) {
  return take_while(text, [&](char byte) { return (byte & 0xC0) == 0x80 || count-- > 0; });
}

// Reports draw one under the header.
bool is_rule(std::string_view line) {
  return line.find_first_not_of("-=+ ") == std::string_view::npos &&
         (line.find("--") != line.npos || line.find("==") != line.npos);
}

class FixedChunk final : public text::Chunk {
 public:
  FixedChunk(const File& file, const text::Layout& layout, const std::vector<size_t>& widths, MemoryAccount& memory)
      : Chunk(file, layout, memory), widths_(widths) {}

  [[nodiscard]] text::Cell cell(uint32_t record, uint32_t field, std::string& /*scratch*/) const override {
    const std::string_view value = written(record, field);
    return {value, value.empty() ? text::CellKind::kMissing : text::CellKind::kBare};
  }

 private:
  uint32_t find_records(uint32_t start) override {
    while (start < range_end()) {
      uint32_t end = start;
      while (!ends_line(data() + end)) ++end;
      if (end + 1 >= limit() && !sees_end()) break;
      std::string_view line(data() + start, end - start);
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (!is_rule(line)) add_line(line);
      start = end + 1;
    }
    return start;
  }

  void add_line(std::string_view line) {
    uint32_t* around = add_record(line.data() - data(), widths_.size());
    const uint32_t end = line.data() - data() + line.size();
    const uint32_t blank = text::without_padding(line).empty() ? kBlank : 0;
    for (const size_t width : widths_) {
      const std::string_view value = text::without_padding(take_characters(line, width));
      *around++ = value.data() - data() - 1;
      *around++ = value.data() - data() + value.size();
    }
    end_record(end, widths_.size() | blank | (text::without_padding(line).empty() ? 0 : kMalformed));
  }

  [[nodiscard]] Error malformation(uint32_t record) const override {
    return Error(SqlState::kBadFileFormat, "{}: text lies past the last column", place_at(offset_of(record)))
        .hint("Correct the option widths, or set skip if this line is a title.");
  }

  std::vector<size_t> widths_;
};

}  // namespace

std::shared_ptr<const FileTable> open_table(const Opening& opening) {
  text::RecordFile source{.name = text::as_text(opening)};
  source.make_chunk = [widths = parse_widths(opening.options)](const File& from, const text::Layout& layout,
                                                               auto /*fields*/, MemoryAccount& account) {
    return std::make_unique<FixedChunk>(from, layout, widths, account);
  };
  const File file(source.name);
  const auto memory = std::make_shared<MemoryAccount>(fmt::format("the head of file \"{}\"", file.name()));
  source.layout = text::whole_text(source.name, file);
  text::pass_preamble(file, opening.parsed, source.layout);
  const std::unique_ptr<text::Chunk> chunk = source.chunk_of_all_fields(file, *memory);
  text::settle_heading(text::read_head(*chunk, source.layout.data_start), opening.parsed, *chunk, source.layout);
  return text::make_table(std::move(source), file, opening);
}

}  // namespace tenon::connectors::fixed
