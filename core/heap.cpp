// The program's operator new and delete, which count every allocation of C++ in the calling thread's pool.
//
// Each block ends in the address of its pool. It lies at the end so that the pointer is still malloc's own, and a
// database's driver that frees it with free() does no harm. Only programs link this file; the ODBC driver must leave
// its host's allocator alone.
#include <malloc.h>
#include <sanitizer/asan_interface.h>

#include <cstdlib>
#include <cstring>
#include <new>

#include "core/charge.h"

namespace {

using tenon::MemoryPool;

constexpr size_t kTrailer = sizeof(void*);
constexpr size_t kMallocHeader = sizeof(size_t);

void* allocate(size_t bytes, size_t alignment) {
  if (bytes > MemoryPool::kNoLimit) throw std::bad_alloc();
  const size_t padded = (bytes + 2 * kTrailer - 1) / kTrailer * kTrailer;
  void* memory = alignment <= alignof(std::max_align_t) ? std::malloc(padded) : memalign(alignment, padded);
  if (memory == nullptr) {
    tenon::release(tenon::charge(bytes), bytes);  // the limit's own error says more, where it applies
    throw std::bad_alloc();
  }
  const size_t size = malloc_usable_size(memory);
  try {
    const MemoryPool* pool = &tenon::charge(size + kMallocHeader);
    std::memcpy(static_cast<char*>(memory) + size - kTrailer, &pool, kTrailer);
  } catch (...) {
    std::free(memory);
    throw;
  }
  ASAN_POISON_MEMORY_REGION(static_cast<char*>(memory) + bytes, size - bytes);
  return memory;
}

void deallocate(void* memory) noexcept {
  if (memory == nullptr) return;
  const size_t size = malloc_usable_size(memory);
  const char* trailer = static_cast<char*>(memory) + size - kTrailer;
  ASAN_UNPOISON_MEMORY_REGION(trailer, kTrailer);
  MemoryPool* pool = nullptr;
  std::memcpy(&pool, trailer, kTrailer);
  std::free(memory);
  tenon::release(*pool, size + kMallocHeader);
}

}  // namespace

// The standard library's forms for arrays, and those that do not throw, call these.
void* operator new(size_t bytes) { return allocate(bytes, 1); }
void* operator new(size_t bytes, std::align_val_t alignment) { return allocate(bytes, static_cast<size_t>(alignment)); }
void operator delete(void* memory) noexcept { deallocate(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { deallocate(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { deallocate(memory); }
