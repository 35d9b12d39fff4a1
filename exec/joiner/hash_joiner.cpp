// The hybrid hash Joiner.
//
// 1. Workers write the master into a partitioned cache, which spills partitions until the rest fit.
// 2. They build the hash table of the partitions that stayed.
// 3. A detail row of such a partition is joined at once. Any other goes to a cache file.
// 4. When the detail has ended, they give the master rows that the join type wants alone, and drop the table.
// 5. Each takes spilled pairs of partitions and joins them by itself.
#include "exec/joiner/hash_join.h"
#include "exec/joiner/spilled_join.h"
#include "exec/pipeline/rendezvous.h"
#include "exec/pipeline/wait_list.h"
#include "vector/hash.h"

namespace tenon::exec {
namespace {

using cache::RowCache;

constexpr size_t kMostPartitions = 64;

struct SharedJoin final : HashJoin, HashJoinSetup {
  explicit SharedJoin(JoinerOptions options)
      : master_side(options.master_side),
        room(std::move(options.room)),
        start_master(std::move(options.start_master)),
        starts_with_detail(options.starts_with_detail) {
    spec = std::move(options.spec);
    for (size_t side = 0; side < 2; ++side) layouts[side] = std::make_shared<cache::RowLayout>(spec.sides[side].types);
    partitioning =
        cache::Partitioning::to_fit(room.for_data(), options.threads, options.is_small ? 2 : kMostPartitions, 0)
            .widened(options.expected_bytes, room.for_data(), options.threads);
    master_cache.emplace(*layouts[master_side], room, partitioning);
    if (spec.null_safe == std::vector{false}) key_range.emplace();
  }

  std::unique_ptr<Stage> make_master_stage() override;
  std::unique_ptr<Stage> make_detail_stage() override;
  void give_up() override { is_given_up = true; }
  std::vector<cache::Partition> take_master_rows() override { return master_cache->take_partitions(); }

  void widen_key_range(const std::optional<KeyRange>& range) {
    const std::scoped_lock lock(mutex);
    if (!range) key_range.reset();
    if (key_range) key_range->widen(*range);
  }

  void end_builder(size_t count) {
    std::unique_lock lock(mutex);
    if (++ended_builders < count) return;
    is_built = true;
    probers.wake_all(lock);
  }

  bool await_table(Task& task) {
    start_master();
    const std::scoped_lock lock(mutex);
    if (!is_built) probers.add(task);
    return is_built;
  }

  void index_master() {
    master_partitions = master_cache->take_partitions();
    std::vector<std::vector<cache::RowPage>> pages;
    for (cache::Partition& partition : master_partitions) {
      pages.push_back(std::move(partition.pages));
      master_rows += partition.rows;
      room.spill->add_sizes({partition.rows * RowCache::kIndexBytesPerRow, partition.data_bytes});
      resident_partitions += partition.spilled ? 0 : 1;
    }
    table = std::make_shared<HashTable>(layouts[master_side], spec.key_count(), partitioning, std::move(pages), room,
                                        key_range);
    if (resident_partitions == partitioning.count()) return;
    detail_cache.emplace(*layouts[1 - master_side], room, partitioning);
    detail_cache->spill_everything();
  }

  void pair_spilled_partitions(size_t workers) {
    table.reset();
    std::vector<cache::Partition> detail_partitions = detail_cache->take_partitions();
    for (size_t i = resident_partitions; i < partitioning.count(); ++i) {
      PartitionPair& pair = spilled_pairs.emplace_back();
      pair.sides[master_side] = std::move(master_partitions[i]);
      pair.sides[1 - master_side] = std::move(detail_partitions[i]);
    }
    const size_t free = std::max<int64_t>(MemoryBudget::free_for_caches(), 0);
    // With less, every pair would be joined a few pages at a time.
    constexpr size_t kLeastForWorker = kMegabyte;
    room.bytes_if_alone = std::min(room.total_bytes() / workers, std::max(free / workers, kLeastForWorker));
    room.share = nullptr;
    room.index_bytes /= workers;
    room.data_bytes /= workers;
  }

