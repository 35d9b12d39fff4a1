// A small summary of some keys of a Joiner's master. A scan drops rows by it, before it converts their
// other columns. It is a bitmap where the keys are integers that lie close together, and else a Bloom filter.
#pragma once

#include <atomic>
#include <mutex>

#include "core/memory.h"
#include "vector/vector.h"

namespace tenon::exec {

class KeySieve {
 public:
  // One worker's answers for the entries of the dictionary that it met last.
  struct Memo {
    std::weak_ptr<const std::vector<Vector>> entries;
    size_t rows_tested = 0;
    std::vector<uint8_t> is_found;
  };

  // `positions` are the keys' in the master's batches.
  explicit KeySieve(std::vector<size_t> positions) : positions_(std::move(positions)) {}

  // Both are thread-safe.
  void add(const Batch& batch);
  void end_writer(size_t writer_count);

  // False until the master has ended, and for ever if its keys were too many to hold.
  [[nodiscard]] bool is_ready() const { return is_ready_.load(std::memory_order_acquire); }
  // The rows that may have a match. `keys` are stored as the master's are, or both are integers.
  [[nodiscard]] Selection pass(std::span<const Vector> keys, Memo& memo) const;

 private:
  void fill();
  void find(std::span<const Vector> keys, uint8_t* found) const;
  [[nodiscard]] bool knows_entries(const Vector& keys, Memo& memo) const;

  std::vector<size_t> positions_;
  std::shared_ptr<MemoryAccount> account_ = std::make_shared<MemoryAccount>("a join's filter");
  std::mutex mutex_;
  std::vector<std::vector<int64_t>> codes_;
  Reservation codes_memory_{*account_};
  bool is_given_up_ = false;
  size_t ended_writers_ = 0;

  Block words_;
  bool is_bitmap_ = false;
  uint64_t least_ = 0;  // of a bitmap
  uint64_t size_ = 0;   // a bitmap's bits, or a Bloom filter's words
  std::atomic<bool> is_ready_ = false;
};

}  // namespace tenon::exec
