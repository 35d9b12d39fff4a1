#pragma once

#include <mutex>

#include "cache/stored_batch.h"
#include "source/table.h"

namespace tenon::connectors {

// Each has up to kBatchRows rows.
using Chunks = std::vector<cache::StoredBatch>;

// Rows that Tenon holds itself, in memory or in cache files: a part of a table, or a system view.
class MemoryTable final : public Table {
 public:
  MemoryTable(TableFacts facts, Chunks chunks);
  static std::shared_ptr<const Table> from_rows(std::vector<Column> columns, std::span<const std::vector<Value>> rows);

  [[nodiscard]] const TableFacts& describe() const override { return facts_; }
  [[nodiscard]] const Chunks& chunks() const { return chunks_; }
  // Rows count from 0.
  [[nodiscard]] size_t chunk_of(uint64_t row) const {
    return std::ranges::upper_bound(first_rows_, row) - first_rows_.begin() - 1;
  }
  [[nodiscard]] uint64_t first_row_of(size_t chunk) const { return first_rows_[chunk]; }
  [[nodiscard]] Vector sample(size_t column) const override;
  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override;

 private:
  class ChunkScan;

  TableFacts facts_;
  Chunks chunks_;
  std::vector<uint64_t> first_rows_;  // of each chunk
  mutable std::mutex sample_mutex_;
  mutable std::optional<Batch> sample_;
};

}  // namespace tenon::connectors
