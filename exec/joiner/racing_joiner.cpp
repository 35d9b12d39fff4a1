// A hash Joiner that lets its inputs show which is the smaller.
//
// While the master is read, the detail's first rows are read too and set aside. If the master ends first they are
// probed, and all goes on as planned. If the detail does, they become the master of a second hash join, and the planned
// master's rows are handed over to probe it. Either way the output comes from the detail's pipeline.
//
// A large master whose detail may well be small starts only once the detail has a quarter of its rows. And one that has
// ended waits for as many before it is indexed, since its keys may leave little of the detail.
#include <deque>

#include "cache/partition_reader.h"
#include "cache/stored_batch.h"
#include "exec/joiner/hash_join.h"
#include "exec/pipeline/wait_list.h"

namespace tenon::exec {
namespace {

enum class Outcome : uint8_t { kOpen, kPlanned, kSwapped };

constexpr double kLargeRows = 4 * kBatchRows;
constexpr double kMasterRowsForEach = 4;

class Race {
 public:
  Race(JoinerOptions options, double expected_master_rows, double expected_detail_rows, std::atomic<bool>& swapped)
      : detail_lead_(expected_master_rows > kLargeRows &&
                             expected_detail_rows < 2 * kMasterRowsForEach * expected_master_rows
                         ? expected_master_rows / kMasterRowsForEach
                         : 0),
        options_(started_late(std::move(options))),
        master_layout_(options_.spec.sides[options_.master_side].types),
        planned_(HashJoin::make(options_)),
        head_start_rows_(2 * expected_master_rows),
        swapped_flag_(swapped) {}

  [[nodiscard]] const JoinerOptions& options() const { return options_; }
  [[nodiscard]] Outcome outcome() const { return outcome_; }
  [[nodiscard]] HashJoin& planned() const { return *planned_; }
  [[nodiscard]] HashJoin& swapped() const { return *swapped_; }

  void count_master(const Batch& batch) {
    const size_t bytes = cached_bytes(batch);
    std::unique_lock lock(mutex_);
    master_rows_ += static_cast<double>(batch.size);
    master_bytes_ += bytes;
    // Setting rows aside is wasted if the plan was right, so the detail keeps pace only once the master has outgrown
    // it.
    detail_allowance_ += master_rows_ > head_start_rows_ ? bytes / 2 : bytes / 8;
    if (decide_if_due()) return wake_all(lock);
    if (!detail_ended_ && detail_bytes_ < detail_allowance_) details_.wake_all(lock);
  }

  // False means: return kBlocked.
  bool end_master(Task& task) {
    std::unique_lock lock(mutex_);
    master_ended_ = true;
    decide_if_due();
    const bool waits = outcome_ == Outcome::kOpen;
    if (waits) masters_.add(task);
    waits ? details_.wake_all(lock) : wake_all(lock);
    return !waits;
  }

  // False means: return kBlocked.
  bool may_set_aside(Task& task, const Batch& batch) {
    const size_t bytes = cached_bytes(batch);
    std::unique_lock lock(mutex_);
    const bool leads = detail_rows_ < detail_lead_ && detail_bytes_ < options_.room.for_data() / 8;
    const bool is_blocked =
        outcome_ == Outcome::kOpen && !leads && !master_ended_ && detail_bytes_ >= detail_allowance_;
    if (is_blocked) {
      details_.add(task);
    } else {
      detail_bytes_ += bytes;
      detail_rows_ += static_cast<double>(batch.size);
    }
    if (decide_if_due()) wake_all(lock);
    if (lock) lock.unlock();
    if (!leads) options_.start_master();
    return !is_blocked;
  }

  void end_detail(size_t worker_count) {
    std::unique_lock lock(mutex_);
    detail_ended_ = ++ended_details_ == worker_count;
    if (decide_if_due()) wake_all(lock);
  }

  bool await_outcome(Task& task) {
    const std::scoped_lock lock(mutex_);
    if (outcome_ == Outcome::kOpen) details_.add(task);
    return outcome_ != Outcome::kOpen;
  }

  Step hand_over(Task& task, const Batch& batch) {
    constexpr size_t kMostBytes = 512 * kKilobyte;
    std::unique_lock lock(mutex_);
    if (abandoned_) return Step::kDone;
    if (handed_memory_->used() >= kMostBytes) {
      masters_.add(task);
      return Step::kBlocked;
    }
    lock.unlock();
    cache::StoredBatch copy(batch.compacted(), *handed_memory_);
    lock.lock();
    handed_.push_back(std::move(copy));
    details_.wake_all(lock);
    return Step::kNeedInput;
  }

  void end_handing(size_t worker_count) {
    std::unique_lock lock(mutex_);
    if (++ended_masters_ < worker_count) return;
    first_rows_ = planned_->take_master_rows();
    all_handed_ = true;
    details_.wake_all(lock);
  }

