// Counts memory in the calling thread's pool, and refuses it past the limit.
//
// Threads share a pool's counter, so each reports its small requests in steps. Only a request that is reported can be
// refused, and check_interrupts() finds what has been granted past the limit in any other way.
#pragma once

#include <string_view>

#include "core/interrupts.h"
#include "core/memory_pool.h"

namespace tenon {
namespace internal {

inline constexpr int64_t kMostUnreportedBytes = 128 * kKilobyte;

MemoryPool& report_growth(size_t bytes);
void report_release(MemoryPool& pool, size_t bytes) noexcept;

}  // namespace internal

// Returns the pool to give the bytes back to. Throws an Interruption.
[[nodiscard]] inline MemoryPool& charge(size_t bytes) {
  internal::ThreadState& thread = internal::thread_state;
  const int64_t unreported = thread.unreported_bytes + static_cast<int64_t>(bytes);
  if (thread.pool == nullptr || unreported > internal::kMostUnreportedBytes) return internal::report_growth(bytes);
  thread.unreported_bytes = unreported;
  return *thread.pool;
}

// The same, but a request of any size is reported. `owner` completes "… needs more memory".
void charge_at_once(MemoryPool& pool, size_t bytes, std::string_view owner);

inline void release(MemoryPool& pool, size_t bytes) noexcept {
  internal::ThreadState& thread = internal::thread_state;
  const int64_t unreported = thread.unreported_bytes - static_cast<int64_t>(bytes);
  if (thread.pool != &pool || unreported < -internal::kMostUnreportedBytes)
    return internal::report_release(pool, bytes);
  thread.unreported_bytes = unreported;
}

// Counts memory that C++ does not allocate: a C library's, a stack, or a hash table that is still to be built.
class Charge {
 public:
  // `owner` is a literal, as for charge_at_once().
  explicit Charge(const char* owner, size_t bytes = 0) : owner_(owner) { resize(bytes); }
  ~Charge();
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;

  void resize(size_t bytes);

 private:
  const char* owner_;
  MemoryPool* pool_ = nullptr;  // that of the first bytes
  size_t size_ = 0;
};

}  // namespace tenon
