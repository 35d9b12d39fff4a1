// Finds the rows of one part by the hashes of their keys.
#pragma once

#include "cache/shelf.h"
#include "io/input_file.h"

namespace tenon::storage {

// The top bits of a key's hash, and below them the number of its row. Equal keys have equal hashes in every release.
using KeyEntry = uint64_t;
inline constexpr int kRowBits = 20;
inline constexpr uint64_t kMostPartRows = uint64_t{1} << kRowBits;

[[nodiscard]] inline uint64_t hash_in(KeyEntry entry) { return entry >> kRowBits; }
[[nodiscard]] inline uint32_t row_in(KeyEntry entry) { return entry % kMostPartRows; }
// Appends one for each row whose key has no NULL.
void append_entries(const Batch& keys, uint32_t first_row, std::vector<KeyEntry>& entries);
void sort_entries(std::vector<KeyEntry>& entries);

// Sorted entries, in blocks of which only the first entries stay in memory. Thread-safe.
class KeyIndex {
 public:
  using Visit = std::function<void(KeyEntry probe, KeyEntry found)>;
  // Thrown for a block of a file that does not match its checksum.
  struct Damaged {};

  KeyIndex(std::span<const KeyEntry> entries, cache::Shelf& shelf);
  static void write_file(std::span<const KeyEntry> entries, const std::filesystem::path& path);
  // Null if it is missing or damaged.
  [[nodiscard]] static std::shared_ptr<const KeyIndex> open_file(const std::filesystem::path& path);

  [[nodiscard]] std::vector<KeyEntry> entries() const;
  // Calls `visit` for each pair with the same hash. `probes` are sorted.
  void match(std::span<const KeyEntry> probes, const Visit& visit) const;

 private:
  struct Fence {
    KeyEntry first = 0;
    uint64_t checksum = 0;
  };

  KeyIndex() = default;
  [[nodiscard]] std::unique_ptr<File> open() const;
  [[nodiscard]] Vector read_block(const File* file, size_t block) const;

  uint64_t size_ = 0;
  std::vector<Fence> fences_;
  std::filesystem::path path_;  // or else the blocks
  std::vector<cache::StoredBatch> blocks_;
};

}  // namespace tenon::storage
