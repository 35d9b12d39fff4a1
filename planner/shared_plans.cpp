#include "planner/passes.h"

namespace tenon::planner {
namespace {

using ReaderCounts = std::unordered_map<const SharedPlan*, size_t>;

void prepend_relations(Node& node, const std::vector<RelationId>& relations) {
  if (node.children.empty()) node.relations.insert(node.relations.begin(), relations.begin(), relations.end());
  for (const NodePtr& child : node.children) prepend_relations(*child, relations);
}

void inline_reads(NodePtr& node, const ReaderCounts& readers, const ColumnTable& columns) {
  for (NodePtr& child : node->children) inline_reads(child, readers, columns);
  const auto* read = node->as<SharedRead>();
  if (read == nullptr || read->shared->use != SharedPlan::Use::kCached || readers.at(read->shared.get()) > 1 ||
      is_volatile(*read->shared->plan))
    return;
  std::vector<Definition> names;
  for (size_t i = 0; i < read->ids.size(); ++i) names.push_back({read->ids[i], columns.ref(read->shared->columns[i])});
  prepend_relations(*read->shared->plan, node->relations);
  node = computed(std::move(read->shared->plan), std::move(names));
}

}  // namespace

void for_each_root(Plan& plan, const std::function<void(NodePtr&)>& visit) {
  for (const auto& shared : shared_plans(*plan.root)) visit(shared->plan);
  visit(plan.root);
}

void inline_shared_plans(Plan& plan) {
  const auto shared = shared_plans(*plan.root);
  if (shared.empty()) return;
  std::vector<NodePtr*> roots;
  roots.reserve(shared.size() + 1);
  for (const auto& each : shared) roots.push_back(&each->plan);
  roots.push_back(&plan.root);
  ReaderCounts readers;
  for (const NodePtr* root : roots) {
    for_each_node(**root, [&](const Node& node) {
      if (const auto* read = node.as<SharedRead>()) ++readers[read->shared.get()];
    });
  }
  for (NodePtr* root : roots) inline_reads(*root, readers, plan.columns);
}

}  // namespace tenon::planner
