#include "exec/aggregator/groups.h"

#include "exec/aggregator/ordered_accumulator.h"
#include "vector/hash.h"

namespace tenon::exec {
namespace {

void update_call(const AggregatorSpec::Call& call, expression::Accumulator& state, const Batch& input, Rows groups,
                 expression::Memos& memos) {
  if (groups.empty()) return;
  Batch args = expression::evaluate_all(call.args, input, &memos);
  if (!call.order.empty()) {
    const Batch order = expression::evaluate_all(call.order, input);
    args.columns.insert(args.columns.begin(), make_sort_keys(order.columns, call.directions, input.size));
  }
  state.update(args.columns, groups);
}

Selection groups_of(Selection rows, Rows groups) {
  for (uint32_t& row : rows) row = groups[row];
  return rows;
}

}  // namespace

bool AggregatorSetup::states_grow() const {
  return std::any_of(spec.calls.begin(), spec.calls.end(), [](const AggregatorSpec::Call& call) { return call.grows; });
}

GroupStates::GroupStates(const AggregatorSetup& setup) : spec_(setup.spec), reservation_(*setup.room.memory) {
  for (const AggregatorSpec::Call& call : spec_.calls) {
    std::vector<Type> types = expression::types_of(call.args);
    types.insert(types.begin(), TypeId::kBytea);
    states_.push_back(call.order.empty() ? call.accumulator()
                                         : make_ordered_accumulator(call.accumulator, types, setup.room));
  }
}

void GroupStates::resize(size_t groups) {
  for (const auto& state : states_) state->resize(groups);
}

void GroupStates::update(const Batch& input, Rows groups) {
  for (size_t i = 0; i < states_.size(); ++i) {
    const AggregatorSpec::Call& call = spec_.calls[i];
    if (call.filter) {
      const Selection rows = expression::select(*call.filter, input, &memos_);
      update_call(call, *states_[i], input.pick(rows), groups_of(rows, groups), memos_);
    } else {
      update_call(call, *states_[i], input, groups, memos_);
    }
  }
  account();
}

void GroupStates::merge(const GroupStates& other, Rows from, Rows to) {
  for (size_t i = 0; i < states_.size(); ++i) states_[i]->merge(*other.states_[i], from, to);
  account();
}

size_t GroupStates::fitting_groups(size_t first, size_t count) const {
  for (size_t i = 0; i < states_.size(); ++i) {
    if (!spec_.calls[i].order.empty()) count = groups_within_batch(*states_[i], first, count);
  }
  return count;
}

void GroupStates::finish(size_t first, Batch& output) const {
  for (const auto& state : states_) output.columns.push_back(state->finish(first, output.size));
}

void GroupStates::account() {
  size_t bytes = 0;
  for (const auto& state : states_) bytes += state->byte_size();
  reservation_.resize(bytes);
}

Groups::Groups(std::shared_ptr<const AggregatorSetup> setup)
    : setup_(std::move(setup)), table_(setup_->key_layout, *setup_->room.memory), states_(*setup_) {
  if (setup_->spec.key_count == 0) add_empty_groups({.size = 1});
}

void Groups::add_empty_groups(const Batch& keys) {
  Selection groups(keys.size);
  table_.find_or_add(keys.columns, keys.size, groups.data());
  states_.resize(size());
}

void Groups::add_rows(const Batch& input, cache::RowCache::Writer* overflow) {
  const std::span<const Vector> keys = std::span(input.columns).first(setup_->spec.key_count);
  Selection groups(input.size);
  if (overflow == nullptr) {
    if (!keys.empty()) table_.find_or_add(keys, input.size, groups.data());
    states_.resize(size());
    return states_.update(input, groups);
  }
  std::vector<uint64_t> hashes(input.size);
  hash_rows(keys, input.size, hashes.data());
  if (setup_->states_grow()) {
    std::fill(groups.begin(), groups.end(), GroupTable::kNoGroup);
  } else {
    table_.find(keys, hashes, groups.data());
  }
  Selection found;
  Selection missing;
  for (uint32_t row = 0; row < input.size; ++row) {
    (groups[row] == GroupTable::kNoGroup ? missing : found).push_back(row);
    hashes[row] &= cache::kHashBits;
  }
  overflow->append(input.columns, hashes.data(), missing);
  if (!found.empty()) states_.update(input.take(found), groups_of(found, groups));
}

void Groups::merge(const Groups& other, Rows theirs) {
  std::vector<cache::Row> rows;
  std::vector<uint64_t> hashes;
  for (const uint32_t group : theirs) {
    rows.push_back(other.table_.rows()[group]);
    hashes.push_back(other.table_.hashes()[group]);
    __builtin_prefetch(rows.back());
  }
  Selection ours(theirs.size());
  table_.find_or_add(setup_->key_layout.gather_all(rows, nullptr).columns, hashes, ours.data());
  states_.resize(size());
  states_.merge(other.states_, theirs, ours);
}

Batch Groups::finish(size_t first, size_t count) const {
  Batch batch = setup_->key_layout.gather_all(table_.rows().subspan(first, states_.fitting_groups(first, count)),
                                              shared_from_this());
  states_.finish(first, batch);
  return batch;
}

}  // namespace tenon::exec
