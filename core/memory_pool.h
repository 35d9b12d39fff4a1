// The tree of pools that all memory is counted in: the process, its users, and their statements.
//
// A thread allocates from its current pool (see PoolScope), and memory goes back to the pool that it came from, whoever
// frees it. So what a statement leaves behind, such as a temporary view, goes on counting for its user.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <string_view>

#include "core/error.h"

namespace tenon {

inline constexpr size_t kKilobyte = 1024;
inline constexpr size_t kMegabyte = kKilobyte * kKilobyte;

// Thread-safe.
class MemoryPool {
 public:
  enum class Level : uint8_t { kProcess, kUser, kStatement };

  static constexpr size_t kNoLimit = std::numeric_limits<int64_t>::max() / 4;
  // Resident memory may pass the limit by 32 MB. Code and stacks take their part, and this much lets a query run under
  // a limit that is smaller than its scans' buffers.
  static constexpr size_t kAllowance = 10 * kMegabyte;
  // A statement that needs no more than this runs even when others have filled the memory, so that it can cancel them.
  static constexpr size_t kLargestOverdraft = 256 * kKilobyte;

  [[nodiscard]] static MemoryPool& process() { return process_; }
  // Without a parent it is a child of the process. It outlives the pointer for as long as any of its memory does.
  [[nodiscard]] static std::shared_ptr<MemoryPool> make(Level level, std::shared_ptr<MemoryPool> parent, size_t limit);

  [[nodiscard]] size_t used() const { return std::max<int64_t>(used_ - kOpen, 0); }
  [[nodiscard]] size_t limit() const { return limit_; }
  void set_limit(size_t bytes) { limit_ = bytes; }
  // Takes so much off the allowance, for memory that is resident though no pool counts it.
  void withhold(size_t bytes) { withheld_ = bytes; }

  // Memory that is kept only in case it is useful. Caches count it as free, and it is given up as they take its place.
  struct Spare {
    std::atomic<size_t> bytes = 0;
    std::atomic<void (*)(size_t wanted)> give_up = nullptr;
  };
  [[nodiscard]] static Spare& spare() { return spare_; }

  // The part of the tightest limit, of this pool and those above it, that caches which can spill may fill.
  [[nodiscard]] size_t cache_limit() const;
  // What caches may still take. It is negative once they should spill.
  [[nodiscard]] int64_t free_for_caches() const;
  // This pool or one above it, if that holds more than it may.
  [[nodiscard]] const MemoryPool* overdrawn() const;
  // The same, but only once this pool's overdraft, which is its growth since that was first found, is too large. It
  // then starts again, so that the failure can be reported. `growth` has just been added, and is part of it.
  [[nodiscard]] const MemoryPool* call_in_overdraft(int64_t growth);
  // SQLSTATE 53200, for an overdrawn pool. `owner` completes "… needs more memory".
  [[nodiscard]] Error refusal(std::string_view owner, size_t asked_bytes) const;

  // Counts bytes here and in the pools above. Giving back the last of a closed pool deletes it.
  void add(int64_t bytes) noexcept;

 private:
  // What an open pool adds to its count, so that the count reaches zero only when it is both closed and empty.
  static constexpr int64_t kOpen = int64_t{1} << 62;
  static constexpr int64_t kNoOverdraft = std::numeric_limits<int64_t>::max();

  constexpr MemoryPool(Level level, MemoryPool* parent, size_t limit) : level_(level), parent_(parent), limit_(limit) {}
  void add_here(int64_t bytes) noexcept;

  static MemoryPool process_;  // NOLINT(readability-identifier-naming)

  static Spare spare_;  // NOLINT(readability-identifier-naming)

  Level level_;
  MemoryPool* parent_;
  std::atomic<size_t> limit_;
  std::atomic<size_t> withheld_ = 0;
  std::atomic<int64_t> used_ = kOpen;
  std::atomic<int64_t> overdraft_start_ = kNoOverdraft;  // the least that was used while memory has been full
};

}  // namespace tenon
