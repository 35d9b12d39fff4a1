// The rows that a recursive UNION has given, so that it gives none twice.
#pragma once

#include "cache/batch_cache.h"
#include "exec/aggregator/group_table.h"

namespace tenon::exec {

// While they fit they are a hash table. After that, a row that the table lacks is put off to the end of its round, and
// then compared with those in cache files, a block at a time. A filter of their hashes spares most of those passes.
class SeenRows {
 public:
  SeenRows(std::span<const Type> types, cache::CacheRoom room);

  // The rows that are known now to be new.
  [[nodiscard]] Batch add(const Batch& batch);
  // At a round's end, call this until it gives nothing: the new ones among those that were put off.
  [[nodiscard]] std::optional<Batch> settle();

 private:
  [[nodiscard]] bool is_short_of_memory(size_t share) const;
  void load_block();
  void compare_with_spilled();
  [[nodiscard]] Batch give_block();
  // Returns whether it was set before.
  bool set_filter_bit(uint64_t hash);

  cache::RowLayout layout_;
  cache::CacheRoom room_;
  GroupTable table_;
  Block filter_;  // none while the table has room
  cache::BatchCache spilled_;
  Batch spilled_tail_;  // too few for a batch of their own

  cache::BatchCache put_off_;
  size_t next_put_off_ = 0;
  std::optional<GroupTable> block_;
  std::vector<bool> block_seen_;
  size_t next_spilled_ = 0;  // to compare the block with; the tail counts as the last
  size_t next_given_ = 0;
};

}  // namespace tenon::exec
