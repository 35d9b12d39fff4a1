// The pages of one column chunk, read and unpacked one at a time.
#pragma once

#include "formats/parquet/metadata.h"
#include "io/buffer_pool.h"

namespace tenon::connectors::parquet {

class Pages {
 public:
  Pages(const File& file, const ColumnChunk& chunk, BufferPool& buffers)
      : file_(file), compression_(chunk.compression), next_offset_(chunk.offset), buffers_(buffers) {}

  // With the places of a flat column's pages, those can be passed over without reading even their headers.
  // It goes on at the first of them, past any dictionary.
  void set_places(std::span<const IndexedPage> places) {
    places_ = places;
    next_offset_ = places[0].offset;
  }
  // Passes over the next page if it is known to have at most that many rows, and says how many. Else 0.
  [[nodiscard]] uint64_t pass_over(uint64_t most_rows);

  const PageHeader& next_header();
  // That page's bytes, with kPagePadding after them. They live as long as `owner`.
  struct Content {
    std::string_view bytes;
    std::shared_ptr<const void> owner;
  };
  [[nodiscard]] Content read_content();

 private:
  [[nodiscard]] Content stream_snappy();
  void unpack(std::string_view packed, std::span<char> into) const;
  [[nodiscard]] std::shared_ptr<Block> take_buffer(size_t bytes);

  const File& file_;
  Compression compression_;
  uint64_t next_offset_;
  BufferPool& buffers_;
  PageHeader header_;
  std::span<const IndexedPage> places_;  // from the next page on
};

}  // namespace tenon::connectors::parquet
