#include "exec/sorter/sorted_run.h"

#include <utility>

namespace tenon::exec {
namespace {

constexpr size_t kPrefixBytes = 16;

}  // namespace

SortEntry::SortEntry(std::string_view key, cache::Row stored) : row(stored) {
  std::array<uint64_t, 2> prefix{};
  std::memcpy(prefix.data(), key.data(), std::min(key.size(), kPrefixBytes));
  high = __builtin_bswap64(prefix[0]);
  low = __builtin_bswap64(prefix[1]);
}

void MemoryRun::append(const Batch& batch, Rows rows) {
  std::vector<cache::Row> stored;
  arena_.append(batch.columns, rows, stored);
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::string_view key = batch.columns[0].data<Text>()[rows[i]].view();
    has_long_keys_ |= key.size() > kPrefixBytes;
    entries_.emplace_back(key, stored[i]);
  }
  memory_.resize(entries_.capacity() * sizeof(SortEntry));
}

void MemoryRun::sort() {
  if (has_long_keys_) return std::sort(entries_.begin(), entries_.end(), EntryOrder{layout_});
  std::sort(entries_.begin(), entries_.end(), [](const SortEntry& a, const SortEntry& b) {
    return (UInt128{a.high} << 64 | a.low) < (UInt128{b.high} << 64 | b.low);
  });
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
    : less_{layout}, memory_(memory), cursors_(runs.size()) {
  for (size_t i = 0; i < runs.size(); ++i) {
    Cursor& cursor = cursors_[i] = {std::move(runs[i])};
    if (cursor.run.resident) {
      cursor.rest = cursor.run.resident->entries();
      cursor.owner = std::move(cursor.run.resident);
    }
    if (!cursor.rest.empty() || read_page(cursor)) heap_.push_back(&cursor);
  }
  std::sort(heap_.begin(), heap_.end(), [&](Cursor* a, Cursor* b) { return less_(a->rest[0], b->rest[0]); });
}

bool RunMerger::read_page(Cursor& cursor) {
  cursor.owner.reset();
  if (cursor.next_page == cursor.run.pages.size()) return false;
  const auto page =
      std::make_shared<cache::RowPage>(cache::RowPage::read(cursor.run.pages[cursor.next_page++], memory_));
  cursor.page_entries.clear();
  for (size_t i = 0; i < page->row_count(); ++i)
    cursor.page_entries.emplace_back(less_.layout.text(page->row(i), 0), page->row(i));
  cursor.rest = cursor.page_entries;
  cursor.owner = page;
  return true;
}

RunMerger::Rows RunMerger::next(size_t most) {
  // The pages that have been left are held until their rows are used, so a batch ends after a few.
  constexpr size_t kMostPagesLeft = 8;
  const auto owners = std::make_shared<std::vector<std::shared_ptr<const void>>>();
  Rows result{.owner = owners};
  while (result.rows.size() < most && !heap_.empty() && owners->size() < kMostPagesLeft) {
    Cursor& first = *heap_[0];
    __builtin_prefetch(result.rows.emplace_back(first.rest[0].row));
    first.rest = first.rest.subspan(1);
    if (first.rest.empty()) {
      owners->push_back(first.owner);
      if (!read_page(first)) {
        heap_[0] = heap_.back();
        heap_.pop_back();
      }
    }
    restore_heap();
  }
  for (const Cursor* cursor : heap_) owners->push_back(cursor->owner);
  return result;
}

void RunMerger::restore_heap() {
  for (size_t at = 0, child = 1; child < heap_.size(); at = child, child = 2 * at + 1) {
    if (child + 1 < heap_.size() && less_(heap_[child + 1]->rest[0], heap_[child]->rest[0])) ++child;
    if (!less_(heap_[child]->rest[0], heap_[at]->rest[0])) break;
    std::swap(heap_[at], heap_[child]);
  }
}

}  // namespace tenon::exec
