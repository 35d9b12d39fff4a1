// Operators, and the predicates that the grammar treats as operators.
#include "expression/arrays/syntax.h"
#include "expression/rows/rows.h"
#include "sql/bind/binder.h"

#define KIND(name) PG_QUERY__A__EXPR__KIND__AEXPR_##name

namespace tenon::sql {
namespace {

using expression::make_and;
using expression::make_not;
using expression::make_or;

// Two operands that are written as lists compare field by field, where NULL is unknown. Any other row is one value, in
// which NULLs are equal.
struct Operand {
  Exprs parts;
  const Ast* node;

  [[nodiscard]] bool is_row() const { return node->node_case == PG_NODE(ROW_EXPR); }
  [[nodiscard]] bool is_list() const { return is_row() || node->node_case == PG_NODE(SUB_LINK); }
  [[nodiscard]] ExprPtr value(Binder& binder) const {
    if (is_row()) return expression::make_row(parts, {}, binder.context);
    if (parts.size() != 1) throw Error(SqlState::kSyntaxError, "subquery must return only one column");
    return parts[0];
  }
};

Operand bind_operand(Binder& binder, Level& level, const Ast& node) { return {bind_row(binder, level, node), &node}; }

ExprPtr apply_operator(Binder& binder, const std::string& op, const Operand& left, const Operand& right) {
  if (left.is_list() && right.is_list() && op != "nullif") return compare_rows(binder, op, left.parts, right.parts);
  return compare_rows(binder, op, {left.value(binder)}, {right.value(binder)});
}

ExprPtr is_listed(Binder& binder, const ExprPtr& value, Exprs list) {
  list.push_back(value);
  return binder.file_columns.fitted(with_comparable_bits(binder, std::move(list)), [&](const Exprs& typed) {
    return expression::make_in(typed.back(), Exprs(typed.begin(), typed.end() - 1), binder.context);
  });
}

ExprPtr bind_in(Binder& binder, Level& level, const Ast& node, NodeList items) {
  Operand left = bind_operand(binder, level, node);
  for (ExprPtr& field : left.parts) field = evaluated_once(binder, level, field);
  if (!left.is_row() && left.parts.size() == 1)
    return is_listed(binder, left.parts[0], bind_expressions(binder, level, items));
  Exprs tests;
  for (const Ast* item : items) tests.push_back(apply_operator(binder, "=", left, bind_operand(binder, level, *item)));
  return make_or(tests);
}

ExprPtr bind_quantified(Binder& binder, Level& level, const PgQuery__AExpr& expr, const std::string& op) {
  const bool any = expr.kind == KIND(OP_ANY);
  const ExprPtr value = bind_expression(binder, level, *expr.lexpr);
  if (expr.rexpr->node_case != PG_NODE(A_ARRAY_EXPR))
    return expression::make_quantified(value, op, any, bind_expression(binder, level, *expr.rexpr), binder.context);
  Exprs tests = bind_expressions(binder, level, PG_LIST(*expr.rexpr->a_array_expr, elements));
  if (std::ranges::any_of(tests, [](const ExprPtr& item) { return item->type.is_array(); })) {
    const ExprPtr array =
        expression::make_array_of(expression::to_common_type(tests, "ARRAY", binder.context), binder.context);
    return expression::make_quantified(value, op, any, array, binder.context);
  }
  const ExprPtr left = evaluated_once(binder, level, value);
  if (op == (any ? "=" : "<>")) {
    const ExprPtr listed = is_listed(binder, left, tests);
    return any ? listed : make_not(listed);
  }
  for (ExprPtr& test : tests) test = as_condition(binder, binder.call(op, {left, test}), any ? "ANY" : "ALL");
  return any ? make_or(tests) : make_and(tests);
}

ExprPtr bind_between(Binder& binder, Level& level, const PgQuery__AExpr& expr) {
  const Operand value = bind_operand(binder, level, *expr.lexpr);
  const Operand first = bind_operand(binder, level, *expr.rexpr->list->items[0]);
  const Operand second = bind_operand(binder, level, *expr.rexpr->list->items[1]);
  const auto within = [&](const Operand& low, const Operand& high) {
    return make_and({apply_operator(binder, ">=", value, low), apply_operator(binder, "<=", value, high)});
  };
  const bool symmetric = expr.kind == KIND(BETWEEN_SYM) || expr.kind == KIND(NOT_BETWEEN_SYM);
  const ExprPtr test = symmetric ? make_or({within(first, second), within(second, first)}) : within(first, second);
  return expr.kind == KIND(BETWEEN) || expr.kind == KIND(BETWEEN_SYM) ? test : make_not(test);
}

}  // namespace

Exprs bind_row(Binder& binder, Level& level, const Ast& node) {
  if (node.node_case == PG_NODE(ROW_EXPR)) return bind_list(binder, level, PG_LIST(*node.row_expr, args));
  if (node.node_case != PG_NODE(SUB_LINK)) return {bind_expression(binder, level, node)};
  return located(node.sub_link->location, [&] { return bind_subquery(binder, level, *node.sub_link); });
}

ExprPtr compare_rows(Binder& binder, const std::string& op, const Exprs& left, const Exprs& right) {
  if (left.size() != right.size() || left.empty()) {
    throw Error(SqlState::kSyntaxError, "cannot compare a row of {} values with one of {}", left.size(), right.size());
  }
  const bool distinctness = op == expression::kNotDistinct;
  if (left.size() == 1 && !distinctness) return binder.call(op, {left[0], right[0]});
  refuse(!distinctness && !expression::is_comparison(op), fmt::format("operator {} on rows", op));
  const auto compare = [&](std::string_view name, size_t i) {
    return binder.file_columns.fitted(
        binder.file_columns.for_order(name, with_comparable_bits(binder, {left[i], right[i]})),
        [&](const Exprs& typed) { return expression::make_comparison(name, typed[0], typed[1], binder.context); });
  };
  if (op == "=" || op == "<>" || distinctness) {
    Exprs tests;
    for (size_t i = 0; i < left.size(); ++i) tests.push_back(compare(op, i));
    return op == "<>" ? make_or(tests) : make_and(tests);
  }
  ExprPtr test = compare(op, left.size() - 1);
  for (size_t i = left.size() - 1; i-- > 0;)
    test = make_or({compare(op.substr(0, 1), i), make_and({compare("=", i), test})});
  return test;
}

ExprPtr bind_operator(Binder& binder, Level& level, const PgQuery__AExpr& expr) {
  const std::string op = binder.names(PG_LIST(expr, name)).back();
  switch (expr.kind) {
    case KIND(IN): {
      const ExprPtr listed = bind_in(binder, level, *expr.lexpr, PG_LIST(*expr.rexpr->list, items));
      return op == "=" ? listed : make_not(listed);
    }
    case KIND(OP_ANY):
    case KIND(OP_ALL): return bind_quantified(binder, level, expr, op);
    case KIND(BETWEEN):
    case KIND(NOT_BETWEEN):
    case KIND(BETWEEN_SYM):
    case KIND(NOT_BETWEEN_SYM): return bind_between(binder, level, expr);
    default: break;
  }
  if (expr.lexpr == nullptr) return binder.call(op, {bind_expression(binder, level, *expr.rexpr)});
  const Operand left = bind_operand(binder, level, *expr.lexpr);
  const Operand right = bind_operand(binder, level, *expr.rexpr);
  if (expr.kind == KIND(DISTINCT) || expr.kind == KIND(NOT_DISTINCT)) {
    const ExprPtr same = apply_operator(binder, std::string(expression::kNotDistinct), left, right);
    return expr.kind == KIND(DISTINCT) ? make_not(same) : same;
  }
  return apply_operator(binder, expr.kind == KIND(NULLIF) ? "nullif" : op, left, right);
}

}  // namespace tenon::sql
