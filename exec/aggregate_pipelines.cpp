// The part of PipelineBuilder that builds Aggregators.
#include <numeric>

#include "exec/aggregator/aggregator.h"
#include "exec/aggregator/percentile_accumulator.h"
#include "exec/input_columns.h"
#include "exec/pipeline_builder.h"
#include "exec/streaming/sources.h"
#include "exec/streaming/transforms.h"
#include "plan/tree.h"

namespace tenon::exec {
namespace {

using expression::with_positions;
using plan::Exprs;
using plan::Node;

// The Aggregator takes the keys, and then the other columns that its calls read. It may have to spill them all.
struct AggregatorInput {
  AggregatorInput(const plan::Aggregate& aggregate, const Node& node, const plan::ColumnTable& types,
                  const cache::CacheRoom& room) {
    const Node& child = *node.children[0];
    InputColumns before;
    for (const plan::Definition& key : aggregate.keys) before.add(key.expr);
    std::vector<plan::AggregateCall> calls = aggregate.calls;
    for (plan::AggregateCall& call : calls) {
      for (plan::ExprPtr& arg : call.function.args) before.add_if_text(arg, call.filter);
      for (plan::SortKey& key : call.order) before.add_if_text(key.expr, call.filter);
    }
    const plan::ColumnSet read = plan::free_columns(Node{plan::Aggregate{.calls = calls}});
    const plan::ColumnSet keys = plan::to_set(before.layout);
    for (const plan::ColumnId id : child.output) {
      if (read.contains(id) && !keys.contains(id)) before.add(types.ref(id));
    }
    columns = std::move(before.exprs);
    spec = {.input = expression::types_of(columns),
            .key_count = aggregate.keys.size(),
            .seeds = aggregate.seeds,
            .expected_rows = child.estimated_rows,
            .expected_groups = node.estimated_rows};
    for (const plan::AggregateCall& call : calls) add_call(call, before.layout, room);
  }

  Exprs columns;
  AggregatorSpec spec;

 private:
  void add_call(const plan::AggregateCall& call, const plan::ColumnIds& input, const cache::CacheRoom& room) {
    TENON_CHECK(!call.distinct);
    AggregatorSpec::Call& added = spec.calls.emplace_back(AggregatorSpec::Call{
        call.function.accumulator, with_positions(call.function.args, input), with_positions(call.filter, input)});
    added.grows = !call.order.empty() || call.function.result.storage() == Storage::kText;
    if (const std::optional<expression::Percentiles> percentiles = expression::selectable_percentiles(call.function)) {
      added.accumulator = [=, descending = call.order[0].direction.descending] {
        return make_percentile_accumulator(*percentiles, descending, room);
      };
    } else {
      std::tie(added.order, added.directions) = split_keys(call.order, input);
    }
  }
};

// The column of an Expand that is a key of the Aggregate above it, and another constant in each variant.
std::optional<size_t> find_tag(const plan::Aggregate& aggregate, const plan::Expand& expand) {
  constexpr size_t kMostVariants = 16;
  for (size_t column = 0; column < expand.ids.size() && expand.variants.size() <= kMostVariants; ++column) {
    const auto is_its_key = [&](const plan::Definition& key) {
      return key.expr->is_column() && key.expr->column == expand.ids[column];
    };
    std::unordered_set<int32_t> tags;
    for (const Exprs& variant : expand.variants) {
      const plan::ExprPtr& tag = variant[column];
      if (tag->is_constant() && tag->type == TypeId::kInteger && !tag->value.is_null())
        tags.insert(tag->value.get<int32_t>());
    }
    if (tags.size() == expand.variants.size() && std::ranges::any_of(aggregate.keys, is_its_key)) return column;
  }
  return std::nullopt;
}

// What is left of an Aggregate for the rows of one variant of its Expand.
struct VariantAggregate {
  VariantAggregate(const plan::Aggregate& whole, const plan::Expand& expand, const Exprs& variant, size_t tag) {
    plan::Substitution known;
    for (size_t i = 0; i < variant.size(); ++i) {
      if (variant[i]->is_constant()) known[expand.ids[i]] = variant[i];
    }
    Node narrowed{whole};
    plan::change_each_expr(narrowed, [&](plan::ExprPtr& expr) { expr = plan::substitute(expr, known); });
    std::vector<plan::Definition>& keys = narrowed.as<plan::Aggregate>()->keys;
    const size_t tag_key = std::ranges::find_if(whole.keys,
                                                [&](const plan::Definition& key) {
                                                  return key.expr->is_column() && key.expr->column == expand.ids[tag];
                                                }) -
                           whole.keys.begin();
    std::vector<size_t> kept;
    for (size_t i = 0; i < keys.size(); ++i) {
      keys[i].expr->is_constant() ? void(constants[keys[i].id] = keys[i].expr) : kept.push_back(i);
    }
    // Without keys there would be a group even of no rows.
    if (kept.empty()) kept.push_back(tag_key);
    for (const size_t i : kept) own.keys.push_back(keys[i]);
    for (const std::vector<Value>& seed : whole.seeds) {
      if (seed[tag_key] != variant[tag]->value) continue;
      std::ranges::transform(kept, std::back_inserter(own.seeds.emplace_back()), [&](size_t i) { return seed[i]; });
    }
    for (plan::AggregateCall& call : narrowed.as<plan::Aggregate>()->calls) {
      if (call.filter && call.filter->is_true()) call.filter = nullptr;
      call.filter&& call.filter->is_constant()
          ? void(constants[call.id] = expression::make_constant(plan::value_of_no_rows(call)))
          : own.calls.push_back(std::move(call));
    }
  }

