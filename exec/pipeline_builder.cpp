#include "exec/pipeline_builder.h"

#include "core/deep_thread.h"
#include "exec/input_columns.h"
#include "exec/recursion/recursion.h"
#include "exec/scan/table_scan.h"
#include "exec/sorter/sorter.h"
#include "exec/streaming/sources.h"
#include "exec/streaming/transforms.h"
#include "exec/streaming/unnest.h"
#include "exec/window/window.h"
#include "expression/evaluate.h"
#include "plan/tree.h"

namespace tenon::exec {
namespace {

using expression::with_positions;
using plan::ColumnIds;
using plan::Exprs;
using plan::Node;

std::vector<size_t> positions_of(const ColumnIds& wanted, const ColumnIds& layout) {
  std::unordered_map<plan::ColumnId, size_t> known;
  for (size_t i = 0; i < layout.size(); ++i) known.emplace(layout[i], i);
  std::vector<size_t> positions;
  positions.reserve(wanted.size());
  for (const plan::ColumnId id : wanted) positions.push_back(known.at(id));
  return positions;
}

ColumnIds input_and_own_columns(const Node& node) {
  ColumnIds layout = node.children[0]->output;
  for (const plan::ColumnId id : plan::defined_columns(node)) layout.push_back(id);
  return layout;
}

Exprs substituted(Exprs exprs, const plan::Substitution& substitution) {
  for (plan::ExprPtr& expr : exprs) expr = plan::substitute(expr, substitution);
  return exprs;
}

}  // namespace

ChannelReader PipelineBuilder::open_root(const Node& root, const Exprs& columns) {
  // A side that is kept must have the rows for every round's keys.
  if (kept_sides_ == nullptr) key_sending_.add_joiners(root);
  return open_channel(root, columns);
}

ChannelReader PipelineBuilder::open_channel(const Node& node, const Exprs& columns) {
  return {scheduler_, build_projected(node, columns)};
}

Pipeline& PipelineBuilder::build(const Node& node) {
  check_stack_depth();
  return std::visit([&](const auto& op) -> Pipeline& { return build(node, op); }, node.op);
}

Pipeline& PipelineBuilder::build_projected(const Node& node, const Exprs& columns) {
  return project(build(node), node.output, columns);
}

Pipeline& PipelineBuilder::project(Pipeline& pipeline, const ColumnIds& layout, const Exprs& columns) {
  const auto is = [](const plan::ExprPtr& expr, plan::ColumnId id) { return expr->is_column() && expr->column == id; };
  if (!std::equal(columns.begin(), columns.end(), layout.begin(), layout.end(), is)) {
    pipeline.parts.push_back({make_projection({with_positions(columns, layout)})});
  }
  return pipeline;
}

Pipeline& PipelineBuilder::start_pipeline(const Node& node, std::unique_ptr<Source> source) {
  Pipeline& pipeline = scheduler_.add_pipeline();
  pipeline.source = std::move(source);
  pipeline.source_meter = &environment_.meter(node);
  return pipeline;
}

Pipeline& PipelineBuilder::append(const Node& node, std::unique_ptr<Operator> op) {
  Pipeline& pipeline = build(*node.children[0]);
  pipeline.parts.push_back({std::move(op), &environment_.meter(node)});
  return pipeline;
}

Pipeline& PipelineBuilder::break_pipeline(const Node& node, Pipeline& input, Breaker breaker) {
  input.parts.push_back({std::move(breaker.sink), &environment_.meter(node)});
  Pipeline& pipeline = start_pipeline(node, std::move(breaker.source));
  pipeline.dependencies.push_back(&input);
  return pipeline;
}

Pipeline& PipelineBuilder::build(const Node& node, const plan::Scan& /*scan*/) { return build_scan(node, node.output); }

Pipeline& PipelineBuilder::build_scan(const Node& node, const ColumnIds& output) {
  const plan::Scan& scan = *node.as<plan::Scan>();
  verifies_order_ |= !scan.ordering.empty();
  static_cast<void>(environment_.memory(node, fmt::format("reading \"{}\"", scan.name)));
  ScanOptions options{environment_.meter(node), *environment_.options().progress, environment_.statement().cancellation,
                      environment_.options().rejects};
  std::vector<Pipeline*> awaited = key_sending_.deliver(scan, options);
  for (size_t column = 0; column < scan.ids.size() && !cutoffs_.empty(); ++column) {
    const auto cutoff = cutoffs_.extract(scan.ids[column]);
    if (!cutoff) continue;
    options.tops.emplace(column, cutoff.mapped().tops);
    if (cutoff.mapped().scouting != nullptr) awaited.push_back(cutoff.mapped().scouting);
  }
  Pipeline& pipeline = start_pipeline(node, make_table_scan(scan, output, std::move(options)));
  pipeline.dependencies = std::move(awaited);
  return pipeline;
}

Pipeline& PipelineBuilder::build(const Node& node, const plan::Values& values) {
  return start_pipeline(node, make_values(values.rows, positions_of(node.output, values.ids)));
}

Pipeline& PipelineBuilder::build(const Node& node, const plan::Series& series) {
  return build(node, plan::Unnest{.series = {series}});
}

Pipeline& PipelineBuilder::build(const Node& node, const plan::Unnest& unnest) {
  const ColumnIds& input = node.children[0]->output;
  UnnestSpec spec{.output = positions_of(node.output, input_and_own_columns(node))};
  for (const plan::Definition& array : unnest.arrays) spec.arrays.push_back(with_positions(array.expr, input));
  for (const plan::Series& series : unnest.series) {
    ColumnIds layout = input;
    layout.push_back(series.id);
    const Exprs parts = with_positions({series.start, series.stop, series.step, series.next}, layout);
    spec.series.push_back({parts[0], parts[1], parts[2], parts[3]});
  }
  return append(node, make_unnest(std::move(spec)));
}

Pipeline& PipelineBuilder::build(const Node& node, const plan::Filter& filter) {
  const ColumnIds& input = node.children[0]->output;
  return append(node, make_filter(with_positions(expression::make_and(filter.conditions), input),
                                  positions_of(node.output, input)));
}

Pipeline& PipelineBuilder::build(const Node& node, const plan::Compute& compute) {
  plan::Substitution definitions;
  for (const plan::Definition& column : compute.columns) definitions[column.id] = column.expr;
  return append(
      node, make_projection({with_positions(substituted(refs(node.output), definitions), node.children[0]->output)}));
}

Pipeline& PipelineBuilder::build(const Node& node, const plan::Expand& expand) {
  std::vector<Exprs> variants;
  for (const Exprs& variant : expand.variants) {
    plan::Substitution definitions;
    for (size_t i = 0; i < variant.size(); ++i) definitions[expand.ids[i]] = variant[i];
    variants.push_back(with_positions(substituted(refs(node.output), definitions), node.children[0]->output));
  }
  return append(node, make_projection(std::move(variants)));
}

// Where the first key has many ties, it takes the next ones to tell which of them are wanted.
PipelineBuilder::Cutoff PipelineBuilder::build_scouting(const Node& node) {
  const plan::Sort& sort = *node.as<plan::Sort>();
  const Node* scan = &node;
  while (!scan->children.empty()) scan = scan->children[0].get();
  const auto first = std::make_shared<TopValues>(0, sort.keys[0].direction, *sort.limit, true);
  const auto all = std::make_shared<TopValues>(0, Direction(), *sort.limit, true);
  std::vector<Direction> directions;
  for (size_t i = 0; i < sort.scouted.size(); ++i) directions.push_back(sort.keys[i].direction);
  const plan::ExprPtr key = make_sort_key_call(refs(sort.scouted), std::move(directions));
  cutoffs_[*sort.cut_column] = {{first}};
  Pipeline& scouting = build_scan(*scan, sort.scouted);
  scouting.source_meter = nullptr;
  scouting.parts.push_back({make_top_filter(first)});
  project(scouting, sort.scouted, {key}).parts.push_back({make_top_scout(all)});
  return {{first, all, key}, &scouting};
}

std::shared_ptr<TopValues> PipelineBuilder::start_top_values(const Node& node, size_t key_position) {
  const plan::Sort& sort = *node.as<plan::Sort>();
  Cutoff cutoff = sort.scouted.empty() ? Cutoff() : build_scouting(node);
  auto top = std::make_shared<TopValues>(key_position, sort.keys[0].direction, *sort.limit, sort.keys.size() > 1,
                                         cutoff.tops.of_first_key);
  cutoff.tops.of_first_key = top;
  if (sort.cut_column) cutoffs_[*sort.cut_column] = std::move(cutoff);
  return top;
}

Pipeline& PipelineBuilder::build(const Node& node, const plan::Sort& sort) {
  InputColumns before{refs(node.children[0]->output), node.children[0]->output};
  std::vector<plan::SortKey> sort_keys = sort.keys;
  for (plan::SortKey& key : sort_keys) before.add_if_text(key.expr);
  const ColumnIds& input = before.layout;
  auto [keys, directions] = split_keys(sort_keys, input);
  SorterSpec spec{std::move(keys), std::move(directions), with_positions(refs(node.output), input), sort.limit,
                  sort.rank};
  const bool has_top = sort.limit && *sort.limit > 0 && *sort.limit <= TopValues::kMostCount && !spec.keys.empty() &&
                       spec.keys[0]->is_column();
  std::shared_ptr<TopValues> top = has_top ? start_top_values(node, spec.keys[0]->column) : nullptr;
  Pipeline& rows = build_projected(*node.children[0], before.exprs);
  if (top) rows.parts.push_back({make_top_filter(std::move(top))});
  return break_pipeline(node, rows,
                        make_sorter(std::move(spec), environment_.room(node, sort.rank ? "Rank" : "Sorter")));
}

Pipeline& PipelineBuilder::build(const Node& node, const plan::Limit& limit) {
  const Node& child = *node.children[0];
  has_limit_ |= limit.count.has_value();
  LimitSpec spec{limit.count, limit.offset, split_keys(limit.ties, child.output).first};
  Pipeline& pipeline = start_pipeline(node, make_limit(std::move(spec), open_channel(child, refs(child.output))));
  return project(pipeline, child.output, refs(node.output));
}

Pipeline& PipelineBuilder::build(const Node& node, const plan::Union& all) {
  const std::vector<size_t> positions = positions_of(node.output, all.ids);
  std::vector<ChannelReader> inputs;
  for (size_t child = 0; child < node.children.size(); ++child) {
    ColumnIds columns;
    for (const size_t position : positions) columns.push_back(all.inputs[child][position]);
    inputs.push_back(open_channel(*node.children[child], refs(columns)));
  }
  return start_pipeline(node, make_concatenation(std::move(inputs)));
}

Pipeline& PipelineBuilder::build(const Node& node, const plan::Window& window) {
  const Node& child = *node.children[0];
  Node placed{window};
  InputColumns before{refs(child.output), child.output};
  for (plan::WindowCall& call : placed.as<plan::Window>()->calls) {
    for (plan::ExprPtr& arg : call.function.args) before.add_if_text(arg, call.filter);
  }
  ColumnIds& layout = before.layout;
  plan::change_each_expr(placed, [&](plan::ExprPtr& expr) { expr = with_positions(expr, layout); });
  auto source = make_window(std::move(*placed.as<plan::Window>()), open_channel(child, before.exprs),
                            environment_.room(node, "Window"));
  for (const plan::ColumnId id : plan::defined_columns(node)) layout.push_back(id);
  return project(start_pipeline(node, std::move(source)), layout, refs(node.output));
}

Pipeline& PipelineBuilder::build(const Node& node, const plan::SharedRead& read) {
  const Node& plan = *read.shared->plan;
  Shared& shared = shared_[read.shared.get()];
  if (!shared.batches && !shared.fork) {
    const cache::CacheRoom room = environment_.room(node, "SharedRead");
    ChannelReader rows = open_root(plan, refs(plan.output));
    if (read.shared->use == plan::SharedPlan::Use::kStreamed) {
      shared.fork = std::make_shared<Fork>(std::move(rows), room);
    } else {
      shared.batches = std::make_shared<cache::BatchCache>(room);
      shared.filler = &scheduler_.add_lone_pipeline(make_cache_filler(shared.batches, std::move(rows)));
    }
  }
  ColumnIds columns;
  for (const size_t position : positions_of(node.output, read.ids)) columns.push_back(read.shared->columns[position]);
  if (shared.fork) return start_pipeline(node, shared.fork->add_branch(positions_of(columns, plan.output)));
  Pipeline& pipeline = start_pipeline(node, make_cache_reader(shared.batches, positions_of(columns, plan.output)));
  pipeline.dependencies.push_back(shared.filler);
  return pipeline;
}

Pipeline& PipelineBuilder::build(const Node& node, const plan::Recursion& recursion) {
  return project(start_pipeline(node, make_recursion(environment_, node, work_tables_)), recursion.ids,
                 refs(node.output));
}

Pipeline& PipelineBuilder::build(const Node& node, const plan::WorkTable& table) {
  return start_pipeline(node,
                        make_cache_reader(work_tables_.at(table.work_table), positions_of(node.output, table.ids)));
}

}  // namespace tenon::exec
