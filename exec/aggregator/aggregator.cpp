// The hash Aggregator.
//
// 1. Each worker aggregates its own rows. Once memory is short it adds no more groups: a row that would need one goes
//    to a cache file, partitioned by hash.
// 2. For each range of hashes, the workers' groups are merged, and then that partition's rows are added.
// 3. If memory is short there too, the rows of new groups are partitioned again. Those groups are in no table, so each
//    of these partitions is aggregated by itself.
#include "exec/aggregator/aggregator.h"

#include <bit>
#include <utility>

#include "cache/partition_reader.h"
#include "exec/aggregator/groups.h"

namespace tenon::exec {
namespace {

using cache::RowCache;

constexpr unsigned kRangeBits = 8;
constexpr size_t kRanges = size_t{1} << kRangeBits;
constexpr size_t kMostPartitions = 64;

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
  // A table's arrays double as it grows, so only a share of the room may be filled before one more batch.
  [[nodiscard]] bool is_short_of_memory(double share) const {
    const cache::CacheRoom& room = setup->room;
    const auto wanted = static_cast<size_t>(static_cast<double>(room.memory->used() + 1) / share);
    return setup->spec.key_count > 0 && (wanted > room.tightest() || !room.may_keep(0, wanted));
  }

  [[nodiscard]] std::unique_ptr<RowCache> make_overflow(size_t workers, unsigned level) const {
    const cache::CacheRoom& room = setup->room;
    const auto partitioning =
        cache::Partitioning::to_fit(std::min(room.total_bytes, room.data_bytes), workers, kMostPartitions, level);
    auto rows = std::make_unique<RowCache>(setup->input_layout, room, partitioning);
    rows->spill_everything();
    return rows;
  }

  std::shared_ptr<const AggregatorSetup> setup;
  std::mutex mutex;
  std::vector<Partial> partials;
  std::unique_ptr<RowCache> overflow;
};

class AggregateStage final : public Stage {
 public:
  explicit AggregateStage(Aggregation& aggregation)
      : aggregation_(aggregation), groups_(std::make_shared<Groups>(aggregation.setup)) {
    const AggregatorSpec& spec = aggregation.setup->spec;
    for (const std::vector<Value>& seed : spec.seeds) {
      groups_->add_empty_groups(Batch::from_rows(std::span(spec.input).first(spec.key_count), {&seed, 1}));
    }
  }

  Step push(Task& task, const Batch& input, Batch& /*output*/) override {
    // These groups stay until the end, so they leave room for the partitions' own.
    constexpr double kShare = 0.35;
    if (!overflow_ && aggregation_.is_short_of_memory(kShare)) {
      const std::scoped_lock lock(aggregation_.mutex);
      if (!aggregation_.overflow) aggregation_.overflow = aggregation_.make_overflow(task.worker_count, 0);
      overflow_.emplace(*aggregation_.overflow);
    }
    groups_->add_rows(input, overflow_ ? &*overflow_ : nullptr);
    return Step::kNeedInput;
  }

  Step finish(Task& task, Batch& /*output*/) override {
    if (overflow_) overflow_->finish();
    groups_->table().drop_index();
    Partial partial{std::move(groups_)};
    if (task.worker_count > 1 || overflow_) partial.list_by_range(*aggregation_.setup->room.memory);
    const std::scoped_lock lock(aggregation_.mutex);
    if (partial.groups->size() > 0) aggregation_.partials.push_back(std::move(partial));
    return Step::kDone;
  }

 private:
  Aggregation& aggregation_;
  std::shared_ptr<Groups> groups_;
  std::optional<RowCache::Writer> overflow_;
};

// With one partial result and nothing spilled, a morsel is a batch of its groups. Otherwise it is a run of ranges.
struct GroupSource final : Source {
  explicit GroupSource(std::shared_ptr<Aggregation> given) : aggregation(std::move(given)) {}

  size_t start(size_t max_workers) override {
    constexpr size_t kMergedGroups = 8 * kBatchRows;
    size_t groups = 0;
    for (const Partial& partial : aggregation->partials) groups += partial.groups->size();
    merges = aggregation->partials.size() > 1 || aggregation->overflow;
    morsels =
        merges ? std::min(std::bit_ceil(groups / kMergedGroups), kRanges) : (groups + kBatchRows - 1) / kBatchRows;
    if (aggregation->overflow) {
      spilled = aggregation->overflow->take_partitions();
      morsels = spilled.size();
    }
    return std::clamp<size_t>(morsels, 1, max_workers);
  }
  std::unique_ptr<Reader> make_reader() override;

