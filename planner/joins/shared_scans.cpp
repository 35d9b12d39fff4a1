// A merge that reads one table twice in the same order, a self-join, scans it once.
#include <utility>

#include "planner/passes.h"

namespace tenon::planner {
namespace {

// Those whose order a merge relies on, from which it takes rows side by side.
void find_ordered_scans(NodePtr& node, std::vector<NodePtr*>& scans, std::vector<Node*>& others) {
  const auto* scan = node->as<Scan>();
  const auto* join = node->as<Join>();
  const auto* aggregate = node->as<Aggregate>();
  if (scan != nullptr && !scan->ordering.empty() && scan->pushed.empty()) scans.push_back(&node);
  if (node->as<Filter>() == nullptr && node->as<Compute>() == nullptr &&
      !(aggregate != nullptr && !aggregate->order.empty()) &&
      !(join != nullptr && join->algorithm == JoinAlgorithm::kMerge)) {
    return others.push_back(node.get());
  }
  for (NodePtr& child : node->children) find_ordered_scans(child, scans, others);
}

bool reads_the_same(const Scan& a, const Scan& b) {
  const bool same_table = a.table == b.table || (!a.table->identity.empty() && a.table->identity == b.table->identity &&
                                                 a.table->describe().columns == b.table->describe().columns);
  return same_table && a.ordering == b.ordering;
}

void share(std::span<NodePtr* const> places, ColumnTable& columns) {
  const Node& first = **places[0];
  Scan whole = *first.as<Scan>();
  whole.conditions.clear();
  for (ColumnId& id : whole.ids) id = columns.add_like(id);
  const auto shared =
      std::make_shared<SharedPlan>(SharedPlan{make_node(whole), whole.ids, whole.name, SharedPlan::Use::kStreamed});
  Node& source = *shared->plan;
  source.relations = first.relations;
  source.estimated_rows = whole.table->describe().estimated_rows;
  for (NodePtr* place : places) {
    Node& node = **place;
    const Scan scan = std::move(*node.as<Scan>());
    const ColumnIds output = std::exchange(node.output, {});
    const double rows = std::exchange(node.estimated_rows, source.estimated_rows);
    ColumnSet read = free_columns(Node{Filter{scan.conditions}});
    read.insert(output.begin(), output.end());
    for (size_t i = 0; i < scan.ids.size(); ++i) {
      if (!read.contains(scan.ids[i])) continue;
      node.output.push_back(scan.ids[i]);
      if (std::count(source.output.begin(), source.output.end(), whole.ids[i]) == 0)
        source.output.push_back(whole.ids[i]);
    }
    node.op = SharedRead{shared, scan.ids};
    *place = filtered(std::move(*place), scan.conditions);
    (*place)->output = output;
    (*place)->estimated_rows = rows;
  }
}

}  // namespace

void share_scans(Node& node, ColumnTable& columns) {
  const auto* join = node.as<Join>();
  if (join == nullptr || join->algorithm != JoinAlgorithm::kMerge) {
    for (const NodePtr& child : node.children) share_scans(*child, columns);
    return;
  }
  std::vector<NodePtr*> scans;
  std::vector<Node*> others;
  for (NodePtr& child : node.children) find_ordered_scans(child, scans, others);
  for (Node* other : others) share_scans(*other, columns);
  for (auto first = scans.begin(); first != scans.end();) {
    const Scan& scan = *(**first)->as<Scan>();
    const auto end = std::stable_partition(first, scans.end(),
                                           [&](NodePtr* other) { return reads_the_same(scan, *(*other)->as<Scan>()); });
    if (end - first > 1) share({first, end}, columns);
    first = end;
  }
}

}  // namespace tenon::planner
