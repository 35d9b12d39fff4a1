#include "formats/text/ragged_rows.h"

#include "formats/text/lines.h"

namespace tenon::connectors::text {
namespace {

struct Raggedness {
  size_t rows = 0;
  size_t short_rows = 0;
  size_t with_empty_extras = 0;
  bool has_shifted_cell = false;  // which a cell that is missing in the middle would give
  uint64_t first_short = 0;
  uint64_t last_short_end = 0;
};

Raggedness measure(Chunk& chunk, const Layout& layout) {
  Raggedness found;
  std::vector<bool> has_number(layout.width());
  std::vector<bool> short_has_number(layout.width());
  LineReader().visit_chunk(chunk, [&](const Line& line) {
    if (std::ranges::binary_search(layout.left_out, line.begin) || line.is_malformed) return true;
    ++found.rows;
    const bool is_short = line.cells.size() < layout.width();
    found.with_empty_extras += line.cells.size() > layout.width() && line.extent <= layout.width() ? 1 : 0;
    for (size_t column = 0; column < std::min<size_t>(line.extent, layout.width()); ++column) {
      const LineCell& cell = line.cells[column];
      if (cell.is_typed()) (is_short ? short_has_number : has_number)[column] = true;
      found.has_shifted_cell |= is_short && line.filled > 1 && cell.looks >= Appearance::kText &&
                                layout.headings[column].below > Appearance::kText &&
                                cell.looks != layout.headings[column].below;
    }
    // Whoever leaves out the last empty cells leaves out all of them.
    found.has_shifted_cell |= is_short && line.extent < line.cells.size() && layout.headings.back().name.empty();
    if (is_short && found.short_rows++ == 0) found.first_short = line.begin;
    if (is_short) found.last_short_end = line.begin + line.written.size();
    return true;
  });
  for (size_t column = 0; column < layout.width() && found.short_rows < found.rows; ++column)
    found.has_shifted_cell |=
        short_has_number[column] && !has_number[column] && layout.headings[column].below == Appearance::kText;
  return found;
}

}  // namespace

bool allow_ragged_rows(const Sample& sample, const TextOptions& options, Layout& layout) {
  constexpr size_t kRowsForEachOddOne = 10;
  Chunk& head = *sample.pieces()[0];
  if (head.faults().empty()) return false;
  const Raggedness found = measure(head, layout);
  head.list_rows();
  // A file that was cut off ends in a short row, with no line break.
  const size_t habitual =
      found.short_rows - (found.short_rows > 0 && found.last_short_end == head.next_start() ? 1 : 0);
  const bool pads = !options.pads_short_rows && !options.rejects_as && !found.has_shifted_cell &&
                    (habitual > 1 || (habitual == 1 && found.rows <= kRowsForEachOddOne));
  const bool drops = found.with_empty_extras * 2 > found.rows;
  if (pads)
    layout.remarks.push_back(
        {"short rows", "pad", found.first_short, "rows lack their last cells, and no value seems shifted"});
  if (drops)
    layout.remarks.push_back({"trailing delimiter", "", {}, "most rows have an empty field more than the header"});
  layout.pads_short_rows |= pads;
  layout.drops_empty_extras = drops;
  return pads || drops;
}

}  // namespace tenon::connectors::text
