// Expressions, by the kind of their node.
#include <charconv>

#include "core/deep_thread.h"
#include "expression/collations.h"
#include "expression/evaluate.h"
#include "expression/rows/rows.h"
#include "sql/bind/binder.h"
#include "types/collations/collation.h"
#include "types/times/modifiers.h"

namespace tenon::sql {
namespace {

using expression::make_constant;
using expression::make_not;

constexpr int kMaxParameters = 65'535;

Value bind_number(std::string_view text) {
  int64_t whole = 0;
  const auto [end, status] = std::from_chars(text.begin(), text.end(), whole);
  if (status == std::errc() && end == text.end()) {
    return whole == static_cast<int32_t>(whole) ? Value::integer(static_cast<int32_t>(whole)) : Value::bigint(whole);
  }
  if (std::optional<Value> exact = parse_exact_numeric(text)) return *std::move(exact);
  return cast(Value::text(text), TypeId::kPlainNumeric);
}

Value bind_literal(const PgQuery__AConst& constant) {
  switch (constant.val_case) {
    case PG_QUERY__A__CONST__VAL_IVAL: return Value::integer(constant.ival->ival);
    case PG_QUERY__A__CONST__VAL_FVAL: return bind_number(constant.fval->fval);
    case PG_QUERY__A__CONST__VAL_BOOLVAL: return Value::boolean(constant.boolval->boolval != 0);
    case PG_QUERY__A__CONST__VAL_SVAL: return Value::text(constant.sval->sval, TypeId::kUnknown);
    case PG_QUERY__A__CONST__VAL_BSVAL: throw not_supported("a bit string");
    default: return Value::null(TypeId::kUnknown);
  }
}

ExprPtr bind_parameter(Binder& binder, int number) {
  const bool describing = binder.options.parameter_types != nullptr && binder.executed_with == nullptr;
  const std::span<const Value> given =
      binder.executed_with != nullptr ? *binder.executed_with : binder.options.parameters;
  if (number < 1 || number > (describing ? kMaxParameters : static_cast<int>(given.size()))) {
    throw Error(SqlState::kUndefinedParameter, "there is no parameter ${}", number);
  }
  if (!describing) return make_constant(given[number - 1]);
  while (static_cast<int>(binder.parameter_types.size()) < number) {
    binder.parameter_types.push_back(std::make_shared<Type>());
  }
  return expression::make_parameter(number, binder.parameter_types[number - 1]);
}

ExprPtr bind_connective(Binder& binder, Level& level, const PgQuery__BoolExpr& expr) {
  const bool is_and = expr.boolop == PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR;
  const bool is_not = expr.boolop == PG_QUERY__BOOL_EXPR_TYPE__NOT_EXPR;
  const size_t outer_guards = level.guards.size();
  Exprs args;
  for (const Ast* arg : PG_LIST(expr, args)) {
    args.push_back(
        as_condition(binder, bind_expression(binder, level, *arg), is_not ? "NOT" : (is_and ? "AND" : "OR")));
    level.guards.push_back({args.back(), is_and ? Guard::Test::kNotFalse : Guard::Test::kNotTrue, false});
  }
  level.guards.resize(outer_guards);
  if (is_not) return make_not(args[0]);
  return is_and ? expression::make_and(args) : expression::make_any(args, binder.context);
}

ExprPtr bind_null_test(Binder& binder, Level& level, const PgQuery__NullTest& test) {
  const bool is_negated = test.nulltesttype == PG_QUERY__NULL_TEST_TYPE__IS_NOT_NULL;
  Exprs fields = bind_row(binder, level, *test.arg);
  // A row is NULL if all its fields are, and not NULL if none is.
  if (test.arg->node_case != PG_NODE(ROW_EXPR) && fields.size() == 1 && fields[0]->type.id == TypeId::kRow) {
    const ExprPtr row = evaluated_once(binder, level, fields[0]);
    fields = expression::fields_of(row, binder.context);
    if (is_negated) fields.push_back(row);
  }
  for (ExprPtr& field : fields) field = expression::make_is_null(field, is_negated);
  return expression::make_and(fields);
}

ExprPtr bind_boolean_test(Binder& binder, Level& level, const PgQuery__BooleanTest& test) {
  const ExprPtr arg = as_condition(binder, bind_expression(binder, level, *test.arg), "IS");
  switch (test.booltesttype) {
    case PG_QUERY__BOOL_TEST_TYPE__IS_TRUE: return expression::make_is_true(arg);
    case PG_QUERY__BOOL_TEST_TYPE__IS_NOT_TRUE: return make_not(expression::make_is_true(arg));
    case PG_QUERY__BOOL_TEST_TYPE__IS_FALSE: return expression::make_is_true(make_not(arg));
    case PG_QUERY__BOOL_TEST_TYPE__IS_NOT_FALSE: return make_not(expression::make_is_true(make_not(arg)));
    default: return expression::make_is_null(arg, test.booltesttype == PG_QUERY__BOOL_TEST_TYPE__IS_NOT_UNKNOWN);
  }
}

ExprPtr bind_case(Binder& binder, Level& level, const PgQuery__CaseExpr& expr) {
  ExprPtr operand;
  if (expr.arg != nullptr) {
    operand = expression::resolve_unknown(bind_expression(binder, level, *expr.arg), binder.context);
    operand = evaluated_once(binder, level, operand);
  }
  Exprs conditions;
  Exprs results(1);  // the ELSE comes first, as PostgreSQL weighs the types
  const size_t outer_guards = level.guards.size();
  for (const Ast* branch : PG_LIST(expr, args)) {
    const ExprPtr test = bind_expression(binder, level, *branch->case_when->expr);
    conditions.push_back(operand ? binder.call("=", {operand, test}) : as_condition(binder, test, "CASE/WHEN"));
    level.guards.push_back({conditions.back(), Guard::Test::kTrue});
    results.push_back(bind_expression(binder, level, *branch->case_when->result));
    level.guards.back() = {conditions.back(), Guard::Test::kNotTrue};
  }
  results[0] = expr.defresult != nullptr ? bind_expression(binder, level, *expr.defresult) : make_constant(Value());
  level.guards.resize(outer_guards);
  results = binder.to_common_type(results, "CASE");
  Exprs args;
  for (size_t i = 0; i < conditions.size(); ++i) args.insert(args.end(), {conditions[i], results[i + 1]});
  args.push_back(results[0]);
  return expression::make_case(args);
}

ExprPtr bind_value_function(Binder& binder, const PgQuery__SQLValueFunction& function) {
#define FUNCTION(name) PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_##name
  const auto now = [&](TypeId type) {
    const ExprPtr time = make_constant(Value::of(TypeId::kTimestampTz, binder.context->transaction_time));
    return function.typmod < 0 ? binder.cast(time, type)
                               : binder.cast(binder.cast(time, modified_time(type, {&function.typmod, 1})), type);
  };
  if (function.op != FUNCTION(CURRENT_CATALOG)) note_unsteady_value(binder);
  switch (function.op) {
    case FUNCTION(CURRENT_DATE): return now(TypeId::kDate);
    case FUNCTION(CURRENT_TIMESTAMP):
    case FUNCTION(CURRENT_TIMESTAMP_N): return now(TypeId::kTimestampTz);
    case FUNCTION(LOCALTIMESTAMP):
    case FUNCTION(LOCALTIMESTAMP_N): return now(TypeId::kTimestamp);
    case FUNCTION(LOCALTIME):
    case FUNCTION(LOCALTIME_N): return now(TypeId::kTime);
    case FUNCTION(CURRENT_TIME):
    case FUNCTION(CURRENT_TIME_N): return now(TypeId::kTimeTz);
    case FUNCTION(CURRENT_CATALOG): return make_constant(Value::text(kCatalogName));
    case FUNCTION(CURRENT_SCHEMA): return make_constant(Value::text(binder.context->current_schema));
    case FUNCTION(SESSION_USER): return binder.call_system("session_user", {});
    default: return binder.call_system("current_user", {});
  }
#undef FUNCTION
}

ExprPtr bind_collate(Binder& binder, Level& level, const PgQuery__CollateClause& collate) {
  const ExprPtr text = expression::resolve_unknown(bind_expression(binder, level, *collate.arg), binder.context);
  Collation collation = bind_collation(binder, collate);
  collation.is_explicit = true;
  return expression::with_collation(text, collation);
}

ExprPtr bind_coalesce(Binder& binder, Level& level, const PgQuery__CoalesceExpr& expr) {
  const size_t outer_guards = level.guards.size();
  Exprs args;
  for (const Ast* arg : PG_LIST(expr, args)) {
    // The first operand is always evaluated, but a function that gives rows is refused there too.
    level.guards.push_back({args.empty() ? make_constant(Value()) : args.back(), Guard::Test::kNull});
    args.push_back(bind_expression(binder, level, *arg));
  }
  level.guards.resize(outer_guards);
  return expression::make_coalesce(binder.to_common_type(args, "COALESCE"));
}

ExprPtr bind_node(Binder& binder, Level& level, const Ast& node) {
  switch (node.node_case) {
    case PG_NODE(A_CONST): return make_constant(bind_literal(*node.a_const));
    case PG_NODE(COLUMN_REF): return bind_column(binder, level, *node.column_ref).expr;
    case PG_NODE(PARAM_REF): return bind_parameter(binder, node.param_ref->number);
    case PG_NODE(A_EXPR): return bind_operator(binder, level, *node.a_expr);
    case PG_NODE(BOOL_EXPR): return bind_connective(binder, level, *node.bool_expr);
    case PG_NODE(NULL_TEST): return bind_null_test(binder, level, *node.null_test);
    case PG_NODE(BOOLEAN_TEST): return bind_boolean_test(binder, level, *node.boolean_test);
    case PG_NODE(TYPE_CAST): return bind_cast(binder, level, *node.type_cast);
    case PG_NODE(FUNC_CALL): return bind_call(binder, level, *node.func_call);
    case PG_NODE(CASE_EXPR): return bind_case(binder, level, *node.case_expr);
    case PG_NODE(SQLVALUE_FUNCTION): return bind_value_function(binder, *node.sqlvalue_function);
    case PG_NODE(COLLATE_CLAUSE): return bind_collate(binder, level, *node.collate_clause);
    case PG_NODE(GROUPING_FUNC): return bind_grouping_call(binder, level, *node.grouping_func);
    case PG_NODE(A_ARRAY_EXPR): return bind_array(binder, level, *node.a_array_expr);
    case PG_NODE(A_INDIRECTION):
      return bind_path(binder, level, bind_expression(binder, level, *node.a_indirection->arg),
                       PG_LIST(*node.a_indirection, indirection));
    case PG_NODE(ROW_EXPR): return bind_row_value(binder, level, *node.row_expr);
    case PG_NODE(COALESCE_EXPR): return bind_coalesce(binder, level, *node.coalesce_expr);
    case PG_NODE(MIN_MAX_EXPR):
      return binder.call(node.min_max_expr->op == PG_QUERY__MIN_MAX_OP__IS_GREATEST ? "greatest" : "least",
                         bind_expressions(binder, level, PG_LIST(*node.min_max_expr, args)));
    case PG_NODE(SUB_LINK): {
      const Exprs values = bind_subquery(binder, level, *node.sub_link);
      if (values.size() != 1) throw Error(SqlState::kSyntaxError, "subquery must return only one column");
      return values[0];
    }
    default: throw unsupported_node(node);
  }
}

}  // namespace

int location_of(const Ast& node) {
  // Nearly every message has a location, each at its own place.
  const auto* message = reinterpret_cast<const ProtobufCMessage*>(node.alias);
  const ProtobufCFieldDescriptor* field =
      message != nullptr ? protobuf_c_message_descriptor_get_field_by_name(message->descriptor, "location") : nullptr;
  int32_t location = -1;
  if (field != nullptr)
    std::memcpy(&location, reinterpret_cast<const char*>(message) + field->offset, sizeof(location));
  return location;
}

int first_location(const Ast& item) {
  switch (item.node_case) {
    case PG_NODE(JOIN_EXPR): return first_location(*item.join_expr->larg);
    case PG_NODE(RANGE_SUBSELECT): return first_location(as_select(*item.range_subselect->subquery));
    case PG_NODE(RANGE_FUNCTION): return location_of(*item.range_function->functions[0]->list->items[0]);
    default: return location_of(item);
  }
}

int first_location(const PgQuery__SelectStmt& select) {
  if (select.larg != nullptr) return first_location(*select.larg);
  if (select.n_values_lists > 0) return location_of(*select.values_lists[0]->list->items[0]);
  const int target = select.n_target_list > 0 ? select.target_list[0]->res_target->location : -1;
  return target < 0 && select.n_from_clause > 0 ? first_location(*select.from_clause[0]) : target;
}

ExprPtr bind_expression(Binder& binder, Level& level, const Ast& node) {
  check_stack_depth();
  try {
    return bind_node(binder, level, node);
  } catch (Error& error) {
    if (!error.offset()) error.set_offset(location_of(node));
    throw;
  }
}

Exprs bind_expressions(Binder& binder, Level& level, NodeList nodes) {
  Exprs exprs;
  exprs.reserve(nodes.size());
  for (const Ast* node : nodes) exprs.push_back(bind_expression(binder, level, *node));
  return exprs;
}

ExprPtr as_condition(Binder& binder, const ExprPtr& written, std::string_view construct) {
  const ExprPtr expr = binder.file_columns.fitted_to(written, TypeId::kBoolean);
  if (expr->type.id != TypeId::kBoolean && expr->type.id != TypeId::kUnknown) {
    throw binder.file_columns.explained(
        {SqlState::kDatatypeMismatch, "argument of {} must be type boolean, not type {}", construct,
         expr->type.base_name()},
        {expr});
  }
  return binder.cast(expr, TypeId::kBoolean);
}

ExprPtr bind_condition(Binder& binder, Level& level, const Ast& node, std::string_view clause) {
  check_stack_depth();
  if (node.node_case != PG_NODE(BOOL_EXPR) || node.bool_expr->boolop != PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR) {
    const ExprPtr condition = bind_expression(binder, level, node);
    return located(location_of(node), [&] { return as_condition(binder, condition, clause); });
  }
  // Each part filters the rows by itself, and so needs no guard.
  Exprs parts;
  for (const Ast* part : PG_LIST(*node.bool_expr, args)) parts.push_back(bind_condition(binder, level, *part, "AND"));
  return expression::make_and(parts);
}

std::optional<Value> bind_constant(Binder& binder, const Ast& node, Type type, std::string_view clause) {
  Level level;
  level.enter_clause(clause);
  const ExprPtr expr = bind_expression(binder, level, node);
  return located(location_of(node), [&]() -> std::optional<Value> {
    refuse(!level.prerequisites.empty(), fmt::format("a subquery in {}", clause));
    if (cast_context(expr->type, type) > CastContext::kAssignment) {
      throw Error(SqlState::kDatatypeMismatch, "argument of {} must be type {}, not type {}", clause, type.base_name(),
                  expr->type.base_name());
    }
    const ExprPtr typed = binder.cast(expr, type);
    if (binder.options.parameter_types != nullptr && !typed->is_constant()) return std::nullopt;
    return expression::evaluate_constant(*typed);
  });
}

}  // namespace tenon::sql
