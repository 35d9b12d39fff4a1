// A Lookup's cache: rows in the order of their keys' hashes, in small pages that each lie in memory, in a file or both.
//
// A probe reads one page, so a few rows can be looked up in a large table without loading it. The index cache is the
// list of pages. A persistent Lookup stores pages, hashes and RowLayout's rows as they are: see docs/lookup.md.
#pragma once

#include <deque>

#include "cache/cache_room.h"
#include "cache/persistent_cache.h"
#include "cache/row_layout.h"

namespace tenon::exec {

// One bigint a row: 48 bits of a hash that, unlike hash_rows's, is the same in every release.
[[nodiscard]] Vector lookup_hashes(std::span<const Vector> keys, size_t size);

// A count of rows, an entry for each (its hash, and its offset among the rows in words), and the rows.
class LookupPage {
 public:
  LookupPage(MemoryAccount& memory, size_t size) : bytes_(memory, size + cache::RowLayout::kOverread) {}

  [[nodiscard]] std::span<char> bytes() const { return {bytes_.data(), bytes_.size() - cache::RowLayout::kOverread}; }
  // The entries with this hash.
  [[nodiscard]] std::span<const uint64_t> find(uint64_t hash) const;
  [[nodiscard]] cache::Row row(uint64_t entry) const {
    return reinterpret_cast<cache::Row>(bytes_.data<uint64_t>() + 1 + *bytes_.data<uint64_t>() + (entry & 0xffff));
  }

 private:
  Block bytes_;
};

// Filled by one thread, and then read by any.
class LookupTable {
 public:
  struct PageRange {
    size_t begin;
    size_t end;
  };

  // With `on_disk` no page stays in memory.
  LookupTable(std::span<const Type> types, cache::CacheRoom room, bool on_disk);
  ~LookupTable();
  LookupTable(const LookupTable&) = delete;
  LookupTable& operator=(const LookupTable&) = delete;

  // Either this, on an open cache,
  void load(const cache::PersistentCache& stored);
  // or these, with rows in the order of their hashes. A table that is to be stored has every page in `files`.
  void store_in(std::shared_ptr<cache::SpillArea> files) { files_area_ = std::move(files), writes_all_ = true; }
  void append(std::span<const Vector> columns, std::span<const uint64_t> hashes);
  void finish();
  void publish(cache::PersistentCache& stored, cache::PersistentCache::Properties properties);

  [[nodiscard]] const cache::RowLayout& layout() const { return layout_; }
  [[nodiscard]] bool has_same_pages(const LookupTable& other) const;
  // The pages that may hold a hash.
  [[nodiscard]] PageRange find(uint64_t hash) const;
  // Null if it is not in memory.
  [[nodiscard]] const LookupPage* resident(size_t page) const {
    return slots_[page].page.load(std::memory_order_acquire);
  }
  // Throws XX001 for a damaged page.
  [[nodiscard]] std::shared_ptr<const LookupPage> read(size_t page);

 private:
  struct Entry {
    uint64_t last_hash;
    uint64_t checksum;
    uint32_t file;
    uint32_t offset;  // in words
    uint32_t size;
    uint32_t rows;

    bool operator==(const Entry&) const = default;
  };
  struct Slot {
    std::atomic<const LookupPage*> page = nullptr;
    std::atomic<bool> was_read = false;
    std::shared_ptr<const LookupPage> owner;
  };

  void end_page();
  void write_page(std::span<const char> bytes, Entry& entry);
  void flush();
  bool may_keep(size_t bytes) const;
  void account_for_index();

  cache::RowLayout layout_;
  cache::CacheRoom room_;
  bool on_disk_;
  std::vector<Entry> entries_;
  std::deque<Slot> slots_;
  Reservation index_memory_;
  std::mutex mutex_;

  std::shared_ptr<cache::SpillArea> files_area_;
  bool writes_all_ = false;
  std::vector<cache::SpillArea::Place> places_;
  std::vector<std::unique_ptr<cache::File>> files_;
  size_t disk_bytes_ = 0;
  size_t file_rows_ = 0;
  std::string unwritten_;  // the end of the last file
  std::vector<uint64_t> open_entries_;
  std::string open_rows_;
};

}  // namespace tenon::exec
