#include "formats/text/titles.h"

#include <set>

#include "formats/text/margin_words.h"

namespace tenon::connectors::text {
namespace {

constexpr size_t kMostTitles = 48;

bool heads_typed_column(Lines lines, size_t index) {
  const Line& line = lines[index];
  for (size_t column = 0; column < line.extent; ++column) {
    const Appearance own = line.cells[column].looks;
    if (own >= Appearance::kText && is_typed(looks_below(lines.subspan(index + 1), column))) return true;
  }
  return false;
}

bool is_comment_line(Lines lines) {
  const Line& line = lines[0];
  if (lines.size() < 2 || !line.cells[0].text.starts_with('#') || line.cells[0].kind != CellKind::kBare) return false;
  const Line& next = lines[1];
  if (next.cells.size() == 1) return line.cells[0].text.starts_with("# ") && next.cells[0].looks == Appearance::kText;
  return line.filled == 1 || line.cells.size() != next.cells.size() ||
         (next.may_be_header(line_after(lines, 1)) && heads_typed_column(lines, 1));
}

// Lines above the header are taken for titles only on good evidence, since a mistake would lose rows.
bool follows_titles(Lines lines, size_t index, bool needs_typed_column) {
  const Line& line = lines[index];
  const Lines titles = lines.first(index);
  const Lines below = lines.subspan(index + 1);
  if (line.is_malformed || !line.may_be_header(line_after(lines, index))) return false;
  const size_t wider = std::ranges::count_if(below, [&](const Line& row) { return row.filled > line.extent; });
  if (wider * 2 > below.size() || (!below.empty() && below[0].cells.size() == 1 && below[0].follows_blank))
    return false;
  const bool heads_typed = heads_typed_column(lines, index);
  if (needs_typed_column && !heads_typed) return false;
  const auto all_titles = [&](auto test) { return std::ranges::all_of(titles, test); };
  const bool are_narrow = all_titles([&](const Line& title) { return title.cells.size() < line.cells.size(); });
  const bool are_sparse = all_titles([&](const Line& title) { return title.filled * 2 <= line.filled; });
  const bool are_smaller = all_titles(
      [&](const Line& title) { return title.filled < line.filled || title.cells.size() < line.cells.size(); });
  if (line.follows_blank) {
    // Names and values, above a table that is no wider.
    const bool is_labelled =
        all_titles([](const Line& title) { return title.filled == 1 || title.cells[0].text.ends_with(':'); });
    const bool types_every_column = is_typed(looks_below(below, 0)) && is_typed(looks_below(below, line.extent - 1));
    return are_smaller ? are_sparse || are_narrow || heads_typed
                       : heads_typed && (is_labelled || (types_every_column && line.filled == 2 &&
                                                         !titles.back().may_be_header(nullptr) == (index > 1)));
  }
  if (!are_smaller || (index == 1 && lacks_only_first_name(titles[0]))) return false;
  if (heads_typed) return are_sparse || are_narrow;
  const bool is_whole = line.filled == line.extent && line.filled >= 3 && !has_repeated_name(line);
  return is_whole && below.size() >= 2 && all_titles([](const Line& title) { return title.filled == 1; });
}

}  // namespace

Appearance looks_below(Lines below, size_t column) {
  constexpr size_t kEnoughLines = 40;
  std::array<size_t, static_cast<size_t>(Appearance::kBoolean) + 1> counts{};
  for (const Line& line : below.first(std::min(below.size(), kEnoughLines))) {
    const Appearance looks = line.looks_at(column);
    const bool may_be_margin =
        looks == Appearance::kText && ((line.filled == 1 && &line != below.data() && below[0].filled > 1) ||
                                       totals_label(line.cells[column].text) != TotalsLabel::kNone);
    if (looks >= Appearance::kText && !may_be_margin) ++counts[static_cast<size_t>(looks)];
  }
  return static_cast<Appearance>(std::ranges::max_element(counts) - counts.begin());
}

bool has_repeated_name(const Line& line) {
  std::set<std::string_view> names;
  return std::ranges::any_of(
      line.cells, [&](const LineCell& cell) { return !cell.text.empty() && !names.insert(cell.text).second; });
}

bool lacks_only_first_name(const Line& line) {
  return line.filled + 1 == line.cells.size() && line.cells[0].looks == Appearance::kEmpty;
}

bool heads_groups(const Line& upper, const Line& lower) {
  if (lower.follows_blank || upper.cells.size() != lower.cells.size() || upper.extent < 2) return false;
  for (size_t column = 0; column < upper.extent; ++column) {
    if (upper.cells[column].looks != Appearance::kEmpty && lower.cells[column].looks == Appearance::kEmpty)
      return upper.filled > 1;
  }
  return has_repeated_name(lower);
}

const Line* table_among(Lines titles) {
  for (size_t first = 0; first < titles.size(); ++first) {
    const Line& header = titles[first];
    size_t end = first + 1;
    while (end < titles.size() && !titles[end].follows_blank && titles[end].filled > 1) ++end;
    const Lines rows = titles.subspan(first + 1, end - first - 1);
    if (rows.size() < 2 || !header.may_be_header(rows.data()) ||
        (first > 0 && !header.follows_blank && titles[first - 1].filled > 1))
      continue;
    if (std::ranges::any_of(rows, [](const Line& row) { return row.cells[0].text.ends_with(':'); })) continue;
    for (size_t column = 0; column < header.extent; ++column) {
      const auto has_number = [&](const Line& row) { return row.looks_at(column) == Appearance::kNumber; };
      if (header.cells[column].looks != Appearance::kEmpty && std::ranges::all_of(rows, has_number)) return &header;
    }
  }
  return nullptr;
}

size_t find_first_line(Lines head, const TextOptions& options) {
  if (options.skip) return 0;
  const size_t start = is_comment_line(head) ? 1 : 0;
  head = head.subspan(start);
  if (!options.header.value_or(true)) {
    // Only lines that could be no rows are passed.
    const size_t width = head.back().cells.size();
    const auto row = std::ranges::find_if(head, [&](const Line& line) { return line.cells.size() > 1 || width == 1; });
    return start + (row - head.begin());
  }
  for (const bool needs_typed_column : {true, false}) {
    for (size_t index = 1; index < std::min(head.size(), kMostTitles + 1); ++index) {
      if (!follows_titles(head, index, needs_typed_column)) continue;
      const size_t most_rows = options.header_rows.value_or(kMostHeaderRows);
      size_t first = index;
      while (first > 0 && index - first + 1 < most_rows &&
             (heads_groups(head[first - 1], head[first]) ||
              (options.header_rows && !head[first].follows_blank && head[first - 1].extent > 1))) {
        --first;
      }
      return start + first;
    }
  }
  return start;
}

}  // namespace tenon::connectors::text
