#include "connectors/lake/deleted_keys.h"

#include <bit>

#include "core/error.h"
#include "core/interrupts.h"
#include "vector/hash.h"
#include "vector/sort_key.h"

namespace tenon::connectors::lake {
namespace {

constexpr uint32_t kEmptySlot = UINT32_MAX;

Vector keys_of_rows(std::span<const Vector> columns) {
  return make_sort_keys(columns, std::vector<Direction>(columns.size()), columns[0].size());
}

std::vector<uint64_t> hashes_of_keys(const Vector& keys) {
  std::vector<uint64_t> hashes(keys.size());
  hash_rows({&keys, 1}, hashes.size(), hashes.data());
  return hashes;
}

}  // namespace

void DeletedKeys::add(std::span<const Vector> columns, int64_t sequence) {
  if (parts_.size() >= kEmptySlot / kBatchRows)
    throw Error(SqlState::kProgramLimitExceeded, "a partition has too many equality deletes")
        .hint("Compact the table.");
  parts_.push_back({keys_of_rows(columns).compacted(), sequence});
  key_bytes_ += parts_.back().keys.byte_size();
}

void DeletedKeys::finish() {
  size_t count = 0;
  for (const Part& part : parts_) count += part.keys.size();
  slots_.assign(std::bit_ceil(count + count / 2 + 1), kEmptySlot);
  for (size_t part = 0; part < parts_.size(); ++part) {
    check_interrupts();
    const Vector& keys = parts_[part].keys;
    const std::vector<uint64_t> hashes = hashes_of_keys(keys);
    for (size_t row = 0; row < keys.size(); ++row) {
      uint32_t& slot = slots_[slot_of(keys.data<Text>()[row], hashes[row])];
      if (slot == kEmptySlot) slot = part * kBatchRows + row;
    }
  }
}

size_t DeletedKeys::slot_of(const Text& key, uint64_t hash) const {
  for (size_t slot = hash;; ++slot) {
    slot &= slots_.size() - 1;
    const uint32_t entry = slots_[slot];
    if (entry == kEmptySlot || parts_[entry / kBatchRows].keys.data<Text>()[entry % kBatchRows] == key) return slot;
  }
}

void DeletedKeys::clear_flags(std::span<const Vector> columns, int64_t sequence, std::span<uint8_t> flags) const {
  const Vector keys = keys_of_rows(columns);
  const std::vector<uint64_t> hashes = hashes_of_keys(keys);
  for (size_t row = 0; row < flags.size(); ++row) {
    const uint32_t entry = slots_[slot_of(keys.data<Text>()[row], hashes[row])];
    if (entry != kEmptySlot && parts_[entry / kBatchRows].sequence > sequence) flags[row] = 0;
  }
}

}  // namespace tenon::connectors::lake
