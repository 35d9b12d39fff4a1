// Rows partitioned by hash. Whole partitions go to cache files, the last first, until the rest fit.
#pragma once

#include <mutex>

#include "cache/cache_room.h"
#include "cache/row_page.h"
#include "core/charge.h"

namespace tenon::cache {

struct Partitioning {
  static constexpr unsigned kMostBits = 8;

  unsigned bits = 1;
  unsigned level = 0;  // a partition that is split again needs a function unrelated to its own
  size_t page_size = Block::kPageSize;

  // As many partitions, up to `most`, and as large pages as leave most of `room` for full pages.
  static Partitioning to_fit(size_t room, size_t writers, size_t most, unsigned level);
  // For rows that will far outgrow `room`: more partitions, so that each writer can later hold one whole.
  [[nodiscard]] Partitioning widened(double expected_bytes, size_t room, size_t writers) const;

  [[nodiscard]] size_t count() const { return size_t{1} << bits; }
  [[nodiscard]] size_t of(uint64_t hash) const {
    if (level > 0) hash = (hash >> 16) * (0x9e3779b97f4a7c15 * (2 * level - 1));
    return hash >> 1 >> (63 - bits);
  }
};

struct Partition {
  std::vector<RowPage> pages;
  std::vector<SpilledBlock> spilled_pages;
  size_t rows = 0;
  size_t data_bytes = 0;
  bool spilled = false;
};

class RowCache {
 public:
  // What the hash table will add for each row.
  static constexpr size_t kSlotBytesPerRow = 16;
  static constexpr size_t kIndexBytesPerRow = kSlotBytesPerRow + RowPage::kEntrySize;

  // One thread's way in. It keeps an open page for each partition, and its own files.
  class Writer {
   public:
    explicit Writer(RowCache& cache) : cache_(cache), open_(cache.partitioning_.count()), blocks_(cache.room_.spill) {}
    // `hashes` has one for every row of the columns, as RowPage keeps them.
    void append(std::span<const Vector> columns, const uint64_t* hashes, Rows rows);
    void finish();

   private:
    Row open_page(size_t partition, size_t row_size, uint64_t hash);
    void hand_over();

    RowCache& cache_;
    std::vector<RowPage> open_;
    std::vector<std::pair<size_t, RowPage>> full_;
    Selection oversized_;  // partitions whose open page was made for one large row
    BlockWriter blocks_;
    std::vector<uint32_t> sizes_;
    std::vector<Row> targets_;
  };

  RowCache(const RowLayout& layout, CacheRoom room, Partitioning partitioning);
  // Call before any row comes.
  void spill_everything();

  [[nodiscard]] const Partitioning& partitioning() const { return partitioning_; }
  // Call once every Writer has finished. Also gives up the memory that was set aside for the hash table.
  [[nodiscard]] std::vector<Partition> take_partitions();

 private:
  using PageList = std::vector<std::pair<size_t, RowPage>>;
  // Keeps what fits, and leaves in `pages` what must be written.
  void exchange(PageList& pages);

  const RowLayout& layout_;
  CacheRoom room_;
  Partitioning partitioning_;

  std::mutex mutex_;
  std::vector<Partition> partitions_;
  size_t resident_partitions_;
  size_t resident_rows_ = 0;
  size_t resident_bytes_ = 0;
  Reservation future_slots_;
  Charge future_charge_{"a hash table"};  // so that other caches leave the room
};

}  // namespace tenon::cache
