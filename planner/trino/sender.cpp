#include "planner/trino/sender.h"

#include <set>

#include "connectors/trino/dialect.h"
#include "core/cast.h"
#include "core/deep_thread.h"

namespace tenon::planner::trino {
namespace {

// Trino's default for query.max-stage-count is 150.
constexpr size_t kMostStages = 120;

template <typename Op>
concept Addable = requires(BlockBuilder& builder, Block& block, const Op& op) {
  builder.add(block, op);
};

void check_size(const Block& block) {
  size_t bytes = block.select({}).size() + block.order_by().size();
  for (const auto& [id, term] : block.terms) bytes += term.sql.size() + 20;
  // The rest is room for an INSERT, or for the keys of a join.
  if (block.reach.stages > kMostStages || bytes > connectors::trino::kLongestQuery / 10 * 9)
    throw NoForm("a query of this size");
  // Trino parses by recursion.
  constexpr size_t kMostSubqueries = 200;
  size_t count = 0;
  for (size_t at = 0; (at = block.from.find("(SELECT ", at)) != std::string::npos; ++at) ++count;
  if (count > kMostSubqueries) throw NoForm("a query of this size");
}

// A series of constants must stay far below the hundred million members that its form allows.
void check_series(const plan::Node& node) {
  constexpr int64_t kLongest = 10'000'000;
  const plan::Series& series = *node.as<plan::Series>();
  const auto number = [](const plan::ExprPtr& bound) {
    return bound->value.is_null() ? 0 : cast(bound->value, TypeId::kDouble).get<double>();
  };
  if (series.start->type.is_integer() && series.start->is_constant() && series.stop->is_constant() &&
      number(series.stop) - number(series.start) > kLongest) {
    throw NoForm("a series of this length");
  }
}

}  // namespace

Sender::Sender(plan::Plan& plan, const Clusters& clusters, SendOptions options)
    : plan_(plan),
      options_(std::move(options)),
      tables_(clusters, options_.engine != Engine::kLocal),
      builder_(plan.columns, local_reasons_),
      shared_plans_(plan::shared_plans(*plan.root)) {
  for (const auto& shared : shared_plans_) {
    // A persistent Lookup is rebuilt from its own text.
    std::optional<Block> block = shared->source ? std::nullopt : climb(*shared->plan);
    if (!block) continue;
    if (shared->use == plan::SharedPlan::Use::kCached) shared_blocks_.emplace(shared.get(), *block);
    finish(*shared->plan, *std::move(block));
  }
  builder_.allow_range();  // not earlier, since each reader of a shared plan repeats its text
  if (std::optional<Block> block = climb(*plan.root)) finish(*plan.root, *std::move(block));
}

bool Sender::is_whole() const { return !finished_.empty() && finished_.back().first == plan_.root.get(); }

void Sender::send() {
  for (auto& [node, block] : finished_) replace(*node, std::move(block));
  plan_.local_reasons.insert(plan_.local_reasons.end(), local_reasons_.begin(), local_reasons_.end());
}

std::optional<Block> Sender::climb(plan::Node& node) {
  check_stack_depth();
  std::vector<std::optional<Block>> climbed;
  climbed.reserve(node.children.size());
  for (const plan::NodePtr& child : node.children) climbed.push_back(climb(*child));
  std::vector<Block> below;
  for (const std::optional<Block>& block : climbed) {
    if (block) below.push_back(*block);
  }
  try {
    if (std::optional<Block> block = below.size() == climbed.size() ? build(node, std::move(below)) : std::nullopt) {
      block->keep_terms(node.output);
      check_size(*block);
      return block;
    }
  } catch (const NoForm& refusal) {
    builder_.note(refusal);
  }
  for (size_t i = 0; i < climbed.size(); ++i) {
    if (climbed[i]) finish(*node.children[i], *std::move(climbed[i]));
  }
  return std::nullopt;
}

std::optional<Block> Sender::build(const plan::Node& node, std::vector<Block> below) {
  if (node.as<plan::Scan>() != nullptr) return start_scan(node);
  if (const auto* values = node.as<plan::Values>()) return TableBlocks::start(*values, node.output, plan_.columns);
  if (const auto* read = node.as<plan::SharedRead>()) return read_shared(*read);
  if (node.as<plan::Union>() != nullptr) return BlockBuilder::unite(node, std::move(below));
  if (node.as<plan::Join>() != nullptr) {
    if (!options_.sends_joins) return std::nullopt;
    return builder_.join(node, std::move(below[0]), std::move(below[1]));
  }
  if (node.as<plan::Series>() != nullptr) check_series(node);
  return std::visit(
      [&]<typename Op>(const Op& op) -> Block {
        if constexpr (Addable<Op>) {
          builder_.add(below[0], op);
          return std::move(below[0]);
        } else {
          throw NoForm("a recursive query");
        }
      },
      node.op);
}

std::optional<Block> Sender::start_scan(const plan::Node& node) {
  const plan::Scan& scan = *node.as<plan::Scan>();
  plan::Filter rest{scan.conditions};
  std::optional<Block> block = tables_.start(node, rest.conditions);
  if (!block && options_.engine != Engine::kLocal)
    local_reasons_.push_back(fmt::format("no trino_catalog reaches \"{}\", and it cannot be carried", scan.name));
  if (block && !rest.conditions.empty()) builder_.add(*block, rest);
  return block;
}

// Trino runs a WITH query again for each reader.
std::optional<Block> Sender::read_shared(const plan::SharedRead& read) {
  const auto found = shared_blocks_.find(read.shared.get());
  if (found == shared_blocks_.end()) return std::nullopt;
  Block block = found->second;
  require_nothing_deferred(block);
  if (!block.reach.is_repeatable) throw NoForm("a query that is read twice and could answer otherwise the second time");
  block.nest();
  Terms terms;

  for (size_t i = 0; i < read.ids.size(); ++i) {
    const plan::ColumnId own = read.shared->columns[i];
    if (block.terms.contains(own)) terms[read.ids[i]] = block.terms.at(own);
  }
  for (plan::SortKey& key : block.order) {
    const plan::ColumnId id = plan_.columns.add_like(key.expr->column);
    terms[id] = block.terms.at(key.expr->column);
    key.expr = plan_.columns.ref(id);
  }
  block.terms = std::move(terms);
  block.nest();
  return block;
}

void Sender::finish(plan::Node& node, Block block) {
  const Reach& reach = block.reach;
  if (!reach.cluster || node.as<plan::SharedRead>() != nullptr) return;
  // What a server can send by itself gains nothing by a way through the cluster.
  const bool is_asked = options_.engine == Engine::kTrino && (reach.stages > 1 || &node == plan_.root.get());
  if (!reach.placement.own.empty() || reach.has_join || is_asked) finished_.emplace_back(&node, std::move(block));
}

void Sender::replace(plan::Node& node, Block block) {
  // ORDER BY cannot name a column that is selected twice.
  std::set<std::string_view> selected;
  if (!block.order.empty() &&
      !std::ranges::all_of(block.terms, [&](const auto& term) { return selected.insert(term.second.sql).second; })) {
    block.nest();
  }
  const std::string order_by = block.stage == Block::Stage::kClosed ? "" : block.order_by();
  block.order.clear();
  block.keep_terms(node.output);
  connectors::remote::Select select{.from = block.from, .where = block.where, .tail = block.tail + order_by};
  plan::Scan scan{.name = block.reach.cluster->name(), .placement = block.reach.placement};
  for (const auto& [id, term] : block.terms) {
    scan.ids.push_back(id);
    select.columns.push_back({.column = {plan_.columns.name(id), plan_.columns.type(id)},
                              .sql = term.sql,
                              .key = term.is_opaque ? "" : term.sql,
                              .fetched = term.fetched});
  }
  const bool is_offloaded = !block.reach.placement.offloaded.empty() || !block.reach.placement.carried.empty();
  scan.placement->reason = is_offloaded ? options_.offload_reason : "its tables are the cluster's own";
  scan.placement->may_fall_back = is_offloaded && options_.engine == Engine::kAuto;
  scan.table = std::make_shared<connectors::remote::SqlTable>(block.reach.cluster, connectors::trino::dialect(),
                                                              std::move(block.reach.tables), std::move(select),
                                                              std::max(node.estimated_rows, 1.0));
  plan::NodePtr top = plan::make_node(std::move(scan));
  for_each_node(node, [&](const plan::Node& part) {
    top->relations.insert(top->relations.end(), part.relations.begin(), part.relations.end());
  });
  for (plan::Operator& op : block.deferred) top = plan::make_node(std::move(op), std::move(top));
  node = std::move(*top);
}

}  // namespace tenon::planner::trino
