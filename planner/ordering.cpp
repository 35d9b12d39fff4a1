#include "planner/ordering.h"

#include "plan/tree.h"

namespace tenon::planner {
namespace {

using namespace plan;  // NOLINT(google-build-using-namespace)

struct OrderedKey {
  size_t key;
  bool descending;

  bool operator==(const OrderedKey&) const = default;
};

// An order on all the keys, and what must be asked of the nodes that give it.
struct AvailableOrder {
  std::vector<OrderedKey> keys;
  bool may_have_nulls = true;  // which then lie anywhere

  Scan* scan = nullptr;
  connectors::Ordering ordering;
  Join* outer_merge = nullptr;

  void accept() const {
    if (scan != nullptr) scan->ordering = ordering;
    if (outer_merge != nullptr) outer_merge->ordered_side = outer_merge->type == JoinType::kLeft ? 0 : 1;
  }
};

// The start of `order`, if it is made of the keys and has them all.
std::optional<std::vector<OrderedKey>> match(const std::vector<SortKey>& order, const Exprs& keys) {
  if (order.size() < keys.size()) return std::nullopt;
  std::vector<OrderedKey> matched;
  std::vector<bool> used(keys.size());
  for (const SortKey& column : std::span(order).first(keys.size())) {
    size_t key = 0;
    while (key < keys.size() &&
           (used[key] || !expression::same(*without_widening(keys[key]), *without_widening(column.expr))))
      ++key;
    if (key == keys.size()) return std::nullopt;
    used[key] = true;
    matched.push_back({key, column.direction.descending});
  }
  return matched;
}

Exprs group_keys(const Aggregate& aggregate) {
  Exprs keys;
  for (const Definition& key : aggregate.keys) keys.push_back(key.expr);
  return keys;
}

std::vector<AvailableOrder> offers_of_scan(Scan& scan, const Exprs& keys) {
  const connectors::TableFacts& facts = scan.table->describe();
  std::vector<AvailableOrder> offers;
  for (connectors::Ordering ordering : facts.orderings) {
    std::vector<SortKey> order;
    for (const auto& [column, descending] : ordering) {
      order.push_back({expression::make_column(scan.ids[column], facts.columns[column].type), {descending}});
    }
    ordering.resize(keys.size());
    if (auto matched = match(order, keys))
      offers.push_back({.keys = std::move(*matched), .scan = &scan, .ordering = std::move(ordering)});
  }
  return offers;
}

// A row with a NULL key may lie anywhere, so where there are such rows only all of the keys give an order.
std::vector<AvailableOrder> offers_of_merge(Join& join, const Exprs& keys) {
  const JoinType type = join.type;
  const bool drops_unmatched = type == JoinType::kInner || type == JoinType::kSemi;
  if (type == JoinType::kFull || type == JoinType::kSingle || (!drops_unmatched && keys.size() < join.keys.size()))
    return {};
  for (const size_t side : {0, 1}) {
    if (type != JoinType::kInner && side != (type == JoinType::kRight ? 1 : 0)) continue;
    std::vector<SortKey> order;
    for (const JoinKey& key : join.keys) order.push_back({side == 0 ? key.left : key.right, {key.descending}});
    if (auto matched = match(order, keys)) {
      return {{.keys = std::move(*matched),
               .may_have_nulls = !drops_unmatched,
               .outer_merge = type == JoinType::kLeft || type == JoinType::kRight ? &join : nullptr}};
    }
  }
  return {};
}

std::vector<AvailableOrder> offers_of(Node& node, Exprs keys) {
  if (auto* scan = node.as<Scan>()) return offers_of_scan(*scan, keys);
  if (const auto* compute = node.as<Compute>()) {
    Substitution definitions;
    for (const Definition& column : compute->columns) definitions[column.id] = column.expr;
    for (ExprPtr& key : keys) key = substitute(key, definitions);
    if (std::any_of(keys.begin(), keys.end(), [](const ExprPtr& key) { return key->is_volatile; })) return {};
    return offers_of(*node.children[0], std::move(keys));
  }
  if (node.as<Filter>() != nullptr) return offers_of(*node.children[0], std::move(keys));
  // A scan below a Limit must not be asked for another order: that would change which rows are kept.
  if (node.as<Limit>() != nullptr && node.children[0]->as<Sort>() != nullptr)
    return offers_of(*node.children[0], std::move(keys));

  if (node.as<Window>() != nullptr && node.children[0]->as<Sort>() != nullptr)
    return offers_of(*node.children[0], std::move(keys));
  if (auto* join = node.as<Join>(); join != nullptr && join->algorithm == JoinAlgorithm::kMerge)
    return offers_of_merge(*join, keys);
  if (const auto* sort = node.as<Sort>()) {
    if (auto matched = match(sort->keys, keys)) return {{std::move(*matched)}};
  }
  if (const auto* aggregate = node.as<Aggregate>()) {
    auto matched = match(aggregate->order, keys);
    if (!matched || aggregate->order.empty()) return {};
    const std::vector<AvailableOrder> below = offers_of(*node.children[0], group_keys(*aggregate));
    const bool may_have_nulls = below.at(0).may_have_nulls;
    if (!may_have_nulls || keys.size() == aggregate->keys.size()) return {{std::move(*matched), may_have_nulls}};
  }
  return {};
}

std::vector<AvailableOrder> offers_of_side(Node& join_node, size_t side) {
  Exprs keys;
  for (const JoinKey& key : join_node.as<Join>()->keys) keys.push_back(side == 0 ? key.left : key.right);
  return offers_of(*join_node.children[side], std::move(keys));
}

void order_keys(Join& join, const AvailableOrder& offer) {
  std::vector<JoinKey> keys;
  for (const OrderedKey& ordered : offer.keys)
    keys.emplace_back(join.keys[ordered.key]).descending = ordered.descending;
  join.keys = std::move(keys);
  offer.accept();
}

}  // namespace

ExprPtr without_widening(const ExprPtr& expr) {
  if (!expr->is_call("cast")) return expr;
  const Type from = expr->args[0]->type;
  const Type to = expr->type;
  const bool exact = from.is_integer() || from.id == TypeId::kNumeric;
  const bool widens =
      (exact && (to.is_integer() || to.id == TypeId::kNumeric) && to.scale >= from.scale) ||
      (exact && to == TypeId::kPlainNumeric) ||
      (to.id == TypeId::kDouble && (from.id == TypeId::kReal || (from.is_integer() && from.id != TypeId::kBigint))) ||
      (from.id == TypeId::kDate && to.id == TypeId::kTimestamp) ||
      (from.id == TypeId::kVarchar && to.id == TypeId::kText);
  return widens ? without_widening(expr->args[0]) : expr;
}

bool use_input_order(Node& join_node) {
  for (const AvailableOrder& left : offers_of_side(join_node, 0)) {
    for (const AvailableOrder& right : offers_of_side(join_node, 1)) {
      if (left.keys != right.keys) continue;
      order_keys(*join_node.as<Join>(), left);
      right.accept();
      return true;
    }
  }
  return false;
}

bool use_order_of_side(Node& join_node, size_t side) {
  const std::vector<AvailableOrder> offers = offers_of_side(join_node, side);
  if (!offers.empty()) order_keys(*join_node.as<Join>(), offers[0]);
  return !offers.empty();
}

bool use_order_to_stream(Node& aggregate_node) {
  // A few groups of many rows take no memory to speak of, and hashing runs on every worker.
  constexpr double kFewGroups = 1000;
  constexpr double kManyRows = 100'000;
  Aggregate& aggregate = *aggregate_node.as<Aggregate>();
  if (aggregate.keys.empty() || !aggregate.seeds.empty() ||
      (aggregate_node.estimated_rows < kFewGroups && aggregate_node.children[0]->estimated_rows > kManyRows)) {
    return false;
  }
  const std::vector<AvailableOrder> offers = offers_of(*aggregate_node.children[0], group_keys(aggregate));
  if (offers.empty()) return false;
  offers[0].accept();
  for (const auto& [key, descending] : offers[0].keys) {
    aggregate.order.push_back(
        {expression::make_column(aggregate.keys[key].id, aggregate.keys[key].expr->type), {descending}});
  }
  return true;
}

bool is_already_sorted(Node& sort_node) {
  Exprs keys;
  std::vector<OrderedKey> wanted;
  for (const SortKey& key : sort_node.as<Sort>()->keys) {
    wanted.push_back({keys.size(), key.direction.descending});
    keys.push_back(key.expr);
  }
  const std::vector<AvailableOrder> offers = offers_of(*sort_node.children[0], std::move(keys));
  // Only a merge is without NULLs, and it has nothing to be asked.
  return !offers.empty() && !offers[0].may_have_nulls && offers[0].keys == wanted;
}

}  // namespace tenon::planner
