#pragma once

#include <mutex>
#include <vector>

#include "core/memory.h"

namespace tenon {

// A reader's buffers. Vectors point into one for as long as they like, and it comes back here when the last of them
// goes. Thread-safe. Make it with std::make_shared.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  BufferPool(MemoryAccount& memory, size_t most_idle_bytes) : memory_(memory), most_idle_bytes_(most_idle_bytes) {}

  [[nodiscard]] MemoryAccount& memory() const { return memory_; }
  // It may be somewhat larger.
  [[nodiscard]] std::shared_ptr<Block> take(size_t bytes);

 private:
  Block take_idle(size_t bytes);
  void give_back(Block block);

  MemoryAccount& memory_;
  size_t most_idle_bytes_;
  std::mutex mutex_;
  std::vector<Block> idle_;  // the oldest first
  size_t idle_bytes_ = 0;
};

}  // namespace tenon