  Pull take_handed(Task& task, Batch& batch) {
    std::unique_lock lock(mutex_);
    if (handed_.empty()) {
      if (all_handed_ || abandoned_) return Pull::kDone;
      details_.add(task);
      return Pull::kBlocked;
    }
    batch = handed_.front().load();
    handed_.pop_front();
    masters_.wake_all(lock);
    return Pull::kRows;
  }

  // The rows that the planned master had cached before the swap, a partition at a time.
  std::unique_ptr<cache::PartitionReader> take_first_rows() {
    const std::scoped_lock lock(mutex_);
    if (next_partition_ == first_rows_.size()) return nullptr;
    return std::make_unique<cache::PartitionReader>(master_layout_, first_rows_[next_partition_++],
                                                    *options_.room.memory);
  }

  // No more of the planned master's rows are wanted.
  void abandon() {
    std::unique_lock lock(mutex_);
    abandoned_ = true;
    decide_if_due();
    wake_all(lock);
  }

 private:
  [[nodiscard]] JoinerOptions started_late(JoinerOptions options) const {
    options.starts_with_detail &= detail_lead_ == 0;
    return options;
  }

  static size_t cached_bytes(const Batch& batch) {
    return batch.byte_size() + batch.size * cache::RowCache::kIndexBytesPerRow;
  }

  void wake_all(std::unique_lock<std::mutex>& lock) {
    details_.wake_all(lock);
    lock.lock();
    masters_.wake_all(lock);
  }

  // True if the outcome is known from now on. Small joins never swap, so they run the same way each time.
  bool decide_if_due() {
    if (outcome_ != Outcome::kOpen) return false;
    const bool is_far_larger =
        master_rows_ > std::max(kMasterRowsForEach * detail_rows_, kLargeRows) && master_bytes_ > detail_bytes_;
    const bool swaps =
        detail_ended_ && !abandoned_ && (is_far_larger || master_bytes_ >= std::max(detail_bytes_ / 2 * 3, kMegabyte));
    if (!swaps && master_ended_ && (!is_far_larger || abandoned_)) outcome_ = Outcome::kPlanned;
    if (!swaps) return outcome_ == Outcome::kPlanned;
    planned_->give_up();
    swapped_ = HashJoin::make({options_.spec, 1 - options_.master_side, options_.room, options_.threads});
    swapped_flag_ = true;
    outcome_ = Outcome::kSwapped;
    options_.on_swap();
    return true;
  }

  double detail_lead_;  // in rows
  JoinerOptions options_;
  cache::RowLayout master_layout_;
  std::shared_ptr<HashJoin> planned_;
  std::shared_ptr<HashJoin> swapped_;
  double head_start_rows_;
  std::atomic<bool>& swapped_flag_;
  std::atomic<Outcome> outcome_ = Outcome::kOpen;

  std::mutex mutex_;
  WaitList masters_;
  WaitList details_;
  double master_rows_ = 0;
  size_t master_bytes_ = 0;
  bool master_ended_ = false;  // for some worker
  double detail_rows_ = 0;
  size_t detail_bytes_ = 0;
  size_t detail_allowance_ = 64 * kKilobyte;
  size_t ended_details_ = 0;
  bool detail_ended_ = false;

  std::shared_ptr<MemoryAccount> handed_memory_ = std::make_shared<MemoryAccount>("a queue of rows");
  std::deque<cache::StoredBatch> handed_;
  size_t ended_masters_ = 0;
  bool all_handed_ = false;
  bool abandoned_ = false;
  std::vector<cache::Partition> first_rows_;
  size_t next_partition_ = 0;
};

class RacingMaster final : public Stage {
 public:
  explicit RacingMaster(Race& race) : race_(race), planned_(race.planned().make_master_stage()) {}

  Step push(Task& task, const Batch& input, Batch& output) override {
    if (race_.outcome() == Outcome::kSwapped) return race_.hand_over(task, input);
    if (race_.outcome() == Outcome::kOpen) race_.count_master(input);
    return planned_->push(task, input, output);
  }

  Step finish(Task& task, Batch& output) override {
    if (race_.outcome() == Outcome::kOpen && !race_.end_master(task)) return Step::kBlocked;
    const Step step = planned_->finish(task, output);
    if (race_.outcome() == Outcome::kSwapped) race_.end_handing(task.worker_count);
    return step;
  }

 private:
  Race& race_;
  std::unique_ptr<Stage> planned_;
};

class RacingDetail final : public Stage {
 public:
  explicit RacingDetail(Race& race)
      : race_(race), room_(race.options().room), prober_(race.planned().make_detail_stage()), writer_(room_.spill) {}

