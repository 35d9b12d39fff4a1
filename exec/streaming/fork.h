// One stream of rows for several readers, as a self-join needs.
#pragma once

#include "cache/batch_cache.h"
#include "exec/pipeline/channel.h"

namespace tenon::exec {

// Caches the rows that one branch has read and another has not. They can spill, so no branch ever waits for another.
class Fork : public std::enable_shared_from_this<Fork> {
 public:
  Fork(ChannelReader input, cache::CacheRoom room) : input_(std::move(input)), batches_(std::move(room)) {}

  // Add them all before any is read. `columns` are the positions to give.
  [[nodiscard]] std::unique_ptr<Source> add_branch(std::vector<size_t> columns);

 private:
  class Branch;

  Pull pull(size_t branch, Task& task, Batch& output);
  [[nodiscard]] bool is_far_ahead(size_t branch);

  std::mutex mutex_;
  ChannelReader input_;
  cache::BatchCache batches_;
  size_t first_ = 0;
  std::vector<size_t> next_;  // for each branch, the number of its next batch
};

}  // namespace tenon::exec
