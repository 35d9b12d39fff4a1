// JOIN, with ON, USING or NATURAL.
#include "cache/record.h"
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

using plan::JoinType;

constexpr size_t kMaxJoinedTables = 1000;

JoinType join_type(const PgQuery__JoinExpr& join) {
  switch (join.jointype) {
    case PG_QUERY__JOIN_TYPE__JOIN_LEFT: return JoinType::kLeft;
    case PG_QUERY__JOIN_TYPE__JOIN_RIGHT: return JoinType::kRight;
    case PG_QUERY__JOIN_TYPE__JOIN_FULL: return JoinType::kFull;
    default: return JoinType::kInner;
  }
}

bool may_be_lateral(const Ast& node) {
  if (node.node_case == PG_NODE(JOIN_EXPR)) {
    return may_be_lateral(*node.join_expr->larg) || may_be_lateral(*node.join_expr->rarg);
  }
  return node.node_case == PG_NODE(RANGE_FUNCTION) ||
         (node.node_case == PG_NODE(RANGE_SUBSELECT) && node.range_subselect->lateral != 0);
}

size_t using_column(Binder& binder, const Scope& scope, const std::string& name, std::string_view side) {
  const std::vector<size_t> found = matching(scope.columns, name);
  if (found.size() > 1) {
    throw Error(SqlState::kAmbiguousColumn, "common column name \"{}\" appears more than once in {} table", name, side);
  }
  if (!found.empty()) return found[0];
  for (const ScopeTable& table : scope.tables) {
    if (binder.assumed_columns.assume(table.name, name)) break;
  }
  throw with_nearest(Error(SqlState::kUndefinedColumn,
                           "column \"{}\" specified in USING clause does not exist in {} table", name, side),
                     name, scope.columns);
}

// Takes the common columns out of both sides, and returns them merged.
std::vector<NamedExpr> bind_using(Binder& binder, const PgQuery__JoinExpr& join, Scope& left, Scope& right,
                                  Exprs& conditions) {
  std::vector<std::string> names = binder.names(PG_LIST(join, using_clause));
  for (const NamedExpr& column : left.columns) {
    if (join.is_natural != 0 && !matching(right.columns, column.name).empty()) names.push_back(column.name);
  }
  if (join.is_natural != 0) names = binder.pins.keep_names({"natural", first_location(*join.rarg)}, std::move(names));
  std::vector<NamedExpr> merged;
  for (const std::string& name : names) {
    NamedExpr& first = left.columns[using_column(binder, left, name, "left")];
    NamedExpr& second = right.columns[using_column(binder, right, name, "right")];
    if (!first.expr || !second.expr) {
      throw Error(SqlState::kDuplicateColumn, "column name \"{}\" appears more than once in USING clause", name);
    }
    const Exprs alike = binder.to_common_type({first.read().expr, second.read().expr}, "JOIN/USING");
    conditions.push_back(binder.call("=", {first.expr, second.expr}));
    const JoinType type = join_type(join);
    merged.push_back({first.name, type == JoinType::kFull ? expression::make_coalesce(alike)
                                                          : alike[type == JoinType::kRight ? 1 : 0]});
    first.expr = second.expr = nullptr;
  }
  for (Scope* side : {&left, &right})
    std::erase_if(side->columns, [](const NamedExpr& column) { return !column.expr; });
  return merged;
}

// For each of the level's prerequisites, the side whose columns it reads. Nothing if one needs both.
std::optional<std::vector<size_t>> sides_of_subqueries(const Level& level, const plan::Node& left,
                                                       const plan::Node& right) {
  constexpr unsigned kLeft = 1;
  constexpr unsigned kRight = 2;
  std::unordered_map<ColumnId, unsigned> needs;
  for (const ColumnId id : plan::available_columns(left)) needs[id] = kLeft;
  for (const ColumnId id : plan::available_columns(right)) needs[id] = kRight;
  std::vector<plan::ColumnSet> reads;
  for (const Prerequisite& each : level.prerequisites) {
    unsigned own = 0;
    for (const ColumnId id : reads.emplace_back(plan::free_columns(*each.node))) own |= needs[id];
    for (const ColumnId id : each.ids) needs[id] = own;
  }
  // One that reads neither side goes where its readers are, which come after it.
  std::vector<size_t> sides(reads.size());
  for (size_t i = sides.size(); i-- > 0;) {
    unsigned own = 0;
    for (const ColumnId id : level.prerequisites[i].ids) own |= needs[id];
    if (own == (kLeft | kRight)) return std::nullopt;
    sides[i] = own == kLeft ? 0 : 1;
    for (const ColumnId id : reads[i]) needs[id] |= own == kLeft ? kLeft : kRight;
  }
  return sides;
}

