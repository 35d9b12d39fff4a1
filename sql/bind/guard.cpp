// Keeps a subquery from failing for a row that never reaches it, as in CASE WHEN n <> 0 THEN (SELECT total / n) END.
//
// A subquery becomes a join, which runs for every row before the CASE does. So a column says whether the row gets to
// the subquery. The planner starts the subquery only if some row does, which covers all that is the same for every row.
// Each other part that could fail is tied to that column, by a CASE or a Filter, and no rewrite can undo that.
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
  SubqueryGuard(Binder& binder, Level& level, const plan::Node& subquery, bool is_promised)
      : binder_(binder), level_(level), outer_(plan::free_columns(subquery)), is_promised_(is_promised) {}

  // Returns whether the node's rows depend on the outer row.
  bool apply(plan::Node& node) {
    // It may read no outer column.
    if (node.as<plan::Values>() != nullptr) return false;
    const auto* join = node.as<plan::Join>();
    const bool holds_conditions = node.as<plan::Filter>() != nullptr || join != nullptr;
    bool varies = false;
    plan::for_each_expr(node, [&](const ExprPtr& expr) {
      varies |= plan::reads_any(expr, outer_);
      if (holds_conditions) note_comparison(*expr);
    });
    for (const NodePtr& child : node.children) {
      if (is_promised_ && varies && join != nullptr && join->lateral && child == node.children[1])
        outer_.merge(plan::free_columns(*child));
      varies |= apply(*child);
    }
    const ColumnIds defined = plan::defined_columns(node);
    if (std::ranges::any_of(defined, [&](ColumnId id) { return narrowed_.contains(id); }))
      narrowed_.insert(defined.begin(), defined.end());
    plan::change_each_expr(node, [&](ExprPtr& expr) {
      expr = protect(expr, {.varies = varies, .is_key = holds_conditions && is_equijoin(*expr)});
    });
    // A step of zero is an error of the Series itself.
    if (auto* series = node.as<plan::Series>(); series != nullptr && !series->step->is_constant())
      series->step = tied(series->step);
    if (auto* unnest = node.as<plan::Unnest>()) {
      for (plan::Series& series : unnest->series)
        series.step = series.step->is_constant() ? series.step : tied(series.step);
    }
    // A sum can overflow, so there must be no groups but those that a row asks for.
    if (is_promised_ && varies && (node.as<plan::Aggregate>() != nullptr || node.as<plan::Window>() != nullptr))
      node.children[0] = plan::filtered(std::move(node.children[0]), {reached(binder_, level_, level_.guards)});
    return varies;
  }

  [[nodiscard]] bool has_tied() const { return has_tied_; }

 private:
  struct Place {
    bool varies;  // the rows there depend on the outer row
    bool is_key;
  };

  static bool is_equijoin(const expression::Expr& expr) {
    return expr.is_call("=") && !expr.args[0]->is_constant() && !expr.args[1]->is_constant();
  }

  void note_comparison(const expression::Expr& condition) {
    if (!is_equijoin(condition)) return;
    for (const size_t side : {0, 1}) {
      const ExprPtr& own = condition.args[side];
      if (own->can_fail || plan::reads_any(own, outer_) || !plan::reads_any(condition.args[1 - side], outer_)) continue;
      expression::for_each_column(*own, [&](const expression::Expr& column) { narrowed_.insert(column.column); });
    }
  }

  [[nodiscard]] bool is_at_risk(const ExprPtr& part, Place place) const {
    if (plan::reads_any(part, outer_)) return is_promised_ || plan::may_refuse_values(part);
    if (!is_promised_) return false;
    // To tie a key that is computed for a whole table would cost the join that key, and would spare no row.
    if (place.is_key) return plan::reads_any(part, narrowed_);
    return place.varies || plan::may_refuse_values(part);
  }

  ExprPtr protect(const ExprPtr& expr, Place place) {
    return expression::rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
      if (!part->can_fail) return part;
      if (!part->function || !part->function->traits.can_fail) return nullptr;
      return is_at_risk(part, place) ? tied(part) : part;
    });
  }

  ExprPtr tied(const ExprPtr& part) {
    has_tied_ = true;
    return only_if_reached(binder_, level_, part);
  }

  Binder& binder_;
  Level& level_;
  plan::ColumnSet outer_;
  plan::ColumnSet narrowed_;  // of the tables whose rows an equality with the outer row picks
  bool is_promised_;
  bool has_tied_ = false;
};

}  // namespace

ExprPtr guarded(Binder& binder, Level& level, const ExprPtr& expr) {
  if (level.guards.empty() || !expr->can_fail) return expr;
  if (!plan::may_refuse_values(expr) && std::ranges::none_of(level.guards, &Guard::is_promised)) return expr;
  return only_if_reached(binder, level, expr);
}

void guard_subquery(Binder& binder, Level& level, plan::Join& join, plan::Node& subquery) {
  if (level.guards.empty()) return;
  const bool is_promised = std::ranges::any_of(level.guards, &Guard::is_promised);
  if (is_promised && reached(binder, level, level.guards)->is_true()) return;
  SubqueryGuard guard(binder, level, subquery, is_promised);
  guard.apply(subquery);
  if (!is_promised && !guard.has_tied()) return;
  if (ExprPtr column = reached(binder, level, level.guards); column->is_column()) join.guard = std::move(column);
  join.needs_gate = is_promised;
}

}  // namespace tenon::sql
