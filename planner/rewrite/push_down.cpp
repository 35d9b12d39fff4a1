// Filter pushdown. Outer joins that a condition above makes inner are simplified on the way.
#include <utility>

#include "core/deep_thread.h"
#include "planner/conditions.h"

namespace tenon::planner {
namespace {

// Putting definitions into a condition can double it at every level.
constexpr size_t kLargestGrownCondition = 1000;
// In a long chain, every condition would be rewritten at every level below it. So once this many parts have been made,
// only a few conditions pass each level, and they stay small.
constexpr size_t kMostRewrittenParts = 50'000;
constexpr size_t kLargestLateCondition = 16;
constexpr size_t kMostLateConditions = 16;

// Moves the conditions that `test` picks out of `conditions`.
template <typename Test>
Exprs take_if(Exprs& conditions, Test test) {
  Exprs taken;
  std::erase_if(conditions, [&](const ExprPtr& condition) {
    const bool wanted = test(condition);
    if (wanted) taken.push_back(condition);
    return wanted;
  });
  return taken;
}

void append(Exprs& to, const Exprs& more) { to.insert(to.end(), more.begin(), more.end()); }

class Pusher {
 public:
  explicit Pusher(const ColumnTable& columns) : columns_(columns) {}

  // `conditions` hold for the node's rows. None is volatile.
  void push(NodePtr& node, Exprs conditions) {
    check_stack_depth();
    if (auto* filter = node->as<Filter>()) {
      Exprs own;
      for (const ExprPtr& condition : filter->conditions) add_conjuncts(condition, own);
      Exprs staying = take_if(own, [](const ExprPtr& condition) { return condition->is_volatile; });
      append(own, std::exchange(conditions, Exprs()));
      node = std::move(node->children[0]);
      push(node, std::move(own));
      node = filtered(std::move(node), std::move(staying));
      return;
    }
    if (std::any_of(conditions.begin(), conditions.end(),
                    [](const ExprPtr& e) { return e->is_constant() && !e->is_true(); })) {
      return make_empty(node);
    }
    std::erase_if(conditions, [](const ExprPtr& condition) { return condition->is_true(); });
    // Which rows these keep, or what they compute, depends on all their rows.
    const bool sees_all_rows = node->as<Limit>() != nullptr || node->as<Window>() != nullptr;
    ColumnSet rejected_above = sees_all_rows ? std::exchange(rejected_nulls_, {}) : ColumnSet();
    std::visit([&](auto& op) { push_through(*node, op, conditions); }, node->op);
    if (sees_all_rows) rejected_nulls_ = std::move(rejected_above);
    tidy(conditions);
    node = filtered(std::move(node), std::move(conditions));
  }

 private:
  static void make_empty(NodePtr& node) {
    NodePtr empty = make_node(Values{available_columns(*node)});
    for_each_node(*node, [&](const Node& part) {
      empty->relations.insert(empty->relations.end(), part.relations.begin(), part.relations.end());
    });
    node = std::move(empty);
  }

  // Each leaves in `conditions` those that must stay above the node.
  template <typename Op>
  void push_through(Node& node, Op& /*op*/, Exprs& conditions) {
    Exprs passing;
    if constexpr (std::is_same_v<Op, Sort> || std::is_same_v<Op, Series> || std::is_same_v<Op, Unnest> ||
                  std::is_same_v<Op, Expand>) {
      const ColumnSet own = to_set(defined_columns(node));
      passing = take_if(conditions, [&](const ExprPtr& condition) { return !reads_any(condition, own); });
    }
    for (NodePtr& child : node.children) push(child, passing);
  }

  void push_through(Node& node, Limit& limit, Exprs& conditions) {
    push(node.children[0], take_if(conditions, [&](const ExprPtr& e) { return limit.is_barrier && !e->can_fail; }));
  }

