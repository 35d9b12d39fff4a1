// The items of a FROM clause.
#include <utility>

#include "core/deep_thread.h"
#include "sql/bind/policies.h"

namespace tenon::sql {
namespace {

// Two columns of a FROM item are two columns though they hold one value: a grouping set can make either NULL.
void separate_columns(Binder& binder, Table& table) {
  plan::ColumnSet seen;
  std::vector<plan::Definition> copies;
  for (size_t i = 0; i < table.ids.size(); ++i) {
    if (seen.insert(table.ids[i]).second) continue;
    const ExprPtr value = binder.ref(table.ids[i]);
    table.ids[i] = copies.emplace_back(plan::Definition{binder.add_copy(value, table.names[i]), value}).id;
  }
  table.node = plan::computed(std::move(table.node), std::move(copies));
}

// Marks the leaves that are made while it lives as lying in one FROM item.
class RelationGuard {
 public:
  RelationGuard(Binder& binder, const PgQuery__Alias* alias, const std::string& own_name)
      : binder_(binder), alias_(alias) {
    name_ = alias != nullptr ? binder.name(alias->aliasname) : own_name;
    if (name_ == kNoAlias) name_.clear();
    binder.enclosing_relations.push_back(static_cast<plan::RelationId>(binder.plan.relation_names.size()));
    binder.plan.relation_names.push_back(name_);
  }
  ~RelationGuard() { binder_.enclosing_relations.pop_back(); }
  RelationGuard(const RelationGuard&) = delete;
  RelationGuard& operator=(const RelationGuard&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }

  [[nodiscard]] FromItem expose(Table table, const std::string& schema = "") const {
    separate_columns(binder_, table);
    ScopeTable named{alias_ != nullptr ? "" : schema, name_, {}, binder_.enclosing_relations.back()};
    for (size_t i = 0; i < table.ids.size(); ++i)
      named.columns.push_back({table.names[i], binder_.ref(table.ids[i]), name_});
    FromItem item{std::move(table.node), {.columns = named.columns}};
    item.scope.tables.push_back(std::move(named));
    return item;
  }

