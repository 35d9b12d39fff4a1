#pragma once

#include "cache/spilled_block.h"
#include "vector/vector.h"

namespace tenon::cache {

// A batch in memory or in cache files. It never changes, and copies share its rows.
class StoredBatch {
 public:
  // What it takes to keep `batch` in memory.
  [[nodiscard]] static size_t bytes_for(const Batch& batch);

  // `batch` is compacted.
  StoredBatch(Batch batch, MemoryAccount& memory);
  StoredBatch(const Batch& batch, BlockWriter& writer);

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool is_resident() const { return resident_ != nullptr; }
  // A spilled one is read again each time.
  [[nodiscard]] Batch load() const;

 private:
  struct Resident {
    Batch batch;
    Reservation reservation;
  };

  size_t size_;
  std::shared_ptr<const Resident> resident_;
  SpilledBlock block_;
  std::vector<Type> types_;  // of a spilled one
};

}  // namespace tenon::cache
