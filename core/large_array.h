// A std::vector for arrays that may grow to many megabytes. Those lie on huge pages, which are far faster to touch for
// the first time and to reach at random.
#pragma once

#include <cstddef>
#include <vector>

namespace tenon {

[[nodiscard]] void* allocate_large(size_t bytes);
void free_large(void* memory, size_t bytes);

template <typename T>
struct LargeAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming)

  LargeAllocator() = default;
  template <typename Other>
  explicit LargeAllocator(const LargeAllocator<Other>& /*other*/) {}

  [[nodiscard]] T* allocate(size_t count) { return static_cast<T*>(allocate_large(count * kWidth)); }
  void deallocate(T* memory, size_t count) { free_large(memory, count * kWidth); }
  bool operator==(const LargeAllocator&) const = default;

 private:
  static constexpr size_t kWidth = sizeof(T);  // NOLINT(bugprone-sizeof-expression)
};

template <typename T>
using LargeArray = std::vector<T, LargeAllocator<T>>;

}  // namespace tenon
