#include "exec/execution.h"

#include "core/interrupts.h"
#include "exec/pipeline_builder.h"

namespace tenon::exec {

// A round of a recursive query already runs on a worker, which must not wait for others.
Execution::Execution(Environment& environment, const plan::Node& root, const plan::ColumnIds& columns,
                     const WorkTables& work_tables, KeptSides* kept_sides)
    : environment_(environment),
      scheduler_({.threads = environment.workers(),
                  .pool_threads = environment.statement().settings.pool_threads,
                  .on_caller = environment.is_small() || &root != environment.plan().root.get(),
                  .timed = environment.options().timed,
                  .statement = environment.statement()}) {
  PipelineBuilder builder(environment, scheduler_, work_tables, kept_sides);
  result_.emplace(builder.open_root(root, environment.plan().columns.refs(columns)));
  must_drain_ = builder.verifies_order();
  // A false order makes earlier rows wrong too, so its error must never be dropped.
  if (builder.has_limit() && !must_drain_) scheduler_.hold_errors();
}

std::optional<Batch> Execution::next() {
  for (Batch batch;; scheduler_.wait_for_wake()) {
    check_interrupts();
    const Pull pull = result_->pull(scheduler_, batch);
    if (pull == Pull::kRows) return batch;
    if (pull == Pull::kDone) break;
  }
  if (must_drain_) scheduler_.wait_for_end();
  return std::nullopt;
}

}  // namespace tenon::exec
