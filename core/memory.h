// What operators and scans see of memory: the limit, and the accounts in which each keeps track of what it holds.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "core/resident_memory.h"

namespace tenon {

class MemoryBudget {
 public:
  // Also tunes malloc to reuse the buffers of batches rather than return them to the system each time.
  static void set_limit(size_t bytes);
  [[nodiscard]] static size_t limit() { return MemoryPool::process().limit(); }
  [[nodiscard]] static size_t used() { return MemoryPool::process().used(); }
  // These two are those of the calling thread's pool.
  [[nodiscard]] static size_t cache_limit();
  [[nodiscard]] static int64_t free_for_caches();
  // How much text a batch should have at most where it is computed or copied, unless it has only one row.
  [[nodiscard]] static size_t batch_bytes();
};

// What one operator or scan holds, by which it decides when to spill. Thread-safe.
// Make it with std::make_shared: what it lends keeps it alive.
class MemoryAccount : public std::enable_shared_from_this<MemoryAccount> {
 public:
  // `owner` completes "… needs more memory": "the Sorter". What it holds is also added to `total`, which outlives it.
  explicit MemoryAccount(std::string owner, std::atomic<size_t>* total = nullptr)
      : owner_(std::move(owner)), total_(total) {}

  [[nodiscard]] const std::string& owner() const { return owner_; }
  [[nodiscard]] size_t used() const { return used_; }
  [[nodiscard]] size_t peak() const { return peak_; }

 private:
  friend class Reservation;

  std::string owner_;
  std::atomic<size_t>* total_;
  std::atomic<size_t> used_ = 0;
  std::atomic<size_t> peak_ = 0;
};

// Bytes that an account holds in ordinary containers. The pool has counted them as they were allocated.
class Reservation {
 public:
  Reservation() = default;
  explicit Reservation(MemoryAccount& account, size_t bytes = 0);
  Reservation(Reservation&& other) noexcept;
  Reservation& operator=(Reservation&& other) noexcept;
  ~Reservation() { resize(0); }

  void resize(size_t bytes) noexcept;
  [[nodiscard]] size_t size() const { return size_; }

 private:
  std::shared_ptr<MemoryAccount> account_;
  size_t size_ = 0;
};

// Uninitialised memory of an account. Pages and large blocks lie on huge pages. Throws an Interruption past the limit.
class Block {
 public:
  static constexpr size_t kPageSize = ResidentMemory::kPageSize;

  Block() = default;
  Block(MemoryAccount& account, size_t bytes);
  static Block zeroed(MemoryAccount& account, size_t bytes);
  Block(Block&& other) noexcept;
  Block& operator=(Block&& other) noexcept;
  ~Block();

  [[nodiscard]] size_t size() const { return reservation_.size(); }
  template <typename T = char>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(data_);
  }

 private:
  Reservation reservation_;
  MemoryPool* pool_ = nullptr;
  void* data_ = nullptr;
};

}  // namespace tenon
