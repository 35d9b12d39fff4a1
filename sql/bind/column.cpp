// Column references and the select list.
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

const ScopeTable& find_table(const Level& level, const QualifiedName& name) {
  std::vector<ScopeTable> visible;
  for (const Level* at = &level; at != nullptr; at = at->outer) {
    if (at->scope == nullptr) continue;
    if (const ScopeTable* table = at->scope->find_table(name.schema, name.name)) return *table;
    for (const ScopeTable& table : at->scope->tables) visible.push_back({.name = table.name});
  }
  throw with_nearest(Error(SqlState::kUndefinedTable, "missing FROM-clause entry for table \"{}\"", name.to_string()),
                     name.name, visible);
}

bool is_star(const Ast& node) {
  return node.node_case == PG_NODE(COLUMN_REF) &&
         PG_LIST(*node.column_ref, fields).back()->node_case == PG_NODE(A_STAR);
}

const NamedExpr* find_at(const Level& level, const Pins::Origin& origin, const std::string& name) {
  size_t depth = 0;
  for (const Level* at = &level; at != nullptr; at = at->outer) {
    if (at->scope == nullptr || depth++ < origin.depth) continue;
    const auto name_in_table = [&](const NamedExpr& column) {
      return column.table == origin.table ? std::string_view(column.name) : std::string_view();
    };
    const std::vector<size_t> found = matching(at->scope->columns, name, name_in_table);
    if (found.size() > 1) return find_column(at->scope->columns, name);
    return found.empty() ? nullptr : &at->scope->columns[found[0]];
  }
  return nullptr;
}

// The innermost query that has a column of that name gives it. In a view, the table that had it at first does.
const NamedExpr* find_unqualified(Binder& binder, const Level& level, const std::string& name, int location) {
  if (const std::optional<Pins::Origin> origin = binder.pins.origin_of(location)) return find_at(level, *origin, name);
  const NamedExpr* found = nullptr;
  size_t depth = 0;
  size_t tables = 0;
  for (const Level* at = &level; at != nullptr; at = at->outer) {
    if (at->scope == nullptr) continue;
    if (found == nullptr) found = find_column(at->scope->columns, name);
    if (found != nullptr && !binder.pins.is_recording()) return found;
    depth += found == nullptr ? 1 : 0;
    tables += at->scope->tables.size();
  }
  if (found != nullptr && tables > 1) binder.pins.record_origin(location, {depth, found->table});
  return found;
}

struct Label {
  std::string name;
  bool strong = true;  // a weak one gives way to the name of a cast around it
};

// The name that PostgreSQL gives to a result column with no alias.
Label label_of(Binder& binder, const Ast& node) {
  switch (node.node_case) {
    case PG_NODE(COLUMN_REF):
      return {binder.names(PG_LIST(*node.column_ref, fields))
                  .rbegin()[is_star(node) && node.column_ref->n_fields > 1 ? 1 : 0]};
    case PG_NODE(ROW_EXPR): return {"row"};
    case PG_NODE(FUNC_CALL): return {binder.names(PG_LIST(*node.func_call, funcname)).back()};
    case PG_NODE(COALESCE_EXPR): return {"coalesce"};
    case PG_NODE(A_ARRAY_EXPR): return {"array"};
    case PG_NODE(A_INDIRECTION): {
      for (size_t i = node.a_indirection->n_indirection; i-- > 0;) {
        const Ast& step = *node.a_indirection->indirection[i];
        if (step.node_case == PG_NODE(STRING)) return {binder.name(step.string->sval)};
      }
      return label_of(binder, *node.a_indirection->arg);
    }
    case PG_NODE(GROUPING_FUNC): return {"grouping"};
    case PG_NODE(COLLATE_CLAUSE): return label_of(binder, *node.collate_clause->arg);
    case PG_NODE(MIN_MAX_EXPR):
      return {node.min_max_expr->op == PG_QUERY__MIN_MAX_OP__IS_GREATEST ? "greatest" : "least"};
    case PG_NODE(A_EXPR):
      if (node.a_expr->kind == PG_QUERY__A__EXPR__KIND__AEXPR_NULLIF) return {"nullif"};
      break;
    case PG_NODE(TYPE_CAST): {
      Label inner = label_of(binder, *node.type_cast->arg);
      return inner.strong ? inner : Label{binder.names(PG_LIST(*node.type_cast->type_name, names)).back(), false};
    }
    case PG_NODE(CASE_EXPR): {
      Label inner =
          node.case_expr->defresult != nullptr ? label_of(binder, *node.case_expr->defresult) : Label{"", false};
      return inner.strong ? inner : Label{"case", false};
    }
    case PG_NODE(SQLVALUE_FUNCTION): {
      const std::string_view name =
          protobuf_c_enum_descriptor_get_value(&pg_query__sqlvalue_function_op__descriptor, node.sqlvalue_function->op)
              ->name;
      const size_t start = name.find('_') + 1;
      return {ascii_lower(name.substr(start, name.size() - start - (name.ends_with("_N") ? 2 : 0)))};
    }
    case PG_NODE(SUB_LINK): {
      if (node.sub_link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXISTS_SUBLINK) return {"exists"};
      if (node.sub_link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__ARRAY_SUBLINK) return {"array"};
      const PgQuery__SelectStmt* select = node.sub_link->subselect->select_stmt;
      while (select->larg != nullptr) select = select->larg;
      if (node.sub_link->sub_link_type != PG_QUERY__SUB_LINK_TYPE__EXPR_SUBLINK || select->n_target_list == 0) break;
      const PgQuery__ResTarget& target = *select->target_list[0]->res_target;
      return {*target.name != '\0' ? binder.name(target.name) : label_of(binder, *target.val).name};
    }
    default: break;
  }
  return {"?column?", false};
}

}  // namespace

