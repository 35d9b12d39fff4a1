#include "storage/locks.h"

#include <thread>

#include "core/interrupts.h"
#include "core/statement_context.h"
#include "storage/waiter.h"

namespace tenon::storage {
namespace {

// Within a table's part of the file.
constexpr int64_t kTableByte = 0;
constexpr int64_t kReferencesByte = 1;
constexpr int64_t kRegionBytes = ByteLock::kPartBytes / 4;
constexpr int64_t kKeyRegion = kRegionBytes;
constexpr int64_t kRowRegion = 2 * kRegionBytes;

// Two tables seldom share a part, and then only wait for each other needlessly.
int64_t part_of(TableId table) {
  constexpr int64_t kParts = (INT64_MAX - ByteLock::kTables) / ByteLock::kPartBytes;
  return ByteLock::kTables + table % kParts * ByteLock::kPartBytes;
}

ByteLock lock_on_byte(int64_t byte, bool is_exclusive) { return {byte, byte + 1, is_exclusive}; }

}  // namespace

bool Locks::try_take(ByteLock lock) {
  if (std::ranges::any_of(held_, [&](const ByteLock& own) { return own.covers(lock); })) return true;
  if (!file_) file_ = open_();
  held_.reserve(held_.size() + 1);
  if (!lock.try_take(file_)) return false;
  std::erase_if(held_, [&](const ByteLock& own) { return lock.covers(own); });
  held_.push_back(lock);
  return true;
}

void Locks::take(LockedTable table, ByteLock lock) {
  using std::chrono::milliseconds;
  constexpr milliseconds kLongestPause{5};
  constexpr milliseconds kBetweenSearches{20};
  if (try_take(lock)) return;
  const milliseconds timeout = StatementContext::current()->settings.lock_timeout;
  const auto start = std::chrono::steady_clock::now();
  std::optional<Waiter> waiter;
  for (auto next_search = start + kBetweenSearches; !try_take(lock);) {
    check_interrupts();
    const auto now = std::chrono::steady_clock::now();
    if (timeout.count() > 0 && now - start >= timeout) {
      throw Error(SqlState::kLockNotAvailable, "canceling statement due to lock timeout")
          .detail("Another transaction is writing to table \"{}\".", table.name);
    }
    if (now >= next_search) {
      next_search = now + kBetweenSearches;
      if (!waiter) waiter.emplace(open_(), lock);
      if (waiter->must_give_way(held_)) {
        throw Error(SqlState::kDeadlockDetected, "deadlock detected")
            .detail("The transaction that is writing to table \"{}\" waits for this one.", table.name)
            .hint("Run the transaction again.");
      }
    }
    std::this_thread::sleep_for(
        std::clamp<std::chrono::nanoseconds>((now - start) / 8, std::chrono::microseconds(250), kLongestPause));
  }
}

void Locks::lock_table(LockedTable table, bool is_exclusive) {
  take(table, lock_on_byte(part_of(table.id) + kTableByte, is_exclusive));
}

void Locks::lock_references(LockedTable table, bool is_exclusive) {
  take(table, lock_on_byte(part_of(table.id) + kReferencesByte, is_exclusive));
}

// The kernel keeps a file's locks in a list.
void Locks::take_each(LockedTable table, int64_t region, std::vector<int64_t> bytes, uint64_t count) {
  const int64_t start = part_of(table.id) + region;
  if ((counts_[start] += count) > kMostSingleLocks) return take(table, {start, start + kRegionBytes, true});
  std::ranges::sort(bytes);
  for (const int64_t byte : bytes) take(table, lock_on_byte(start + byte, true));
}

void Locks::lock_rows(LockedTable table, const RowSet& rows) {
  const uint64_t count = rows.count(0, kRegionBytes);
  std::vector<int64_t> bytes;
  if (count <= kMostSingleLocks)
    rows.for_each(0, kRegionBytes, [&](RowId row) { bytes.push_back(static_cast<int64_t>(row)); });
  if (count > 0) take_each(table, kRowRegion, std::move(bytes), count);
}

void Locks::lock_keys(LockedTable table, std::span<const uint64_t> hashes, uint64_t count) {
  std::vector<int64_t> bytes;
  for (const uint64_t hash : hashes) bytes.push_back(static_cast<int64_t>(hash % kRegionBytes));
  if (count > 0) take_each(table, kKeyRegion, std::move(bytes), count);
}

bool Locks::try_lock_rows(TableId table, RowId begin, RowId end) {
  const int64_t rows = part_of(table) + kRowRegion;
  return try_take(lock_on_byte(part_of(table) + kTableByte, false)) &&
         try_take({rows + static_cast<int64_t>(begin), rows + static_cast<int64_t>(end), true});
}

}  // namespace tenon::storage
