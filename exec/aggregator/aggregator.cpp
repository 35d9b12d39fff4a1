// The hash Aggregator. Each worker aggregates its own rows; their groups are then merged, a range of hashes at a time.
#include "exec/aggregator/aggregator.h"

#include <atomic>
#include <bit>
#include <mutex>

#include "exec/aggregator/group_table.h"
#include "exec/aggregator/ordered_accumulator.h"
#include "expression/evaluate.h"

namespace tenon::exec {
namespace {

using expression::Accumulator;
using expression::types_of;

struct Setup {
  Setup(AggregatorSpec given, std::shared_ptr<MemoryAccount> account)
      : spec(std::move(given)), layout(types_of(spec.keys)), memory(std::move(account)) {}

  AggregatorSpec spec;
  cache::RowLayout layout;
  std::shared_ptr<MemoryAccount> memory;
};

// Groups with their states.
class Groups : public std::enable_shared_from_this<Groups> {
 public:
  explicit Groups(std::shared_ptr<const Setup> setup)
      : setup_(std::move(setup)), table_(setup_->layout, *setup_->memory), states_memory_(*setup_->memory) {
    for (const AggregatorSpec::Call& call : setup_->spec.calls) {
      std::vector<Type> types = types_of(call.args);
      types.emplace_back(TypeId::kBytea);
      states_.push_back(call.order.empty() ? call.accumulator()
                                           : make_ordered_accumulator(call.accumulator, types, *setup_->memory));
    }
    if (setup_->spec.keys.empty()) number({.size = 1});
  }

  [[nodiscard]] size_t size() const { return table_.size(); }
  [[nodiscard]] GroupTable& table() { return table_; }

  Selection number(const Batch& keys) {
    Selection groups(keys.size);
    if (!keys.columns.empty() || size() == 0) table_.find_or_add(keys.columns, keys.size, groups.data());
    for (const auto& state : states_) state->resize(size());
    return groups;
  }

  void add_rows(const Batch& input) {
    const Selection groups = number(expression::evaluate_all(setup_->spec.keys, input));
    for (size_t i = 0; i < states_.size(); ++i) {
      const AggregatorSpec::Call& call = setup_->spec.calls[i];
      if (!call.filter) {
        update(call, *states_[i], input, groups);
        continue;
      }
      Selection rows = expression::select(*call.filter, input);
      const Batch passed = input.take(rows);
      for (uint32_t& row : rows) row = groups[row];
      if (!rows.empty()) update(call, *states_[i], passed, rows);
    }
    account_for_states();
  }

  void merge(const Groups& other, Rows theirs) {
    std::vector<cache::Row> rows;
    std::vector<uint64_t> hashes;
    for (const uint32_t group : theirs) {
      rows.push_back(other.table_.rows()[group]);
      hashes.push_back(other.table_.hashes()[group]);
      __builtin_prefetch(rows.back());
    }
    Selection ours(theirs.size());
    if (!setup_->spec.keys.empty()) {
      table_.find_or_add(setup_->layout.gather_all(rows, nullptr).columns, hashes, ours.data());
    }
    for (size_t i = 0; i < states_.size(); ++i) {
      states_[i]->resize(size());
      states_[i]->merge(*other.states_[i], theirs, ours);
    }
    account_for_states();
  }

  [[nodiscard]] Batch finish(size_t first, size_t count) const {
    Batch batch = setup_->layout.gather_all(table_.rows().subspan(first, count), shared_from_this());
    for (const auto& state : states_) batch.columns.push_back(state->finish(first, count));
    return batch;
  }

 private:
  static void update(const AggregatorSpec::Call& call, Accumulator& state, const Batch& input, Rows groups) {
    Batch args = expression::evaluate_all(call.args, input);
    if (!call.order.empty()) {
      const Batch order = expression::evaluate_all(call.order, input);
      args.columns.push_back(make_sort_keys(order.columns, call.directions, input.size));
    }
    state.update(args.columns, groups);
  }

  void account_for_states() {
    size_t bytes = 0;
    for (const auto& state : states_) bytes += state->byte_size();
    states_memory_.resize(bytes);
  }

  std::shared_ptr<const Setup> setup_;
  GroupTable table_;
  std::vector<std::unique_ptr<Accumulator>> states_;
  Reservation states_memory_;
};

constexpr unsigned kRangeBits = 8;
constexpr size_t kRanges = size_t{1} << kRangeBits;

// One worker's groups, listed by range of hashes.
struct Partial {
  std::shared_ptr<Groups> groups;
  Selection by_range;
  std::array<size_t, kRanges + 1> range_starts{};
  Reservation memory;

