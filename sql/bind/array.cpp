// ARRAY[…], subscripts, and the functions that give a row for each element.
#include "vector/nested.h"

#include <utility>

#include "expression/arrays.h"
#include "expression/rows/rows.h"
#include "sql/bind/binder.h"

namespace tenon::sql {

using expression::make_constant;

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
      const std::string name = binder.name(step->string->sval);
      const std::vector<std::string>& names = value->type.detail().names;
      const auto position = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
      if (value->type.id != TypeId::kRow || position == names.size())
        throw Error(SqlState::kUndefinedColumn, "could not identify column \"{}\" in {} data type", name,
                    value->type.base_name());
      value = expression::make_field(value, position, binder.context);
      continue;
    }
    refuse(step->node_case != PG_NODE(A_INDICES), "a whole row as a value");
    refuse(step->a_indices->is_slice != 0, "a slice of an array");
    value = expression::make_subscript(value, bind_expression(binder, level, *step->a_indices->uidx), binder.context);
  }
  return value;
}

}  // namespace tenon::sql
