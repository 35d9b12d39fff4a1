#pragma once

#include "cache/row_cache.h"
#include "exec/aggregator/aggregator.h"
#include "exec/aggregator/group_table.h"
#include "expression/evaluate.h"

namespace tenon::exec {

struct AggregatorSetup {
  AggregatorSetup(AggregatorSpec given, cache::CacheRoom given_room)
      : spec(std::move(given)),
        key_layout(std::span(spec.input).first(spec.key_count)),
        input_layout(spec.input),
        room(std::move(given_room)) {}

  [[nodiscard]] bool states_grow() const;

  AggregatorSpec spec;
  cache::RowLayout key_layout;
  cache::RowLayout input_layout;
  cache::CacheRoom room;
};

// The calls' states for groups that are numbered from 0, for one thread.
class GroupStates {
 public:
  explicit GroupStates(const AggregatorSetup& setup);

  void resize(size_t groups);
  void update(const Batch& input, Rows groups);
  void merge(const GroupStates& other, Rows from, Rows to);
  // How many of `count` groups from `first` can be finished at once.
  [[nodiscard]] size_t fitting_groups(size_t first, size_t count) const;
  // Appends a column for each call.
  void finish(size_t first, Batch& output) const;
  [[nodiscard]] size_t byte_size() const { return reservation_.size(); }

 private:
  void account();

  const AggregatorSpec& spec_;
  std::vector<std::unique_ptr<expression::Accumulator>> states_;
  Reservation reservation_;
  expression::Memos memos_;
};

// Groups with their keys and states, for one thread.
class Groups : public std::enable_shared_from_this<Groups> {
 public:
  explicit Groups(std::shared_ptr<const AggregatorSetup> setup);

  [[nodiscard]] size_t size() const { return table_.size(); }
  [[nodiscard]] GroupTable& table() { return table_; }

  void add_empty_groups(const Batch& keys);
  // With `overflow`, no group is added: the rows that would need one go there. If states grow, all rows do.
  void add_rows(const Batch& input, cache::RowCache::Writer* overflow);
  void merge(const Groups& other, Rows theirs);
  // Gives fewer than `count` groups if their results are large.
  [[nodiscard]] Batch finish(size_t first, size_t count) const;

  [[nodiscard]] cache::SpillArea::Sizes sizes() const { return {table_.byte_size(), states_.byte_size()}; }

 private:
  std::shared_ptr<const AggregatorSetup> setup_;
  GroupTable table_;
  GroupStates states_;
};

}  // namespace tenon::exec
