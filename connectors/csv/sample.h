#pragma once

#include <deque>

#include "connectors/csv/layout.h"
#include "connectors/csv/spelling.h"
#include "vector/vector.h"

namespace tenon::connectors::csv {

// The well-formed records of a small file, or of the head of a large one and of pieces spread through it.
class Sample {
 public:
  struct Piece {
    Chunk chunk;
    Selection records;  // their first fields
  };

  // `odd_records` are the offsets of further ones.
  Sample(const File& file, const Layout& layout, std::span<const uint64_t> odd_records, MemoryAccount& memory);

  [[nodiscard]] const std::deque<Piece>& pieces() const { return pieces_; }
  [[nodiscard]] bool is_whole_file() const { return is_whole_file_; }
  [[nodiscard]] double estimated_rows() const { return estimated_rows_; }
  // Up to kBatchRows of the records, evenly from all pieces.
  [[nodiscard]] Batch to_batch(std::span<const ColumnFormat> formats) const;

 private:
  std::deque<Piece> pieces_;
  bool is_whole_file_;
  double estimated_rows_ = 0;
};

// Appends the records that are neither blank nor malformed. False if one is malformed.
bool collect_records(const Chunk& chunk, uint32_t width, Selection& records);

}  // namespace tenon::connectors::csv
