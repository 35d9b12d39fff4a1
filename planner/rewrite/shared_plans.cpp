#include <utility>
#include "core/deep_thread.h"
#include "planner/conditions.h"
#include "planner/passes.h"

namespace tenon::planner {
namespace {

using SharedPlans = std::unordered_set<const SharedPlan*>;

// `relations` are the FROM items that the node has come to lie in.
void inline_reads(NodePtr& node, const SharedPlans& inlined, std::vector<RelationId>& relations,
                  const ColumnTable& columns) {
  check_stack_depth();
  const auto* read = node->as<SharedRead>();
  if (read == nullptr || !inlined.contains(read->shared.get())) {
    if (node->children.empty()) node->relations.insert(node->relations.begin(), relations.begin(), relations.end());
    for (NodePtr& child : node->children) inline_reads(child, inlined, relations, columns);
    return;
  }
  std::vector<Definition> names;
  for (size_t i = 0; i < read->ids.size(); ++i) names.push_back({read->ids[i], columns.ref(read->shared->columns[i])});
  const size_t outer_count = relations.size();
  relations.insert(relations.end(), node->relations.begin(), node->relations.end());
  NodePtr rows = std::move(read->shared->plan);
  inline_reads(rows, inlined, relations, columns);
  relations.resize(outer_count);
  node = computed(std::move(rows), std::move(names));
}

// The reader that has kept the shared plan's own ids stands in its place. The others only ask which values it has.
void narrow_reads(NodePtr& node, SharedPlans& narrowed) {
  for (NodePtr& child : node->children) narrow_reads(child, narrowed);
  auto* filter = node->as<Filter>();
  const SharedRead* read = filter != nullptr ? node->children[0]->as<SharedRead>() : nullptr;
  if (read == nullptr || read->ids.empty() || read->ids != read->shared->columns) return;
  // The barriers that would keep a condition that can fail from a view's hidden rows are gone.
  const auto moved = std::ranges::stable_partition(
      filter->conditions, [](const ExprPtr& condition) { return condition->is_volatile || condition->can_fail; });
  read->shared->plan = filtered(std::move(read->shared->plan), Exprs(moved.begin(), moved.end()));
  narrowed.insert(read->shared.get());
  node = filtered(std::move(node->children[0]), Exprs(filter->conditions.begin(), moved.begin()));
}

struct SharedReader {
  NodePtr* place;
  const Filter* filter;  // right above it, or null
};
using SharedReaders = std::unordered_map<const SharedPlan*, std::vector<SharedReader>>;

void find_readers(NodePtr& node, const Filter* above, SharedReaders& readers) {
  check_stack_depth();
  if (const auto* read = node->as<SharedRead>()) readers[read->shared.get()].push_back({&node, above});
  for (NodePtr& child : node->children) find_readers(child, node->as<Filter>(), readers);
}

// For each column that every reader has conditions on, that some reader's hold.
Exprs wanted_by_some(const SharedPlan& shared, std::span<const SharedReader> readers, const ColumnTable& columns) {
  constexpr size_t kLargestCondition = 200;
  std::vector<Exprs> alternatives(shared.columns.size());
  for (const SharedReader& reader : readers) {
    const ColumnIds& ids = (*reader.place)->as<SharedRead>()->ids;
    if (reader.filter == nullptr) return {};
    for (size_t i = 0; i < ids.size(); ++i) {
      Exprs own;
      for (const ExprPtr& condition : reader.filter->conditions) {
        if (condition->sole_column == ids[i] && !condition->can_fail && !condition->is_volatile)
          own.push_back(substitute(condition, {{ids[i], columns.ref(shared.columns[i])}}));
      }
      alternatives[i].push_back(expression::make_and(own));
    }
  }
  Exprs wanted;
  for (Exprs& each : alternatives) {
    tidy(each);
    const ExprPtr some = expression::make_any(each, expression::neutral_context());
    if (!some->is_constant() && !some->can_fail && some->node_count <= kLargestCondition) wanted.push_back(some);
  }
  return wanted;
}

bool is_plain_join(const Node& node) {
  const auto* join = node.as<Join>();
  const bool is_plain = node.as<Scan>() != nullptr || node.as<Filter>() != nullptr || node.as<Compute>() != nullptr ||
                        (join != nullptr && join->type == JoinType::kInner && !join->lookup);
  return is_plain && !has_volatile_expr(node) &&
         std::ranges::all_of(node.children, [](const NodePtr& child) { return is_plain_join(*child); });
}

// Of a plain join. `renamed` gets the copy's columns.
NodePtr copy_of(const Node& node, Substitution& renamed, ColumnTable& columns) {
  NodePtr copy = make_node(node.op);
  copy->relations = node.relations;
  for (const NodePtr& child : node.children) copy->children.push_back(copy_of(*child, renamed, columns));
  const auto rename = [&](ColumnId& id) {
    const ColumnId original = std::exchange(id, columns.add_like(id));
    renamed[original] = columns.ref(id);
  };
  if (auto* scan = copy->as<Scan>()) std::ranges::for_each(scan->ids, rename);
  if (auto* compute = copy->as<Compute>()) std::ranges::for_each(compute->columns, rename, &Definition::id);
  change_each_expr(*copy, [&](ExprPtr& expr) { expr = substitute(expr, renamed); });
  return copy;
}

bool swells(SharedPlan& shared, Statistics& statistics) {
  constexpr double kLeastRows = 100'000;
  if (shared.use != SharedPlan::Use::kCached || !is_plain_join(*shared.plan) || reads_a_server(*shared.plan))
    return false;
  double table_rows = kLeastRows;
  for_each_node(*shared.plan, [&](const Node& node) {
    table_rows += node.as<Scan>() != nullptr ? node.as<Scan>()->table->estimated_rows() : 0;
  });
  order_joins(shared.plan, statistics, {}, {});
  return shared.plan->estimated_rows > 2 * table_rows;
}

}  // namespace

void for_each_root(Plan& plan, const std::function<void(NodePtr&)>& visit) {
  for (const auto& shared : shared_plans(*plan.root)) visit(shared->plan);
  visit(plan.root);
}

bool reads_a_server(const Node& tree) {
  bool found = false;
  for_each_node(tree, [&](const Node& node) {
    found |= node.as<Scan>() != nullptr && node.as<Scan>()->table->sendable() != nullptr;
  });
  return found;
}

void narrow_outer_rows(Plan& plan) {
  SharedPlans narrowed;
  narrow_reads(plan.root, narrowed);
  const auto shared = shared_plans(*plan.root);
  for (auto each = shared.rbegin(); each != shared.rend(); ++each) {
    if (narrowed.contains(each->get())) push_down_filters((*each)->plan, plan.columns);
    narrow_reads((*each)->plan, narrowed);
  }
}

void copy_swelling_plans(Plan& plan, Statistics& statistics) {
  constexpr size_t kMostCopies = 4;
  SharedReaders readers;
  for_each_root(plan, [&](NodePtr& root) { find_readers(root, nullptr, readers); });
  bool has_changed = false;
  for (const auto& shared : shared_plans(*plan.root)) {
    const std::vector<SharedReader>& own = readers[shared.get()];
    if (own.size() > kMostCopies || !swells(*shared, statistics)) continue;
    for (const SharedReader& reader : own) {
      Substitution renamed;
      NodePtr copy = copy_of(*shared->plan, renamed, plan.columns);
      std::vector<Definition> names;
      for (const ColumnId id : (*reader.place)->as<SharedRead>()->ids)
        names.push_back({id, renamed.at(shared->columns[names.size()])});
      *reader.place = computed(std::move(copy), std::move(names));
    }
    has_changed = true;
  }
  if (has_changed) for_each_root(plan, [&](NodePtr& root) { push_down_filters(root, plan.columns); });
}

// A plan's readers are all in the root or in later plans, so they have their own filters by its turn.
void push_into_shared_plans(Plan& plan) {
  const auto shared = shared_plans(*plan.root);
  SharedReaders readers;
  if (!shared.empty()) find_readers(plan.root, nullptr, readers);
  for (auto each = shared.rbegin(); each != shared.rend(); ++each) {
    SharedPlan& own = **each;
    Exprs wanted = own.use == SharedPlan::Use::kCached && !is_volatile(*own.plan)
                       ? wanted_by_some(own, readers[&own], plan.columns)
                       : Exprs();
    if (!wanted.empty()) push_down_filters(own.plan = filtered(std::move(own.plan), std::move(wanted)), plan.columns);
    find_readers(own.plan, nullptr, readers);
  }
}

void inline_shared_plans(Plan& plan) {
  const auto shared = shared_plans(*plan.root);
  if (shared.empty()) return;
  std::unordered_map<const SharedPlan*, size_t> readers;
  const auto count_reader = [&](const Node& node) {
    if (const auto* read = node.as<SharedRead>()) ++readers[read->shared.get()];
  };
  for (const auto& each : shared) for_each_node(*each->plan, count_reader);
  for_each_node(*plan.root, count_reader);
  SharedPlans inlined;
  for (const auto& each : shared) {
    if (each->use == SharedPlan::Use::kCached && readers[each.get()] == 1 && !is_volatile(*each->plan))
      inlined.insert(each.get());
  }
  std::vector<RelationId> relations;
  for (const auto& each : shared) {
    if (!inlined.contains(each.get())) inline_reads(each->plan, inlined, relations, plan.columns);
  }
  inline_reads(plan.root, inlined, relations, plan.columns);
}

}  // namespace tenon::planner
