// A Joiner of a recursive query that meets the same rows in every round need not cache them each time.
#include "planner/passes.h"

namespace tenon::planner {
namespace {

// Shared plans count.
bool has_node(const Node& tree, const std::function<bool(const Node&)>& test) {
  bool found = false;
  const auto visit = [&](const Node& node) { found = found || test(node); };
  for_each_node(tree, visit);
  for (const auto& shared : shared_plans(tree)) for_each_node(*shared->plan, visit);
  return found;
}

bool is_work_table(const Node& node) { return node.as<WorkTable>() != nullptr; }

// A server finds each round's few keys by an index.
bool is_worth_keeping(const Node& side) {
  return !has_node(side, [](const Node& node) {
    const auto* scan = node.as<Scan>();
    return is_work_table(node) || has_volatile_expr(node) || (scan != nullptr && scan->table->remote() != nullptr);
  });
}

void mark_joiners(Node& node) {
  for (const NodePtr& child : node.children) {
    if (has_node(*child, is_work_table)) mark_joiners(*child);
  }
  auto* join = node.as<Join>();
  if (join == nullptr || join->algorithm != JoinAlgorithm::kHash || join->lookup || join->null_aware ||
      join->type == JoinType::kFull)
    return;
  if ((join->type == JoinType::kInner || join->type == JoinType::kRight) && is_worth_keeping(*node.children[0])) {
    std::swap(node.children[0], node.children[1]);
    for (JoinKey& key : join->keys) std::swap(key.left, key.right);
    join->master = 1 - join->master;
    if (join->type == JoinType::kRight) join->type = JoinType::kLeft;
  }
  join->keeps_right = join->type != JoinType::kRight && is_worth_keeping(*node.children[1]);
}

}  // namespace

void keep_fixed_sides(Node& node) {
  for (const NodePtr& child : node.children) keep_fixed_sides(*child);
  if (node.as<Recursion>() != nullptr && has_node(*node.children[1], is_work_table)) mark_joiners(*node.children[1]);
}

}  // namespace tenon::planner
