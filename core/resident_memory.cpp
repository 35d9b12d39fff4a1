#include "core/resident_memory.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <ext/malloc_allocator.h>
#include <mutex>
#include <vector>

namespace tenon {
namespace {

constexpr size_t kSystemPage = 4 * kKilobyte;
constexpr size_t kPageSize = ResidentMemory::kPageSize;
constexpr size_t kHugePage = ResidentMemory::kHugePage;

char* map_fresh(size_t bytes) {
  void* mapped = mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  char* start = static_cast<char*>(mapped);
  const size_t skipped = (kHugePage - reinterpret_cast<uintptr_t>(start) % kHugePage) % kHugePage;
  const size_t kept = (bytes + kSystemPage - 1) / kSystemPage * kSystemPage;
  if (skipped > 0) munmap(start, skipped);
  munmap(start + skipped + kept, kHugePage - skipped);
  madvise(start + skipped, kept, MADV_HUGEPAGE);
  return start + skipped;
}

// The huge pages of arrays that were freed. The system moves one into a new array far faster than it clears another.
class IdleHugePages {
 public:
  // Both go from the start of the array, and return how many of its bytes they have dealt with.
  size_t move_into(char* array, size_t bytes) {
    size_t done = 0;
    for (char* page = nullptr; done + kHugePage <= bytes && (page = take()) != nullptr; done += kHugePage) {
      if (mremap(page, kHugePage, kHugePage, MREMAP_MAYMOVE | MREMAP_FIXED, array + done) != MAP_FAILED) continue;
      munmap(page, kHugePage);
      munmap(array, bytes);
      throw std::bad_alloc();
    }
    return done;
  }

  size_t keep(char* array, size_t bytes) {
    const std::scoped_lock lock(mutex_);
    size_t done = 0;
    for (; done + kHugePage <= bytes && count_ < idle_.size(); done += kHugePage) idle_[count_++] = array + done;
    return done;
  }

  void shrink_to(size_t bytes) {
    for (char* page = nullptr; this->bytes() > bytes && (page = take()) != nullptr;) munmap(page, kHugePage);
  }

  [[nodiscard]] size_t bytes() const { return count_ * kHugePage; }

 private:
  char* take() {
    const std::scoped_lock lock(mutex_);
    return count_ > 0 ? idle_[--count_] : nullptr;
  }

  std::mutex mutex_;
  std::array<char*, 256> idle_{};
  std::atomic<size_t> count_ = 0;
};

[[clang::no_destroy]] constinit IdleHugePages idle_huge_pages;

class IdlePages {
 public:
  void* take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) {
      // Giving a page back must not fail, so the list has room for them all.
      const size_t all = taken_ + kHugePage / kPageSize;
      if (all > idle_.capacity()) idle_.reserve(2 * all);
      char* chunk = static_cast<char*>(ResidentMemory::map(kHugePage));
      for (size_t end = kHugePage; end > 0; end -= kPageSize) idle_.push_back(chunk + end - kPageSize);
    }
    char* page = idle_.back();
    idle_.pop_back();
    ++taken_;
    bytes_ = idle_.size() * kPageSize;
    return page;
  }

  void give_back(void* page) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(static_cast<char*>(page));
    --taken_;
    bytes_ = idle_.size() * kPageSize;
  }

  void shrink_to(size_t bytes) {
    // One huge page is always kept, or a pool at the limit would map and unmap for every page.
    if (bytes_ <= bytes + kHugePage) return;
    const std::scoped_lock lock(mutex_);
    const size_t kept = bytes / kPageSize / 2;
    std::sort(idle_.begin(), idle_.end());
    while (idle_.size() > kept) {
      char* end = idle_.back() + kPageSize;
      char* start = end;
      for (; idle_.size() > kept && idle_.back() + kPageSize == start; idle_.pop_back()) start = idle_.back();
      munmap(start, end - start);
    }
    bytes_ = idle_.size() * kPageSize;
  }

  [[nodiscard]] size_t bytes() const { return bytes_; }

 private:
  std::mutex mutex_;
  std::vector<char*, __gnu_cxx::malloc_allocator<char*>> idle_;  // operator new would come back here
  size_t taken_ = 0;
  std::atomic<size_t> bytes_ = 0;
};

