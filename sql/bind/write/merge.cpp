#include "sql/bind/write/builder.h"

#define COMMAND(name) PG_QUERY__CMD_TYPE__CMD_##name

namespace tenon::sql {
namespace {

using Clauses = std::vector<const PgQuery__MergeWhenClause*>;

std::set<catalog::Privilege> privileges_for(const Clauses& clauses) {
  std::set needed{catalog::Privilege::kSelect};
  for (const PgQuery__MergeWhenClause* clause : clauses) {
    if (clause->command_type == COMMAND(INSERT)) needed.insert(catalog::Privilege::kInsert);
    if (clause->command_type == COMMAND(UPDATE)) needed.insert(catalog::Privilege::kUpdate);
    if (clause->command_type == COMMAND(DELETE)) needed.insert(catalog::Privilege::kDelete);
  }
  return needed;
}

// The number of the first of those clauses that fits a row, among all that do something. NULL if it does nothing.
ExprPtr bind_choice(WriteBuilder& builder, const Clauses& clauses, bool is_matched) {
  const ExprPtr nothing = expression::make_constant(Value::null(TypeId::kInteger));
  builder.level.enter_clause("MERGE WHEN conditions");
  Exprs cases;
  bool is_reachable = true;
  for (int32_t number = 0; const PgQuery__MergeWhenClause* clause : clauses) {
    const ExprPtr branch =
        clause->command_type == COMMAND(NOTHING) ? nothing : expression::make_constant(Value::integer(number++));
    if ((clause->matched != 0) != is_matched) continue;
    if (!std::exchange(is_reachable, clause->condition != nullptr))
      throw Error(SqlState::kSyntaxError, "unreachable WHEN clause specified after unconditional WHEN clause");
    if (is_reachable) {
      cases.push_back(
          as_condition(builder.binder, bind_expression(builder.binder, builder.level, *clause->condition), "WHEN"));
      builder.level.guards.push_back({cases.back(), Guard::Test::kNotTrue});
    }
    cases.push_back(branch);
  }
  if (is_reachable) cases.push_back(nothing);
  return cases.size() == 1 ? cases[0] : expression::make_case(cases);
}

Outcome bind_action(WriteBuilder& builder, const PgQuery__MergeWhenClause& clause) {
  if (clause.command_type == COMMAND(DELETE)) return {Write::Action::kDelete};
  if (clause.command_type == COMMAND(UPDATE)) return builder.updating(PG_LIST(clause, target_list));
  InsertedColumns inserted = builder.bind_inserted_columns(PG_LIST(clause, target_list), clause.override);
  builder.level.enter_clause("VALUES");
  Exprs values;
  for (Ast* const& value : PG_LIST(clause, values)) {
    const Exprs bound =
        value->node_case == PG_NODE(SET_TO_DEFAULT) ? Exprs(1) : bind_list(builder.binder, builder.level, {&value, 1});
    values.insert(values.end(), bound.begin(), bound.end());
  }
  inserted.fit_to(values.size());
  return builder.inserting(inserted, values);
}

}  // namespace

void bind_merge(Binder& binder, const PgQuery__MergeStmt& merge) {
  Clauses clauses;
  for (const Ast* node : PG_LIST(merge, merge_when_clauses)) clauses.push_back(node->merge_when_clause);
  WriteBuilder builder(binder, nullptr, *merge.relation, "MERGE", privileges_for(clauses));
  Level& level = builder.level;
  bind_with(binder, level, merge.with_clause);
  FromItem source = bind_from(binder, level, {&merge.source_relation, 1});
  ExprPtr is_matched;
  FromItem table = builder.scan_old_rows(is_matched);
  located(merge.relation->location, [&] { table.scope.append(source.scope); });

  const bool inserts = std::ranges::count(clauses, COMMAND(INSERT), &PgQuery__MergeWhenClause::command_type) > 0;
  Level on{.outer = &level, .scope = &table.scope};
  on.enter_clause("JOIN conditions");
  const ExprPtr condition = bind_condition(binder, on, *merge.join_condition, "JOIN/ON");
  builder.node = join_with_subqueries(on, {inserts ? plan::JoinType::kLeft : plan::JoinType::kInner},
                                      std::move(source.node), std::move(table.node), condition);
  const auto enter = [&](bool sees_table, Guard guard) {
    level.scope = sees_table ? &table.scope : &source.scope;
    level.guards = {std::move(guard)};
  };
  enter(true, {is_matched, Guard::Test::kTrue});
  const ExprPtr if_matched = bind_choice(builder, clauses, true);
  enter(false, {is_matched, Guard::Test::kNotTrue});
  const ExprPtr otherwise = bind_choice(builder, clauses, false);
  builder.branch =
      builder.computed(inserts ? expression::make_case({is_matched, if_matched, otherwise}) : if_matched, "branch");
  builder.node = plan::filtered(std::move(builder.node), {expression::make_is_null(builder.branch, true)});

  for (const PgQuery__MergeWhenClause* clause : clauses) {
    if (clause->command_type == COMMAND(NOTHING)) continue;
    enter(clause->matched != 0, {builder.is_branch(builder.outcomes.size()), Guard::Test::kTrue});
    builder.outcomes.push_back(bind_action(builder, *clause));
  }
  // No row takes it.
  if (builder.outcomes.empty()) builder.outcomes.push_back(builder.inserting(Exprs(builder.columns().size())));
  builder.may_repeat = builder.write.refuses_repeats = true;
  builder.finish();
}

}  // namespace tenon::sql
