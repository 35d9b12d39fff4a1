// ODBC has no boolean, but a bit whose literals are 0 and 1. Tools write `paid = 1` for a column that is described so.
#include "sql/bind/binder.h"

namespace tenon::sql {
namespace {

bool has_bit_beside_integer(const Binder& binder, const Exprs& values) {
  return takes_bits(binder) &&
         std::ranges::any_of(values, [](const ExprPtr& value) { return value->type.id == TypeId::kBoolean; }) &&
         std::ranges::any_of(values, [](const ExprPtr& value) { return value->type.is_integer(); });
}

bool is_bit_literal(const ExprPtr& integer) {
  // A statement is described before its parameters have values.
  if (!integer->is_constant()) return integer->kind == expression::Kind::kParameter;
  return integer->value.is_null() || cast(integer->value, TypeId::kBigint).get<int64_t>() >> 1 == 0;
}

ExprPtr converted(const Binder& binder, const ExprPtr& value, TypeId type) {
  return expression::make_cast(value, type, binder.context);
}

ExprPtr as_bit(const Binder& binder, const ExprPtr& integer) {
  return converted(binder, converted(binder, integer, TypeId::kInteger), TypeId::kBoolean);
}

}  // namespace

// A definition that has been stored through ODBC must mean the same to every other client.
bool takes_bits(const Binder& binder) {
  return binder.options.booleans_are_bits || binder.stored_view != nullptr || binder.stored_expression != nullptr;
}

Exprs with_bit_literals(const Binder& binder, Exprs values) {
  const auto fits = [](const ExprPtr& value) { return !value->type.is_integer() || is_bit_literal(value); };
  if (!has_bit_beside_integer(binder, values) || !std::ranges::all_of(values, fits)) return values;
  for (ExprPtr& value : values) {
    if (value->type.is_integer()) value = as_bit(binder, value);
  }
  return values;
}

// Literals become booleans, which a source can be asked for. Beside any other integer, the bit is a number.
Exprs with_comparable_bits(const Binder& binder, Exprs operands) {
  operands = with_bit_literals(binder, std::move(operands));
  if (!has_bit_beside_integer(binder, operands)) return operands;
  for (ExprPtr& operand : operands) {
    if (operand->type.id == TypeId::kBoolean) operand = converted(binder, operand, TypeId::kInteger);
  }
  return operands;
}

ExprPtr as_assigned_bit(const Binder& binder, const ExprPtr& value, const Type& column) {
  const bool is_bit = column.id == TypeId::kBoolean && value->type.is_integer() && is_bit_literal(value);
  return is_bit ? as_bit(binder, value) : value;
}

}  // namespace tenon::sql
