#include "formats/xlsx/reader.h"

#include "core/names.h"
#include "core/parse.h"
#include "formats/text/heading.h"
#include "formats/text/table.h"
#include "formats/xlsx/sheet.h"
#include "io/plain_copy.h"

namespace tenon::connectors::xlsx {
namespace {

Area wanted_area(const Opening& opening) {
  const std::optional<std::string> given = find_option(opening.options, "range");
  std::optional<Area> area = given ? parse_area(trim_blanks(*given)) : Area();
  if (!area) throw bad_option("range", *given, "like B3:D50, B3:D or B3");
  if (opening.parsed.skip) area->first.row = std::max<uint64_t>(area->first.row, 1) + *opening.parsed.skip;
  return *area;
}

// It reads only as far as the second row with several values.
bool has_table(const Package& package, const Workbook::Sheet& sheet) {
  struct Found {};
  size_t values = 0;
  size_t rows = 0;
  try {
    package.read(sheet.part, {[&](const XmlElement& element) {
                   if (element.name == "row") values = 0;
                   if ((element.name == "v" || element.name == "is") && ++values == 2 && ++rows == 2) throw Found();
                 }});
  } catch (const Found&) {
    return true;
  }
  return false;
}

// The first that is not hidden, unless it is named as a cover, has no table, and only one other has.
const Workbook::Sheet& choose_sheet(const Package& package, Workbook& workbook, const Opening& opening) {
  constexpr std::array<std::string_view, 11> kCovers{"read me",      "readme", "cover",    "notes",
                                                     "info",         "about",  "contents", "instructions",
                                                     "introduction", "title",  "metadata"};
  const std::optional<std::string> given = find_option(opening.options, "sheet");
  const Workbook::Sheet& first = workbook.sheet(given);
  const auto ends_name = [&](std::string_view word) { return ascii_lower(trim_blanks(first.name)).ends_with(word); };
  if (given || std::ranges::none_of(kCovers, ends_name)) return first;
  std::vector<const Workbook::Sheet*> with_table;
  for (const Workbook::Sheet& sheet : workbook.sheets()) {
    if (!sheet.hidden && has_table(package, sheet)) with_table.push_back(&sheet);
  }
  return with_table.size() == 1 ? *with_table[0] : first;
}

void note_other_sheets(const Package& package, const Workbook& workbook, const Workbook::Sheet& chosen, bool is_given,
                       text::Layout& layout) {
  layout.remarks.push_back(
      {"sheet", chosen.name, {}, is_given ? "it is given" : "it is the first that is neither hidden nor a cover"});
  bool is_told = is_given;
  for (const Workbook::Sheet& other : workbook.sheets()) {
    if (&other == &chosen) continue;
    layout.remarks.push_back({"other sheet", other.name, {}, "one sheet is read at a time"});
    if (is_told || other.hidden || !has_table(package, other)) continue;
    is_told = true;
    layout.remarks.back().notice = fmt::format("is read from its sheet \"{}\" alone; set the option sheet to one of {}",
                                               chosen.name, workbook.sheet_list());
  }
}

}  // namespace

std::shared_ptr<const FileTable> open_table(const Opening& opening) {
  const Area area = wanted_area(opening);
  const FileName name = unpacked(opening.name, opening.caller);
  const Package package(name, *opening.caller.cancellation);
  Workbook workbook(package, name, opening.caller);
  const Workbook::Sheet& sheet = choose_sheet(package, workbook, opening);
  text::RecordFile source = read_sheet(package, workbook, sheet, area, opening);
  const bool is_given = opening.options.contains("sheet");
  note_other_sheets(package, workbook, sheet, is_given, source.layout);

  const File file(source.name);
  const auto memory = std::make_shared<MemoryAccount>(fmt::format("the head of file \"{}\"", file.name()));
  const std::unique_ptr<text::Chunk> chunk = source.chunk_of_all_fields(file, *memory);
  const std::vector<text::Line> head = text::read_head(*chunk, 0);
  const bool may_be_cover = std::ranges::all_of(head, [](const text::Line& line) { return line.filled <= 1; });
  if (may_be_cover && !is_given && !opening.options.contains("range") &&
      std::ranges::any_of(workbook.sheets(),
                          [&](const Workbook::Sheet& other) { return !other.hidden && has_table(package, other); })) {
    throw Error(SqlState::kBadFileFormat, "file \"{}\" has several sheets, and the first may be only a cover",
                name.shown)
        .hint("Set the option sheet to one of {}.", workbook.sheet_list());
  }
  text::TextOptions options = opening.parsed;
  // A range that names its first row says where the header is.
  if (area.first.row > 0) options.skip = area.first.row - 1;
  text::settle_heading(head, options, *chunk, source.layout);
  return text::make_table(std::move(source), file,
                          {opening.name, opening.options, options, opening.declared, opening.caller});
}

}  // namespace tenon::connectors::xlsx
