// ON CONFLICT. A server does it itself where it can. Else it is a join of the new rows with the table.
#include "sql/bind/write/builder.h"

namespace tenon::sql {
namespace {

using Keys = std::vector<storage::KeyColumns>;

bool updates(const PgQuery__OnConflictClause& clause) {
  return clause.action == PG_QUERY__ON_CONFLICT_ACTION__ONCONFLICT_UPDATE;
}

Error no_matching_key() {
  return {SqlState::kInvalidColumnReference,
          "there is no unique or exclusion constraint matching the ON CONFLICT specification"};
}

// Sets its key or its constraint.
Conflict bind_inference(WriteBuilder& builder, const PgQuery__OnConflictClause& clause) {
  Binder& binder = builder.binder;
  const PgQuery__InferClause* key = clause.infer;
  if (key == nullptr && updates(clause))
    throw Error(SqlState::kSyntaxError, "ON CONFLICT DO UPDATE needs the columns of a key").at(clause.location);
  if (key == nullptr) return {};
  Conflict conflict{.constraint = binder.name(key->conname)};
  for (const Ast* item : PG_LIST(*key, index_elems)) {
    const PgQuery__IndexElem& part = *item->index_elem;
    refuse(part.expr != nullptr || part.n_collation + part.n_opclass > 0, "ON CONFLICT on anything but columns");
    const size_t column = located(key->location, [&] { return builder.find_column(binder.name(part.name)); });
    if (std::ranges::count(conflict.key, column) == 0) conflict.key.push_back(column);
  }
  if (key->where_clause == nullptr) return conflict;
  // It picks among partial indexes, and one that is whole always fits.
  refuse(builder.is_on_server(), "ON CONFLICT with an index's condition on a foreign table");
  const Scope scope = builder.scope_of(builder.outcomes[0].values);
  Level level{.scope = &scope};
  level.enter_clause("index predicates");
  static_cast<void>(bind_condition(binder, level, *key->where_clause, "WHERE"));
  return conflict;
}

// Without the casts that only bring a value to its column's size, which the server does too.
ExprPtr as_written(const ExprPtr& fitted) {
  if (!fitted->is_call("cast")) return fitted;
  const Type& from = fitted->args[0]->type;
  const Type& to = fitted->type;
  const bool is_alike = (from.is_string() && to.is_string()) || (from.is_integer() && to.is_integer()) ||
                        (from.is_any_number() && (to.is_any_number() ? !to.is_integer() : to.is_string()));
  return is_alike ? fitted->args[0] : fitted;
}

// False if it has a part that no server is sent.
bool leave_to_server(WriteBuilder& builder, const PgQuery__OnConflictClause& clause, Conflict conflict) {
  Binder& binder = builder.binder;
  if (updates(clause)) {
    for (ColumnIds* row : {&conflict.old_row, &conflict.new_row}) {
      for (const Column& column : builder.columns()) row->push_back(binder.add_column(column.type, column.name));
    }
    builder.old_row = binder.plan.columns.refs(conflict.old_row);
    Scope scope = builder.scope_of(builder.old_row);
    scope.append(builder.scope_of(binder.plan.columns.refs(conflict.new_row), "excluded"));
    builder.level.scope = &scope;
    const size_t prerequisites = builder.level.prerequisites.size();
    const Outcome outcome = builder.updating(PG_LIST(clause, target_list));
    if (clause.where_clause != nullptr)
      conflict.condition = bind_condition(binder, builder.level, *clause.where_clause, "WHERE");
    builder.level.scope = nullptr;
    if (builder.level.prerequisites.size() > prerequisites || !outcome.defaulted.empty()) return false;
    for (size_t i = 0; i < outcome.values.size(); ++i) {
      if (outcome.values[i]) conflict.assignments.emplace_back(i, as_written(outcome.values[i]));
    }
  }
  builder.write.conflict = std::move(conflict);
  return true;
}

Keys keys_of_own_table(const catalog::Table& table, const std::string& name, const Conflict& conflict) {
  Keys keys;
  for (const catalog::Index& index : table.indexes) {
    const bool fits = conflict.constraint.empty()
                          ? conflict.key.empty() || std::ranges::is_permutation(index.columns, conflict.key)
                          : index.is_constraint && index.name == conflict.constraint;
    const auto is_same = [&](const storage::KeyColumns& key) {
      return std::ranges::is_permutation(key, index.columns);
    };
    if (index.is_unique && fits && std::ranges::none_of(keys, is_same)) keys.push_back(index.columns);
  }
  if (keys.empty() && !conflict.constraint.empty())
    throw Error(SqlState::kUndefinedObject, "constraint \"{}\" for table \"{}\" does not exist", conflict.constraint,
                name);
  if (keys.empty() && !conflict.key.empty()) throw no_matching_key();
  return keys;
}

Keys keys_on_server(const WriteBuilder& builder, const Conflict& conflict) {
  refuse(!conflict.constraint.empty(), "this form of ON CONFLICT ON CONSTRAINT on this server");
  refuse(builder.outcomes.size() > 1, "DEFAULT in some of the rows of this form of ON CONFLICT");
  const storage::KeyColumns& key =
      conflict.key.empty() ? builder.target.rows.table->describe().primary_key : conflict.key;
  refuse(key.empty() ||
             !std::ranges::all_of(key, [&](size_t column) { return builder.outcomes[0].values[column] != nullptr; }),
         "this form of ON CONFLICT, unless it names a key whose columns are all given,");
  return {key};
}

// A value that is sent as text, or wider than its column, is compared as what it will be.
ExprPtr as_stored(const WriteBuilder& builder, const ExprPtr& value, size_t column) {
  const Type& type = builder.columns()[column].type;
  if (!value) return expression::make_constant(Value::null(type));
  const bool is_wider =
      (type.is_string() && value->type.is_string()) || (type.is_any_number() && value->type.is_any_number());
  return is_wider ? value : builder.binder.cast(value, type.is_any_number() ? TypeId::kPlainNumeric : type);
}

Exprs equal_keys(const WriteBuilder& builder, const storage::KeyColumns& key, const Exprs& proposed,
                 const Exprs& old_row) {
  Exprs conditions;
  for (const size_t column : key) conditions.push_back(builder.binder.call("=", {proposed[column], old_row[column]}));
  return conditions;
}

void skip_conflicts(WriteBuilder& builder, const Exprs& proposed, const ExprPtr& place) {
  const Keys& keys = builder.write.conflict_keys;
  for (const storage::KeyColumns& key : keys) {
    FromItem table = builder.scan_old_rows();
    const plan::Join join{plan::JoinType::kAnti, equal_keys(builder, key, proposed, builder.old_row)};
    builder.node = plan::make_node(join, std::move(builder.node), std::move(table.node));
  }
  builder.write.skips_repeated_keys = place && keys.size() > 1;
  if (!place || keys.size() != 1) return;
  Exprs key;
  Exprs is_first;
  for (const size_t column : keys[0]) is_first.push_back(expression::make_is_null(key.emplace_back(proposed[column])));
  is_first.push_back(
      builder.binder.call("=", {builder.numbered(key, {{place}}), expression::make_constant(Value::bigint(1))}));
  builder.node = plan::filtered(std::move(builder.node), {expression::make_or(is_first)});
}

void update_conflicts(WriteBuilder& builder, const PgQuery__OnConflictClause& clause, const Exprs& proposed) {
  Binder& binder = builder.binder;
  Level& level = builder.level;
  ExprPtr is_matched;
  FromItem table = builder.scan_old_rows(is_matched);
  const plan::Join join{plan::JoinType::kLeft,
                        equal_keys(builder, builder.write.conflict_keys[0], proposed, builder.old_row)};
  builder.node = plan::make_node(join, std::move(builder.node), std::move(table.node));
  table.scope.append(builder.scope_of(proposed, "excluded"));
  level.scope = &table.scope;
  const auto number = [](int32_t branch) { return expression::make_constant(Value::integer(branch)); };
  ExprPtr updated = number(1);
  if (clause.where_clause != nullptr) {
    level.enter_clause("WHERE");
    level.guards = {{is_matched, Guard::Test::kTrue}};
    updated =
        expression::make_case({as_condition(binder, bind_expression(binder, level, *clause.where_clause), "WHERE"),
                               updated, expression::make_constant(Value::null(TypeId::kInteger))});
  }
  builder.branch = builder.computed(expression::make_case({is_matched, updated, number(0)}), "branch");
  builder.node = plan::filtered(std::move(builder.node), {expression::make_is_null(builder.branch, true)});
  level.guards = {{builder.is_branch(1), Guard::Test::kTrue}};
  builder.outcomes.push_back(builder.updating(PG_LIST(clause, target_list)));
  level.guards.clear();
  level.scope = nullptr;
  builder.may_repeat = builder.write.refuses_repeats = true;
}

}  // namespace

void bind_conflict(WriteBuilder& builder, const PgQuery__InsertStmt& insert) {
  const PgQuery__OnConflictClause& clause = *insert.on_conflict_clause;
  const Conflict conflict = bind_inference(builder, clause);
  if (builder.target.takes_conflict && leave_to_server(builder, clause, conflict)) return;
  builder.write.conflict_keys = builder.is_on_server()
                                    ? keys_on_server(builder, conflict)
                                    : keys_of_own_table(*builder.target.definition, builder.target.name.name, conflict);
  const auto* listed = builder.node->as<plan::Values>();
  const bool is_one_row = listed != nullptr && listed->rows.size() == 1;
  const bool keeps_order = insert.n_returning_list > 0 || (!updates(clause) && builder.write.conflict_keys.size() > 1);
  Exprs& values = builder.outcomes[0].values;
  Exprs proposed;
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i]) values[i] = builder.computed(values[i], builder.columns()[i].name);
    proposed.push_back(as_stored(builder, values[i], i));
  }
  if (!builder.is_on_server()) {
    builder.node = completed_row(builder.binder, builder.target, std::move(builder.node), values, nullptr);
    proposed = values;
  }
  const bool may_give_rows_twice = !is_one_row || !builder.level.prerequisites.empty();
  const ExprPtr place = may_give_rows_twice && (keeps_order || !updates(clause)) ? builder.numbered({}) : nullptr;
  updates(clause) ? update_conflicts(builder, clause, proposed) : skip_conflicts(builder, proposed, place);
  if (place && keeps_order) builder.node = plan::make_node(plan::Sort{{{place}}}, std::move(builder.node));
}

}  // namespace tenon::sql
