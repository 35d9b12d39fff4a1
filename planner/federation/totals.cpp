#include "planner/federation/totals.h"

#include "core/deep_thread.h"
#include "planner/passes.h"

namespace tenon::planner::federation {
namespace {

// Takes the tree's Computes from the top down, and gives what lies below them.
const Node& inline_computes(const Node& top, const std::function<void(const Substitution&)>& apply) {
  const auto* compute = top.as<Compute>();
  if (compute == nullptr) return top;
  Substitution definitions;
  for (const Definition& column : compute->columns) definitions[column.id] = column.expr;
  apply(definitions);
  return inline_computes(*top.children[0], apply);
}

// One whose rows the tree never pads with NULLs, and whose columns it passes on.
NodePtr* find_reader(NodePtr& node, const SharedPlan* shared) {
  if (const auto* read = node->as<SharedRead>()) return read->shared.get() == shared ? &node : nullptr;
  const auto* join = node->as<Join>();
  const bool is_inner = join != nullptr && join->type == JoinType::kInner && !join->lookup;
  if (!is_inner && node->as<Filter>() == nullptr && node->as<Compute>() == nullptr) return nullptr;
  for (NodePtr& child : node->children) {
    if (NodePtr* found = find_reader(child, shared)) return found;
  }
  return nullptr;
}

bool fold_total(NodePtr& node, size_t side) {
  NodePtr* place = &node->children[side];
  while ((*place)->as<Compute>() != nullptr) place = (*place)->children.data();
  const auto* aggregate = (*place)->as<Aggregate>();
  if (aggregate == nullptr || !aggregate->keys.empty() || is_volatile(*node->children[side])) return false;
  Node window{Window{}};
  for (const AggregateCall& call : aggregate->calls) {
    if (call.distinct || !call.order.empty()) return false;
    window.as<Window>()->calls.push_back({call.id, WindowFunction::kAggregate, call.function, call.filter});
  }
  const auto apply = [&](const Substitution& definitions) {
    change_each_expr(window, [&](ExprPtr& expr) { expr = substitute(expr, definitions); });
  };
  const auto* read = inline_computes(*(*place)->children[0], apply).as<SharedRead>();
  NodePtr* reader = read != nullptr ? find_reader(node->children[1 - side], read->shared.get()) : nullptr;
  if (reader == nullptr) return false;
  Substitution same;

  for_each_expr(window, [&](const ExprPtr& expr) {
    expression::for_each_column(*expr, [&](const expression::Expr& column) {
      const size_t position = std::ranges::find(read->ids, column.column) - read->ids.begin();
      same[column.column] = expression::make_column((*reader)->as<SharedRead>()->ids.at(position), column.type);
    });
  });
  apply(same);
  *reader = make_node(std::move(window.op), std::move(*reader));
  *place = std::move(node->children[1 - side]);
  node = filtered(std::move(node->children[side]), node->as<Join>()->conditions);
  return true;
}

void fold_totals(NodePtr& node) {
  check_stack_depth();
  for (NodePtr& child : node->children) fold_totals(child);
  const auto* join = node->as<Join>();
  if (join != nullptr && join->type == JoinType::kInner && !join->lookup && !fold_total(node, 1)) fold_total(node, 0);
}

}  // namespace

void fold_totals_into_windows(Plan& plan) { for_each_root(plan, fold_totals); }

}  // namespace tenon::planner::federation
