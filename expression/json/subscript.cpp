#include "expression/json/subscript.h"

#include "expression/registry.h"

namespace tenon::expression {

ExprPtr make_jsonb_subscript(const ExprPtr& value, const ExprPtr& subscript, const ContextPtr& context) {
  const auto fits = [&](TypeId id) { return cast_context(subscript->type, id) == CastContext::kImplicit; };
  if (!fits(TypeId::kText) && !fits(TypeId::kInteger)) {
    throw Error(SqlState::kDatatypeMismatch, "subscript type {} is not supported", subscript->type.base_name())
        .hint("A jsonb subscript is an integer or a text.");
  }
  return call_function("jsonb_extract_path", {value, make_cast(subscript, TypeId::kText, context)}, context);
}

}  // namespace tenon::expression
