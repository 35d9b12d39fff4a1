#include "plan/tree.h"

#include <algorithm>

#include "core/deep_thread.h"
#include "vector/cast.h"

namespace tenon::plan {
namespace {

struct ExprWalker {
  const std::function<void(ExprPtr&)>& visit;

  template <typename... Parts>
  void each(Parts&... parts) const {
    ((*this)(parts), ...);
  }
  template <typename T>
  void operator()(std::vector<T>& list) const {
    for (T& item : list) (*this)(item);
  }
  void operator()(ExprPtr& expr) const {
    if (expr) visit(expr);
  }
  void operator()(Definition& definition) const { each(definition.expr); }
  void operator()(SortKey& key) const { each(key.expr); }
  void operator()(JoinKey& key) const { each(key.left, key.right); }
  void operator()(RangeBound& bound) const { each(bound.master, bound.detail); }
  void operator()(AggregateCall& call) const { each(call.function.args, call.filter, call.order); }
  void operator()(WindowCall& call) const {
    each(call.function.args, call.filter, call.frame.start.offset, call.frame.end.offset, call.frame.range_key);
  }

  void operator()(Scan& scan) const { each(scan.conditions); }
  void operator()(Values& values) const { each(values.rows); }
  void operator()(Series& series) const { each(series.start, series.stop, series.step, series.next); }
  void operator()(Unnest& unnest) const { each(unnest.arrays, unnest.series); }
  void operator()(Filter& filter) const { each(filter.conditions); }
  void operator()(Compute& compute) const { each(compute.columns); }
  void operator()(Join& join) const {
    each(join.conditions, join.mark_condition, join.guard, join.keys, join.bounds);
    if (join.range_group) each(*join.range_group);
    if (join.likeness) each(join.likeness->left, join.likeness->right);
  }
  void operator()(Aggregate& aggregate) const { each(aggregate.keys, aggregate.calls); }
  void operator()(Expand& expand) const { each(expand.variants); }
  void operator()(Sort& sort) const { each(sort.keys); }
  void operator()(Limit& limit) const { each(limit.ties); }
  void operator()(Window& window) const { each(window.partition, window.order, window.calls); }
  void operator()(Union& /*op*/) const {}
  void operator()(SharedRead& /*op*/) const {}
  void operator()(Recursion& /*op*/) const {}
  void operator()(WorkTable& /*op*/) const {}
};

template <typename Visit>
void for_each_defined(const Node& node, Visit visit) {
  const auto visit_each = [&](const auto& items) {
    for (const auto& item : items) visit(item.id);
  };
  std::visit(
      [&](const auto& op) {
        if constexpr (requires { op.ids; }) std::ranges::for_each(op.ids, visit);
        if constexpr (requires { op.id; }) visit(op.id);
        if constexpr (requires { op.columns; }) visit_each(op.columns);
        if constexpr (requires { op.keys[0].id; }) visit_each(op.keys);
        if constexpr (requires { op.calls; }) visit_each(op.calls);
        if constexpr (requires { op.arrays; }) {
          visit_each(op.arrays);
          visit_each(op.series);
          if (op.ordinality) visit(*op.ordinality);
        }
      },
      node.op);
  if (const Join* join = node.as<Join>(); join != nullptr && join->type == JoinType::kMark) visit(join->mark);
}

void add_available(const Node& node, ColumnIds& ids) {
  for (size_t i = 0; i < node.children.size(); ++i) {
    if (passes_columns(node, i)) add_available(*node.children[i], ids);
  }
  for_each_defined(node, [&](ColumnId id) { ids.push_back(id); });
}

void erase_available(const Node& node, ColumnSet& ids) {
  for_each_defined(node, [&](ColumnId id) { ids.erase(id); });
  // Chains of joins grow to the left.
  for (size_t i = node.children.size(); i-- > 0 && !ids.empty();) {
    if (passes_columns(node, i)) erase_available(*node.children[i], ids);
  }
}

bool any_column(const expression::Expr& expr, const ColumnSet& columns, bool inside) {
  if (expr.is_column()) return columns.contains(expr.column) == inside;
  return std::any_of(expr.args.begin(), expr.args.end(),
                     [&](const ExprPtr& arg) { return any_column(*arg, columns, inside); });
}

}  // namespace

NodePtr filtered(NodePtr input, Exprs conditions) {
  return conditions.empty() ? std::move(input) : make_node(Filter{std::move(conditions)}, std::move(input));
}

NodePtr computed(NodePtr input, std::vector<Definition> columns) {
  return columns.empty() ? std::move(input) : make_node(Compute{std::move(columns)}, std::move(input));
}

NodePtr single_row() { return make_node(Values{.rows = {{}}}); }

void change_each_expr(Node& node, const std::function<void(ExprPtr&)>& visit) {
  std::visit(ExprWalker{visit}, node.op);
}

void for_each_expr(const Node& node, const std::function<void(const ExprPtr&)>& visit) {
  change_each_expr(const_cast<Node&>(node), [&](ExprPtr& expr) { visit(expr); });
}

void for_each_node(const Node& node, const std::function<void(const Node&)>& visit) {
  visit(node);
  for (const NodePtr& child : node.children) for_each_node(*child, visit);
}

void change_all_exprs(Node& node, const std::function<void(ExprPtr&)>& change) {
  change_each_expr(node, change);
  for (const NodePtr& child : node.children) change_all_exprs(*child, change);
}

std::vector<std::shared_ptr<SharedPlan>> shared_plans(const Node& root) {
  std::vector<std::shared_ptr<SharedPlan>> plans;
  std::unordered_set<const SharedPlan*> seen;
  const std::function<void(const Node&)> visit = [&](const Node& node) {
    const auto* read = node.as<SharedRead>();
    if (read == nullptr || !seen.insert(read->shared.get()).second) return;
    check_stack_depth();
    for_each_node(*read->shared->plan, visit);
    plans.push_back(read->shared);
  };
  for_each_node(root, visit);
  return plans;
}

ColumnIds defined_columns(const Node& node) {
  ColumnIds ids;
  for_each_defined(node, [&](ColumnId id) { ids.push_back(id); });
  return ids;
}

bool passes_columns(const Node& node, size_t child) {
  if (const Join* join = node.as<Join>()) {
    return child == 0 ||
           (join->type != JoinType::kSemi && join->type != JoinType::kAnti && join->type != JoinType::kMark);
  }
  return node.as<Aggregate>() == nullptr && node.as<Union>() == nullptr && node.as<Recursion>() == nullptr;
}

ColumnIds available_columns(const Node& node) {
  ColumnIds ids;
  add_available(node, ids);
  return ids;
}

ColumnSet unavailable_columns(const Node& node, ColumnSet wanted) {
  erase_available(node, wanted);
  return wanted;
}

ColumnSet free_columns(const Node& node) {
  ColumnSet read;
  for_each_node(node, [&](const Node& part) {
    for_each_expr(part, [&](const ExprPtr& expr) {
      expression::for_each_column(*expr, [&](const expression::Expr& column) { read.insert(column.column); });
    });
  });
  for_each_node(node, [&](const Node& part) { for_each_defined(part, [&](ColumnId id) { read.erase(id); }); });
  return read;
}

std::vector<size_t> scanned_columns(const Scan& scan, const ColumnIds& output) {
  std::unordered_map<ColumnId, size_t> unread;
  for (size_t i = 0; i < scan.ids.size(); ++i) unread.emplace(scan.ids[i], i);
  std::vector<size_t> columns;
  const auto add = [&](ColumnId id) {
    if (const auto found = unread.extract(id)) columns.push_back(found.mapped());
  };
  for (const connectors::OrderedColumn& key : scan.ordering) add(scan.ids[key.column]);
  for (const ExprPtr& condition : scan.conditions)
    expression::for_each_column(*condition, [&](const expression::Expr& column) { add(column.column); });

  for (const ColumnId id : output) add(id);
  return columns;
}

bool repeats_rows(const Node& node) { return node.as<Series>() != nullptr || node.as<Unnest>() != nullptr; }

bool is_volatile(const Node& node) {
  bool found = false;
  for_each_node(node, [&](const Node& part) { found |= has_volatile_expr(part); });
  return found;
}

bool same_exprs(const Exprs& a, const Exprs& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const ExprPtr& x, const ExprPtr& y) { return x && y ? expression::same(*x, *y) : x == y; });
}

