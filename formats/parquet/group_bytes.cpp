#include "formats/parquet/group_bytes.h"

#include <cmath>

namespace tenon::connectors::parquet {
namespace {

// A page's header is read with some of what follows it.
constexpr uint64_t kHeaderSlack = 256;
constexpr uint64_t kSlicesAtHand = 3;

}  // namespace

std::vector<ByteRange> index_ranges(const Contents& contents, std::span<const RowGroup* const> groups,
                                    const ScanRequest& request) {
  // The footer need not tell a Bloom filter's length.
  constexpr uint64_t kUsualBloomBytes = 64 * kKilobyte;
  std::vector<ByteRange> ranges;
  for (const RowGroup* group : groups) {
    const auto chunk_of = [&](size_t column) -> const ColumnChunk& {
      return group->chunks[contents.fields[column].first_leaf];
    };
    const auto add = [&](Extent extent) {
      if (extent.bytes > 0) ranges.push_back({extent.offset, extent.bytes});
    };
    bool has_bounds = false;
    for (const Filter& filter : request.filters) {
      const ColumnChunk& chunk = chunk_of(filter.column);
      if (chunk.bloom_offset != 0 && asks_bloom_filter(filter))
        ranges.push_back({chunk.bloom_offset, kUsualBloomBytes});
      if (chunk.page_bounds.bytes == 0) continue;
      has_bounds = true;
      add(chunk.page_bounds);
      add(chunk.page_places);
    }
    for (size_t i = 0; i < request.columns.size() && has_bounds; ++i) add(chunk_of(request.columns[i]).page_places);
  }
  return ranges;
}

GroupBytes::GroupBytes(const File& file, const Contents& contents, const RowGroup& group,
                       std::span<const size_t> columns, std::span<const RowRange> wanted)
    : file_(file), rows_(group.rows) {
  if (wanted.empty()) return;
  const bool wants_all = wanted[0].begin == 0 && wanted[0].end >= group.rows;
  for (const size_t column : columns) {
    const Field& field = contents.fields[column];
    if (const ColumnChunk& chunk = group.chunks[field.first_leaf];
        !wants_all && field.is_flat() && chunk.page_places.bytes > 0) {
      add_pages(chunk, places_[column] = read_page_places(file, chunk), wanted);
      continue;
    }
    for (const ColumnChunk& chunk :
         std::span(group.chunks).subspan(field.first_leaf, field.end_leaf - field.first_leaf))
      stretches_.push_back({{chunk.offset, std::min(chunk.packed_bytes, file.size())}, {0, group.rows}});
  }
  double bytes = 1;
  for (const Stretch& stretch : stretches_) bytes += static_cast<double>(stretch.bytes.bytes);
  const auto most_bytes = static_cast<double>(std::min(MemoryBudget::limit() / 32, 32 * kMegabyte));
  const double slices = bytes <= most_bytes ? 1 : std::ceil(kSlicesAtHand * bytes / most_bytes);
  slice_rows_ = std::max<uint64_t>(rows_ / static_cast<uint64_t>(slices), 1);
  move_to(0);
}

void GroupBytes::add_pages(const ColumnChunk& chunk, std::span<const IndexedPage> pages,
                           std::span<const RowRange> wanted) {
  // Writers give up a dictionary that has grown too large, and the later pages do without it.
  const uint64_t numbered = chunk.numbered_pages.value_or(pages.size());
  const bool needs_dictionary = numbered >= pages.size() || wanted[0].begin < pages[numbered].first_row;
  if (!pages.empty() && pages[0].offset > chunk.offset && needs_dictionary)
    stretches_.push_back({{chunk.offset, pages[0].offset - chunk.offset}, {wanted[0].begin, wanted[0].begin + 1}});
  for (size_t i = 0; i < pages.size(); ++i) {
    const RowRange rows{pages[i].first_row, i + 1 < pages.size() ? pages[i + 1].first_row : rows_};
    while (!wanted.empty() && wanted[0].end <= rows.begin) wanted = wanted.subspan(1);
    if (wanted.empty() || wanted[0].begin >= rows.end) continue;
    const uint64_t first = std::max(rows.begin, wanted[0].begin);
    stretches_.push_back({{pages[i].offset, pages[i].bytes}, {first, first + 1}});
  }
}

// A stretch's rows are taken to be spread evenly over its bytes. Where they are not, a read fetches what it lacks.
std::vector<ByteRange> GroupBytes::ranges_of(uint64_t slice) const {
  std::vector<ByteRange> ranges;
  for (const auto& [bytes, rows] : stretches_) {
    const auto offset_of = [&, &bytes = bytes, &rows = rows](uint64_t row) {
      return static_cast<uint64_t>(UInt128{bytes.bytes} * (std::clamp(row, rows.begin, rows.end) - rows.begin) /
                                   (rows.end - rows.begin));
    };
    const uint64_t begin = offset_of(slice * slice_rows_);
    const uint64_t end = offset_of((slice + 1) * slice_rows_);
    if (begin < end) ranges.push_back({bytes.offset + begin, end - begin + kHeaderSlack});
  }
  return ranges;
}

void GroupBytes::move_to(uint64_t row) {
  const uint64_t first = row / slice_rows_;
  for (uint64_t slice = first; slice < first + kSlicesAtHand && slice * slice_rows_ < rows_ && !stretches_.empty();
       ++slice) {
    if (!slices_.contains(slice)) slices_.emplace(slice, file_.fetch(ranges_of(slice)));
  }
  slices_.erase(slices_.begin(), slices_.lower_bound(first));
}

bool GroupBytes::has_arrived(const Fetch::Sleep& sleep) {
  return std::ranges::all_of(slices_, [&](const auto& slice) { return slice.second->has_arrived(sleep); });
}

size_t GroupBytes::bytes() const {
  size_t bytes = 0;
  for (const auto& [slice, fetch] : slices_) bytes += fetch->bytes();
  return bytes;
}

std::span<const IndexedPage> GroupBytes::places(size_t column) const {
  const auto found = places_.find(column);
  return found == places_.end() ? std::span<const IndexedPage>() : found->second;
}

}  // namespace tenon::connectors::parquet
