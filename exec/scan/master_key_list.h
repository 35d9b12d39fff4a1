// All the keys of a Joiner's master, for a source that takes more than a filter lists, or several keys together.
#pragma once

#include <mutex>

#include "source/table.h"

namespace tenon::exec {

class MasterKeyList {
 public:
  // `positions` are the keys' in the master's batches.
  explicit MasterKeyList(std::vector<size_t> positions) : positions_(std::move(positions)) {}

  // Thread-safe.
  void add(const Batch& batch);
  // Once the master has ended: the list for those columns of the table, each with the number of its key among
  // `positions`. Nothing where a filter serves as well, or where the keys are too many to spare the source any work.
  [[nodiscard]] std::optional<connectors::KeyList> list(const connectors::Table& table, std::vector<size_t> columns,
                                                        std::span<const size_t> keys) const;

 private:
  std::vector<size_t> positions_;
  std::mutex mutex_;
  std::vector<Batch> parts_;
  size_t bytes_ = 0;
};

}  // namespace tenon::exec
