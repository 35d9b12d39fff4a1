#pragma once

#include "exec/execution.h"
#include "exec/pipeline/breaker.h"

namespace tenon::exec {

// Cuts a plan into pipelines.
class PipelineBuilder {
 public:
  PipelineBuilder(Environment& environment, Scheduler& scheduler, const WorkTables& work_tables)
      : environment_(environment), scheduler_(scheduler), work_tables_(work_tables) {}

  // The values of `columns` for each row of `node`.
  [[nodiscard]] ChannelReader open_channel(const plan::Node& node, const plan::Exprs& columns);
  [[nodiscard]] bool verifies_order() const { return verifies_order_; }

 private:
  // Each returns a pipeline without a sink, whose batches are node.output.
  Pipeline& build(const plan::Node& node);
  Pipeline& build(const plan::Node& node, const plan::Scan& scan);
  Pipeline& build(const plan::Node& node, const plan::Values& values);
  Pipeline& build(const plan::Node& node, const plan::Series& series);
  Pipeline& build(const plan::Node& node, const plan::Filter& filter);
  Pipeline& build(const plan::Node& node, const plan::Compute& compute);
  Pipeline& build(const plan::Node& node, const plan::Join& join);
  Pipeline& build(const plan::Node& node, const plan::Aggregate& aggregate);
  Pipeline& build(const plan::Node& node, const plan::Expand& expand);
  Pipeline& build(const plan::Node& node, const plan::Sort& sort);
  Pipeline& build(const plan::Node& node, const plan::Limit& limit);
  Pipeline& build(const plan::Node& node, const plan::Union& all);
  Pipeline& build(const plan::Node& node, const plan::Window& window);
  Pipeline& build(const plan::Node& node, const plan::SharedRead& read);
  Pipeline& build(const plan::Node& node, const plan::Recursion& recursion);
  Pipeline& build(const plan::Node& node, const plan::WorkTable& table);

  // The same, with batches of `columns`.
  Pipeline& build_projected(const plan::Node& node, const plan::Exprs& columns);
  Pipeline& start_pipeline(const plan::Node& node, std::unique_ptr<Source> source);
  Pipeline& break_pipeline(const plan::Node& node, Pipeline& input, Breaker breaker);
  Pipeline& append(const plan::Node& node, std::unique_ptr<Operator> op);
  Pipeline& project(Pipeline& pipeline, const plan::ColumnIds& layout, const plan::Exprs& columns);
  [[nodiscard]] plan::Exprs refs(const plan::ColumnIds& ids) const { return environment_.plan().columns.refs(ids); }

  struct Shared {
    Pipeline* filler;
    std::shared_ptr<cache::BatchCache> batches;
  };

  Environment& environment_;
  Scheduler& scheduler_;
  const WorkTables& work_tables_;
  std::unordered_map<const plan::SharedPlan*, Shared> shared_;
  bool verifies_order_ = false;
};

}  // namespace tenon::exec