  static void push_through(Node& /*node*/, Scan& scan, Exprs& conditions) {
    append(scan.conditions, std::exchange(conditions, {}));
    tidy(scan.conditions);
  }

  void push_through(Node& node, Compute& compute, Exprs& conditions) {
    push(node.children[0], take_substituted(conditions, compute.columns, {}));
  }

  void push_through(Node& node, Aggregate& aggregate, Exprs& conditions) {
    ColumnSet results;
    for (const AggregateCall& call : aggregate.calls) results.insert(call.id);
    const bool rows_come_from_input = !aggregate.keys.empty() && aggregate.seeds.empty();
    push(node.children[0], rows_come_from_input ? take_substituted(conditions, aggregate.keys, results) : Exprs());
  }

  void push_through(Node& node, Window& window, Exprs& conditions) {
    ColumnSet keys;
    for (const ExprPtr& key : window.partition) {
      if (key->is_column()) keys.insert(key->column);
    }
    push(node.children[0], take_if(conditions, [&](const ExprPtr& condition) { return reads_only(condition, keys); }));
  }

  void push_through(Node& node, Union& all, Exprs& conditions) {
    for (size_t child = 0; child < node.children.size(); ++child) {
      Substitution inputs;
      for (size_t i = 0; i < all.ids.size() && !conditions.empty(); ++i)
        inputs[all.ids[i]] = columns_.ref(all.inputs[child][i]);
      Exprs own;
      for (const ExprPtr& condition : conditions) own.push_back(substitute(condition, inputs));
      push(node.children[child], std::move(own));
    }
    conditions.clear();
  }

  Exprs take_substituted(Exprs& conditions, const std::vector<Definition>& definitions, const ColumnSet& blocked) {
    if (conditions.empty()) return {};
    Substitution substitution;
    for (const Definition& definition : definitions) substitution[definition.id] = definition.expr;
    const bool is_late = rewritten_parts_ > kMostRewrittenParts;
    Exprs passing;
    std::erase_if(conditions, [&](const ExprPtr& condition) {
      if ((is_late && passing.size() >= kMostLateConditions) || reads_any(condition, blocked)) return false;
      const ExprPtr below = substitute(condition, substitution);
      rewritten_parts_ += below->node_count;
      const size_t largest = is_late ? std::max(kLargestLateCondition, condition->node_count)
                                     : std::max(kLargestGrownCondition, 2 * condition->node_count);
      if (below->is_volatile || below->node_count > largest) return false;
      add_conjuncts(below, passing);
      return true;
    });
    return passing;
  }

  // Of the columns that the conditions read, those of each side.
  static std::array<ColumnSet, 2> sides_of(const Node& node, const Exprs& above) {
    ColumnSet left;
    for (const Exprs* conditions : {&above, &node.as<Join>()->conditions}) {
      for (const ExprPtr& condition : *conditions)
        expression::for_each_column(*condition, [&](const expression::Expr& column) { left.insert(column.column); });
    }
    if (node.as<Join>()->type == JoinType::kMark) left.erase(node.as<Join>()->mark);
    return split_by_side(node, std::move(left));
  }

  void simplify_outer_join(const Node& node, Join& join, const std::array<ColumnSet, 2>& sides,
                           const Exprs& above) const {
    const auto rejected = [&](size_t side) {
      return std::ranges::any_of(above, [&](const ExprPtr& e) { return rejects_nulls(e, sides[side]); }) ||
             (!rejected_nulls_.empty() &&
              std::ranges::any_of(available_columns(*node.children[side]),
                                  [&](ColumnId id) { return rejected_nulls_.contains(id); }));
    };
    if (join.type == JoinType::kFull && rejected(0)) join.type = JoinType::kLeft;
    if (join.type == JoinType::kFull && rejected(1)) join.type = JoinType::kRight;
    if ((join.type == JoinType::kLeft || join.type == JoinType::kSingle) && rejected(1)) join.type = JoinType::kInner;
    if (join.type == JoinType::kRight && rejected(0)) join.type = JoinType::kInner;
  }

