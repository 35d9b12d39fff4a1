#include "connectors/csv/sample.h"

#include "connectors/csv/convert.h"

namespace tenon::connectors::csv {
namespace {

constexpr size_t kLargestWholeFile = kMegabyte;
constexpr size_t kSampledHeadBytes = 64 * kKilobyte;
constexpr size_t kPieceBytes = 8 * kKilobyte;
constexpr size_t kPieceCount = 40;

}  // namespace

bool collect_records(const Chunk& chunk, uint32_t width, Selection& records) {
  bool well_formed = true;
  for (uint32_t field = 0; field < chunk.field_count();) {
    const Record record = chunk.record_at(field);
    field += record.size;
    if (chunk.is_blank(record)) continue;
    if (record.size == width && !chunk.find_text_after_quote(record)) {
      records.push_back(record.first);
    } else {
      well_formed = false;
    }
  }
  return well_formed;
}

Sample::Sample(const File& file, const Layout& layout, std::span<const uint64_t> odd_records, MemoryAccount& memory)
    : is_whole_file_(file.size() - layout.data_start <= kLargestWholeFile) {
  const auto read_piece = [&](uint64_t begin, uint64_t end) -> Piece& {
    Piece& piece = pieces_.emplace_back(Piece{Chunk(file, layout.dialect, memory)});
    piece.chunk.read(begin, end);
    return piece;
  };
  Piece& head =
      read_piece(layout.data_start, layout.data_start + (is_whole_file_ ? kLargestWholeFile : kSampledHeadBytes));
  head.chunk.index_from(layout.data_start);
  head.chunk.finish_last_record();
  collect_records(head.chunk, layout.width(), head.records);
  for (const uint64_t offset : odd_records) {
    Piece& piece = read_piece(offset, offset + 1);
    piece.chunk.index_from(offset);
    piece.chunk.finish_last_record();
    collect_records(piece.chunk, layout.width(), piece.records);
  }
  const uint64_t rest = head.chunk.next_start();
  estimated_rows_ = static_cast<double>(head.records.size());
  if (is_whole_file_ || rest + kPieceBytes > file.size()) return;

  uint64_t rows = 0;
  uint64_t bytes = 0;
  for (size_t i = 1; i <= kPieceCount; ++i) {
    const uint64_t begin = rest + (file.size() - kPieceBytes - rest) * i / kPieceCount;
    Piece& piece = read_piece(begin, begin + kPieceBytes);
    const uint64_t start = piece.chunk.likely_start();
    piece.chunk.index_from(start);
    // A malformed record suggests that the piece began within quotes, so none of it is trusted.
    if (!collect_records(piece.chunk, layout.width(), piece.records) || piece.records.empty()) {
      pieces_.pop_back();
      continue;
    }
    rows += piece.records.size();
    bytes += piece.chunk.next_start() - start;
  }
  if (rows == 0) {
    rows = head.records.size();
    bytes = std::max<uint64_t>(rest - layout.data_start, 1);
  }
  estimated_rows_ += static_cast<double>(file.size() - rest) * static_cast<double>(rows) / static_cast<double>(bytes);
}

Batch Sample::to_batch(std::span<const ColumnFormat> formats) const {
  std::vector<Batch> parts;
  for (const Piece& piece : pieces_) {
    Selection chosen(std::min(piece.records.size(), kBatchRows / pieces_.size()));
    for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = piece.records[i * piece.records.size() / chosen.size()];
    Batch& part = parts.emplace_back(Batch{.size = chosen.size()});
    for (const ColumnFormat& format : formats) {
      Selection ignored;
      part.columns.push_back(convert_column(piece.chunk, chosen, format, &ignored));
    }
  }
  return Batch::concatenate(parts).compacted();
}

}  // namespace tenon::connectors::csv
