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

// An order on all the keys, and the scan that must be asked for it, if it comes from one.
struct Offer {
  std::vector<OrderedKey> keys;
  Scan* scan = nullptr;
  connectors::Ordering ordering;
};

// Casts that keep values apart and in order.
ExprPtr without_widening(const ExprPtr& expr) {
  if (!expr->is_call("cast")) return expr;
  const Type from = expr->args[0]->type;
  const Type to = expr->type;
  const bool exact = from.is_integer() || from.id == TypeId::kNumeric;
  const bool widens =
      (exact && (to.is_integer() || to.id == TypeId::kNumeric) && to.scale >= from.scale) ||
      (to.id == TypeId::kDouble && (from.id == TypeId::kReal || (from.is_integer() && from.id != TypeId::kBigint))) ||
      (from.id == TypeId::kDate && to.id == TypeId::kTimestamp) ||
      (from.id == TypeId::kVarchar && to.id == TypeId::kText);
  return widens ? without_widening(expr->args[0]) : expr;
}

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

std::vector<Offer> offers_of_scan(Scan& scan, const Exprs& keys) {
  const connectors::TableFacts& facts = scan.table->describe();
  std::vector<Offer> offers;
  for (connectors::Ordering ordering : facts.orderings) {
    std::vector<SortKey> order;
    for (const auto& [column, descending] : ordering) {
      order.push_back({expression::make_column(scan.ids[column], facts.columns[column].type), {descending}});
    }
    ordering.resize(keys.size());
    if (auto matched = match(order, keys)) offers.push_back({std::move(*matched), &scan, std::move(ordering)});
  }
  return offers;
}

std::vector<Offer> offers_of(Node& node, Exprs keys) {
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

  std::vector<std::vector<SortKey>> orders;
  if (const auto* sort = node.as<Sort>()) orders.push_back(sort->keys);
  if (const auto* join = node.as<Join>();
      join != nullptr && join->algorithm == JoinAlgorithm::kMerge && join->type == JoinType::kInner) {
    orders.resize(2);
    for (const JoinKey& key : join->keys) {
      orders[0].push_back({key.left, {key.descending}});
      orders[1].push_back({key.right, {key.descending}});
    }
  }
  for (const std::vector<SortKey>& order : orders) {
    if (auto matched = match(order, keys)) return {{std::move(*matched)}};
  }
  return {};
}

}  // namespace

bool use_input_order(Node& join_node) {
  Join& join = *join_node.as<Join>();
  Exprs left_keys;
  Exprs right_keys;
  for (const JoinKey& key : join.keys) {
    left_keys.push_back(key.left);
    right_keys.push_back(key.right);
  }
  for (const Offer& left : offers_of(*join_node.children[0], left_keys)) {
    for (const Offer& right : offers_of(*join_node.children[1], right_keys)) {
      if (left.keys != right.keys) continue;
      std::vector<JoinKey> keys;
      for (const OrderedKey& ordered : left.keys)
        keys.emplace_back(join.keys[ordered.key]).descending = ordered.descending;
      join.keys = std::move(keys);
      for (const Offer* offer : {&left, &right}) {
        if (offer->scan != nullptr) offer->scan->ordering = offer->ordering;
      }
      return true;
    }
  }
  return false;
}

}  // namespace tenon::planner
