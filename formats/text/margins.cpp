// A row is left out only on good evidence, since a mistake would lose data.
#include "formats/text/margins.h"

#include <set>

#include "core/parse.h"
#include "formats/text/heading.h"
#include "formats/text/margin_words.h"
#include "formats/text/totals.h"

namespace tenon::connectors::text {
namespace {

constexpr size_t kMostRemarks = 1000;
constexpr size_t kMostTrailingLines = 200;

bool is_typed_column(const Layout& layout, size_t column) {
  return column < layout.width() && layout.headings[column].below > Appearance::kText;
}

bool is_sparse(const Line& line, const Layout& layout) {
  return line.filled < layout.width() && (line.filled <= 2 || line.filled * 2 <= layout.width());
}

bool repeats_line_above(const Line& line, const Layout& layout) {
  std::string_view written = line.written;
  if (written.starts_with("\xEF\xBB\xBF")) written.remove_prefix(3);
  return std::ranges::count(layout.lines_above, written) > 0;
}

// A header that is not the table's, by itself. Only the line after it can confirm that.
bool may_head_other_table(const Line& line, const Layout& layout) {
  if (line.filled < 2) return false;
  size_t typed = 0;
  size_t named = 0;
  for (size_t column = 0; column < layout.width(); ++column) {
    const bool has_name = !layout.headings[column].name.empty() || layout.headings[column].below != Appearance::kEmpty;
    if (has_name) named = column + 1;
    if (!is_typed_column(layout, column) || line.looks_at(column) == Appearance::kEmpty) continue;
    // The years of a header lie above numbers too, but then its first name is that of the table's header.
    if (line.cells[column].looks != Appearance::kText)
      return line.cells[0].text == layout.headings[0].name && line.cells[0].looks == Appearance::kText;
    ++typed;
  }
  return typed >= 2 || line.extent > named ||
         (typed == 1 && (line.extent < named || line.cells[0].text == layout.headings[0].name));
}

class MarginSurvey {
 public:
  MarginSurvey(const Layout& layout, const TextOptions& options, const Chunk& chunk)
      : layout_(layout), options_(options), chunk_(chunk), ledger_(layout), columns_(layout.width()) {}

  // False once the table has ended.
  bool add(const Line& line) {
    if (other_header_ && confirms_other_table(line)) return false;
    if (repeats_line_above(line, layout_)) {
      if (line.written == layout_.header_text && other_title_) return end_at_other_table(*other_title_);
      leave_out(line.begin, {"repeated header", line.shown(), line.begin, "it repeats a line above the first row"});
      return true;
    }
    other_title_.reset();
    if (line.follows_blank && line.filled == 1 && layout_.width() > 1 && layout_.lines_above.size() > 1 && rows_ > 0)
      other_title_ = line;
    const bool is_set_apart = line.follows_blank || !trailing_.empty();
    if (is_set_apart && rows_ > 0 && !line.is_malformed && may_head_other_table(line, layout_) &&
        line.may_be_header(nullptr))
      other_header_ = line;
    if (options_.totals_row != false && (takes_as_totals(line) || takes_as_note(line))) return true;
    if (!other_header_) add_row(line);
    return true;
  }

  Layout finish() && {
    if (other_header_ && trailing_.empty()) last_row_ = other_header_->begin;
    const bool ends_in_totals = std::ranges::any_of(trailing_, &Trailing::is_totals);
    const bool drops_only_some = kept_subtotal_ && told_.contains("subtotal");
    if (!options_.totals_row && (drops_only_some || (!trailing_.empty() && trailing_[0].is_in_doubt))) {
      const Remark& row = drops_only_some ? *kept_subtotal_ : trailing_[0].remark;
      throw Error(SqlState::kBadFileFormat, "{}: \"{}\" may be a row of totals or of data",
                  chunk_.place_at(*row.offset), row.value)
          .hint("Set the option totals_row to true to leave it out, or to false to keep it.");
    }
    if (options_.totals_row == true && !ends_in_totals && last_row_)
      trailing_.insert(trailing_.begin(), {{"totals", "", *last_row_, "by the option totals_row"}, true});
    if (first_totals_ && !has_category_of_totals_ && ledger_.is_sum_of_all(*first_totals_))
      leave_out(first_totals_->begin, totals_remark(*first_totals_, "it holds the sums of the rows below it"));
    if (!trailing_.empty()) layout_.data_end = *trailing_[0].remark.offset;
    for (Trailing& line : trailing_) add_remark(std::move(line.remark));
    std::ranges::sort(layout_.left_out);
    return std::move(layout_);
  }