// A FULL JOIN whose ON has a subquery that reads both sides: the LEFT JOIN, and then the right rows that match nothing.
// `bind_on` binds the condition, once for each.
NodePtr full_join_in_two_parts(Binder& binder, Level& on, std::array<NodePtr, 2> sides,
                               const std::function<ExprPtr()>& bind_on) {
  std::array<std::shared_ptr<plan::SharedPlan>, 2> shared;
  plan::Union both;
  for (const size_t side : {0, 1}) {
    refuse(!plan::free_columns(*sides[side]).empty(),
           "a subquery in the ON of a FULL JOIN whose tables read an outer query");
    const ColumnIds ids = plan::available_columns(*sides[side]);
    both.ids.insert(both.ids.end(), ids.begin(), ids.end());
    shared[side] =
        std::make_shared<plan::SharedPlan>(plan::SharedPlan{std::move(sides[side]), ids, "side of a full join"});
  }
  std::array<NodePtr, 2> parts;
  for (const size_t kept : {0, 1}) {
    plan::Substitution copies;
    std::array<NodePtr, 2> reads;
    ColumnIds& inputs = both.inputs.emplace_back();
    std::vector<plan::Definition> nulls;
    for (const size_t side : {0, 1}) {
      plan::SharedRead read{shared[side]};
      for (const ColumnId id : shared[side]->columns) {
        copies[id] = binder.ref(inputs.emplace_back(read.ids.emplace_back(binder.plan.columns.add_like(id))));
        if (side >= kept) continue;
        nulls.push_back({inputs.back() = binder.plan.columns.add_like(id),
                         expression::make_constant(Value::null(copies[id]->type))});
      }
      reads[side] = binder.leaf(std::move(read));
    }
    const ExprPtr condition = plan::substitute(bind_on(), copies);
    for (const Prerequisite& each : on.prerequisites)
      plan::change_all_exprs(*each.node, [&](ExprPtr& expr) { expr = plan::substitute(expr, copies); });
    NodePtr matches = filter_with_subqueries(on, std::move(reads[1 - kept]), condition);
    const plan::Join join{.type = kept == 0 ? JoinType::kLeft : JoinType::kAnti, .lateral = true};
    parts[kept] = plan::computed(plan::make_node(join, std::move(reads[kept]), std::move(matches)), std::move(nulls));
  }
  return plan::make_node(std::move(both), std::move(parts[0]), std::move(parts[1]));
}

void note_outer_side(Scope& scope, plan::Node* node) {
  const auto side = std::make_shared<OuterSide>(OuterSide{node});
  for (ScopeTable& table : scope.tables) {
    if (!table.outer_side) table.outer_side = side;
  }
}

void apply_alias(Binder& binder, const PgQuery__JoinExpr& join, Scope& scope) {
  scope.tables = {{.name = binder.name(join.alias->aliasname), .columns = scope.columns}};
  rename_columns(binder, scope, *join.alias, Pins::Place{"join", first_location(*join.rarg)});
}

std::vector<const ScopeTable*> tables_read_by(const Scope& scope, const ExprPtr& expr) {
  std::vector<const ScopeTable*> tables;
  for (const ScopeTable& table : scope.tables) {
    plan::ColumnSet own;
    for (const NamedExpr& column : table.columns) {
      if (column.expr->is_column()) own.insert(column.expr->column);
    }
    if (table.relation && plan::reads_any(expr, own)) tables.push_back(&table);
  }
  return tables;
}

}  // namespace

// An outer join's ON must be judged inside the join, so its subqueries go to the side whose columns they read.
NodePtr join_with_subqueries(Level& level, plan::Join join, NodePtr left, NodePtr right, const ExprPtr& condition) {
  if (join.type == JoinType::kInner) {
    return filter_with_subqueries(level, plan::make_node(std::move(join), std::move(left), std::move(right)),
                                  condition);
  }
  const std::optional<std::vector<size_t>> sides = sides_of_subqueries(level, *left, *right);
  if (!sides) {
    if (join.type == JoinType::kRight) std::swap(left, right);
    NodePtr matches = filter_with_subqueries(level, std::move(right), condition);
    return plan::make_node(plan::Join{.type = JoinType::kLeft, .lateral = true}, std::move(left), std::move(matches));
  }
  for (size_t i = 0; i < sides->size(); ++i) {
    NodePtr& side = (*sides)[i] == 0 ? left : right;
    NodePtr& subquery = level.prerequisites[i].node;
    subquery->children.insert(subquery->children.begin(), std::move(side));
    side = std::move(subquery);
  }
  join.conditions = expression::conjuncts(condition);
  return plan::make_node(std::move(join), std::move(left), std::move(right));
}

FromItem bind_right_of(Binder& binder, Level& level, const Scope& left, const Ast& node, bool& lateral) {
  if (left.tables.size() >= kMaxJoinedTables) {
    throw Error(SqlState::kStatementTooComplex, "a FROM clause can have at most {} tables", kMaxJoinedTables);
  }
  if (!may_be_lateral(node)) return bind_from_item(binder, level, node);
  Level beside{.outer = &level, .scope = &left, .hints = level.hints};
  FromItem item = bind_from_item(binder, beside, node);
  const plan::ColumnSet read = plan::free_columns(*item.node);
  lateral = std::any_of(left.tables.begin(), left.tables.end(), [&](const ScopeTable& table) {
    return std::any_of(table.columns.begin(), table.columns.end(),
                       [&](const NamedExpr& column) { return plan::reads_any(column.expr, read); });
  });
  return item;
}

