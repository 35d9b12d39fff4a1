#include "exec/aggregator/group_table.h"

#include <bit>

#include "core/error.h"
#include "core/interrupts.h"
#include "vector/hash.h"

namespace tenon::exec {
namespace {

constexpr uint64_t kTagBits = 0xffffffff00000000;
constexpr size_t kLookAhead = 16;

}  // namespace

GroupTable::GroupTable(const cache::RowLayout& layout, MemoryAccount& memory)
    : layout_(layout), memory_(memory), arena_(layout, memory), reservation_(memory), grid_(memory) {
  if (layout.column_count() != 1 || !(layout.type(0).is_integer() || layout.type(0).id == TypeId::kTimestamp)) return;
  const Vector null = Vector::all_null(layout.type(0), 1);
  hash_rows({&null, 1}, 1, &hash_of_null_.emplace());
}

void GroupTable::reserve(size_t groups) {
  if (groups * 3 <= slot_mask_ * 2) return;
  if (groups >= UINT32_MAX) throw Error(SqlState::kProgramLimitExceeded, "a query has more than 4 billion groups");
  const size_t count = std::bit_ceil(groups * 2);
  slots_ = {};
  slots_ = Block::zeroed(memory_, count * sizeof(uint64_t));
  slot_mask_ = count - 1;
  auto* slots = slots_.data<uint64_t>();
  for (size_t group = 0; group < hashes_.size(); ++group) {
    count_turn(group);
    if (group + kLookAhead < hashes_.size()) __builtin_prefetch(&slots[hashes_[group + kLookAhead] & slot_mask_], 1);
    size_t at = hashes_[group] & slot_mask_;
    while (slots[at] != 0) at = (at + 1) & slot_mask_;
    slots[at] = (hashes_[group] & kTagBits) | (group + 1);
  }
}

bool GroupTable::find_in_grid(std::span<const Vector> keys, size_t size, uint32_t* groups) {
  constexpr size_t kFewestRows = 64;
  std::array<uint32_t, kBatchRows> places;
  if (size < kFewestRows || !grid_.place(keys, this->size(), places.data())) return false;
  if (grid_.find({places.data(), size}, groups)) return true;
  std::array<uint32_t, kBatchRows> unknown;
  size_t count = 0;
  for (uint32_t row = 0; row < size; ++row) {
    unknown[count] = row;
    count += groups[row] == KeyGrid::kUnknown ? 1 : 0;
  }
  std::array<uint32_t, kBatchRows> found;
  hash_and_add(Batch{{keys.begin(), keys.end()}}.take({unknown.data(), count}).columns, count, found.data());
  for (size_t i = 0; i < count; ++i) grid_.remember(places[unknown[i]], groups[unknown[i]] = found[i]);
  return true;
}

void GroupTable::find_or_add(std::span<const Vector> keys, size_t size, uint32_t* groups) {
  if (find_in_grid(keys, size, groups)) return;
  const std::optional<Vector> known =
      memo_.results_for(keys, TypeId::kInteger, MemoryBudget::batch_bytes(), [&](const Selection& rows) {
        Vector found(TypeId::kInteger, rows.size());
        hash_and_add(Batch{{keys.begin(), keys.end()}}.take(rows).columns, rows.size(), found.mutable_data<uint32_t>());
        return found;
      });
  known ? void(std::copy_n(known->data<uint32_t>(), size, groups)) : hash_and_add(keys, size, groups);
}

void GroupTable::hash_and_add(std::span<const Vector> keys, size_t size, uint32_t* groups) {
  std::array<uint64_t, kBatchRows> hashes;
  hash_rows(keys, size, hashes.data());
  find_or_add(keys, {hashes.data(), size}, groups);
}

void GroupTable::find_or_add(std::span<const Vector> keys, std::span<const uint64_t> hashes, uint32_t* groups) {
  reserve(size() + hashes.size());
  look_up(keys, hashes, groups, true);
}

void GroupTable::find(std::span<const Vector> keys, std::span<const uint64_t> hashes, uint32_t* groups) {
  reserve(1);
  look_up(keys, hashes, groups, false);
}

void GroupTable::look_up(std::span<const Vector> keys, std::span<const uint64_t> hashes, uint32_t* groups, bool add) {
  auto* slots = slots_.data<uint64_t>();
  const size_t mask = slot_mask_;
  std::array<size_t, kBatchRows> positions;
  std::array<cache::Row, kBatchRows> stored;
  for (size_t row = 0; row < hashes.size(); ++row) positions[row] = hashes[row] & mask;

  Selection fresh;
  Selection candidates;
  Selection mismatches;
  for (Rows open = all_rows(hashes.size()); !open.empty(); open = mismatches) {
    fresh.clear();
    candidates.resize(open.size());
    size_t candidate_count = 0;
    for (size_t i = 0; i < open.size(); ++i) {
      if (i + kLookAhead < open.size()) __builtin_prefetch(&slots[positions[open[i + kLookAhead]]]);
      const uint32_t row = open[i];
      const uint64_t tag = hashes[row] & kTagBits;
      size_t at = positions[row];
      while (slots[at] != 0 && (slots[at] & kTagBits) != tag) at = (at + 1) & mask;
      if (slots[at] != 0) {
        candidates[candidate_count++] = row;
        if (hash_of_null_) __builtin_prefetch(&hashes_[static_cast<uint32_t>(slots[at]) - 1]);
      } else if (add) {
        hashes_.push_back(hashes[row]);
        slots[at] = tag | hashes_.size();
        fresh.push_back(row);
      }
      groups[row] = static_cast<uint32_t>(slots[at]) - 1;
      positions[row] = (at + 1) & mask;
    }
    candidates.resize(candidate_count);
    rows_.resize(hashes_.size());
    if (!fresh.empty()) arena_.append(keys, fresh, &rows_[rows_.size() - fresh.size()]);
    if (hash_of_null_) {
      const auto is_settled = [&](uint32_t row) {
        return hashes[row] == hashes_[groups[row]] && hashes[row] != *hash_of_null_;
      };
      std::erase_if(candidates, is_settled);
    }
    for (const uint32_t row : candidates) __builtin_prefetch(stored[row] = rows_[groups[row]]);
    mismatches.clear();
    layout_.match(keys, stored.data(), candidates, mismatches);
  }
  reservation_.resize((rows_.capacity() + hashes_.capacity()) * sizeof(uint64_t));
}

}  // namespace tenon::exec
