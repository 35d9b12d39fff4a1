#include "expression/numeric/fixed_form.h"

#include "expression/predicates.h"
#include "expression/registry.h"

namespace tenon::expression {
namespace {

// The scale repeats the conditions, which must not grow with each level of a long chain.
constexpr size_t kLargestFixedForm = 200;

std::optional<FixedForm> fixed_choice(const Expr& choice) {
  const bool is_case = choice.kind == Kind::kCase;
  const auto is_condition = [&](size_t i) { return is_case && i % 2 == 0 && i + 1 < choice.args.size(); };
  Exprs values;
  Exprs scales;
  Type type = Type::numeric(1, 0);
  for (size_t i = 0; i < choice.args.size(); ++i) {
    const std::optional<FixedForm> form =
        is_condition(i) ? FixedForm{choice.args[i], choice.args[i]} : fixed_form(choice.args[i]);
    if (!form) return std::nullopt;
    values.push_back(form->value);
    if (!is_case && i + 1 < choice.args.size()) scales.push_back(make_is_null(form->value, true));
    scales.push_back(form->scale);
    if (!is_condition(i)) type = wider_numeric(type, numeric_type_of(*form->value));
    if (type.id != TypeId::kNumeric) return std::nullopt;
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (!is_condition(i)) values[i] = make_cast(values[i], type, neutral_context());
  }
  return FixedForm{is_case ? make_case(values) : make_coalesce(values), make_case(scales)};
}

std::optional<FixedForm> fixed_arithmetic(const Expr& call) {
  const FunctionId id = call.function_id();
  if (id != FunctionId::kAdd && id != FunctionId::kSubtract && id != FunctionId::kMultiply) return std::nullopt;
  const std::optional<FixedForm> a = fixed_form(call.args[0]);
  const std::optional<FixedForm> b = a ? fixed_form(call.args[1]) : std::nullopt;
  if (!b) return std::nullopt;
  const ContextPtr& context = neutral_context();
  const ExprPtr value =
      call_function(call.function->name, {make_cast(a->value, numeric_type_of(*a->value), context), b->value}, context);
  // One that might overflow is why it is plain.
  if (value->type.id != TypeId::kNumeric || value->type.precision == Type::kMaxPrecision) return std::nullopt;
  if (id == FunctionId::kMultiply) return FixedForm{value, call_function("+", {a->scale, b->scale}, context)};
  return FixedForm{value, make_case({make_comparison(">", a->scale, b->scale, context), a->scale, b->scale})};
}

}  // namespace

std::optional<FixedForm> fixed_form(const ExprPtr& expr) {
  const Type& type = expr->type;
  if (type.is_integer() || type.id == TypeId::kNumeric)
    return FixedForm{expr, make_constant(Value::integer(type.scale))};
  if (type.id != TypeId::kPlainNumeric || expr->is_volatile || expr->node_count > kLargestFixedForm)
    return std::nullopt;
  if (expr->is_constant()) {
    const std::optional<Value> exact =
        expr->value.is_null() ? Value::null(Type::numeric(1, 0)) : parse_exact_numeric(to_text(expr->value));
    return exact ? fixed_form(make_constant(*exact)) : std::nullopt;
  }
  if (expr->function_id() == FunctionId::kCast) return type.length == 0 ? fixed_form(expr->args[0]) : std::nullopt;
  return expr->kind == Kind::kCase || expr->kind == Kind::kCoalesce ? fixed_choice(*expr) : fixed_arithmetic(*expr);
}

ExprPtr ignoring_scale(const ExprPtr& expr) {
  const std::optional<FixedForm> form = expr->type.id == TypeId::kPlainNumeric ? fixed_form(expr) : std::nullopt;
  return form ? make_cast(form->value, numeric_type_of(*form->value), neutral_context()) : expr;
}

}  // namespace tenon::expression
