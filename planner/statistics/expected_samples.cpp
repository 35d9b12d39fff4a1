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
  Exprs read;
  for (const ColumnId id : plan.result) read.push_back(plan.columns.ref(id));
  for_each_root(plan, [&](NodePtr& root) {
    for_each_node(*root, [&](const Node& node) {
      const auto* aggregate = node.as<Aggregate>();
      for_each_expr(node, [&](const ExprPtr& expr) {
        read.push_back(expr);
        if (aggregate == nullptr && node.as<Compute>() == nullptr) estimated.push_back(expr);
      });
      if (aggregate != nullptr)
        std::ranges::transform(aggregate->keys, std::back_inserter(estimated), &Definition::expr);
    });
  });
  for (const Scan* scan : scans) {
    // A small table's columns may come whole, and its scan then has no round trip left to wait for.
    constexpr double kSmallRows = 2e6;
    const Exprs& wanted = scan->table->describe().estimated_rows < kSmallRows && scans.size() > 1 ? read : estimated;
    std::vector<size_t> columns;
    for (size_t column = 0; column < scan->ids.size(); ++column) {
      const ColumnSet own{scan->ids[column]};
      if (std::ranges::any_of(wanted, [&](const ExprPtr& expr) { return reads_any(expr, own); }))
        columns.push_back(column);
    }
    scan->table->expect_samples(columns);
  }
}

}  // namespace tenon::planner
