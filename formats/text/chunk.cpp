#include "formats/text/chunk.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/parse.h"

namespace tenon::connectors::text {

Chunk::Chunk(const File& file, const Layout& layout, MemoryAccount& memory)
    : file_(file),
      layout_(layout),
      memory_(memory),
      pool_(std::make_shared<BufferPool>(memory, std::min(MemoryBudget::limit() / 128, 2 * kMegabyte))) {}

void Chunk::read(uint64_t begin, uint64_t end) {
  begin_ = begin;
  loaded_from_ = begin > 0 ? begin - 1 : 0;
  end_ = end;
  load(kFirstOverlap);
}

void Chunk::load(size_t overlap) {
  overlap_ = overlap;
  const uint64_t data_end = std::min(layout_.data_end, file_.known_end().value_or(UINT64_MAX));
  const size_t wanted = std::max(std::min(end_ + overlap, data_end), loaded_from_) - loaded_from_;
  buffer_.reset();
  buffer_ = pool_->take(wanted + 2 * kPadding);
  char* text = buffer_->data() + kPadding;
  std::memset(buffer_->data(), '\n', kPadding);
  const size_t bytes = file_.read_some(loaded_from_, {text, wanted});
  // The padding also ends a last line that has no line break.
  std::memset(text + bytes, '\n', kPadding);
  limit_ = static_cast<uint32_t>(kPadding + bytes);
  sees_end_ = loaded_from_ + bytes >= data_end || !file_.has_byte_at(loaded_from_ + bytes);
  end_ = std::min(end_, loaded_from_ + bytes);
}

uint64_t Chunk::likely_start() {
  for (uint32_t at = kPadding; at < range_end(); ++at) {
    if (ends_line(data() + at)) return offset_at(at + 1);
  }
  return end_;
}

void Chunk::index_from(uint64_t start) {
  start_ = next_start_ = start;
  is_stuck_ = false;
  used_spans_ = 0;
  records_.clear();
  if (start < end_) next_start_ = offset_at(std::min(find_records(position(start)), limit_));
}

bool Chunk::finish_last_record() {
  while (next_start_ < end_) {
    const size_t enough = kMaxRecordBytes + 2 - std::min<size_t>(end_ - next_start_, kMaxRecordBytes);
    if (sees_end_ || is_stuck_ || overlap_ >= enough) return false;
    load(std::min(overlap_ * 8, enough));
    index_from(start_);
  }
  return true;
}

bool Chunk::read_from(uint64_t start, size_t bytes) {
  read(start, start + bytes);
  index_from(start);
  return finish_last_record();
}

void Chunk::throw_unfinished() const {
  throw Error(SqlState::kProgramLimitExceeded, "{}: a record is longer than {} MB", place_at(next_start_),
              kMaxRecordBytes / kMegabyte);
}

void Chunk::drop_last_record() {
  used_spans_ = records_.back();
  records_.pop_back();
}

void Chunk::use_index(const uint32_t* separators) {
  index_ = separators;
  first_ = 0;
  step_ = 1;
}

const Selection& Chunk::list_records() {
  if (records_.empty() && next_start_ > start_) add_records();
  index_ = spans_.data();
  first_ = kRecordHead;
  step_ = 2;
  return records_;
}

bool Chunk::repeats_header(std::string_view record) const {
  // Files that are joined by cat keep their byte-order marks.
  if (record.starts_with("\xEF\xBB\xBF")) record.remove_prefix(3);
  return !record.empty() && record == layout_.header_text;
}

bool Chunk::has_right_width(uint32_t record) const {
  const uint32_t count = field_count(record);
  if (count <= layout_.width()) return count == layout_.width() || layout_.pads_short_rows;
  if (!layout_.drops_empty_extras || count > kMaxColumns) return false;
  for (uint32_t field = layout_.width(); field < count; ++field) {
    if (!trim_blanks(written(record, field)).empty()) return false;
  }
  return true;
}

void Chunk::list_rows() {
  rows_.clear();
  faults_.clear();
  has_blank_records_ = false;
  may_hold_totals_ = true;
  if (next_start_ == start_) return;
  const bool is_utf8 = is_known_to_be_utf8() || find_invalid_utf8(text()) == std::string_view::npos;
  auto left_out = std::ranges::lower_bound(layout_.left_out, start_);
  const auto leaves_out_before = [&](uint64_t end) { return left_out != layout_.left_out.end() && *left_out < end; };
  if (is_utf8 && !leaves_out_before(next_start_) && list_regular_rows(rows_)) return;
  rows_.clear();
  const bool may_repeat_header = !layout_.header_text.empty();
  for (const uint32_t record : list_records()) {
    if (leaves_out_before(offset_of(record) + 1)) {
      ++left_out;
    } else if (is_blank(record)) {
      has_blank_records_ = true;
      if (layout_.keeps_empty_rows) rows_.push_back(record);
    } else if (!may_repeat_header || !repeats_header(text_of(record))) {
      const bool is_sound = !is_malformed(record) &&
                            (field_count(record) == layout_.width() || has_right_width(record)) &&
                            (is_utf8 || find_invalid_utf8(text_of(record)) == std::string_view::npos);
      (is_sound ? rows_ : faults_).push_back(record);
    }
  }
}

Error Chunk::error_of(uint32_t record) const {
  const std::string_view written = text_of(record);
  const size_t bad = is_known_to_be_utf8() ? std::string_view::npos : find_invalid_utf8(written);
  if (bad == std::string_view::npos) return is_malformed(record) ? malformation(record) : wrong_width(record);
  return Error(SqlState::kCharacterNotInRepertoire, "{}: invalid byte sequence for encoding \"UTF8\": 0x{:02x}",
               place_at(offset_of(record) + bad), static_cast<uint8_t>(written[bad]))
      .hint("{}", written[bad] == 0
                      ? "Text cannot hold a NUL byte. Remove it, or set the option encoding if this is UTF-16."
                      : "Set the option encoding to the one that the file was saved in, such as windows-1252.");
}

Error Chunk::wrong_width(uint32_t record) const {
  return {SqlState::kBadFileFormat, "{}: expected {} field{} but found {}", place_at(offset_of(record)),
          layout_.width(),          layout_.width() == 1 ? "" : "s",        field_count(record)};
}

std::string_view Chunk::text_of(uint32_t record) const {
  std::string_view written(data() + index_[record] + 1,
                           data() + index_[record + (has_own_index() ? layout_.width() : 1)]);
  if (written.ends_with('\r')) written.remove_suffix(1);
  return written;
}

std::string Chunk::place_at(uint64_t offset) const {
  return fmt::format("file \"{}\", line {}", file_.name(), line_at(offset));
}

}  // namespace tenon::connectors::text
