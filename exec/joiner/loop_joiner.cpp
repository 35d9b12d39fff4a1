// The block nested loop, the range join and the similarity join: each detail batch meets every master batch in turn.
#include <utility>
#include "cache/batch_cache.h"
#include "exec/joiner/match_states.h"
#include "exec/joiner/range_index.h"
#include "exec/joiner/trigram_index.h"
#include "exec/pipeline/rendezvous.h"

namespace tenon::exec {
namespace {

struct LoopJoin {
  struct MasterBlock {
    size_t number;
    size_t size;
    RangeIndex::KeySpan key_span;
    std::unique_ptr<const RangeIndex> index;  // where there was room; it can be made again from the batch
  };

  LoopJoin(JoinerOptions options, RangeColumns columns, std::optional<AlikeColumns> alike_columns)
      : spec(std::move(options.spec)),
        master_side(options.master_side),
        range(std::move(columns)),
        alike(alike_columns),
        room(std::move(options.room)),
        reservation(*room.memory),
        batches(room),
        states(room) {
    if (alike) trigrams.emplace(*alike, room);
  }

  [[nodiscard]] bool is_indexed() const { return !range.bounds.empty(); }

  void add_block(Batch batch) {
    MasterBlock block{.size = batch.size};
    if (is_indexed()) {
      block.index = std::make_unique<RangeIndex>(RangeKeys(batch, range, true));
      block.key_span = block.index->key_span();
      if (!reserve_index(batch.size))
        batch = batch.take(std::exchange(block.index, nullptr)->rows_in_order(batch.size));
    }
    if (trigrams) trigrams->count_trigrams(batch.columns[alike->master]);
    block.number = batches.append(batch.compacted());
    const std::scoped_lock lock(mutex);
    blocks.push_back(std::move(block));
  }

  bool reserve_index(size_t rows) {
    const size_t bytes = rows * RangeIndex::kBytesPerRow;
    const std::scoped_lock lock(mutex);
    room.spill->raise_sizes({.index_bytes = index_bytes += bytes});
    const size_t held = reservation.size();
    if (!room.may_keep(held + bytes, room.memory->used() - held)) return false;
    reservation.resize(held + bytes);
    return true;
  }

  JoinSpec spec;
  size_t master_side;
  RangeColumns range;
  std::optional<AlikeColumns> alike;
  cache::CacheRoom room;
  Reservation reservation;
  size_t index_bytes = 0;  // if every block had its own
  cache::BatchCache batches;
  MatchStates states;
  std::optional<TrigramIndex> trigrams;
  std::mutex mutex;
  std::vector<MasterBlock> blocks;
  Rendezvous detail_read;
  std::atomic<size_t> next_to_settle = 0;
};

// Small batches are put together, since each block costs every detail batch a step.
class LoopMaster final : public Stage {
 public:
  explicit LoopMaster(LoopJoin& join) : join_(join) {}

  Step push(Task& /*task*/, const Batch& input, Batch& /*output*/) override {
    if (rows_ + input.size > kBatchRows || bytes_ > kMegabyte) flush();
    held_.push_back(input.compacted());
    rows_ += input.size;
    bytes_ += input.byte_size();
    return Step::kNeedInput;
  }

  Step finish(Task& /*task*/, Batch& /*output*/) override {
    flush();
    return Step::kDone;
  }

 private:
  void flush() {
    if (!held_.empty()) join_.add_block(Batch::concatenate(held_));
    held_.clear();
    rows_ = bytes_ = 0;
  }

  LoopJoin& join_;
  std::vector<Batch> held_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
};

class LoopDetail final : public Stage {
 public:
  explicit LoopDetail(LoopJoin& join) : join_(join), matcher_(join.spec, join.master_side) {}

  Step push(Task& /*task*/, const Batch& input, Batch& output) override {
    if (join_.blocks.empty() && !matcher_.detail().keeps_unmatched()) return Step::kDone;
    if (!std::exchange(started_, true)) {
      std::fill_n(states_.begin(), input.size, 0);
      if (join_.is_indexed()) keys_ = RangeKeys(input, join_.range, false);
      if (join_.blocks.size() >= kBlocksWorthSorting) keys_.sort_for_search();
      if (join_.trigrams) probes_ = join_.trigrams->probes_of(input.columns[join_.alike->detail]);
      candidates_ = {};
      block_ = 0;
    }
    if (block_ == join_.blocks.size()) {
      output = matcher_.settle_detail(input, all_rows(input.size), states_.data());
      started_ = false;
      return Step::kNeedInput;
    }
    const LoopJoin::MasterBlock& block = join_.blocks[block_];
    const Selection* listed = join_.trigrams ? listed_candidates() : nullptr;
    const bool exhausted = listed != nullptr    ? listed_pairs(*listed)
                           : join_.is_indexed() ? indexed_pairs(block)
                                                : all_pairs(input.size, block.size);
    if (pairs_.size() > 0)
      output = matcher_.accept(pairs_, input, states_.data(), MasterBatch(master(block), master_states_.data()));
    if (exhausted) {
      leave(block);
    } else if (listed == nullptr && is_settled(cursor_.detail)) {
      cursor_ = {cursor_.detail + 1};
    }
    return Step::kMoreOutput;
  }