  std::shared_ptr<Aggregation> aggregation;
  bool merges = false;
  size_t morsels = 0;
  std::vector<cache::Partition> spilled;  // none, or one for each morsel
  std::atomic<size_t> next_morsel = 0;
};

class GroupReader final : public Reader {
 public:
  explicit GroupReader(GroupSource& source) : source_(source), aggregation_(*source.aggregation) {}

  Pull pull(Task& task, Batch& output) override {
    if (!groups_ && waiting_.empty()) {
      task.morsel = source_.next_morsel++;
      if (task.morsel >= source_.morsels) return Pull::kDone;
      start_morsel(task.morsel);
    } else if (!groups_) {
      groups_ = std::make_shared<Groups>(aggregation_.setup);
      start_partition(std::move(waiting_.back()));
      waiting_.pop_back();
    }
    if (rows_) {
      add_spilled_rows(task);
      return Pull::kRows;
    }
    const size_t count = std::min(kBatchRows, groups_->size() - next_group_);
    if (count > 0) output = groups_->finish(next_group_, count);
    next_group_ += count;
    if (source_.merges && next_group_ < groups_->size()) return Pull::kRows;
    groups_.reset();
    next_group_ = 0;
    return waiting_.empty() ? Pull::kLastRows : Pull::kRows;
  }

 private:
  struct Spilled {
    cache::Partition rows;
    unsigned level = 0;
  };

  void start_morsel(size_t morsel) {
    if (!source_.merges) {
      groups_ = aggregation_.partials[0].groups;
      next_group_ = morsel * kBatchRows;
      return;
    }
    const size_t width = kRanges / source_.morsels;
    groups_ = std::make_shared<Groups>(aggregation_.setup);
    for (const Partial& partial : aggregation_.partials) {
      const size_t end = partial.range_starts[(morsel + 1) * width];
      for (size_t next = partial.range_starts[morsel * width]; next < end; next += kBatchRows) {
        groups_->merge(*partial.groups, Rows(partial.by_range).subspan(next, std::min(kBatchRows, end - next)));
      }
    }
    if (!source_.spilled.empty()) start_partition({std::move(source_.spilled[morsel])});
  }

  void start_partition(Spilled partition) {
    partition_ = std::move(partition);
    rows_.emplace(aggregation_.setup->input_layout, partition_.rows.spilled_pages, *aggregation_.setup->room.memory);
    rows_added_ = 0;
  }

  void add_spilled_rows(const Task& task) {
    constexpr double kShare = 0.75;
    if (const Batch batch = rows_->next(); batch.size > 0) {
      // Some rows are always taken in, so that every pass gets on.
      if (!overflow_ && rows_added_ >= kBatchRows && aggregation_.is_short_of_memory(kShare)) {
        overflow_ = aggregation_.make_overflow(task.worker_count, partition_.level + 1);
        overflow_writer_.emplace(*overflow_);
      }
      groups_->add_rows(batch, overflow_ ? &*overflow_writer_ : nullptr);
      rows_added_ += batch.size;
      return;
    }
    rows_.reset();
    if (!overflow_) return;
    overflow_writer_->finish();
    overflow_writer_.reset();
    for (cache::Partition& rows : std::exchange(overflow_, nullptr)->take_partitions()) {
      if (rows.rows > 0) waiting_.push_back({std::move(rows), partition_.level + 1});
    }
  }

  GroupSource& source_;
  Aggregation& aggregation_;
  std::shared_ptr<Groups> groups_;
  size_t next_group_ = 0;

  Spilled partition_;
  std::optional<cache::PartitionReader> rows_;  // while some are left to add
  size_t rows_added_ = 0;
  std::unique_ptr<RowCache> overflow_;
  std::optional<RowCache::Writer> overflow_writer_;
  std::vector<Spilled> waiting_;
};

std::unique_ptr<Reader> GroupSource::make_reader() { return std::make_unique<GroupReader>(*this); }

}  // namespace

Breaker make_aggregator(AggregatorSpec spec, cache::CacheRoom room) {
  const auto aggregation = std::make_shared<Aggregation>();
  aggregation->setup = std::make_shared<AggregatorSetup>(std::move(spec), std::move(room));
  return {make_operator<AggregateStage>(aggregation), std::make_unique<GroupSource>(aggregation)};
}

}  // namespace tenon::exec
