// Encodes one column of a row group.
#pragma once

#include "formats/parquet/metadata.h"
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
  explicit ChunkWriter(Compression compression) { chunk_.compression = compression; }

  void add(const Vector& values, const Levels& levels);
  [[nodiscard]] size_t held_bytes() const {
    return pages_.size() + values_.size() + definitions_.size() + repetitions_.size();
  }
  // The chunk's pages, and what the footer says of them if they are written at `offset`.
  [[nodiscard]] std::pair<std::string, ColumnChunk> finish(uint64_t offset);

 private:
  void widen_bounds(const Vector& values);
  void end_page();

  ColumnChunk chunk_{.nulls = 0};
  std::string pages_;
  // A byte for each entry of the open page.
  std::string definitions_;
  std::string repetitions_;
  char value_definition_ = 1;
  std::string values_;
  bool is_boolean_ = false;
  std::optional<Value> least_;
  std::optional<Value> greatest_;
};

}  // namespace tenon::connectors::parquet
