// Encodes one column of a row group.
#pragma once

#include "formats/parquet/metadata.h"
#include "formats/parquet/text_dictionary.h"
#include "vector/vector.h"

namespace tenon::connectors::parquet {

// How a leaf is stored. A type that Parquet lacks is text, as is an interval, whose sign and microseconds it would
// lose.
[[nodiscard]] SchemaElement element_for(const Column& column);

// Where some values lie in their column. There is one value, which may be NULL, for each entry of the most definition.
struct Levels {
  struct Entry {
    uint8_t repetition = 0;
    uint8_t definition = 0;
  };
  std::vector<Entry> entries;
  uint8_t most_definition = 0;
  uint8_t most_repetition = 0;
};

class ChunkWriter {
 public:
  // With an index, its pages are also smaller, so that a few rows can be fetched without much else.
  ChunkWriter(Compression compression, bool has_index)
      : chunk_{.compression = compression, .numbered_pages = 0, .nulls = 0}, has_index_(has_index) {}

  // Of a column that is not nested.
  void add(const Vector& values);
  void add(const Vector& values, const Levels& levels);
  [[nodiscard]] size_t held_bytes() const {
    return pages_.size() + values_.size() + definitions_.size() + repetitions_.size() + dictionary_.held_bytes() +
           numbers_.size() * sizeof(uint32_t);
  }
  // Offsets count from the start of its bytes.
  struct Finished {
    std::string bytes;
    ColumnChunk chunk;
    std::vector<IndexedPage> pages;  // none without an index
    bool has_useful_bounds = false;  // each page has its own, and they tell the pages apart
  };
  [[nodiscard]] Finished finish();

 private:
  void widen_bounds(const Vector& values);
  void add_plain(const Vector& values);
  void end_page();
  [[nodiscard]] std::string page_of(PageHeader header, const std::string& plain);

  [[nodiscard]] bool bound_pages();

  ColumnChunk chunk_;
  bool has_index_;
  std::string pages_;
  // A byte for each entry of the open page.
  std::string definitions_;
  std::string repetitions_;
  char value_definition_ = 1;
  std::string values_;
  // Texts are numbered for as long as that pays. The later pages are plain.
  TextDictionary dictionary_;
  std::vector<uint32_t> numbers_;
  bool is_numbering_ = true;
  Type type_;
  using Bounds = std::optional<std::pair<Value, Value>>;
  Bounds bounds_;
  Bounds open_page_bounds_;  // of its plain values
  std::vector<IndexedPage> index_;
  std::vector<Bounds> page_bounds_;
};

}  // namespace tenon::connectors::parquet
