// PostgreSQL's rules for bringing expressions to one type.
#pragma once

#include <optional>

#include "expression/expression.h"
#include "vector/cast.h"

namespace tenon::expression {

using ContextPtr = std::shared_ptr<const Context>;

// Throws 42846 where there is no such cast, and at once for a quoted literal that does not fit.
[[nodiscard]] ExprPtr make_cast(const ExprPtr& expr, Type to, const ContextPtr& context, bool is_explicit = true);
// The type that `expr` takes as a NUMERIC of no stated precision. It is plain unless every value has the
// same scale, and a constant's is as narrow as its value.
[[nodiscard]] Type numeric_type_of(const Expr& expr);
// The type that `expr` takes where a value of any length, precision or scale of type `id` is wanted.
[[nodiscard]] Type type_as(const Expr& expr, TypeId id);
// The same for an array of such values.
[[nodiscard]] Type array_type_as(const Expr& expr, Type element);
// A numeric(p,s) for such numbers. Where they could have over 38 digits it has 38, or is plain if few would be whole.
[[nodiscard]] Type numeric_for(int whole_digits, int scale);
// The same for the values of both types.
[[nodiscard]] Type wider_numeric(const Type& a, const Type& b);

// The type of the branches of CASE, COALESCE, VALUES or UNION. Nothing where they cannot be matched.
[[nodiscard]] std::optional<Type> find_common_type(const Exprs& exprs);
// The same, but throws 42804 with the name of the construct.
[[nodiscard]] Type common_type(const Exprs& exprs, std::string_view construct);
[[nodiscard]] Exprs to_common_type(const Exprs& exprs, std::string_view construct, const ContextPtr& context);
// `exprs` in the type in which they compare; nothing where they cannot be compared.
[[nodiscard]] std::optional<Exprs> to_comparable(const Exprs& exprs, const ContextPtr& context);
// Throws 42883 for a type whose values cannot be grouped or sorted.
void require_comparable(const Type& type);
// The same bytes under another type of the same width.
[[nodiscard]] ExprPtr make_retyped(const ExprPtr& expr, const Type& to);
// Gives the type text to a literal or parameter that nothing else has typed.
[[nodiscard]] ExprPtr resolve_unknown(const ExprPtr& expr, const ContextPtr& context);

}  // namespace tenon::expression
