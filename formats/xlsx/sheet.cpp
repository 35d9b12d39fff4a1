#include "formats/xlsx/sheet.h"

#include <map>
#include <utility>

#include "core/parse.h"
#include "core/print.h"
#include "formats/xlsx/spool.h"

namespace tenon::connectors::xlsx {
namespace {

using text::CellKind;

Address take_address(std::string_view& text) {
  Address address;
  take_char(text, '$');
  for (const char letter : take_while(text, is_letter))
    address.column = std::min(address.column * 26 + (letter | 0x20) - 'a' + 1, text::kMaxColumns + 1);
  take_char(text, '$');
  address.row = small_number(take_while(text, is_digit));
  return address;
}

class SheetReader {
 public:
  SheetReader(const Package& package, Workbook& workbook, const Area& area, SpoolWriter& spool)
      : package_(package), workbook_(workbook), area_(area), spool_(spool) {}

  void start(const XmlElement& element) {
    if (element.name == "c") return start_cell(element);
    if (element.name == "v") return;
    if (element.name == "row") {
      std::string_view written = element.attribute("r");
      const uint64_t row = written.empty() ? at_.row + 1 : take_address(written).row;
      if (row <= at_.row) throw package_.damaged("its rows are out of order");
      at_ = {0, row};
    } else if (element.name == "mergeCell") {
      const std::optional<Area> merged = parse_area(element.attribute("ref"));
      if (merged && merged->first.column > 0 && merged->last.row > merged->first.row) merges.push_back(*merged);
    }
    is_formula_ |= element.name == "f";
    is_phonetic_ |= element.name == "rPh";
  }

  void end(std::string_view name, std::string_view text) {
    if (name == "v") {
      value_ = text;
      has_value_ = !text.empty();
    } else if (name == "c") {
      if (std::exchange(is_in_cell_, false) && (has_value_ || is_formula_) && area_.holds(at_)) end_cell();
    } else if (name == "t" && !is_phonetic_) {
      value_ += text;
      has_value_ = true;
    } else if (name == "rPh") {
      is_phonetic_ = false;
    } else if (name == "row") {
      if (row_.has_value()) spool_.add(at_.row, row_);
      row_.clear();
    }
  }

  std::vector<Area> merges;  // those of several rows
  bool has_computed_value = false;

 private:
  void start_cell(const XmlElement& element) {
    std::string_view written;
    std::string_view style;
    type_.clear();
    for (const char** pair = element.attributes; *pair != nullptr; pair += 2) {
      const char name = pair[0][0] != 0 && pair[0][1] == 0 ? pair[0][0] : '\0';
      if (name == 'r') written = pair[1];
      if (name == 's') style = pair[1];
      if (name == 't') type_ = pair[1];
    }
    const size_t column = written.empty() ? at_.column + 1 : take_address(written).column;
    if (column <= at_.column || column > text::kMaxColumns) throw package_.damaged("its cells are out of order");
    at_.column = column;
    format_ = &workbook_.format_of(style);
    value_.clear();
    has_value_ = is_formula_ = false;
    is_in_cell_ = true;
  }

  void end_cell() {
    const size_t column = at_.column - 1;
    const bool is_number = type_.empty() || type_ == "n";
    // An empty text is a formula's way to leave its cell empty.
    if (!has_value_) return type_ == "str" ? void() : row_.add(column, CellKind::kFault, {});
    if (is_formula_ && is_number && value_ == "0" && format_->shows < CellFormat::Shows::kDate)
      return row_.add(column, kComputedZero, {});
    has_computed_value |= is_formula_;
    const CellKind string_kind = format_->shows == CellFormat::Shows::kText ? CellKind::kLiteral : CellKind::kString;
    if (type_ == "s") return row_.add(column, string_kind, workbook_.shared_text(value_));
    if (type_ == "b")
      return row_.add(column, CellKind::kBoolean, value_ == "0" || value_ == "false" ? "false" : "true");
    text_.clear();
    if (is_number) {
      const CellKind kind = spell_number();
      return row_.add(column, kind, text_);
    }
    append_unescaped(text_, value_);
    row_.add(column, string_kind, text_);
  }

