#include "formats/copy/records.h"

#include <charconv>

#include <utility>
#include "core/interrupts.h"
#include "core/memory.h"

namespace tenon::connectors::copy {
namespace {

using Kind = Format::Kind;

Error bad_copy_data(std::string_view fault) { return {SqlState::kBadFileFormat, "{}", fault}; }

uint32_t big_endian(std::string_view bytes, size_t size) {
  uint32_t number = 0;
  for (const char byte : bytes.substr(0, size)) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

// `rest` follows a backslash.
char take_escaped(std::string_view& rest) {
  const bool is_hex = rest.size() > 1 && rest[0] == 'x' && std::isxdigit(static_cast<unsigned char>(rest[1])) != 0;
  if (is_hex || (rest[0] >= '0' && rest[0] <= '7')) {
    const std::string_view digits = is_hex ? rest.substr(1, 2) : rest.substr(0, 3);
    unsigned number = 0;
    rest.remove_prefix(std::from_chars(digits.begin(), digits.end(), number, is_hex ? 16 : 8).ptr - rest.data());
    return static_cast<char>(number);
  }
  const char letter = rest[0];
  rest.remove_prefix(1);
  const size_t control = std::string_view("bfnrtv").find(letter);
  return control != std::string_view::npos ? "\b\f\n\r\t\v"[control] : letter;
}

// Both leave `rest` at the delimiter or the end.
Item take_text_field(const Format& format, std::string_view& rest, char*& scratch) {
  const char* start = rest.data();
  const std::string_view plain = take_while(rest, [&](char c) { return c != format.delimiter && c != '\\'; });
  if (rest.empty() || rest[0] == format.delimiter) return plain == format.null ? Item() : plain;
  const char* first = scratch;
  scratch = std::ranges::copy(plain, scratch).out;
  while (!rest.empty() && rest[0] != format.delimiter) {
    const char c = rest[0];
    rest.remove_prefix(1);
    if (c != '\\' || !rest.empty()) *scratch++ = c == '\\' ? take_escaped(rest) : c;
  }
  return std::string_view(start, rest.data()) == format.null ? Item() : std::string_view(first, scratch);
}

Item take_csv_field(const Format& format, std::string_view& rest, char*& scratch, size_t column) {
  const auto is_set = [&](const std::vector<bool>& flags) { return column < flags.size() && flags[column]; };
  const std::string_view plain = take_while(rest, [&](char c) { return c != format.delimiter && c != format.quote; });
  if (rest.empty() || rest[0] == format.delimiter)
    return plain == format.null && !is_set(format.forces_not_null) ? Item() : plain;
  const char* first = scratch;
  scratch = std::ranges::copy(plain, scratch).out;
  for (bool is_quoted = false; !rest.empty() && (is_quoted || rest[0] != format.delimiter); rest.remove_prefix(1)) {
    if (is_quoted && rest[0] == format.escape && rest.size() > 1 &&
        (rest[1] == format.quote || rest[1] == format.escape)) {
      rest.remove_prefix(1);
      *scratch++ = rest[0];
    } else if (rest[0] == format.quote) {
      is_quoted = !is_quoted;
    } else {
      *scratch++ = rest[0];
    }
  }
  const std::string_view text(first, scratch);
  return text == format.null && is_set(format.forces_null) ? Item() : text;
}

}  // namespace

RecordCutter::RecordCutter(const FileName& name, const Format& format) : file_(name), format_(format) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  static_cast<void>(read_more());
  if (format.kind == Kind::kBinary) skip_binary_header();
  if (format.kind != Kind::kBinary && buffer_.starts_with(kByteOrderMark)) used_ = kByteOrderMark.size();
}

void RecordCutter::skip_binary_header() {
  const size_t fixed = kBinarySignature.size() + 8;
  if (!buffer_.starts_with(kBinarySignature) || buffer_.size() < fixed)
    throw bad_copy_data("COPY file signature not recognized");
  const std::string_view rest = std::string_view(buffer_).substr(kBinarySignature.size());
  used_ = fixed + big_endian(rest.substr(4), 4);
  if (big_endian(rest, 2) != 0 || used_ > buffer_.size()) throw bad_copy_data("invalid COPY file header");
}

// The steps grow with a long record, which keeps the search for its end linear.
bool RecordCutter::read_more() {
  check_interrupts();
  buffer_.erase(0, std::exchange(used_, 0));
  check_value_size(buffer_.size());
  const std::string more = is_read_ ? "" : file_.read_text(offset_, std::max(buffer_.size(), 256 * kKilobyte));
  offset_ += more.size();
  buffer_ += more;
  is_read_ = more.empty();
  return !is_read_;
}

std::optional<RecordCutter::Cut> RecordCutter::cut_line(std::string_view rest, bool is_last) const {
  const bool is_csv = format_.kind == Kind::kCsv;
  bool is_quoted = false;
  for (size_t at = 0; at < rest.size(); ++at) {
    const char c = rest[at];
    if (is_csv ? is_quoted && c == format_.escape && c != format_.quote : c == '\\') {
      const bool escapes_next =
          !is_csv || (at + 1 < rest.size() && (rest[at + 1] == format_.quote || rest[at + 1] == c));
      at += escapes_next ? 1 : 0;
    } else if (is_csv && c == format_.quote) {
      is_quoted = !is_quoted;
    } else if (!is_quoted && (c == '\n' || c == '\r')) {
      if (c == '\r' && at + 1 == rest.size() && !is_last) return std::nullopt;
      return Cut{at, at + (rest.substr(at, 2) == "\r\n" ? 2 : 1)};
    }
  }
  if (is_last && is_quoted)
    throw bad_copy_data("unterminated CSV quoted field").detail("It starts in record {}.", count_ + 1);
  return is_last && !rest.empty() ? std::optional(Cut{rest.size(), rest.size()}) : std::nullopt;
}

std::optional<RecordCutter::Cut> RecordCutter::cut_tuple(std::string_view rest) {
  if (rest.size() < 2) return std::nullopt;
  size_t at = 2;
  for (auto fields = static_cast<int16_t>(big_endian(rest, 2)); fields > 0; --fields) {
    if (at + 4 > rest.size()) return std::nullopt;
    const auto size = static_cast<int32_t>(big_endian(rest.substr(at), 4));
    if (size < -1) throw bad_copy_data("invalid field size");
    at += 4 + std::max(size, 0);
  }
  return at <= rest.size() ? std::optional(Cut{at, at}) : std::nullopt;
}

void RecordCutter::next(Records& records, size_t most_records) {
  const bool is_binary = format_.kind == Kind::kBinary;
  std::vector<Cut> cuts;
  size_t end = used_;
  records.first_number = count_ + 1;
  while (!has_ended_ && cuts.size() < most_records) {
    const std::string_view rest = std::string_view(buffer_).substr(end);
    const std::optional<Cut> cut = is_binary ? cut_tuple(rest) : cut_line(rest, is_read_);
    if (cut) {
      has_ended_ = rest.substr(0, cut->size) == (is_binary ? "\xff\xff" : "\\.");
      if (has_ended_ && is_binary && (rest.size() > 2 || file_.has_byte_at(offset_)))
        throw bad_copy_data("received copy data after EOF marker");
      if (has_ended_) break;
      end += cuts.emplace_back(*cut).with_break;
      ++count_;
    } else if (!cuts.empty()) {
      break;
    } else if (is_read_) {
      if (!rest.empty()) throw bad_copy_data("unexpected EOF in COPY data");
      has_ended_ = true;
    } else {
      static_cast<void>(read_more());
      end = used_;
    }
  }
  records.bytes.assign(buffer_, used_, end - used_);
  used_ = end;
  records.each.clear();
  for (size_t start = 0; const Cut& cut : cuts)
    records.each.push_back(
        std::string_view(records.bytes).substr(std::exchange(start, start + cut.with_break), cut.size));
}

void split_record(const Format& format, std::string_view record, char*& scratch, std::vector<Item>& fields) {
  if (format.kind == Kind::kBinary) {
    for (record.remove_prefix(2); !record.empty();) {
      const uint32_t size = big_endian(record, 4);
      fields.push_back(size == UINT32_MAX ? Item() : record.substr(4, size));
      record.remove_prefix(4 + fields.back().value_or("").size());
    }
    return;
  }
  const size_t first = fields.size();
  do {
    fields.push_back(format.kind == Kind::kCsv ? take_csv_field(format, record, scratch, fields.size() - first)
                                               : take_text_field(format, record, scratch));
  } while (take_char(record, format.delimiter));
}

}  // namespace tenon::connectors::copy
