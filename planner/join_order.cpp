// Orders each tree of inner joins: by dynamic programming over its subsets of inputs, or greedily if it has many.
#include <bit>
#include <map>
#include <numeric>
#include <set>

#include <utility>
#include "connectors/remote/sql_table.h"
#include "core/deep_thread.h"
#include "planner/conditions.h"

namespace tenon::planner {
namespace {

constexpr size_t kMostInputsForSearch = 10;
// Caching a row costs more than streaming one.
constexpr double kMasterRowCost = 3;

// The conditions on one set of inputs.
struct Edge {
  std::vector<size_t> inputs;
  Exprs conditions;
  std::vector<JoinKey> keys;
  double selectivity = 1;
};

double join_cost(double first, double second, double result, bool has_key) {
  return result + (has_key ? kMasterRowCost * std::min(first, second) + std::max(first, second) : first * second);
}

class JoinGraph {
 public:
  JoinGraph(std::vector<NodePtr> inputs, const Exprs& conditions, Statistics& statistics) : parts_(std::move(inputs)) {
    std::vector<ColumnSet> columns;
    std::unordered_map<ColumnId, size_t> input_of;
    for (const NodePtr& input : parts_) {
      for (const ColumnId id : columns.emplace_back(to_set(available_columns(*input))))
        input_of[id] = columns.size() - 1;
    }
    std::map<std::set<size_t>, Edge> edges;
    for (const ExprPtr& condition : conditions) {
      std::set<size_t> read;
      expression::for_each_column(*condition, [&](const auto& column) { read.insert(input_of.at(column.column)); });
      // A volatile condition waits for the last join.
      for (size_t i = 0; i < parts_.size() && (condition->is_volatile || read.size() < 2); ++i) read.insert(i);
      Edge& edge = edges[read];
      edge.inputs.assign(read.begin(), read.end());
      edge.conditions.push_back(condition);
      if (const auto key =
              read.size() == 2 ? as_key(condition, columns[edge.inputs[0]], columns[edge.inputs[1]]) : std::nullopt) {
        edge.keys.push_back(*key);
      } else {
        edge.selectivity *= statistics.selectivity(condition);
      }
    }
    for (auto& [read, edge] : edges) {
      edge.selectivity *= statistics.key_selectivity(edge.keys, rows(edge.inputs[0]), rows(edge.inputs[1]));
      edges_.push_back(std::move(edge));
    }
    part_of_.resize(parts_.size());
    std::iota(part_of_.begin(), part_of_.end(), 0);
  }

  NodePtr order() {
    if (parts_.size() <= kMostInputsForSearch) return std::move(parts_[search()]);
    for (size_t left = parts_.size(); left > 1; --left) join_cheapest_pair();
    return std::move(parts_[part_of_[0]]);
  }

 private:
  [[nodiscard]] double rows(size_t part) const { return parts_[part]->estimated_rows; }

  // Returns the part that then holds both.
  size_t join(size_t first, size_t second) {
    if (second < first) std::swap(first, second);
    std::replace(part_of_.begin(), part_of_.end(), second, first);
    Join op;
    double result = rows(first) * rows(second);
    std::erase_if(edges_, [&](const Edge& edge) {
      if (std::any_of(edge.inputs.begin(), edge.inputs.end(), [&](size_t input) { return part_of_[input] != first; }))
        return false;
      op.conditions.insert(op.conditions.end(), edge.conditions.begin(), edge.conditions.end());
      result *= edge.selectivity;
      return true;
    });
    tidy(op.conditions);
    parts_[first] = make_node(std::move(op), std::move(parts_[first]), std::move(parts_[second]));
    parts_[first]->estimated_rows = std::clamp(result, 1.0, 1e100);
    return first;
  }

  struct Best {
    double rows = 1;
    double cost = 0;
    uint32_t first_half = 0;
    uint32_t keyed_neighbours = 0;
  };

  size_t search() {
    std::vector<Best> best(size_t{1} << parts_.size());
    std::vector<uint32_t> masks;
    for (const Edge& edge : edges_) {
      uint32_t& mask = masks.emplace_back(0);
      for (const size_t input : edge.inputs) mask |= 1U << input;
    }
    for (uint32_t set = 1; set < best.size(); ++set) {
      Best& own = best[set];
      for (uint32_t rest = set; rest != 0; rest &= rest - 1) own.rows *= rows(std::countr_zero(rest));
      for (size_t i = 0; i < edges_.size(); ++i) {
        if ((masks[i] & ~set) == 0) own.rows *= edges_[i].selectivity;
        if ((masks[i] & set) != 0 && !edges_[i].keys.empty()) own.keyed_neighbours |= masks[i];
      }
      own.rows = std::max(own.rows, 1.0);
      for (uint32_t half = (set - 1) & set; half > (set ^ half); half = (half - 1) & set) {
        const Best& first = best[half];
        const Best& second = best[set ^ half];
        const double cost = first.cost + second.cost +
                            join_cost(first.rows, second.rows, own.rows, (first.keyed_neighbours & (set ^ half)) != 0);
        if (own.first_half == 0 || cost < own.cost) std::tie(own.cost, own.first_half) = std::pair(cost, half);
      }
    }
    return build(best, best.size() - 1);
  }