  CellKind spell_number() {
    constexpr size_t kExactDigits = 15;
    if (const auto kind = format_->append_moment(text_, value_, workbook_.counts_from_1904())) return *kind;
    // Excel writes 17 digits, as in 0.10000000000000001, and others write 2.0 for 2.
    const bool is_as_shown =
        value_.size() <= kExactDigits && !value_.ends_with(".0") && value_.find('E') == std::string::npos;
    if (double number = 0; !is_as_shown && !std::ranges::all_of(std::string_view(value_).substr(1), is_digit) &&
                           parse_float(value_, number) == Parsed::kOk) {
      append_float(text_, number);
    } else {
      text_ = value_;
    }
    return CellKind::kNumber;
  }

  const Package& package_;
  Workbook& workbook_;
  Area area_;
  SpoolWriter& spool_;
  Address at_;
  std::string type_;
  const CellFormat* format_ = nullptr;
  std::string value_;
  std::string text_;
  bool is_in_cell_ = false;
  bool has_value_ = false;
  bool is_formula_ = false;
  bool is_phonetic_ = false;
  SpooledRow row_;
};

// Merges are listed after the cells, so the rows are copied once more.
void fill_merged_cells(SpoolWriter& from, std::vector<Area> merges, SpoolWriter& to) {
  struct MergedCell {
    uint64_t last_row;
    CellKind kind;
    std::string text;
  };
  std::ranges::sort(merges, {}, [](const Area& merge) { return std::pair(merge.first.row, merge.first.column); });
  auto next = merges.begin();
  std::map<size_t, MergedCell> spreads;  // by column
  SpooledRow row;
  from.read_back([&](uint32_t number, std::string_view cells) {
    std::erase_if(spreads, [&](const auto& spread) { return spread.second.last_row < number; });
    row.clear();
    auto spread = spreads.begin();
    const auto add_spreads_before = [&](size_t column) {
      for (; spread != spreads.end() && spread->first <= column; ++spread) {
        if (spread->first < column) row.add(spread->first, spread->second.kind, spread->second.text);
      }
    };
    while (!cells.empty()) {
      const SpooledCell cell = take_cell(cells);
      const auto covering = spreads.find(cell.column);
      add_spreads_before(cell.column);
      covering != spreads.end() ? row.add(cell.column, covering->second.kind, covering->second.text)
                                : row.add(cell.column, cell.kind, cell.text);
      const std::pair<uint64_t, size_t> place{number, cell.column + 1};
      while (next != merges.end() && std::pair(next->first.row, next->first.column) < place) ++next;
      if (next != merges.end() && std::pair(next->first.row, next->first.column) == place)
        spreads[cell.column] = {next->last.row, cell.kind, std::string(cell.text)};
    }
    add_spreads_before(SIZE_MAX);
    to.add(number, row);
  });
}

}  // namespace

std::optional<Area> parse_area(std::string_view text) {
  Area area{take_address(text)};
  if (take_char(text, ':')) area.last = take_address(text);
  const bool is_valid = text.empty() && area.holds(area.first) && area.first.column + area.first.row > 0 &&
                        std::max(area.first.column, area.last.column) <= text::kMaxColumns;
  return is_valid ? std::optional(area) : std::nullopt;
}

text::RecordFile read_sheet(const Package& package, Workbook& workbook, const Workbook::Sheet& sheet, const Area& area,
                            const Opening& opening) {
  SpoolWriter spool(opening.name, opening.caller, opening.parsed.keeps_empty_rows);
  SheetReader reader(package, workbook, area, spool);
  package.read(sheet.part, {[&](const XmlElement& element) { reader.start(element); },
                            [&](std::string_view element, std::string_view text) { reader.end(element, text); }});
  package.file().check_unchanged_since(package.file().stamp());
  const bool has_uncomputed_zeros = workbook.wants_computing() && !reader.has_computed_value;
  if (reader.merges.empty()) return spool.finish(has_uncomputed_zeros);
  const size_t count = reader.merges.size();
  SpoolWriter filled(opening.name, opening.caller, opening.parsed.keeps_empty_rows);
  fill_merged_cells(spool, std::move(reader.merges), filled);
  text::RecordFile source = filled.finish(has_uncomputed_zeros);
  source.layout.remarks.push_back({"merged cells", std::to_string(count), {}, "each gives its value to all its rows"});
  return source;
}

}  // namespace tenon::connectors::xlsx
