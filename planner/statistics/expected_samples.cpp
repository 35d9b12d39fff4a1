#include "planner/passes.h"

namespace tenon::planner {

void expect_samples(Plan& plan) {
  std::vector<const Scan*> scans;
  for_each_root(plan, [&](NodePtr& root) {
    for_each_node(*root, [&](const Node& node) {
      if (const auto* scan = node.as<Scan>(); scan != nullptr && scan->table->has_remote_samples())
        scans.push_back(scan);
    });
  });
  if (scans.empty()) return;
  // Estimates look at the columns of conditions and of keys.
  Exprs estimated;
  for_each_root(plan, [&](NodePtr& root) {
    for_each_node(*root, [&](const Node& node) {
      if (const auto* aggregate = node.as<Aggregate>()) {
        for (const Definition& key : aggregate->keys) estimated.push_back(key.expr);
      } else if (node.as<Compute>() == nullptr) {
        for_each_expr(node, [&](const ExprPtr& expr) { estimated.push_back(expr); });
      }
    });
  });
  for (const Scan* scan : scans) {
    std::vector<size_t> columns;
    for (size_t column = 0; column < scan->ids.size(); ++column) {
      const ColumnSet own{scan->ids[column]};
      if (std::ranges::any_of(estimated, [&](const ExprPtr& expr) { return reads_any(expr, own); }))
        columns.push_back(column);
    }
    scan->table->expect_samples(columns);
  }
}

}  // namespace tenon::planner
