// The program's operator new and delete, which count every allocation of C++ in the calling thread's pool.
//
// Each block ends in the address of its pool. It lies at the end so that the pointer is still malloc's own, and a
// database's driver that frees it with free() does no harm. Only programs link this file; the ODBC driver must leave
// its host's allocator alone.
#include <malloc.h>
#include <sys/mman.h>
#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#endif

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <new>

#include "core/charge.h"

namespace {

using tenon::MemoryPool;

constexpr size_t kTrailer = sizeof(void*);
// The address sanitizer guards what lies between a block and its trailer.
constexpr size_t kGuard = __has_feature(address_sanitizer) ? 16 : 0;
constexpr size_t kMallocHeader = sizeof(size_t);

// Touching a gigabyte for the first time can take seconds. Here that can be interrupted, and whoever fills it is then
// quick.
void touch(char* memory, size_t bytes) {
  constexpr size_t kStep = 16 * tenon::kMegabyte;
  const size_t skipped = kStep - reinterpret_cast<uintptr_t>(memory) % kStep;
  madvise(memory + skipped, bytes - skipped, MADV_HUGEPAGE);
  for (size_t done = skipped; done + kStep <= bytes; done += kStep) {
    tenon::check_interrupts();
    madvise(memory + done, kStep, MADV_POPULATE_WRITE);
  }
}

void* allocate(size_t bytes, std::align_val_t aligned) {
  constexpr size_t kSlowToTouch = 128 * tenon::kMegabyte;
  const auto alignment = static_cast<size_t>(aligned);
  if (bytes > MemoryPool::kNoLimit) throw std::bad_alloc();
  const size_t padded = (bytes + 2 * kTrailer - 1) / kTrailer * kTrailer + kGuard;
  void* memory = alignment <= alignof(std::max_align_t) ? std::malloc(padded) : memalign(alignment, padded);
  if (memory == nullptr) {
    tenon::release(tenon::charge(bytes), bytes);  // the limit's own error says more, where it applies
    throw std::bad_alloc();
  }
  const size_t size = malloc_usable_size(memory);
  MemoryPool* pool = nullptr;
  try {
    pool = &tenon::charge(size + kMallocHeader);
    if (bytes >= kSlowToTouch) touch(static_cast<char*>(memory), bytes);
  } catch (...) {
    std::free(memory);
    if (pool != nullptr) tenon::release(*pool, size + kMallocHeader);
    throw;
  }
  std::memcpy(static_cast<char*>(memory) + size - kTrailer, &pool, kTrailer);
#if __has_feature(address_sanitizer)
  ASAN_POISON_MEMORY_REGION(static_cast<char*>(memory) + bytes, size - bytes - kTrailer);
#endif
  return memory;
}

// errno shows whether any of several calls has failed.
void* try_allocate(size_t bytes, std::align_val_t alignment) noexcept {
  const int before = errno;
  try {
    void* memory = allocate(bytes, alignment);
    errno = before;
    return memory;
  } catch (const std::bad_alloc&) {
    errno = ENOMEM;
    return nullptr;
  }
}

void deallocate(void* memory) noexcept {
  if (memory == nullptr) return;
  const size_t size = malloc_usable_size(memory);
  const char* trailer = static_cast<char*>(memory) + size - kTrailer;
  MemoryPool* pool = nullptr;
  std::memcpy(&pool, trailer, kTrailer);
  std::free(memory);
  tenon::release(*pool, size + kMallocHeader);
}

}  // namespace

// The sanitizers' runtimes have every form of their own, so none can be left to the standard library.
using std::align_val_t;
using std::nothrow_t;

void* operator new(size_t bytes) { return allocate(bytes, {}); }
void* operator new[](size_t bytes) { return allocate(bytes, {}); }
void* operator new(size_t bytes, align_val_t alignment) { return allocate(bytes, alignment); }
void* operator new[](size_t bytes, align_val_t alignment) { return allocate(bytes, alignment); }
void* operator new(size_t bytes, const nothrow_t&) noexcept { return try_allocate(bytes, {}); }
void* operator new[](size_t bytes, const nothrow_t&) noexcept { return try_allocate(bytes, {}); }
void* operator new(size_t bytes, align_val_t to, const nothrow_t&) noexcept { return try_allocate(bytes, to); }
void* operator new[](size_t bytes, align_val_t to, const nothrow_t&) noexcept { return try_allocate(bytes, to); }

void operator delete(void* memory) noexcept { deallocate(memory); }
void operator delete[](void* memory) noexcept { deallocate(memory); }
void operator delete(void* memory, size_t) noexcept { deallocate(memory); }
void operator delete[](void* memory, size_t) noexcept { deallocate(memory); }
void operator delete(void* memory, align_val_t) noexcept { deallocate(memory); }
void operator delete[](void* memory, align_val_t) noexcept { deallocate(memory); }
void operator delete(void* memory, size_t, align_val_t) noexcept { deallocate(memory); }
void operator delete[](void* memory, size_t, align_val_t) noexcept { deallocate(memory); }
void operator delete(void* memory, const nothrow_t&) noexcept { deallocate(memory); }
void operator delete[](void* memory, const nothrow_t&) noexcept { deallocate(memory); }
void operator delete(void* memory, align_val_t, const nothrow_t&) noexcept { deallocate(memory); }
void operator delete[](void* memory, align_val_t, const nothrow_t&) noexcept { deallocate(memory); }
