// The hash Aggregator.
//
// 1. Each worker aggregates its own rows. Once memory is short it adds no more groups: a row that would need one goes
//    to a cache file, partitioned by hash. It does the same, but keeps those rows in memory, once it sees that few rows
//    share a group: a partition's groups then fit the processor's cache, and need no merging.
// 2. For each range of hashes, the workers' groups are merged, and then that partition's rows are added.
// 3. If memory is short there too, the rows of new groups are partitioned again. Those groups are in no table, so each
//    of these partitions is aggregated by itself.
//
// States that grow, such as string_agg's, would fill memory even with no new group. So for them step 1 spills every
// row once memory is short, and a partition is split, before it is aggregated, until it is small. Each split
// aggregates the partition's most frequent hash at once, so that one large group is not written again and again.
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
constexpr size_t kRowOverhead = 2 * cache::RowLayout::kHeaderSize;
// Of the room, for the workers' groups. Those stay until the end, so they leave the rest for the partitions' own.
constexpr double kFirstShare = 0.35;

// One worker's groups, listed by range of hashes.
struct Partial {
  std::shared_ptr<Groups> groups;
  Selection by_range;
  std::array<size_t, kRanges + 1> range_starts{};
  Reservation memory;

  void list_by_range(MemoryAccount& account) {
    const std::span<const uint64_t> hashes = groups->table().hashes();
    memory = Reservation(account, hashes.size() * sizeof(uint32_t));
    check_interrupts();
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
    const auto partitioning = cache::Partitioning::to_fit(
        room.for_data(), workers * (level == 0 ? setup->spec.sharers : 1), kMostPartitions, level);
    auto rows = std::make_unique<RowCache>(setup->input_layout, room, partitioning);
    rows->spill_everything();
    return rows;
  }

  // For rows that are partitioned by choice. Null if they might not fit.
  [[nodiscard]] std::unique_ptr<RowCache> make_resident_overflow(size_t workers, double row_bytes) const {
    constexpr double kRowsInPartition = 32 * 1024;
    cache::CacheRoom half = setup->room;
    half.bytes_if_alone /= 1 + setup->spec.sharers;
    const double rows = setup->spec.expected_rows;
    if (rows * row_bytes > static_cast<double>(half.tightest())) return nullptr;
    const auto most = static_cast<size_t>(std::clamp(rows / kRowsInPartition, 2.0, double{kRanges}));
    return std::make_unique<RowCache>(setup->input_layout, half,
                                      cache::Partitioning::to_fit(half.for_data(), workers, most, 0));
  }

  // Unspilled, each worker might have held every group, in arrays that had just doubled.
  void note_size(const Groups& groups, size_t copies) const {
    cache::SpillArea::Sizes sizes = groups.sizes();
    sizes.room_bytes =
        static_cast<size_t>(static_cast<double>((sizes.index_bytes + sizes.data_bytes) * copies) / kFirstShare);
    setup->room.spill->add_sizes(sizes);
  }

  std::shared_ptr<const AggregatorSetup> setup;
  size_t workers = 1;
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

  [[nodiscard]] bool may_hold_input() const override { return false; }

  Step push(Task& task, const Batch& input, Batch& /*output*/) override {
    if (!overflow_ && aggregation_.is_short_of_memory(kFirstShare)) {
      const std::scoped_lock lock(aggregation_.mutex);
      if (!aggregation_.overflow) aggregation_.overflow = aggregation_.make_overflow(task.worker_count, 0);
      overflow_.emplace(*aggregation_.overflow);
    }
    if (!overflow_ && few_rows_share_a_group()) {
      const size_t row_bytes = input.byte_size() / input.size + RowCache::kIndexBytesPerRow + kRowOverhead;
      const std::scoped_lock lock(aggregation_.mutex);
      if (!aggregation_.overflow)
        aggregation_.overflow = aggregation_.make_resident_overflow(task.worker_count, static_cast<double>(row_bytes));
      if (aggregation_.overflow) overflow_.emplace(*aggregation_.overflow);
    }
    groups_->add_rows(input, overflow_ ? &*overflow_ : nullptr);
    row_count_ += input.size;
    return Step::kNeedInput;
  }

