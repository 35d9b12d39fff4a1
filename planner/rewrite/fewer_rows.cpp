// Keeps joins from multiplying rows that an Aggregate or a test of existence would only merge again.
#include "core/deep_thread.h"
#include "planner/rewrite/early_groups.h"

namespace tenon::planner {
namespace {

void avoid_repeats(Node& node, bool may_lose_repeats) {
  check_stack_depth();
  const bool is_steady = !has_volatile_expr(node);
  may_lose_repeats &= is_steady;
  auto* join = node.as<Join>();
  if (join != nullptr && !join->lookup) {
    for (size_t side = 2; side-- > 0 && may_lose_repeats && join->type == JoinType::kInner;) {
      const ColumnSet own = to_set(node.children[side]->output);
      if (std::ranges::any_of(node.output, [&](ColumnId id) { return own.contains(id); })) continue;
      if (side == 0) std::swap(node.children[0], node.children[1]);
      join->type = JoinType::kSemi;
    }
    avoid_repeats(*node.children[0], may_lose_repeats);
    avoid_repeats(*node.children[1], passes_columns(node, 1) ? may_lose_repeats : is_steady);
    if (join->type == JoinType::kSemi)
      node.estimated_rows = std::min(node.estimated_rows, node.children[0]->estimated_rows);
    return;
  }
  if (const auto* aggregate = node.as<Aggregate>()) {
    may_lose_repeats = is_steady && std::ranges::all_of(aggregate->calls, ignores_repeats);
  } else if (node.as<Filter>() == nullptr && node.as<Compute>() == nullptr && node.as<Union>() == nullptr &&
             node.as<Expand>() == nullptr) {
    may_lose_repeats = false;
  }
  for (const NodePtr& child : node.children) avoid_repeats(*child, may_lose_repeats);
}

// Exact numbers that have room for every result do not overflow.
bool cannot_fail(const ExprPtr& expr) {
  if (!expr->can_fail) return !expr->is_volatile;
  const bool has_room =
      expr->type.id == TypeId::kNumeric
          ? expr->type.precision < Type::kMaxPrecision
          : expr->type.id == TypeId::kPlainNumeric && std::ranges::none_of(expr->args, [](const ExprPtr& arg) {
              return arg->is_column() && arg->type.id == TypeId::kPlainNumeric;
            });
  const bool is_safe = !expr->function || !expr->function->traits.can_fail ||
                       (has_room && !refuses_values(*expr) && !expr->is_call("cast"));
  return is_safe && !expr->is_volatile && std::ranges::all_of(expr->args, cannot_fail);
}

// In nanoseconds, roughly.
double grouping_cost(const Aggregate& aggregate, double rows, double groups) {
  constexpr double kCachedGroups = 50'000;
  double for_row = 1 + static_cast<double>(aggregate.calls.size()) + (groups > kCachedGroups ? 5 : 0);
  // A state that is a text lies apart from its group.
  for (const AggregateCall& call : aggregate.calls)
    for_row += groups > kCachedGroups && call.function.result.id == TypeId::kText ? 10 : 0;
  for (const Definition& key : aggregate.keys) for_row += key.expr->type.storage() == Storage::kText ? 6 : 1;
  return rows * for_row + groups * 20;
}

class LocalGrouper {
 public:
  LocalGrouper(ColumnTable& columns, Statistics& statistics) : columns_(columns), statistics_(statistics) {}

  void visit(NodePtr& node) {
    constexpr int kMostGroupedInputs = 4;
    check_stack_depth();
    NodePtr* place = &node;
    for (int turn = 0; turn < kMostGroupedInputs && (*place)->as<Aggregate>() != nullptr; ++turn) {
      Node* const top = place->get();
      std::optional<EarlyGrouping> grouping = best_grouping(*top);
      if (!grouping) break;
      const GroupableInput input = grouping->input();
      const double rows = (*input.place)->estimated_rows;
      const double groups = groups_of(*grouping);
      std::move(*grouping).apply(*place);
      statistics_.estimate(**input.place);
      (*input.place)->estimated_rows = groups;
      for (Node* step : input.path)
        step->estimated_rows = std::max(step->estimated_rows * (*input.place)->estimated_rows / rows, 1.0);
      (*place)->estimated_rows = top->estimated_rows;
      if (place->get() != top) place = (*place)->children.data();
    }
    for (NodePtr& child : (*place)->children) visit(child);
  }

 private:
  // Keys go together more often than can be told, and below many grouping sets one more grouping in vain costs little.
  double groups_of(const EarlyGrouping& grouping) {
    constexpr size_t kManySets = 5;
    const GroupableInput& input = grouping.input();
    Exprs keys;
    for (const Definition& key : grouping.early().keys) keys.push_back(key.expr);
    const double groups = statistics_.distinct_in(**input.place, keys);
    const auto* sets = input.path.back()->as<Expand>();
    return sets != nullptr && sets->variants.size() >= kManySets ? std::min(groups, (*input.place)->estimated_rows / 2)
                                                                 : groups;
  }

  std::optional<EarlyGrouping> best_grouping(Node& top) {
    constexpr double kLeastRows = 4 * kBatchRows;
    constexpr size_t kLongestPath = 24;
    // The groups may be more than it seems.
    constexpr double kMostGroupsForRow = 0.6;
    constexpr double kCaution = 1.3;
    std::optional<EarlyGrouping> best;
    double best_gain = 0;
    const double top_cost = grouping_cost(*top.as<Aggregate>(), top.children[0]->estimated_rows, top.estimated_rows) -
                            grouping_cost({}, 0, top.estimated_rows);
    for_each_groupable(top.children[0], [&](const GroupableInput& input) {
      const double rows = (*input.place)->estimated_rows;
      double cost_above = 0;
      for (const Node* step : input.path) {
        if (step->as<Join>() != nullptr)
          cost_above += step->estimated_rows * (3 + 1.5 * static_cast<double>(step->output.size()));
        if (step->as<Expand>() != nullptr) cost_above += step->estimated_rows;
      }
      std::optional<EarlyGrouping> grouping =
          cost_above > 0 && cost_above + top_cost >= 16 * kLeastRows && (*input.place)->as<Aggregate>() == nullptr
              ? EarlyGrouping::plan(top, input, {cannot_fail, true}, columns_)
              : std::nullopt;
      if (grouping) {
        const double groups = groups_of(*grouping);
        const double gain =
            (1 - groups / rows) * (cost_above + top_cost) - kCaution * grouping_cost(grouping->early(), rows, groups);
        if (groups <= kMostGroupsForRow * rows && gain > best_gain)
          std::tie(best, best_gain) = std::pair(std::move(grouping), gain);
      }
      return input.path.size() < kLongestPath;
    });
    return best;
  }

  ColumnTable& columns_;
  Statistics& statistics_;
};

}  // namespace

void avoid_repeats(Node& node) { avoid_repeats(node, false); }

void group_below_joins(NodePtr& node, ColumnTable& columns, Statistics& statistics) {
  LocalGrouper(columns, statistics).visit(node);
}

}  // namespace tenon::planner
