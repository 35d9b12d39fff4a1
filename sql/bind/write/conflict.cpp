// ON CONFLICT. A server does it itself where it can. Else it is a join of the new rows with the table.
#include "sql/bind/write/builder.h"

namespace tenon::sql {
namespace {

// What the statement has named, over the columns `row`.
struct Inference {
  Exprs row;
  IndexKey key;  // without parts for any key
  std::string constraint;
};

bool updates(const PgQuery__OnConflictClause& clause) {
  return clause.action == PG_QUERY__ON_CONFLICT_ACTION__ONCONFLICT_UPDATE;
}

Error no_matching_key() {
  return {SqlState::kInvalidColumnReference,
          "there is no unique or exclusion constraint matching the ON CONFLICT specification"};
}

Inference bind_inference(WriteBuilder& builder, const PgQuery__OnConflictClause& clause) {
  Binder& binder = builder.binder;
  const PgQuery__InferClause* key = clause.infer;
  if (key == nullptr && updates(clause))
    throw Error(SqlState::kSyntaxError, "ON CONFLICT DO UPDATE needs the columns of a key").at(clause.location);
  Inference inference;
  for (const Column& column : builder.columns())
    inference.row.push_back(binder.ref(binder.add_column(column.type, column.name)));
  if (key == nullptr) return inference;
  inference.constraint = binder.name(key->conname);
  if (!inference.constraint.empty() && builder.view_name() != nullptr) {
    throw Error(SqlState::kUndefinedObject, "constraint \"{}\" for table \"{}\" does not exist", inference.constraint,
                *builder.view_name())
        .hint("A view has no constraints, so name the key's columns.");
  }
  const Scope scope = builder.scope_of(inference.row);
  Level level{.scope = &scope};
  level.enter_clause("index expressions");
  for (const Ast* item : PG_LIST(*key, index_elems)) {
    const PgQuery__IndexElem& part = *item->index_elem;
    refuse_other_equality(binder, part);
    inference.key.parts.push_back(located(key->location, [&] {
      if (part.expr != nullptr) return as_key(binder, bind_expression(binder, level, *part.expr));
      const size_t column = builder.find_column(binder.name(part.name));
      builder.require_readable(column);
      return inference.row[column];
    }));
  }
  if (key->where_clause != nullptr)
    inference.key.predicate = bind_condition(binder, level, *key->where_clause, "WHERE");
  refuse(!level.prerequisites.empty(), "a subquery in the key of ON CONFLICT");
  return inference;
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
bool leave_to_server(WriteBuilder& builder, const PgQuery__OnConflictClause& clause, const Inference& inference) {
  Binder& binder = builder.binder;
  Conflict conflict{.constraint = inference.constraint};
  for (const ExprPtr& part : inference.key.parts) {
    const size_t column = std::ranges::find(inference.row, part) - inference.row.begin();
    if (column == inference.row.size() || inference.key.predicate) return false;
    if (std::ranges::count(conflict.key, column) == 0) conflict.key.push_back(column);
  }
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
    // A view's column may be a subquery.
    plan::ColumnSet known = plan::to_set(conflict.old_row);
    known.insert(conflict.new_row.begin(), conflict.new_row.end());
    const auto is_sendable = [&](const ExprPtr& expr) { return !expr || plan::reads_only(expr, known); };
    if (!is_sendable(conflict.condition) || !std::ranges::all_of(outcome.values, is_sendable)) return false;
    for (size_t i = 0; i < outcome.values.size(); ++i) {
      if (outcome.values[i]) conflict.assignments.emplace_back(i, as_written(outcome.values[i]));
    }
  }
  builder.write.conflict = std::move(conflict);
  return true;
}

bool includes(const Exprs& all, const Exprs& some) {
  return std::ranges::all_of(some, [&](const ExprPtr& one) {
    return std::ranges::any_of(all, std::bind_front(expression::ExprEqual(), one));
  });
}

std::vector<IndexKey> keys_of_own_table(WriteBuilder& builder, const Inference& inference) {
  const catalog::Table& table = *builder.target.definition;
  const auto conditions = [](const IndexKey& key) {
    return key.predicate ? expression::conjuncts(key.predicate) : Exprs();
  };
  const Exprs& parts = inference.key.parts;
  std::vector<IndexKey> keys;
  for (const catalog::Index& index : table.indexes) {
    if (!index.is_unique ||
        !(inference.constraint.empty() || (index.is_constraint && index.name == inference.constraint)))
      continue;
    for (size_t i = 0; i < index.columns.size() && !inference.constraint.empty(); ++i)
      builder.require_readable(index.columns[i]);
    IndexKey key = bind_index_key(builder.binder, table, index, inference.row);
    if (!parts.empty() && !(includes(parts, key.parts) && includes(key.parts, parts) &&
                            includes(conditions(inference.key), conditions(key))))
      continue;
    // One that has every row goes first, since DO UPDATE goes by the first.
    const auto place = static_cast<ptrdiff_t>(key.predicate ? keys.size() : 0);
    builder.write.conflict_keys.insert(builder.write.conflict_keys.begin() + place, index.name);
    keys.insert(keys.begin() + place, std::move(key));
  }
  if (keys.empty() && !inference.constraint.empty()) {
    throw Error(SqlState::kUndefinedObject, "constraint \"{}\" for table \"{}\" does not exist", inference.constraint,
                builder.target.name.name);
  }
  if (keys.empty() && !parts.empty()) throw no_matching_key();
  return keys;
}

std::vector<IndexKey> keys_on_server(WriteBuilder& builder, const Inference& inference) {
  refuse(!inference.constraint.empty(), "this form of ON CONFLICT ON CONSTRAINT on this server");
  refuse(builder.outcomes.size() > 1, "DEFAULT in some of the rows of this form of ON CONFLICT");
  plan::ColumnSet given;
  for (size_t i = 0; i < inference.row.size(); ++i) {
    if (builder.outcomes[0].values[i]) given.insert(inference.row[i]->column);
  }
  const auto is_given = [&](const IndexKey& key) {
    return std::ranges::all_of(key.values(), [&](const ExprPtr& part) { return plan::reads_only(part, given); });
  };
  std::vector<IndexKey> keys;
  if (inference.key.parts.empty()) {
    std::vector<std::vector<size_t>>& taken = builder.write.server_keys;
    std::vector<std::vector<size_t>> all = builder.target.rows.unique_keys;
    all.insert(all.begin(), builder.target.rows.table->describe().primary_key);
    for (std::vector<size_t>& columns : all) {
      IndexKey key;
      for (const size_t column : columns) key.parts.push_back(inference.row[column]);
      std::ranges::sort(columns);
      // Only the server knows what a column that is left out will hold, and it refuses a row that then repeats a key.
      if (columns.empty() || !is_given(key) || std::ranges::count(taken, columns) > 0) continue;
      taken.push_back(columns);
      keys.push_back(std::move(key));
    }
  } else if (is_given(inference.key)) {
    keys = {inference.key};
  }
  refuse(keys.empty(), "this form of ON CONFLICT, unless it names a key whose columns are all given,");
  builder.write.conflict_keys.resize(keys.size());
  return keys;
}

// A value that is sent as text, or wider than its column, is compared as what it will be.
ExprPtr as_stored(const WriteBuilder& builder, const ExprPtr& value, size_t column) {
  const Type& type = builder.columns()[column].type;
  if (!value) return expression::make_constant(Value::null(type));
  const bool is_wider =
      (type.is_string() && value->type.is_string()) || (type.is_any_number() && value->type.is_any_number());
  return is_wider ? value : builder.binder.cast(value, type.is_any_number() ? TypeId::kPlainNumeric : type);
}

// The keys that the new rows may share with others.
struct Arbiters {
  Exprs row;  // that they read
  std::vector<IndexKey> keys;

