// The parts of a pipeline. One Source or Operator is shared by all workers; each worker runs its own Reader or Stage.
// None of them ever waits: it returns kBlocked, and the thread takes other work until the Task is woken.
#pragma once

#include <memory>

#include "vector/vector.h"

namespace tenon::exec {

class Waker {
 public:
  virtual ~Waker() = default;
  // May be called from any thread, and needlessly.
  virtual void wake() = 0;
};

// One worker of one pipeline.
class Task : public Waker {
 public:
  static constexpr uint64_t kNoMorsel = ~uint64_t{0};

  // For a wait on something outside the query. The task is woken when the result is dropped.
  [[nodiscard]] virtual std::shared_ptr<void> sleep() = 0;

  size_t worker_count = 1;
  // Set by the Reader. Morsels are numbered from 0 without a gap; rows from finish() belong to none.
  uint64_t morsel = kNoMorsel;
};

enum class Step : uint8_t {
  kNeedInput,   // `input` is used up; `output` may hold rows
  kMoreOutput,  // `output` may hold rows: call again with the same input
  kBlocked,     // no progress; the stage has kept the task, to wake it
  kDone,        // no more rows will come, so upstream may stop
};

// `output` is empty at each call. Keep each call short: cancellation is checked between them.
class Stage {
 public:
  virtual ~Stage() = default;
  [[nodiscard]] virtual Step push(Task& task, const Batch& input, Batch& output) = 0;
  // Called on the last stage. If it may hold on to its input, it is given flat Vectors, which keep no other rows alive.
  [[nodiscard]] virtual bool may_hold_input() const { return true; }
  // Called on the last stage when every row of task.morsel has passed.
  virtual void end_morsel(Task& /*task*/) {}
  // Called on the last stage. False if it has rows in hand that nobody has asked for yet; it then keeps the task.
  [[nodiscard]] virtual bool needs_rows(Task& /*task*/) { return true; }
  // Called after the last push until kDone. Unmatched master rows come here, once all workers have probed.
  [[nodiscard]] virtual Step finish(Task& /*task*/, Batch& /*output*/) { return Step::kDone; }
};

// A pipeline's last Operator is its sink, and gives no output.
class Operator {
 public:
  virtual ~Operator() = default;
  [[nodiscard]] virtual std::unique_ptr<Stage> make_stage() = 0;
};

enum class Pull : uint8_t {
  kRows,      // `output` may hold rows; if it does, task.morsel is set
  kLastRows,  // the same, and they end the morsel
  kBlocked,
  kDone,
};

class Reader {
 public:
  virtual ~Reader() = default;
  [[nodiscard]] virtual Pull pull(Task& task, Batch& output) = 0;
  // Whether reading on has a cost, so that it should happen only when the rows are needed.
  [[nodiscard]] virtual bool is_far_ahead() const { return false; }
};

class Source {
 public:
  virtual ~Source() = default;
  // Called first, once the pipeline's dependencies have ended. Says how many workers it can keep busy.
  [[nodiscard]] virtual size_t start(size_t max_workers) = 0;
  [[nodiscard]] virtual std::unique_ptr<Reader> make_reader() = 0;
  // Whether it must be read to its end even when no more rows are wanted.
  [[nodiscard]] virtual bool must_drain() const { return false; }
};

// An Operator whose stages are made from one shared state.
template <typename StageType, typename State>
class OperatorOf final : public Operator {
 public:
  explicit OperatorOf(std::shared_ptr<State> state) : state_(std::move(state)) {}
  [[nodiscard]] std::unique_ptr<Stage> make_stage() override { return std::make_unique<StageType>(*state_); }

 private:
  std::shared_ptr<State> state_;
};

template <typename StageType, typename State>
[[nodiscard]] std::unique_ptr<Operator> make_operator(std::shared_ptr<State> state) {
  return std::make_unique<OperatorOf<StageType, State>>(std::move(state));
}

}  // namespace tenon::exec
