// Decodes one column chunk straight into vectors.
#pragma once

#include "formats/parquet/bits.h"
#include "formats/parquet/decoders.h"
#include "formats/parquet/pages.h"

namespace tenon::connectors::parquet {

class LeafReader {
 public:
  LeafReader(const File& file, const Field& leaf, const ColumnChunk& chunk, BufferPool& buffers)
      : leaf_(leaf), pages_(file, chunk, buffers), unread_(chunk.values), dictionary_memory_(buffers.memory()) {}

  [[nodiscard]] const Field& leaf() const { return leaf_; }

  // See Pages::set_places. They outlive this.
  void set_places(std::span<const IndexedPage> places) {
    if (places.empty()) return;
    at_dictionary_.emplace(pages_);
    pages_.set_places(places);
  }

  // For a flat column: the next `count` rows, up to kBatchRows, or only the ascending `rows` among them.
  [[nodiscard]] Vector read(size_t count, std::optional<Rows> rows);
  // Whole pages are not even unpacked.
  void skip(uint64_t count);

  // For a nested one. An entry has a value where its definition level is the leaf's own.
  struct Entries {
    Selection repetition;
    Selection definition;
    Vector values;
  };
  // None at the chunk's end.
  [[nodiscard]] Entries read_entries();

 private:
  // Returns how many of `skipped` values it passed over.
  uint64_t start_page(uint64_t skipped = 0);
  void read_dictionary(Pages& pages, const PageHeader& header);
  void open_data(const PageHeader& header);
  [[nodiscard]] RleDecoder take_levels(std::string_view& bytes, const PageHeader& header, bool is_definition);
  [[nodiscard]] Vector read_in_page(size_t count, std::optional<Rows> rows);
  [[nodiscard]] Vector read_with_nulls(const PresentRows& present, size_t count);
  [[nodiscard]] bool has_indexes() const;
  [[nodiscard]] RleDecoder& indexes();
  [[nodiscard]] Vector entries_at(Vector::Indexes indexes, size_t size) const;
  // Decodes `count` values, and converts those at `picks`.
  [[nodiscard]] Vector read_values(size_t count, std::optional<Rows> picks);

  const Field& leaf_;
  Pages pages_;
  std::optional<Pages> at_dictionary_;  // which has been put off until a page needs it
  uint64_t unread_;                     // in later pages
  uint32_t left_in_page_ = 0;
  Pages::Content page_;
  RleDecoder repetitions_;
  RleDecoder definitions_;
  std::array<std::string, 2> repacked_levels_;
  Encoding encoding_ = Encoding::kPlain;
  // One of these two, once the page has given a value.
  Decoder decoder_;
  std::optional<RleDecoder> indexes_;
  Vector::Children dictionary_;
  Reservation dictionary_memory_;
};

}  // namespace tenon::connectors::parquet