 private:
  Binder& binder_;
  const PgQuery__Alias* alias_;
  std::string name_;
};

// A view's columns are its own, so what lies behind it is not told.
void note_origins(Binder& binder, const catalog::RelationName& name, const Table& table) {
  for (size_t i = 0; i < table.ids.size(); ++i)
    binder.origins[table.ids[i]] = {name.schema, name.name, table.names[i], i + 1};
}

// Naming a column that the user may not read fails. Its values are withheld too, in case some way to it is not checked.
void withhold_columns(Binder& binder, FromItem& item, const ColumnRights& readable) {
  if (!readable.refusal) return;
  const auto refuse_reading =
      std::make_shared<const std::function<void()>>([refusal = *readable.refusal] { throw Error(refusal); });
  std::vector<plan::Definition> nulls;
  for (NamedExpr& column : item.scope.columns) {
    if (readable.cover(column.name)) continue;
    const Type type = column.expr->type;
    nulls.push_back({binder.add_column(type, "withheld"), expression::make_constant(Value::null(type))});
    column.expr = binder.ref(nulls.back().id);
    column.on_read = refuse_reading;
  }
  item.scope.tables[0].columns = item.scope.columns;
  item.node = plan::computed(std::move(item.node), std::move(nulls));
}

FromItem bind_named(Binder& binder, Level& level, const PgQuery__RangeVar& range) {
  const QualifiedName name = binder.qualified(range);
  if (name.schema.empty()) {
    const RelationGuard guard(binder, range.alias, name.name);
    if (std::optional<Table> cte = read_cte(binder, level, name.name)) return guard.expose(std::move(*cte));
  }
  const FoundRelation relation =
      binder.options.relations.find(as_first_read(binder, name), *binder.search_path, binder.stored_view);
  if (binder.reads != nullptr) binder.reads->push_back(relation.name);
  if (binder.reads != nullptr && binder.note_mention) binder.note_mention(range, relation);
  if (relation.view) note_for_lookup(binder, relation);
  FromItem item;
  if (relation.table) {
    const auto bind_written = std::exchange(binder.bind_written_table, nullptr);
    item = bind_written ? bind_written(relation, range.alias) : scan_table(binder, relation, range.alias);
    if (relation.policies && !bind_written && !binder.only_describes) {
      item.node = with_visible_rows(binder, std::move(item.node), *relation.policies, {PolicyCommand::kSelect},
                                    item.scope.columns);
    }
  } else {
    const RelationGuard guard(binder, range.alias, relation.name.name);
    // Where sources are being traced, one that the user may not see behind counts as a table.
    const bool ends_trace = binder.note_scan && relation.is_opaque;
    const bool only_describes = std::exchange(binder.only_describes, binder.only_describes || ends_trace);
    Table view = bind_view(binder, relation);
    binder.only_describes = only_describes;
    for (size_t i = 0; ends_trace && i < view.ids.size(); ++i)
      binder.note_scan(relation.name, view.ids[i], view.names[i]);
    separate_columns(binder, view);
    note_origins(binder, relation.name, view);
    item = guard.expose(std::move(view), relation.name.schema);
  }
  withhold_columns(binder, item, relation.readable);
  item.sql = enquote(relation.name.schema, '"') + "." + enquote(relation.name.name, '"');
  item.source_name = relation.name.name;
  item.scope.tables[0].type_name = relation.name.name;
  if (range.alias != nullptr && range.alias->n_colnames > 0) {
    for (const NamedExpr& column : item.scope.columns)
      item.scope.tables[0].own_names[column.expr->column] = column.name;
  }
  return item;
}

Table bind_failing_rows(Binder& binder, Level& /*level*/, std::span<const std::string> arguments) {
  refuse(binder.reads != nullptr, "failing_rows in a view");
  Table table = bind_view(binder, binder.options.relations.find_failing_rows(arguments[0], arguments[1]));
  table.ids.pop_back();
  table.names.pop_back();
  return table;
}

// A table function that looks into other tables.
struct TableInspector {
  std::string_view name;
  size_t argument_count;
  std::string_view example;
  Table (*bind)(Binder&, Level&, std::span<const std::string>);
};

constexpr std::array<TableInspector, 3> kInspectors{{
    {"profile", 1, "'table'", bind_profile},
    {"profile_join", 3, "'left_table', 'right_table', 'left_key = right_key'", bind_join_profile},
    {"failing_rows", 2, "'scorecard', 'rule'", bind_failing_rows},
}};

Table bind_inspector(Binder& binder, Level& level, const TableInspector& inspector, const PgQuery__FuncCall& call) {
  if (call.n_args != inspector.argument_count || call.agg_distinct != 0 || call.n_agg_order > 0 ||
      call.func_variadic != 0) {
    throw Error(SqlState::kUndefinedFunction, "function {} does not take these arguments", inspector.name)
        .hint("Write {}({}).", inspector.name, inspector.example);
  }
  std::vector<std::string> arguments;
  for (const Ast* argument : PG_LIST(call, args)) arguments.push_back(option_text(binder, *argument, inspector.name));
  return inspector.bind(binder, level, arguments);
}

FromItem bind_value_functions(Binder& binder, Level& level, const PgQuery__RangeFunction& range,
                              const std::string& name) {
  const RelationGuard guard(binder, range.alias, name);
  bool is_value = false;
  FromItem item = guard.expose(bind_functions_in_from(binder, level, range, guard.name(), is_value));
  if (is_value) item.scope.tables[0].value = item.scope.columns[0].expr;
  return item;
}

FromItem bind_function(Binder& binder, Level& level, const PgQuery__RangeFunction& range) {
  const Ast& function = *range.functions[0]->list->items[0];
  const std::string name = result_name(binder, function);
  const bool is_plain_call =
      function.node_case == PG_NODE(FUNC_CALL) && range.is_rowsfrom == 0 && range.n_coldeflist == 0;
  if (!is_plain_call) return bind_value_functions(binder, level, range, name);
  if (std::optional<FromItem> file = bind_file_function(binder, range, name)) return *std::move(file);
  refuse(name.starts_with("read_"), fmt::format("the table function {}", name));
  if (name == "pg_get_keywords" && function.func_call->n_args == 0 && range.ordinality == 0) {
    return scan_table(binder, binder.options.relations.find({"pg_catalog", name}, {}, binder.stored_view), range.alias);
  }
  if (const auto* inspector = std::ranges::find(kInspectors, name, &TableInspector::name);
      inspector != kInspectors.end()) {
    const RelationGuard guard(binder, range.alias, name);
    refuse(range.ordinality != 0, "WITH ORDINALITY on this function");
    return guard.expose(
        located(location_of(function), [&] { return bind_inspector(binder, level, *inspector, *function.func_call); }));
  }
  return bind_value_functions(binder, level, range, name);
}

FromItem bind_table(Binder& binder, Level& level, const Ast& node) {
  switch (node.node_case) {
    case PG_NODE(RANGE_VAR):
      return located(node.range_var->location, [&] { return bind_named(binder, level, *node.range_var); });
    case PG_NODE(RANGE_FUNCTION): return bind_function(binder, level, *node.range_function);
    case PG_NODE(RANGE_SUBSELECT): {
      const RelationGuard guard(binder, node.range_subselect->alias, "");
      const size_t renamed = node.range_subselect->alias != nullptr ? node.range_subselect->alias->n_colnames : 0;
      const PgQuery__SelectStmt& select = as_select(*node.range_subselect->subquery);
      return guard.expose(binder.materialise(bind_positional_query(binder, &level, select, renamed)));
    }
    default: throw unsupported_node(node);
  }
}

const PgQuery__Alias* alias_of(const Ast& node) {
  if (node.node_case == PG_NODE(RANGE_VAR)) return node.range_var->alias;
  return node.node_case == PG_NODE(RANGE_FUNCTION) ? node.range_function->alias : node.range_subselect->alias;
}

}  // namespace

void rename_columns(Binder& binder, std::vector<std::string>& names, NodeList aliases, std::string_view table) {
  if (aliases.size() > names.size()) {
    throw Error(SqlState::kInvalidColumnReference, "table \"{}\" has {} columns available but {} columns specified",
                table, names.size(), aliases.size());
  }
  const std::vector<std::string> given = binder.names(aliases);
  std::copy(given.begin(), given.end(), names.begin());
}

void rename_columns(Binder& binder, Scope& scope, const PgQuery__Alias& alias, std::optional<Pins::Place> place) {
  if (alias.n_colnames == 0) return;
  if (place) binder.pins.keep_positions(*place, scope.columns, alias.n_colnames);
  std::vector<std::string> names;
  for (const NamedExpr& column : scope.columns) names.push_back(column.name);
  rename_columns(binder, names, PG_LIST(alias, colnames), scope.tables[0].name);
  for (size_t i = 0; i < names.size(); ++i) scope.columns[i].name = std::move(names[i]);
  scope.tables[0].columns = scope.columns;
}

FromItem scan_table(Binder& binder, const FoundRelation& relation, const PgQuery__Alias* alias) {
  const RelationGuard guard(binder, alias, relation.name.name);
  note_for_lookup(binder, relation);
  const connectors::TableFacts& facts = relation.table->describe();
  Table table;
  std::vector<Column> columns = facts.columns;
  if (facts.takes_any_column) {
    for (const std::string& name : binder.assumed_columns.by_table[guard.name()])
      columns.push_back({name, TypeId::kText});
  }
  for (const Column& column : columns) {
    table.ids.push_back(binder.add_column(column.type, guard.name() + "." + column.name));
    table.names.push_back(column.name);
  }
  table.node = facts.takes_any_column ? binder.leaf(plan::Values{table.ids})
                                      : binder.leaf(plan::Scan{relation.table, relation.name.name, table.ids});
  binder.file_columns.add_table(relation.table, table.ids,
                                binder.in_opaque_view || relation.policies || relation.readable.refusal);
  for (size_t i = 0; binder.note_scan && !relation.name.schema.empty() && i < table.ids.size(); ++i)
    binder.note_scan(relation.name, table.ids[i], table.names[i]);
  if (!relation.name.schema.empty()) note_origins(binder, relation.name, table);
  if (relation.fill) {
    binder.unfilled_scans.push_back({table.ids[0], relation.fill});
  } else if (relation.table_oid && facts.estimated_rows == 0) {
    binder.valueless_columns.insert(table.ids.begin(), table.ids.end());
  }
  if (relation.row_test) {
    binder.class_columns.insert(table.ids[0]);
    const ExprPtr exists = expression::make_call(relation.row_test, TypeId::kBoolean, {binder.ref(table.ids[0])});
    table.node = plan::filtered(std::move(table.node), {exists});
  }
  FromItem item = guard.expose(std::move(table), relation.name.schema);
  if (relation.table_oid) item.scope.tables[0].table_oid = expression::make_constant(*relation.table_oid);
  for (const size_t column : facts.primary_key)
    item.scope.tables[0].primary_key.push_back(item.scope.columns[column].expr);
  return item;
}

FromItem bind_from_item(Binder& binder, Level& level, const Ast& node) {
  check_stack_depth();
  if (node.node_case == PG_NODE(JOIN_EXPR)) return bind_join(binder, level, *node.join_expr);
  FromItem item = bind_maybe_looked_up(binder, level, node, [&] { return bind_table(binder, level, node); });
  if (const PgQuery__Alias* alias = alias_of(node)) {
    // A subquery keeps its own positions, and those of a function cannot change.
    const bool is_table = node.node_case == PG_NODE(RANGE_VAR) || !item.sql.empty();
    located(location_of(node), [&] {
      rename_columns(binder, item.scope, *alias,
                     is_table ? std::optional(Pins::Place{"alias", first_location(node)}) : std::nullopt);
    });
  }
  return item;
}

FromItem bind_from(Binder& binder, Level& level, NodeList items) {
  if (items.empty()) return {binder.leaf(plan::Values{.rows = {{}}})};
  FromItem all = bind_from_item(binder, level, *items[0]);
  for (const Ast* item : items.subspan(1)) {
    plan::Join join;
    FromItem right = bind_right_of(binder, level, all.scope, *item, join.lateral);
    place_lookup(join, all, right);
    all.node = plan::make_node(std::move(join), std::move(all.node), std::move(right.node));
    located(location_of(*item), [&] { all.scope.append(std::move(right.scope)); });
  }
  if (all.lookup) throw Error(SqlState::kSyntaxError, "hint {} fits no join of the query", all.lookup->hint);
  return all;
}

}  // namespace tenon::sql
