#include "planner/joins/join_graph.h"

#include <numeric>

#include <utility>
#include "planner/conditions.h"

namespace tenon::planner {
namespace {

constexpr size_t kMostClasses = 64;

Inputs only(size_t input) { return Inputs{1} << input; }

bool is_within(Inputs part, Inputs whole) { return (part & ~whole) == 0; }

}  // namespace

JoinGraph::JoinGraph(std::vector<JoinInput> inputs, const Exprs& conditions, Statistics& statistics)
    : inputs_(std::move(inputs)),
      statistics_(statistics),
      dependents_(size()),
      classes_(size()),
      in_class_with_(size()) {
  for (size_t input = 0; input < size(); ++input) {
    for (const ColumnId id : available_columns(*inputs_[input].rows)) input_of_[id] = input;
    rows_.push_back(inputs_[input].rows->estimated_rows);
    smallest_first_.push_back(input);
    if (inputs_[input].join) dependent_inputs_ |= only(input);
  }
  std::ranges::stable_sort(smallest_first_, {}, [&](size_t input) { return rows_[input]; });
  add_edges(find_classes(conditions));
  for (size_t input = 0; input < size(); ++input) {
    if (inputs_[input].join) add_dependent(input);
    for (size_t other = 0; other < size(); ++other) {
      if (other == input || (classes_[input] & classes_[other]) == 0) continue;
      in_class_with_[input] |= only(other);
      if (other < input) hyperedges_.emplace_back(only(other), only(input));
    }
  }
}

Inputs JoinGraph::inputs_read_by(const ExprPtr& expr) const {
  Inputs read = 0;
  expression::for_each_column(*expr, [&](const auto& column) { read |= only(input_of_.at(column.column)); });
  return read;
}

std::optional<JoinGraph::Hyperedge> JoinGraph::sides_of_equality(const ExprPtr& condition) const {
  if ((!condition->is_call("=") && !condition->is_call(expression::kNotDistinct)) || condition->is_volatile)
    return std::nullopt;
  const Hyperedge sides{inputs_read_by(condition->args[0]), inputs_read_by(condition->args[1])};
  return sides.first != 0 && sides.second != 0 && (sides.first & sides.second) == 0 ? std::optional(sides)
                                                                                    : std::nullopt;
}

size_t JoinGraph::representative(size_t member) const {
  while (members_[member].equated_with != member) member = members_[member].equated_with;
  return member;
}

// Returns the conditions that are left.
Exprs JoinGraph::find_classes(const Exprs& conditions) {
  Exprs others;
  std::unordered_map<ExprPtr, size_t, expression::ExprHash, expression::ExprEqual> known;
  size_t class_count = 0;
  for (const ExprPtr& condition : conditions) {
    const std::optional<Hyperedge> sides = condition->is_call("=") ? sides_of_equality(condition) : std::nullopt;
    const Inputs read = sides ? sides->first | sides->second : 0;
    if (std::popcount(read) != 2 || (read & dependent_inputs_) != 0 || may_refuse_values(condition) ||
        condition->args[0]->type != condition->args[1]->type || class_count == kMostClasses) {
      others.push_back(condition);
      continue;
    }
    Equality& equality = equalities_.emplace_back(Equality{condition});
    for (const size_t side : {0, 1}) {
      const auto [member, is_new] = known.try_emplace(condition->args[side], members_.size());
      const auto input = static_cast<size_t>(std::countr_zero(side == 0 ? sides->first : sides->second));
      if (is_new) members_.push_back({condition->args[side], input, 0, members_.size()});
      class_count += is_new ? 1 : 0;
      equality.members[side] = member->second;
    }
    const auto [kept, merged] = std::minmax({representative(equality.members[0]), representative(equality.members[1])});
    class_count -= kept != merged ? 1 : 0;
    members_[merged].equated_with = kept;
  }
  class_count = 0;
  for (size_t i = 0; i < members_.size(); ++i) {
    members_[i].equal_class = representative(i) == i ? class_count++ : members_[representative(i)].equal_class;
    classes_[members_[i].input] |= uint64_t{1} << members_[i].equal_class;
  }
  for (size_t i = 0; i < members_.size(); ++i) members_[i].equated_with = i;
  return others;
}

void JoinGraph::add_edges(const Exprs& conditions) {
  std::map<Inputs, Edge> edges;
  for (const ExprPtr& condition : conditions) {
    Inputs read = inputs_read_by(condition);
    // A volatile condition waits for the last join.
    if (condition->is_volatile || (std::popcount(read) < 2 && !is_dependent(read)))
      read = ~Inputs{0} >> (kMostInputs - size());
    edges[read].conditions.push_back(condition);
  }
  for (auto& [read, edge] : edges) {
    edge.inputs = read;
    const Inputs first = read & -read;
    std::vector<JoinKey> keys;
    Exprs others;
    for (const ExprPtr& condition : edge.conditions) {
      const std::optional<Hyperedge> sides = sides_of_equality(condition);
      if (sides) hyperedges_.push_back(edge.keys.emplace_back(*sides));
      if (!sides || std::popcount(read) != 2) {
        others.push_back(condition);
        continue;
      }
      const size_t left = sides->first == first ? 0 : 1;
      keys.push_back({condition->args[left], condition->args[1 - left], !condition->is_call("=")});
    }
    edge.selectivity =
        statistics_.selectivity(expression::make_and(others)) *
        statistics_.key_selectivity(keys, rows_[std::countr_zero(read)], rows_[std::bit_width(read) - 1]);
    for (Inputs rest = read; rest != 0 && !std::has_single_bit(read); rest &= rest - 1)
      hyperedges_.emplace_back(read ^ (rest & -rest), rest & -rest);
    edges_.push_back(std::move(edge));
  }
}

void JoinGraph::add_dependent(size_t input) {
  Dependent& dependent = dependents_[input];
  std::vector<JoinKey> keys;
  Exprs others;
  for (const ExprPtr& condition : inputs_[input].join->conditions) {
    dependent.needs |= inputs_read_by(condition) & ~only(input);
    const std::optional<Hyperedge> sides = sides_of_equality(condition);
    if (!sides || (sides->first != only(input) && sides->second != only(input))) {
      others.push_back(condition);
      continue;
    }
    const size_t right = sides->first == only(input) ? 0 : 1;
    keys.push_back({condition->args[1 - right], condition->args[right], !condition->is_call("=")});
  }
  // The first input is never a dependent one.
  if (dependent.needs == 0) dependent.needs = only(0);
  dependent.has_key = !keys.empty();
  const JoinType type = inputs_[input].join->type;
  dependent.rows_for_each = statistics_.rows_for_each(type == JoinType::kRight ? JoinType::kLeft : type, keys,
                                                      statistics_.selectivity(expression::make_and(others)),
                                                      rows_[std::countr_zero(dependent.needs)], rows_[input]);
  hyperedges_.emplace_back(dependent.needs, only(input));
}

double JoinGraph::class_selectivity(size_t first, size_t second, uint64_t classes) {
  const auto [known, is_new] = class_selectivities_.try_emplace({first, second, classes});
  if (!is_new) return known->second;
  std::vector<JoinKey> keys;
  for (; classes != 0; classes &= classes - 1) {
    const auto value_in = [&](size_t input) {
      return std::ranges::find_if(members_,
                                  [&](const Member& member) {
                                    return member.input == input &&
                                           member.equal_class == static_cast<size_t>(std::countr_zero(classes));
                                  })
          ->value;
    };
    keys.push_back({value_in(first), value_in(second)});
  }
  return known->second = statistics_.key_selectivity(keys, rows_[first], rows_[second]);
}

// A class counts once for each input but its first, whichever equalities were written.
double JoinGraph::rows(Inputs joined) {
  if (std::has_single_bit(joined)) return rows_[std::countr_zero(joined)];
  double rows = 1;
  Inputs seen = 0;
  uint64_t seen_classes = 0;
  for (const size_t input : smallest_first_) {
    if ((joined & only(input)) == 0) continue;
    rows *= is_dependent(only(input)) ? dependents_[input].rows_for_each : rows_[input];
    for (uint64_t open = classes_[input] & seen_classes; open != 0;) {
      // The input that shares most classes gives a compound key.
      std::tuple<int, double, size_t> partner;
      for (Inputs rest = seen & in_class_with_[input]; rest != 0; rest &= rest - 1) {
        const size_t other = std::countr_zero(rest);
        partner = std::max(partner, {std::popcount(classes_[other] & open), -rows_[other], other});
      }
      const size_t other = std::get<2>(partner);
      rows *= class_selectivity(other, input, classes_[other] & open);
      open &= ~classes_[other];
    }
    rows = std::min(rows, Statistics::kMostRows);
    seen |= only(input);
    seen_classes |= classes_[input];
  }
  for (const Edge& edge : edges_) rows *= is_within(edge.inputs, joined) ? edge.selectivity : 1;
  return std::max(rows, 1.0);
}

JoinGraph::Link JoinGraph::link(Inputs first, Inputs second) const {
  if (is_dependent(first)) std::swap(first, second);
  if (is_dependent(second)) {
    const Dependent& dependent = dependents_[std::countr_zero(second)];
    if (is_dependent(first) || !is_within(dependent.needs, first)) return Link::kForbidden;
    return dependent.has_key ? Link::kKey : Link::kCondition;
  }
  for (Inputs rest = second; rest != 0; rest &= rest - 1) {
    if ((in_class_with_[std::countr_zero(rest)] & first) != 0) return Link::kKey;
  }
  Link found = Link::kNone;
  for (const Edge& edge : edges_) {
    if (!is_within(edge.inputs, first | second) || is_within(edge.inputs, first) || is_within(edge.inputs, second))
      continue;
    found = Link::kCondition;
    for (const auto& [a, b] : edge.keys) {
      if ((is_within(a, first) && is_within(b, second)) || (is_within(a, second) && is_within(b, first)))
        return Link::kKey;
    }
  }
  return found;
}

// Adds just enough equalities to make the two sides' members of each class all equal: those that were written, and then
// those that follow from them.
void JoinGraph::equate(Inputs first, Inputs second, Exprs& conditions) {
  const auto joins_sets = [&](size_t a, size_t b) {
    const Inputs both = only(members_[a].input) | only(members_[b].input);
    if ((both & first) == 0 || (both & second) == 0 || representative(a) == representative(b)) return false;
    members_[representative(a)].equated_with = representative(b);
    return true;
  };
  for (const Equality& written : equalities_) {
    if (joins_sets(written.members[0], written.members[1])) conditions.push_back(written.condition);
  }
  for (size_t a = 0; a < members_.size(); ++a) {
    for (size_t b = 0; b < members_.size() && (only(members_[a].input) & first) != 0; ++b) {
      if (members_[a].equal_class == members_[b].equal_class && joins_sets(a, b))
        conditions.push_back(expression::with_args(*equalities_[0].condition, {members_[a].value, members_[b].value}));
    }
  }
}

NodePtr JoinGraph::join(Inputs first, NodePtr first_rows, Inputs second, NodePtr second_rows) {
  if (is_dependent(first) || (!is_dependent(second) && std::countr_zero(second) < std::countr_zero(first)))
    return join(second, std::move(second_rows), first, std::move(first_rows));
  Exprs conditions;
  equate(first, second, conditions);
  for (Edge& edge : edges_) {
    if (!is_within(edge.inputs, first | second)) continue;
    std::ranges::move(std::exchange(edge.conditions, {}), std::back_inserter(conditions));
  }
  tidy(conditions);
  const size_t last = std::countr_zero(second);
  const double left_rows = first_rows->estimated_rows;
  const bool is_inner = !is_dependent(second);
  if (!is_inner && inputs_[last].join->type == JoinType::kRight) std::swap(first_rows, second_rows);
  NodePtr node =
      make_node(is_inner ? Join{.conditions = std::exchange(conditions, {})} : *std::move(inputs_[last].join),
                std::move(first_rows), std::move(second_rows));
  node->estimated_rows = is_inner ? rows(first | second) : std::max(left_rows * dependents_[last].rows_for_each, 1.0);
  statistics_.narrow_by_join(*node);
  node = filtered(std::move(node), std::move(conditions));
  node->estimated_rows = rows(first | second);
  return node;
}

}  // namespace tenon::planner
