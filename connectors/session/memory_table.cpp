#include "connectors/session/memory_table.h"

#include <numeric>
#include <utility>

namespace tenon::connectors {

// A morsel is a chunk.
class MemoryTable::ChunkScan final : public Scan {
 public:
  ChunkScan(const MemoryTable& table, const ScanRequest& request)
      : table_(table), columns_(request.columns), max_readers_(request.max_readers) {}

  [[nodiscard]] size_t useful_readers() const override {
    return std::clamp<size_t>(table_.chunks_.size(), 1, max_readers_);
  }
  [[nodiscard]] std::unique_ptr<Reader> make_reader() override { return std::make_unique<ChunkReader>(*this); }

 private:
  class ChunkReader final : public Reader {
   public:
    explicit ChunkReader(ChunkScan& scan) : scan_(scan) {}

    std::optional<uint64_t> next_morsel() override {
      chunk_ = scan_.next_chunk_++;
      if (chunk_ >= scan_.table_.chunks_.size()) return std::nullopt;
      unread_ = scan_.table_.chunks_[chunk_]->rows.size;
      return chunk_;
    }
    size_t next_rows() override { return std::exchange(unread_, 0); }
    Vector column(size_t position, std::optional<Rows> rows) override {
      const Vector values = scan_.table_.column(chunk_, scan_.columns_[position]);
      return rows ? values.take(*rows) : values;
    }

   private:
    ChunkScan& scan_;
    size_t chunk_ = 0;
    size_t unread_ = 0;
  };

  const MemoryTable& table_;
  std::vector<size_t> columns_;
  size_t max_readers_;
  std::atomic<size_t> next_chunk_ = 0;
};

MemoryTable::MemoryTable(TableFacts facts, Chunks chunks, bool row_ids)
    : facts_(std::move(facts)), chunks_(std::move(chunks)) {
  for (const auto& chunk : chunks_) facts_.estimated_rows += static_cast<double>(chunk->rows.size);
  if (row_ids) facts_.columns.push_back({"row id", TypeId::kBigint});
}

std::shared_ptr<const Table> MemoryTable::from_rows(std::vector<Column> columns,
                                                    std::span<const std::vector<Value>> rows) {
  std::vector<Type> types;
  types.reserve(columns.size());
  for (const Column& column : columns) types.push_back(column.type);
  const auto memory = std::make_shared<MemoryAccount>("a system view");
  Chunks chunks;
  for (size_t done = 0; done < rows.size(); done += kBatchRows) {
    const Batch batch = Batch::from_rows(types, rows.subspan(done, std::min(kBatchRows, rows.size() - done)));
    chunks.push_back(std::make_shared<Chunk>(batch, *memory));
  }
  return std::make_shared<MemoryTable>(TableFacts{std::move(columns)}, std::move(chunks));
}

Vector MemoryTable::column(size_t chunk, size_t column) const {
  const Batch& rows = chunks_[chunk]->rows;
  if (column < rows.columns.size()) return rows.columns[column];
  Vector ids(TypeId::kBigint, rows.size);
  std::iota(ids.mutable_data<int64_t>(), ids.mutable_data<int64_t>() + rows.size, chunk * kBatchRows);
  return ids;
}

const Batch& MemoryTable::sample() const {
  std::call_once(sampled_, [this] {
    const size_t step = static_cast<size_t>(facts_.estimated_rows) / (kBatchRows + 1) + 1;
    std::vector<std::vector<Vector>> parts(facts_.columns.size());
    for (size_t chunk = 0, next = 0; chunk < chunks_.size(); next -= chunks_[chunk++]->rows.size) {
      Selection rows;
      for (; next < chunks_[chunk]->rows.size && sample_.size < kBatchRows; next += step, ++sample_.size)
        rows.push_back(next);
      for (size_t i = 0; i < parts.size() && !rows.empty(); ++i) parts[i].push_back(column(chunk, i).take(rows));
    }
    for (size_t i = 0; i < parts.size(); ++i)
      sample_.columns.push_back(Vector::concatenate(facts_.columns[i].type, parts[i]));
  });
  return sample_;
}

std::unique_ptr<Scan> MemoryTable::scan(const ScanRequest& request, MemoryAccount& /*memory*/) const {
  return std::make_unique<ChunkScan>(*this, request);
}

}  // namespace tenon::connectors
