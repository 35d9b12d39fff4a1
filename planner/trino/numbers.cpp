// Arithmetic and rounding.
#include "connectors/trino/errors.h"
#include "core/cast.h"
#include "planner/trino/functions.h"

namespace tenon::planner::trino {
namespace {

bool is_zero(const Value& value) { return !value.is_null() && cast(value, TypeId::kDouble).get<double>() == 0; }

bool may_be_zero(const plan::ExprPtr& expr) {
  if (expr->is_constant()) return is_zero(expr->value);
  if (expr->is_call("cast") && !expr->function->traits.can_fail && expr->args[0]->type.is_number())
    return may_be_zero(expr->args[0]);
  return !expr->is_call("nullif") || !expr->args[1]->is_constant() || !is_zero(expr->args[1]->value);
}

std::string divided(const Call& call) {
  const Type result = call.expr.type;
  const std::string a = call.arg(0);
  const std::string b = call.arg(1);
  const bool may_fail = may_be_zero(call.expr.args[1]);
  call.can_fail |= may_fail;
  if (call.name() != "/") return fmt::format("({} % {})", a, b);
  if (result.id == TypeId::kNumeric) {
    // With more decimals in the divisor, Trino would round to those first.
    call.require(call.type(1).scale <= result.scale);
    return spell_quotient(a, b, result);
  }
  if (!result.is_float() || !may_fail) return fmt::format("({} / {})", a, b);
  return fmt::format("IF({1} = 0 AND NOT is_nan({0}), {2}, {0} / {1})", a, b,
                     connectors::trino::failure(SqlState::kDivisionByZero, "division by zero"));
}

}  // namespace

// Trino's quotient has the larger scale of the two.
std::string spell_quotient(const std::string& dividend, const std::string& divisor, Type result) {
  return fmt::format("({} / {})", cast_to(dividend, result), divisor);
}

std::string spell_arithmetic(const Call& call) {
  // So many leave 18 whole digits.
  constexpr int kMostDecimalsToRound = 20;
  if (!std::ranges::all_of(call.expr.args, [](const plan::ExprPtr& arg) { return arg->type.is_number(); }))
    return spell_time_arithmetic(call);
  const std::string& name = call.name();
  if (call.count() == 1)
    return fmt::format("{}({}{})", name == "abs" ? name : "", name == "-" ? "- " : "", call.arg(0));
  if (name == "/" || name == "%" || name == "mod") return divided(call);
  std::string sql = fmt::format("({} {} {})", call.arg(0), name, call.arg(1));
  const int exact_scale = call.type(0).scale + call.type(1).scale;
  if (name != "*" || exact_scale == call.expr.type.scale) return sql;
  call.require(exact_scale <= kMostDecimalsToRound);
  return cast_to(sql, call.expr.type);
}

std::string spell_rounding(const Call& call) {
  const std::string& name = call.name();
  const std::string own = name == "trunc" ? "truncate" : name;
  const Type result = call.expr.type;
  if (result.is_float()) {
    // Tenon rounds a double's half to even, and its digits as they are printed.
    call.require(name != "round" && call.count() == 1);
    return fmt::format("{}({})", own, call.arg(0));
  }
  if (call.count() == 1) return fmt::format("{}({})", own, call.arg(0));
  const auto digits = call.constant(1).get<int32_t>();
  call.require(digits >= 0 && digits <= Type::kMaxPrecision);
  return cast_to(name == "round" ? call.arg(0) : fmt::format("truncate({}, {})", call.arg(0), digits), result);
}

}  // namespace tenon::planner::trino
