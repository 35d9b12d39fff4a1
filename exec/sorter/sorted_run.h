// Sorted runs of rows, in memory or in cache files, and their merging.
#pragma once

#include "cache/cache_room.h"
#include "cache/row_arena.h"
#include "cache/row_page.h"
#include "core/large_array.h"
#include "exec/sorter/sort_entry.h"

namespace tenon::exec {

class MemoryRun {
 public:
  MemoryRun(const cache::RowLayout& layout, MemoryAccount& memory)
      : layout_(layout), arena_(layout, memory), memory_(memory) {}

  void append(const Batch& batch, Rows rows);
  void sort() { sort_entries(entries_, layout_, has_long_keys_); }
  [[nodiscard]] size_t index_bytes() const { return entries_.size() * sizeof(SortEntry); }
  [[nodiscard]] size_t data_bytes() const { return arena_.byte_size(); }
  [[nodiscard]] std::span<const SortEntry> entries() const { return entries_; }

 private:
  const cache::RowLayout& layout_;
  cache::RowArena arena_;
  LargeArray<SortEntry> entries_;
  Reservation memory_;
  bool has_long_keys_ = false;
};

// One of the two.
struct SortedRun {
  std::shared_ptr<const MemoryRun> resident;
  std::vector<cache::SpilledBlock> pages;
};

// How many of the runs can be merged at once in `room` bytes, as each needs a few of its pages in memory.
[[nodiscard]] size_t most_merged_runs(std::span<const SortedRun> runs, size_t room);

// Writes rows to cache files in the order they are given.
class RunWriter {
 public:
  RunWriter(const cache::RowLayout& layout, const cache::CacheRoom& room)
      : layout_(layout), room_(room), blocks_(room.spill) {}

  void append(cache::Row row);
  // Ends the run. The next one follows it in the files.
  [[nodiscard]] SortedRun finish();

 private:
  void write_page();

  const cache::RowLayout& layout_;
  const cache::CacheRoom& room_;
  cache::BlockWriter blocks_;
  cache::RowPage page_;
  SortedRun run_;
};

// Gives the rows of several runs in order. It holds one page of each spilled run.
class RunMerger {
 public:
  struct Rows {
    std::vector<cache::Row> rows;
    std::shared_ptr<const void> owner;
  };

  RunMerger(const cache::RowLayout& layout, std::vector<SortedRun> runs, MemoryAccount& memory);

  // Up to `most` rows; none at the end.
  [[nodiscard]] Rows next(size_t most);

 private:
  struct Cursor {
    SortedRun run;
    size_t next_page = 0;
    std::shared_ptr<const void> owner;  // of the rows of `rest`
    std::vector<SortEntry> page_entries;
    std::span<const SortEntry> rest;
  };

  // A run's first entry, as the tournament sees it. A run that has ended has the greatest prefix.
  struct RunHead {
    uint64_t high;
    uint64_t low;
    uint64_t run;
  };

  void read_page(Cursor& cursor);
  [[nodiscard]] RunHead player_of(size_t run) const;
  [[nodiscard]] bool wins_tie(size_t run, size_t other) const;
  RunHead play(size_t node);

  const cache::RowLayout& layout_;
  MemoryAccount& memory_;
  std::vector<Cursor> cursors_;
  // A tree whose node n plays the winners of 2n and 2n + 1, and keeps the loser. Run r is node cursors_.size() + r.
  std::vector<RunHead> losers_;
  RunHead winner_{};
};

}  // namespace tenon::exec