ExprPtr fold_text_keys(Binder& binder, const Level& level, const Scope& scope, const ExprPtr& condition) {
  const bool by_setting = binder.in_opaque_view ? binder.options.opaque_joins_are_case_sensitive
                                                : binder.options.settings.case_sensitive_joins;
  if (by_setting && level.hints.empty()) return condition;
  if (!by_setting && binder.lookup_source != nullptr) binder.lookup_source->views += cache::make_record({"any case"});
  Exprs parts = expression::conjuncts(condition);
  for (ExprPtr& part : parts) {
    if (!(part->is_call("=") || part->is_call(expression::kNotDistinct)) || !part->args[0]->type.is_string()) continue;
    const std::array sides{tables_read_by(scope, part->args[0]), tables_read_by(scope, part->args[1])};
    if (sides[0].empty() || sides[1].empty() || sides[0] == sides[1]) continue;
    bool sensitive = by_setting;
    for (const Hint& hint : level.hints) {
      const auto is_named = [&](const std::vector<const ScopeTable*>& side) {
        return std::any_of(hint.aliases.begin(), hint.aliases.end(), [&](const std::string& alias) {
          return std::any_of(side.begin(), side.end(),
                             [&](auto* table) { return equal_ignoring_case(table->name, alias); });
        });
      };
      const size_t named = std::count_if(sides.begin(), sides.end(), is_named);
      if (named >= std::min<size_t>(hint.aliases.size(), 2))
        sensitive = hint.join.properties.case_sensitive.value_or(sensitive);
    }
    if (sensitive) continue;
    part = expression::with_args(*part,
                                 {binder.call("casefold", {part->args[0]}), binder.call("casefold", {part->args[1]})});
  }
  return expression::make_and(parts);
}

FromItem bind_join(Binder& binder, Level& level, const PgQuery__JoinExpr& join) {
  plan::Join op{.type = join_type(join)};
  FromItem left = bind_from_item(binder, level, *join.larg);
  FromItem right = bind_right_of(binder, level, left.scope, *join.rarg, op.lateral);
  if (op.lateral && op.type != JoinType::kInner && op.type != JoinType::kLeft) {
    throw Error(SqlState::kInvalidColumnReference, "the join type must be INNER or LEFT for a LATERAL reference");
  }
  place_lookup(op, left, right);
  const JoinType written = join_type(join);
  if (written == JoinType::kRight || written == JoinType::kFull)
    note_outer_side(left.scope, op.lookup ? nullptr : left.node.get());
  if (written == JoinType::kLeft || written == JoinType::kFull)
    note_outer_side(right.scope, op.lookup ? nullptr : right.node.get());
  Exprs conditions;
  const std::vector<NamedExpr> merged = bind_using(binder, join, left.scope, right.scope, conditions);
  Scope scope = std::move(left.scope);
  scope.columns.insert(scope.columns.begin(), merged.begin(), merged.end());
  located(location_of(*join.rarg), [&] { scope.append(std::move(right.scope)); });
  if (join.join_using_alias != nullptr) {
    scope.append({.tables = {{.name = binder.name(join.join_using_alias->aliasname), .columns = merged}}});
  }

  Level on{.outer = &level, .scope = &scope};
  on.enter_clause("JOIN conditions");
  const size_t hints = binder.plan.hints.size();
  const auto bind_on = [&] {
    binder.plan.hints.resize(hints);
    on.prerequisites.clear();
    Exprs all = conditions;
    if (join.quals != nullptr) all.push_back(bind_condition(binder, on, *join.quals, "JOIN/ON"));
    return fold_text_keys(binder, level, scope, expression::make_and(all));
  };
  const ExprPtr condition = bind_on();
  refuse(op.lookup && !on.prerequisites.empty(), "a subquery in the ON of a Lookup");
  NodePtr node;
  if (on.prerequisites.empty()) {
    op.conditions = expression::conjuncts(condition);
    node = plan::make_node(std::move(op), std::move(left.node), std::move(right.node));
  } else if (op.type == JoinType::kFull && !sides_of_subqueries(on, *left.node, *right.node)) {
    node = full_join_in_two_parts(binder, on, {std::move(left.node), std::move(right.node)}, bind_on);
    for (const ScopeTable& table : scope.tables) {
      if (table.outer_side) table.outer_side->node = nullptr;
    }
  } else {
    node = join_with_subqueries(on, std::move(op), std::move(left.node), std::move(right.node), condition);
  }
  if (join.alias != nullptr) apply_alias(binder, join, scope);
  return {std::move(node), std::move(scope)};
}

}  // namespace tenon::sql
