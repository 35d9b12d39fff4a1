#include "connectors/xlsx/reader.h"

#include "connectors/xlsx/workbook.h"
#include "core/print.h"

namespace tenon::connectors::xlsx {
namespace {

// Both count from 1. A part that is not written is 0.
struct Address {
  size_t column = 0;
  uint64_t row = 0;
};

Address take_address(std::string_view& text) {
  Address address;
  take_char(text, '$');
  for (const char letter : take_while(text, is_letter))
    address.column = std::min(address.column * 26 + (letter | 0x20) - 'a' + 1, csv::kMaxColumns + 1);
  take_char(text, '$');
  address.row = small_number(take_while(text, is_digit));
  return address;
}

struct Area {
  Address first;
  Address last;

  [[nodiscard]] bool holds(Address cell) const {
    return cell.column >= first.column && cell.row >= first.row && (last.column == 0 || cell.column <= last.column) &&
           (last.row == 0 || cell.row <= last.row);
  }
};

Area parse_range(const std::optional<std::string>& given) {
  if (!given) return {};
  std::string_view rest = trim_blanks(*given);
  Area area{take_address(rest)};
  if (take_char(rest, ':')) area.last = take_address(rest);
  if (rest.empty() && area.holds(area.first) && area.first.column + area.first.row > 0 &&
      std::max(area.first.column, area.last.column) <= csv::kMaxColumns) {
    return area;
  }
  throw bad_option("range", *given, "like B3:D50, B3:D or B3");
}

class SheetReader {
 public:
  SheetReader(const Package& package, const Workbook& workbook, Area area, char decimal_mark,
              const csv::GridVisitor& visit)
      : package_(package), workbook_(workbook), area_(area), decimal_mark_(decimal_mark), visit_(visit) {}

  void start(const Element& element) {
    std::string_view written = element.attribute("r");
    if (element.name == "row") {
      const uint64_t row = written.empty() ? at_.row + 1 : take_address(written).row;
      if (row <= at_.row) throw package_.damaged("its rows are out of order");
      at_ = {0, row};
    } else if (element.name == "c") {
      const size_t column = written.empty() ? at_.column + 1 : take_address(written).column;
      if (column <= at_.column || column > csv::kMaxColumns) throw package_.damaged("its cells are out of order");
      at_.column = column;
      kind_ = element.attribute("t");
      style_ = element.attribute("s");
      value_.reset();
    }
    is_phonetic_ |= element.name == "rPh";
  }

  void end(std::string_view name, std::string_view text) {
    if (name == "rPh") is_phonetic_ = false;
    if (name == "v" && !text.empty()) value_ = text;
    if (name == "t" && !is_phonetic_) value_ = value_.value_or("") + std::string(text);
    if (name == "c" && value_ && area_.holds(at_)) cells_.push_back({at_.column - 1, cell_text(*value_)});
    if (name != "row") return;
    if (std::any_of(cells_.begin(), cells_.end(),
                    [](const csv::GridCell& cell) { return !trim_blanks(cell.text).empty(); })) {
      visit_(at_.row, cells_);
    }
    cells_.clear();
  }

 private:
  [[nodiscard]] std::string cell_text(std::string value) const {
    if (kind_ == "s") return std::string(workbook_.shared_text(value));
    if (kind_ == "b") return value == "0" || value == "false" ? "false" : "true";
    if (!kind_.empty() && kind_ != "n") return unescaped(value);
    if (std::optional<std::string> moment = workbook_.as_moment(value, style_)) return *moment;
    // Excel writes 17 digits, as in 0.10000000000000001.
    if (double number = 0; value.find('.') != std::string::npos && parse_float(value, number) == Parsed::kOk) {
      value.clear();
      append_float(value, number);
    }
    // So that it cannot be read as a thousand and more.
    if (value.size() > 4 && value[value.size() - 4] == '.') value += value.find('e') == std::string::npos ? "0" : "";
    std::replace(value.begin(), value.end(), '.', decimal_mark_);
    return value;
  }

  const Package& package_;
  const Workbook& workbook_;
  Area area_;
  char decimal_mark_;
  const csv::GridVisitor& visit_;
  Address at_;
  std::string kind_;
  std::string style_;
  std::optional<std::string> value_;
  bool is_phonetic_ = false;
  std::vector<csv::GridCell> cells_;
};

}  // namespace

csv::Staged stage(const FileName& name, const Options& options, const csv::CsvOptions& parsed, const Caller& caller) {
  const Area area = parse_range(find_option(options, "range"));
  const Package package(name, *caller.cancellation);
  const Workbook workbook(package);
  const std::string part = workbook.sheet_part(find_option(options, "sheet"));
  const auto read = [&](const csv::GridVisitor& visit) {
    SheetReader sheet(package, workbook, area, parsed.decimal_mark.value_or('.'), visit);
    package.read(part, {[&](const Element& element) { sheet.start(element); },
                        [&](std::string_view element, std::string_view text) { sheet.end(element, text); }});
    package.file().check_unchanged_since(package.file().stamp());
  };
  csv::CsvOptions within = parsed;
  // A range that names its first row says where the header is.
  if (area.first.row > 0) within.skip = area.first.row - 1 + parsed.skip.value_or(0);
  csv::Staged staged = csv::stage_grid(name, "row", read, within, caller);
  if (staged.layout.names.size() <= 1 && !options.contains("sheet") && !options.contains("range") &&
      workbook.shown_sheet_count() > 1) {
    throw Error(SqlState::kBadFileFormat, "file \"{}\" has several sheets, and the first may be only a cover",
                name.shown)
        .hint("Set the option sheet to one of {}.", workbook.sheet_list());
  }
  return staged;
}

}  // namespace tenon::connectors::xlsx