  Step finish(Task& task, Batch& /*output*/) override {
    if (overflow_) overflow_->finish();
    aggregation_.note_size(*groups_, 1);
    groups_->table().drop_index();
    Partial partial{std::move(groups_)};
    if (task.worker_count > 1 || overflow_) partial.list_by_range(*aggregation_.setup->room.memory);
    const std::scoped_lock lock(aggregation_.mutex);
    aggregation_.workers = task.worker_count;
    if (partial.groups->size() > 0) aggregation_.partials.push_back(std::move(partial));
    return Step::kDone;
  }

 private:
  // Among n rows drawn from d groups, about n * n / 2d repeat one.
  bool few_rows_share_a_group() {
    constexpr double kFewRows = 12;
    if (groups_->size() < next_review_) return false;
    next_review_ *= 4;
    const auto rows = static_cast<double>(row_count_);
    const double repeats = std::max(rows - static_cast<double>(groups_->size()), 1.0);
    const double expected = aggregation_.setup->spec.expected_rows;
    // Rows that go round all the groups in turn show no repeat at first.
    const double groups = aggregation_.setup->spec.expected_groups;
    if (expected > 2 * kFewRows * groups && static_cast<double>(groups_->size()) < 2 * groups) return false;
    return expected > 4 * rows && expected < kFewRows * rows * rows / (2 * repeats);
  }

