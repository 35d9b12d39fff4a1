// A greedy order comes first, and its cost says how much searching is worth while. The search is Moerkotte and
// Neumann's DPhyp. Where that would take longer, the first greedy joins stand, and it orders what is left.
#include "planner/joins/join_search.h"

#include "core/interrupts.h"

namespace tenon::planner {
namespace {

using Link = JoinGraph::Link;

struct Best {
  double rows = 1;
  double cost = 0;
  Inputs half = 0;  // none for a single input
};
using BestPlans = std::unordered_map<Inputs, Best>;

double join_cost(const Best& first, const Best& second, double rows, Link link) {
  // Caching a row costs more than streaming one.
  constexpr double kMasterRowCost = 3;
  const auto [fewer, more] = std::minmax(first.rows, second.rows);
  return first.cost + second.cost + rows + (link == Link::kKey ? kMasterRowCost * fewer + more : fewer * more);
}

// Joins the two parts that give the fewest rows, again and again.
class Greedy {
 public:
  explicit Greedy(JoinGraph& graph) : edges(graph.hyperedges()), graph_(graph) {
    for (size_t input = 0; input < graph.size(); ++input)
      plans[parts_.emplace_back(Inputs{1} << input)] = {graph.rows(Inputs{1} << input)};
    while (parts_.size() > 1) join_best_pair();
  }

  BestPlans plans;
  std::vector<Inputs> joins;                // in their order
  std::vector<JoinGraph::Hyperedge> edges;  // the graph's, and the cross joins that it needs

 private:
  struct Pair {
    Link link;
    double rows;
  };

  const Pair& pair_of(Inputs first, Inputs second) {
    const auto [known, is_new] = pairs_.try_emplace({first, second});
    Pair& pair = known->second;
    if (!is_new) return pair;
    pair.link = graph_.link(first, second);
    pair.rows = pair.link == Link::kKey ? graph_.rows(first | second) : plans[first].rows * plans[second].rows;
    return pair;
  }

  void join_best_pair() {
    std::optional<std::tuple<bool, double, size_t, size_t>> best;
    for (size_t i = 0; i < parts_.size(); ++i) {
      check_interrupts();
      for (size_t j = i + 1; j < parts_.size(); ++j) {
        const Pair& pair = pair_of(parts_[i], parts_[j]);
        const std::tuple rank{pair.link == Link::kNone, pair.rows, i, j};
        if (pair.link != Link::kForbidden && (!best || rank < *best)) best = rank;
      }
    }
    const auto [is_cross, guess, i, j] = best.value();
    const Inputs first = parts_[i];
    const Inputs second = parts_[j];
    if (is_cross) edges.emplace_back(first, second);
    const double rows = graph_.rows(first | second);
    plans[first | second] = {rows, join_cost(plans[first], plans[second], rows, pair_of(first, second).link), first};
    joins.push_back(parts_[i] |= second);
    parts_.erase(parts_.begin() + j);
  }

  JoinGraph& graph_;
  std::vector<Inputs> parts_;
  std::map<std::pair<Inputs, Inputs>, Pair> pairs_;
};

// Meets each pair of connected sets of parts once, and each set only after all its own pairs.
class Search {
 public:
  struct TooLong {};

  Search(JoinGraph& graph, const Greedy& greedy, std::span<const Inputs> parts, size_t most_steps)
      : graph_(graph), parts_(parts), steps_left_(most_steps), neighbours_(parts.size()) {
    for (const Inputs part : parts) plans[part] = greedy.plans.at(part);
    for (const auto& [a, b] : greedy.edges) {
      const Parts first = parts_with(a);
      const Parts second = parts_with(b);
      for (const auto& [from, to] : {std::pair(first & ~second, second), {first, second & ~first}}) {
        if (from != 0 && to != 0) add_edge(from, to);
      }
    }
    std::ranges::sort(hyperedges_);
    hyperedges_.erase(std::ranges::unique(hyperedges_).begin(), hyperedges_.end());
    for (size_t part = parts.size(); part-- > 0;) {
      meet_complements(Parts{1} << part);
      grow(Parts{1} << part, up_to(Parts{1} << part));
    }
  }

  BestPlans plans;

 private:
  using Parts = uint64_t;

  static Parts lowest(Parts parts) { return parts & -parts; }
  static Parts up_to(Parts part) { return part | (part - 1); }

  [[nodiscard]] Parts parts_with(Inputs inputs) const {
    Parts found = 0;
    for (size_t part = 0; part < parts_.size(); ++part) found |= Parts{(parts_[part] & inputs) != 0} << part;
    return found;
  }

  [[nodiscard]] Inputs inputs_of(Parts parts) const {
    Inputs inputs = 0;
    for (; parts != 0; parts &= parts - 1) inputs |= parts_[std::countr_zero(parts)];
    return inputs;
  }

  void add_edge(Parts first, Parts second) {
    for (const auto& [from, to] : {std::pair(first, second), {second, first}}) {
      std::has_single_bit(from) && std::has_single_bit(to) ? void(neighbours_[std::countr_zero(from)] |= to)
                                                           : void(hyperedges_.emplace_back(from, to));
    }
  }

