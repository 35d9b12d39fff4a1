#include "sql/bind/policies.h"

#include "sql/bind/write/check_option.h"
#include "sql/text/expression_text.h"

namespace tenon::sql {
namespace {

ExprPtr bind_hidden_policy(Binder& binder, Level& level, const catalog::PolicyExpression& expression,
                           const RowPolicies& policies, const std::vector<NamedExpr>& row) {
  const bool has_subqueries = !expression.reads.empty();
  if (has_subqueries && std::ranges::count(binder.open_policies, policies.table) > 0) {
    throw Error(SqlState::kInvalidObjectDefinition, "infinite recursion detected in policy for relation \"{}\"",
                policies.table.name);
  }
  if (has_subqueries) binder.open_policies.push_back(policies.table);
  std::vector<catalog::RelationName>* reads = std::exchange(binder.reads, nullptr);
  ExprPtr condition =
      bind_policy(binder, level, *parse_expression(expression.sql), expression, policies.table, row, policies.role);
  binder.reads = reads;
  if (has_subqueries) binder.open_policies.pop_back();
  return condition;
}

// Some permissive policy must hold, and every restrictive one. A new row must meet WITH CHECK, or else USING.
ExprPtr bind_policies(Binder& binder, Level& level, const RowPolicies& policies,
                      const std::vector<PolicyCommand>& commands, bool is_of_new_row,
                      const std::vector<NamedExpr>& row) {
  Exprs all;
  for (const PolicyCommand command : commands) {
    Exprs permitting;
    for (const catalog::Policy& policy : policies.policies) {
      const bool takes_check = is_of_new_row && command != PolicyCommand::kSelect && !policy.check.sql.empty();
      const catalog::PolicyExpression& expression = takes_check ? policy.check : policy.visible;
      if ((policy.command != command && policy.command != PolicyCommand::kAll) || expression.sql.empty()) continue;
      (policy.is_permissive ? permitting : all).push_back(bind_hidden_policy(binder, level, expression, policies, row));
    }
    all.push_back(permitting.empty() ? expression::make_constant(Value::boolean(false))
                                     : expression::make_or(permitting));
  }
  return expression::make_and(all);
}

}  // namespace

ExprPtr bind_policy(Binder& binder, Level& level, const Statement& parsed, const catalog::PolicyExpression& expression,
                    const catalog::RelationName& table, const std::vector<NamedExpr>& row,
                    const std::optional<std::string>& role) {
  Scope scope{.columns = row};
  for (NamedExpr& column : scope.columns) {
    column.table = table.name;
    level.from_columns.insert(column.expr->column);
  }
  scope.tables.push_back(
      {.schema = table.schema, .name = table.name, .columns = scope.columns, .type_name = table.name});
  level.scope = &scope;
  level.enter_clause("policy expressions");
  const catalog::View as_view{
      .reads = expression.reads, .search_path = expression.search_path, .owner = role.value_or("")};
  const std::vector<Value> no_parameters;
  auto text_state = std::tie(binder.text, binder.search_path, binder.stored_view, binder.session_view, binder.pins,
                             binder.in_opaque_view, binder.executed_with);
  const auto outer_state = std::apply([](const auto&... parts) { return std::tuple(parts...); }, text_state);
  text_state = std::tuple(&parsed.grammar_text(), &expression.search_path, role ? &as_view : nullptr, nullptr, Pins(),
                          role.has_value(), &no_parameters);
  try {
    ExprPtr condition = as_condition(binder, bind_expression(binder, level, expression_in(parsed)), "POLICY");
    refuse(!series_columns(level).empty(), "a function that gives rows in a policy");
    text_state = outer_state;
    level.scope = nullptr;
    return condition;
  } catch (Error& error) {
    error.set_offset(-1);
    throw;
  }
}

NodePtr with_visible_rows(Binder& binder, NodePtr node, const RowPolicies& policies,
                          const std::vector<PolicyCommand>& commands, const std::vector<NamedExpr>& row) {
  Level level;
  const ExprPtr condition = bind_policies(binder, level, policies, commands, false, row);
  return plan::make_node(plan::Limit{.is_barrier = true}, filter_with_subqueries(level, std::move(node), condition));
}

NodePtr with_tested_rows(Binder& binder, NodePtr node, const RowPolicies& policies, std::span<const Column> columns,
                         const PolicyTest& test) {
  std::set<size_t> read;
  std::vector<NamedExpr> row;
  for (const Column& column : columns) {
    const auto note = std::make_shared<const std::function<void()>>([&read, at = row.size()] { read.insert(at); });
    row.push_back({column.name, binder.ref(binder.add_column(column.type, column.name)), "", note});
  }
  Level level;
  ExprPtr holds = bind_policies(binder, level, policies, test.commands, test.is_of_new_row, row);
  if (test.applies)
    holds = expression::make_case({test.applies, holds, expression::make_constant(Value::boolean(true))});
  std::vector<plan::Definition> values;
  for (const size_t column : read)
    values.push_back({row[column].expr->column, binder.cast(test.value_of(column), columns[column].type)});
  node = with_prerequisites(level, plan::computed(std::move(node), std::move(values)), {holds});
  const Error failure(SqlState::kInsufficientPrivilege, "{} for table \"{}\"",
                      test.is_of_new_row ? "new row violates row-level security policy"
                                         : "target row violates row-level security policy (USING expression)",
                      policies.table.name);
  return plan::filtered(std::move(node), {asserted(binder, "check_policy", holds, failure)});
}

}  // namespace tenon::sql
