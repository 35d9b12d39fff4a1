// A grouping that a query has twice, as a view that is compared with its own greatest value, is computed once.
#include <utility>

#include "planner/passes.h"

namespace tenon::planner {
namespace {

struct Grouping {
  NodePtr* place;
  bool is_read_whole;  // no join above it could send its scans keys, and no limit could stop it
};

void find_groupings(NodePtr& node, bool is_read_whole, std::vector<Grouping>& found) {
  const auto* aggregate = node->as<Aggregate>();
  if (aggregate != nullptr && !aggregate->keys.empty()) return found.push_back({&node, is_read_whole});
  if (node->as<Join>() != nullptr || node->as<Limit>() != nullptr) is_read_whole = false;
  for (NodePtr& child : node->children) find_groupings(child, is_read_whole || aggregate != nullptr, found);
}

bool same_calls(const Aggregate& a, const Aggregate& b) {
  return a.keys.size() == b.keys.size() && a.seeds == b.seeds &&
         std::ranges::equal(a.calls, b.calls, [](const AggregateCall& x, const AggregateCall& y) {
           return x.function.name == y.function.name && x.function.result == y.function.result &&
                  x.function.args.size() == y.function.args.size() && !x.filter == !y.filter && x.order.empty() &&
                  y.order.empty();
         });
}

// Apart from their expressions and children.
bool same_operator(const Node& a, const Node& b) {
  if (a.op.index() != b.op.index()) return false;
  if (const auto* scan = a.as<Scan>()) return scan->table == b.as<Scan>()->table;
  if (const auto* aggregate = a.as<Aggregate>()) return same_calls(*aggregate, *b.as<Aggregate>());
  if (const auto* join = a.as<Join>()) {
    return join->type == b.as<Join>()->type && join->type != JoinType::kMark && !join->lookup && !b.as<Join>()->lookup;
  }
  return a.as<Filter>() != nullptr || a.as<Compute>() != nullptr;
}

// `twins` gives, for each column of `b` that has been seen, its twin in `a`.
bool same_rows(const Node& a, const Node& b, const ColumnTable& columns, Substitution& twins) {
  if (!same_operator(a, b)) return false;
  for (size_t i = 0; i < a.children.size(); ++i) {
    if (!same_rows(*a.children[i], *b.children[i], columns, twins)) return false;
  }
  const ColumnIds own = defined_columns(a);
  const ColumnIds theirs = defined_columns(b);
  if (own.size() != theirs.size()) return false;
  const auto pair_columns = [&] {
    for (size_t i = 0; i < own.size(); ++i) twins[theirs[i]] = columns.ref(own[i]);
  };
  if (a.children.empty()) pair_columns();  // a Scan's conditions read its own
  std::array<Exprs, 2> exprs;
  for_each_expr(a, [&](const ExprPtr& expr) { exprs[0].push_back(expr); });
  for_each_expr(b, [&](const ExprPtr& expr) { exprs[1].push_back(substitute(expr, twins)); });
  pair_columns();
  return same_exprs(exprs[0], exprs[1]);
}

void share_copies(std::span<const Grouping> copies, ColumnTable& columns) {
  const auto shared = std::make_shared<SharedPlan>(SharedPlan{.name = "a repeated grouping"});
  for (const Grouping& copy : copies) {
    const Node* leaf = copy.place->get();
    while (!leaf->children.empty()) leaf = leaf->children[0].get();
    NodePtr read = make_node(SharedRead{shared, defined_columns(**copy.place)});
    read->relations = leaf->relations;
    NodePtr grouping = std::exchange(*copy.place, std::move(read));
    if (shared->plan) continue;
    // Its reader now has its ids.
    const auto renew = [&](ColumnId& id) { shared->columns.push_back(id = columns.add_like(id)); };
    for (Definition& key : grouping->as<Aggregate>()->keys) renew(key.id);
    for (AggregateCall& call : grouping->as<Aggregate>()->calls) renew(call.id);
    shared->plan = std::move(grouping);
  }
}

}  // namespace

void share_repeated_groupings(Plan& plan, bool on_servers) {
  constexpr size_t kMostCompared = 64;
  std::vector<Grouping> found;
  find_groupings(plan.root, true, found);
  std::erase_if(found, [&](const Grouping& grouping) { return !on_servers && reads_a_server(**grouping.place); });
  while (found.size() > 1 && found.size() <= kMostCompared) {
    const Node& last = **found.back().place;
    const auto copies = std::ranges::stable_partition(found, [&](const Grouping& other) {
      Substitution twins;
      return other.place->get() != &last && !same_rows(last, **other.place, plan.columns, twins);
    });
    if (copies.size() > 1 && std::ranges::any_of(copies, &Grouping::is_read_whole) && !is_volatile(last))
      share_copies({copies.begin(), copies.end()}, plan.columns);
    found.erase(copies.begin(), copies.end());
  }
}

}  // namespace tenon::planner
