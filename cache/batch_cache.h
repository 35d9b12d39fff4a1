#pragma once

#include <deque>
#include <mutex>

#include "cache/cache_room.h"
#include "core/vector.h"

namespace tenon::cache {

// Numbered batches. Those that do not fit go to cache files, and are read again each time they are asked for.
// Thread-safe.
class BatchCache {
 public:
  explicit BatchCache(CacheRoom room) : room_(std::move(room)), reservation_(*room_.memory) {}

  // `batch` is compacted. Returns its number.
  size_t append(Batch batch);
  [[nodiscard]] Batch get(size_t number) const;
  [[nodiscard]] size_t end() const;
  // Forgets the oldest batch.
  void pop_front();

 private:
  struct Entry {
    Batch batch;  // a spilled one keeps its size, and columns of no rows for their types
    size_t resident_bytes = 0;
    std::shared_ptr<CacheFiles> files;
    Extent extent;
  };

  CacheRoom room_;
  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
  size_t first_ = 0;
  Reservation reservation_;
  std::weak_ptr<CacheFiles> files_;
};

}  // namespace tenon::cache
