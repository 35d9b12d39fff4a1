#include "formats/text/heading.h"

#include <set>
#include <utility>

#include "core/names.h"
#include "core/parse.h"
#include "formats/text/margin_words.h"
#include "source/source_names.h"

namespace tenon::connectors::text {
namespace {

constexpr size_t kHeadLines = 96;

std::string letters_of(std::string_view text) {
  std::string letters = ascii_lower(text);
  std::erase_if(letters, [](char c) { return !is_letter(c) && !is_digit(c) && c > 0; });
  return letters;
}

// What the line at `index` has above the columns of numbers and dates.
struct WordsAbove {
  size_t typed_columns = 0;
  size_t words = 0;
  size_t distinct_words = 0;
  size_t answer_labels = 0;  // as SurveyMonkey writes below its questions
  size_t fills_gaps = 0;     // words below no name
  bool has_value = false;    // in any column
  bool are_all_units = true;
  bool echoes_header = false;
  bool has_question = false;
};

WordsAbove words_above(Lines lines, size_t index, const Line& header) {
  constexpr size_t kLongestUnit = 32;
  WordsAbove found;
  std::set<std::string_view> words;
  const Line& line = lines[index];
  // Further lines of the header may follow.
  Lines rows = lines.subspan(index + 1);
  for (size_t passed = 0;
       passed + 2 < kMostHeaderRows && rows.size() > 1 && std::ranges::none_of(rows[0].cells, &LineCell::is_typed);
       ++passed)
    rows = rows.subspan(1);
  for (size_t column = 0; column < line.cells.size(); ++column) {
    const LineCell& cell = line.cells[column];
    const Appearance below = looks_below(rows, column);
    found.answer_labels += cell.text == "Response" || cell.text == "Open-Ended Response" ? 1 : 0;
    found.fills_gaps += cell.looks == Appearance::kText && header.looks_at(column) == Appearance::kEmpty ? 1 : 0;
    found.typed_columns += is_typed(below) ? 1 : 0;
    found.has_value |= cell.is_typed() || (cell.looks == Appearance::kMissing && cell.text != "-");
    if (cell.looks == Appearance::kEmpty) continue;
    found.are_all_units &=
        below == Appearance::kNumber && cell.text.size() <= kLongestUnit && (cell.text == "-" || is_unit(cell.text));
    if (cell.looks != Appearance::kText || !is_typed(below)) continue;
    ++found.words;
    found.has_question |= cell.text.ends_with('?') && cell.text.find(' ') != std::string::npos;
    words.insert(cell.text);
    const std::string name = column < header.cells.size() ? letters_of(header.cells[column].text) : "";
    found.echoes_header |= name.size() >= 3 && letters_of(cell.text).starts_with(name);
  }
  found.distinct_words = words.size();
  return found;
}

class HeadingFinder {
 public:
  HeadingFinder(Lines head, const TextOptions& options, Chunk& chunk, Layout& layout)
      : head_(head), options_(options), chunk_(chunk), layout_(layout), first_(find_first_line(head, options)) {}

  void settle() {
    if (head_[first_].cells.size() > kMaxColumns) {
      throw Error(SqlState::kTooManyColumns, "{}: there are more than {} columns", chunk_.place_at(head_[first_].begin),
                  kMaxColumns);
    }
    note_titles();
    layout_.has_header = options_.header.value_or(true);
    layout_.headings.resize(head_[first_].cells.size());
    size_t rows = first_;
    if (layout_.has_header) {
      rows = first_ + count_header_rows();
      name_columns(head_.subspan(first_, rows - first_));
      if (!options_.header && !options_.header_rows) check_is_no_data();
    }
    while (rows < head_.size() && passes_second_header(rows)) ++rows;
    if (!options_.header && !options_.header_rows && !options_.skip) check_is_no_title(rows);
    if (layout_.has_header) fit_to_rows(head_.subspan(rows));
    layout_.data_start = rows > first_ ? head_[rows - 1].end : first_ > 0 ? head_[first_].begin : layout_.data_start;
    for (size_t column = 0; column < layout_.width(); ++column)
      layout_.headings[column].below = looks_below(head_.subspan(rows), column);
    // In a list of words, the header may well be one of them.
    if (layout_.has_header && (layout_.width() > 1 || is_typed(layout_.headings[0].below))) {
      layout_.header_text = head_[first_].written;
      for (const Line& line : head_.first(rows)) layout_.lines_above.push_back(line.written);
    }
    layout_.usual_record_bytes =
        std::max<size_t>((head_.back().end - head_[first_].begin) / (head_.size() - first_), 1);
    layout_.keeps_empty_rows = options_.keeps_empty_rows;
  }

