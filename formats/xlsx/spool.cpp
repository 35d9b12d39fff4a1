#include "formats/xlsx/spool.h"

#include <cstring>

#include "core/interrupts.h"
#include "core/names.h"
#include "formats/text/numbers.h"

namespace tenon::connectors::xlsx {
namespace {

using text::CellKind;

// A row is its size, its cells and its number. A cell is its column, its size, its kind and its text. So two rows with
// the same cells start with the same bytes, and a text follows its kind.
constexpr size_t kNumberBytes = sizeof(uint32_t);
constexpr size_t kCellHeadBytes = sizeof(uint16_t) + sizeof(uint32_t) + 1;
constexpr char kFirstKind = 'A';

template <typename T>
void append_raw(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

template <typename T>
T raw_at(const char* at) {
  T value = 0;
  std::memcpy(&value, at, sizeof(value));
  return value;
}

class SpoolChunk final : public text::Chunk {
 public:
  SpoolChunk(const File& file, const text::Layout& layout, std::shared_ptr<const SpoolIndex> index,
             MemoryAccount& memory)
      : Chunk(file, layout, memory), spool_(std::move(index)) {}

  [[nodiscard]] uint64_t likely_start() override {
    const uint64_t begin = offset_at(range_begin());
    const auto mark = std::ranges::upper_bound(spool_->marks, begin);
    uint64_t start = mark == spool_->marks.begin() ? 0 : mark[-1];
    const std::string before = file_.read_text(start, std::min<uint64_t>(begin - start, kMarkBytes) + kNumberBytes);
    for (const uint64_t first = start; start < begin && start - first + kNumberBytes <= before.size();)
      start += raw_at<uint32_t>(&before[start - first]) + 2 * kNumberBytes;
    return std::max(start, begin);
  }

  [[nodiscard]] text::Cell cell(uint32_t record, uint32_t field, std::string& scratch) const override {
    const std::string_view value = written(record, field);
    const char mark = *(value.data() - 1);
    const auto kind = mark < kFirstKind ? CellKind::kMissing : static_cast<CellKind>(mark - kFirstKind);
    if (kind == kComputedZero && !spool_->has_uncomputed_zeros) return {scratch = "0", CellKind::kNumber};
    if (kind != kComputedZero && kind != CellKind::kFault) return {value, kind};
    scratch =
        "a formula was saved without its value\nOpen the workbook in a spreadsheet and save it, which computes its "
        "formulas.";
    return {scratch, CellKind::kFault};
  }

  [[nodiscard]] std::string readable_text_of(uint32_t record) const override {
    std::string line;
    std::string scratch;
    for (uint32_t field = 0; field < field_count(record); ++field) {
      const text::Cell value = cell(record, field, scratch);
      if (field > 0) line += ',';
      if (value.kind == CellKind::kFault) continue;
      line += value.text.find_first_of(",\"\r\n") == std::string_view::npos ? std::string(value.text)
                                                                            : enquote(value.text, '"');
    }
    return line;
  }

  [[nodiscard]] uint64_t line_at(uint64_t offset) const override {
    const std::string size = file_.read_text(offset, kNumberBytes);
    if (size.empty()) return 1;
    return raw_at<uint32_t>(
        file_.read_text(offset + kNumberBytes + raw_at<uint32_t>(size.data()), kNumberBytes).data());
  }

  [[nodiscard]] std::string place_at(uint64_t offset) const override {
    return fmt::format("file \"{}\", row {}", file_.name(), line_at(offset));
  }

  static constexpr size_t kMarkBytes = 8 * kKilobyte;

 private:
  uint32_t find_records(uint32_t start) override {
    const size_t width = spool_->last_values.size();
    while (start < range_end() && start + kNumberBytes <= limit()) {
      const size_t size = raw_at<uint32_t>(data() + start);
      if (start + size + 2 * kNumberBytes > limit()) break;
      uint32_t* around = add_record(start, std::max<size_t>(width, layout_.width()));
      for (std::string_view cells(data() + start + kNumberBytes, size); !cells.empty();) {
        const SpooledCell cell = take_cell(cells);
        around[2 * cell.column] = cell.text.data() - data() - 1;
        around[2 * cell.column + 1] = cells.data() - data();
      }
      end_record(start + kNumberBytes + size, width | (size == 0 ? kBlank : 0));
      start += size + 2 * kNumberBytes;
    }
    return start;
  }

  [[nodiscard]] Error malformation(uint32_t record) const override { return wrong_width(record); }
  [[nodiscard]] bool is_known_to_be_utf8() const override { return true; }

  std::shared_ptr<const SpoolIndex> spool_;
};

}  // namespace

void SpooledRow::add(size_t column, CellKind kind, std::string_view text) {
  has_value_ |= kind > CellKind::kLiteral || !text::without_padding(text).empty();
  append_raw(bytes_, static_cast<uint16_t>(column));
  append_raw(bytes_, static_cast<uint32_t>(text.size()));
  (bytes_ += static_cast<char>(kFirstKind + static_cast<char>(kind))) += text;
}

SpooledCell take_cell(std::string_view& cells) {
  const SpooledCell cell{raw_at<uint16_t>(cells.data()),
                         static_cast<CellKind>(cells[kCellHeadBytes - 1] - kFirstKind),
                         {cells.data() + kCellHeadBytes, raw_at<uint32_t>(cells.data() + sizeof(uint16_t))}};
  cells.remove_prefix(kCellHeadBytes + cell.text.size());
  return cell;
}

void SpoolWriter::append(uint32_t number, std::string_view cells) {
  if (index_.marks.empty() || size_ - index_.marks.back() >= SpoolChunk::kMarkBytes) index_.marks.push_back(size_);
  const auto size = static_cast<uint32_t>(cells.size());
  file_->append({reinterpret_cast<const char*>(&size), kNumberBytes});
  file_->append(cells);
  file_->append({reinterpret_cast<const char*>(&number), kNumberBytes});
  size_ += cells.size() + 2 * kNumberBytes;
  last_number_ = number;
}

void SpoolWriter::add(uint32_t number, const SpooledRow& row) {
  constexpr uint32_t kMostRowsOfSheet = 1U << 20;
  if (last_number_ > 0 && last_number_ + 1 < number) append(last_number_ + 1, {});
  while (keeps_empty_rows_ && last_number_ > 0 && last_number_ + 1 < std::min(number, kMostRowsOfSheet))
    append(last_number_ + 1, {});
  for (std::string_view cells = row.bytes(); !cells.empty();) {
    const size_t column = take_cell(cells).column;
    if (column >= index_.last_values.size()) index_.last_values.resize(column + 1);
    index_.last_values[column] = size_ + 1;
  }
  append(number, row.bytes());
}

void SpoolWriter::read_back(const std::function<void(uint32_t number, std::string_view cells)>& visit) {
  const File file(file_->finish());
  index_.marks.push_back(size_);
  for (size_t i = 0; i + 1 < index_.marks.size(); ++i) {
    check_interrupts();
    const std::string rows = file.read_text(index_.marks[i], index_.marks[i + 1] - index_.marks[i]);
    for (size_t at = 0, size = 0; at < rows.size(); at += size + 2 * kNumberBytes) {
      size = raw_at<uint32_t>(&rows[at]);
      if (size > 0) visit(raw_at<uint32_t>(&rows[at + kNumberBytes + size]), {&rows[at + kNumberBytes], size});
    }
  }
}

text::RecordFile SpoolWriter::finish(bool has_uncomputed_zeros) {
  index_.has_uncomputed_zeros = has_uncomputed_zeros;
  text::RecordFile source{.name = file_->finish()};
  for (const uint64_t last : index_.last_values) source.surveyed.push_back({.last_value = last});
  source.make_chunk = [index = std::make_shared<const SpoolIndex>(std::move(index_))](
                          const File& from, const text::Layout& layout, auto /*fields*/, MemoryAccount& account) {
    return std::make_unique<SpoolChunk>(from, layout, index, account);
  };
  return source;
}

}  // namespace tenon::connectors::xlsx
