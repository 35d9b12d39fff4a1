#pragma once

#include <mutex>

#include "connectors/table.h"

namespace tenon::connectors {

// Up to kBatchRows rows, counted against the memory budget.
struct Chunk {
  Chunk(const Batch& given, MemoryAccount& memory) : rows(given.compacted()), reservation(memory, rows.byte_size()) {}

  Batch rows;
  Reservation reservation;
};
using Chunks = std::vector<std::shared_ptr<const Chunk>>;

// Rows that are held in memory: a session table at one moment, or a system view.
class MemoryTable final : public Table {
 public:
  // With `row_ids` there is one more column: the chunk's number times kBatchRows, plus the row's.
  MemoryTable(TableFacts facts, Chunks chunks, bool row_ids = false);
  static std::shared_ptr<const Table> from_rows(std::vector<Column> columns, std::span<const std::vector<Value>> rows);

  [[nodiscard]] const TableFacts& describe() const override { return facts_; }
  [[nodiscard]] const Batch& sample() const override;
  [[nodiscard]] std::unique_ptr<Scan> scan(const ScanRequest& request, MemoryAccount& memory) const override;

 private:
  class ChunkScan;
  [[nodiscard]] Vector column(size_t chunk, size_t column) const;

  TableFacts facts_;
  Chunks chunks_;
  mutable std::once_flag sampled_;
  mutable Batch sample_;
};

}  // namespace tenon::connectors
