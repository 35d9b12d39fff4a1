// Undoes lateral joins, from the outermost in. The cheap rewrites are tried first, and a Domain does the rest.
#include <utility>

#include "core/deep_thread.h"
#include "planner/rewrite/domain.h"

namespace tenon::planner {
namespace {

using expression::make_comparison;
using expression::neutral_context;

constexpr size_t kLargestSimplifiedCondition = 1000;

bool own_exprs_read(const Node& node, const ColumnSet& outer) {
  bool read = false;
  for_each_expr(node, [&](const ExprPtr& expr) { read |= reads_any(expr, outer); });
  return read;
}

bool tree_reads(const Node& node, const ColumnSet& outer) {
  return own_exprs_read(node, outer) || std::any_of(node.children.begin(), node.children.end(),
                                                    [&](const NodePtr& child) { return tree_reads(*child, outer); });
}

Exprs* movable_conditions(Node& node) {
  if (auto* filter = node.as<Filter>()) return &filter->conditions;
  auto* join = node.as<Join>();
  return join != nullptr && join->type == JoinType::kInner ? &join->conditions : nullptr;
}

// Whether a condition on that child's rows means the same above the node.
bool lets_conditions_rise(const Node& node, size_t child) {
  if (const auto* join = node.as<Join>()) {
    return join->type == JoinType::kInner ||
           (join->type != JoinType::kFull && child == (join->type == JoinType::kRight ? 1 : 0));
  }
  // A value that can fail must not be computed for rows that the condition keeps from it.
  return node.as<Filter>() != nullptr ||
         ((node.as<Compute>() != nullptr || node.as<Sort>() != nullptr) && !may_refuse_rows(node));
}

// Finds the lists that hold the conditions on outer columns. False if the tree reads them in any other way.
bool find_liftable(Node& node, const ColumnSet& outer, std::vector<Exprs*>& lists) {
  if (own_exprs_read(node, outer)) {
    if (movable_conditions(node) == nullptr) return false;
    lists.push_back(movable_conditions(node));
  }
  for (size_t i = 0; i < node.children.size(); ++i) {
    Node& child = *node.children[i];
    if (lets_conditions_rise(node, i) ? !find_liftable(child, outer, lists) : tree_reads(child, outer)) return false;
  }
  return true;
}

Exprs conditions_on(const std::vector<Exprs*>& lists, const ColumnSet& outer) {
  Exprs found;
  for (const Exprs* list : lists) {
    std::copy_if(list->begin(), list->end(), std::back_inserter(found),
                 [&](const ExprPtr& e) { return reads_any(e, outer); });
  }
  return found;
}

void move_conditions(const std::vector<Exprs*>& lists, const ColumnSet& outer, Join& join) {
  const Exprs lifted = conditions_on(lists, outer);
  join.conditions.insert(join.conditions.begin(), lifted.begin(), lifted.end());
  for (Exprs* list : lists) std::erase_if(*list, [&](const ExprPtr& condition) { return reads_any(condition, outer); });
}

// A semi, anti or mark join asks only whether a row exists, so what cannot change that goes.
void simplify_existence(Node& node) {
  Join& join = *node.as<Join>();
  const ColumnSet guard = join.guard ? ColumnSet{join.guard->column} : ColumnSet();
  for (NodePtr& right = node.children[1];; right = std::move(right->children[0])) {
    const auto* limit = right->as<Limit>();
    const auto* aggregate = right->as<Aggregate>();
    const auto* compute = right->as<Compute>();
    const bool reads_rows = join.mark_condition || !join.conditions.empty();
    const bool only_groups =
        aggregate != nullptr && !aggregate->keys.empty() && aggregate->seeds.empty() && aggregate->calls.empty();
    if (only_groups || (compute != nullptr && !is_volatile(*right))) {
      Substitution definitions;
      for (const Definition& column : compute != nullptr ? compute->columns : aggregate->keys)
        definitions[column.id] = column.expr;
      // Putting definitions into a condition can double it at every level, and a guard in it would cost the join its
      // key.
      bool fits = true;
      for_each_expr(node, [&](const ExprPtr& expr) {
        const ExprPtr below = substitute(expr, definitions);
        fits &= below->node_count <= std::max(kLargestSimplifiedCondition, expr->node_count) &&
                reads_any(below, guard) == reads_any(expr, guard);
      });
      if (!fits) return;
      change_each_expr(node, [&](ExprPtr& expr) { expr = substitute(expr, definitions); });
    } else if (right->as<Sort>() == nullptr &&
               (limit == nullptr || reads_rows || limit->offset > 0 || limit->count == 0U)) {
      return;
    }
  }
}

NodePtr& below_computes(NodePtr& node) {
  return node->as<Compute>() != nullptr ? below_computes(node->children[0]) : node;
}

bool has_exactly_one_row(NodePtr& node) {
  const Node& base = *below_computes(node);
  const auto* values = base.as<Values>();
  return (values != nullptr && values->rows.size() == 1) ||
         (base.as<Aggregate>() != nullptr && base.as<Aggregate>()->keys.empty());
}

// The right child of `node` then starts only if a left row passes the guard of `lateral`.
void add_gate(Node& node, const Join& lateral, ColumnTable& columns) {
  if (!lateral.needs_gate) return;
  ColumnIds held;
  NodePtr passed = Domain(node.children[0], {lateral.guard->column}, lateral.guard, columns).read_values(held);
  node.children[1] =
      make_node(Join{.type = JoinType::kSemi, .is_gate = true}, std::move(node.children[1]), std::move(passed));
}

// LATERAL (… WHERE key = outer.key AND t <= outer.t ORDER BY t DESC LIMIT n): each right row holds from its own time
// until that of the nth row after it, so it is a range join.
bool make_as_of_join(Node& node, const ColumnSet& outer, ColumnTable& columns) {
  NodePtr& top = below_computes(node.children[1]);
  for (const Node* above = node.children[1].get(); above != top.get(); above = above->children[0].get()) {
    if (own_exprs_read(*above, outer)) return false;
  }
  const auto* limit = top->as<Limit>();
  const Sort* sort = limit != nullptr ? top->children[0]->as<Sort>() : nullptr;
  constexpr uint64_t kMostRows = 1'000'000;
  if (sort == nullptr || limit->count.value_or(0) == 0 || std::max(*limit->count, limit->offset) > kMostRows ||
      !limit->ties.empty())
    return false;
  NodePtr& rows = top->children[0]->children[0];
  std::vector<Exprs*> lists;
  if (own_exprs_read(*top->children[0], outer) || !find_liftable(*rows, outer, lists)) return false;

  const ColumnSet inner = to_set(available_columns(*rows));
  const SortKey time = sort->keys[0];
  Window window;
  ExprPtr bound;  // as `time op outer value`
  std::string_view op;
  for (const ExprPtr& condition : conditions_on(lists, outer)) {
    if (const std::optional<JoinKey> key = as_key(condition, outer, inner)) {
      window.partition.push_back(key->right);
      continue;
    }
    if (bound || !condition->function || !expression::is_comparison(condition->function->name) ||
        condition->is_volatile)
      return false;
    const size_t own = reads_any(condition->args[0], outer) ? 1 : 0;
    op = own == 0 ? std::string_view(condition->function->name) : expression::mirrored(condition->function->name);
    const ExprPtr& compared = condition->args[own];
    const bool widened = compared->is_call("cast") &&
                         cast_context(time.expr->type.id, compared->type.id) == CastContext::kImplicit &&
                         !compared->type.is_string() && expression::same(*compared->args[0], *time.expr);
    if (!(widened || expression::same(*compared, *time.expr)) || !reads_only(condition->args[1 - own], outer))
      return false;
    bound = condition->args[1 - own];
  }
  if (!bound || op == "<>" || op[0] != (time.direction.descending ? '<' : '>')) return false;

  // The order is turned round, so that of rows with one time the wanted one comes last and has the range.
  for (const SortKey& key : sort->keys)
    window.order.push_back({key.expr, {!key.direction.descending, !key.direction.nulls_first}});
  const Type type = time.expr->type;
  const auto time_after = [&](uint64_t count) {
    const Exprs args{time.expr, expression::make_constant(Value::integer(static_cast<int32_t>(count))),
                     expression::make_constant(Value::null(type))};
    return columns.ref(
        window.calls.emplace_back(WindowCall{columns.add(type, "next"), WindowFunction::kLead, {"lead", args, type}})
            .id);
  };
  const ExprPtr next = time_after(*limit->count + limit->offset);
  const ExprPtr passed = make_comparison(op, next, bound, neutral_context());
  if (passed->args[0]->type.id == TypeId::kTimestampTz && type.id != TypeId::kTimestampTz) return false;
  Join& join = *node.as<Join>();
  move_conditions(lists, outer, join);
  join.conditions.push_back(expression::make_or({expression::make_is_null(next), expression::make_not(passed)}));
  if (limit->offset > 0)
    join.conditions.push_back(make_comparison(op, time_after(limit->offset), bound, neutral_context()));
  top = make_node(std::move(window), filtered(std::move(rows), {expression::make_is_null(time.expr, true)}));
  return true;
}

// (SELECT max(t) … WHERE t < outer.t) is the first row by t DESC. False, with no change, if it is no such Aggregate.
bool join_to_extreme(NodePtr& left, NodePtr& right, const ColumnSet& outer, ColumnTable& columns) {
  using expression::FunctionId;
  const auto* aggregate = right->as<Aggregate>();
  const AggregateCall* call = aggregate != nullptr && aggregate->calls.size() == 1 ? aggregate->calls.data() : nullptr;
  if (call == nullptr || call->filter ||
      (call->function.id != FunctionId::kMin && call->function.id != FunctionId::kMax))
    return false;
  const ExprPtr& value = call->function.args[0];
  if (value->can_fail || value->is_volatile) return false;
  const bool descending = call->function.id == FunctionId::kMax;
  NodePtr first =
      make_node(Limit{1}, make_node(Sort{{{value, {descending, descending}}}}, std::move(right->children[0])));
  NodePtr& rows = first->children[0]->children[0];
  NodePtr join = make_node(Join{JoinType::kSingle}, std::move(left), computed(std::move(first), {{call->id, value}}));
  if (make_as_of_join(*join, outer, columns)) {
    right = std::move(join);
    return true;
  }
  right->children[0] = std::move(rows);
  left = std::move(join->children[0]);
  return false;
}

// With one right row for each left one, the right side's Computes can run after the join. So the join need not give
// a row for an aggregate of no rows, and a subquery with no FROM needs no join at all.
bool lift_single_row(NodePtr& node, const ColumnSet& outer, ColumnTable& columns) {
  const Join join = *node->as<Join>();
  const bool keeps_all = (join.type == JoinType::kSingle || join.type == JoinType::kLeft) && join.conditions.empty();
  if (!(keeps_all || join.type == JoinType::kInner) || !has_exactly_one_row(node->children[1])) return false;
  const Node& row = *below_computes(node->children[1]);
  const bool has_no_from = row.as<Values>() != nullptr && row.as<Values>()->ids.empty();
  const bool is_correlated = tree_reads(row, outer);
  // A closed gate gives no row, and the Computes could fail on the NULLs in its place.
  if (join.needs_gate && !has_no_from && !is_correlated) return false;
  NodePtr left = std::move(node->children[0]);
  NodePtr top = std::move(node->children[1]);
  NodePtr& base = below_computes(top);
  if (has_no_from) {
    base = std::move(left);
  } else if (!is_correlated) {
    base = make_node(Join{}, std::move(left), std::move(base));
  } else if (join.guard || !join_to_extreme(left, base, outer, columns)) {
    Domain domain(left, outer, join.guard, columns);
    Exprs matches = domain.matches_left(domain.push_into(base, true));
    std::vector<Definition> filled = fill_missing_groups(base->as<Aggregate>()->calls, columns);
    base = make_node(Join{JoinType::kSingle, std::move(matches)}, std::move(left), std::move(base));
    add_gate(*base, join, columns);
    base = computed(std::move(base), std::move(filled));
  }
  node = filtered(std::move(top), join.conditions);
  return true;
}

// A lateral function that gives rows runs on the left rows themselves.
bool lift_series(NodePtr& node) {
  Node& series = *below_computes(node->children[1]);
  if (node->as<Join>()->type != JoinType::kInner || !repeats_rows(series)) return false;
  NodePtr& base = below_computes(series.children[0]);
  const Values* values = base->as<Values>();
  if (values == nullptr || values->rows.size() != 1 || !values->ids.empty()) return false;
  base = std::move(node->children[0]);
  node = filtered(std::move(node->children[1]), node->as<Join>()->conditions);
  return true;
}

// Rewrites the right child, and the join's conditions, so that the child reads none of `outer`.
void unnest(Node& node, const ColumnSet& outer, ColumnTable& columns) {
  Join& join = *node.as<Join>();
  if (make_as_of_join(node, outer, columns)) return;
  const bool reads_guard = join.guard && outer.contains(join.guard->column);
  Domain domain(node.children[0], outer, join.guard, columns);
  if (reads_guard && outer.size() == 1) {
    // The right side gives its rows if any left row reaches it, and they are the same for all that do.
    static_cast<void>(domain.push_into(node.children[1]));
    return;
  }
  // A condition that reads the guard may be the key of a join in the subquery, which lifting it would take away.
  if (std::vector<Exprs*> lists; !(reads_guard && join.needs_gate) && find_liftable(*node.children[1], outer, lists))
    return move_conditions(lists, outer, join);
  const Exprs matches = domain.matches_left(domain.push_into(node.children[1]));
  join.conditions.insert(join.conditions.begin(), matches.begin(), matches.end());
}

void undo_lateral(NodePtr& node, ColumnTable& columns) {
  Join& join = *node->as<Join>();
  join.lateral = false;
  if (!passes_columns(*node, 1)) simplify_existence(*node);
  const ColumnSet outer = free_columns(*node->children[1]);
  if (!outer.empty()) {
    if (lift_single_row(node, outer, columns) || lift_series(node)) return;
    unnest(*node, outer, columns);
  } else if (join.type == JoinType::kSingle && !join.needs_gate && has_exactly_one_row(node->children[1])) {
    join.type = JoinType::kInner;
  }
  add_gate(*node, join, columns);
  join.guard = nullptr;
  join.needs_gate = false;
}

bool is_lateral(const Node& node) { return node.as<Join>() != nullptr && node.as<Join>()->lateral; }

// A condition on the left rows goes before a LATERAL item, which is then not asked about rows that it might fail on.
void filter_left_first(NodePtr& node) {
  Exprs& conditions = node->as<Filter>()->conditions;
  Node& join = *node->children[0];
  if (!is_lateral(join) || (join.as<Join>()->type != JoinType::kInner && join.as<Join>()->type != JoinType::kLeft))
    return;
  const ColumnSet right = to_set(available_columns(*join.children[1]));
  const auto early = std::ranges::stable_partition(
      conditions, [&](const ExprPtr& condition) { return condition->is_volatile || reads_any(condition, right); });
  join.children[0] = filtered(std::move(join.children[0]), Exprs(early.begin(), early.end()));
  conditions.erase(early.begin(), early.end());
}

// Whether it gives each left row once, with more columns.
bool adds_subquery_result(const Node& node) {
  return is_lateral(node) && (node.as<Join>()->type == JoinType::kSingle || node.as<Join>()->type == JoinType::kMark);
}

// Each join of a chain of subqueries copies the results of all before it. So a long chain is cut into blocks, each of
// which is one subquery with many results. False if the chain is short.
bool nest_long_chain(NodePtr& top) {
  constexpr size_t kBlockJoins = 16;
  std::vector<NodePtr*> cuts;
  size_t joins = 0;
  NodePtr* link = &top;
  for (; adds_subquery_result(**link) || (*link)->as<Compute>() != nullptr; link = (*link)->children.data()) {
    if (has_volatile_expr(**link)) break;
    if (adds_subquery_result(**link) && joins++ % kBlockJoins == 0) cuts.push_back(link);
  }
  if (joins <= 2 * kBlockJoins) return false;
  // The last block stays where it is.
  NodePtr below = std::exchange(*cuts.back(), single_row());
  for (size_t i = cuts.size() - 1; i-- > 0;) {
    below = make_node(Join{.type = JoinType::kSingle, .lateral = true}, std::move(below),
                      std::exchange(*cuts[i], single_row()));
  }
  top = std::move(below);
  return true;
}

}  // namespace

void decorrelate(NodePtr& node, ColumnTable& columns) {
  check_stack_depth();
  if (node->as<Filter>() != nullptr) filter_left_first(node);
  while (is_lateral(*node)) {
    if (!adds_subquery_result(*node) || !nest_long_chain(node)) undo_lateral(node, columns);
  }
  for (NodePtr& child : node->children) decorrelate(child, columns);
}

}  // namespace tenon::planner
