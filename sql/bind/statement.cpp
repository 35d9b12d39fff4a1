// Statements, by their kind.
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

plan::Plan bind_plan(Binder& binder, const Ast& node) {
  return binder.finish(binder.materialise(bind_query(binder, nullptr, as_select(node))));
}

Query bind_query_with_origins(Binder& binder, const Ast& node) {
  Query query{bind_plan(binder, node)};
  // GROUP BY and DISTINCT give a column a new id.
  std::map<ColumnId, ColumnId> grouped;
  plan::for_each_node(*query.plan.root, [&](const plan::Node& part) {
    const auto* aggregate = part.as<plan::Aggregate>();
    if (aggregate == nullptr) return;
    for (const plan::Definition& key : aggregate->keys) {
      if (key.expr->is_column() && key.expr->column != key.id) grouped[key.id] = key.expr->column;
    }
  });
  for (ColumnId id : query.plan.result) {
    while (!binder.origins.contains(id) && grouped.contains(id)) id = grouped[id];
    query.origins.push_back(binder.origins[id]);
  }
  return query;
}

Call bind_procedure_call(Binder& binder, const PgQuery__FuncCall& written) {
  refuse(written.agg_star != 0 || written.agg_distinct != 0 || written.n_agg_order > 0 || written.func_variadic != 0,
         "this form of CALL");
  Call call{binder.qualified(binder.names(PG_LIST(written, funcname)))};
  call.name = {ascii_lower(call.name.schema), ascii_lower(call.name.name)};
  for (const Ast* node : PG_LIST(written, args)) {
    const PgQuery__NamedArgExpr* named = node->node_case == PG_NODE(NAMED_ARG_EXPR) ? node->named_arg_expr : nullptr;
    const Value value =
        bind_constant(binder, named != nullptr ? *named->arg : *node, TypeId::kText, "CALL").value_or(Value::text(""));
    if (value.is_null()) throw Error(SqlState::kNullValueNotAllowed, "an argument of CALL must not be NULL");
    if (named == nullptr) {
      if (!call.named_arguments.empty())
        throw Error(SqlState::kSyntaxError, "positional argument cannot follow named argument");
      call.arguments.push_back(value.string());
    } else if (!call.named_arguments.emplace(binder.name(named->name), value.string()).second) {
      throw Error(SqlState::kSyntaxError, "argument name \"{}\" used more than once", binder.name(named->name));
    }
  }
  return call;
}

Command bind_command(Binder& binder, const Statement& statement) {
  if (std::optional<Command> definition = bind_definition(binder, statement)) return std::move(*definition);
  const Ast& node = statement.tree();
  if (std::optional<Command> command = bind_session_command(binder, node)) return std::move(*command);
  if (std::optional<Command> command = bind_access(binder, node)) return std::move(*command);
  switch (node.node_case) {
    case PG_NODE(SELECT_STMT): return bind_query_with_origins(binder, node);
    case PG_NODE(EXPLAIN_STMT): return bind_explain(binder, *node.explain_stmt);
    case PG_NODE(INSERT_STMT): return bind_insert(binder, *node.insert_stmt);
    case PG_NODE(UPDATE_STMT): return bind_update(binder, *node.update_stmt);
    case PG_NODE(DELETE_STMT): return bind_delete(binder, *node.delete_stmt);
    case PG_NODE(COPY_STMT): return bind_copy(binder, *node.copy_stmt);
    case PG_NODE(CALL_STMT): return bind_procedure_call(binder, *node.call_stmt->funccall);
    case PG_NODE(TRUNCATE_STMT): {
      Truncate truncate;
      for (const Ast* table : PG_LIST(*node.truncate_stmt, relations))
        truncate.tables.push_back(binder.qualified(*table->range_var));
      return truncate;
    }
    default: throw unsupported_node(node);
  }
}

}  // namespace

Command bind(const Statement& statement, const BindOptions& options) {
  try {
    std::vector<std::shared_ptr<Type>> parameter_types;
    Command command = with_binder(statement, options, [&](Binder& binder) {
      Command bound = bind_command(binder, statement);
      fill_scans(binder, 0);
      parameter_types = binder.parameter_types;
      return bound;
    });
    if (options.parameter_types == nullptr) return command;
    options.parameter_types->clear();
    for (const std::shared_ptr<Type>& type : parameter_types) {
      options.parameter_types->push_back(type->id == TypeId::kUnknown ? TypeId::kText : *type);
    }
    return command;
  } catch (Error& error) {
    if (may_hold_password(statement)) error.set_offset(-1);
    if (error.offset()) error.set_offset(statement.grammar_text().original_offset(static_cast<int>(*error.offset())));
    throw;
  }
}

}  // namespace tenon::sql
