#include "core/deep_thread.h"
#include "planner/passes.h"

namespace tenon::planner {
namespace {

using SharedPlans = std::unordered_set<const SharedPlan*>;

// `relations` are the FROM items that the node has come to lie in.
void inline_reads(NodePtr& node, const SharedPlans& inlined, std::vector<RelationId>& relations,
                  const ColumnTable& columns) {
  check_stack_depth();
  const auto* read = node->as<SharedRead>();
  if (read == nullptr || !inlined.contains(read->shared.get())) {
    if (node->children.empty()) node->relations.insert(node->relations.begin(), relations.begin(), relations.end());
    for (NodePtr& child : node->children) inline_reads(child, inlined, relations, columns);
    return;
  }
  std::vector<Definition> names;
  for (size_t i = 0; i < read->ids.size(); ++i) names.push_back({read->ids[i], columns.ref(read->shared->columns[i])});
  const size_t outer_count = relations.size();
  relations.insert(relations.end(), node->relations.begin(), node->relations.end());
  NodePtr rows = std::move(read->shared->plan);
  inline_reads(rows, inlined, relations, columns);
  relations.resize(outer_count);
  node = computed(std::move(rows), std::move(names));
}

}  // namespace

void for_each_root(Plan& plan, const std::function<void(NodePtr&)>& visit) {
  for (const auto& shared : shared_plans(*plan.root)) visit(shared->plan);
  visit(plan.root);
}

void inline_shared_plans(Plan& plan) {
  const auto shared = shared_plans(*plan.root);
  if (shared.empty()) return;
  std::unordered_map<const SharedPlan*, size_t> readers;
  const auto count_reader = [&](const Node& node) {
    if (const auto* read = node.as<SharedRead>()) ++readers[read->shared.get()];
  };
  for (const auto& each : shared) for_each_node(*each->plan, count_reader);
  for_each_node(*plan.root, count_reader);
  SharedPlans inlined;
  for (const auto& each : shared) {
    if (each->use == SharedPlan::Use::kCached && readers[each.get()] == 1 && !is_volatile(*each->plan))
      inlined.insert(each.get());
  }
  std::vector<RelationId> relations;
  for (const auto& each : shared) {
    if (!inlined.contains(each.get())) inline_reads(each->plan, inlined, relations, plan.columns);
  }
  inline_reads(plan.root, inlined, relations, plan.columns);
}

}  // namespace tenon::planner
