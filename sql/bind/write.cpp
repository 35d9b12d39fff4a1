// INSERT, UPDATE and DELETE, each as the query that gives the rows to write.
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

using expression::make_constant;

FoundRelation find_target_table(Binder& binder, const PgQuery__RangeVar& range, bool inserts = false) {
  return located(range.location,
                 [&] { return binder.options.relations.find_to_write(binder.qualified(range), inserts); });
}

std::span<const Column> own_columns(const FoundRelation& table) {
  const std::vector<Column>& columns = table.table->describe().columns;
  return std::span(columns).first(columns.size() - (table.is_foreign_target ? 0 : 1));
}

// A server checks lengths and ranges itself, so that it can refuse a single row.
ExprPtr inserted(Binder& binder, const ExprPtr& value, const FoundRelation& table, size_t position) {
  Column column = own_columns(table)[position];
  // Text keeps every digit, and is one type for all the rows of VALUES.
  if (std::ranges::count(table.guessed_columns, position) > 0 &&
      (value->type.is_any_number() || value->type.is_string() || value->type.id == TypeId::kUnknown)) {
    column.type = TypeId::kText;
  }
  if (table.table->remote() != nullptr) {
    if (column.type.is_string()) column.type = TypeId::kText;
    if (column.type.is_integer()) column.type = TypeId::kBigint;
    if (column.type.id == TypeId::kNumeric) column.type.precision = Type::kMaxPrecision;
  }
  return assigned(binder, value, column);
}

size_t find_target_column(Binder& binder, const FoundRelation& table, const PgQuery__ResTarget& target,
                          std::vector<size_t>& taken) {
  return located(target.location, [&] {
    refuse(target.n_indirection > 0 && table.is_foreign_target, "writing to a part of a foreign table's column");
    const std::string name = binder.name(target.name);
    const std::vector<size_t> found = matching(own_columns(table), name);
    if (found.size() != 1) {
      throw with_nearest(
          Error(SqlState::kUndefinedColumn, "column \"{}\" of relation \"{}\" does not exist", name, table.name.name),
          name, own_columns(table));
    }
    if (target.n_indirection == 0 && std::ranges::count(taken, found[0]) > 0) {
      throw Error(SqlState::kDuplicateColumn, "column \"{}\" specified more than once", name);
    }
    return taken.emplace_back(found[0]);
  });
}

// The subscripts and fields after the name of an INSERT's column.
NodeList path_of(const PgQuery__InsertStmt& insert, size_t position) {
  return position < insert.n_cols ? PG_LIST(*insert.cols[position]->res_target, indirection) : NodeList();
}

// `whole` is the column's value so far.
ExprPtr assigned_to_part(Binder& binder, Level& level, const ExprPtr& whole, NodeList path, const ExprPtr& value,
                         const std::string& column) {
  return with_part(binder, level, whole, path, [&](const Type& type) {
    return assigned(binder, value, {column, type});
  });
}

void check_width(size_t values, std::vector<size_t>& columns, bool listed) {
  if (values > columns.size()) throw Error(SqlState::kSyntaxError, "INSERT has more expressions than target columns");
  if (listed && values < columns.size())
    throw Error(SqlState::kSyntaxError, "INSERT has more target columns than expressions");
  columns.resize(values);
}

// Each row of VALUES is cast to the table's types by itself, as in PostgreSQL, not first to a common type.
BoundQuery bind_inserted_rows(Binder& binder, Level& level, const FoundRelation& table,
                              const PgQuery__InsertStmt& insert, std::vector<size_t>& columns) {
  if (insert.select_stmt == nullptr) {
    columns.clear();
    return {binder.leaf(plan::Values{.rows = {{}}})};
  }
  const PgQuery__SelectStmt& select = as_select(*insert.select_stmt);
  if (select.n_values_lists == 0 || select.n_sort_clause > 0 || select.limit_count != nullptr ||
      select.limit_offset != nullptr || select.with_clause != nullptr) {
    BoundQuery query = bind_query(binder, &level, select);
    check_width(query.outputs.size(), columns, insert.n_cols > 0);
    return query;
  }
  const auto default_value = [&](size_t i) {
    refuse(table.is_foreign_target, "DEFAULT among the values for a foreign table");
    refuse(!path_of(insert, i).empty(), "DEFAULT for a part of a column");
    return make_constant(i < columns.size() ? table.defaults[columns[i]] : Value());
  };
  std::vector<Exprs> rows = bind_value_rows(binder, level, PG_LIST(select, values_lists), default_value);
  check_width(rows[0].size(), columns, insert.n_cols > 0);
  for (size_t i = 0; i < columns.size(); ++i) {
    Column part = own_columns(table)[columns[i]];
    Level unused{.outer = &level};
    part.type = bind_path(binder, unused, make_constant(Value::null(part.type)), path_of(insert, i))->type;
    for (Exprs& row : rows)
      row[i] =
          path_of(insert, i).empty() ? inserted(binder, row[i], table, columns[i]) : assigned(binder, row[i], part);
  }
  const std::vector<Type> types = expression::types_of(rows[0]);
  return values_query(binder, level, std::move(rows), types);
}

