#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "vector/vector.h"

namespace tenon::connectors {

// A table's sample, of which each column is taken when it is first asked for. Thread-safe.
class LazySample {
 public:
  template <typename Take>
  [[nodiscard]] Vector get(size_t column, Take take) const {
    const std::scoped_lock lock(mutex_);
    auto found = columns_.find(column);
    if (found == columns_.end()) {
      found = columns_.emplace(column, take()).first;
      bytes_ += found->second.size() == 0 ? 0 : found->second.byte_size();
    }
    return found->second;
  }
  [[nodiscard]] bool has(size_t column) const {
    const std::scoped_lock lock(mutex_);
    return columns_.contains(column);
  }
  [[nodiscard]] size_t byte_size() const { return bytes_; }

 private:
  mutable std::mutex mutex_;
  mutable std::map<size_t, Vector> columns_;
  mutable std::atomic<size_t> bytes_ = 0;
};

}  // namespace tenon::connectors
