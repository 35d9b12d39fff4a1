// What a Joiner's master holds in one key or bound, for a scan in its detail to skip rows by.
#pragma once

#include <mutex>

#include "plan/node.h"

namespace tenon::exec {

class MasterKeys {
 public:
  // `position` is the key's in the master's batches.
  MasterKeys(const plan::KeyFilter& filter, size_t position)
      : filter_(filter),
        position_(position),
        is_listed_(filter.test == plan::KeyFilter::Test::kAmong && filter.detail->is_column()) {}

  // Thread-safe.
  void add(const Batch& batch);
  // Once the master has ended: filters on that column of the table which every matching row passes. They are a list
  // while the keys are few, and else a range. Nothing if no row can match.
  [[nodiscard]] std::optional<std::vector<connectors::Filter>> filters(const connectors::Table& table,
                                                                       size_t column) const;

 private:
  const plan::KeyFilter& filter_;
  size_t position_;
  std::mutex mutex_;
  std::optional<std::pair<Value, Value>> bounds_;
  bool is_open_ = false;  // some row has no bound
  bool is_listed_;
  size_t rows_ = 0;
  std::vector<Vector> listed_;  // without NULL, and in part without repeats
  size_t listed_rows_ = 0;
  size_t listed_bytes_ = 0;
};

}  // namespace tenon::exec