  // A column alone keeps the type of its value, which may be wider.
  [[nodiscard]] ExprPtr on(const WriteBuilder& builder, const ExprPtr& expr, const Exprs& values) const {
    plan::Substitution substitution;
    for (size_t i = 0; i < row.size(); ++i) {
      if (plan::reads_any(expr, {row[i]->column}))
        substitution[row[i]->column] = expr->is_column() ? values[i] : builder.binder.cast(values[i], row[i]->type);
    }
    return plan::substitute(expr, substitution);
  }

  [[nodiscard]] Exprs matching(const WriteBuilder& builder, const IndexKey& key, const Exprs& proposed) const {
    Exprs conditions;
    if (key.predicate) conditions = {on(builder, key.predicate, proposed), on(builder, key.predicate, builder.old_row)};
    for (const ExprPtr& part : key.parts)
      conditions.push_back(builder.binder.call("=", {on(builder, part, proposed), on(builder, part, builder.old_row)}));
    return conditions;
  }
};

void skip_conflicts(WriteBuilder& builder, const Arbiters& arbiters, const Exprs& proposed, const ExprPtr& place) {
  for (const IndexKey& key : arbiters.keys) {
    FromItem table = builder.scan_old_rows();
    const plan::Join join{plan::JoinType::kAnti, arbiters.matching(builder, key, proposed)};
    builder.node = plan::make_node(join, std::move(builder.node), std::move(table.node));
  }
  builder.write.skips_repeated_keys = place && arbiters.keys.size() > 1;
  if (!place || arbiters.keys.size() != 1) return;
  Exprs key;
  Exprs is_first;
  for (const ExprPtr& part : arbiters.keys[0].values())
    is_first.push_back(
        expression::make_is_null(key.emplace_back(builder.computed(arbiters.on(builder, part, proposed), "key"))));
  is_first.push_back(
      builder.binder.call("=", {builder.numbered(key, {{place}}), expression::make_constant(Value::bigint(1))}));
  builder.node = plan::filtered(std::move(builder.node), {expression::make_or(is_first)});
}

void update_conflicts(WriteBuilder& builder, const PgQuery__OnConflictClause& clause, const Arbiters& arbiters,
                      const Exprs& proposed) {
  Binder& binder = builder.binder;
  Level& level = builder.level;
  ExprPtr is_matched;
  FromItem table = builder.scan_old_rows(is_matched);
  const plan::Join join{plan::JoinType::kLeft, arbiters.matching(builder, arbiters.keys[0], proposed)};
  builder.node = plan::make_node(join, std::move(builder.node), std::move(table.node));
  builder.test_conflicting_rows(is_matched);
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
  builder.look_past_view();
  const Inference inference = bind_inference(builder, clause);
  // Which columns a server's constraint has is not known here.
  for (size_t i = 0; builder.is_on_server() && !inference.constraint.empty() && i < inference.row.size(); ++i)
    builder.require_readable(i);
  // A check option or a policy needs the rows as they will be, which a server's own upsert does not tell.
  if (builder.target.takes_conflict && !builder.has_check_option() && !builder.target.policies &&
      leave_to_server(builder, clause, inference))
    return;
  const Arbiters arbiters{inference.row, builder.is_on_server() ? keys_on_server(builder, inference)
                                                                : keys_of_own_table(builder, inference)};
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
  builder.expect_returning(PG_LIST(insert, returning_list));
  builder.test_inserted_rows(values);
  const bool may_give_rows_twice = !is_one_row || !builder.level.prerequisites.empty();
  const ExprPtr place = may_give_rows_twice && (keeps_order || !updates(clause)) ? builder.numbered({}) : nullptr;
  updates(clause) ? update_conflicts(builder, clause, arbiters, proposed)
                  : skip_conflicts(builder, arbiters, proposed, place);
  if (place && keeps_order) builder.node = plan::make_node(plan::Sort{{{place}}}, std::move(builder.node));
}

}  // namespace tenon::sql
