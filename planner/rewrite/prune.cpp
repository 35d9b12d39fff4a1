// Projection pushdown: each node gives only the columns that something above it reads.
#include "planner/passes.h"

namespace tenon::planner {
namespace {

class Pruner {
 public:
  explicit Pruner(size_t column_count) : readers_(column_count) {}

  void prune_root(NodePtr& root, const ColumnIds& wanted) {
    for (const ColumnId id : wanted) ++readers_[id];
    prune(root);
    for (const ColumnId id : wanted) --readers_[id];
  }

  [[nodiscard]] const ColumnIds& read_from(const SharedPlan* shared) { return shared_columns_[shared]; }

 private:
  [[nodiscard]] bool is_read(ColumnId id) const { return readers_[id] > 0; }

  // Drops the node's unread results. True if nothing is left for it to do.
  bool drop_unread(Node& node) const {
    const auto is_unread = [&](const auto& item) { return !is_read(item.id); };
    if (auto* aggregate = node.as<Aggregate>()) std::erase_if(aggregate->calls, is_unread);
    if (auto* compute = node.as<Compute>()) {
      std::erase_if(compute->columns, is_unread);
      return compute->columns.empty();
    }
    if (auto* window = node.as<Window>()) {
      std::erase_if(window->calls, is_unread);
      return window->calls.empty();
    }
    const auto* join = node.as<Join>();
    return join != nullptr && join->type == JoinType::kMark && !is_read(join->mark);
  }

  ColumnIds columns_read_by(const Node& node) {
    ColumnIds read;
    for_each_expr(node, [&](const ExprPtr& expr) {
      expression::for_each_column(*expr, [&](const expression::Expr& column) { read.push_back(column.column); });
    });
    if (const auto* recursion = node.as<Recursion>()) {
      for (const ColumnIds& inputs : recursion->inputs) read.insert(read.end(), inputs.begin(), inputs.end());
    }
    if (const auto* all = node.as<Union>()) {
      for (size_t i = 0; i < all->ids.size(); ++i) {
        for (size_t child = 0; child < all->inputs.size() && is_read(all->ids[i]); ++child)
          read.push_back(all->inputs[child][i]);
      }
    }
    if (const auto* shared = node.as<SharedRead>()) {
      for (size_t i = 0; i < shared->ids.size(); ++i) {
        if (is_read(shared->ids[i]) || shared->shared->source)
          shared_columns_[shared->shared.get()].push_back(shared->shared->columns[i]);
      }
    }
    return read;
  }

  void prune(NodePtr& node) {
    while (drop_unread(*node)) node = std::move(node->children[0]);
    const ColumnIds read = columns_read_by(*node);
    for (const ColumnId id : read) ++readers_[id];
    for (NodePtr& child : node->children) prune(child);
    for (const ColumnId id : read) --readers_[id];

    ColumnIds& output = node->output;
    output.clear();
    for (size_t i = 0; i < node->children.size(); ++i) {
      if (passes_columns(*node, i))
        output.insert(output.end(), node->children[i]->output.begin(), node->children[i]->output.end());
    }
    for (const ColumnId id : defined_columns(*node)) output.push_back(id);
    std::erase_if(output, [&](ColumnId id) { return !is_read(id); });
  }

  std::vector<size_t> readers_;  // by ColumnId: how many nodes above the current one read it
  std::unordered_map<const SharedPlan*, ColumnIds> shared_columns_;
};

}  // namespace

void prune_columns(Plan& plan) {
  Pruner pruner(plan.columns.size());
  pruner.prune_root(plan.root, plan.result);
  const auto shared = shared_plans(*plan.root);
  for (auto each = shared.rbegin(); each != shared.rend(); ++each) {
    pruner.prune_root((*each)->plan, ColumnIds(pruner.read_from(each->get())));
  }
}

}  // namespace tenon::planner