  size_t master_side;
  cache::CacheRoom room;
  std::function<void()> start_master;
  bool starts_with_detail;
  std::atomic<bool> is_given_up = false;
  cache::Partitioning partitioning;
  std::optional<RowCache> master_cache;
  std::optional<RowCache> detail_cache;  // only if something has spilled
  std::vector<cache::Partition> master_partitions;
  size_t resident_partitions = 0;  // the first ones
  size_t master_rows = 0;
  std::shared_ptr<HashTable> table;
  std::vector<PartitionPair> spilled_pairs;
  std::atomic<size_t> next_pair = 0;
  Rendezvous master_read;
  Rendezvous detail_read;
  Rendezvous table_used;

  std::mutex mutex;
  std::optional<KeyRange> key_range;  // only of a single integer key
  size_t ended_builders = 0;
  bool is_built = false;
  WaitList probers;
};

// The hashes of one batch, and which of its rows have no NULL key.
class KeyedRows {
 public:
  void read(SharedJoin& join, size_t side, const Batch& batch, bool needs_hashes = true) {
    const std::span<const Vector> keys = std::span(batch.columns).first(join.spec.key_count());
    if (needs_hashes) {
      hash_rows(keys, batch.size, hashes_.data());
      for (uint64_t& hash : std::span(hashes_).first(batch.size)) hash &= cache::kHashBits;
    }
    keyed_ = all_rows(batch.size);
    for (size_t key = 0; key < keys.size(); ++key) {
      if (keys[key].nulls() != nullptr && !join.spec.null_safe[key]) drop_nulls(keys[key].nulls());
    }
    if (side == 1 && join.spec.null_aware) {
      join.right_keys.any = true;
      if (keyed_.size() < batch.size) join.right_keys.any_null = true;
    }
  }
  [[nodiscard]] const uint64_t* hashes() const { return hashes_.data(); }
  [[nodiscard]] Rows keyed() const { return keyed_; }

 private:
  void drop_nulls(const uint8_t* nulls) {
    size_t kept = 0;
    for (const uint32_t row : keyed_) {
      storage_[kept] = row;
      kept += 1 - nulls[row];
      // Keyless rows are spread over the partitions, or they would fill one.
      if (nulls[row] != 0) hashes_[row] = (++keyless_ * 0x9e3779b97f4a7c15 & cache::kHashBits) | cache::kKeyless;
    }
    keyed_ = {storage_.data(), kept};
  }

  std::array<uint64_t, kBatchRows> hashes_;
  std::array<uint32_t, kBatchRows> storage_;
  Rows keyed_;
  uint64_t keyless_ = 0;
};

class MasterStage final : public Stage {
 public:
  explicit MasterStage(SharedJoin& join) : join_(join), writer_(*join.master_cache) {}

  Step push(Task& /*task*/, const Batch& input, Batch& /*output*/) override {
    rows_.read(join_, join_.master_side, input);
    if (join_.spec.key_count() == 1) join_.widen_key_range(KeyRange::of(input.columns[0], rows_.keyed()));
    const bool keep_all = join_.spec.sides[join_.master_side].keeps_unmatched();
    writer_.append(input.columns, rows_.hashes(), keep_all ? all_rows(input.size) : rows_.keyed());
    return Step::kNeedInput;
  }

  Step finish(Task& task, Batch& /*output*/) override {
    if (!std::exchange(flushed_, true)) writer_.finish();
    if (join_.is_given_up) return Step::kDone;
    if (!join_.master_read.pass(task, [&] { join_.index_master(); })) return Step::kBlocked;
    if (join_.table->build_next_partition()) return Step::kMoreOutput;
    join_.end_builder(task.worker_count);
    return Step::kDone;
  }

 private:
  SharedJoin& join_;
  RowCache::Writer writer_;
  KeyedRows rows_;
  bool flushed_ = false;
};

class DetailStage final : public Stage {
 public:
  explicit DetailStage(SharedJoin& join) : join_(join), matcher_(join.spec, join.master_side, &join.right_keys) {
    if (join.starts_with_detail) join.start_master();
  }

