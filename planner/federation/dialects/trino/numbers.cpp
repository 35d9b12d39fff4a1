// Arithmetic and rounding.
#include "connectors/trino/errors.h"
#include "planner/federation/dialects/trino/forms.h"

namespace tenon::planner::federation::trino {
namespace {

// Release 477 changed the types of products: where one would have over 38 digits, it now loses decimals,
// down to 6. A cluster can be set to keep the old rules, so a form for such a release must be exact under both.
bool may_drop_decimals(const Call& call) {
  constexpr int kFirstToDrop = 477;
  const int release = call.writer.site().version();
  return release == 0 || release >= kFirstToDrop;
}

// At most, there. A cast that only adds digits is left out.
int digits_of(const plan::ExprPtr& number) {
  const Type type = number->type;
  const bool is_left_out = number->function_id() == FunctionId::kCast && number->args[0]->type.id == TypeId::kNumeric &&
                           number->args[0]->type.scale == type.scale &&
                           number->args[0]->type.precision <= type.precision;
  if (is_left_out) return digits_of(number->args[0]);
  return number->is_constant() ? expression::numeric_type_of(*number).precision + 1 : type.precision;
}

}  // namespace

std::string division(const Call& call) {
  const Type result = call.expr.type;
  const bool may_fail = may_be_zero(call.expr.args[1]);
  if (may_fail) call.writer.note_can_fail();
  if (call.id() == FunctionId::kModulo) return call.format("({} % {})");
  if (!result.is_float() || !may_fail) return call.format("({} / {})");
  return fmt::format("IF({1} = 0 AND NOT is_nan({0}), {2}, {0} / {1})", call.arg(0), call.arg(1),
                     connectors::trino::failure(SqlState::kDivisionByZero, "division by zero"));
}

// A sum's operands have one scale, which it keeps under both rules.
std::string arithmetic(const Call& call) {
  constexpr int kAlwaysKeptDecimals = 6;
  const int exact_scale = call.type(0).scale + call.type(1).scale;
  if (call.id() != FunctionId::kMultiply || exact_scale <= kAlwaysKeptDecimals) return infix(call);
  call.require(digits_of(call.expr.args[0]) + digits_of(call.expr.args[1]) <= Type::kMaxPrecision ||
               !may_drop_decimals(call));
  return infix(call);
}

std::string rounding(const Call& call) {
  static const std::map<FunctionId, std::string_view> kNames{{FunctionId::kRound, "round"},
                                                             {FunctionId::kTruncate, "truncate"},
                                                             {FunctionId::kFloor, "floor"},
                                                             {FunctionId::kCeiling, "ceiling"}};
  const bool rounds = call.id() == FunctionId::kRound;
  // Tenon rounds a double's half to even, and its digits as they are printed.
  call.require(!call.expr.type.is_float() || (!rounds && call.count() == 1));
  if (call.count() == 1) return fmt::format("{}({})", kNames.at(call.id()), call.arg(0));
  const int digits = kept_decimals(call);
  return cast_to(rounds ? call.arg(0) : fmt::format("truncate({}, {})", call.arg(0), digits), call.expr.type);
}

}  // namespace tenon::planner::federation::trino
