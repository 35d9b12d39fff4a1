// Cuts sorted rows into runs of whole partitions, and gives each batch back with its results.
#include "exec/window/window.h"

#include <deque>
#include <utility>

#include "exec/pipeline/serial_source.h"
#include "exec/window/frame_aggregate.h"
#include "exec/window/navigation.h"
#include "exec/window/ranking.h"
#include "expression/evaluate.h"
#include "expression/predicates.h"

namespace tenon::exec {
namespace window {
namespace {

using plan::WindowFunction;

std::unique_ptr<Evaluator> make_evaluator(const CallOnRun& target) {
  switch (target.call.kind) {
    case WindowFunction::kLag:
    case WindowFunction::kLead: return make_neighbour_value(target);
    case WindowFunction::kFirstValue:
    case WindowFunction::kLastValue:
    case WindowFunction::kNthValue: return make_frame_value(target);
    case WindowFunction::kAggregate: return make_frame_aggregate(target);
    default: return make_distribution(target);
  }
}

// The expressions behind every call's CallInputs, in the order that split_inputs reads them.
plan::Exprs input_expressions(const plan::Window& window) {
  plan::Exprs exprs;
  for (const plan::WindowCall& call : window.calls) {
    for (const plan::ExprPtr& arg : call.function.args) {
      // An argument must not fail on a row that FILTER rejects.
      const bool guarded = call.filter && arg->can_fail;
      exprs.push_back(
          guarded ? expression::make_case({call.filter, arg, expression::make_constant(Value::null(arg->type))}) : arg);
    }
    if (call.filter) exprs.push_back(expression::make_is_true(call.filter));
    if (call.frame.range_key) exprs.push_back(call.frame.range_key);
  }
  return exprs;
}

std::vector<CallInputs> split_inputs(const plan::Window& window, const std::deque<PagedColumn>& columns) {
  std::vector<CallInputs> all;
  auto next = columns.begin();
  for (const plan::WindowCall& call : window.calls) {
    CallInputs& inputs = all.emplace_back();
    while (inputs.args.size() < call.function.args.size()) inputs.args.push_back(&*next++);
    if (call.filter) inputs.filter = &*next++;
    if (call.frame.range_key) inputs.range_key = &*next++;
  }
  return all;
}

bool reads_peers(const plan::WindowCall& call) {
  using Kind = plan::FrameBound::Kind;
  const plan::Frame& frame = call.frame;
  if (call.kind == WindowFunction::kPercentRank || call.kind == WindowFunction::kCumeDist) return true;
  if (call.kind < WindowFunction::kFirstValue) return false;
  const bool unbounded = frame.start.kind == Kind::kUnboundedPreceding && frame.end.kind == Kind::kUnboundedFollowing;
  return frame.exclude != plan::Frame::Exclude::kNone || (frame.unit != plan::Frame::Unit::kRows && !unbounded);
}

// One run: it takes rows until it is closed, and then gives them back with their results.
class HeldRun {
 public:
  HeldRun(const plan::Window& window, const plan::Exprs& input_exprs, const cache::CacheRoom& room)
      : window_(window),
        memory_(*room.memory),
        has_peers_(std::any_of(window.calls.begin(), window.calls.end(), reads_peers)),
        run_{Division(room), Division(room)},
        batches_(room) {
    for (const plan::ExprPtr& expr : input_exprs) columns_.emplace_back(expr->type, room);
  }

  [[nodiscard]] bool empty() const { return given_ == run_.size(); }

  void append(Batch rows, const Batch& inputs, std::span<const Boundary> boundaries) {
    run_.partitions.extend(boundaries, Boundary::kPartition);
    if (has_peers_) run_.peers.extend(boundaries, Boundary::kPeers);
    for (size_t i = 0; i < columns_.size(); ++i) columns_[i].append(inputs.columns[i]);
    // Most runs are the end of one batch and the start of the next, and need no cache.
    if (recent_.size() == 2) {
      batches_.append(recent_.front().compacted());
      recent_.pop_front();
    }
    recent_.push_back(std::move(rows));
  }

  void close() {
    run_.partitions.close();
    run_.peers.close();
    for (PagedColumn& column : columns_) column.close();
    inputs_ = split_inputs(window_, columns_);
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const CallOnRun target{window_, window_.calls[i], run_, inputs_[i], memory_};
      evaluators_.push_back(RankCounter::handles(target.call.kind) ? nullptr : make_evaluator(target));
    }
  }

