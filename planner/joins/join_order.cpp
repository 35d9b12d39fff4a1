// Finds the trees of joins that can be put in another order, and orders each.
#include <utility>

#include "connectors/remote/sql_table.h"
#include "core/deep_thread.h"
#include "planner/conditions.h"
#include "planner/joins/join_search.h"

namespace tenon::planner {
namespace {

// A view or subquery that a hint names stays whole, so that the hint has a side to apply to.
bool is_hinted_relation(const Node& node, const Node& root, const std::vector<JoinHint>& hints) {
  const auto lies_in = [](const Node& tree, RelationId relation) {
    bool all = true;
    for_each_node(tree, [&](const Node& part) {
      all &= !part.children.empty() || std::count(part.relations.begin(), part.relations.end(), relation) > 0;
    });
    return all;
  };
  return std::any_of(hints.begin(), hints.end(), [&](const JoinHint& hint) {
    return std::any_of(hint.relations.begin(), hint.relations.end(),
                       [&](RelationId id) { return lies_in(node, id) && !lies_in(root, id); });
  });
}

// Joins whose order is free, with their inputs.
class JoinTree {
 public:
  struct Place {
    NodePtr* rows;
    Join* join;  // as in a JoinInput
  };

  JoinTree(Node& root, const std::vector<JoinHint>& hints, bool takes_dependents)
      : root_(root), hints_(hints), takes_dependents_(takes_dependents) {
    if (belongs(root)) add(root);
  }

  // Moving a left, semi or anti join may bring rows to a condition that it kept from them.
  [[nodiscard]] bool can_be_ordered() const {
    return places.size() > 1 && (!has_dependents_ || (places.size() <= JoinGraph::kMostInputs && !is_risky_));
  }

  std::vector<Place> places;
  Exprs conditions;

 private:
  // A Lookup stays where it is written.
  [[nodiscard]] bool belongs(const Node& node) const {
    if (node.as<Filter>() != nullptr) return takes_dependents_ && belongs(*node.children[0]);
    const auto* join = node.as<Join>();
    if (join == nullptr || join->lookup || join->is_gate) return false;
    const bool can_move = join->type == JoinType::kLeft || join->type == JoinType::kRight ||
                          join->type == JoinType::kSemi || join->type == JoinType::kAnti;
    return join->type == JoinType::kInner || (takes_dependents_ && can_move && depth_ < JoinGraph::kMostInputs &&
                                              std::ranges::none_of(join->conditions, &expression::Expr::can_fail));
  }

  void add_input(NodePtr& node) {
    belongs(*node) && !is_hinted_relation(*node, root_, hints_) ? add(*node) : places.push_back({&node});
  }

  void add(Node& node) {
    check_stack_depth();
    is_risky_ |= has_volatile_expr(node) || may_refuse_rows(node);
    auto* join = node.as<Join>();
    ++depth_;
    if (join == nullptr || join->type == JoinType::kInner) {
      for (NodePtr& child : node.children) add_input(child);
      const Exprs& own = join != nullptr ? join->conditions : node.as<Filter>()->conditions;
      conditions.insert(conditions.end(), own.begin(), own.end());
      has_dependents_ |= join == nullptr;
    } else {
      const size_t kept = join->type == JoinType::kRight ? 1 : 0;
      add_input(node.children[kept]);
      places.push_back({&node.children[1 - kept], join});
      has_dependents_ = true;
    }
  }

