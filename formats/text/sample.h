#pragma once

#include "formats/text/column_format.h"
#include "formats/text/record_file.h"

namespace tenon::connectors::text {

// The rows of a small file, or of the head of a large one and of pieces spread through it. A stream has only a head.
class Sample {
 public:
  // Both outlive it, and the layout does not change.
  Sample(const RecordFile& source, const File& file, MemoryAccount& memory);

  // Each has listed its rows.
  [[nodiscard]] const std::vector<std::unique_ptr<Chunk>>& pieces() const { return pieces_; }
  [[nodiscard]] bool is_whole_file() const { return is_whole_file_; }
  [[nodiscard]] double estimated_rows() const { return estimated_rows_; }
  // Up to kBatchRows of the rows, evenly from all pieces.
  [[nodiscard]] Batch to_batch(std::span<const ColumnFormat> formats) const;

 private:
  std::vector<std::unique_ptr<Chunk>> pieces_;
  bool is_whole_file_ = false;
  double estimated_rows_ = 0;
};

}  // namespace tenon::connectors::text
