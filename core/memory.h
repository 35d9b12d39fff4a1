// The process's one memory budget, and the accounts through which operators and scans draw on it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

namespace tenon {

inline constexpr size_t kKilobyte = 1024;
inline constexpr size_t kMegabyte = kKilobyte * kKilobyte;

class MemoryBudget {
 public:
  // Also tunes malloc to reuse the buffers of batches rather than return them to the system each time.
  static void set_limit(size_t bytes);
  [[nodiscard]] static size_t limit();
  // The part of the limit that caches which can spill may fill. The rest is left for what cannot.
  [[nodiscard]] static size_t cache_limit();
  [[nodiscard]] static size_t used();
  // Returns idle memory to the system.
  static void trim();
};

// What one operator or scan holds. Thread-safe. Make it with std::make_shared: what it lends keeps it alive.
class MemoryAccount : public std::enable_shared_from_this<MemoryAccount> {
 public:
  // `owner` completes "… needs more than memory_limit": "the Sorter".
  explicit MemoryAccount(std::string owner) : owner_(std::move(owner)) {}

  [[nodiscard]] size_t used() const { return used_; }
  [[nodiscard]] size_t peak() const { return peak_; }

 private:
  friend class Reservation;
  void take(size_t bytes);
  void give_back(size_t bytes);

  std::string owner_;
  std::atomic<size_t> used_ = 0;
  std::atomic<size_t> peak_ = 0;
};

// Bytes counted against the budget for memory that is allocated elsewhere.
class Reservation {
 public:
  Reservation() = default;
  explicit Reservation(MemoryAccount& account, size_t bytes = 0);
  Reservation(Reservation&& other) noexcept;
  Reservation& operator=(Reservation&& other) noexcept;
  ~Reservation();

  // Throws 53200 past the limit.
  void resize(size_t bytes);
  [[nodiscard]] size_t size() const { return size_; }

 private:
  std::shared_ptr<MemoryAccount> account_;
  size_t size_ = 0;
};

// Uninitialised memory counted against the budget. Pages come from a pool and large blocks straight from the
// system, both on huge pages. Throws 53200 past the limit.
class Block {
 public:
  static constexpr size_t kPageSize = 64 * kKilobyte;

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
  void* data_ = nullptr;
};

}  // namespace tenon
