#include "planner/federation/sender.h"

#include <set>

#include "core/deep_thread.h"
#include "core/interrupts.h"

namespace tenon::planner::federation {
namespace {

using connectors::remote::Select;
using connectors::remote::SqlTable;

template <typename Op>
concept Addable = requires(BlockBuilder& builder, Block& block, const Op& op) {
  builder.add(block, op);
};

void check_size(const Block& block) {
  const Dialect& dialect = block.dialect();
  const std::string text = block.select({});
  size_t bytes = text.size() + block.order_by().size();
  for (const auto& [id, term] : block.terms) bytes += term.sql.size() + 20;
  // Servers parse by recursion.
  size_t subqueries = 0;
  for (size_t at = 0; (at = text.find("(SELECT ", at)) != std::string::npos; ++at) ++subqueries;
  // The last tenth is room for an INSERT, or for the keys of a join.
  if (bytes > dialect.longest_query / 10 * 9 || subqueries > dialect.most_subqueries ||
      block.terms.size() > dialect.most_columns || block.inputs.tables.size() > dialect.most_tables ||
      block.inputs.stages > dialect.most_stages) {
    throw NoForm("a query of this size");
  }
}

// It stays the table that it was, with its orders and its ways to be read in parts.
void narrow_table(plan::Scan& scan, const Block& block, double rows) {
  Select select = scan.table->remote()->under_alias(block.alias);
  select.where = block.where;
  scan.conditions = block.deferred.empty() ? plan::Exprs() : std::get<plan::Filter>(block.deferred[0]).conditions;
  scan.table = std::make_shared<SqlTable>(scan.table, std::move(select), rows);
}

}  // namespace

Sender::Sender(plan::Plan& plan, Destination& destination, bool sends_joins)
    : plan_(plan),
      destination_(destination),
      sends_joins_(sends_joins),
      builder_(plan.columns, reasons_),
      shared_plans_(plan::shared_plans(*plan.root)) {
  const auto cut = [&](plan::Node& root) {
    const Cut best = climb(root);
    queries_.insert(queries_.end(), best.queries.begin(), best.queries.end());
    return best.rows;
  };
  for (const auto& shared : shared_plans_) {
    if (destination.may_send(*shared)) shared_rows_[shared.get()] = cut(*shared->plan);
  }
  builder_.allow_range();  // not earlier, since each reader of a shared plan repeats its text
  cut(*plan.root);
}

bool Sender::is_whole() const { return !queries_.empty() && queries_.back().first == plan_.root.get(); }

const Block* Sender::block_of(const plan::Node& node) const {
  const auto found = blocks_.find(&node);
  return found == blocks_.end() ? nullptr : &found->second;
}

void Sender::send() {
  for (const auto& [node, rows] : queries_) replace(*node, std::move(blocks_.at(node)), rows);
  plan_.local_reasons.insert(plan_.local_reasons.end(), reasons_.sentences.begin(), reasons_.sentences.end());
}

Sender::Cut Sender::climb(plan::Node& node) {
  check_stack_depth();
  check_interrupts();
  Cut best;
  bool are_sent = true;
  for (const plan::NodePtr& child : node.children) {
    Cut own = climb(*child);
    are_sent = are_sent && own.queries.size() == 1 && own.queries[0].first == child.get();
    if (best.queries.size() < own.queries.size()) best.queries.swap(own.queries);
    best.queries.insert(best.queries.end(), own.queries.begin(), own.queries.end());
    best.rows += own.rows;
  }
  if (node.children.empty()) best.rows = node.estimated_rows;
  std::optional<Block> built = try_build(node);
  if (!built) return best;
  Block& block = blocks_.emplace(&node, *std::move(built)).first->second;
  if (const auto* read = node.as<plan::SharedRead>()) return {.rows = shared_rows_.at(read->shared.get())};
  const std::optional<double> rows =
      destination_.weigh(node, block, {best.rows, are_sent, !best.queries.empty()}, reasons_);
  return rows ? Cut{{{&node, *rows}}, *rows} : best;
}

std::optional<Block> Sender::try_build(const plan::Node& node) {
  if (!std::ranges::all_of(node.children, [&](const plan::NodePtr& child) { return blocks_.contains(child.get()); }))
    return std::nullopt;
  std::vector<Block> below;
  for (const plan::NodePtr& child : node.children) below.push_back(blocks_.at(child.get()));
  const Dialect* dialect = below.empty() ? nullptr : &below[0].dialect();
  try {
    std::optional<Block> block = build(node, std::move(below));
    if (!block) return std::nullopt;
    dialect = &block->dialect();
    block->keep_terms(node.output);
    check_size(*block);
    return block;
  } catch (const NoForm& refusal) {
    if (dialect != nullptr) reasons_.add(*dialect, refusal);
    return std::nullopt;
  }
}

std::optional<Block> Sender::build(const plan::Node& node, std::vector<Block> below) {
  if (const auto* read = node.as<plan::SharedRead>()) return read_shared(*read);
  if (below.empty()) return start(node);
  if (node.as<plan::Join>() != nullptr && !sends_joins_) return std::nullopt;
  if (below.size() > 1 && !destination_.can_combine(node, below, reasons_)) return std::nullopt;
  if (node.as<plan::Union>() != nullptr) return builder_.unite(node, std::move(below));
  if (node.as<plan::Join>() != nullptr) return builder_.join(node, std::move(below[0]), std::move(below[1]));
  return std::visit(
      [&]<typename Op>(const Op& op) -> Block {
        if constexpr (Addable<Op>) {
          builder_.add(below[0], op);
          return std::move(below[0]);
        } else {
          throw NoForm(std::is_same_v<Op, plan::Unnest> ? "a function that gives rows" : "a recursive query");
        }
      },
      node.op);
}

std::optional<Block> Sender::start(const plan::Node& leaf) {
  const auto* scan = leaf.as<plan::Scan>();
  plan::Filter rest{scan != nullptr ? scan->conditions : plan::Exprs()};
  std::optional<Block> block = destination_.start(leaf, rest.conditions, reasons_);
  if (block && !rest.conditions.empty()) builder_.add(*block, rest);
  return block;
}

// The server runs the shared query again for each reader.
std::optional<Block> Sender::read_shared(const plan::SharedRead& read) {
  const Block* shared = block_of(*read.shared->plan);
  if (shared == nullptr || read.shared->use != plan::SharedPlan::Use::kCached || !destination_.may_repeat(*shared))
    return std::nullopt;
  Block block = *shared;
  require_nothing_deferred(block);
  if (!block.inputs.is_repeatable) {
    reasons_.add(block.dialect(), NoForm("a query that is read twice and could answer otherwise the second time"));
    return std::nullopt;
  }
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

void Sender::replace(plan::Node& node, Block block, double rows) {
  if (auto* scan = node.as<plan::Scan>(); scan != nullptr && block.site->server && !block.alias.empty())
    return narrow_table(*scan, block, rows);
  // ORDER BY cannot name a column that is selected twice.
  std::set<std::string_view> selected;
  if (!block.order.empty() &&
      !std::ranges::all_of(block.terms, [&](const auto& term) { return selected.insert(term.second.sql).second; })) {
    block.nest();
  }
  const std::string order_by = block.stage == Block::Stage::kClosed ? "" : block.order_by();
  block.order.clear();
  block.keep_terms(node.output);
  Select select{
      .from = block.from, .where = block.where, .tail = block.tail + order_by, .placeholder = block.placeholder()};
  const bool has_plain_rows = block.tail.empty() && !block.is_total;
  plan::Scan scan{.name = block.inputs.server->name()};
  for (auto& [id, term] : block.terms) {
    if ((!has_plain_rows && !term.is_group_key) || term.can_fail) select.unfiltered.insert(scan.ids.size());
    scan.ids.push_back(id);
    term.column = {plan_.columns.name(id), plan_.columns.type(id)};
    select.columns.push_back(static_cast<const connectors::remote::SqlColumn&>(term));
  }
  scan.table = std::make_shared<SqlTable>(block.inputs.server, block.site->syntax, std::move(block.inputs.tables),
                                          std::move(select), std::move(block.inputs.placement), std::max(rows, 1.0));
  plan::NodePtr top = plan::make_node(std::move(scan));
  for_each_node(node, [&](const plan::Node& part) {
    top->relations.insert(top->relations.end(), part.relations.begin(), part.relations.end());
  });
  for (plan::Operator& op : block.deferred) top = plan::make_node(std::move(op), std::move(top));
  node = std::move(*top);
}

}  // namespace tenon::planner::federation