// The rows of the table that WHERE keeps. Its outputs are the table's columns and then the row id.
BoundQuery bind_affected_rows(Binder& binder, Level& level, Scope& scope, FromItem table, NodeList others,
                              const Ast* where) {
  BoundQuery query{std::move(table.node), table.scope.columns};
  scope = std::move(table.scope);
  scope.columns.pop_back();
  scope.tables[0].columns.pop_back();
  if (!others.empty()) {
    FromItem from = bind_from(binder, level, others);
    query.node = plan::make_node(plan::Join{}, std::move(query.node), std::move(from.node));
    scope.append(std::move(from.scope));
  }
  level.scope = &scope;
  if (where == nullptr) return query;
  level.enter_clause("WHERE");
  const ExprPtr condition = bind_condition(binder, level, *where, "WHERE");
  query.node = filter_with_subqueries(level, std::move(query.node), condition);
  return query;
}

Conflict bind_conflict(Binder& binder, const FoundRelation& table, const PgQuery__InsertStmt& insert) {
  const PgQuery__OnConflictClause& clause = *insert.on_conflict_clause;
  Conflict conflict;
  if (const PgQuery__InferClause* key = clause.infer) {
    refuse(*key->conname != '\0' || key->where_clause != nullptr,
           "ON CONFLICT with ON CONSTRAINT or an index's condition");
    for (const Ast* item : PG_LIST(*key, index_elems)) {
      const PgQuery__IndexElem& part = *item->index_elem;
      refuse(part.expr != nullptr || part.n_collation + part.n_opclass > 0, "ON CONFLICT on anything but columns");
      PgQuery__ResTarget named = PG_QUERY__RES_TARGET__INIT;
      named.name = part.name;
      named.location = key->location;
      find_target_column(binder, table, named, conflict.key);
    }
  }
  if (clause.action != PG_QUERY__ON_CONFLICT_ACTION__ONCONFLICT_UPDATE) return conflict;
  if (conflict.key.empty())
    throw Error(SqlState::kSyntaxError, "ON CONFLICT DO UPDATE needs the columns of a key").at(clause.location);

  PgQuery__Alias excluded = PG_QUERY__ALIAS__INIT;
  excluded.aliasname = const_cast<char*>("excluded");
  FromItem old_row = scan_table(binder, table, insert.relation->alias);
  FromItem new_row = scan_table(binder, table, &excluded);
  conflict.old_row = old_row.node->as<plan::Scan>()->ids;
  conflict.new_row = new_row.node->as<plan::Scan>()->ids;
  old_row.scope.append(std::move(new_row.scope));
  Level level{.scope = &old_row.scope};
  level.enter_clause("ON CONFLICT");
  std::vector<size_t> taken;
  for (const Ast* item : PG_LIST(clause, target_list)) {
    const size_t column = find_target_column(binder, table, *item->res_target, taken);
    const ExprPtr value = bind_expression(binder, level, *item->res_target->val);
    const Column& target = own_columns(table)[column];
    const bool is_alike = (value->type.is_string() && target.type.is_string()) ||
                          (value->type.is_any_number() && target.type.is_any_number() && !target.type.is_integer()) ||
                          (value->type.is_integer() && target.type.is_integer());
    conflict.assignments.emplace_back(column, is_alike ? value : assigned(binder, value, target));
  }
  if (clause.where_clause != nullptr)
    conflict.condition = as_condition(binder, bind_expression(binder, level, *clause.where_clause), "WHERE");
  refuse(!level.prerequisites.empty(), "a subquery in ON CONFLICT");
  return conflict;
}

}  // namespace

ExprPtr assigned(Binder& binder, const ExprPtr& written, const Column& column) {
  const ExprPtr value = binder.file_columns.fitted_to(written, column.type);
  if (cast_context(value->type, column.type) > CastContext::kAssignment) {
    throw binder.file_columns.explained(
        Error(SqlState::kDatatypeMismatch, "column \"{}\" is of type {} but expression is of type {}", column.name,
              column.type.base_name(), value->type.base_name())
            .hint("Cast the expression."),
        {value});
  }
  return expression::make_cast(value, column.type, binder.context, false);
}