 private:
  void note_titles() {
    const Lines titles = head_.first(first_);
    if (const Line* other = table_among(titles)) throw several_tables(chunk_, other->begin, head_[first_].begin);
    bool is_told = false;
    for (const Line& title : titles) {
      const bool is_comment = title.cells[0].text.starts_with('#');
      Remark& remark = layout_.remarks.emplace_back(
          Remark{is_comment ? "comment" : "title", title.shown(), title.begin, "it lies above the header"});
      if (title.filled > 1 && !is_comment && !std::exchange(is_told, true))
        remark.notice =
            "and the other lines above the header are left out as titles; set the option skip to start elsewhere";
    }
  }

  [[nodiscard]] size_t count_header_rows() const {
    if (options_.header_rows) {
      if (first_ + *options_.header_rows <= head_.size()) return *options_.header_rows;
      throw bad_option("header_rows", std::to_string(*options_.header_rows), "no more than the rows of the file");
    }
    size_t count = 1;
    for (; count < kMostHeaderRows && first_ + count + 1 < head_.size(); ++count) {
      const Line& upper = head_[first_ + count - 1];
      const Line& lower = head_[first_ + count];
      const WordsAbove above = words_above(head_, first_ + count, upper);
      const bool is_incomplete =
          (upper.filled < lower.extent && !lacks_only_first_name(upper)) || has_repeated_name(upper);
      const bool names_columns = lower.may_be_header(&head_[first_ + count + 1]) &&
                                 (above.has_value || (above.words >= 2 && above.words + 1 >= above.typed_columns));
      const bool joins =
          heads_groups(upper, lower) || (is_incomplete && !above.has_value && above.words == above.typed_columns);
      // The choices of a question, beside an unnamed cell above the respondents' numbers.
      const bool lists_choices = count == 1 && above.fills_gaps >= 2 && lower.looks_at(0) == Appearance::kEmpty &&
                                 is_typed(looks_below(head_.subspan(first_ + 2), 0)) &&
                                 (!above.has_value || above.answer_labels > 0);
      if (upper.cells.size() != lower.cells.size() || above.are_all_units ||
          !(lists_choices || (is_incomplete && names_columns && joins)))
        break;
    }
    return count;
  }

  void name_columns(Lines rows) {
    for (const Line& row : rows) {
      check_is_sound(row);
      if (row.cells.size() > layout_.width() && row.cells.size() <= kMaxColumns)
        layout_.headings.resize(row.cells.size());
    }
    std::vector<std::string_view> last_parts(layout_.width());
    for (const Line& row : rows) {
      std::string_view group;
      for (size_t column = 0; column < std::min<size_t>(row.cells.size(), layout_.width()); ++column) {
        const std::string& own = row.cells[column].text;
        // A merged cell has its text only in its first column.
        if (!own.empty() || &row == &rows.back() || rows.back().looks_at(column) == Appearance::kEmpty) group = own;
        Heading& heading = layout_.headings[column];
        heading.is_marked |= row.cells[column].cell().is_marked();
        if (group.empty() || std::exchange(last_parts[column], group) == group) continue;
        (heading.name += heading.name.empty() ? "" : " ") += group;
      }
      layout_.remarks.push_back({"header", row.shown(), row.begin,
                                 &row == rows.data() ? "it names the columns" : "it completes the names above it"});
    }
  }

  void check_is_sound(const Line& header) const {
    const auto is_utf8 = [](const LineCell& cell) { return find_invalid_utf8(cell.text) == std::string_view::npos; };
    if (!header.is_malformed && std::ranges::all_of(header.cells, is_utf8)) return;
    chunk_.read_from(header.begin, 1);
    throw chunk_.error_of(chunk_.list_records().at(0));
  }

  // It is data if each typed column has a value of that type in it.
  void check_is_no_data() const {
    const Line& line = head_[first_];
    if (line.may_be_header(line_after(head_, first_))) return;
    size_t typed = 0;
    for (size_t column = 0; column < line.cells.size(); ++column) {
      const Appearance own = line.cells[column].looks;
      const Appearance below = first_ + 1 < head_.size() ? looks_below(head_.subspan(first_ + 1), column) : own;
      if (own < Appearance::kText || !is_typed(below)) continue;
      if (own != below) return;
      ++typed;
    }
    if (typed == 0) return;
    throw Error(SqlState::kBadFileFormat, "{}: the first row looks like data, not like a header",
                chunk_.place_at(line.begin))
        .hint("Set the option header to false, or to true if the row holds the names of the columns.");
  }

