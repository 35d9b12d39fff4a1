// The locks by which writers of stored tables keep out of each other's way. Readers take none.
#pragma once

#include <map>
#include <span>

#include "storage/byte_lock.h"
#include "storage/row_set.h"

namespace tenon::storage {

using TableId = int64_t;

struct LockedTable {
  TableId id;
  std::string_view name;  // for messages
};

// Those of one transaction, which holds them until it ends. Taking one waits for as long as lock_timeout allows, and
// throws 40P01 where transactions wait for each other.
class Locks {
 public:
  // `open` gives a new descriptor of the file that all writers lock.
  explicit Locks(std::function<Descriptor()> open) : open_(std::move(open)) {}

  // Every writer shares it. What changes the table as a whole has it alone.
  void lock_table(LockedTable table, bool is_exclusive);
  // Shared by those who add rows that refer to the table, and exclusive for one who takes keys from it.
  void lock_references(LockedTable table, bool is_exclusive);
  // These two lock all of the table's rows or keys, in place of very many.
  void lock_rows(LockedTable table, const RowSet& rows);
  void lock_keys(LockedTable table, std::span<const uint64_t> hashes, uint64_t count);
  static constexpr size_t kMostSingleLocks = 128;
  // As a writer of those rows, unless that would have to wait.
  [[nodiscard]] bool try_lock_rows(TableId table, RowId begin, RowId end);

 private:
  void take(LockedTable table, ByteLock lock);
  [[nodiscard]] bool try_take(ByteLock lock);
  void take_each(LockedTable table, int64_t region, std::vector<int64_t> bytes, uint64_t count);

  std::function<Descriptor()> open_;
  Descriptor file_;
  std::vector<ByteLock> held_;
  std::map<int64_t, uint64_t> counts_;  // of the single locks in each region
};

}  // namespace tenon::storage
