// ARRAY[…], subscripts, and the functions that give a row for each element.
#include "vector/nested.h"

#include <utility>

#include "expression/arrays.h"
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

using expression::make_constant;

ExprPtr integer_constant(int32_t number) { return make_constant(Value::integer(number)); }

// The column that counts the array's elements from 1. Calls on the same array run in step.
ExprPtr place_in(Binder& binder, Level& level, const ExprPtr& array, std::string_view function) {
  refuse(!level.no_windows_in.empty(), fmt::format("{} in {}", function, level.no_windows_in));
  refuse(std::ranges::any_of(level.guards, &Guard::is_promised), fmt::format("{} in CASE or COALESCE", function));
  if (level.unnested && expression::same(*level.unnested, *array)) return level.unnested_place;
  refuse(std::exchange(level.has_series, true), "more than one function that gives rows in a select list");
  plan::Series series = bind_series(binder, {integer_constant(1), binder.call("cardinality", {array})});
  const ColumnId id = series.id;
  level.prerequisites.push_back({{id}, plan::make_node(std::move(series))});
  level.unnested = array;
  return level.unnested_place = binder.ref(id);
}

ExprPtr expanded_array(Binder& binder, Level& level, const PgQuery__FuncCall& call, std::string_view function) {
  refuse(call.n_args != 1 || call.agg_distinct != 0 || call.n_agg_order > 0 || call.agg_filter != nullptr ||
             call.over != nullptr || call.func_variadic != 0,
         fmt::format("this form of {}", function));
  ExprPtr argument = bind_expression(binder, level, *call.args[0]);
  // No table is a partition.
  if (function == "pg_partition_ancestors") return make_constant(Value::text("", Type::array_of(TypeId::kRegclass)));
  if (function == "pg_options_to_table") return binder.cast(argument, Type::array_of(TypeId::kText));
  if (!argument->type.is_array()) {
    throw Error(SqlState::kUndefinedFunction, "function {}({}) does not exist", function, argument->type.base_name());
  }
  return evaluated_once(binder, level, argument);
}

}  // namespace

ExprPtr bind_array(Binder& binder, Level& level, const PgQuery__AArrayExpr& array, std::optional<Type> wanted) {
  Exprs elements = bind_expressions(binder, level, PG_LIST(array, elements));
  if (elements.empty()) {
    if (wanted) return make_constant(Value::text("", *wanted));
    throw Error(SqlState::kIndeterminateDatatype, "cannot determine type of empty array")
        .hint("Cast it, as in ARRAY[]::integer[].");
  }
  for (ExprPtr& element : elements) {
    if (wanted && !element->type.is_array())
      element = binder.cast(element, expression::type_as(*element, wanted->element_type().id));
  }
  return expression::make_array_of(expression::to_common_type(elements, "ARRAY", binder.context), binder.context);
}

ExprPtr bind_indirection(Binder& binder, Level& level, const PgQuery__AIndirection& indirection) {
  ExprPtr value = bind_expression(binder, level, *indirection.arg);
  for (const Ast* step : PG_LIST(indirection, indirection)) {
    if (step->node_case == PG_NODE(STRING)) {
      value = expression::make_field(value, binder.name(step->string->sval), binder.context);
      continue;
    }
    refuse(step->node_case != PG_NODE(A_INDICES), "a whole row as a value");
    refuse(step->a_indices->is_slice != 0, "a slice of an array");
    value = expression::make_subscript(value, bind_expression(binder, level, *step->a_indices->uidx), binder.context);
  }
  return value;
}

bool is_array_expansion(const QualifiedName& function) {
  if (function.name == "_pg_expandarray") return function.schema == "information_schema";
  return (function.schema.empty() || function.schema == "pg_catalog") &&
         (function.name == "unnest" || function.name == "pg_options_to_table" ||
          function.name == "pg_partition_ancestors");
}

std::vector<NamedExpr> bind_array_expansion(Binder& binder, Level& level, const PgQuery__FuncCall& call) {
  const std::string function = binder.names(PG_LIST(call, funcname)).back();
  const ExprPtr array = expanded_array(binder, level, call, function);
  const ExprPtr place = place_in(binder, level, array, function);
  const ExprPtr before_first =
      binder.call("-", {binder.call("array_lower", {array, integer_constant(1)}), integer_constant(1)});
  const ExprPtr element = expression::make_subscript(array, binder.call("+", {place, before_first}), binder.context);
  const NamedExpr ordinality{"ordinality", binder.cast(place, TypeId::kBigint)};
  if (function == "_pg_expandarray") return {{"x", element}, {"n", place}, ordinality};
  if (function != "pg_options_to_table") return {{function, element}, ordinality};
  const ExprPtr equals = make_constant(Value::text("="));
  const ExprPtr value_start = binder.call("+", {binder.call("strpos", {element, equals}), integer_constant(1)});
  return {{"option_name", binder.call("split_part", {element, equals, integer_constant(1)})},
          {"option_value", binder.call("substr", {element, value_start})},
          ordinality};
}

}  // namespace tenon::sql