  Step finish(Task& task, Batch& output) override {
    if (matcher_.master().emit == Emit::kNone) return Step::kDone;
    if (!join_.detail_read.pass(task)) return Step::kBlocked;
    const size_t next = join_.next_to_settle++;
    if (next >= join_.blocks.size()) return Step::kDone;
    const size_t number = join_.blocks[next].number;
    join_.states.load(number, master_states_);
    output = matcher_.settle_master(join_.batches.get(number), master_states_.data());
    return Step::kMoreOutput;
  }

 private:
  static constexpr size_t kBlocksWorthSorting = 16;

  const Batch& master(const LoopJoin::MasterBlock& block) {
    if (!master_) master_ = join_.batches.get(block.number);
    return *master_;
  }

  void leave(const LoopJoin::MasterBlock& block) {
    if (master_ && matcher_.master().emit != Emit::kNone) {
      join_.states.add(block.number, master_states_);
      master_states_.fill(0);
    }
    ++block_;
    cursor_ = {};
    master_.reset();
    own_index_.reset();
  }

  [[nodiscard]] bool is_settled(size_t detail) const {
    return matcher_.first_match_suffices() &&
           (states_[join_.is_indexed() ? keys_.rows[detail] : detail] & kMatched) != 0;
  }

  bool indexed_pairs(const LoopJoin::MasterBlock& block) {
    if (!block.index && !own_index_) {
      if (!block.key_span.meets(keys_)) return true;
      own_index_.emplace(RangeKeys(master(block), join_.range, true));
    }
    return (block.index ? *block.index : *own_index_).find_pairs(keys_, cursor_, master_states_.data(), pairs_);
  }

  // Null if every pair with the current block is to be tried.
  const Selection* listed_candidates() {
    if (block_ == candidates_.first_block + candidates_.pairs.size()) {
      candidates_ = join_.trigrams->find(probes_, block_, join_.blocks.size(), [&](size_t block) {
        return join_.batches.get(join_.blocks[block].number).columns[join_.alike->master];
      });
    }
    const std::optional<Selection>& pairs = candidates_.pairs[block_ - candidates_.first_block];
    return pairs ? &*pairs : nullptr;
  }

  bool listed_pairs(const Selection& listed) {
    size_t next = cursor_.master_end.value_or(0);
    for (; next < listed.size() && pairs_.room() > 0; ++next) {
      if (!is_settled(listed[next] / kBatchRows))
        pairs_.add(listed[next] / kBatchRows, &master_states_[listed[next] % kBatchRows]);
    }
    cursor_.master_end = next;
    return next == listed.size();
  }

  bool all_pairs(size_t detail_size, size_t master_size) {
    for (; cursor_.detail < detail_size; ++cursor_.detail) {
      if (is_settled(cursor_.detail)) continue;
      const size_t first = std::exchange(cursor_.master_end, std::nullopt).value_or(0);
      const size_t end = std::min(master_size, first + pairs_.room());
      for (size_t row = first; row < end; ++row) pairs_.add(cursor_.detail, &master_states_[row]);
      if (end < master_size) {
        cursor_.master_end = end;
        return false;
      }
    }
    return true;
  }

  LoopJoin& join_;
  Matcher matcher_;
  bool started_ = false;
  std::array<uint8_t, kBatchRows> states_;
  RangeKeys keys_;
  std::vector<TrigramIndex::Probe> probes_;
  TrigramIndex::Candidates candidates_;
  size_t block_ = 0;
  std::optional<Batch> master_;
  std::array<uint8_t, kBatchRows> master_states_{};  // as this detail batch leaves them
  std::optional<RangeIndex> own_index_;
  RangeIndex::Cursor cursor_;
  Pairs pairs_;
};

}  // namespace

JoinerParts make_loop_joiner(JoinerOptions options, RangeColumns range, std::optional<AlikeColumns> alike) {
  const auto join = std::make_shared<LoopJoin>(std::move(options), std::move(range), alike);
  return {make_operator<LoopMaster>(join), make_operator<LoopDetail>(join)};
}

}  // namespace tenon::exec
