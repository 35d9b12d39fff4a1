#include "exec/sorter/sorted_run.h"

#include <utility>

#include "core/interrupts.h"

namespace tenon::exec {

void MemoryRun::append(const Batch& batch, Rows rows) {
  std::vector<cache::Row> stored(rows.size());
  arena_.append(batch.columns, rows, stored.data());
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::string_view key = batch.columns[0].data<Text>()[rows[i]].view();
    has_long_keys_ |= key.size() > SortEntry::kPrefixBytes;
    entries_.emplace_back(key, stored[i]);
  }
  memory_.resize(entries_.capacity() * sizeof(SortEntry));
}

size_t most_merged_runs(std::span<const SortedRun> runs, size_t room) {
  constexpr size_t kPagesForEachRun = 4;  // its page and entries, and a page that an output batch still holds
  constexpr size_t kLeastRoom = 2 * kMegabyte;
  size_t largest = Block::kPageSize;
  for (const SortedRun& run : runs) {
    for (const cache::SpilledBlock& page : run.pages) largest = std::max<size_t>(largest, page.data_size());
  }
  return std::max<size_t>(std::max(room, kLeastRoom) / (kPagesForEachRun * largest), 2);
}

void RunWriter::append(cache::Row row) {
  const size_t size = layout_.size_of(row);
  cache::Row copy = page_.allocate(size, 0);
  if (copy == nullptr) {
    write_page();
    page_ = cache::RowPage(*room_.memory, Block::kPageSize, size);
    copy = page_.allocate(size, 0);
  }
  std::memcpy(copy, row, size);
}

void RunWriter::write_page() {
  if (page_.row_count() == 0) return;
  run_.pages.push_back(page_.write(blocks_));
  page_ = {};
}

SortedRun RunWriter::finish() {
  write_page();
  return std::exchange(run_, {});
}

RunMerger::RunMerger(const cache::RowLayout& layout, std::vector<SortedRun> runs, MemoryAccount& memory)
    : layout_(layout), memory_(memory), cursors_(runs.size()), losers_(runs.size()) {
  for (size_t i = 0; i < runs.size(); ++i) {
    Cursor& cursor = cursors_[i] = {std::move(runs[i])};
    if (cursor.run.resident) {
      cursor.rest = cursor.run.resident->entries();
      cursor.owner = std::move(cursor.run.resident);
    }
    if (cursor.rest.empty()) read_page(cursor);
  }
  if (!runs.empty()) winner_ = play(1);
}

inline RunMerger::RunHead RunMerger::player_of(size_t run) const {
  const std::span<const SortEntry> rest = cursors_[run].rest;
  return rest.empty() ? RunHead{UINT64_MAX, UINT64_MAX, run} : RunHead{rest[0].high, rest[0].low, run};
}

bool RunMerger::wins_tie(size_t run, size_t other) const {
  const std::span<const SortEntry> own = cursors_[run].rest;
  const std::span<const SortEntry> theirs = cursors_[other].rest;
  return !own.empty() && (theirs.empty() || layout_.text(own[0].row, 0) < layout_.text(theirs[0].row, 0));
}

RunMerger::RunHead RunMerger::play(size_t node) {
  if (node >= cursors_.size()) return player_of(node - cursors_.size());
  const RunHead first = play(2 * node);
  const RunHead second = play(2 * node + 1);
  const auto order = std::pair(first.high, first.low) <=> std::pair(second.high, second.low);
  const bool first_wins = std::is_lt(order) || (std::is_eq(order) && wins_tie(first.run, second.run));
  losers_[node] = first_wins ? second : first;
  return first_wins ? first : second;
}

void RunMerger::read_page(Cursor& cursor) {
  cursor.owner.reset();
  if (cursor.next_page == cursor.run.pages.size()) return;
  const auto page =
      std::make_shared<cache::RowPage>(cache::RowPage::read(cursor.run.pages[cursor.next_page++], memory_));
  cursor.page_entries.clear();
  for (size_t i = 0; i < page->row_count(); ++i)
    cursor.page_entries.emplace_back(layout_.text(page->row(i), 0), page->row(i));
  cursor.rest = cursor.page_entries;
  cursor.owner = page;
}

RunMerger::Rows RunMerger::next(size_t most) {
  // The pages that have been left are held until their rows are used, so a batch ends after a few.
  constexpr size_t kMostBytesLeft = 8 * Block::kPageSize;
  size_t bytes_left = 0;
  constexpr size_t kRowsAhead = 3;
  count_work(kKilobyte * 16);
  const auto owners = std::make_shared<std::vector<std::shared_ptr<const void>>>();
  Rows result{.owner = owners};
  if (cursors_.empty()) return result;
  result.rows.reserve(most);
  RunHead winner = winner_;
  while (result.rows.size() < most && !cursors_[winner.run].rest.empty() && bytes_left < kMostBytesLeft) {
    Cursor& first = cursors_[winner.run];
    result.rows.push_back(first.rest[0].row);
    first.rest = first.rest.subspan(1);
    if (first.rest.size() > kRowsAhead) {
      __builtin_prefetch(first.rest[kRowsAhead].row + cache::RowLayout::kHeaderSize);
      __builtin_prefetch(first.rest[kRowsAhead].row + 64);
      __builtin_prefetch(first.rest.data() + 4 * kRowsAhead);
    } else if (first.rest.empty()) {
      bytes_left += std::max(Block::kPageSize, layout_.size_of(result.rows.back()));
      owners->push_back(first.owner);
      read_page(first);
    }
    winner = player_of(winner.run);
    for (size_t node = (cursors_.size() + winner.run) / 2; node > 0; node /= 2) {
      RunHead& other = losers_[node];
      bool loses = (UInt128{other.high} << 64 | other.low) < (UInt128{winner.high} << 64 | winner.low);
      if (((other.high ^ winner.high) | (other.low ^ winner.low)) == 0) [[unlikely]]
        loses = wins_tie(other.run, winner.run);
      // Who wins is as likely as not, so a branch would be mispredicted. The optimiser would make one if it saw the
      // mask.
      uint64_t mask = 0 - uint64_t{loses};
      asm("" : "+r"(mask));
      const auto exchange = [mask](uint64_t& a, uint64_t& b) {
        const uint64_t difference = (a ^ b) & mask;
        a ^= difference;
        b ^= difference;
      };
      exchange(other.high, winner.high);
      exchange(other.low, winner.low);
      exchange(other.run, winner.run);
    }
  }
  winner_ = winner;
  for (const Cursor& cursor : cursors_) {
    if (cursor.owner) owners->push_back(cursor.owner);
  }
  return result;
}

}  // namespace tenon::exec
