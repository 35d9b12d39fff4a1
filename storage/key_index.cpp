// A file has the entries, then a fence for each block, the number of entries, and the checksum of those two.
#include "storage/key_index.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <numeric>

#include "cache/file.h"
#include "core/interrupts.h"
#include "io/output_file.h"
#include "vector/sort_key.h"

namespace tenon::storage {
namespace {

template <typename T>
std::string_view bytes_of(std::span<const T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

std::span<const KeyEntry> block_of(std::span<const KeyEntry> entries, size_t block) {
  return entries.subspan(block * kBatchRows).first(std::min(kBatchRows, entries.size() - block * kBatchRows));
}

// Values that are equal have the same bytes in the result.
Vector canonical(const Vector& values) {
  const Type& type = values.type();
  if (!type.has_key() && !type.is_float() && type.id != TypeId::kInterval) return values;
  return make_sort_keys({&values, 1}, std::array<Direction, 1>(), values.size());
}

}  // namespace

void append_entries(const Batch& keys, uint32_t first_row, std::vector<KeyEntry>& entries) {
  std::vector<uint64_t> hashes(keys.size);
  for (const Vector& key : keys.columns) {
    const Vector bytes = canonical(key);
    visit_storage(bytes.type(), [&]<typename T>() {
      const T* values = bytes.data<T>();
      for (size_t row = 0; row < keys.size; ++row) {
        if constexpr (std::is_same_v<T, Text>) {
          hashes[row] = XXH3_64bits_withSeed(values[row].data(), values[row].size(), hashes[row]);
        } else {
          hashes[row] = XXH3_64bits_withSeed(&values[row], sizeof(T), hashes[row]);
        }
      }
    });
  }
  const bool has_nulls = std::ranges::any_of(keys.columns, &Vector::nulls);
  for (size_t row = 0; row < keys.size; ++row) {
    if (!has_nulls || std::ranges::none_of(keys.columns, [&](const Vector& key) { return key.is_null(row); }))
      entries.push_back(hash_in(hashes[row]) << kRowBits | (first_row + row));
  }
}

// Hashes are even, so their top bits part them into short runs.
void sort_entries(std::vector<KeyEntry>& entries) {
  if (entries.size() < kBatchRows) return std::ranges::sort(entries), void();
  const int shift = 64 - (std::bit_width(entries.size()) - 3);
  std::vector<uint32_t> ends((size_t{1} << (64 - shift)) + 1);
  for (const KeyEntry entry : entries) ++ends[(entry >> shift) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<KeyEntry> sorted(entries.size());
  for (const KeyEntry entry : entries) sorted[ends[entry >> shift]++] = entry;
  for (uint32_t start = 0; const uint32_t end : ends)
    std::sort(sorted.begin() + std::exchange(start, end), sorted.begin() + end);
  entries = std::move(sorted);
}

KeyIndex::KeyIndex(std::span<const KeyEntry> entries, cache::Shelf& shelf) : size_(entries.size()) {
  for (size_t block = 0; block * kBatchRows < size_; ++block) {
    const std::span<const KeyEntry> own = block_of(entries, block);
    Vector values(TypeId::kBigint, own.size());
    std::ranges::copy(own, values.mutable_data<KeyEntry>());
    blocks_.push_back(shelf.store({{values}, own.size()}));
    fences_.push_back({own[0]});
  }
}

// It can be made again from its part, so it is not synced.
void KeyIndex::write_file(std::span<const KeyEntry> entries, const std::filesystem::path& path) {
  std::string tail;
  for (size_t block = 0; block * kBatchRows < entries.size(); ++block)
    append_stored(tail, Fence{entries[block * kBatchRows], cache::checksum(bytes_of(block_of(entries, block)))});
  append_stored(tail, uint64_t{entries.size()});
  append_stored(tail, cache::checksum(tail));
  OutputFile file(path, OutputFile::Own{.is_synced = false});
  file.append(bytes_of(entries));
  file.append(tail);
  file.commit();
}

std::shared_ptr<const KeyIndex> KeyIndex::open_file(const std::filesystem::path& path) {
  constexpr size_t kEndBytes = 2 * sizeof(uint64_t);
  if (FileStamp::of(path).size < kEndBytes) return nullptr;
  const File file({path, path});
  KeyIndex index;
  index.path_ = path;
  file.read(file.size() - kEndBytes, {reinterpret_cast<char*>(&index.size_), sizeof(index.size_)});
  if (index.size_ > kMostPartRows) return nullptr;
  index.fences_.resize((index.size_ + kBatchRows - 1) / kBatchRows);
  const size_t fence_bytes = index.fences_.size() * sizeof(Fence);
  const std::string tail = file.read_text(index.size_ * sizeof(KeyEntry), fence_bytes + kEndBytes);
  if (tail.size() != fence_bytes + kEndBytes) return nullptr;
  const size_t checked = tail.size() - sizeof(uint64_t);
  if (cache::checksum({tail.data(), checked}) != load_stored<uint64_t>(tail.substr(checked))) return nullptr;
  std::copy_n(tail.data(), fence_bytes, reinterpret_cast<char*>(index.fences_.data()));
  return std::make_shared<KeyIndex>(std::move(index));
}

std::unique_ptr<File> KeyIndex::open() const {
  if (path_.empty()) return nullptr;
  if (FileStamp::of(path_).size < size_ * sizeof(KeyEntry)) throw Damaged();
  return std::make_unique<File>(FileName{path_, path_});
}

Vector KeyIndex::read_block(const File* file, size_t block) const {
  count_work(kBatchRows);
  if (file == nullptr) return blocks_[block].load().columns[0];
  Vector values(TypeId::kBigint, std::min<uint64_t>(kBatchRows, size_ - block * kBatchRows));
  const std::span bytes(values.mutable_data<char>(), values.size() * sizeof(KeyEntry));
  file->read(block * kBatchRows * sizeof(KeyEntry), bytes);
  if (cache::checksum(bytes) != fences_[block].checksum) throw Damaged();
  return values;
}

std::vector<KeyEntry> KeyIndex::entries() const {
  const std::unique_ptr<File> file = open();
  std::vector<KeyEntry> all;
  all.reserve(size_);
  for (size_t block = 0; block < fences_.size(); ++block) {
    const Vector values = read_block(file.get(), block);
    all.insert(all.end(), values.data<KeyEntry>(), values.data<KeyEntry>() + values.size());
  }
  return all;
}

void KeyIndex::match(std::span<const KeyEntry> probes, const Visit& visit) const {
  const std::unique_ptr<File> file = open();
  for (size_t block = 0; block < fences_.size(); ++block) {
    // Entries with one hash may lie on both sides of a fence.
    const uint64_t last = block + 1 < fences_.size() ? hash_in(fences_[block + 1].first) : UINT64_MAX;
    probes = {std::ranges::lower_bound(probes, hash_in(fences_[block].first), {}, hash_in), probes.end()};
    if (probes.empty() || hash_in(probes[0]) > last) continue;
    const Vector values = read_block(file.get(), block);
    const KeyEntry* next = values.data<KeyEntry>();
    const KeyEntry* end = next + values.size();
    for (const KeyEntry probe : probes) {
      while (next != end && hash_in(*next) < hash_in(probe)) ++next;
      if (next == end) break;
      for (const KeyEntry* found = next; found != end && hash_in(*found) == hash_in(probe); ++found)
        visit(probe, *found);
    }
  }
}

}  // namespace tenon::storage
