// The part of PipelineBuilder that builds Joiners and Lookups.
#include "cache/type_record.h"
#include "exec/lookup/lookup.h"
#include "exec/pipeline_builder.h"
#include "exec/streaming/sources.h"
#include "plan/tree.h"

namespace tenon::exec {

using plan::Exprs;
using plan::Node;

Pipeline& PipelineBuilder::build(const Node& node, const plan::Join& join) {
  constexpr double kSmallMasterRows = 1000;
  if (join.is_gate) {
    ChannelReader test = open_channel(*node.children[1], {});
    return start_pipeline(node, make_gate(std::move(test), open_channel(*node.children[0], refs(node.output))));
  }
  JoinLayout layout(node, environment_.plan().columns);
  if (join.lookup) return build_lookup(node, std::move(layout));
  if (join.keeps_right && kept_sides_ != nullptr) return build_kept_joiner(node, std::move(layout));
  const Node& master = *node.children[join.master];
  const Node& detail = *node.children[1 - join.master];
  const Exprs& master_columns = layout.inputs[join.master];
  const Exprs& detail_columns = layout.inputs[1 - join.master];
  JoinerOptions options{layout.spec,
                        join.master,
                        environment_.room(node, "Joiner"),
                        environment_.workers(),
                        environment_.is_small() && master.estimated_rows < kSmallMasterRows,
                        environment_.estimated_cache_bytes(node)};
  if (join.algorithm == JoinAlgorithm::kHash) return build_hash_joiner(node, layout, std::move(options));
  if (join.algorithm == JoinAlgorithm::kMerge) {
    MergeOrder order{.kept_side = join.ordered_side};
    for (const plan::JoinKey& key : join.keys) order.descending.push_back(key.descending);
    const auto open = [&](const Node& input, const Exprs& columns) {
      const auto is_column = [](const plan::ExprPtr& column) { return column->is_column(); };
      return ChannelReader(scheduler_, build_projected(input, columns),
                           input.as<plan::Scan>() != nullptr && std::ranges::all_of(columns, is_column));
    };
    ChannelReader master_input = open(master, master_columns);
    return start_pipeline(
        node, make_merge_joiner(std::move(options), order, std::move(master_input), open(detail, detail_columns)));
  }
  JoinerParts parts = make_loop_joiner(std::move(options), std::move(layout.range), layout.alike);
  Meter* meter = &environment_.meter(node);
  Pipeline& master_pipeline = build_projected(master, master_columns);
  key_sending_.collect(node, master_pipeline);
  master_pipeline.parts.push_back({std::move(parts.master), meter});
  Pipeline& pipeline = build_projected(detail, detail_columns);
  pipeline.parts.push_back({std::move(parts.detail), meter});
  pipeline.dependencies.push_back(&master_pipeline);
  return pipeline;
}

Pipeline& PipelineBuilder::build_hash_joiner(const Node& node, const JoinLayout& layout, JoinerOptions options) {
  // A detail that has started holds its buffers for as long as its master takes.
  constexpr size_t kMostWaitingDetails = 3;
  const plan::Join& join = *node.as<plan::Join>();
  const Node& master = *node.children[join.master];
  const bool side_by_side = !environment_.is_small() && waiting_details_++ < kMostWaitingDetails;
  Pipeline& master_pipeline = build_projected(master, layout.inputs[join.master]);
  waiting_details_ -= environment_.is_small() ? 0 : 1;
  key_sending_.collect(node, master_pipeline);
  Pipeline& pipeline = build_projected(*node.children[1 - join.master], layout.inputs[1 - join.master]);
  if (side_by_side) {
    options.start_master = [&scheduler = scheduler_, &master_pipeline] { scheduler.request(master_pipeline); };
    options.on_swap = key_sending_.releaser(node);
    options.starts_with_detail = !std::exchange(pipeline.has_master_beside, true);
  } else {
    pipeline.dependencies.push_back(&master_pipeline);
  }
  Meter& meter = environment_.meter(node);
  JoinerParts parts = side_by_side && join.master_is_unsure
                          ? make_racing_joiner(std::move(options), master.estimated_rows,
                                               node.children[1 - join.master]->estimated_rows, meter.swapped)
                          : make_hash_joiner(std::move(options));
  master_pipeline.parts.push_back({std::move(parts.master), &meter});
  pipeline.parts.push_back({std::move(parts.detail), &meter});
  return pipeline;
}

// A Lookup's cache serves any number of probes, and in part from its files if it must.
Pipeline& PipelineBuilder::build_kept_joiner(const Node& node, JoinLayout layout) {
  std::shared_ptr<LookupCache>& cache = (*kept_sides_)[&node];
  Meter& meter = environment_.meter(node);
  if (!cache || !cache->is_built()) {
    cache = fill_lookup_cache({.types = expression::types_of(layout.inputs[1]),
                               .key_count = layout.spec.key_count(),
                               .room = environment_.room(node, "Joiner"),
                               .meter = &meter},
                              *node.children[1], layout.inputs[1]);
  }
  Pipeline& pipeline = build_projected(*node.children[0], layout.inputs[0]);
  pipeline.parts.push_back({make_lookup(std::move(layout.spec), {}, cache), &meter});
  return pipeline;
}

Pipeline& PipelineBuilder::build_lookup(const Node& node, JoinLayout layout) {
  const plan::Join& join = *node.as<plan::Join>();
  const plan::SharedRead& read = *node.children[1]->as<plan::SharedRead>();
  plan::Substitution at_source;
  for (size_t i = 0; i < read.ids.size(); ++i)
    at_source[read.ids[i]] = environment_.plan().columns.ref(read.shared->columns[i]);
  Exprs columns;
  for (const plan::ExprPtr& column : layout.inputs[1]) columns.push_back(plan::substitute(column, at_source));

  const auto known = std::find_if(lookups_.begin(), lookups_.end(), [&](const SharedLookup& other) {
    return other.table == read.shared.get() && other.first->keys.size() == join.keys.size() &&
           plan::same_exprs(other.columns, columns);
  });
  std::shared_ptr<LookupCache> cache;
  if (known != lookups_.end()) {
    cache = known->cache;
    environment_.meter(node).reused = true;
  } else {
    cache = build_lookup_cache(node, columns);
    lookups_.push_back({&join, read.shared.get(), std::move(columns), cache});
  }
  Pipeline& pipeline = build_projected(*node.children[0], layout.inputs[0]);
  pipeline.parts.push_back(
      {make_lookup(std::move(layout.spec), *join.lookup, std::move(cache)), &environment_.meter(node)});
  return pipeline;
}

std::shared_ptr<LookupCache> PipelineBuilder::build_lookup_cache(const Node& node, const Exprs& columns) {
  const plan::Join& join = *node.as<plan::Join>();
  const plan::SharedPlan& table = *node.children[1]->as<plan::SharedRead>()->shared;
  LookupCache::Options options{.types = expression::types_of(columns),
                               .key_count = join.keys.size(),
                               .properties = *join.lookup,
                               .room = environment_.room(node, "Lookup"),
                               .meter = &environment_.meter(node)};
  if (table.source) {
    std::string types;
    for (const Type& type : options.types) types += (types.empty() ? "" : ", ") + type.name();
    options.definition = {{"source", table.name},
                          {"rebuild_query", join.lookup->rebuild_query},
                          {"working_directory", table.source->working_directory},
                          {"views", table.source->views},
                          {"tables", table.source->tables},
                          {"types", types},
                          {"timezone", environment_.statement().settings.timezone.name()}};
    // A name tells neither an enum's labels nor a row's fields, nor that an older release stored arrays in another way.
    for (const Type& type : options.types) {
      if (type.detail().depth > 0) options.definition["type_details"] += cache::record_of_type(type);
    }
    cache::SpillArea::Options files = options.room.spill->options();
    files.directories = {join.lookup->directory};
    files.memory = nullptr;
    options.persistent_files = std::make_shared<cache::SpillArea>(std::move(files));
  }
  if (kept_sides_ == nullptr) key_sending_.add_joiners(*table.plan);
  return fill_lookup_cache(std::move(options), *table.plan, columns);
}

std::shared_ptr<LookupCache> PipelineBuilder::fill_lookup_cache(LookupCache::Options options, const Node& table,
                                                                const Exprs& columns) {
  Meter* meter = options.meter;
  auto cache = std::make_shared<LookupCache>(std::move(options));
  Breaker sorter = cache->make_sorter();
  Pipeline& rows = build_projected(table, columns);
  rows.parts.push_back({cache->make_hasher()});
  rows.parts.push_back({std::move(sorter.sink), meter});
  Pipeline& sorted = scheduler_.add_pipeline();
  sorted.source = std::move(sorter.source);
  sorted.dependencies.push_back(&rows);
  Pipeline& writer = scheduler_.add_lone_pipeline(cache->make_writer({scheduler_, sorted}), meter);
  cache->set_start([&scheduler = scheduler_, &writer] { scheduler.request(writer); });
  return cache;
}

}  // namespace tenon::exec