 private:
  struct Trailing {
    Remark remark;
    bool is_totals = false;
    bool is_certain = false;  // so it is no data even if rows follow it
    bool is_in_doubt = false;
    bool is_lone_text = false;  // without a delimiter, where numbers or dates belong
  };
  struct Tally {
    size_t longest_text = 0;
    bool has_unmarked = false;
    bool has_stood_alone = false;
  };

  static Remark totals_remark(const Line& line, std::string why) {
    return {"totals", line.shown(), line.begin, std::move(why),
            "is left out as a row of totals; set the option totals_row to false to keep it"};
  }

  static Remark section_remark(std::string text, uint64_t offset) {
    return {"section", std::move(text), offset, "it is a lone text where numbers or dates belong",
            "and others like it are left out as headings; set the option totals_row to false to keep them"};
  }

  void add_remark(Remark remark) {
    // One notice of each kind is enough.
    if (!told_.insert(remark.what).second) remark.notice.clear();
    if (layout_.remarks.size() < kMostRemarks) layout_.remarks.push_back(std::move(remark));
  }

  void leave_out(uint64_t offset, Remark remark) {
    layout_.left_out.push_back(offset);
    add_remark(std::move(remark));
  }

  bool confirms_other_table(const Line& next) {
    const Line header = *std::exchange(other_header_, std::nullopt);
    if (next.follows_blank || next.filled < 2 || !header.may_be_header(&next)) {
      if (trailing_.empty() || trailing_.back().remark.offset != header.begin) add_row(header);
      return false;
    }
    return !end_at_other_table(header);
  }

  // Returns false, as add() does at the table's end.
  bool end_at_other_table(const Line& start) {
    const auto first = std::ranges::find(layout_.remarks, "header", &Remark::what);
    if (!options_.skip)
      throw several_tables(chunk_, first != layout_.remarks.end() ? *first->offset : layout_.data_start, start.begin);
    std::erase_if(trailing_, [&](const Trailing& line) { return line.remark.offset == start.begin; });
    trailing_.push_back({{"second table", start.shown(), start.begin, "it has a header of its own",
                          "starts another table, which is left out; set the option skip to read that"}});
    return false;
  }

  // Its writer has marked a text that others in its column do without, so that it would be taken as it is.
  [[nodiscard]] bool is_meant_as_data(const Line& line, size_t column) const {
    return column < columns_.size() && line.cells[column].cell().is_marked() && !layout_.headings[column].is_marked &&
           (columns_[column].has_unmarked || rows_ == 0) &&
           line.cells[column].text.find_first_of(",;\t|\"\n") == std::string::npos;
  }

  bool takes_as_totals(const Line& line) {
    const std::optional<Labelled> labelled = find_totals_label(line);
    if (!labelled || is_meant_as_data(line, labelled->column)) return false;
    const bool follows_totals = !trailing_.empty() && trailing_.back().is_totals;
    if (labelled->label == TotalsLabel::kStatistic && !follows_totals && !is_typed_column(layout_, labelled->column))
      return false;
    if (labelled->label == TotalsLabel::kBare && rows_ == 0 && !first_totals_) {
      first_totals_ = line;
      return true;
    }
    TotalsVerdict verdict = ledger_.judge(line, *labelled);
    if (verdict.why.empty() && options_.totals_row == true && labelled->label == TotalsLabel::kSubtotal)
      verdict.why = "by the option totals_row";
    if (verdict.why.empty() || (verdict.may_be_category && has_category_of_totals_)) {
      has_category_of_totals_ |= labelled->label == TotalsLabel::kBare;
      if (labelled->label == TotalsLabel::kSubtotal && !kept_subtotal_) kept_subtotal_ = totals_remark(line, "");
      return false;
    }
    ledger_.end_group();
    trailing_.push_back(
        {totals_remark(line, std::string(verdict.why)), true, !verdict.may_be_category, verdict.may_be_chance});
    return true;
  }

