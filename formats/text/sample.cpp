#include "formats/text/sample.h"

#include "formats/text/convert.h"

namespace tenon::connectors::text {
namespace {

constexpr size_t kLargestWholeFile = kMegabyte;
constexpr size_t kSampledHeadBytes = 64 * kKilobyte;
constexpr size_t kPieceBytes = 8 * kKilobyte;
constexpr size_t kPieceCount = 40;

}  // namespace

Sample::Sample(const RecordFile& source, const File& file, MemoryAccount& memory) {
  const Layout& layout = source.layout;
  const size_t affordable = layout.affordable_bytes(layout.width());
  const size_t most_bytes = std::min(kLargestWholeFile, affordable);
  const bool is_small =
      layout.data_end - layout.data_start <= most_bytes || !file.has_byte_at(layout.data_start + most_bytes);
  Chunk& head = *pieces_.emplace_back(source.chunk_of_all_fields(file, memory));
  head.read_from(layout.data_start,
                 is_small || source.name.is_stream() ? most_bytes : std::min(kSampledHeadBytes, affordable));
  head.list_rows();
  is_whole_file_ = is_small || head.is_last();
  estimated_rows_ = static_cast<double>(head.rows().size());
  const uint64_t rest = head.next_start();
  const uint64_t end = std::min(layout.data_end, file.estimated_end());
  if (is_whole_file_ || rest + kPieceBytes > end) return;

  uint64_t rows = 0;
  uint64_t bytes = 0;
  const size_t count = source.name.is_stream() ? 0 : std::min(kPieceCount, affordable / kPieceBytes);
  std::vector<ByteRange> ranges;
  for (size_t i = 1; i <= count; ++i)
    ranges.push_back({rest + (end - kPieceBytes - rest) * i / count - 1, 1 + kPieceBytes + kFirstOverlap});
  const std::unique_ptr<Fetch> fetch = file.fetch(ranges);
  for (const ByteRange& range : ranges) {
    const uint64_t begin = range.offset + 1;
    std::unique_ptr<Chunk> piece = source.chunk_of_all_fields(file, memory);
    piece->read(begin, begin + kPieceBytes);
    const uint64_t start = piece->likely_start();
    piece->index_from(start);
    piece->list_rows();
    // A malformed record suggests that the piece began within quotes, so none of it is trusted.
    if (!piece->faults().empty() || piece->rows().empty()) continue;
    rows += piece->rows().size();
    bytes += piece->next_start() - start;
    pieces_.push_back(std::move(piece));
  }
  if (rows == 0) {
    rows = head.rows().size();
    bytes = std::max<uint64_t>(rest - layout.data_start, 1);
  }
  estimated_rows_ += static_cast<double>(end - rest) * static_cast<double>(rows) / static_cast<double>(bytes);
}

Batch Sample::to_batch(std::span<const ColumnFormat> formats) const {
  std::vector<Batch> parts;
  for (const std::unique_ptr<Chunk>& piece : pieces_) {
    const Selection& rows = piece->rows();
    Selection chosen(std::min(rows.size(), kBatchRows / pieces_.size()));
    for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = rows[i * rows.size() / chosen.size()];
    Batch& part = parts.emplace_back(Batch{.size = chosen.size()});
    for (const ColumnFormat& format : formats) {
      Selection ignored;
      part.columns.push_back(convert_column(*piece, chosen, format, &ignored));
    }
  }
  return Batch::concatenate(parts).compacted();
}

}  // namespace tenon::connectors::text
