// UPDATE and DELETE, and the steps that hold rows.
#include "connectors/memory_table.h"
#include "sql/bind/write/builder.h"

namespace tenon::sql {
namespace {

using catalog::Privilege;

// Sets the builder's node to the rows of the table that WHERE keeps.
void bind_affected_rows(WriteBuilder& builder, Scope& scope, NodeList others, const Ast* where) {
  FromItem table = builder.scan_old_rows();
  builder.node = std::move(table.node);
  scope = std::move(table.scope);
  if (!others.empty()) {
    FromItem from = bind_from(builder.binder, builder.level, others);
    builder.node = plan::make_node(plan::Join{}, std::move(builder.node), std::move(from.node));
    scope.append(std::move(from.scope));
    builder.may_repeat = true;
  }
  builder.level.scope = &scope;
  if (where == nullptr) return;
  builder.level.enter_clause("WHERE");
  const ExprPtr condition = bind_condition(builder.binder, builder.level, *where, "WHERE");
  builder.node = filter_with_subqueries(builder.level, std::move(builder.node), condition);
}

std::optional<Table> bind_update(Binder& binder, Level* outer, const PgQuery__UpdateStmt& update) {
  WriteBuilder builder(binder, outer, *update.relation, "UPDATE", {Privilege::kUpdate});
  Scope scope;
  bind_with(binder, builder.level, update.with_clause);
  bind_affected_rows(builder, scope, PG_LIST(update, from_clause), update.where_clause);
  builder.outcomes = {builder.updating(PG_LIST(update, target_list))};
  return builder.finish(scope, PG_LIST(update, returning_list));
}

std::optional<Table> bind_delete(Binder& binder, Level* outer, const PgQuery__DeleteStmt& remove) {
  WriteBuilder builder(binder, outer, *remove.relation, "DELETE", {Privilege::kDelete});
  Scope scope;
  bind_with(binder, builder.level, remove.with_clause);
  bind_affected_rows(builder, scope, PG_LIST(remove, using_clause), remove.where_clause);
  builder.outcomes = {{Write::Action::kDelete}};
  return builder.finish(scope, PG_LIST(remove, returning_list));
}

}  // namespace

bool is_write(const Ast& node) {
  return node.node_case == PG_NODE(INSERT_STMT) || node.node_case == PG_NODE(UPDATE_STMT) ||
         node.node_case == PG_NODE(DELETE_STMT) || node.node_case == PG_NODE(MERGE_STMT);
}

std::optional<Table> bind_write(Binder& binder, Level* outer, const Ast& node) {
  switch (node.node_case) {
    case PG_NODE(INSERT_STMT): return bind_insert(binder, outer, *node.insert_stmt);
    case PG_NODE(UPDATE_STMT): return bind_update(binder, outer, *node.update_stmt);
    case PG_NODE(DELETE_STMT): return bind_delete(binder, outer, *node.delete_stmt);
    default: bind_merge(binder, *node.merge_stmt); return std::nullopt;
  }
}

std::shared_ptr<connectors::LateTable> make_late_table(const Binder& binder, const ColumnIds& ids) {
  std::vector<Column> columns;
  for (const ColumnId id : ids) columns.push_back({binder.plan.columns.name(id), binder.plan.columns.type(id)});
  return std::make_shared<connectors::LateTable>(connectors::MemoryTable::from_rows(std::move(columns), {}));
}

std::shared_ptr<connectors::LateTable> hold_rows(Binder& binder, Table table) {
  std::shared_ptr<connectors::LateTable> rows = make_late_table(binder, table.ids);
  binder.steps.push_back({binder.finish_step(std::move(table)), std::nullopt, rows});
  return rows;
}

}  // namespace tenon::sql
