// ARRAY[…], and the subscripts and fields that follow a value.
#include "expression/json/subscript.h"
#include "sql/bind/binder.h"

namespace tenon::sql {

ExprPtr subscripted(Binder& binder, const ExprPtr& value, std::span<const expression::Subscript> subscripts) {
  // The letters of a name in pg_catalog count from 0.
  if (const auto origin = value->is_column() ? binder.origins.find(value->column) : binder.origins.end();
      origin != binder.origins.end() && origin->second.schema == "pg_catalog" && value->type.id == TypeId::kText &&
      subscripts.size() == 1 && !subscripts[0].is_slice) {
    const ExprPtr one = expression::make_constant(Value::integer(1));
    return binder.call("substr", {value, binder.call("+", {subscripts[0].upper, one}), one});
  }
  return value->type.id == TypeId::kJsonb ? expression::make_jsonb_part(value, subscripts, binder.context)
                                          : expression::make_subscripted(value, subscripts, binder.context);
}

ExprPtr bind_array(Binder& binder, Level& level, const PgQuery__AArrayExpr& array, std::optional<Type> wanted) {
  Exprs elements;
  for (const Ast* node : PG_LIST(array, elements)) {
    ExprPtr element = node->node_case == PG_NODE(A_ARRAY_EXPR) ? bind_array(binder, level, *node->a_array_expr, wanted)
                                                               : bind_expression(binder, level, *node);
    if (wanted) element = binder.cast(element, element->type.is_array() ? *wanted : wanted->element_type());
    elements.push_back(std::move(element));
  }
  if (!elements.empty()) return expression::make_array_of(binder.to_common_type(elements, "ARRAY"), binder.context);
  if (wanted) return expression::make_constant(Value::text("", *wanted));
  throw Error(SqlState::kIndeterminateDatatype, "cannot determine type of empty array")
      .hint("Cast it, as in ARRAY[]::integer[].");
}

std::vector<expression::Subscript> take_subscripts(Binder& binder, Level& level, NodeList& path) {
  const auto bind = [&](const Ast* bound) {
    return bound != nullptr ? bind_expression(binder, level, *bound) : nullptr;
  };
  std::vector<expression::Subscript> subscripts;
  for (; !path.empty() && path[0]->node_case == PG_NODE(A_INDICES); path = path.subspan(1)) {
    const PgQuery__AIndices& written = *path[0]->a_indices;
    subscripts.push_back({bind(written.lidx), bind(written.uidx), written.is_slice != 0});
  }
  return subscripts;
}

ExprPtr bind_path(Binder& binder, Level& level, ExprPtr value, NodeList path) {
  while (!path.empty()) {
    if (path[0]->node_case == PG_NODE(A_INDICES)) {
      value = subscripted(binder, value, take_subscripts(binder, level, path));
      continue;
    }
    refuse(path[0]->node_case != PG_NODE(STRING), "row expansion by * here");
    const std::string name = binder.name(path[0]->string->sval);
    const ExprPtr field = find_field(binder, value, name);
    if (!field) {
      throw Error(value->type.id == TypeId::kRow ? SqlState::kUndefinedColumn : SqlState::kWrongObjectType,
                  "could not identify column \"{}\" in {} data type", name, value->type.base_name());
    }
    value = field;
    path = path.subspan(1);
  }
  return value;
}

}  // namespace tenon::sql
