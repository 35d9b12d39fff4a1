#include "exec/pipeline/driver.h"

#include <chrono>

#include "core/memory.h"

namespace tenon::exec {

Driver::Driver(Pipeline& pipeline, std::atomic<size_t>& first_live_stage, bool timed)
    : pipeline_(pipeline),
      first_live_stage_(first_live_stage),
      timed_(timed),
      reader_(pipeline.source->make_reader()),
      batches_(pipeline.parts.size() + 1) {
  for (const Pipeline::Part& part : pipeline.parts) stages_.push_back(part.op->make_stage());
}

template <typename Call>
auto Driver::produce(size_t position, Meter* meter, Call call) {
  using Clock = std::chrono::steady_clock;
  const bool metered = timed_ && meter != nullptr;
  const Clock::time_point start = metered ? Clock::now() : Clock::time_point();
  Batch& output = batches_[position];
  const auto outcome = call(output);
  if (metered) {
    meter->nanoseconds += std::chrono::nanoseconds(Clock::now() - start).count();
    meter->rows += output.size;
  }
  if (output.size > 0 && position >= first_live_) {
    pending_.push_back(position);
  } else {
    output = {};
  }
  return outcome;
}

Driver::Progress Driver::advance(Task& task) {
  if (first_live_stage_ > first_live_) abandon_dead_stages();
  if (!pending_.empty()) return push(task);
  if (morsel_ends_) {
    stages_.back()->end_morsel(task);
    is_in_morsel_ = morsel_ends_ = false;
    return Progress::kMoved;
  }
  if (reader_) return pull(task);
  return finishing_ < stages_.size() ? finish(task) : Progress::kFinished;
}

void Driver::abandon_dead_stages() {
  first_live_ = first_live_stage_;
  std::erase_if(pending_, [&](size_t stage) { return stage < first_live_; });
  finishing_ = std::max(finishing_, first_live_);
  if (!pipeline_.source->must_drain()) reader_.reset();
}

Driver::Progress Driver::push(Task& task) {
  const size_t stage = pending_.back();
  const Step step = produce(stage + 1, pipeline_.parts[stage].meter, [&](Batch& output) {
    return stage + 1 == stages_.size() ? push_to_sink(task, output)
                                       : stages_[stage]->push(task, batches_[stage], output);
  });
  if (step == Step::kBlocked) return Progress::kBlocked;
  if (step == Step::kMoreOutput) return Progress::kMoved;
  batches_[stage] = {};
  pending_.erase(pending_.end() - (pending_.back() == stage ? 1 : 2));
  if (step == Step::kNeedInput) return Progress::kMoved;
  for (size_t live = first_live_stage_; live <= stage && !first_live_stage_.compare_exchange_weak(live, stage + 1);) {
  }
  return Progress::kStopped;
}

// Until now a batch's texts may only have been pointed to, many times over. A sink copies them, so it gets wide rows in
// pieces, and can spill between those.
Step Driver::push_to_sink(Task& task, Batch& output) {
  Batch& input = batches_[stages_.size() - 1];
  if (stages_.back()->may_hold_input()) {
    for (Vector& column : input.columns) {
      if (column.encoding() != Encoding::kFlat) column = column.flattened();
    }
  }
  const size_t most_bytes = MemoryBudget::batch_bytes();
  if (sunk_rows_ == 0 && input.byte_size() <= most_bytes) return stages_.back()->push(task, input, output);
  const Batch piece = input.slice_within(sunk_rows_, most_bytes);
  const Step step = stages_.back()->push(task, piece, output);
  if (step != Step::kNeedInput) return step;
  sunk_rows_ = (sunk_rows_ + piece.size) % input.size;
  return sunk_rows_ == 0 ? Step::kNeedInput : Step::kMoreOutput;
}

Driver::Progress Driver::pull(Task& task) {
  if (reader_->is_far_ahead() && !stages_.back()->needs_rows(task)) return Progress::kBlocked;
  const Pull pull = produce(0, pipeline_.source_meter, [&](Batch& output) { return reader_->pull(task, output); });
  morsel_ends_ = pull == Pull::kLastRows;
  is_in_morsel_ |= morsel_ends_ || pull == Pull::kRows;
  if (pull == Pull::kDone) reader_.reset();
  return pull == Pull::kBlocked ? Progress::kBlocked : Progress::kMoved;
}

Driver::Progress Driver::finish(Task& task) {
  const size_t stage = finishing_;
  task.morsel = Task::kNoMorsel;
  const Step step = produce(stage + 1, pipeline_.parts[stage].meter,
                            [&](Batch& output) { return stages_[stage]->finish(task, output); });
  if (step == Step::kDone) ++finishing_;
  return step == Step::kBlocked ? Progress::kBlocked : Progress::kMoved;
}

}  // namespace tenon::exec