  Step push(Task& task, const Batch& input, Batch& output) override {
    if (race_.outcome() == Outcome::kOpen) return set_aside(task, input);
    return has_own_rows() ? probe_current(task, output) : prober_->push(task, input, output);
  }

  Step finish(Task& task, Batch& output) override {
    if (phase_ == Phase::kRacing) {
      race_.options().start_master();
      if (!std::exchange(ended_, true)) race_.end_detail(task.worker_count);
      if (!race_.await_outcome(task)) return Step::kBlocked;
      phase_ = race_.outcome() == Outcome::kSwapped ? Phase::kBuilding : Phase::kProbingOwn;
    }
    if (phase_ == Phase::kBuilding) return build(task, output);
    if (phase_ == Phase::kFinishing) return prober_->finish(task, output);
    if (const Pull pull = find_rows(task); pull != Pull::kRows) {
      if (pull == Pull::kDone) phase_ = phase_ == Phase::kProbingHanded ? Phase::kProbingFirst : Phase::kFinishing;
      return pull == Pull::kBlocked ? Step::kBlocked : Step::kMoreOutput;
    }
    const Step step = probe_current(task, output);
    if (step != Step::kDone) return step;
    race_.abandon();
    phase_ = Phase::kFinishing;
    return Step::kMoreOutput;
  }

 private:
  enum class Phase : uint8_t { kRacing, kProbingOwn, kBuilding, kProbingHanded, kProbingFirst, kFinishing };

  Step set_aside(Task& task, const Batch& input) {
    if (!race_.may_set_aside(task, input)) return Step::kBlocked;
    aside_bytes_ += cache::StoredBatch::bytes_for(input);
    // The first are few, and a small join should not make a file for them.
    if (aside_bytes_ < 256 * kKilobyte || room_.may_keep(0, 8 * task.worker_count * aside_bytes_)) {
      aside_.emplace_back(input.compacted(), *room_.memory);
    } else {
      aside_.emplace_back(input, writer_);
    }
    return Step::kNeedInput;
  }

  // Makes the next rows that were set aside the current ones, if there are none.
  bool has_own_rows() {
    if (current_.size == 0 && !aside_.empty()) {
      current_ = aside_.front().load();
      aside_.pop_front();
    }
    return current_.size > 0;
  }

  Pull find_rows(Task& task) {
    if (has_own_rows()) return Pull::kRows;
    if (phase_ == Phase::kProbingOwn) return Pull::kDone;
    if (phase_ == Phase::kProbingHanded) return race_.take_handed(task, current_);
    while (!first_rows_ || (current_ = first_rows_->next()).size == 0) {
      first_rows_ = race_.take_first_rows();
      if (!first_rows_) return Pull::kDone;
    }
    return Pull::kRows;
  }

  Step probe_current(Task& task, Batch& output) {
    const Step step = prober_->push(task, current_, output);
    if (step != Step::kNeedInput) return step;
    current_ = {};
    return Step::kMoreOutput;
  }

  Step build(Task& task, Batch& output) {
    if (!builder_) builder_ = race_.swapped().make_master_stage();
    const Step step =
        has_own_rows() ? builder_->push(task, std::exchange(current_, {}), output) : builder_->finish(task, output);
    if (step == Step::kDone) {
      builder_.reset();
      prober_ = race_.swapped().make_detail_stage();
      phase_ = Phase::kProbingHanded;
    }
    return step == Step::kBlocked ? step : Step::kMoreOutput;
  }

  Race& race_;
  const cache::CacheRoom& room_;
  std::unique_ptr<Stage> prober_;
  std::unique_ptr<Stage> builder_;
  Phase phase_ = Phase::kRacing;
  bool ended_ = false;
  cache::BlockWriter writer_;
  std::deque<cache::StoredBatch> aside_;
  size_t aside_bytes_ = 0;
  Batch current_;
  std::unique_ptr<cache::PartitionReader> first_rows_;
};

// It goes when the detail's pipeline ends, which may be early.
class DetailOperator final : public Operator {
 public:
  explicit DetailOperator(std::shared_ptr<Race> race) : race_(std::move(race)) {}
  ~DetailOperator() override { race_->abandon(); }
  DetailOperator(const DetailOperator&) = delete;
  DetailOperator& operator=(const DetailOperator&) = delete;

  std::unique_ptr<Stage> make_stage() override { return std::make_unique<RacingDetail>(*race_); }

 private:
  std::shared_ptr<Race> race_;
};

}  // namespace

JoinerParts make_racing_joiner(JoinerOptions options, double expected_master_rows, double expected_detail_rows,
                               std::atomic<bool>& swapped) {
  const auto race = std::make_shared<Race>(std::move(options), expected_master_rows, expected_detail_rows, swapped);
  return {make_operator<RacingMaster>(race), std::make_unique<DetailOperator>(race)};
}

}  // namespace tenon::exec
