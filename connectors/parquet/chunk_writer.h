// Encodes one column of a row group.
#pragma once

#include "connectors/parquet/metadata.h"
#include "vector/vector.h"

namespace tenon::connectors::parquet {

// How a column is stored. An interval is not: Parquet's own would lose its sign and microseconds.
[[nodiscard]] SchemaElement element_for(const Column& column);

class ChunkWriter {
 public:
  explicit ChunkWriter(Compression compression) { chunk_.compression = compression; }

  void add(const Vector& values);
  [[nodiscard]] size_t held_bytes() const { return pages_.size() + values_.size() + present_.size(); }
  // The chunk's pages, and what the footer says of them if they are written at `offset`.
  [[nodiscard]] std::pair<std::string, ColumnChunk> finish(uint64_t offset);

 private:
  void widen_bounds(const Vector& values);
  void end_page();

  ColumnChunk chunk_{.nulls = 0};
  std::string pages_;
  std::string present_;  // a byte for each row of the open page
  std::string values_;
  bool is_boolean_ = false;
  std::optional<Value> least_;
  std::optional<Value> greatest_;
};

}  // namespace tenon::connectors::parquet