  // One part stands for the far end of a hyperedge.
  [[nodiscard]] Parts neighbours(Parts set, Parts excluded) const {
    Parts found = 0;
    for (Parts rest = set; rest != 0; rest &= rest - 1) found |= neighbours_[std::countr_zero(rest)];
    excluded |= set;
    for (const auto& [from, to] : hyperedges_) found |= (from & ~set) == 0 && (to & excluded) == 0 ? lowest(to) : 0;
    return found & ~excluded;
  }

  [[nodiscard]] bool are_connected(Parts first, Parts second) const {
    for (Parts rest = second; rest != 0; rest &= rest - 1) {
      if ((neighbours_[std::countr_zero(rest)] & first) != 0) return true;
    }
    return std::ranges::any_of(
        hyperedges_, [&](const auto& edge) { return (edge.first & ~first) == 0 && (edge.second & ~second) == 0; });
  }

  template <typename Visit>
  void for_each_subset(Parts set, Visit visit) {
    for (Parts subset = lowest(set); subset != 0; subset = (subset - set) & set) {
      if (steps_left_-- == 0) throw TooLong();
      count_work(kKilobyte);
      visit(subset);
    }
  }

  void grow(Parts set, Parts excluded) {
    const Parts next = neighbours(set, excluded);
    for_each_subset(next, [&](Parts more) {
      if (plans.contains(inputs_of(set | more))) meet_complements(set | more);
    });
    for_each_subset(next, [&](Parts more) { grow(set | more, excluded | next); });
  }

  void meet_complements(Parts set) {
    const Parts excluded = set | up_to(lowest(set));
    const Parts next = neighbours(set, excluded);
    for (Parts rest = next; rest != 0; rest ^= std::bit_floor(rest)) {
      const Parts part = std::bit_floor(rest);
      for_each_subset(part, [&](Parts alone) { try_join(set, alone); });
      grow_complement(set, part, excluded | (up_to(part) & next));
    }
  }

  void grow_complement(Parts set, Parts complement, Parts excluded) {
    const Parts next = neighbours(complement, excluded);
    for_each_subset(next, [&](Parts more) { try_join(set, complement | more); });
    for_each_subset(next, [&](Parts more) { grow_complement(set, complement | more, excluded | next); });
  }

  void try_join(Parts first_parts, Parts second_parts) {
    const Inputs first = inputs_of(first_parts);
    const Inputs second = inputs_of(second_parts);
    const auto other = plans.find(second);
    const Link link = other != plans.end() && are_connected(first_parts, second_parts) ? graph_.link(first, second)
                                                                                       : Link::kForbidden;
    if (link == Link::kForbidden) return;
    const Best& second_plan = other->second;
    Best& both = plans[first | second];
    if (both.half == 0) both.rows = graph_.rows(first | second);
    const double cost = join_cost(plans.at(first), second_plan, both.rows, link);
    if (both.half == 0 || cost < both.cost) std::tie(both.cost, both.half) = std::pair(cost, first);
  }

  JoinGraph& graph_;
  std::span<const Inputs> parts_;
  size_t steps_left_;
  std::vector<Parts> neighbours_;
  std::vector<std::pair<Parts, Parts>> hyperedges_;
};

NodePtr build_joins(JoinGraph& graph, const BestPlans& plans, Inputs inputs) {
  if (std::has_single_bit(inputs)) return graph.take_input(std::countr_zero(inputs));
  const Inputs half = plans.at(inputs).half;
  NodePtr first = build_joins(graph, plans, half);
  return graph.join(half, std::move(first), inputs ^ half, build_joins(graph, plans, inputs ^ half));
}

}  // namespace

NodePtr join_cheaply(JoinGraph graph) {
  // A step takes as long as some tens of rows, so the search is a small part of the query.
  constexpr double kCostOfStep = 500;
  constexpr double kFewestSteps = 2'000;
  constexpr double kMostSteps = 500'000;
  const Greedy greedy(graph);
  const Inputs all = ~Inputs{0} >> (JoinGraph::kMostInputs - graph.size());
  const auto steps = static_cast<size_t>(std::clamp(greedy.plans.at(all).cost / kCostOfStep, kFewestSteps, kMostSteps));
  std::vector<Inputs> parts;
  for (size_t input = 0; input < graph.size(); ++input) parts.push_back(Inputs{1} << input);
  BestPlans plans = greedy.plans;
  for (auto next = greedy.joins.begin(); parts.size() > 2;) {
    try {
      const Search search(graph, greedy, parts, steps);
      if (!search.plans.contains(all) || search.plans.at(all).cost >= plans.at(all).cost) break;
      for (const auto& [inputs, best] : search.plans) plans[inputs] = best;
      break;
    } catch (const Search::TooLong&) {
      for (size_t count = parts.size() / 6 + 1; count > 0; --count) {
        std::erase_if(parts, [&](Inputs part) { return (part & *next) != 0; });
        parts.push_back(*next++);
      }
    }
  }
  return build_joins(graph, plans, all);
}

}  // namespace tenon::planner
