// Cuts sorted rows into runs of whole partitions, and gives each batch back with its results.
#include "exec/window/window.h"

#include <deque>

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

std::vector<CallInputs> split_inputs(const plan::Window& window, const Batch& evaluated) {
  std::vector<CallInputs> all;
  auto next = evaluated.columns.begin();
  for (const plan::WindowCall& call : window.calls) {
    CallInputs& inputs = all.emplace_back();
    while (inputs.args.size() < call.function.args.size()) inputs.args.push_back(*next++);
    if (call.filter) inputs.filter = *next++;
    if (call.frame.range_key) inputs.range_key = *next++;
  }
  return all;
}

// One run: it takes rows until it is closed, and then gives them back with their results.
class HeldRun {
 public:
  HeldRun(const plan::Window& window, MemoryAccount& memory) : window_(window), memory_(memory), reservation_(memory) {}

  [[nodiscard]] bool empty() const { return batches_.empty(); }

  // `rows` has a column for each call, after the input's: filled for a rank, else empty.
  void append(Batch rows, Batch inputs, std::span<const Boundary> boundaries) {
    run_.partitions.extend(boundaries, Boundary::kPartition);
    run_.peers.extend(boundaries, Boundary::kPeers);
    row_bytes_ += rows.byte_size();
    input_bytes_ += inputs.byte_size();
    reserve(1);
    batches_.push_back(std::move(rows));
    input_parts_.push_back(std::move(inputs));
  }

  void close() {
    reserve(2);
    inputs_ = split_inputs(window_, Batch::concatenate(std::exchange(input_parts_, {})));
    reserve(1);
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const CallOnRun target{window_, window_.calls[i], run_, inputs_[i], memory_};
      evaluators_.push_back(RankCounter::handles(target.call.kind) ? nullptr : make_evaluator(target));
    }
  }

  // Leaves `output` empty if its results need more work.
  void give(Batch& output) {
    Batch& batch = batches_.front();
    const RowRange rows{given_, static_cast<uint32_t>(given_ + batch.size)};
    const size_t first_result = batch.columns.size() - evaluators_.size();
    for (size_t i = 0; i < evaluators_.size(); ++i) {
      Vector& column = batch.columns[first_result + i];
      if (column.size() > 0) continue;
      std::optional<Vector> results = evaluators_[i]->compute(rows, batch);
      if (!results) return;
      column = std::move(*results);
    }
    given_ = rows.end;
    output = std::move(batch);
    batches_.pop_front();
  }

 private:
  void reserve(size_t input_copies) {
    reservation_.resize(row_bytes_ + input_copies * input_bytes_ + run_.partitions.byte_size() +
                        run_.peers.byte_size());
  }

  const plan::Window& window_;
  MemoryAccount& memory_;
  Reservation reservation_;
  size_t row_bytes_ = 0;
  size_t input_bytes_ = 0;
  Run run_;
  std::deque<Batch> batches_;
  std::vector<Batch> input_parts_;
  std::vector<CallInputs> inputs_;
  std::vector<std::unique_ptr<Evaluator>> evaluators_;
  uint32_t given_ = 0;
};

class WindowSource final : public SerialSource {
 public:
  WindowSource(plan::Window window, ChannelReader input, std::shared_ptr<MemoryAccount> memory)
      : window_(std::move(window)),
        input_(std::move(input)),
        memory_(std::move(memory)),
        boundary_finder_(window_),
        input_exprs_(input_expressions(window_)),
        open_(std::make_unique<HeldRun>(window_, *memory_)) {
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
      batch.columns.push_back(RankCounter::handles(window_.calls[i].kind) ? counters_[i].count(boundaries) : Vector());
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
    closed_ = std::exchange(open_, std::make_unique<HeldRun>(window_, *memory_));
    closed_->close();
  }

  plan::Window window_;
  ChannelReader input_;
  std::shared_ptr<MemoryAccount> memory_;
  BoundaryFinder boundary_finder_;
  plan::Exprs input_exprs_;
  std::vector<RankCounter> counters_;  // one for each call; only those of ranks are used
  bool needs_runs_ = false;
  std::unique_ptr<HeldRun> open_;
  std::unique_ptr<HeldRun> closed_;
};

}  // namespace
}  // namespace window

std::unique_ptr<Source> make_window(plan::Window window, ChannelReader input, std::shared_ptr<MemoryAccount> memory) {
  return std::make_unique<window::WindowSource>(std::move(window), std::move(input), std::move(memory));
}

}  // namespace tenon::exec
