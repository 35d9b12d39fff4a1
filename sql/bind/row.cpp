// Rows as values, their fields, and writing to a part of a value.
#include "expression/json/subscript.h"
#include "expression/rows/rows.h"
#include "sql/bind/binder.h"
#include "types/rows/composite.h"

namespace tenon::sql {
namespace {

std::optional<size_t> field_position(const Type& row, std::string_view name) {
  if (row.id != TypeId::kRow) return std::nullopt;
  const std::vector<size_t> found = matching(row.detail().names, name, std::identity());
  if (found.size() > 1) throw Error(SqlState::kAmbiguousColumn, "column reference \"{}\" is ambiguous", name);
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

ExprPtr row_of_named(Binder& binder, const std::vector<NamedExpr>& fields) {
  Exprs values;
  std::vector<std::string> names;
  for (const NamedExpr& field : fields) {
    values.push_back(field.expr);
    names.push_back(field.name);
  }
  return expression::make_row(values, std::move(names), binder.context);
}

// A column that is true, but NULL where the outer join has found no row on that side.
ExprPtr presence_of(Binder& binder, OuterSide& side) {
  if (side.is_present) return side.is_present;
  refuse(side.node == nullptr, "a whole row from the outer side of this join");
  const ColumnId id = binder.add_column(TypeId::kBoolean, "whole row");
  NodePtr rows = std::make_unique<plan::Node>(std::move(*side.node));
  *side.node = std::move(*plan::computed(std::move(rows), {{id, expression::make_constant(Value::boolean(true))}}));
  return side.is_present = binder.ref(id);
}

}  // namespace

ExprPtr find_field(Binder& binder, const ExprPtr& row, std::string_view name) {
  const std::optional<size_t> position = field_position(row->type, name);
  return position ? expression::resolve_unknown(expression::make_field(row, *position, binder.context), binder.context)
                  : nullptr;
}

std::optional<std::vector<NamedExpr>> expand_fields(Binder& binder, Level& level, const Ast& node) {
  const auto ends_in_star = [](NodeList parts) { return parts.back()->node_case == PG_NODE(A_STAR); };
  if (node.node_case == PG_NODE(COLUMN_REF) && ends_in_star(PG_LIST(*node.column_ref, fields)))
    return expand_star(binder, level, *node.column_ref);
  if (node.node_case != PG_NODE(A_INDIRECTION)) return std::nullopt;
  const NodeList path = PG_LIST(*node.a_indirection, indirection);
  if (!ends_in_star(path)) return std::nullopt;
  const ExprPtr row =
      bind_path(binder, level, bind_expression(binder, level, *node.a_indirection->arg), path.first(path.size() - 1));
  if (row->type.id != TypeId::kRow)
    throw Error(SqlState::kWrongObjectType, "type {} is not composite", row->type.base_name());
  std::vector<NamedExpr> fields;
  for (const ExprPtr& field : expression::fields_of(expression::resolve_unknown(row, binder.context), binder.context))
    fields.push_back({row->type.detail().names[fields.size()], field});
  return fields;
}

ExprPtr bind_row_value(Binder& binder, Level& level, const PgQuery__RowExpr& row) {
  std::vector<NamedExpr> fields;
  for (const ExprPtr& field : bind_list(binder, level, PG_LIST(row, args)))
    fields.push_back({fmt::format("f{}", fields.size() + 1), field});
  return row_of_named(binder, fields);
}

Exprs bind_list(Binder& binder, Level& level, NodeList nodes) {
  Exprs values;
  for (const Ast* node : nodes) {
    if (const std::optional<std::vector<NamedExpr>> fields = expand_fields(binder, level, *node)) {
      for (const NamedExpr& field : *fields) values.push_back(field.expr);
    } else {
      values.push_back(bind_expression(binder, level, *node));
    }
  }
  return values;
}

ExprPtr whole_row(Binder& binder, Level& level, const ScopeTable& table) {
  if (table.value) return table.value;
  std::vector<NamedExpr> fields = table.columns;
  for (NamedExpr& field : fields) {
    field.read();
    if (const auto own = table.own_names.find(field.expr->column); own != table.own_names.end())
      field.name = own->second;
  }
  ExprPtr row = row_of_named(binder, fields);
  if (!table.type_name.empty()) row = binder.cast(row, make_composite_type(table.type_name, row->type));
  if (!table.outer_side) return row;
  const ExprPtr is_present = presence_of(binder, *table.outer_side);
  for (Level* at = &level; at != nullptr; at = at->outer) {
    if (plan::reads_any(row, at->from_columns)) at->from_columns.insert(is_present->column);
  }
  return expression::make_case({is_present, row, expression::make_constant(Value::null(row->type))});
}

ExprPtr with_part(Binder& binder, Level& level, const ExprPtr& whole, NodeList path,
                  const std::function<ExprPtr(const Type&)>& value) {
  if (path.empty()) return value(whole->type);
  if (path[0]->node_case == PG_NODE(A_INDICES)) {
    const std::vector<expression::Subscript> subscripts = take_subscripts(binder, level, path);
    const ExprPtr part = with_part(binder, level, subscripted(binder, whole, subscripts), path, value);
    return whole->type.id == TypeId::kJsonb ? expression::make_jsonb_with(whole, subscripts, part, binder.context)
                                            : expression::make_array_with(whole, subscripts, part, binder.context);
  }
  const ExprPtr part = bind_path(binder, level, whole, path.first(1));
  Exprs fields = expression::fields_of(whole, binder.context);
  fields.at(field_position(whole->type, binder.name(path[0]->string->sval)).value_or(fields.size())) =
      with_part(binder, level, part, path.subspan(1), value);
  return expression::make_row(whole->type, fields, binder.context);
}

}  // namespace tenon::sql
