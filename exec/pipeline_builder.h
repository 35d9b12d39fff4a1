#pragma once

#include "exec/execution.h"
#include "exec/joiner/join_layout.h"
#include "exec/lookup/lookup_cache.h"
#include "exec/pipeline/breaker.h"
#include "exec/scan/key_sending.h"
#include "exec/scan/top_values.h"
#include "exec/streaming/fork.h"

namespace tenon::exec {

// Cuts a plan into pipelines.
class PipelineBuilder {
 public:
  PipelineBuilder(Environment& environment, Scheduler& scheduler, const WorkTables& work_tables, KeptSides* kept_sides)
      : environment_(environment),
        scheduler_(scheduler),
        work_tables_(work_tables),
        kept_sides_(kept_sides),
        key_sending_(environment.plan().columns, scheduler) {}

  // The values of `columns` for each row of a plan.
  [[nodiscard]] ChannelReader open_root(const plan::Node& root, const plan::Exprs& columns);
  [[nodiscard]] bool verifies_order() const { return verifies_order_; }
  [[nodiscard]] bool has_limit() const { return has_limit_; }

 private:
  struct Cutoff {
    ScanTops tops;
    Pipeline* scouting = nullptr;
  };

  [[nodiscard]] ChannelReader open_channel(const plan::Node& node, const plan::Exprs& columns);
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

  Pipeline& build_scan(const plan::Node& node, const plan::ColumnIds& output);
  [[nodiscard]] Cutoff build_scouting(const plan::Node& sort);
  [[nodiscard]] std::shared_ptr<TopValues> start_top_values(const plan::Node& sort, size_t key_position);
  Pipeline& build_by_variants(const plan::Node& aggregate, size_t tag);
  Pipeline& build_hash_joiner(const plan::Node& node, const JoinLayout& layout, JoinerOptions options);
  Pipeline& build_kept_joiner(const plan::Node& node, JoinLayout layout);
  Pipeline& build_lookup(const plan::Node& node, JoinLayout layout);
  [[nodiscard]] std::shared_ptr<LookupCache> build_lookup_cache(const plan::Node& node, const plan::Exprs& columns);
  [[nodiscard]] std::shared_ptr<LookupCache> fill_lookup_cache(LookupCache::Options options, const plan::Node& rows,
                                                               const plan::Exprs& columns);

  // The same, with batches of `columns`.
  Pipeline& build_projected(const plan::Node& node, const plan::Exprs& columns);
  Pipeline& start_pipeline(const plan::Node& node, std::unique_ptr<Source> source);
  Pipeline& break_pipeline(const plan::Node& node, Pipeline& input, Breaker breaker);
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

  Environment& environment_;
  Scheduler& scheduler_;
  const WorkTables& work_tables_;
  KeptSides* kept_sides_;
  KeySending key_sending_;
  std::unordered_map<const plan::SharedPlan*, Shared> shared_;
  std::vector<SharedLookup> lookups_;
  std::unordered_map<plan::ColumnId, Cutoff> cutoffs_;  // for Scans that are not yet built
  size_t waiting_details_ = 0;                          // that will have been started while the node being built runs
  bool verifies_order_ = false;
  bool has_limit_ = false;
};

}  // namespace tenon::exec