  [[nodiscard]] bool reads_as_note(const Line& line) const {
    const size_t column = line.first_filled();
    if (column == line.cells.size() || is_meant_as_data(line, column)) return false;
    const std::string& text = line.cells[column].text;
    const bool is_set_apart = line.follows_blank || !trailing_.empty();
    const bool fits_no_row = is_typed_column(layout_, column) || column >= layout_.width() ||
                             layout_.headings[column].below == Appearance::kEmpty;
    const size_t words = 1 + std::ranges::count(text, ' ');
    if (line.cells[column].looks != Appearance::kText) return false;
    if (layout_.width() == 1) return fits_no_row && words > 1 && (is_set_apart || starts_as_note(text));
    if (starts_as_note(text)) return is_sparse(line, layout_) || fits_no_row || line.cells.size() != layout_.width();
    if (line.filled > 1) return is_set_apart && fits_no_row && is_sparse(line, layout_);
    if (fits_no_row) return is_set_apart || words > 1;
    const Tally& tally = columns_[column];
    const bool is_sentence = (words > 2 && text.size() > tally.longest_text) ||
                             (words > 1 && (text.find(':') != std::string::npos || text.ends_with('.')));
    const bool is_odd =
        is_set_apart || line.cells.size() < layout_.width() || (words > 4 && text.size() > 2 * tally.longest_text);
    return !tally.has_stood_alone && rows_ > 0 && is_sentence && is_odd;
  }

  bool takes_as_note(const Line& line) {
    const bool follows_note = !trailing_.empty() && !trailing_.back().is_totals;
    const bool goes_on =
        follows_note && (line.filled == 1 || (is_sparse(line, layout_) && line.cells.size() != layout_.width()) ||
                         (line.cells.size() > layout_.width() && line.cells[0].looks == Appearance::kText));
    if (trailing_.size() >= kMostTrailingLines || !(goes_on || reads_as_note(line))) return false;
    trailing_.push_back({{"footnote", line.shown(), line.begin, "it is a text below the last row",
                          "is left out as a footnote; set the option totals_row to false to keep it"}});
    trailing_.back().is_lone_text = line.cells.size() == 1 && layout_.width() > 2 && is_typed_column(layout_, 0);
    return true;
  }

  void add_row(const Line& line) {
    for (Trailing& earlier : trailing_) {
      if (earlier.is_lone_text) {
        leave_out(*earlier.remark.offset, section_remark(earlier.remark.value, *earlier.remark.offset));
      } else if (earlier.is_certain) {
        earlier.remark.what = "subtotal";
        earlier.remark.notice =
            "and others like it are left out as subtotals; set the option totals_row to false to keep them";
        const uint64_t offset = *earlier.remark.offset;
        leave_out(offset, std::move(earlier.remark));
      } else if (earlier.is_totals) {
        has_category_of_totals_ = true;
      } else {
        // It was a heading among the rows.
        for (Tally& column : columns_) column.has_stood_alone = true;
      }
    }
    trailing_.clear();
    ++rows_;
    last_row_ = line.begin;
    ledger_.add(line);
    for (size_t i = 0; i < std::min(line.extent, columns_.size()); ++i) {
      const LineCell& cell = line.cells[i];
      if (cell.looks == Appearance::kEmpty) continue;
      columns_[i].longest_text = std::max(columns_[i].longest_text, cell.text.size());
      columns_[i].has_unmarked |= !cell.cell().is_marked();
      columns_[i].has_stood_alone |= line.filled == 1;
    }
  }