const std::vector<NamedExpr>& expand_star(Binder& binder, const Level& level, const PgQuery__ColumnRef& star) {
  const size_t table_count = level.scope != nullptr ? level.scope->tables.size() : 0;
  binder.stars_on_joins += table_count > 1 ? 1 : 0;
  if (star.n_fields == 1 && table_count == 0)
    throw Error(SqlState::kSyntaxError, "SELECT * with no tables specified is not valid");
  const NodeList table = PG_LIST(star, fields).first(star.n_fields - 1);
  const std::vector<NamedExpr>& columns =
      table.empty() ? level.scope->columns : find_table(level, binder.qualified(binder.names(table))).columns;
  for (const NamedExpr& column : columns) column.read();
  return columns;
}

NamedExpr bind_column(Binder& binder, Level& level, const PgQuery__ColumnRef& reference) {
  std::vector<std::string> parts = binder.names(PG_LIST(reference, fields));
  const std::string name = std::move(parts.back());
  parts.pop_back();
  const auto named = [&](const NamedExpr& column) {
    if (binder.reads != nullptr && binder.note_column) binder.note_column(reference, column);
    return column.read();
  };
  if (!parts.empty()) {
    const ScopeTable& table = find_table(level, binder.qualified(parts));
    if (PG_LIST(reference, fields).back()->node_case == PG_NODE(A_STAR))
      return {table.name, whole_row(binder, level, table)};
    if (const NamedExpr* column = find_column(table.columns, name)) return named(*column);
    if (name == "tableoid" && table.table_oid) return {name, table.table_oid};
    binder.assumed_columns.assume(table.name, name);
    throw with_nearest(Error(SqlState::kUndefinedColumn, "column {}.{} does not exist", parts.back(), name), name,
                       table.columns);
  }
  if (const NamedExpr* column = find_unqualified(binder, level, name, reference.location)) return named(*column);
  std::vector<NamedExpr> visible;
  for (const Level* at = &level; at != nullptr; at = at->outer) {
    if (at->scope == nullptr) continue;
    if (const ScopeTable* table = at->scope->find_table("", name)) return {name, whole_row(binder, level, *table)};
    if (const std::vector<ScopeTable>& tables = at->scope->tables;
        name == "tableoid" && tables.size() == 1 && tables[0].table_oid)
      return {name, tables[0].table_oid};
    visible.insert(visible.end(), at->scope->columns.begin(), at->scope->columns.end());
  }
  for (const auto& [table, columns] : binder.assumed_columns.by_table) {
    if (std::ranges::count(columns, name) > 0 || binder.assumed_columns.assume(table, name)) break;
  }
  throw with_nearest(Error(SqlState::kUndefinedColumn, "column \"{}\" does not exist", name), name, visible);
}

std::string result_name(Binder& binder, const Ast& node) { return label_of(binder, node).name; }

bool has_star(const PgQuery__SelectStmt& select) {
  return std::ranges::any_of(PG_LIST(select, target_list),
                             [](const Ast* item) { return is_star(*item->res_target->val); });
}

std::vector<NamedExpr> bind_targets(Binder& binder, Level& level, NodeList targets) {
  std::vector<NamedExpr> outputs;
  for (const Ast* item : targets) {
    const PgQuery__ResTarget& target = *item->res_target;
    const Ast& value = *target.val;
    located(target.location, [&] {
      if (const std::optional<std::vector<NamedExpr>> columns = expand_fields(binder, level, value)) {
        outputs.insert(outputs.end(), columns->begin(), columns->end());
        return;
      }
      const size_t prerequisites = level.prerequisites.size();
      outputs.push_back(value.node_case == PG_NODE(COLUMN_REF)
                            ? bind_column(binder, level, *value.column_ref)
                            : NamedExpr{label_of(binder, value).name, bind_expression(binder, level, value)});
      const bool is_folded = outputs.back().expr->is_constant() && value.node_case != PG_NODE(A_CONST);
      if (is_folded || level.prerequisites.size() > prerequisites)
        level.written_targets.emplace_back(&value, outputs.back().expr);
      if (*target.name != '\0') outputs.back().name = binder.name(target.name);
    });
  }
  return outputs;
}

}  // namespace tenon::sql
