#pragma once

#include "cache/row_cache.h"
#include "exec/aggregator/aggregator.h"
#include "exec/aggregator/group_table.h"

namespace tenon::exec {

struct AggregatorSetup {
  AggregatorSetup(AggregatorSpec given, cache::CacheRoom given_room)
      : spec(std::move(given)),
        key_layout(std::span(spec.input).first(spec.key_count)),
        input_layout(spec.input),
        room(std::move(given_room)) {}

  AggregatorSpec spec;
  cache::RowLayout key_layout;
  cache::RowLayout input_layout;
  cache::CacheRoom room;
};

// Groups with their states, for one thread.
class Groups : public std::enable_shared_from_this<Groups> {
 public:
  explicit Groups(std::shared_ptr<const AggregatorSetup> setup);

  [[nodiscard]] size_t size() const { return table_.size(); }
  [[nodiscard]] GroupTable& table() { return table_; }

  void add_empty_groups(const Batch& keys);
  // With `overflow`, no group is added: the rows that would need one go there.
  void add_rows(const Batch& input, cache::RowCache::Writer* overflow);
  void merge(const Groups& other, Rows theirs);
  [[nodiscard]] Batch finish(size_t first, size_t count) const;

 private:
  void update_states(const Batch& input, Rows groups);
  void resize_states();
  void account_for_states();

  std::shared_ptr<const AggregatorSetup> setup_;
  GroupTable table_;
  std::vector<std::unique_ptr<expression::Accumulator>> states_;
  Reservation states_memory_;
};

}  // namespace tenon::exec
