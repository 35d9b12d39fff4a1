#pragma once

#include "exec/execution.h"
#include "exec/joiner/join_layout.h"
#include "exec/lookup/lookup_cache.h"
#include "exec/pipeline/breaker.h"
#include "exec/scan/table_scan.h"
#include "exec/streaming/fork.h"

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
  Pipeline& build(const plan::Node& node, const plan::Unnest& unnest);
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

  Pipeline& build_hash_joiner(const plan::Node& node, const JoinLayout& layout, JoinerOptions options);
  // Has the scans in the join's detail, which is not yet built, take keys from the master's `columns`.
  void collect_keys(const plan::Join& join, const plan::Exprs& columns, Pipeline& master);
  Pipeline& build_lookup(const plan::Node& node, JoinLayout layout);
  [[nodiscard]] std::shared_ptr<LookupCache> build_lookup_cache(const plan::Node& node, const plan::Exprs& columns);

  // The same, with batches of `columns`.
  Pipeline& build_projected(const plan::Node& node, const plan::Exprs& columns);
  Pipeline& start_pipeline(const plan::Node& node, std::unique_ptr<Source> source);
  Pipeline& break_pipeline(const plan::Node& node, Pipeline& input, Breaker breaker);
  // One whose source does all the work.
  Pipeline& lone_pipeline(std::unique_ptr<Source> source, Meter* meter = nullptr);
  Pipeline& append(const plan::Node& node, std::unique_ptr<Operator> op);
  Pipeline& project(Pipeline& pipeline, const plan::ColumnIds& layout, const plan::Exprs& columns);
  [[nodiscard]] plan::Exprs refs(const plan::ColumnIds& ids) const { return environment_.plan().columns.refs(ids); }

  struct Shared {
    Pipeline* filler = nullptr;
    std::shared_ptr<cache::BatchCache> batches;
    std::shared_ptr<Fork> fork;
  };
  struct SharedLookup {
    const plan::Join* first;
    const plan::SharedPlan* table;
    plan::Exprs columns;
    std::shared_ptr<LookupCache> cache;
  };

  struct SentKeys {
    Pipeline* awaited;  // it, the keys and the sieve may each be null
    ColumnKeys source;
    std::shared_ptr<KeySieve> sieve;
  };

  Environment& environment_;
  Scheduler& scheduler_;
  const WorkTables& work_tables_;
  std::unordered_map<const plan::SharedPlan*, Shared> shared_;
  std::vector<SharedLookup> lookups_;
  std::unordered_multimap<plan::ColumnId, SentKeys> sent_keys_;
  size_t waiting_details_ = 0;  // that will have been started while the node being built runs
  bool verifies_order_ = false;
};

}  // namespace tenon::exec
