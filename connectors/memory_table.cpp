#include "connectors/memory_table.h"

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
  [[nodiscard]] bool has_morsel(uint64_t number) const override { return number < table_.chunks_.size(); }
  [[nodiscard]] std::unique_ptr<Reader> make_reader() override { return std::make_unique<ChunkReader>(*this); }

 private:
  class ChunkReader final : public Reader {
   public:
    explicit ChunkReader(ChunkScan& scan) : scan_(scan) {}

    std::optional<uint64_t> next_morsel() override {
      chunk_ = scan_.next_chunk_++;
      if (chunk_ >= scan_.table_.chunks_.size()) return std::nullopt;
      rows_ = {};
      unread_ = scan_.table_.chunks_[chunk_].size();
      return chunk_;
    }
    [[nodiscard]] uint64_t first_row() const override { return scan_.table_.first_rows_[chunk_]; }
    size_t next_rows() override { return std::exchange(unread_, 0); }
    Vector column(size_t position, std::optional<Rows> rows) override {
      if (rows_.size == 0) rows_ = scan_.table_.chunks_[chunk_].load();
      const Vector& values = rows_.columns[scan_.columns_[position]];
      return rows ? values.take(*rows) : values;
    }

   private:
    ChunkScan& scan_;
    size_t chunk_ = 0;
    Batch rows_;
    size_t unread_ = 0;
  };

  const MemoryTable& table_;
  std::vector<size_t> columns_;
  size_t max_readers_;
  std::atomic<size_t> next_chunk_ = 0;
};

MemoryTable::MemoryTable(TableFacts facts, Chunks chunks) : facts_(std::move(facts)), chunks_(std::move(chunks)) {
  uint64_t rows = 0;
  for (const auto& chunk : chunks_) first_rows_.push_back(std::exchange(rows, rows + chunk.size()));
  facts_.estimated_rows = static_cast<double>(rows);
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
    chunks.emplace_back(batch, *memory);
  }
  return std::make_shared<MemoryTable>(TableFacts{std::move(columns)}, std::move(chunks));
}

Vector MemoryTable::sample(size_t wanted) const {
  const std::scoped_lock lock(sample_mutex_);
  if (sample_) return sampled_column(*sample_, wanted);
  // Each chunk may have to be read from a file.
  constexpr size_t kMostChunks = 128;
  const size_t chunk_step = chunks_.size() / kMostChunks + 1;
  const size_t step = static_cast<size_t>(facts_.estimated_rows) / chunk_step / (kBatchRows + 1) + 1;
  std::vector<Batch> parts(1);
  for (const Column& column : facts_.columns) parts[0].columns.emplace_back(column.type, 0);
  for (size_t chunk = 0, next = 0, count = 0; chunk < chunks_.size(); chunk += chunk_step) {
    Selection rows;
    for (; next < chunks_[chunk].size() && count < kBatchRows; next += step, ++count) rows.push_back(next);
    next -= std::min(next, chunks_[chunk].size());
    if (!rows.empty())
      parts.push_back(step == 1 ? chunks_[chunk].load().take(rows) : chunks_[chunk].load().take(rows).compacted());
  }
  return sampled_column(sample_.emplace(Batch::concatenate(parts)), wanted);
}

std::unique_ptr<Scan> MemoryTable::scan(const ScanRequest& request, MemoryAccount& /*memory*/) const {
  return std::make_unique<ChunkScan>(*this, request);
}

}  // namespace tenon::connectors