  size_t build(const std::vector<Best>& best, uint32_t set) {
    if (std::has_single_bit(set)) return std::countr_zero(set);
    const size_t first = build(best, best[set].first_half);
    return join(first, build(best, set ^ best[set].first_half));
  }

  void join_cheapest_pair() {
    struct Link {
      double selectivity = 1;
      bool has_key = false;
    };
    std::map<std::pair<size_t, size_t>, Link> links;
    for (const Edge& edge : edges_) {
      std::set<size_t> parts;
      for (const size_t input : edge.inputs) parts.insert(part_of_[input]);
      if (parts.size() != 2) continue;
      Link& link = links[{*parts.begin(), *parts.rbegin()}];
      link = {link.selectivity * edge.selectivity, link.has_key || !edge.keys.empty()};
    }
    if (links.empty()) {
      const std::set<size_t> live(part_of_.begin(), part_of_.end());
      std::vector<size_t> smallest(live.begin(), live.end());
      std::stable_sort(smallest.begin(), smallest.end(), [&](size_t a, size_t b) { return rows(a) < rows(b); });
      links[{smallest[0], smallest[1]}] = {};
    }
    const auto size_of = [&](const auto& entry) {
      return rows(entry.first.first) * rows(entry.first.second) * (entry.second.has_key ? entry.second.selectivity : 1);
    };
    const auto cheapest =
        std::min_element(links.begin(), links.end(), [&](auto& a, auto& b) { return size_of(a) < size_of(b); });
    join(cheapest->first.first, cheapest->first.second);
  }

  std::vector<NodePtr> parts_;  // at first the inputs; a join takes the place of its first
  std::vector<size_t> part_of_;
  std::vector<Edge> edges_;  // not yet applied
};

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

// A Lookup stays where it is written.
bool is_inner_join(const Node& node) {
  const auto* join = node.as<Join>();
  return join != nullptr && join->type == JoinType::kInner && !join->lookup;
}

void flatten(Node& node, const Node& root, const std::vector<JoinHint>& hints, std::vector<NodePtr*>& inputs,
             Exprs& conditions) {
  for (NodePtr& child : node.children) {
    if (is_inner_join(*child) && !is_hinted_relation(*child, root, hints)) {
      flatten(*child, root, hints, inputs, conditions);
    } else {
      inputs.push_back(&child);
    }
  }
  conditions.insert(conditions.end(), node.as<Join>()->conditions.begin(), node.as<Join>()->conditions.end());
}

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

bool reads_a_server(const Node& tree) {
  bool found = false;
  for_each_node(tree, [&](const Node& node) {
    found |= node.as<Scan>() != nullptr && node.as<Scan>()->table->sendable() != nullptr;
  });
  return found;
}

// A semi join above inner joins goes onto the one input that it tests, if that has no more rows than they give.
void sink_semi_join(NodePtr& node, Statistics& statistics) {
  const Join& semi = *node->as<Join>();
  Node& joins = *node->children[0];
  const auto is_movable = [](const ExprPtr& condition) { return !condition->is_volatile && !condition->can_fail; };
  if (semi.type != JoinType::kSemi || semi.lookup || semi.is_gate || !is_inner_join(joins) ||
      !std::ranges::all_of(semi.conditions, is_movable) || is_volatile(joins) || reads_a_server(joins))
    return;
  std::vector<NodePtr*> places;
  Exprs conditions;
  flatten(joins, joins, {}, places, conditions);
  const auto tested = std::ranges::find_if(places, [&](const NodePtr* place) {
    ColumnSet readable = to_set(available_columns(**place));
    readable.merge(to_set(available_columns(*node->children[1])));
    return std::ranges::all_of(semi.conditions,
                               [&](const ExprPtr& condition) { return reads_only(condition, readable); });
  });
  if (tested == places.end() || (**tested)->estimated_rows > joins.estimated_rows) return;
  const NodePtr old_joins = std::exchange(node->children[0], std::move(**tested));
  statistics.estimate(*node);
  **tested = std::move(node);
  std::vector<NodePtr> inputs;
  for (NodePtr* place : places) inputs.push_back(std::move(*place));
  node = JoinGraph(std::move(inputs), conditions, statistics).order();
}

}  // namespace

void order_joins(NodePtr& node, Statistics& statistics, const std::vector<JoinHint>& hints, const HomeOf& home_of) {
  check_stack_depth();
  if (!is_inner_join(*node)) {
    for (NodePtr& child : node->children) order_joins(child, statistics, hints, home_of);
    statistics.estimate(*node);
    if (node->as<Join>() != nullptr && hints.empty()) sink_semi_join(node, statistics);
    return;
  }
  std::vector<NodePtr*> places;
  Exprs conditions;
  flatten(*node, *node, hints, places, conditions);
  std::vector<NodePtr> inputs;
  for (NodePtr* place : places) order_joins(inputs.emplace_back(std::move(*place)), statistics, hints, home_of);
  constexpr size_t kMostInputsByServer = 64;
  while (home_of && inputs.size() > 2 && inputs.size() <= kMostInputsByServer &&
         join_on_a_server(inputs, conditions, statistics, home_of)) {
  }
  node = JoinGraph(std::move(inputs), conditions, statistics).order();
}

}  // namespace tenon::planner