[[clang::no_destroy]] constinit IdlePages idle_pages;  // workers may outlive main

std::atomic<size_t> unreviewed_growth = 0;
std::atomic<size_t> uncounted_bytes = 0;
std::atomic<size_t> measured_excess = 0;  // with the gaps that trimming would give back

// The resident bytes that no pool counts.
struct Uncounted {
  size_t own = 0;
  size_t of_files = 0;  // the code of the program and its libraries
};

Uncounted measure_uncounted(size_t counted) {
  // The sanitizers' own memory would count.
  if (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer)) return {};
  const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::array<char, 128> text{};
  size_t resident = 0;
  size_t of_files = 0;
  if (read(file, text.data(), text.size() - 1) > 0) std::sscanf(text.data(), "%*u %zu %zu", &resident, &of_files);
  close(file);
  const size_t own = (resident - of_files) * kSystemPage;
  return {own - std::min(own, counted + idle_pages.bytes() + idle_huge_pages.bytes()), of_files * kSystemPage};
}

// What is left of `bytes` past the `usual` ones. However much a library holds, queries keep most of their room.
size_t excess(size_t bytes, size_t usual) {
  return std::min(bytes - std::min(bytes, usual), MemoryPool::process().limit() / 3);
}

}  // namespace

void* ResidentMemory::map(size_t bytes, bool zeroed) {
  char* array = map_fresh(bytes);
  const size_t reused = idle_huge_pages.move_into(array, bytes);
  if (zeroed) std::memset(array, 0, reused);
  return array;
}

void ResidentMemory::unmap(void* memory, size_t bytes) {
  const size_t kept = idle_huge_pages.keep(static_cast<char*>(memory), bytes);
  if (kept < bytes) munmap(static_cast<char*>(memory) + kept, bytes - kept);
}

void* ResidentMemory::take_page() { return idle_pages.take(); }

void ResidentMemory::give_back_page(void* page) { idle_pages.give_back(page); }

void ResidentMemory::review(size_t growth) {
  constexpr size_t kWorthTrimming = 4 * kMegabyte;
  // Of the 32 MB past the limit, the rest is the allowance, and what statements take while they are being refused.
  constexpr size_t kRoomForUncounted = 17 * kMegabyte;
  MemoryPool& process = MemoryPool::process();
  const size_t limit = process.limit();
  if (growth >= kKilobyte && (unreviewed_growth += growth) > std::clamp(limit / 64, 2 * kMegabyte, 8 * kMegabyte)) {
    unreviewed_growth = 0;
    // The growth itself is not yet resident.
    const size_t before = process.used() - std::min(process.used(), growth);
    Uncounted found = measure_uncounted(before);
    // Memory that is counted but not yet touched hides gaps in the heap, which matters only past the limit.
    const bool is_tight = process.used() + found.own > process.cache_limit();
    if (process.used() > limit || (is_tight && found.own > uncounted_bytes + kWorthTrimming)) {
      malloc_trim(0);
      found = measure_uncounted(before);
      uncounted_bytes = found.own;
    }
    uncounted_bytes = std::min<size_t>(uncounted_bytes, found.own);
    // Gaps that were too few to trim are resident all the same.
    measured_excess = excess(found.own + found.of_files, kRoomForUncounted);
    process.withhold(is_tight ? measured_excess.load() : excess(uncounted_bytes + found.of_files, kRoomForUncounted));
  }
  const size_t room = limit - std::min(limit, process.used() + std::max<size_t>(uncounted(), measured_excess));
  // Some of these were never touched, and so hide gaps in the heap. They go well before the limit.
  idle_huge_pages.shrink_to((room - std::min(room, idle_pages.bytes() + limit / 4)) / 2);
  idle_pages.shrink_to(room);
}

size_t ResidentMemory::uncounted() {
  // Some is always there, and is part of the 32 MB.
  constexpr size_t kUsual = 4 * kMegabyte;
  return excess(uncounted_bytes, kUsual);
}

void ResidentMemory::trim() {
  idle_huge_pages.shrink_to(0);
  idle_pages.shrink_to(0);
  malloc_trim(0);
}

}  // namespace tenon