  plan::Aggregate own;
  plan::Substitution constants;  // for the keys and calls that it lacks
};

}  // namespace

// Grouping sets and DISTINCT calls have NULL for most keys, and no use for most states. So each gets a table of its
// own.
Pipeline& PipelineBuilder::build_by_variants(const Node& node, size_t tag) {
  const Node& child = *node.children[0];
  const plan::Expand& expand = *child.as<plan::Expand>();
  const cache::CacheRoom room = environment_.room(node, "Aggregator");
  Pipeline& rows = build(child);
  std::vector<SwitchBranch> branches;
  std::vector<ChannelReader> groups;
  for (const Exprs& variant : expand.variants) {
    const VariantAggregate part(*node.as<plan::Aggregate>(), expand, variant, tag);
    AggregatorInput input(part.own, node, environment_.plan().columns, room);
    input.spec.sharers = expand.variants.size();
    input.spec.expected_rows /= static_cast<double>(expand.variants.size());
    Breaker breaker = make_aggregator(std::move(input.spec), room);
    branches.push_back(
        {variant[tag]->value.get<int32_t>(), with_positions(input.columns, child.output), std::move(breaker.sink)});
    Pipeline& finished = start_pipeline(node, std::move(breaker.source));
    finished.dependencies.push_back(&rows);
    Exprs output = refs(node.output);
    for (plan::ExprPtr& column : output) column = plan::substitute(column, part.constants);
    groups.emplace_back(scheduler_, project(finished, plan::defined_columns(Node{part.own}), output));
  }
  const size_t tag_position = std::ranges::find(child.output, expand.ids[tag]) - child.output.begin();
  rows.parts.push_back({make_switch(tag_position, std::move(branches)), &environment_.meter(node)});
  Pipeline& pipeline = scheduler_.add_pipeline();
  pipeline.source = make_concatenation(std::move(groups));
  return pipeline;
}

Pipeline& PipelineBuilder::build(const Node& node, const plan::Aggregate& aggregate) {
  const Node& child = *node.children[0];
  if (child.as<plan::Expand>() != nullptr && aggregate.order.empty() && !environment_.is_small()) {
    if (const std::optional<size_t> tag = find_tag(aggregate, *child.as<plan::Expand>()))
      return build_by_variants(node, *tag);
  }
  const cache::CacheRoom room = environment_.room(node, "Aggregator");
  const auto [columns, spec] = AggregatorInput(aggregate, node, environment_.plan().columns, room);
  Pipeline& rows = build_projected(child, columns);
  if (aggregate.order.empty())
    return project(break_pipeline(node, rows, make_aggregator(spec, room)), plan::defined_columns(node),
                   refs(node.output));

  cache::CacheRoom quarter = room;
  quarter.bytes_if_alone /= 4;
  const auto null_keyed = std::make_shared<cache::BatchCache>(quarter);
  std::vector<size_t> all(columns.size());
  std::iota(all.begin(), all.end(), 0);
  Pipeline& rest = scheduler_.add_pipeline();
  rest.source = make_cache_reader(null_keyed, std::move(all));
  std::vector<ChannelReader> groups;
  groups.emplace_back(scheduler_,
                      start_pipeline(node, make_streaming_aggregator(spec, room, {scheduler_, rows}, null_keyed)));
  groups.emplace_back(scheduler_, break_pipeline(node, rest, make_aggregator(spec, room)));
  Pipeline& pipeline = scheduler_.add_pipeline();
  pipeline.source = make_concatenation(std::move(groups));
  return project(pipeline, plan::defined_columns(node), refs(node.output));
}

}  // namespace tenon::exec