  Layout layout_;
  const TextOptions& options_;
  const Chunk& chunk_;
  Ledger ledger_;
  std::vector<Tally> columns_;
  uint64_t rows_ = 0;
  std::optional<uint64_t> last_row_;
  std::vector<Trailing> trailing_;  // the lines since then
  std::optional<Line> first_totals_;
  std::optional<Line> other_header_;
  std::optional<Line> other_title_;  // the line before, if it may be one
  std::optional<Remark> kept_subtotal_;
  bool has_category_of_totals_ = false;  // as in Male, Female, Total
  std::set<std::string> told_;
};

bool may_be_margin(const Line& line, const Layout& layout, bool follows_blank) {
  if (repeats_line_above(line, layout) || (follows_blank && (line.filled == 1 || may_head_other_table(line, layout))))
    return true;
  const std::optional<Labelled> labelled = find_totals_label(line);
  if (!labelled || labelled->label == TotalsLabel::kStatistic) return false;
  return labelled->label == TotalsLabel::kSubtotal || line.filled < layout.width() ||
         is_typed_column(layout, labelled->column) ||
         (line.begin == layout.data_start && labelled->label == TotalsLabel::kBare);
}

}  // namespace

bool shows_margins(Chunk& chunk, const Layout& layout, bool is_whole_file) {
  constexpr size_t kRowsForEachTotal = 3;
  if (is_whole_file && (chunk.has_blank_records() || !chunk.faults().empty())) return true;
  if (!may_hold_totals_label(chunk.text()) && !chunk.has_blank_records() && layout.lines_above.size() < 2) return false;
  // Only a few records are worth a closer look.
  LineReader reader;
  bool follows_blank = false;
  size_t found = 0;
  const Selection& records = chunk.list_records();
  for (const uint32_t record : records) {
    const std::string_view written = chunk.text_of(record);
    const bool is_blank = chunk.is_blank(record);
    if (!is_blank &&
        (follows_blank || may_hold_totals_label(written) || std::ranges::count(layout.lines_above, written) > 0)) {
      const Line& line = reader.line_of(chunk, record);
      if (may_be_margin(line, layout, follows_blank) || (is_whole_file && find_totals_label(line))) ++found;
    }
    follows_blank = is_blank;
  }
  // So many would be a category of the data.
  const bool shows = found > 0 && (is_whole_file || (found - 1) * kRowsForEachTotal < records.size());
  chunk.list_rows();
  return shows;
}

bool ends_in_margins(const RecordFile& source, const File& file, MemoryAccount& memory) {
  const Layout& layout = source.layout;
  const uint64_t end = std::min(layout.data_end, file.known_end().value_or(UINT64_MAX));
  if (end <= layout.data_start) return false;
  const uint64_t begin = std::max(layout.data_start, end - std::min<uint64_t>(kFirstOverlap, end));
  const std::unique_ptr<Chunk> chunk = source.chunk_of_all_fields(file, memory);
  chunk->read(begin, end);
  chunk->index_from(begin == layout.data_start ? begin : chunk->likely_start());
  const Selection& records = chunk->list_records();
  const auto last =
      std::find_if(records.rbegin(), records.rend(), [&](uint32_t record) { return !chunk->is_blank(record); });
  if (last == records.rend()) return false;
  const Line line = LineReader().line_of(*chunk, *last);
  const size_t column = line.first_filled();
  if (find_totals_label(line)) return true;
  if (line.looks_at(column) != Appearance::kText) return false;
  const std::string& text = line.cells[column].text;
  return starts_as_note(text) || line.cells.size() > layout.width() ||
         (is_typed_column(layout, column) && (layout.width() == 1 || is_sparse(line, layout))) ||
         (line.filled == 1 && layout.width() > 1);
}

Layout trim_margins(const RecordFile& source, const File& file, const TextOptions& options, MemoryAccount& memory) {
  constexpr size_t kStepBytes = 64 * kKilobyte;
  const std::unique_ptr<Chunk> chunk = source.chunk_of_all_fields(file, memory);
  MarginSurvey survey(source.layout, options, *chunk);
  const size_t step = std::min(kStepBytes, source.layout.affordable_bytes(source.layout.width()));
  // A record that does not end is for the scan to report, so nothing before it may pass for the table's end.
  if (!LineReader().visit_from(*chunk, source.layout.data_start, step,
                               [&](const Line& line) { return survey.add(line); }))
    return source.layout;
  return std::move(survey).finish();
}

}  // namespace tenon::connectors::text
