#include "formats/text/lines.h"

#include "core/interrupts.h"
#include "formats/text/moments.h"
#include "formats/text/numbers.h"
#include "source/source_names.h"

namespace tenon::connectors::text {
namespace {

bool is_year(const LineCell& cell) {
  const int64_t number = cell.looks == Appearance::kNumber ? read_integer(cell.text, true).value_or(0) : 0;
  return number >= 1800 && number <= 2100;
}

}  // namespace

Appearance looks_of(const Cell& cell) {
  if (cell.text.empty()) return Appearance::kEmpty;
  if (cell.kind == CellKind::kNumber || cell.kind == CellKind::kFault) return Appearance::kNumber;
  if (cell.kind >= CellKind::kMoment && cell.kind <= CellKind::kDuration) return Appearance::kDate;
  if (std::ranges::all_of(cell.text, is_digit)) return Appearance::kNumber;
  if (stands_for_nothing(cell.text)) return Appearance::kMissing;
  if (read_boolean(cell.text, true).has_value()) return Appearance::kBoolean;
  if (std::ranges::none_of(cell.text, is_digit)) return cell.text == "NaN" ? Appearance::kMissing : Appearance::kText;
  if (amount_in(cell, '.') || amount_in(cell, ',')) return Appearance::kNumber;
  return read_moment(cell.text).either() ? Appearance::kDate : Appearance::kText;
}

bool changes_when_typed(std::string_view text) {
  std::string_view rest = text;
  take_char(rest, '-');
  const std::string_view whole = take_while(rest, is_digit);
  const bool has_fraction = take_char(rest, '.');
  if (!whole.empty() && std::ranges::all_of(rest, is_digit) && (has_fraction || rest.empty()))
    return has_fraction && (rest.empty() || rest.back() == '0');
  const Appearance looks = looks_of({without_padding(text)});
  if (looks == Appearance::kDate) return text.size() != sizeof("2024-01-31") - 1 || text[4] != '-';
  return looks != Appearance::kText && looks != Appearance::kEmpty && text != "true" && text != "false";
}

size_t Line::first_filled() const {
  return std::ranges::find_if(cells, [](const LineCell& cell) { return cell.looks != Appearance::kEmpty; }) -
         cells.begin();
}

std::string Line::shown() const {
  constexpr size_t kEnoughBytes = 100;
  std::string text;
  for (const LineCell& cell : cells) {
    if (!cell.text.empty() && text.size() < kEnoughBytes)
      text += (text.empty() ? "" : ", ") + cell.text.substr(0, kEnoughBytes);
  }
  return excerpt(text);
}

bool Line::may_be_header(const Line* next) const {
  size_t values = 0;
  size_t periods = 0;
  size_t in_sequence = 0;
  std::optional<int64_t> before;
  for (size_t i = 0; i < cells.size(); ++i) {
    const LineCell& cell = cells[i];
    if (!cell.is_typed()) continue;
    ++values;
    const bool heads_other =
        next == nullptr ? is_year(cell)
                        : i < next->cells.size() &&
                              (is_year(cell) ? !is_year(next->cells[i]) : next->cells[i].looks != Appearance::kDate);
    periods += (is_year(cell) || cell.looks == Appearance::kDate) && heads_other ? 1 : 0;
    const std::optional<int64_t> number = read_integer(cell.text, true);
    in_sequence += number && (!before || Int128{*number} - 1 == *before) ? 1 : 0;
    before = number;
  }
  if (filled < 2 || values == 0) return filled >= 2;
  if (cells[0].is_typed()) return periods == values && values >= 2;
  const auto repeats_sequence = [&] {
    return next->cells.size() >= extent && next->cells[extent - 1].text == cells[extent - 1].text;
  };
  return periods == values || (in_sequence == values && values >= 5 && next != nullptr && !repeats_sequence());
}

const Line& LineReader::line_of(const Chunk& chunk, uint32_t record) {
  line_.cells.resize(std::min<size_t>(chunk.field_count(record), kMaxColumns + 1));
  line_.written = chunk.text_of(record);
  line_.begin = chunk.offset_of(record);
  line_.is_malformed = chunk.is_malformed(record);
  line_.filled = line_.extent = 0;
  for (uint32_t field = 0; field < line_.cells.size(); ++field) {
    const Cell cell = chunk.cell(record, field, scratch_);
    LineCell& kept = line_.cells[field];
    kept.text = without_padding(cell.text);
    kept.kind = cell.kind;
    kept.looks = looks_of(kept.cell());
    if (kept.looks == Appearance::kEmpty) continue;
    ++line_.filled;
    line_.extent = field + 1;
  }
  return line_;
}

bool LineReader::visit_chunk(Chunk& chunk, const Visit& visit) {
  const Selection& records = chunk.list_records();
  for (size_t i = 0; i < records.size(); ++i) {
    if (chunk.is_blank(records[i])) {
      line_.follows_blank = true;
      continue;
    }
    line_of(chunk, records[i]);
    line_.end = i + 1 < records.size() ? chunk.offset_of(records[i + 1]) : chunk.next_start();
    if (!visit(line_)) return false;
    line_.follows_blank = false;
  }
  return true;
}

bool LineReader::visit_from(Chunk& chunk, uint64_t start, size_t step_bytes, const Visit& visit) {
  for (;; start = chunk.next_start()) {
    check_interrupts();
    const bool is_finished = chunk.read_from(start, step_bytes);
    if (!visit_chunk(chunk, visit) || chunk.is_last()) return true;
    if (!is_finished) return false;
  }
}

}  // namespace tenon::connectors::text
