// Memory from the system, and keeping the process's resident size near what its pools count.
//
// Freed pages and freed heap stay resident for reuse, which is much faster than touching new memory. They are given
// back once other memory needs their room.
#pragma once

#include "core/memory_pool.h"

namespace tenon {

class ResidentMemory {
 public:
  static constexpr size_t kPageSize = 64 * kKilobyte;
  static constexpr size_t kHugePage = 2 * kMegabyte;

  // On huge pages.
  [[nodiscard]] static void* map(size_t bytes, bool zeroed = false);
  static void unmap(void* memory, size_t bytes);
  // Of kPageSize, cut from huge pages.
  [[nodiscard]] static void* take_page();
  static void give_back_page(void* page);

  // Tells that the pools have grown by so much. Allocates nothing.
  static void review(size_t growth);
  // What is resident though no pool counts it: gaps in the heap, stacks, and the memory of C libraries.
  [[nodiscard]] static size_t uncounted();
  // Returns all idle memory to the system.
  static void trim();
};

}  // namespace tenon