  Step push(Task& task, const Batch& input, Batch& output) override {
    if (!has_table(task)) return Step::kBlocked;
    if (join_.master_rows == 0 && !matcher_.detail().keeps_unmatched()) return Step::kDone;
    if (!std::exchange(probing_, true)) start_batch(input);
    const bool settles = matcher_.detail().emit != Emit::kNone;
    if (!probe_.done()) {
      output = probe_.next(matcher_, states_.data());
      if (settles || !probe_.done()) return Step::kMoreOutput;
    } else if (settles) {
      output = matcher_.settle_detail(input, writer_ ? Rows(unspilled_) : all_rows(input.size), states_.data());
    }
    probing_ = false;
    return Step::kNeedInput;
  }

  Step finish(Task& task, Batch& output) override {
    if (!has_table(task)) return Step::kBlocked;
    if (spilled_join_) return join_spilled(output);
    if (writer_) writer_->finish();
    writer_.reset();
    const bool settles = matcher_.master().emit != Emit::kNone;
    if (settles && !master_settled_) {
      if (!join_.detail_read.pass(task)) return Step::kBlocked;
      const std::vector<MasterRef> rows = join_.table->claim_rows();
      master_settled_ = rows.empty();
      output = matcher_.settle_master(rows, *join_.table);
      return Step::kMoreOutput;
    }
    if (!join_.detail_cache) return Step::kDone;
    if (!join_.table_used.pass(task, [&] { join_.pair_spilled_partitions(task.worker_count); })) return Step::kBlocked;
    spilled_join_ = std::make_unique<SpilledJoin>(join_, join_.room);
    return Step::kMoreOutput;
  }

 private:
  bool has_table(Task& task) {
    if (has_table_) return true;
    has_table_ = join_.await_table(task);
    if (has_table_ && join_.detail_cache) writer_.emplace(*join_.detail_cache);
    return has_table_;
  }

  void start_batch(const Batch& input) {
    rows_.read(join_, 1 - join_.master_side, input, writer_ || join_.table->needs_hashes());
    std::fill_n(states_.begin(), input.size, 0);
    probe_.start(*join_.table, input, join_.spec.key_count(), rows_.hashes(), writer_ ? spill(input) : rows_.keyed());
  }

  // Writes the rows of spilled partitions, and returns the keyed rows that are left.
  Rows spill(const Batch& input) {
    Selection spilled;
    spilled.reserve(input.size);
    resident_.clear();
    unspilled_.clear();
    const bool settles = matcher_.detail().emit != Emit::kNone;
    for (uint32_t row = 0; row < input.size; ++row) {
      const uint64_t hash = rows_.hashes()[row];
      const bool keyed = (hash & cache::kKeyless) == 0;
      const bool leaves = keyed && join_.partitioning.of(hash) >= join_.resident_partitions;
      if (keyed) (leaves ? spilled : resident_).push_back(row);
      if (settles && !leaves) unspilled_.push_back(row);
    }
    writer_->append(input.columns, rows_.hashes(), spilled);
    return resident_;
  }

  Step join_spilled(Batch& output) {
    if (spilled_join_->idle()) {
      const size_t next = join_.next_pair++;
      if (next >= join_.spilled_pairs.size()) {
        spilled_join_.reset();
        return Step::kDone;
      }
      spilled_join_->add(std::move(join_.spilled_pairs[next]));
    }
    output = spilled_join_->advance();
    return Step::kMoreOutput;
  }

  SharedJoin& join_;
  Matcher matcher_;
  KeyedRows rows_;
  HashProbe probe_;
  std::array<uint8_t, kBatchRows> states_;
  bool has_table_ = false;
  bool probing_ = false;
  bool master_settled_ = false;
  std::optional<RowCache::Writer> writer_;
  Selection resident_;
  Selection unspilled_;
  std::unique_ptr<SpilledJoin> spilled_join_;
};

std::unique_ptr<Stage> SharedJoin::make_master_stage() { return std::make_unique<MasterStage>(*this); }

std::unique_ptr<Stage> SharedJoin::make_detail_stage() { return std::make_unique<DetailStage>(*this); }

}  // namespace

std::shared_ptr<HashJoin> HashJoin::make(JoinerOptions options) {
  return std::make_shared<SharedJoin>(std::move(options));
}

JoinerParts make_hash_joiner(JoinerOptions options) {
  const auto join = std::make_shared<SharedJoin>(std::move(options));
  return {make_operator<MasterStage>(join), make_operator<DetailStage>(join)};
}

}  // namespace tenon::exec
