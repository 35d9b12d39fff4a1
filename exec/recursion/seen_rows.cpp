#include "exec/recursion/seen_rows.h"

#include <utility>

#include "vector/hash.h"

namespace tenon::exec {
namespace {

// The hash tables take the rest.
cache::CacheRoom with_a_quarter(cache::CacheRoom room) {
  room.bytes_if_alone /= 4;
  return room;
}

Selection find_in(GroupTable& table, const Batch& batch) {
  std::vector<uint64_t> hashes(batch.size);
  hash_rows(batch.columns, batch.size, hashes.data());
  Selection groups(batch.size);
  table.find(batch.columns, hashes, groups.data());
  return groups;
}

}  // namespace

SeenRows::SeenRows(std::span<const Type> types, cache::CacheRoom room)
    : layout_(types),
      room_(std::move(room)),
      table_(layout_, *room_.memory),
      spilled_(with_a_quarter(room_)),
      put_off_(with_a_quarter(room_)) {}

bool SeenRows::is_short_of_memory(size_t share) const {
  const size_t wanted = room_.memory->used() * share;
  return wanted > room_.index_bytes || !room_.may_keep(0, wanted);
}

Batch SeenRows::add(const Batch& batch) {
  if (filter_.size() == 0 && is_short_of_memory(4)) {
    filter_ = Block::zeroed(*room_.memory, std::max(room_.tightest() / 16, 64 * kKilobyte));
  }
  if (filter_.size() == 0) {
    const size_t known = table_.size();
    Selection groups(batch.size);
    table_.find_or_add(batch.columns, batch.size, groups.data());
    return layout_.gather_all(table_.rows().subspan(known), nullptr).compacted();
  }
  const Selection groups = find_in(table_, batch);
  Selection missing;
  for (uint32_t row = 0; row < batch.size; ++row) {
    if (groups[row] == GroupTable::kNoGroup) missing.push_back(row);
  }
  if (!missing.empty()) put_off_.append(batch.take(missing).compacted());
  return {};
}

std::optional<Batch> SeenRows::settle() {
  if (!block_ && next_put_off_ == put_off_.end()) return std::nullopt;
  if (!block_) {
    load_block();
  } else if (next_spilled_ != SIZE_MAX) {
    compare_with_spilled();
  } else {
    return give_block();
  }
  return Batch();
}

bool SeenRows::set_filter_bit(uint64_t hash) {
  uint8_t& byte = filter_.data<uint8_t>()[(hash >> 3) % filter_.size()];
  const auto bit = static_cast<uint8_t>(1U << (hash & 7));
  return (std::exchange(byte, byte | bit) & bit) != 0;
}

void SeenRows::load_block() {
  constexpr size_t kSmallestBlock = kMegabyte;  // each is compared with all that has spilled
  block_.emplace(layout_, *room_.memory);
  do {
    const Batch batch = put_off_.get(next_put_off_++);
    put_off_.pop_front();
    Selection groups(batch.size);
    block_->find_or_add(batch.columns, batch.size, groups.data());
  } while (next_put_off_ < put_off_.end() && block_->byte_size() < std::max(room_.tightest() / 8, kSmallestBlock));
  bool may_be_seen = false;
  for (const uint64_t hash : block_->hashes()) may_be_seen |= set_filter_bit(hash);
  block_seen_.assign(block_->size(), false);
  next_spilled_ = may_be_seen ? 0 : SIZE_MAX;
  next_given_ = 0;
}

void SeenRows::compare_with_spilled() {
  const bool is_tail = next_spilled_ == spilled_.end();
  const Batch batch = is_tail ? spilled_tail_ : spilled_.get(next_spilled_);
  next_spilled_ = is_tail ? SIZE_MAX : next_spilled_ + 1;
  for (const uint32_t group : find_in(*block_, batch)) {
    if (group != GroupTable::kNoGroup) block_seen_[group] = true;
  }
}

Batch SeenRows::give_block() {
  std::vector<cache::Row> rows;
  const size_t most_bytes = MemoryBudget::batch_bytes();
  for (size_t bytes = 0;
       next_given_ < block_->size() && rows.size() + spilled_tail_.size < kBatchRows && bytes < most_bytes;
       ++next_given_) {
    if (!block_seen_[next_given_]) bytes += layout_.size_of(rows.emplace_back(block_->rows()[next_given_]));
  }
  Batch fresh = layout_.gather_all(rows, nullptr).compacted();
  if (next_given_ == block_->size()) block_.reset();
  spilled_tail_ = spilled_tail_.size == 0 ? fresh : Batch::concatenate(std::array{spilled_tail_, fresh}).compacted();
  if (spilled_tail_.size >= kBatchRows / 4 || spilled_tail_.byte_size() >= most_bytes)
    spilled_.append(std::exchange(spilled_tail_, {}));
  return fresh;
}

}  // namespace tenon::exec