bool same_keys(const std::vector<SortKey>& a, const std::vector<SortKey>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const SortKey& x, const SortKey& y) {
    return x.direction == y.direction && expression::same(*x.expr, *y.expr);
  });
}

bool refuses_values(const expression::Expr& expr) {
  if (!expr.function || !expr.function->traits.can_fail) return false;
  if (expr.is_call("/") || expr.is_call("%")) {
    const expression::Expr& divisor = *expr.args.back();
    return !divisor.is_constant() || !divisor.type.is_any_number() ||
           to_text(divisor.value).find_first_not_of("-0.") == std::string::npos;
  }
  if (expr.is_call("cast")) return cast_context(expr.args[0]->type, expr.type) != CastContext::kImplicit;
  return !expr.is_call("+") && !expr.is_call("-") && !expr.is_call("*") && !expr.is_call("abs");
}

bool may_refuse_values(const ExprPtr& expr) {
  return expr->can_fail && (refuses_values(*expr) || std::ranges::any_of(expr->args, may_refuse_values));
}

bool may_refuse_rows(const Node& node) {
  bool may_refuse = false;
  for_each_expr(node, [&](const ExprPtr& expr) { may_refuse |= may_refuse_values(expr); });
  return may_refuse;
}

bool has_volatile_expr(const Node& node) {
  bool found = false;
  for_each_expr(node, [&](const ExprPtr& expr) { found |= expr->is_volatile; });
  return found;
}

Value value_of_no_rows(const AggregateCall& call) {
  const std::unique_ptr<expression::Accumulator> empty = call.function.accumulator();
  empty->resize(1);
  return empty->finish(0, 1).value(0);
}

ExprPtr substitute(const ExprPtr& expr, const Substitution& substitution) {
  return expression::rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
    const auto found = part->is_column() ? substitution.find(part->column) : substitution.end();
    return found == substitution.end() ? nullptr : found->second;
  });
}

bool reads_any(const ExprPtr& expr, const ColumnSet& columns) { return any_column(*expr, columns, true); }

bool reads_only(const ExprPtr& expr, const ColumnSet& columns) { return !any_column(*expr, columns, false); }

ColumnSet to_set(const ColumnIds& ids) { return {ids.begin(), ids.end()}; }

}  // namespace tenon::plan
