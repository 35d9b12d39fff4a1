// Statements, by their kind.
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

void find_origins(Binder& binder, Query& query) {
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
}

const PgQuery__WithClause* with_clause_of(const Ast& node) {
  switch (node.node_case) {
    case PG_NODE(INSERT_STMT): return node.insert_stmt->with_clause;
    case PG_NODE(UPDATE_STMT): return node.update_stmt->with_clause;
    case PG_NODE(DELETE_STMT): return node.delete_stmt->with_clause;
    case PG_NODE(MERGE_STMT): return node.merge_stmt->with_clause;
    default: return as_select(node).with_clause;
  }
}

Query finish_query(Binder& binder, std::optional<Table> rows, bool writes) {
  Query query{.steps = std::move(binder.steps), .is_write = writes, .has_side_effects = binder.has_side_effects};
  if (!rows) return query;
  query.plan = binder.finish(*std::move(rows));
  find_origins(binder, query);
  return query;
}

Prepare bind_prepare(Binder& binder, const Statement& statement) {
  const PgQuery__PrepareStmt& written = *statement.tree().prepare_stmt;
  const size_t start = statement.grammar_text().query_start;
  Prepare prepare{binder.name(written.name), read_statement(statement.text().substr(start))};
  for (const Ast* type : PG_LIST(written, argtypes)) {
    const bool is_open = binder.names(PG_LIST(*type->type_name, names)).back() == "unknown";
    prepare.parameter_types.push_back(is_open ? Type() : bind_type(binder, *type->type_name));
  }
  BindOptions describing = binder.options;
  describing.parameter_types = &prepare.parameter_types;
  try {
    static_cast<void>(bind(*prepare.statement, describing));
  } catch (Error& error) {
    error.set_offset(-1);
    throw;
  }
  return prepare;
}

Query bind_execute(Binder& binder, const PgQuery__ExecuteStmt& execute) {
  const Prepare& prepared = binder.options.relations.find_prepared(binder.name(execute.name));
  if (execute.n_params != prepared.parameter_types.size()) {
    throw Error(SqlState::kSyntaxError, "wrong number of parameters for prepared statement \"{}\"", prepared.name)
        .detail("Expected {} parameters but got {}.", prepared.parameter_types.size(), execute.n_params);
  }
  std::vector<Value> values;
  for (const Ast* node : PG_LIST(execute, params)) {
    // A parameter has no length or scale.
    const Type& declared = prepared.parameter_types[values.size()];
    const Type type = declared.is_numeric() ? TypeId::kPlainNumeric
                                            : (declared.id == TypeId::kVarchar ? Type(declared.id) : declared);
    values.push_back(bind_constant(binder, *node, type, "EXECUTE").value_or(Value::null(type)));
  }
  binder.executed_with = &values;
  binder.text = &prepared.statement->grammar_text();
  try {
    return bind_rows(binder, prepared.statement->tree());
  } catch (Error& error) {
    error.set_offset(-1);
    throw;
  }
}

std::vector<QualifiedName> bind_vacuumed(Binder& binder, const PgQuery__VacuumStmt& vacuum) {
  // Tenon's one way to tidy a table does all that these ask.
  constexpr std::array<std::string_view, 4> kMet{"full", "freeze", "analyze", "disable_page_skipping"};
  for (const Ast* option : PG_LIST(vacuum, options)) {
    refuse(std::ranges::count(kMet, option->def_elem->defname) == 0,
           fmt::format("the option {} of VACUUM or ANALYZE", option->def_elem->defname));
  }
  std::vector<QualifiedName> tables;
  for (const Ast* table : PG_LIST(vacuum, rels)) tables.push_back(binder.qualified(*table->vacuum_relation->relation));
  return tables;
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
  if (std::optional<Command> policy = bind_policy_definition(binder, statement)) return std::move(*policy);
  if (std::optional<Command> naming = bind_naming(binder, statement.tree())) return std::move(*naming);
  if (std::optional<Command> table = bind_table_definition(binder, statement)) return std::move(*table);
  if (std::optional<Command> definition = bind_definition(binder, statement)) return std::move(*definition);
  const Ast& node = statement.tree();
  if (std::optional<Command> command = bind_session_command(binder, node)) {
    if (auto* declare = std::get_if<DeclareCursor>(&*command)) declare->text = statement.shown_text();
    return std::move(*command);
  }
  if (std::optional<Command> command = bind_access(binder, node)) return std::move(*command);
  switch (node.node_case) {
    case PG_NODE(SELECT_STMT):
    case PG_NODE(INSERT_STMT):
    case PG_NODE(UPDATE_STMT):
    case PG_NODE(DELETE_STMT):
    case PG_NODE(MERGE_STMT):
    case PG_NODE(EXECUTE_STMT): return bind_rows(binder, node);
    case PG_NODE(EXPLAIN_STMT): return bind_explain(binder, *node.explain_stmt);
    case PG_NODE(PREPARE_STMT): return bind_prepare(binder, statement);
    case PG_NODE(COPY_STMT):
      if (node.copy_stmt->is_from == 0) return bind_copy(binder, *node.copy_stmt);
      bind_copy_from(binder, *node.copy_stmt);
      return finish_query(binder, std::nullopt, true);
    case PG_NODE(VACUUM_STMT):
      return Vacuum{bind_vacuumed(binder, *node.vacuum_stmt), node.vacuum_stmt->is_vacuumcmd == 0};
    case PG_NODE(CALL_STMT): return bind_procedure_call(binder, *node.call_stmt->funccall);
    case PG_NODE(TRUNCATE_STMT): {
      Truncate truncate{{}, node.truncate_stmt->restart_seqs != 0, dependents_of(node.truncate_stmt->behavior)};
      for (const Ast* table : PG_LIST(*node.truncate_stmt, relations))
        truncate.tables.push_back(binder.qualified(*table->range_var));
      return truncate;
    }
    default: throw unsupported_node(node);
  }
}

}  // namespace

Query bind_rows(Binder& binder, const Ast& node) {
  if (node.node_case == PG_NODE(EXECUTE_STMT)) return bind_execute(binder, *node.execute_stmt);
  const PgQuery__WithClause* with = with_clause_of(node);
  if (with != nullptr && std::ranges::any_of(PG_LIST(*with, ctes), [](const Ast* cte) {
        return is_write(*cte->common_table_expr->ctequery);
      })) {
    binder.writing_with = with;
    binder.is_query = false;
  }
  return finish_query(binder,
                      is_write(node) ? bind_write(binder, nullptr, node)
                                     : binder.materialise(bind_query(binder, nullptr, as_select(node))),
                      is_write(node));
}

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
