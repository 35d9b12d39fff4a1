#include "formats/csv/chunk.h"

#include <algorithm>

#include "core/error.h"
#include "core/parse.h"
#include "formats/text/lines.h"

namespace tenon::connectors::csv {

uint32_t CsvChunk::find_records(uint32_t start) {
  // The last byte at hand only shows whether a CR before it stands alone.
  const uint32_t end = !sees_end() ? limit() - 1 : data()[limit() - 1] == '\n' ? limit() : limit() + 1;
  size_t wanted_bytes = std::min<size_t>(end, kMegabyte) / 4 * sizeof(uint32_t) + kKilobyte;
  do {
    if (separators_.size() < wanted_bytes) {
      separators_ = {};
      separators_ = Block(memory_, wanted_bytes + kKilobyte);
    }
    separators_.data<uint32_t>()[0] = start - 1;
    const std::span room(separators_.data<uint32_t>() + 1, separators_.size() / sizeof(uint32_t) - 1);
    summary_ = find_separators(data(), start, end, dialect_, room);
    wanted_bytes = separators_.size() * 2;
  } while (summary_.out_of_room);

  // Drops what follows the last whole record that starts within the range.
  const uint32_t* ends = separators() + 1;
  const auto count = static_cast<uint32_t>(summary_.count);
  auto last = static_cast<uint32_t>(std::lower_bound(ends, ends + count, range_end() - 1) - ends);
  while (last < count && !ends_record(last)) ++last;
  field_count_ = std::min(last + 1, count);
  while (field_count_ > 0 && !ends_record(field_count_ - 1)) --field_count_;
  record_count_ = summary_.line_breaks;
  for (uint32_t field = field_count_; field < count; ++field) record_count_ -= ends_record(field) ? 1 : 0;
  return separators()[field_count_] + 1;
}

std::string CsvChunk::quoting_hint(std::string_view advice) const {
  const std::string_view bytes(data() + text::kPadding, limit() - text::kPadding);
  if (!dialect_.escape && bytes.find(std::string{'\\', *dialect_.quote}) != std::string_view::npos)
    return "If a backslash comes before each quote within quotes, set the option escape to '\\'.";
  return fmt::format("{} If quotes are plain characters in this file, set the option quote to ''.", advice);
}

void CsvChunk::throw_unfinished() const {
  const std::string where = place_at(offset_at(separators()[summary_.count] + 1));
  if (sees_end() && dialect_.quote) {
    throw Error(SqlState::kBadFileFormat, "{}: a quoted field is never closed", where)
        .hint("{}", quoting_hint("Close the quote."));
  }
  throw Error(SqlState::kProgramLimitExceeded, "{}: a record is longer than {} MB", where,
              text::kMaxRecordBytes / kMegabyte)
      .hint("Look for a quote that is never closed.");
}

bool CsvChunk::list_regular_rows(Selection& rows) {
  const uint32_t width = layout_.width();
  if (summary_.text_after_quote || dialect_.padded || (doubts_quotes_ && summary_.has_quoted_line_break) ||
      record_count_ * width != field_count_) {
    return false;
  }
  use_index(separators());
  const char* bytes = data();
  const uint32_t* at = separators();
  const char delimiter = dialect_.delimiter;
  const uint32_t longest_blank = width == 1 ? UINT32_MAX : 3 * width + 1;
  // A repeated header may have a byte-order mark before it and a CR behind it.
  const auto header_bytes = static_cast<uint32_t>(layout_.header_text.size());
  const char header_start = layout_.header_text[0];
  rows.resize(record_count_);
  uint32_t* row = rows.data();
  bool starts_empty = false;  // as the lower line of a repeated header may
  for (uint32_t first = 0, count = field_count_; first < count; first += width) {
    // There are as many line breaks as records, so if each record ends in one, none lies elsewhere.
    if (bytes[at[first + width]] == delimiter) return false;
    const uint32_t size = at[first + width] - at[first];
    if (size <= longest_blank && are_blank(first, width)) return false;
    const char start = bytes[at[first] + 1];
    if (((int{start == header_start} | int{start == '\xEF'}) & int{size - header_bytes - 1 <= 4}) != 0 &&
        repeats_header(text_of(first)))
      return false;
    starts_empty |= start == delimiter;
    *row++ = first;
  }
  may_hold_totals_ = starts_empty || summary_.has_totals_label;
  return true;
}

std::string_view CsvChunk::raw_field(uint32_t field) const {
  const char* before = data() + separators()[field];
  std::string_view written(before + 1, data() + separators()[field + 1]);
  if (written.ends_with('\r')) written.remove_suffix(1);
  if (dialect_.padded && *before == dialect_.delimiter) take_char(written, ' ');
  return written;
}

// Nothing but delimiters, or a line of spaces. A writer that quotes every name also quotes the cells of an empty row.
bool CsvChunk::are_blank(uint32_t first, uint32_t count) const {
  if (count == 1 && trim_blanks(raw_field(first)).empty()) return true;
  bool has_quotes = false;
  for (uint32_t i = 0; i < count; ++i) {
    const std::string_view field = raw_field(first + i);
    if (!field.empty() && (field.size() != 2 || field[0] != dialect_.quote)) return false;
    has_quotes |= !field.empty();
  }
  const auto is_quoted_by_habit = [](const text::Heading& heading) {
    return heading.name.empty() ||
           (heading.is_marked && text::is_quoted_by_choice({heading.name, text::CellKind::kQuoted}));
  };
  if (!has_quotes || layout_.headings.empty()) return !has_quotes || count > 1;
  return layout_.width() > 1 && layout_.has_header &&
         std::ranges::count_if(layout_.headings, is_quoted_by_habit) * 2 > layout_.width();
}

bool CsvChunk::has_text_after_quote(std::string_view field) const {
  if (!dialect_.quote || !field.starts_with(*dialect_.quote)) return false;
  for (size_t at = 1; at < field.size(); ++at) {
    const bool is_quote = field[at] == dialect_.quote;
    if (is_quote && (at + 1 == field.size() || field[at + 1] != dialect_.quote))
      return !trim_blanks(field.substr(at + 1)).empty();
    if (is_quote || field[at] == dialect_.escape) ++at;
  }
  return true;
}

// Without quoting, each of its lines would be a row whose values fit their columns.
bool CsvChunk::seems_to_hold_rows(std::string_view record) const {
  if (layout_.width() < 2 || record.find('\n') == std::string_view::npos) return false;
  do {
    std::string_view line = take_while(record, [](char c) { return c != '\n'; });
    if (std::ranges::count(line, dialect_.delimiter) + 1 != layout_.width()) return false;
    for (const text::Heading& heading : layout_.headings) {
      const text::Appearance looks =
          text::looks_of({trim_blanks(take_while(line, [&](char c) { return c != dialect_.delimiter; }))});
      if (heading.below > text::Appearance::kText && looks == text::Appearance::kText) return false;
      take_char(line, dialect_.delimiter);
    }
  } while (take_char(record, '\n'));
  return true;
}

void CsvChunk::add_records() {
  for (uint32_t first = 0, count = 1; first < field_count_; first += count) {
    for (count = 1; !ends_record(first + count - 1);) ++count;
    const uint32_t kept = std::min<uint32_t>(count, text::kMaxColumns + 1);
    const uint32_t begin = separators()[first] + 1;
    const uint32_t end = separators()[first + count];
    uint32_t* around = add_record(begin, std::max(kept, layout_.width()));
    bool is_malformed =
        doubts_quotes_ && summary_.has_quoted_line_break && seems_to_hold_rows({data() + begin, end - begin});
    for (uint32_t i = 0; i < kept; ++i) {
      const std::string_view field = raw_field(first + i);
      around[2 * i] = field.data() - data() - 1;
      around[2 * i + 1] = field.data() - data() + field.size();
      is_malformed |= summary_.text_after_quote && has_text_after_quote(field);
    }
    end_record(end, count | (is_malformed ? kMalformed : 0) | (are_blank(first, count) ? kBlank : 0));
  }
}

Error CsvChunk::malformation(uint32_t record) const {
  for (uint32_t field = 0; field < std::min<uint32_t>(field_count(record), text::kMaxColumns); ++field) {
    const std::string_view raw = written(record, field);
    if (!has_text_after_quote(raw)) continue;
    return Error(SqlState::kBadFileFormat, "{}: text follows the closing quote of a field",
                 place_at(offset_at(raw.data() - data())))
        .hint("{}", quoting_hint("Close the quote and double each quote within it, or set the option delimiter."));
  }
  return Error(SqlState::kBadFileFormat,
               "{}: a quote may be a plain character, or start a value that holds whole lines",
               place_at(offset_of(record)))
      .hint("Set the option quote to '' if quotes are plain characters in this file, or else to '\"'.");
}

Error CsvChunk::wrong_width(uint32_t record) const {
  return Chunk::wrong_width(record)
      .detail("The delimiter is {:?}.", dialect_.delimiter)
      .hint("{}", field_count(record) < layout_.width()
                      ? "If its last cells are empty, set the option short_rows to 'pad' for NULL there."
                      : "Put quotes around a value that holds the delimiter, or set the option delimiter or skip.");
}

text::Cell CsvChunk::cell(uint32_t record, uint32_t field, std::string& scratch) const {
  std::string_view value = written(record, field);
  if (value.ends_with('\r')) value.remove_suffix(1);
  if (value.empty()) return {value, text::CellKind::kMissing};
  if (value.front() != dialect_.quote) return {value};
  const char quote = value.front();
  const char escape = dialect_.escape.value_or(quote);
  value = value.substr(1, value.rfind(quote) - 1);
  if (value.find(quote) == std::string_view::npos && (escape == quote || value.find(escape) == std::string_view::npos))
    return {value, text::CellKind::kQuoted};
  scratch.clear();
  for (size_t i = 0; i < value.size(); ++i) {
    const char next = i + 1 < value.size() ? value[i + 1] : '\0';
    if ((value[i] == quote || value[i] == escape) && (next == quote || next == value[i])) ++i;
    scratch += value[i];
  }
  return {scratch, text::CellKind::kQuoted};
}

text::Bounds CsvChunk::bounds(uint32_t field) const {
  const char quote = dialect_.quote.value_or('\0');
  return {data(), around(field), has_own_index() && field + 1 == layout_.width(), quote,
          dialect_.escape.value_or(quote)};
}

}  // namespace tenon::connectors::csv
