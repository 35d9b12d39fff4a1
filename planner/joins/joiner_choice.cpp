// Each Joiner's master and algorithm, and the reason for them.
#include <set>
#include <utility>

#include <cmath>
#include "core/memory.h"
#include "planner/conditions.h"
#include "planner/joins/key_sending.h"
#include "planner/joins/lookup.h"
#include "planner/ordering.h"
#include "planner/origins.h"
#include "planner/passes.h"
#include "planner/source_filters.h"
#include "vector/hash.h"

namespace tenon::planner {
namespace {

constexpr double kRowOverheadBytes = 32;
constexpr double kNearTie = 1.2;
// From this many master rows a key, searching a key's rows by their bounds beats trying them all.
constexpr double kRowsPerKeyForRange = 16;

std::set<RelationId> relations_of(const Node& tree) {
  std::set<RelationId> relations;
  for_each_node(tree, [&](const Node& node) { relations.insert(node.relations.begin(), node.relations.end()); });
  return relations;
}

std::string size_text(double bytes) {
  constexpr std::array kUnits{"bytes", "kB", "MB", "GB", "TB"};
  size_t unit = 0;
  for (; bytes >= 10'000 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.0f} {}", bytes, kUnits[unit]);
}

Exprs side_keys(const std::vector<JoinKey>& keys, size_t side) {
  Exprs exprs;
  for (const JoinKey& key : keys) exprs.push_back(side == 0 ? key.left : key.right);
  return exprs;
}

std::array<ColumnSet, 2> side_columns(const Node& node) {
  return {to_set(node.children[0]->output), to_set(node.children[1]->output)};
}

// One bound from each direction if there are such, else the first.
std::vector<RangeBound> find_bounds(const Node& node) {
  const Join& join = *node.as<Join>();
  const std::array sides = side_columns(node);
  std::vector<RangeBound> bounds;
  for (const ExprPtr& condition : join.conditions) {
    const std::optional<RangeBound> bound = as_bound(condition, sides[join.master], sides[1 - join.master]);
    if (bound && (bounds.empty() || (bounds.size() == 1 && bounds[0].master_is_lower != bound->master_is_lower)))
      bounds.push_back(*bound);
  }
  return bounds;
}

std::optional<Likeness> as_likeness(const ExprPtr& condition, const std::array<ColumnSet, 2>& sides) {
  using connectors::Comparison;
  constexpr double kMostEdits = 64;
  const std::optional<ConstantTest> test = as_constant_test(condition);
  const ExprPtr measure = test && test->values.size() == 1 ? without_widening(test->tested) : nullptr;
  const std::optional<double> limit =
      measure && measure->args.size() == 2 && !measure->is_volatile ? place_of(test->values[0]) : std::nullopt;
  if (!limit || test->comparison == Comparison::kNotEqual) return std::nullopt;
  const size_t left = reads_any(measure->args[0], sides[0]) ? 0 : 1;
  Likeness likeness{measure->args[left], measure->args[1 - left]};
  if (!reads_only(likeness.left, sides[0]) || !reads_only(likeness.right, sides[1])) return std::nullopt;
  const bool is_upper_bound = test->comparison == Comparison::kLess || test->comparison == Comparison::kLessEqual;
  const bool is_lower_bound = test->comparison == Comparison::kGreater || test->comparison == Comparison::kGreaterEqual;
  if (measure->is_call("similarity") && !is_upper_bound && *limit > 0) {
    likeness.least_similarity = std::min(*limit, 1.0);
  } else if (measure->is_call("levenshtein") && !is_lower_bound && *limit <= kMostEdits) {
    likeness.most_edits =
        static_cast<uint32_t>(std::max(test->comparison == Comparison::kLess ? std::ceil(*limit) - 1 : *limit, 0.0));
  } else {
    return std::nullopt;
  }
  return likeness;
}

std::optional<Likeness> find_likeness(const Node& node) {
  for (const ExprPtr& condition : node.as<Join>()->conditions) {
    if (std::optional<Likeness> likeness = as_likeness(condition, side_columns(node))) return likeness;
  }
  return std::nullopt;
}

ExprPtr hash_of(Exprs keys) {
  const expression::Kernel kernel = [](const expression::Call& call) {
    Vector hashes(TypeId::kBigint, call.size);
    hash_rows(call.args, call.size, hashes.mutable_data<uint64_t>());
    return hashes;
  };
  const expression::Function function{
      "hash", kernel, {.strict = false, .can_fail = false}, expression::neutral_context()};
  return expression::make_call(std::make_shared<expression::Function>(function), TypeId::kBigint, std::move(keys));
}

void sort_below(NodePtr& node, std::vector<SortKey> keys) {
  NodePtr sorted = make_node(Sort{std::move(keys)}, std::move(node));
  sorted->output = sorted->children[0]->output;
  sorted->estimated_rows = sorted->children[0]->estimated_rows;
  node = std::move(sorted);
}

void sort_for_merge(Node& node, size_t side) {
  std::vector<SortKey> order;
  for (const JoinKey& key : node.as<Join>()->keys)
    order.push_back({side == 0 ? key.left : key.right, {key.descending}});
  sort_below(node.children[side], std::move(order));
}

// The keys stay among the conditions: the index only narrows the pairs that those are tried on.
void make_range_join(Node& node, std::vector<RangeBound> bounds) {
  Join& join = *node.as<Join>();
  join.algorithm = JoinAlgorithm::kRange;
  join.bounds = std::move(bounds);
  std::vector<SortKey> order;
  if (!join.keys.empty()) {
    join.range_group = {hash_of(side_keys(join.keys, 0)), hash_of(side_keys(join.keys, 1))};
    order.push_back({join.master == 0 ? join.range_group->left : join.range_group->right});
  }
  join.keys.clear();
  // In order, each batch of the master covers a narrow range, and most detail rows can pass it by.
  order.push_back({join.bounds[0].master});
  if (node.children[join.master]->estimated_rows > kBatchRows) sort_below(node.children[join.master], std::move(order));
}

}  // namespace

struct JoinerChooser::Requested {
  std::optional<size_t> master;
  std::string master_hint;
  JoinAlgorithm algorithm = JoinAlgorithm::kAuto;
  std::string algorithm_hint;
};

JoinerChooser::Requested JoinerChooser::read_hints(Node& node) {
  Requested requested{.algorithm = settings_.join_algorithm};
  if (plan_.hints.empty()) return requested;
  const std::array sides{relations_of(*node.children[0]), relations_of(*node.children[1])};
  for (size_t i = 0; i < plan_.hints.size(); ++i) {
    const JoinHint& hint = plan_.hints[i];
    std::array<size_t, 2> named{};
    for (const RelationId relation : hint.relations) {
      const bool left = sides[0].contains(relation);
      if (left != sides[1].contains(relation)) ++named[left ? 0 : 1];
    }
    if (applied_[i] || named[0] + named[1] < hint.relations.size()) continue;
    if (hint.master && named[0] > 0 && named[1] > 0) continue;
    applied_[i] = true;
    const size_t side = named[0] > 0 ? 0 : 1;
    if ((hint.master && requested.master.value_or(side) != side) ||
        (hint.algorithm != JoinAlgorithm::kAuto && !requested.algorithm_hint.empty() &&
         requested.algorithm != hint.algorithm)) {
      throw Error(SqlState::kSyntaxError, "hints {} and {} contradict each other",
                  hint.master ? requested.master_hint : requested.algorithm_hint, hint.text);
    }
    if (hint.master) std::tie(requested.master, requested.master_hint) = std::pair(side, hint.text);
    if (hint.algorithm != JoinAlgorithm::kAuto)
      std::tie(requested.algorithm, requested.algorithm_hint) = std::pair(hint.algorithm, hint.text);
    JoinerProperties& properties = node.as<Join>()->properties;
    if (hint.properties.index_cache_size) properties.index_cache_size = hint.properties.index_cache_size;
    if (hint.properties.data_cache_size) properties.data_cache_size = hint.properties.data_cache_size;
    if (hint.properties.cache_directory) properties.cache_directory = hint.properties.cache_directory;
  }
  return requested;
}

double JoinerChooser::cached_bytes(const Node& node) {
  double width = kRowOverheadBytes;
  for (const ColumnId id : node.output) width += statistics_.width(id);
  return width * node.estimated_rows;
}

// A hash join writes and reads the part of both sides that its master has no room for.
bool JoinerChooser::sort_one_side_if_cheaper(Node& node) {
  constexpr double kSortCostInSpills = 4;
  const Join& join = *node.as<Join>();
  const std::array bytes{cached_bytes(*node.children[0]), cached_bytes(*node.children[1])};
  const size_t cap = join.properties.data_cache_size.value_or(settings_.data_cache_size.value_or(SIZE_MAX));
  const double spilled_part = 1 - static_cast<double>(std::min(cap, MemoryBudget::cache_limit())) / bytes[join.master];
  const size_t smaller = bytes[0] < bytes[1] ? 0 : 1;
  if (kSortCostInSpills * bytes[smaller] >= spilled_part * (bytes[0] + bytes[1]) ||
      !use_order_of_side(node, 1 - smaller))
    return false;
  sort_for_merge(node, smaller);
  return true;
}

void JoinerChooser::choose_master(Node& node, const Requested& requested) {
  Join& join = *node.as<Join>();
  if (requested.master) {
    join.master = *requested.master;
    join.reason = fmt::format("the master is set by the hint {}", requested.master_hint);
    return;
  }
  const std::array bytes{cached_bytes(*node.children[0]), cached_bytes(*node.children[1])};
  join.master_is_unsure = !join.null_aware && !(has_sure_size(*node.children[0]) && has_sure_size(*node.children[1]));
  join.master = bytes[0] < bytes[1] ? 0 : 1;
  const size_t other = 1 - join.master;
  join.reason = fmt::format("the master has fewer bytes to cache (about {} against {})", size_text(bytes[join.master]),
                            size_text(bytes[other]));
  if (join.keys.empty() || bytes[other] > kNearTie * bytes[join.master]) return;
  const auto rows_per_key = [&](size_t side) {
    const double rows = node.children[side]->estimated_rows;
    return rows / statistics_.distinct_in(*node.children[side], side_keys(join.keys, side));
  };
  if (rows_per_key(other) * kNearTie < rows_per_key(join.master)) {
    join.master = other;
    join.reason = fmt::format("the sides are near in size (about {}), and the master has fewer duplicate keys",
                              size_text(bytes[other]));
  }
}

void JoinerChooser::choose_algorithm(Node& node, const Requested& requested) {
  Join& join = *node.as<Join>();
  const bool hinted = !requested.algorithm_hint.empty();
  const std::string asked =
      hinted ? fmt::format("the hint {} asks for it", requested.algorithm_hint) : "join_algorithm asks for it";
  const auto decide = [&](JoinAlgorithm algorithm, std::string_view name, std::string_view why) {
    join.algorithm = algorithm;
    join.reason += fmt::format("; {}, as {}", name, why);
  };
  if (requested.algorithm == JoinAlgorithm::kNestedLoop) {
    join.keys.clear();
    join.null_aware = false;
    return decide(JoinAlgorithm::kNestedLoop, "nested loop", asked);
  }
  const bool mergeable =
      !join.keys.empty() && !join.null_aware &&
      std::none_of(join.keys.begin(), join.keys.end(), [](const JoinKey& key) { return key.null_safe; });
  if (hinted && (requested.algorithm == JoinAlgorithm::kMerge ? !mergeable : join.keys.empty())) {
    throw not_supported(
        fmt::format("the hint {} on a join without a plain equality between its sides", requested.algorithm_hint));
  }
  std::vector<RangeBound> bounds = find_bounds(node);
  const double rows = node.children[join.master]->estimated_rows;
  if (join.keys.empty() && (join.likeness = find_likeness(node)))
    return decide(JoinAlgorithm::kNestedLoop, "similarity", "the condition asks for texts that are alike");
  if (join.keys.empty() && bounds.empty())
    return decide(JoinAlgorithm::kNestedLoop, "nested loop", "the condition has no equality");
  if (join.keys.empty() || (requested.algorithm == JoinAlgorithm::kAuto && bounds.size() == 2 &&
                            rows >= kRowsPerKeyForRange * statistics_.distinct_in(*node.children[join.master],
                                                                                  side_keys(join.keys, join.master)))) {
    decide(JoinAlgorithm::kRange, "range",
           join.keys.empty() ? "the condition has bounds and no equality" : "each key has many rows, and bounds");
    return make_range_join(node, std::move(bounds));
  }

  const std::array sides = side_columns(node);
  std::erase_if(join.conditions,
                [&](const ExprPtr& condition) { return as_key(condition, sides[0], sides[1]).has_value(); });
  if (join.null_aware) join.mark_condition = nullptr;
  if (requested.algorithm == JoinAlgorithm::kHash) return decide(JoinAlgorithm::kHash, "hash", asked);
  // A merge would read all of the detail.
  constexpr double kRowsPerSentKey = 100;
  if (requested.algorithm == JoinAlgorithm::kAuto && settings_.pushdown &&
      rows * kRowsPerSentKey <= node.children[1 - join.master]->estimated_rows && can_list_keys(node)) {
    return decide(JoinAlgorithm::kHash, "hash", "the detail's source can skip rows by the master's few keys");
  }
  if (mergeable && use_input_order(node))
    return decide(JoinAlgorithm::kMerge, "merge", "both inputs are ordered on the keys");
  if (mergeable && requested.algorithm == JoinAlgorithm::kAuto && sort_one_side_if_cheaper(node)) {
    return decide(JoinAlgorithm::kMerge, "merge after sorting",
                  "the larger input is ordered, and a hash would spill it");
  }
  if (!mergeable || requested.algorithm != JoinAlgorithm::kMerge) {
    return decide(JoinAlgorithm::kHash, "hash",
                  mergeable ? "the inputs are not both ordered on the keys" : "NULL keys matter");
  }
  if (use_order_of_side(node, 1 - join.master)) {
    sort_for_merge(node, join.master);
  } else {
    if (!use_order_of_side(node, join.master)) sort_for_merge(node, join.master);
    sort_for_merge(node, 1 - join.master);
  }
  decide(JoinAlgorithm::kMerge, "merge after sorting", asked);
}

void JoinerChooser::choose(Node& node) {
  for (const NodePtr& child : node.children) choose(*child);
  if (node.as<Aggregate>() != nullptr) use_order_to_stream(node);
  if (node.as<Sort>() != nullptr && is_already_sorted(node)) {
    const NodePtr input = std::move(node.children[0]);
    input->output = std::move(node.output);
    node = std::move(*input);
    return;
  }
  auto* join = node.as<Join>();
  if (join == nullptr || join->is_gate) return;
  const std::array sides = side_columns(node);
  for (const ExprPtr& condition : join->conditions) {
    if (std::optional<JoinKey> key = as_key(condition, sides[0], sides[1])) join->keys.push_back(std::move(*key));
  }
  // A subquery's keys are null-safe, which would keep them from sieves and from the direct index.
  for (JoinKey& key : join->keys) {
    key.null_safe = key.null_safe && (join->lookup || !(is_scanned_without_nulls(*node.children[0], key.left) ||
                                                        is_scanned_without_nulls(*node.children[1], key.right)));
  }
  if (join->mark_condition && join->conditions.empty()) {
    const std::optional<JoinKey> key = as_key(join->mark_condition, sides[0], sides[1]);
    join->null_aware = key && !key->null_safe;
    if (join->null_aware) join->keys = {*key};
  }
  const Requested requested = read_hints(node);
  if (join->lookup &&
      (requested.master == 0U || (!requested.algorithm_hint.empty() && requested.algorithm != JoinAlgorithm::kHash))) {
    throw Error(SqlState::kSyntaxError, "hints {} and {} contradict each other", join->lookup->hint,
                requested.master == 0U ? requested.master_hint : requested.algorithm_hint);
  }
  if (join->lookup) return plan_lookup(node);
  choose_master(node, requested);
  choose_algorithm(node, requested);
}

void JoinerChooser::check_hints_applied() const {
  std::set<RelationId> gone;  // in parts that can give no row, which have no Joiner left
  const auto note_empty = [&](const Node& node) {
    if (node.as<Values>() != nullptr && node.as<Values>()->rows.empty())
      gone.insert(node.relations.begin(), node.relations.end());
  };
  for_each_node(*plan_.root, note_empty);
  for (size_t i = 0; i < applied_.size(); ++i) {
    if (applied_[i] || gone.contains(plan_.hints[i].relations[0])) continue;
    throw Error(SqlState::kSyntaxError, "hint {} fits no join of the query", plan_.hints[i].text)
        .hint("MASTER names the tables on one side of a join; the other hints name tables that are joined.");
  }
}

}  // namespace tenon::planner