  // Leaves `output` empty if its results need more work. The rows came with a column for each rank.
  void give(Batch& output) {
    if (current_.size == 0) current_ = take_oldest();
    const RowRange rows{given_, static_cast<uint32_t>(given_ + current_.size)};
    const auto ranks = current_.columns.end() - std::count(evaluators_.begin(), evaluators_.end(), nullptr);
    while (results_.size() < evaluators_.size()) {
      const auto evaluator = evaluators_.begin() + std::ssize(results_);
      std::optional<Vector> result = *evaluator ? (*evaluator)->compute(rows, current_)
                                                : ranks[std::count(evaluators_.begin(), evaluator, nullptr)];
      if (!result) return;
      results_.push_back(std::move(*result));
    }
    current_.columns.erase(ranks, current_.columns.end());
    for (Vector& result : std::exchange(results_, {})) current_.columns.push_back(std::move(result));
    given_ = rows.end;
    output = std::exchange(current_, {});
  }

 private:
  Batch take_oldest() {
    Batch batch;
    if (next_cached_ < batches_.end()) {
      batch = batches_.get(next_cached_++);
      batches_.pop_front();
    } else {
      batch = std::move(recent_.front());
      recent_.pop_front();
    }
    return batch;
  }

  const plan::Window& window_;
  MemoryAccount& memory_;
  bool has_peers_;
  Run run_;
  cache::BatchCache batches_;
  std::deque<Batch> recent_;  // after those
  std::deque<PagedColumn> columns_;
  std::vector<CallInputs> inputs_;
  std::vector<std::unique_ptr<Evaluator>> evaluators_;

  size_t next_cached_ = 0;
  uint32_t given_ = 0;
  Batch current_;
  std::vector<Vector> results_;  // for current_, so far
};

class WindowSource final : public SerialSource {
 public:
  WindowSource(plan::Window window, ChannelReader input, cache::CacheRoom room)
      : window_(std::move(window)),
        input_(std::move(input)),
        room_(std::move(room)),
        boundary_finder_(window_.partition, window_.order),
        input_exprs_(input_expressions(window_)),
        open_(std::make_unique<HeldRun>(window_, input_exprs_, room_)) {
    for (const plan::WindowCall& call : window_.calls) {
      counters_.emplace_back(call.kind);
      needs_runs_ |= !RankCounter::handles(call.kind);
    }
  }

 private:
  Pull next(Task& task, Batch& output) override {
    if (!closed_) {
      Batch batch;
      const Pull pull = input_.pull(task, batch);
      if (pull == Pull::kRows && batch.size > 0) {
        const Boundaries boundaries = boundary_finder_.find(batch);
        needs_runs_ ? hold(batch, boundaries) : void(output = with_ranks(std::move(batch), boundaries));
      } else if (pull == Pull::kDone) {
        close_run();
      }
      if (!closed_) return pull;
    }
    closed_->give(output);
    if (closed_->empty()) closed_.reset();
    return Pull::kRows;
  }

  Batch with_ranks(Batch batch, std::span<const Boundary> boundaries) {
    for (size_t i = 0; i < counters_.size(); ++i) {
      if (RankCounter::handles(window_.calls[i].kind)) batch.columns.push_back(counters_[i].count(boundaries));
    }
    return batch;
  }

  // The batch's last partition may go on in the next batch, so it starts the next run.
  void hold(const Batch& batch, std::span<const Boundary> boundaries) {
    const auto append = [&](size_t first, size_t count) {
      if (count == 0) return;
      const Batch rows = batch.slice(first, count);
      const std::span<const Boundary> marks = boundaries.subspan(first, count);
      open_->append(with_ranks(rows, marks), expression::evaluate_all(input_exprs_, rows), marks);
    };
    const auto last = std::find(boundaries.rbegin(), boundaries.rend(), Boundary::kPartition);
    if (last == boundaries.rend()) return append(0, batch.size);
    const size_t cut = boundaries.rend() - last - 1;
    append(0, cut);
    close_run();
    append(cut, batch.size - cut);
  }

  void close_run() {
    if (open_->empty()) return;
    closed_ = std::exchange(open_, std::make_unique<HeldRun>(window_, input_exprs_, room_));
    closed_->close();
  }

  plan::Window window_;
  ChannelReader input_;
  cache::CacheRoom room_;
  BoundaryFinder boundary_finder_;
  plan::Exprs input_exprs_;
  std::vector<RankCounter> counters_;  // one for each call; only those of ranks are used
  bool needs_runs_ = false;
  std::unique_ptr<HeldRun> open_;
  std::unique_ptr<HeldRun> closed_;
};

}  // namespace
}  // namespace window

std::unique_ptr<Source> make_window(plan::Window window, ChannelReader input, cache::CacheRoom room) {
  return std::make_unique<window::WindowSource>(std::move(window), std::move(input), std::move(room));
}

}  // namespace tenon::exec
