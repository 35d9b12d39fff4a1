#include "expression/json/subscript.h"

#include "expression/json/helpers.h"
#include "expression/json/path_editor.h"

namespace tenon::expression {
namespace {

ExprPtr path_of_subscripts(std::span<const Subscript> subscripts, const ContextPtr& context) {
  Exprs steps;
  for (const Subscript& subscript : subscripts) {
    if (subscript.is_slice) throw Error(SqlState::kDatatypeMismatch, "jsonb subscript does not support slices");
    const Type& type = subscript.upper->type;
    const auto fits = [&](TypeId id) { return cast_context(type, id) == CastContext::kImplicit; };
    if (!fits(TypeId::kText) && !fits(TypeId::kInteger)) {
      throw Error(SqlState::kDatatypeMismatch, "subscript type {} is not supported", type.base_name())
          .hint("A jsonb subscript is an integer or a text.");
    }
    steps.push_back(make_cast(subscript.upper, TypeId::kText, context));
  }
  return make_array_of(steps, context);
}

// The last argument is what a NULL stands for.
Vector assign_to_jsonb(const Call& call) {
  return map_row_numbers({{}, call.size, call.result, call.context}, [&](size_t row) {
    const ArrayView path(call.args[1].stored(row));
    for (size_t i = 0; i < path.size(); ++i) {
      if (!path[i]) throw Error(SqlState::kNullValueNotAllowed, "jsonb subscript in assignment must not be null");
    }
    const Jsonb whole(call.args[0].item(row).value_or(call.args[3].stored(row)));
    return edited_at_path(whole, path, JsonEdit::kAssign,
                          Jsonb(call.args[2].item(row).value_or(Jsonb::null().stored())));
  });
}

}  // namespace

ExprPtr make_jsonb_part(const ExprPtr& whole, std::span<const Subscript> subscripts, const ContextPtr& context) {
  return call_function("#>", {whole, path_of_subscripts(subscripts, context)}, context);
}

ExprPtr make_jsonb_with(const ExprPtr& whole, std::span<const Subscript> subscripts, const ExprPtr& value,
                        const ContextPtr& context) {
  const ExprPtr path = path_of_subscripts(subscripts, context);
  const Value empty = cast(Value::text(subscripts[0].upper->type.is_integer() ? "[]" : "{}"), TypeId::kJsonb);
  return make_call(std::make_shared<Function>(Function{"assign", assign_to_jsonb, {.strict = false}, context}),
                   TypeId::kJsonb, {whole, path, value, make_constant(empty)});
}

}  // namespace tenon::expression
