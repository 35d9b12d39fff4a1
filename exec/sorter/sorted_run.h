// Sorted runs of rows, in memory or in cache files, and their merging. A row's first column is its sort key.
#pragma once

#include "cache/cache_room.h"
#include "cache/row_arena.h"
#include "cache/row_page.h"

namespace tenon::exec {

// Most comparisons end within the key's first 16 bytes, which lie here rather than in the row.
struct SortEntry {
  SortEntry(std::string_view key, cache::Row stored);

  uint64_t high;
  uint64_t low;
  cache::Row row;
};

struct EntryOrder {
  const cache::RowLayout& layout;

  bool operator()(const SortEntry& a, const SortEntry& b) const {
    if (a.high != b.high) return a.high < b.high;
    return a.low != b.low ? a.low < b.low : layout.text(a.row, 0) < layout.text(b.row, 0);
  }
};

class MemoryRun {
 public:
  MemoryRun(const cache::RowLayout& layout, MemoryAccount& memory)
      : layout_(layout), arena_(layout, memory), memory_(memory) {}

  void append(const Batch& batch, Rows rows);
  void sort();
  [[nodiscard]] size_t index_bytes() const { return entries_.size() * sizeof(SortEntry); }
  [[nodiscard]] size_t data_bytes() const { return arena_.byte_size(); }
  [[nodiscard]] const std::vector<SortEntry>& entries() const { return entries_; }

 private:
  const cache::RowLayout& layout_;
  cache::RowArena arena_;
  std::vector<SortEntry> entries_;
  Reservation memory_;
  bool has_long_keys_ = false;
};

// One of the two.
struct SortedRun {
  std::shared_ptr<const MemoryRun> resident;
  std::vector<cache::SpilledBlock> pages;
};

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

  bool read_page(Cursor& cursor);
  void restore_heap();

  EntryOrder less_;
  MemoryAccount& memory_;
  std::vector<Cursor> cursors_;
  std::vector<Cursor*> heap_;  // with the least first entry on top
};

}  // namespace tenon::exec