  // It names few of the columns, or what looks more like their names lies below it.
  void check_is_no_title(size_t first_row) const {
    const Lines rows = head_.subspan(first_row);
    size_t used = 0;
    size_t named = 0;
    for (size_t column = 0; column < layout_.width(); ++column) {
      const bool is_used = looks_below(rows, column) != Appearance::kEmpty;
      used += is_used ? 1 : 0;
      named += is_used && !layout_.headings[column].name.empty() ? 1 : 0;
    }
    const Line* doubted = used >= 3 && named * 3 <= used ? &head_[first_] : nullptr;
    for (size_t i = first_row;
         doubted == nullptr && !options_.units_row && i < std::min(head_.size(), first_row + kMostHeaderRows); ++i) {
      const WordsAbove above = words_above(head_, i, head_[first_]);
      if (above.has_value || head_[i].written == head_[first_].written) break;
      if (above.distinct_words >= 2 && above.words == above.typed_columns) doubted = &head_[i];
    }
    if (doubted == nullptr) return;
    throw Error(SqlState::kBadFileFormat, "{}: it is not clear where the header is, as \"{}\" {}",
                chunk_.place_at(doubted->begin), doubted->shown(),
                doubted == &head_[first_] ? "names few of the columns" : "looks like another")
        .hint(
            "Set the option skip to the number of lines above the header, and header_rows to the number that it "
            "takes.");
  }

  // Units, or the questions that a survey tool writes below their codes.
  bool passes_second_header(size_t index) {
    const Line& line = head_[index];
    const bool is_first = !std::exchange(has_passed_one_, true);
    if (options_.units_row) {
      if (is_first && *options_.units_row)
        layout_.remarks.push_back({"units", line.shown(), line.begin, "by the option units_row"});
      return is_first && *options_.units_row;
    }
    if (!layout_.has_header || index >= first_ + kMostHeaderRows || line.is_malformed ||
        line.cells.size() != layout_.width() || layout_.width() < 2 || line.written == head_[first_].written) {
      return false;
    }
    const WordsAbove above = words_above(head_, index, head_[first_]);
    const bool names_units = above.are_all_units && above.words > 0 && !above.has_value;
    const bool covers_all = above.words == above.typed_columns;
    const bool describes = !above.has_value && !options_.header_rows &&
                           ((above.answer_labels >= 2 && line.looks_at(0) == Appearance::kEmpty) ||
                            (covers_all && (above.echoes_header || above.has_question ||
                                            (above.typed_columns == line.cells.size() && above.distinct_words >= 2))) ||
                            (above.distinct_words >= 3 && above.words * 2 > above.typed_columns));
    if (!names_units && !describes) return false;
    layout_.remarks.push_back({names_units ? "units" : "second header", line.shown(), line.begin,
                               "it has only words above the columns of numbers and dates",
                               fmt::format("is left out as {}; set the option units_row to false to keep it",
                                           names_units ? "a row of units" : "a second header")});
    return true;
  }

  // R names no column of row names, and some programs end only the header with a delimiter.
  void fit_to_rows(Lines rows) {
    std::vector<Heading>& headings = layout_.headings;
    const auto all_rows = [&](auto test) { return !rows.empty() && std::ranges::all_of(rows, test); };
    const auto has_row_name = [&](const Line& row) {
      return row.cells.size() == headings.size() + 1 && row.cells[0].kind == CellKind::kQuoted;
    };
    if (std::ranges::all_of(headings, &Heading::is_marked) && all_rows(has_row_name) &&
        !all_rows([](const Line& row) { return row.extent < row.cells.size(); })) {
      headings.insert(headings.begin(), Heading{.is_marked = true});
    }
    while (headings.size() > 1 && headings.back().name.empty() &&
           all_rows([&](const Line& row) { return row.cells.size() < headings.size(); })) {
      headings.pop_back();
    }
  }

  Lines head_;
  const TextOptions& options_;
  Chunk& chunk_;
  Layout& layout_;
  size_t first_;
  bool has_passed_one_ = false;
};

}  // namespace

std::vector<Line> read_head(Chunk& chunk, uint64_t start) {
  constexpr size_t kStepBytes = 8 * kKilobyte;
  constexpr size_t kEnoughCells = 40'000;
  constexpr size_t kEnoughBytes = 64 * kKilobyte;
  std::vector<Line> lines;
  size_t cells = 0;
  const bool is_finished = LineReader().visit_from(chunk, start, kStepBytes, [&](const Line& line) {
    cells += lines.emplace_back(line).cells.size();
    return lines.size() < 2 || (lines.size() < kHeadLines && cells < kEnoughCells && line.end - start < kEnoughBytes);
  });
  if (!is_finished && lines.empty()) chunk.throw_unfinished();
  return lines;
}

void settle_heading(Lines head, const TextOptions& options, Chunk& chunk, Layout& layout) {
  if (!head.empty()) HeadingFinder(head, options, chunk, layout).settle();
}

Error several_tables(const Chunk& chunk, uint64_t first, uint64_t second) {
  return Error(SqlState::kBadFileFormat, "{}: a second table starts here", chunk.place_at(second))
      .hint("Set the option skip to {} for the first table, or to {} for the second.", chunk.line_at(first) - 1,
            chunk.line_at(second) - 1);
}

}  // namespace tenon::connectors::text