  void list_by_range(MemoryAccount& account) {
    const std::span<const uint64_t> hashes = groups->table().hashes();
    memory = Reservation(account, hashes.size() * sizeof(uint32_t));
    for (const uint64_t hash : hashes) ++range_starts[(hash >> (64 - kRangeBits)) + 1];
    for (size_t range = 0; range < kRanges; ++range) range_starts[range + 1] += range_starts[range];
    auto next = range_starts;
    by_range.resize(hashes.size());
    for (size_t group = 0; group < hashes.size(); ++group) by_range[next[hashes[group] >> (64 - kRangeBits)]++] = group;
  }
};

struct Aggregation {
  std::shared_ptr<const Setup> setup;
  std::mutex mutex;
  std::vector<Partial> partials;
};

class AggregateStage final : public Stage {
 public:
  explicit AggregateStage(Aggregation& aggregation)
      : aggregation_(aggregation), groups_(std::make_shared<Groups>(aggregation.setup)) {
    const AggregatorSpec& spec = aggregation.setup->spec;
    for (const std::vector<Value>& seed : spec.seeds)
      groups_->number(Batch::from_rows(types_of(spec.keys), {&seed, 1}));
  }

  Step push(Task& /*task*/, const Batch& input, Batch& /*output*/) override {
    groups_->add_rows(input);
    return Step::kNeedInput;
  }

  Step finish(Task& task, Batch& /*output*/) override {
    groups_->table().drop_index();
    Partial partial{std::move(groups_)};
    if (task.worker_count > 1) partial.list_by_range(*aggregation_.setup->memory);
    const std::scoped_lock lock(aggregation_.mutex);
    if (partial.groups->size() > 0) aggregation_.partials.push_back(std::move(partial));
    return Step::kDone;
  }

 private:
  Aggregation& aggregation_;
  std::shared_ptr<Groups> groups_;
};

// With one partial result, a morsel is a batch of its groups. With more, it is a run of ranges, merged.
class GroupSource final : public Source {
 public:
  explicit GroupSource(std::shared_ptr<Aggregation> aggregation) : aggregation_(std::move(aggregation)) {}

  size_t start(size_t max_workers) override {
    constexpr size_t kMergedGroups = 8 * kBatchRows;
    size_t groups = 0;
    for (const Partial& partial : aggregation_->partials) groups += partial.groups->size();
    morsels_ =
        merges() ? std::min(std::bit_ceil(groups / kMergedGroups), kRanges) : (groups + kBatchRows - 1) / kBatchRows;
    return std::clamp<size_t>(morsels_, 1, max_workers);
  }

  std::unique_ptr<Reader> make_reader() override { return std::make_unique<GroupReader>(*this); }

 private:
  class GroupReader final : public Reader {
   public:
    explicit GroupReader(GroupSource& source) : source_(source) {}

    Pull pull(Task& task, Batch& output) override {
      if (!groups_) {
        task.morsel = source_.next_morsel_++;
        if (task.morsel >= source_.morsels_) return Pull::kDone;
        groups_ = source_.merges() ? source_.merge(task.morsel) : source_.aggregation_->partials[0].groups;
        next_ = source_.merges() ? 0 : task.morsel * kBatchRows;
      }
      const size_t count = std::min(kBatchRows, groups_->size() - next_);
      if (count > 0) output = groups_->finish(next_, count);
      next_ += count;
      if (source_.merges() && next_ < groups_->size()) return Pull::kRows;
      groups_.reset();
      return Pull::kLastRows;
    }

   private:
    GroupSource& source_;
    std::shared_ptr<Groups> groups_;
    size_t next_ = 0;
  };

  [[nodiscard]] bool merges() const { return aggregation_->partials.size() > 1; }

  [[nodiscard]] std::shared_ptr<Groups> merge(size_t morsel) const {
    const size_t width = kRanges / morsels_;
    auto merged = std::make_shared<Groups>(aggregation_->setup);
    for (const Partial& partial : aggregation_->partials) {
      const size_t end = partial.range_starts[(morsel + 1) * width];
      for (size_t next = partial.range_starts[morsel * width]; next < end; next += kBatchRows) {
        merged->merge(*partial.groups, Rows(partial.by_range).subspan(next, std::min(kBatchRows, end - next)));
      }
    }
    return merged;
  }

  std::shared_ptr<Aggregation> aggregation_;
  size_t morsels_ = 0;
  std::atomic<size_t> next_morsel_ = 0;
};

}  // namespace

Breaker make_aggregator(AggregatorSpec spec, std::shared_ptr<MemoryAccount> memory) {
  const auto aggregation = std::make_shared<Aggregation>();
  aggregation->setup = std::make_shared<Setup>(std::move(spec), std::move(memory));
  return {make_operator<AggregateStage>(aggregation), std::make_unique<GroupSource>(aggregation)};
}

}  // namespace tenon::exec