  void push_through(Node& node, Join& join, Exprs& above) {
    const std::array sides = sides_of(node, above);
    simplify_outer_join(node, join, sides, above);
    const JoinType type = join.type;
    Exprs on;
    for (const ExprPtr& condition : join.conditions) add_conjuncts(condition, on);
    // Which match is the first must be judged by ON alone.
    const bool picks_a_match = join.lookup && join.lookup->on_multiple_match != MultipleMatch::kAll;
    if (type == JoinType::kInner && !picks_a_match) append(on, std::exchange(above, {}));

    // A condition above applies to a side that the join never fills with NULLs, and one of the join's own to a side
    // whose rows go when they have no match.
    const std::array never_padded{type != JoinType::kRight && type != JoinType::kFull, type == JoinType::kRight};
    const std::array dropped_unmatched{type == JoinType::kInner || type == JoinType::kRight || type == JoinType::kSemi,
                                       type != JoinType::kRight && type != JoinType::kFull && !join.lookup};
    std::array<Exprs, 2> below;
    for (const size_t side : {0, 1}) {
      if (never_padded[side])
        below[side] = take_if(above, [&](const ExprPtr& e) { return reads_only(e, sides[side]); });
    }
    Exprs known = on;
    append(known, below[0]);
    append(known, below[1]);
    const Exprs derived = derive_across(on, known);
    for (const size_t side : {0, 1}) {
      if (!dropped_unmatched[side]) continue;
      const auto is_own = [&](const ExprPtr& e) { return !e->is_volatile && reads_only(e, sides[side]); };
      append(below[side], take_if(on, is_own));
      std::copy_if(derived.begin(), derived.end(), std::back_inserter(below[side]), is_own);
    }
    for (const size_t side : {0, 1}) {
      for (const ExprPtr& condition : dropped_unmatched[side] ? on : Exprs()) {
        if (const ExprPtr implied = implied_on(condition, sides[side])) add_conjuncts(implied, below[side]);
      }
    }
    tidy(on);
    for (const ExprPtr& condition : on) {
      for (const ExprPtr& key : condition->is_call("=") ? condition->args : Exprs()) {
        const ColumnId id = key->sole_column;
        if (id < expression::Expr::kSeveralColumns && dropped_unmatched[sides[0].contains(id) ? 0 : 1] &&
            is_null_with(key, {id}))
          rejected_nulls_.insert(id);
      }
    }
    join.conditions = std::move(on);
    for (const size_t side : {0, 1}) push(node.children[side], std::move(below[side]));
  }

  const ColumnTable& columns_;
  size_t rewritten_parts_ = 0;
  ColumnSet rejected_nulls_;  // a join above drops the rows where one of these is NULL
};

bool has_join(const Node& node) {
  bool found = false;
  for_each_node(node, [&](const Node& part) { found |= part.as<Join>() != nullptr; });
  return found;
}

// Later passes move conditions, and move other work only below a join. So a barrier is needed only below a condition
// that can fail, or between a join and any other expression that can.
void drop_idle_barriers(NodePtr& node, bool is_below_failure) {
  check_stack_depth();
  while (node->as<Limit>() != nullptr && node->as<Limit>()->is_barrier) {
    if (is_below_failure && has_join(*node)) return;
    node = std::move(node->children[0]);
  }
  bool can_fail = false;
  for_each_expr(*node, [&](const ExprPtr& expr) { can_fail |= expr->can_fail; });
  if (can_fail && (node->as<Filter>() != nullptr || node->as<Join>() != nullptr)) return;
  for (NodePtr& child : node->children) drop_idle_barriers(child, is_below_failure || can_fail);
}

}  // namespace

void push_down_filters(NodePtr& node, const ColumnTable& columns) {
  Pusher(columns).push(node, {});
  drop_idle_barriers(node, false);
}

}  // namespace tenon::planner
