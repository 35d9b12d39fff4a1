#pragma once

#include <deque>
#include <mutex>

#include "cache/cache_room.h"
#include "cache/stored_batch.h"

namespace tenon::cache {

// Numbered batches. Those that do not fit go to cache files, and are read again each time they are asked for.
// All that the operator holds counts against the room, so several of these can share one. Thread-safe.
class BatchCache {
 public:
  explicit BatchCache(CacheRoom room) : room_(std::move(room)), writer_(room_.spill) {}

  // `batch` is compacted. Returns its number.
  size_t append(Batch batch);
  [[nodiscard]] Batch get(size_t number) const;
  [[nodiscard]] size_t end() const;
  // Forgets the oldest batch.
  void pop_front();

 private:
  struct Entry {
    StoredBatch batch;
    size_t spilled_bytes;  // what it would take in memory
  };

  CacheRoom room_;
  mutable std::mutex mutex_;
  BlockWriter writer_;
  std::deque<Entry> entries_;
  size_t first_ = 0;
  size_t spilled_bytes_ = 0;
};

}  // namespace tenon::cache
