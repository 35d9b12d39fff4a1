// SELECT, clause by clause.
#include "core/deep_thread.h"
#include "sql/bind/binder.h"
#include "sql/text/same_tree.h"

namespace tenon::sql {
namespace {

using expression::resolve_unknown;
using SortKeys = std::vector<plan::SortKey>;

struct OrderedQuery : BoundQuery {
  SortKeys order;
};

void read_hints(Binder& binder, Level& level, const PgQuery__SelectStmt& select) {
  if (select.n_target_list == 0) return;
  if (const GrammarText::Select* found = binder.text->hints_before(select.target_list[0]->res_target->location)) {
    level.hints = parse_hints(found->hints, found->hints_offset);
  }
  for (const Hint& hint : level.hints) {
    if (hint.join.properties.cache_directory) binder.require_administrator("name a directory");
    if (hint.lookup && !hint.lookup->persistent.empty()) binder.require_administrator("use a persistent Lookup");
  }
}

void resolve_hints(Binder& binder, const Level& level) {
  for (const Hint& hint : level.hints) {
    plan::JoinHint& resolved = binder.plan.hints.emplace_back(hint.join);
    for (const std::string& alias : hint.aliases) {
      const ScopeTable* table = level.scope->find_table("", alias);
      if (table == nullptr || !table->relation) {
        throw with_nearest(
            Error(SqlState::kUndefinedTable, "hint {} names \"{}\", which is not a table of its FROM clause",
                  hint.join.text, alias),
            alias, level.scope->tables);
      }
      resolved.relations.push_back(*table->relation);
    }
  }
}

ExprPtr bind_key(Binder& binder, Level& level, const Ast& node, const std::vector<NamedExpr>& targets,
                 std::string_view clause) {
  const std::optional<size_t> target =
      located(location_of(node), [&] { return find_target(binder, level, node, targets, clause); });
  return as_key(binder, target ? targets[*target].expr : bind_expression(binder, level, node));
}

SortKeys bind_order(Binder& binder, Level& level, const PgQuery__SelectStmt& select,
                    const std::vector<NamedExpr>& targets) {
  SortKeys keys;
  for (const Ast* node : PG_LIST(select, sort_clause)) {
    keys.push_back(
        {bind_key(binder, level, *node->sort_by->node, targets, "ORDER BY"), bind_direction(binder, *node->sort_by)});
    ExprPtr& key = keys.back().expr;
    const ExprPtr ordered =
        located(location_of(*node->sort_by->node), [&] { return binder.file_columns.for_order(key); });
    // DISTINCT must first find its keys among these.
    if (select.n_distinct_clause == 0) key = ordered;
  }
  return keys;
}

// Calls with the same partition and order share one Window.
std::vector<NodePtr> make_windows(Level& level) {
  std::vector<NodePtr> nodes;
  for (WindowUse& use : level.windows) {
    const auto fits = [&](const NodePtr& node) {
      const plan::Window& window = *node->as<plan::Window>();
      return plan::same_keys(window.order, use.order) && plan::same_exprs(window.partition, use.partition);
    };
    auto found = std::find_if(nodes.begin(), nodes.end(), fits);
    if (found == nodes.end()) found = nodes.insert(found, plan::make_node(plan::Window{use.partition, use.order}));
    (*found)->as<plan::Window>()->calls.push_back(use.call);
  }
  return nodes;
}

NodePtr attach_window(Level& level, NodePtr node, NodePtr window) {
  Exprs inputs;
  plan::for_each_expr(*window, [&](const ExprPtr& expr) { inputs.push_back(expr); });
  window->children.push_back(with_prerequisites(level, std::move(node), inputs));
  return window;
}

// A volatile value must be the same in the result as it was when the rows were ordered or compared by it.
NodePtr compute_volatile(Binder& binder, NodePtr node, const std::vector<ExprPtr*>& exprs) {
  std::unordered_map<ExprPtr, ColumnId> ids;
  std::vector<plan::Definition> definitions;
  for (ExprPtr* expr : exprs) {
    if (!(*expr)->is_volatile) continue;
    if (!ids.contains(*expr)) definitions.push_back({ids[*expr] = binder.add_column((*expr)->type, "value"), *expr});
    *expr = binder.ref(ids[*expr]);
  }
  return plan::computed(std::move(node), std::move(definitions));
}

void apply_distinct(Binder& binder, OrderedQuery& query) {
  std::vector<size_t> positions;
  for (const plan::SortKey& key : query.order) {
    const auto found = std::find_if(query.outputs.begin(), query.outputs.end(), [&](const NamedExpr& output) {
      return expression::same(*resolve_unknown(output.expr, binder.context), *key.expr);
    });
    if (found == query.outputs.end()) {
      throw Error(SqlState::kInvalidColumnReference,
                  "for SELECT DISTINCT, ORDER BY expressions must appear in select list");
    }
    positions.push_back(found - query.outputs.begin());
  }
  static_cast<BoundQuery&>(query) = make_distinct(binder, {std::move(query.node), std::move(query.outputs)});
  for (size_t i = 0; i < positions.size(); ++i) {
    ExprPtr& key = query.order[i].expr;
    const ExprPtr& output = query.outputs[positions[i]].expr;
    key = binder.file_columns.is_cast(key) ? output : binder.file_columns.for_order(output);
  }
}

void apply_distinct_on(Binder& binder, OrderedQuery& query, const Exprs& keys) {
  const std::unordered_set<ExprPtr, expression::ExprHash, expression::ExprEqual> wanted(keys.begin(), keys.end());
  auto missing = wanted;
  auto rest = query.order.begin();
  for (; rest != query.order.end() && wanted.contains(rest->expr); ++rest) missing.erase(rest->expr);
  if (rest != query.order.end() && !missing.empty()) {
    throw Error(SqlState::kInvalidColumnReference,
                "SELECT DISTINCT ON expressions must match initial ORDER BY expressions");
  }
  const ColumnId id = binder.add_column(TypeId::kBigint, "row_number");
  const plan::WindowCall number{id, plan::WindowFunction::kRowNumber, {"row_number", {}, TypeId::kBigint}};
  for (plan::SortKey& key : query.order) key.expr = binder.file_columns.for_order(key.expr);
  query.node = plan::make_node(plan::Window{keys, SortKeys(rest, query.order.end()), {number}}, std::move(query.node));
  query.node = plan::filtered(std::move(query.node),
                              {binder.call("=", {binder.ref(id), expression::make_constant(Value::bigint(1))})});
}

// The highest position that one of `keys` names a result by, or 0.
size_t highest_position(NodeList keys) {
  size_t highest = 0;
  for (const Ast* item : keys) {
    const Ast& key = item->node_case == PG_NODE(SORT_BY) ? *item->sort_by->node : *item;
    if (key.node_case == PG_NODE(GROUPING_SET))
      highest = std::max(highest, highest_position(PG_LIST(*key.grouping_set, content)));
    if (key.node_case == PG_NODE(ROW_EXPR)) highest = std::max(highest, highest_position(PG_LIST(*key.row_expr, args)));
    if (key.node_case == PG_NODE(A_CONST) && key.a_const->val_case == PG_QUERY__A__CONST__VAL_IVAL)
      highest = std::max<size_t>(highest, std::max(key.a_const->ival->ival, 0));
  }
  return highest;
}

std::vector<NamedExpr> bind_select_list(Binder& binder, Level& level, const PgQuery__SelectStmt& select) {
  std::vector<NamedExpr> targets = bind_targets(binder, level, PG_LIST(select, target_list));
  if (!has_star(select)) return targets;
  const size_t count =
      std::max({highest_position(PG_LIST(select, sort_clause)), highest_position(PG_LIST(select, group_clause)),
                highest_position(PG_LIST(select, distinct_clause))});
  binder.pins.keep_positions({"keys", first_location(select)}, targets, count);
  return targets;
}

// As in PostgreSQL, DISTINCT ON chooses its rows before a function repeats them, if there is an ORDER BY and no key
// needs the function. Returns the results that must wait for it, which are taken out of `results`.
std::vector<ExprPtr*> postpone_series(const Level& level, const OrderedQuery& query, const Exprs& distinct_keys,
                                      std::vector<ExprPtr*>& results) {
  if (distinct_keys.empty() || query.order.empty()) return {};
  const plan::ColumnSet repeated = series_columns(level);
  const auto is_repeated = [&](const ExprPtr& expr) { return plan::reads_any(expr, repeated); };
  if (repeated.empty() || std::ranges::any_of(distinct_keys, is_repeated) ||
      std::ranges::any_of(query.order, is_repeated, &plan::SortKey::expr)) {
    return {};
  }
  const auto later = std::ranges::stable_partition(results, [&](const ExprPtr* expr) { return !is_repeated(*expr); });
  std::vector<ExprPtr*> postponed(later.begin(), later.end());
  results.erase(later.begin(), later.end());
  return postponed;
}

NodePtr prepare_results(Binder& binder, Level& level, NodePtr node, const std::vector<ExprPtr*>& results) {
  Exprs needed;
  for (const ExprPtr* expr : results) needed.push_back(*expr);
  return compute_volatile(binder, with_prerequisites(level, std::move(node), needed), results);
}

// Clients count on a table's columns coming from pg_attribute in their order, as they do in PostgreSQL, even past a
// join.
SortKeys customary_order(const Binder& binder, const Level& level, const PgQuery__SelectStmt& select) {
  SortKeys order;
  if (level.scope->tables.size() < 2 || select.n_group_clause + select.n_distinct_clause > 0 ||
      select.having_clause != nullptr || !level.aggregates.empty())
    return order;
  for (const ColumnId id : level.from_columns) {
    const auto origin = binder.origins.find(id);
    if (origin != binder.origins.end() && origin->second.schema == "pg_catalog" && origin->second.column == "attnum")
      order.push_back({binder.ref(id)});
  }
  return order;
}

OrderedQuery bind_select(Binder& binder, Level& level, const PgQuery__SelectStmt& select) {
  read_hints(binder, level, select);
  const size_t outer_scans = binder.unfilled_scans.size();
  FromItem from = bind_from(binder, level, PG_LIST(select, from_clause));
  level.scope = &from.scope;
  level.from_columns = from.scope.column_ids();
  resolve_hints(binder, level);
  NodePtr node = std::move(from.node);
  if (select.where_clause != nullptr) {
    level.enter_clause("WHERE");
    const ExprPtr condition =
        fold_text_keys(binder, level, from.scope, bind_condition(binder, level, *select.where_clause, "WHERE"));
    // The rows of a Lookup may serve other queries too.
    if (level.hints.empty() && binder.unfilled_scans.size() > outer_scans)
      fill_scans(binder, outer_scans, node.get(), expression::conjuncts(condition));
    node = filter_with_subqueries(level, std::move(node), condition);
    level.prerequisites.clear();
  }
  // An outer query's condition must not reach them, for a LIMIT or a window may lie between.
  fill_scans(binder, outer_scans, level.hints.empty() ? node.get() : nullptr);

  level.enter_clause({});
  level.named_windows = PG_LIST(select, window_clause);
  std::vector<NamedExpr> targets = bind_select_list(binder, level, select);
  GroupClause group_clause = bind_group_clause(binder, level, select, targets);
  SortKeys order = bind_order(binder, level, select, targets);
  if (order.empty() && level.outer == nullptr) order = customary_order(binder, level, select);
  OrderedQuery query{{nullptr, targets}, std::move(order)};
  const NodeList distinct = PG_LIST(select, distinct_clause);
  const bool plain_distinct = !distinct.empty() && distinct[0]->node_case == PG_QUERY__NODE__NODE__NOT_SET;
  Exprs distinct_keys;
  for (const Ast* key : plain_distinct ? NodeList() : distinct) {
    distinct_keys.push_back(bind_key(binder, level, *key, targets, "DISTINCT ON"));
  }
  level.no_windows_in = "HAVING";
  ExprPtr having = expression::make_and({});
  if (select.having_clause != nullptr) having = bind_condition(binder, level, *select.having_clause, "HAVING");

  std::vector<ExprPtr*> results;
  for (NamedExpr& output : query.outputs) results.push_back(&output.expr);
  for (plan::SortKey& key : query.order) results.push_back(&key.expr);
  for (ExprPtr& key : distinct_keys) results.push_back(&key);
  std::vector<ExprPtr*> after_grouping = results;
  after_grouping.push_back(&having);
  std::vector<NodePtr> windows = make_windows(level);
  for (const NodePtr& window : windows)
    plan::change_each_expr(*window, [&](ExprPtr& expr) { after_grouping.push_back(&expr); });

  if (select.n_group_clause > 0 || select.having_clause != nullptr || !level.aggregates.empty() ||
      !level.groupings.empty())
    node = apply_grouping(binder, level, std::move(group_clause), std::move(node), after_grouping);
  node = filter_with_subqueries(level, std::move(node), having);
  for (NodePtr& window : windows) node = attach_window(level, std::move(node), std::move(window));
  const std::vector<ExprPtr*> postponed = postpone_series(level, query, distinct_keys, results);
  query.node = prepare_results(binder, level, std::move(node), results);
  if (plain_distinct) apply_distinct(binder, query);
  if (!distinct_keys.empty()) apply_distinct_on(binder, query, distinct_keys);
  if (!postponed.empty()) query.node = prepare_results(binder, level, std::move(query.node), postponed);
  level.scope = nullptr;
  return query;
}

// The ORDER BY of VALUES or of a set operation sees only the result's columns.
OrderedQuery order_result(Binder& binder, Level& level, const PgQuery__SelectStmt& select, BoundQuery query) {
  const Scope scope{.columns = query.outputs};
  Level own{.outer = &level, .scope = &scope};
  own.enter_clause("ORDER BY");
  SortKeys order = bind_order(binder, own, select, query.outputs);
  refuse(!own.prerequisites.empty(), "a subquery in this ORDER BY");
  return {std::move(query), std::move(order)};
}

}  // namespace

const PgQuery__SelectStmt& as_select(const Ast& node) {
  refuse(node.node_case != PG_NODE(SELECT_STMT), "a statement other than a query here");
  return *node.select_stmt;
}

std::optional<size_t> find_target(Binder& binder, const Level& level, const Ast& node,
                                  const std::vector<NamedExpr>& targets, std::string_view clause) {
  if (node.node_case == PG_NODE(A_CONST)) {
    if (node.a_const->val_case != PG_QUERY__A__CONST__VAL_IVAL)
      throw Error(SqlState::kSyntaxError, "non-integer constant in {}", clause);
    const int position = node.a_const->ival->ival;
    if (position >= 1 && position <= static_cast<int>(targets.size())) return position - 1;
    throw Error(SqlState::kInvalidColumnReference, "{} position {} is not in select list", clause, position);
  }
  if (node.node_case != PG_NODE(COLUMN_REF)) {
    for (const auto& [written, expr] : level.written_targets) {
      if (!same_tree(&written->base, &node.base)) continue;
      if (const auto target = std::ranges::find(targets, expr, &NamedExpr::expr); target != targets.end())
        return target - targets.begin();
    }
    return std::nullopt;
  }
  if (node.column_ref->n_fields != 1) return std::nullopt;
  const std::string name = binder.names(PG_LIST(*node.column_ref, fields))[0];
  const std::vector<size_t> found = matching(targets, name);
  for (const size_t i : found) {
    if (!expression::same(*targets[found[0]].expr, *targets[i].expr))
      throw Error(SqlState::kAmbiguousColumn, "{} \"{}\" is ambiguous", clause, name);
  }
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

BoundQuery make_distinct(Binder& binder, BoundQuery query) {
  plan::Aggregate aggregate;
  // Without a key, there would be a group even of no rows.
  if (query.outputs.empty())
    aggregate.keys.push_back(
        {binder.add_column(TypeId::kBoolean, "key"), expression::make_constant(Value::boolean(true))});
  for (NamedExpr& output : query.outputs) {
    const ExprPtr key = as_key(binder, output.expr);
    output.expr = binder.ref(aggregate.keys.emplace_back(plan::Definition{binder.add_copy(key, output.name), key}).id);
  }
  query.node = plan::make_node(std::move(aggregate), std::move(query.node));
  return query;
}

BoundQuery bind_query(Binder& binder, Level* outer, const PgQuery__SelectStmt& select) {
  check_stack_depth();
  refuse(select.into_clause != nullptr, "SELECT INTO");
  refuse(select.n_locking_clause > 0, "FOR UPDATE or FOR SHARE");
  Level level{.outer = outer};
  bind_with(binder, level, select.with_clause);
  OrderedQuery query;
  if (select.larg != nullptr) {
    query = order_result(binder, level, select, bind_set_operation(binder, level, select));
  } else if (select.n_values_lists > 0) {
    std::vector<Exprs> rows = bind_value_rows(binder, level, PG_LIST(select, values_lists));
    query = order_result(binder, level, select, values_query(binder, level, std::move(rows), {}));
  } else {
    query = bind_select(binder, level, select);
  }

  return {sorted_and_limited(binder, level, select, std::move(query.node), std::move(query.order)),
          std::move(query.outputs)};
}

BoundQuery bind_positional_query(Binder& binder, Level* outer, const PgQuery__SelectStmt& select, size_t count,
                                 size_t* gained) {
  BoundQuery query = bind_query(binder, outer, select);
  const size_t rest =
      has_star(select) ? binder.pins.keep_positions({"list", first_location(select)}, query.outputs, count) : 0;
  if (gained != nullptr) *gained = rest;
  return query;
}

BoundQuery bind_fixed_query(Binder& binder, Level* outer, const PgQuery__SelectStmt& select) {
  size_t gained = 0;
  BoundQuery query = bind_positional_query(binder, outer, select, SIZE_MAX, &gained);
  query.outputs.resize(query.outputs.size() - gained);
  return query;
}

}  // namespace tenon::sql
