#pragma once

#include <mutex>

#include "cache/cache_room.h"
#include "cache/stored_batch.h"
#include "core/settings.h"

namespace tenon::cache {

// Where rows stay that no operator holds, such as a temporary table's: in memory while there is room, and then in cache
// files. They last while queries come and go, so all shelves together take only a part of the memory. Thread-safe.
class Shelf {
 public:
  // `kind` names its files, and `owner` completes "… needs more memory".
  Shelf(std::string kind, std::string owner);

  // Call before the first batch, and whenever the settings may have changed.
  void use_settings(const Settings& settings, const std::filesystem::path& working_directory);
  [[nodiscard]] StoredBatch store(const Batch& rows);

 private:
  std::string kind_;
  std::mutex mutex_;
  CacheRoom room_;
  std::optional<BlockWriter> writer_;
};

// Gathers batches of any size into chunks that are nearly full.
class ChunkMaker {
 public:
  explicit ChunkMaker(std::shared_ptr<Shelf> shelf) : shelf_(std::move(shelf)) {}

  void add(const Batch& rows);
  [[nodiscard]] std::vector<StoredBatch> finish();

 private:
  void end_chunk();

  std::shared_ptr<Shelf> shelf_;
  std::vector<StoredBatch> chunks_;
  std::vector<Batch> open_;
  size_t open_rows_ = 0;
  size_t open_bytes_ = 0;
};

}  // namespace tenon::cache