  Aggregation& aggregation_;
  std::shared_ptr<Groups> groups_;
  size_t row_count_ = 0;
  size_t next_review_ = 8 * kBatchRows;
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
    }
    if (!groups_) start_piece(task);
    if (rows_) {
      add_spilled_rows(task);
      return Pull::kRows;
    }
    const size_t end = source_.merges ? groups_->size() : std::min(groups_->size(), (task.morsel + 1) * kBatchRows);
    if (next_group_ < end) output = groups_->finish(next_group_, std::min(kBatchRows, end - next_group_));
    next_group_ += output.size;
    if (next_group_ < end) return Pull::kRows;
    groups_.reset();
    next_group_ = 0;
    return waiting_.empty() ? Pull::kLastRows : Pull::kRows;
  }

 private:
  // The rows and the workers' groups of some hashes.
  struct Piece {
    cache::Partition rows;
    std::vector<Selection> groups;  // for each Partial
    unsigned level = 0;
  };

  void start_morsel(size_t morsel) {
    if (!source_.merges) {
      groups_ = aggregation_.partials[0].groups;
      next_group_ = morsel * kBatchRows;
      return;
    }
    const size_t width = kRanges / source_.morsels;
    Piece& piece = waiting_.emplace_back();
    for (const Partial& partial : aggregation_.partials) {
      const uint32_t* listed = partial.by_range.data();
      piece.groups.emplace_back(listed + partial.range_starts[morsel * width],
                                listed + partial.range_starts[(morsel + 1) * width]);
    }
    if (!source_.spilled.empty()) piece.rows = std::move(source_.spilled[morsel]);
  }

  void start_piece(const Task& task) {
    // Growing states take several times their rows' bytes, and their results as much again.
    constexpr size_t kGrowth = 12;
    constexpr size_t kSmallestSplit = 64 * kKilobyte;
    const AggregatorSetup& setup = *aggregation_.setup;
    piece_ = std::move(waiting_.back());
    waiting_.pop_back();
    groups_ = std::make_shared<Groups>(aggregation_.setup);
    rows_.emplace(setup.input_layout, piece_.rows, *setup.room.memory);
    rows_added_ = 0;
    bytes_added_ = 0;
    kept_hash_.reset();
    if (setup.states_grow() &&
        piece_.rows.data_bytes > std::max(setup.room.tightest() / kGrowth / task.worker_count, kSmallestSplit)) {
      kept_hash_ = cache::most_frequent_hash(piece_.rows, *setup.room.memory);
      start_overflow(task);
    }
    for (size_t i = 0; i < piece_.groups.size(); ++i) merge_groups(*aggregation_.partials[i].groups, piece_.groups[i]);
  }

  // Leaves in `listed` the groups that wait for a later piece.
  void merge_groups(Groups& partial, Selection& listed) {
    const std::span<const uint64_t> hashes = partial.table().hashes();
    const auto waits = [&](uint32_t group) { return (hashes[group] & cache::kHashBits) != *kept_hash_; };
    const auto first = kept_hash_ ? std::partition(listed.begin(), listed.end(), waits) : listed.begin();
    for (Rows rest(first, listed.end()); !rest.empty(); rest = rest.subspan(std::min(kBatchRows, rest.size()))) {
      count_work(kBatchRows);
      groups_->merge(partial, rest.first(std::min(kBatchRows, rest.size())));
    }
    listed.erase(first, listed.end());
  }

  void start_overflow(const Task& task) {
    overflow_ = aggregation_.make_overflow(task.worker_count, piece_.level + 1);
    overflow_writer_.emplace(*overflow_);
  }

  void add_spilled_rows(const Task& task) {
    constexpr double kShare = 0.75;
    const Batch batch = rows_->next();
    if (batch.size == 0) return end_rows();
    if (kept_hash_) return split(batch);
    // Some rows are always taken in, so that every pass gets on.
    if (!overflow_ && !aggregation_.setup->states_grow() && (rows_added_ >= kBatchRows || bytes_added_ >= kMegabyte) &&
        aggregation_.is_short_of_memory(kShare)) {
      start_overflow(task);
    }
    groups_->add_rows(batch, overflow_ ? &*overflow_writer_ : nullptr);
    if (rows_added_ < kBatchRows) bytes_added_ += batch.byte_size();
    rows_added_ += batch.size;
  }

  void split(const Batch& batch) {
    Selection kept;
    Selection others;
    for (uint32_t row = 0; row < batch.size; ++row)
      (rows_->hashes()[row] == *kept_hash_ ? kept : others).push_back(row);
    overflow_writer_->append(batch.columns, rows_->hashes(), others);
    if (!kept.empty()) groups_->add_rows(batch.take(kept), nullptr);
    rows_added_ += kept.size();
  }

  void end_rows() {
    rows_.reset();
    if (rows_added_ > 0) aggregation_.note_size(*groups_, 2 * aggregation_.workers);
    if (!overflow_) return;
    overflow_writer_->finish();
    overflow_writer_.reset();
    const cache::Partitioning partitioning = overflow_->partitioning();
    const size_t first = waiting_.size();
    for (cache::Partition& rows : std::exchange(overflow_, nullptr)->take_partitions()) {
      waiting_.push_back({std::move(rows), std::vector<Selection>(piece_.groups.size()), piece_.level + 1});
    }
    for (size_t i = 0; i < piece_.groups.size(); ++i) {
      const std::span<const uint64_t> hashes = aggregation_.partials[i].groups->table().hashes();
      for (const uint32_t group : piece_.groups[i])
        waiting_[first + partitioning.of(hashes[group])].groups[i].push_back(group);
    }
  }

  GroupSource& source_;
  Aggregation& aggregation_;
  std::shared_ptr<Groups> groups_;
  size_t next_group_ = 0;

  Piece piece_;
  std::optional<cache::PartitionReader> rows_;  // while some are left to add
  size_t rows_added_ = 0;
  size_t bytes_added_ = 0;  // by the first batches
  std::unique_ptr<RowCache> overflow_;
  std::optional<RowCache::Writer> overflow_writer_;
  std::optional<uint64_t> kept_hash_;  // while a piece of growing states is split
  std::vector<Piece> waiting_;
};

std::unique_ptr<Reader> GroupSource::make_reader() { return std::make_unique<GroupReader>(*this); }

}  // namespace

Breaker make_aggregator(AggregatorSpec spec, cache::CacheRoom room) {
  const auto aggregation = std::make_shared<Aggregation>();
  aggregation->setup = std::make_shared<AggregatorSetup>(std::move(spec), std::move(room));
  return {make_operator<AggregateStage>(aggregation), std::make_unique<GroupSource>(aggregation)};
}

}  // namespace tenon::exec
