// The part of a WriteBuilder that sees to the privileges on columns, and to the table's policies.
#include "sql/bind/write/builder.h"

namespace tenon::sql {

// Below a view, the user needs the right on the view's column, and the view's owner on the table's.
void WriteBuilder::require_right(ColumnRights WriteRights::*kind, size_t column) const {
  (target.rights.*kind).require(columns()[column].name);
  for (size_t i = 0; view_ && (view_->rights.*kind).refusal && i < view_->columns.size(); ++i) {
    if (table_column_of(view_->columns[i]) == column) (view_->rights.*kind).require(view_->columns[i].name);
  }
}

void WriteBuilder::require_readable(size_t column) {
  *reads_table_ = true;
  require_right(&WriteRights::readable, column);
}

void WriteBuilder::require_writable(size_t column, Write::Action action) const {
  require_right(action == Write::Action::kInsert ? &WriteRights::insertable : &WriteRights::updatable, column);
}

void WriteBuilder::expect_returning(NodeList returning) {
  for (const Ast* item : returning) *reads_table_ |= item->res_target->val->node_case != PG_NODE(A_CONST);
}

std::vector<PolicyCommand> WriteBuilder::commands_for(Write::Action action) const {
  constexpr std::array kCommands{PolicyCommand::kInsert, PolicyCommand::kUpdate, PolicyCommand::kDelete};
  std::vector commands{kCommands[static_cast<size_t>(action)]};
  // What MERGE reads is never the row that it inserts.
  if (*reads_table_ && (write.verb != "MERGE" || action != Write::Action::kInsert))
    commands.push_back(PolicyCommand::kSelect);
  return commands;
}

ExprPtr WriteBuilder::takes_action(Write::Action action) const {
  if (outcomes.size() == 1) return nullptr;
  Exprs branches;
  for (size_t i = 0; i < outcomes.size(); ++i) {
    if (outcomes[i].action == action) branches.push_back(is_branch(i));
  }
  return expression::make_or(branches);
}

std::vector<NamedExpr> WriteBuilder::named_old_row() const {
  std::vector<NamedExpr> row;
  for (size_t i = 0; i < old_row.size(); ++i) row.push_back({columns()[i].name, old_row[i]});
  return row;
}

void WriteBuilder::test_rows(const PolicyTest& test) {
  const bool may_join = std::ranges::any_of(target.policies->policies, [](const catalog::Policy& policy) {
    return !policy.visible.reads.empty() || !policy.check.reads.empty();
  });
  const ExprPtr place = may_join && write.verb == "INSERT" ? numbered({}) : nullptr;
  node = with_tested_rows(binder, std::move(node), *target.policies, columns(), test);
  if (place) node = plan::make_node(plan::Sort{{{place}}}, std::move(node));
}

void WriteBuilder::test_inserted_rows(const Exprs& row) {
  if (!target.policies) return;
  has_tested_inserts_ = true;
  test_rows({.commands = commands_for(Write::Action::kInsert), .value_of = [&](size_t column) {
               if (!row[column]) throw unknown_default(columns()[column].name);
               return row[column];
             }});
}

void WriteBuilder::test_conflicting_rows(const ExprPtr& is_matched) {
  if (!target.policies) return;
  test_rows({{PolicyCommand::kUpdate, PolicyCommand::kSelect}, false, is_matched, [&](size_t column) {
               return old_row[column];
             }});
  // No condition of the user's may pass below the test, where its failing or not would tell of a hidden row.
  node = plan::make_node(plan::Limit{}, std::move(node));
}

// Only now is it known whether the statement reads the table. MERGE has left out the rows that it cannot read, and as
// in PostgreSQL, it fails at one that it can read but not change.
void WriteBuilder::apply_policies_to_old_rows() {
  if (!target.policies) return;
  for (const Write::Action action : {Write::Action::kUpdate, Write::Action::kDelete}) {
    if (std::ranges::count(outcomes, action, &Outcome::action) == 0) continue;
    if (write.verb == "MERGE") {
      test_rows({commands_for(action), false, takes_action(action), [&](size_t column) { return old_row[column]; }});
    } else if (write.verb != "INSERT") {
      NodePtr rows = std::make_unique<plan::Node>(std::move(*old_rows_));
      *old_rows_ = std::move(
          *with_visible_rows(binder, std::move(rows), *target.policies, commands_for(action), named_old_row()));
    }
  }
}

void WriteBuilder::test_new_rows(Exprs& row) {
  for (size_t i = 0; i < row.size(); ++i) row[i] = computed(row[i], columns()[write.columns[i]].name);
  for (const Write::Action action : {Write::Action::kInsert, Write::Action::kUpdate}) {
    if (!write.has(action) || (action == Write::Action::kInsert && has_tested_inserts_)) continue;
    test_rows({commands_for(action), true, takes_action(action),
               [&](size_t column) { return is_on_server() ? value_on_server(column, row) : row[column]; }});
  }
}

Error unknown_default(const std::string& column) {
  return not_supported(
             fmt::format("a check option or a policy on column \"{}\", which takes a server's default,", column))
      .hint("Give the column a value.");
}

}  // namespace tenon::sql
