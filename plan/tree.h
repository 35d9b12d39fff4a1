// Making and walking plans.
#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "plan/plan.h"

namespace tenon::plan {

using ColumnSet = std::unordered_set<ColumnId>;
using Substitution = std::unordered_map<ColumnId, ExprPtr>;

template <typename... Children>
[[nodiscard]] NodePtr make_node(Operator op, Children... children) {
  auto node = std::make_unique<Node>(Node{.op = std::move(op)});
  (node->children.push_back(std::move(children)), ...);
  return node;
}
// Both return `input` itself if there is nothing to add.
[[nodiscard]] NodePtr filtered(NodePtr input, Exprs conditions);
[[nodiscard]] NodePtr computed(NodePtr input, std::vector<Definition> columns);
// One row of no columns.
[[nodiscard]] NodePtr single_row();

// The node's own expressions, none of them null; not its children's.
void change_each_expr(Node& node, const std::function<void(ExprPtr&)>& visit);
void for_each_expr(const Node& node, const std::function<void(const ExprPtr&)>& visit);
// Parents first. Does not enter shared plans.
void for_each_node(const Node& node, const std::function<void(const Node&)>& visit);

// Every expression of the tree.
void change_all_exprs(Node& node, const std::function<void(ExprPtr&)>& change);
// The shared plans that the tree reads, directly or not, each after those that it reads.
[[nodiscard]] std::vector<std::shared_ptr<SharedPlan>> shared_plans(const Node& root);

// The columns that the node itself makes.
[[nodiscard]] ColumnIds defined_columns(const Node& node);
// Whether the columns of that child can be read above the node.
[[nodiscard]] bool passes_columns(const Node& node, size_t child);
// Every column that can be read above the node.
[[nodiscard]] ColumnIds available_columns(const Node& node);
// Those of `wanted` that are not among them. It looks no deeper than it must.
[[nodiscard]] ColumnSet unavailable_columns(const Node& node, ColumnSet wanted);
// The columns that the tree reads and does not make: its correlation.
[[nodiscard]] ColumnSet free_columns(const Node& node);
// Whether it is a Series or an Unnest.
[[nodiscard]] bool repeats_rows(const Node& node);
[[nodiscard]] bool is_volatile(const Node& node);
// Of a Scan: the table's columns that its order and conditions need, and then the others that it gives.
[[nodiscard]] std::vector<size_t> scanned_columns(const Scan& scan, const ColumnIds& output);
[[nodiscard]] inline std::vector<size_t> scanned_columns(const Node& node) {
  return scanned_columns(*node.as<Scan>(), node.output);
}
// What an aggregate gives for no rows.
[[nodiscard]] Value value_of_no_rows(const AggregateCall& call);

// Null expressions are the same as each other.
[[nodiscard]] bool same_exprs(const Exprs& a, const Exprs& b);
[[nodiscard]] bool same_keys(const std::vector<SortKey>& a, const std::vector<SortKey>& b);

// Whether the expression's own operation can fail other than by overflow, as a division or a cast from text can.
[[nodiscard]] bool refuses_values(const expression::Expr& expr);
// Whether any of its parts does.
[[nodiscard]] bool may_refuse_values(const ExprPtr& expr);
// Whether one of the node's own expressions does.
[[nodiscard]] bool may_refuse_rows(const Node& node);
[[nodiscard]] bool has_volatile_expr(const Node& node);

[[nodiscard]] ExprPtr substitute(const ExprPtr& expr, const Substitution& substitution);
[[nodiscard]] bool reads_any(const ExprPtr& expr, const ColumnSet& columns);
[[nodiscard]] bool reads_only(const ExprPtr& expr, const ColumnSet& columns);
[[nodiscard]] ColumnSet to_set(const ColumnIds& ids);

}  // namespace tenon::plan
