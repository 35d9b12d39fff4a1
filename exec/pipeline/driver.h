#pragma once

#include "exec/pipeline/pipeline.h"

namespace tenon::exec {

// Moves one worker's batches through a pipeline, a call at a time.
class Driver {
 public:
  enum class Progress : uint8_t { kMoved, kStopped, kBlocked, kFinished };

  // `first_live_stage` is shared by the pipeline's workers: the stages before it are no longer wanted.
  Driver(Pipeline& pipeline, std::atomic<size_t>& first_live_stage, bool timed);

  // kStopped: this call raised `first_live_stage`, so the other workers must be woken.
  [[nodiscard]] Progress advance(Task& task);
  [[nodiscard]] bool is_in_morsel() const { return is_in_morsel_; }

 private:
  void abandon_dead_stages();
  Progress push(Task& task);
  Step push_to_sink(Task& task, Batch& output);
  Progress pull(Task& task);
  Progress finish(Task& task);
  // Runs `call`, which fills batches_[position], and queues its rows for the stage at that position.
  template <typename Call>
  auto produce(size_t position, Meter* meter, Call call);

  Pipeline& pipeline_;
  std::atomic<size_t>& first_live_stage_;
  bool timed_;
  std::unique_ptr<Reader> reader_;  // null once the source has ended
  std::vector<std::unique_ptr<Stage>> stages_;
  std::vector<Batch> batches_;   // the input of each stage, and the sink's unused output
  std::vector<size_t> pending_;  // stages whose input is not used up, ascending
  size_t sunk_rows_ = 0;         // of the sink's input
  size_t first_live_ = 0;
  size_t finishing_ = 0;
  bool is_in_morsel_ = false;
  bool morsel_ends_ = false;
};

}  // namespace tenon::exec
