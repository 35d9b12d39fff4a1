#include "planner/federation/early_grouping.h"

#include "core/deep_thread.h"
#include "planner/rewrite/early_groups.h"

namespace tenon::planner::federation {
namespace {

// A database groups a row about as fast as it sends one, and half as fast once the groups outgrow its processor's
// cache. A cluster shares the groups among its nodes.
bool is_worth_grouping(const Block& source, double rows, double groups) {
  constexpr double kManyGroups = 200'000;
  const bool is_slow = groups > kManyGroups && source.site->server != nullptr;
  return rows >= groups * (is_slow ? 64 : 8);
}

class Grouper {
 public:
  Grouper(ColumnTable& columns, const Sender& sender, Statistics& statistics)
      : columns_(columns), sender_(sender), statistics_(statistics) {}

  void visit(NodePtr& node) {
    check_stack_depth();
    if (sender_.block_of(*node) != nullptr) return;
    for (NodePtr& child : node->children) visit(child);
    if (node->as<Aggregate>() != nullptr) group(node, largest_source(node->children[0]));
    // A semi, anti or mark join needs each of its right rows only once.
    if (node->as<Join>() != nullptr && !passes_columns(*node, 1) && !node->as<Join>()->lookup)
      group(node, {&node->children[1]});
  }

  bool has_changed = false;

 private:
  [[nodiscard]] const Block* whole_block(const Node& node) const {
    const Block* block = sender_.block_of(node);
    return block != nullptr && block->deferred.empty() && block->inputs.server && node.as<SharedRead>() == nullptr
               ? block
               : nullptr;
  }

  // Of the subtrees that their servers could send as they are.
  [[nodiscard]] GroupableInput largest_source(NodePtr& top) const {
    GroupableInput largest;
    for_each_groupable(top, [&](const GroupableInput& input) {
      if (whole_block(**input.place) == nullptr) return true;
      if (largest.place == nullptr || (*input.place)->estimated_rows > (*largest.place)->estimated_rows)
        largest = input;
      return false;
    });
    return largest;
  }

  void group(NodePtr& top, const GroupableInput& source) {
    const Block* block = source.place != nullptr ? whole_block(**source.place) : nullptr;
    if (block == nullptr) return;
    const auto is_sure = [&](const ExprPtr& expr) {
      try {
        return !block->writer().term(expr).can_fail;
      } catch (const NoForm&) {
        return false;
      }
    };
    std::optional<EarlyGrouping> grouping = EarlyGrouping::plan(*top, source, {is_sure}, columns_);
    const double rows = (*source.place)->estimated_rows;
    if (!grouping || !is_worth_grouping(*block, rows, statistics_.likely_groups(grouping->early().keys, rows))) return;
    try {
      LocalReasons untold;
      Block grouped = *block;
      BlockBuilder(columns_, untold).add(grouped, grouping->early());
    } catch (const NoForm&) {
      return;
    }
    std::move(*grouping).apply(top);
    has_changed = true;
  }

  ColumnTable& columns_;
  const Sender& sender_;
  Statistics& statistics_;
};

}  // namespace

bool group_early(Plan& plan, const Sender& sender, Statistics& statistics) {
  Grouper grouper(plan.columns, sender, statistics);
  for_each_root(plan, [&](NodePtr& root) { grouper.visit(root); });
  return grouper.has_changed;
}

}  // namespace tenon::planner::federation
