#include "cache/batch_cache.h"

namespace tenon::cache {

size_t BatchCache::append(Batch batch) {
  const size_t bytes = StoredBatch::bytes_for(batch);
  const std::scoped_lock lock(mutex_);
  const size_t wanted = room_.memory->used() + bytes;
  room_.spill->raise_sizes({.data_bytes = wanted + spilled_bytes_});
  if (room_.may_keep(0, wanted)) {
    entries_.push_back({StoredBatch(std::move(batch), *room_.memory), 0});
  } else {
    entries_.push_back({StoredBatch(batch, writer_), bytes});
    spilled_bytes_ += bytes;
  }
  return first_ + entries_.size() - 1;
}

Batch BatchCache::get(size_t number) const {
  std::unique_lock lock(mutex_);
  const StoredBatch stored = entries_[number - first_].batch;
  lock.unlock();
  return stored.load();
}

size_t BatchCache::end() const {
  const std::scoped_lock lock(mutex_);
  return first_ + entries_.size();
}

void BatchCache::pop_front() {
  const std::scoped_lock lock(mutex_);
  spilled_bytes_ -= entries_.front().spilled_bytes;
  entries_.pop_front();
  ++first_;
}

}  // namespace tenon::cache
