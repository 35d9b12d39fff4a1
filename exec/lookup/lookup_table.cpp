#include "exec/lookup/lookup_table.h"

#include <bit>

#include "cache/row_page.h"
#include "vector/sort_key.h"

namespace tenon::exec {
namespace {

constexpr size_t kPageSize = 4 * kKilobyte;
constexpr size_t kWord = sizeof(uint64_t);
constexpr size_t kLongestFile = 1024 * kMegabyte;
static_assert(std::endian::native == std::endian::little, "stored pages are");

}  // namespace

Vector lookup_hashes(std::span<const Vector> keys, size_t size) {
  const Vector bytes = make_sort_keys(keys, std::vector<Direction>(keys.size()), size);
  Vector hashes(TypeId::kBigint, size);
  for (size_t row = 0; row < size; ++row) {
    // Without the sign bit, a bigint's order is the hash's.
    hashes.mutable_data<uint64_t>()[row] = cache::checksum(bytes.data<Text>()[row].view()) >> 1 & cache::kHashBits;
  }
  return hashes;
}

std::span<const uint64_t> LookupPage::find(uint64_t hash) const {
  const uint64_t* entries = bytes_.data<uint64_t>() + 1;
  const uint64_t* end = entries + entries[-1];
  const uint64_t* first = std::lower_bound(entries, end, hash);
  return {first, std::find_if(first, end, [&](uint64_t entry) { return (entry & cache::kHashBits) != hash; })};
}

LookupTable::LookupTable(std::span<const Type> types, cache::CacheRoom room, bool on_disk)
    : layout_(types),
      room_(std::move(room)),
      on_disk_(on_disk),
      index_memory_(*room_.memory),
      files_area_(room_.spill) {}

LookupTable::~LookupTable() { files_area_->give_back_disk(disk_bytes_); }

void LookupTable::account_for_index() {
  index_memory_.resize(entries_.capacity() * sizeof(Entry) + slots_.size() * sizeof(Slot));
}

void LookupTable::load(const cache::PersistentCache& stored) {
  files_ = stored.open_data();
  const std::string index = stored.read_index();
  entries_.resize(index.size() / sizeof(Entry));
  std::copy_n(index.data(), entries_.size() * sizeof(Entry), reinterpret_cast<char*>(entries_.data()));
  slots_.resize(entries_.size());
  finish();
}

void LookupTable::append(std::span<const Vector> columns, std::span<const uint64_t> hashes) {
  const Rows rows = all_rows(hashes.size());
  std::vector<uint32_t> sizes(rows.size());
  layout_.measure(columns, rows, sizes.data());
  for (size_t next = 0; next < rows.size();) {
    const size_t first = next;
    size_t end = open_rows_.size();
    for (; next < rows.size(); end += sizes[next++]) {
      if (!open_entries_.empty() && end + sizes[next] + (open_entries_.size() + 2) * kWord > kPageSize) break;
      open_entries_.push_back(hashes[next] | end / kWord);
    }
    size_t offset = open_rows_.size();
    open_rows_.resize(end);
    std::vector<cache::Row> targets;
    for (size_t row = first; row < next; offset += sizes[row++])
      targets.push_back(reinterpret_cast<cache::Row>(&open_rows_[offset]));
    layout_.scatter(columns, rows.subspan(first, next - first), targets.data());
    if (next < rows.size()) end_page();
  }
}

bool LookupTable::may_keep(size_t bytes) const { return !on_disk_ && room_.may_keep(0, room_.memory->used() + bytes); }

void LookupTable::end_page() {
  if (open_entries_.empty()) return;
  const uint64_t count = open_entries_.size();
  auto page = std::make_shared<LookupPage>(*room_.memory, (1 + count) * kWord + open_rows_.size());
  const std::span<char> bytes = page->bytes();
  std::memcpy(bytes.data(), &count, kWord);
  std::memcpy(bytes.data() + kWord, open_entries_.data(), count * kWord);
  std::memcpy(bytes.data() + (1 + count) * kWord, open_rows_.data(), open_rows_.size());
  Entry& entry = entries_.emplace_back(Entry{.last_hash = open_entries_.back() & cache::kHashBits,
                                             .size = static_cast<uint32_t>(bytes.size()),
                                             .rows = static_cast<uint32_t>(count)});
  Slot& slot = slots_.emplace_back();
  if (writes_all_ || !may_keep(0)) {
    write_page(bytes, entry);
  } else {
    slot.page = page.get();
    slot.owner = std::move(page);
  }
  open_entries_.clear();
  open_rows_.clear();
  account_for_index();
}

void LookupTable::write_page(std::span<const char> bytes, Entry& entry) {
  constexpr size_t kWriteSize = 256 * kKilobyte;
  if (files_.empty() || files_.back()->size() > kLongestFile ||
      file_rows_ + entry.rows > files_area_->options().max_file_rows) {
    flush();
    files_.push_back(files_area_->create_file(places_.emplace_back(files_area_->next_place()), ".dat"));
    file_rows_ = 0;
  }
  files_area_->take_disk(bytes.size());
  disk_bytes_ += bytes.size();
  file_rows_ += entry.rows;
  entry.checksum = cache::checksum(bytes);
  entry.file = files_.size() - 1;
  entry.offset = (files_.back()->size() + unwritten_.size()) / kWord;
  unwritten_.append(bytes.data(), bytes.size());
  if (unwritten_.size() >= kWriteSize) flush();
}

void LookupTable::flush() {
  if (!unwritten_.empty()) files_.back()->append(unwritten_);
  unwritten_.clear();
}

void LookupTable::finish() {
  end_page();
  flush();
  account_for_index();
  size_t data_bytes = 0;
  for (const Entry& entry : entries_) data_bytes += entry.size;
  // The rows were sorted in the same room.
  room_.spill->set_sizes(
      {index_memory_.size(), data_bytes, room_.spill->sizes().room_bytes + index_memory_.size() + data_bytes});
}

void LookupTable::publish(cache::PersistentCache& stored, cache::PersistentCache::Properties properties) {
  uint64_t rows = 0;
  for (const Entry& entry : entries_) rows += entry.rows;
  properties["rows"] = std::to_string(rows);
  const std::string_view index(reinterpret_cast<const char*>(entries_.data()), entries_.size() * sizeof(Entry));
  stored.replace(*files_area_, std::move(properties), index, files_);
}

bool LookupTable::has_same_pages(const LookupTable& other) const { return entries_ == other.entries_; }

LookupTable::PageRange LookupTable::find(uint64_t hash) const {
  const auto first =
      std::partition_point(entries_.begin(), entries_.end(), [&](const Entry& e) { return e.last_hash < hash; });
  auto last = first;
  if (first != entries_.end() && first->last_hash == hash) {
    last = std::partition_point(first, entries_.end(), [&](const Entry& e) { return e.last_hash == hash; });
  }
  return {static_cast<size_t>(first - entries_.begin()),
          std::min<size_t>(last - entries_.begin() + 1, entries_.size())};
}

std::shared_ptr<const LookupPage> LookupTable::read(size_t page) {
  const Entry& entry = entries_[page];
  auto loaded = std::make_shared<const LookupPage>(*room_.memory, entry.size);
  const cache::File& file = *files_.at(entry.file);
  file.read_at(uint64_t{entry.offset} * kWord, loaded->bytes());
  if (cache::checksum(loaded->bytes()) != entry.checksum) throw file.damaged();
  // Fresh memory costs more than a read, so a page stays only when it is asked for again.
  Slot& slot = slots_[page];
  if (slot.was_read.exchange(true, std::memory_order_relaxed) && may_keep(0)) {
    const std::scoped_lock lock(mutex_);
    if (!slot.owner) slot.page = (slot.owner = loaded).get();
  }
  return loaded;
}

}  // namespace tenon::exec
