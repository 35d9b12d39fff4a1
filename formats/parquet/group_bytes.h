// Which bytes of a remote file a scan needs, so that they can be fetched before they are read.
#pragma once

#include <map>

#include "formats/parquet/scan.h"
#include "formats/parquet/skipping.h"

namespace tenon::connectors::parquet {

// The page indexes and Bloom filters that the request's filters will look at.
[[nodiscard]] std::vector<ByteRange> index_ranges(const Contents& contents, std::span<const RowGroup* const> groups,
                                                  const ScanRequest& request);

// The pages of some columns of a row group. If they are too many to hold, a few slices of them are fetched at a time.
class GroupBytes {
 public:
  GroupBytes(const File& file, const Contents& contents, const RowGroup& group, std::span<const size_t> columns,
             std::span<const RowRange> wanted);

  // Fetches what the rows from this one on need next, and lets go of what earlier ones did.
  void move_to(uint64_t row);
  [[nodiscard]] bool has_arrived(const Fetch::Sleep& sleep);
  [[nodiscard]] size_t bytes() const;
  // Of a column that is fetched only in part. Else none.
  [[nodiscard]] std::span<const IndexedPage> places(size_t column) const;

 private:
  struct Stretch {
    ByteRange bytes;
    RowRange rows;  // that lie in them
  };

  void add_pages(const ColumnChunk& chunk, std::span<const IndexedPage> pages, std::span<const RowRange> wanted);
  [[nodiscard]] std::vector<ByteRange> ranges_of(uint64_t slice) const;

  const File& file_;
  uint64_t rows_;
  std::vector<Stretch> stretches_;
  std::map<size_t, std::vector<IndexedPage>> places_;
  uint64_t slice_rows_ = 1;
  std::map<uint64_t, std::unique_ptr<Fetch>> slices_;
};

}  // namespace tenon::connectors::parquet
