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

// The reader that has kept the shared plan's own ids stands in its place. The others only ask which values it has.
void narrow_reads(NodePtr& node, SharedPlans& narrowed) {
  for (NodePtr& child : node->children) narrow_reads(child, narrowed);
  auto* filter = node->as<Filter>();
  const SharedRead* read = filter != nullptr ? node->children[0]->as<SharedRead>() : nullptr;
  if (read == nullptr || read->ids.empty() || read->ids != read->shared->columns) return;
  // The barriers that would keep a condition that can fail from a view's hidden rows are gone.
  const auto moved = std::ranges::stable_partition(
      filter->conditions, [](const ExprPtr& condition) { return condition->is_volatile || condition->can_fail; });
  read->shared->plan = filtered(std::move(read->shared->plan), Exprs(moved.begin(), moved.end()));
  narrowed.insert(read->shared.get());
  node = filtered(std::move(node->children[0]), Exprs(filter->conditions.begin(), moved.begin()));
}

}  // namespace

void for_each_root(Plan& plan, const std::function<void(NodePtr&)>& visit) {
  for (const auto& shared : shared_plans(*plan.root)) visit(shared->plan);
  visit(plan.root);
}

void narrow_outer_rows(Plan& plan) {
  SharedPlans narrowed;
  narrow_reads(plan.root, narrowed);
  const auto shared = shared_plans(*plan.root);
  for (auto each = shared.rbegin(); each != shared.rend(); ++each) {
    if (narrowed.contains(each->get())) push_down_filters((*each)->plan, plan.columns);
    narrow_reads((*each)->plan, narrowed);
  }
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