  const Node& root_;
  const std::vector<JoinHint>& hints_;
  bool takes_dependents_;
  size_t depth_ = 1;  // the inputs that there are at least
  bool has_dependents_ = false;
  bool is_risky_ = false;
};

// Null unless the tree is joins and filters of tables that have one home.
const std::string* server_of(const Node& node, const HomeOf& home_of) {
  if (const auto* scan = node.as<Scan>()) return home_of(*scan);
  const std::string* server =
      node.as<Filter>() != nullptr || node.as<Join>() != nullptr ? server_of(*node.children[0], home_of) : nullptr;
  const std::string* other =
      server != nullptr && node.children.size() > 1 ? server_of(*node.children[1], home_of) : server;
  return other != nullptr && *other == *server ? server : nullptr;
}

// Joins two inputs of one server whose join is no larger than the larger. False if there are none.
bool join_on_a_server(std::vector<NodePtr>& inputs, Exprs& conditions, Statistics& statistics, const HomeOf& home_of) {
  std::vector<std::pair<size_t, ColumnSet>> remote;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (server_of(*inputs[i], home_of) != nullptr) remote.emplace_back(i, to_set(available_columns(*inputs[i])));
  }
  for (auto first = remote.begin(); first != remote.end(); ++first) {
    for (auto second = first + 1; second != remote.end(); ++second) {
      NodePtr& left = inputs[first->first];
      NodePtr& right = inputs[second->first];
      if (*server_of(*left, home_of) != *server_of(*right, home_of)) continue;
      std::vector<JoinKey> keys;
      for (const ExprPtr& condition : conditions) {
        if (std::optional<JoinKey> key = as_key(condition, first->second, second->second))
          keys.push_back(*std::move(key));
      }
      const double fewer = std::min(left->estimated_rows, right->estimated_rows);
      if (keys.empty() || fewer * statistics.key_selectivity(keys, left->estimated_rows, right->estimated_rows) > 1.5)
        continue;
      first->second.merge(second->second);
      Join join;
      std::erase_if(conditions, [&](const ExprPtr& condition) {
        const bool belongs = !condition->is_volatile && reads_only(condition, first->second);
        if (belongs) join.conditions.push_back(condition);
        return belongs;
      });
      tidy(join.conditions);
      left = make_node(std::move(join), std::move(left), std::move(right));
      statistics.estimate(*left);
      inputs.erase(inputs.begin() + second->first);
      return true;
    }
  }
  return false;
}

std::vector<JoinInput> as_inputs(std::vector<NodePtr> plans) {
  std::vector<JoinInput> inputs;
  for (NodePtr& plan : plans) inputs.push_back({std::move(plan)});
  return inputs;
}

// Joins the smallest input and some that are tied to it, which leaves fewer for one graph.
void join_some(std::vector<NodePtr>& inputs, Exprs& conditions, Statistics& statistics) {
  constexpr size_t kJoined = 32;
  std::unordered_map<ColumnId, size_t> input_of;
  for (size_t input = 0; input < inputs.size(); ++input) {
    for (const ColumnId id : available_columns(*inputs[input])) input_of[id] = input;
  }
  std::vector<std::vector<size_t>> tied(inputs.size());
  for (const ExprPtr& condition : conditions) {
    std::vector<size_t> read;
    expression::for_each_column(*condition, [&](const auto& column) { read.push_back(input_of.at(column.column)); });
    for (size_t i = 1; i < read.size(); ++i) {
      tied[read[i]].push_back(read[0]);
      tied[read[0]].push_back(read[i]);
    }
  }
  std::vector<size_t> chosen;
  const auto choose = [&](size_t input) {
    if (chosen.size() < kJoined && std::ranges::find(chosen, input) == chosen.end()) chosen.push_back(input);
  };
  // Those with no tie come last.
  const auto rank = [&](size_t input) { return std::pair(tied[input].empty(), inputs[input]->estimated_rows); };
  size_t smallest = 0;
  for (size_t input = 1; input < inputs.size(); ++input) smallest = rank(input) < rank(smallest) ? input : smallest;
  choose(smallest);
  for (size_t next = 0; next < chosen.size(); ++next) std::ranges::for_each(tied[chosen[next]], choose);
  for (size_t input = 0; input < inputs.size() && chosen.size() < 2; ++input) choose(input);

  std::vector<NodePtr> joined;
  ColumnSet columns;
  for (const size_t input : chosen)
    columns.merge(to_set(available_columns(*joined.emplace_back(std::move(inputs[input])))));
  const auto own = std::ranges::stable_partition(
      conditions, [&](const ExprPtr& condition) { return condition->is_volatile || !reads_only(condition, columns); });
  inputs[chosen[0]] = join_cheaply(JoinGraph(as_inputs(std::move(joined)), {own.begin(), own.end()}, statistics));
  conditions.erase(own.begin(), own.end());
  std::erase(inputs, nullptr);
}

class JoinOrderer {
 public:
  JoinOrderer(Statistics& statistics, const std::vector<JoinHint>& hints, const HomeOf& home_of, bool moves_dependents)
      : statistics_(statistics), hints_(hints), home_of_(home_of), moves_dependents_(moves_dependents) {}

  void order(NodePtr& node) {
    check_stack_depth();
    std::optional<JoinTree> tree(std::in_place, *node, hints_, moves_dependents_);
    if (!tree->can_be_ordered() && moves_dependents_) tree.emplace(*node, hints_, false);
    if (!tree->can_be_ordered()) {
      for (NodePtr& child : node->children) order(child);
      return statistics_.estimate(*node);
    }
    std::vector<NodePtr> plans;
    for (const JoinTree::Place& place : tree->places) order(plans.emplace_back(std::move(*place.rows)));
    while (home_of_ && plans.size() > 2 && plans.size() <= JoinGraph::kMostInputs &&
           join_on_a_server(plans, tree->conditions, statistics_, home_of_)) {
    }
    while (plans.size() > JoinGraph::kMostInputs) join_some(plans, tree->conditions, statistics_);
    std::vector<JoinInput> inputs = as_inputs(std::move(plans));
    for (size_t i = 0; i < tree->places.size(); ++i) {
      if (tree->places[i].join != nullptr) inputs[i].join = *tree->places[i].join;
    }
    node = join_cheaply(JoinGraph(std::move(inputs), tree->conditions, statistics_));
  }

 private:
  Statistics& statistics_;
  const std::vector<JoinHint>& hints_;
  const HomeOf& home_of_;
  bool moves_dependents_;
};

}  // namespace

// A server gets its outer joins as they are written, since it knows its tables better.
void order_joins(NodePtr& node, Statistics& statistics, const std::vector<JoinHint>& hints, const HomeOf& home_of) {
  JoinOrderer(statistics, hints, home_of, hints.empty() && !home_of && !reads_a_server(*node)).order(node);
}

}  // namespace tenon::planner
