// Keeps a subquery from failing for a row that never reaches it, as in CASE WHEN n <> 0 THEN (SELECT total / n) END.
//
// A subquery becomes a join, which runs for every row before the CASE does. So a column says whether the row gets to
// the subquery, and each part of it that could fail is put into a CASE on that column. No rewrite can undo that.
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

using expression::make_constant;

// Null for a guard that cannot be tested a second time, or has no type yet. More rows then count as reaching.
ExprPtr test_of(const Guard& guard) {
  if (guard.operand->is_volatile || guard.operand->kind == expression::Kind::kParameter) return nullptr;
  switch (guard.test) {
    case Guard::Test::kTrue: return expression::make_is_true(guard.operand);
    case Guard::Test::kNotTrue: return expression::make_not(expression::make_is_true(guard.operand));
    case Guard::Test::kNotFalse: return expression::make_coalesce({guard.operand, make_constant(Value::boolean(true))});
    case Guard::Test::kNull: break;
  }
  return expression::make_is_null(guard.operand);
}

// Whether a row passes all of `guards`: a column that is never NULL, or the constant TRUE.
ExprPtr reached(Binder& binder, Level& level, std::span<Guard> guards) {
  if (guards.back().reached) return guards.back().reached;
  // The later branches of a CASE build on all of its guards but the last.
  if (guards.size() > 2 && guards.back().test == Guard::Test::kTrue && guards.rbegin()[1].test == Guard::Test::kNotTrue)
    reached(binder, level, guards.first(guards.size() - 1));
  size_t first = guards.size();
  while (first > 0 && !guards[first - 1].reached) --first;
  Exprs tests;
  if (first > 0) tests.push_back(guards[first - 1].reached);
  for (const Guard& guard : guards.subspan(first)) {
    if (ExprPtr test = test_of(guard)) tests.push_back(std::move(test));
  }
  const ExprPtr all = expression::make_and(tests);
  if (all->is_true()) return guards.back().reached = all;
  expression::for_each_column(*all,
                              [&](const expression::Expr& column) { level.read_by_guards.insert(column.column); });
  const ColumnId id = binder.add_column(TypeId::kBoolean, "reached");
  level.prerequisites.push_back({{id}, plan::make_node(plan::Compute{{{id, all}}})});
  return guards.back().reached = binder.ref(id);
}

ExprPtr only_if_reached(Binder& binder, Level& level, const ExprPtr& expr) {
  return expression::make_case({reached(binder, level, level.guards), expr, make_constant(Value::null(expr->type))});
}

class SubqueryGuard {
 public:
  SubqueryGuard(Binder& binder, Level& level, const plan::Node& subquery)
      : binder_(binder),
        level_(level),
        outer_(plan::free_columns(subquery)),
        is_promised_(std::ranges::any_of(level.guards, &Guard::is_promised)) {}

  void apply(plan::Node& node) {
    // These may read no outer column.
    if (node.as<plan::Values>() != nullptr || node.as<plan::Recursion>() != nullptr) return;
    const bool holds_conditions = node.as<plan::Filter>() != nullptr || node.as<plan::Join>() != nullptr;
    plan::change_each_expr(node, [&](ExprPtr& expr) { expr = protect(expr, holds_conditions && is_equijoin(*expr)); });
    // A step of zero is an error of the Series itself.
    if (auto* series = node.as<plan::Series>(); series != nullptr && !series->step->is_constant())
      series->step = tied(series->step);
    for (const NodePtr& child : node.children) apply(*child);
  }

  [[nodiscard]] std::optional<ColumnId> column() const { return column_; }

 private:
  static bool is_equijoin(const expression::Expr& expr) {
    return expr.is_call("=") && !expr.args[0]->is_constant() && !expr.args[1]->is_constant();
  }

  // To tie a part of the subquery's own to the outer row has a price, which a mere overflow does not justify. It would
  // also cost a join its key.
  [[nodiscard]] bool is_at_risk(const ExprPtr& part, bool is_key) const {
    if (plan::reads_any(part, outer_)) return is_promised_ || plan::may_refuse_values(part);
    return is_promised_ && !is_key && plan::may_refuse_values(part);
  }

  ExprPtr protect(const ExprPtr& expr, bool is_key) {
    return expression::rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
      if (!part->can_fail) return part;
      if (!part->function || !part->function->traits.can_fail) return nullptr;
      return is_at_risk(part, is_key) ? tied(part) : part;
    });
  }

  ExprPtr tied(const ExprPtr& part) {
    ExprPtr safe = only_if_reached(binder_, level_, part);
    if (safe != part) column_ = safe->args[0]->column;
    return safe;
  }

  Binder& binder_;
  Level& level_;
  plan::ColumnSet outer_;
  bool is_promised_;
  std::optional<ColumnId> column_;
};

}  // namespace

ExprPtr guarded(Binder& binder, Level& level, const ExprPtr& expr) {
  if (level.guards.empty() || !level.takes_guards || !expr->can_fail) return expr;
  if (!plan::may_refuse_values(expr) && std::ranges::none_of(level.guards, &Guard::is_promised)) return expr;
  return only_if_reached(binder, level, expr);
}

std::optional<ColumnId> guard_subquery(Binder& binder, Level& level, plan::Node& subquery) {
  if (level.guards.empty() || !level.takes_guards) return std::nullopt;
  SubqueryGuard guard(binder, level, subquery);
  guard.apply(subquery);
  return guard.column();
}

}  // namespace tenon::sql
