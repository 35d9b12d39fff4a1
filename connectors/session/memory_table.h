#pragma once

#include <mutex>

#include "cache/stored_batch.h"
#include "source/table.h"

namespace tenon::connectors {

// Each has up to kBatchRows rows.
using Chunks = std::vector<cache::StoredBatch>;

// Rows that Tenon holds itself, in memory or in cache files: a session table at one moment, or a system view.
class MemoryTable final : public Table {
 public:
  // With `row_ids` there is one more column: the chunk's number times kBatchRows, plus the row's.
  MemoryTable(TableFacts facts, Chunks chunks, bool row_ids = false);
  static std::shared_ptr<const Table> from_rows(std::vector<Column> columns, std::span<const std::vector<Value>> rows);

  [[nodiscard]] const TableFacts& describe() const override { return facts_; }
  [[nodiscard]] Vector sample(size_t column) const override;
  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override;

 private:
  class ChunkScan;
  // With the row ids last.
  [[nodiscard]] Batch load(size_t chunk) const;

  TableFacts facts_;
  Chunks chunks_;
  mutable std::mutex sample_mutex_;
  mutable std::optional<Batch> sample_;
};

}  // namespace tenon::connectors
