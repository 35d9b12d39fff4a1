// The block nested loop and the range join: each detail batch meets every master batch in turn.
#include <utility>
#include "cache/batch_cache.h"
#include "exec/joiner/range_index.h"
#include "exec/pipeline/rendezvous.h"

namespace tenon::exec {
namespace {

struct LoopJoin {
  struct MasterBlock {
    size_t number;
    std::vector<uint8_t> states;
    std::optional<RangeIndex> index;
  };

  LoopJoin(JoinerOptions options, RangeColumns columns)
      : spec(std::move(options.spec)),
        master_side(options.master_side),
        range(std::move(columns)),
        reservation(*options.room.memory),
        batches(std::move(options.room)) {}

  void add_block(const Batch& batch) {
    MasterBlock block{batches.append(batch.compacted()), std::vector<uint8_t>(batch.size)};
    if (!range.bounds.empty()) block.index.emplace(RangeKeys(batch, range, true));
    const std::scoped_lock lock(mutex);
    reservation.resize(reservation.size() + batch.size * (block.index ? 1 + RangeIndex::kBytesPerRow : 1));
    blocks.push_back(std::move(block));
  }

  JoinSpec spec;
  size_t master_side;
  RangeColumns range;
  Reservation reservation;
  cache::BatchCache batches;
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
      if (!join_.range.bounds.empty()) keys_ = RangeKeys(input, join_.range, false);
      block_ = 0;
    }
    if (block_ == join_.blocks.size()) {
      output = matcher_.settle_detail(input, all_rows(input.size), states_.data());
      started_ = false;
      return Step::kNeedInput;
    }
    LoopJoin::MasterBlock& block = join_.blocks[block_];
    uint8_t* master_states = block.states.data();
    const bool exhausted = block.index ? block.index->find_pairs(keys_, cursor_, master_states, pairs_)
                                       : all_pairs(input.size, block.states);
    if (pairs_.size() > 0) {
      if (!master_) master_ = join_.batches.get(block.number);
      output = matcher_.accept(pairs_, input, states_.data(), MasterBatch(*master_, master_states));
    }
    if (exhausted) {
      ++block_;
      cursor_ = {};
      master_.reset();
    } else if (is_settled(cursor_.detail, block.index.has_value())) {
      cursor_ = {cursor_.detail + 1};
    }
    return Step::kMoreOutput;
  }

  Step finish(Task& task, Batch& output) override {
    if (matcher_.master().emit == Emit::kNone) return Step::kDone;
    if (!join_.detail_read.pass(task)) return Step::kBlocked;
    const size_t next = join_.next_to_settle++;
    if (next >= join_.blocks.size()) return Step::kDone;
    LoopJoin::MasterBlock& block = join_.blocks[next];
    output = matcher_.settle_master(join_.batches.get(block.number), block.states.data());
    return Step::kMoreOutput;
  }

 private:
  [[nodiscard]] bool is_settled(size_t detail, bool indexed) const {
    return matcher_.first_match_suffices() && (states_[indexed ? keys_.rows[detail] : detail] & kMatched) != 0;
  }

  bool all_pairs(size_t detail_size, std::vector<uint8_t>& master_states) {
    for (; cursor_.detail < detail_size; ++cursor_.detail) {
      if (is_settled(cursor_.detail, false)) continue;
      const size_t first = std::exchange(cursor_.master_end, std::nullopt).value_or(0);
      const size_t end = std::min(master_states.size(), first + pairs_.room());
      for (size_t row = first; row < end; ++row) pairs_.add(cursor_.detail, &master_states[row]);
      if (end < master_states.size()) {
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
  size_t block_ = 0;
  std::optional<Batch> master_;
  RangeIndex::Cursor cursor_;
  Pairs pairs_;
};

}  // namespace

JoinerParts make_loop_joiner(JoinerOptions options, RangeColumns range) {
  const auto join = std::make_shared<LoopJoin>(std::move(options), std::move(range));
  return {make_operator<LoopMaster>(join), make_operator<LoopDetail>(join)};
}

}  // namespace tenon::exec