Write bind_insert(Binder& binder, const PgQuery__InsertStmt& insert) {
  refuse(insert.n_returning_list > 0, "RETURNING");
  refuse(insert.override != PG_QUERY__OVERRIDING_KIND__OVERRIDING_NOT_SET, "OVERRIDING");
  const FoundRelation table = find_target_table(binder, *insert.relation, true);
  refuse(insert.on_conflict_clause != nullptr && !table.is_foreign_target, "ON CONFLICT on a session table");
  const std::span<const Column> all = own_columns(table);
  std::vector<size_t> columns;
  for (const Ast* target : PG_LIST(insert, cols)) find_target_column(binder, table, *target->res_target, columns);
  for (size_t i = 0; i < all.size() && insert.n_cols == 0; ++i) columns.push_back(i);

  Level level;
  bind_with(binder, level, insert.with_clause);
  BoundQuery given = bind_inserted_rows(binder, level, table, insert, columns);
  BoundQuery rows{std::move(given.node)};
  if (table.is_foreign_target) {
    refuse(columns.empty(), "DEFAULT VALUES for a foreign table");
    for (size_t i = 0; i < columns.size(); ++i)
      rows.outputs.push_back({all[columns[i]].name, inserted(binder, given.outputs[i].expr, table, columns[i])});
    std::optional<Conflict> conflict;
    if (insert.on_conflict_clause != nullptr) conflict = bind_conflict(binder, table, insert);
    return {Write::Kind::kInsert, table.name, binder.finish(binder.materialise(std::move(rows))),
            table.table,          columns,    conflict};
  }
  for (size_t i = 0; i < all.size(); ++i) rows.outputs.push_back({all[i].name, make_constant(table.defaults[i])});
  for (const size_t column : columns) rows.outputs[column].expr = make_constant(Value::null(all[column].type));
  Exprs values;
  for (size_t i = 0; i < columns.size(); ++i) {
    ExprPtr& value = rows.outputs[columns[i]].expr;
    values.push_back(value = assigned_to_part(binder, level, value, path_of(insert, i), given.outputs[i].expr,
                                              all[columns[i]].name));
  }
  rows.node = with_prerequisites(level, std::move(rows.node), values);
  return {Write::Kind::kInsert, table.name, binder.finish(binder.materialise(std::move(rows)))};
}

Write bind_update(Binder& binder, const PgQuery__UpdateStmt& update) {
  refuse(update.n_returning_list > 0, "RETURNING");
  const FoundRelation table = find_target_table(binder, *update.relation);
  Level level;
  Scope scope;
  bind_with(binder, level, update.with_clause);
  BoundQuery rows = bind_affected_rows(binder, level, scope, scan_table(binder, table, update.relation->alias),
                                       PG_LIST(update, from_clause), update.where_clause);
  level.enter_clause("UPDATE");
  std::vector<size_t> taken;
  Exprs values;
  Exprs row;  // of SET (a, b) = …
  for (const Ast* item : PG_LIST(update, target_list)) {
    const size_t column = find_target_column(binder, table, *item->res_target, taken);
    const Ast& value = *item->res_target->val;
    if (value.node_case == PG_NODE(MULTI_ASSIGN_REF)) {
      const PgQuery__MultiAssignRef& part = *value.multi_assign_ref;
      if (part.colno == 1) row = bind_row(binder, level, *part.source);
      if (static_cast<int>(row.size()) != part.ncolumns)
        throw Error(SqlState::kSyntaxError, "number of columns does not match number of values");
      values.push_back(row[part.colno - 1]);
    } else {
      values.push_back(value.node_case == PG_NODE(SET_TO_DEFAULT) ? make_constant(table.defaults[column])
                                                                  : bind_expression(binder, level, value));
    }
    const NodeList path = PG_LIST(*item->res_target, indirection);
    refuse(!path.empty() && value.node_case == PG_NODE(SET_TO_DEFAULT), "DEFAULT for a part of a column");
    ExprPtr& whole = rows.outputs[column].expr;
    values.back() = whole = located(location_of(value), [&] {
      return assigned_to_part(binder, level, whole, path, values.back(), own_columns(table)[column].name);
    });
  }
  rows.node = with_prerequisites(level, std::move(rows.node), values);
  return {Write::Kind::kUpdate, table.name, binder.finish(binder.materialise(std::move(rows)))};
}

Write bind_delete(Binder& binder, const PgQuery__DeleteStmt& remove) {
  refuse(remove.n_returning_list > 0, "RETURNING");
  const FoundRelation table = find_target_table(binder, *remove.relation);
  Level level;
  Scope scope;
  bind_with(binder, level, remove.with_clause);
  BoundQuery rows = bind_affected_rows(binder, level, scope, scan_table(binder, table, remove.relation->alias),
                                       PG_LIST(remove, using_clause), remove.where_clause);
  rows.outputs.erase(rows.outputs.begin(), rows.outputs.end() - 1);
  return {Write::Kind::kDelete, table.name, binder.finish(binder.materialise(std::move(rows)))};
}

}  // namespace tenon::sql
