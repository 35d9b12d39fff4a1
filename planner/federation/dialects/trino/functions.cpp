// The table of functions, and the forms for comparisons and text.
#include <cmath>

#include "connectors/trino/errors.h"
#include "expression/functions/characters.h"
#include "expression/predicates.h"
#include "planner/federation/dialects/trino/forms.h"
#include "vector/cast.h"

namespace tenon::planner::federation::trino {
namespace {

bool is_nan(const Value& value) {
  return value.type().is_float() && !value.is_null() && std::isnan(cast(value, TypeId::kDouble).get<double>());
}

bool cannot_be_nan(const plan::ExprPtr& expr) {
  if (expr->function_id() == FunctionId::kCast && !expr->args[0]->type.is_float()) return true;
  return expr->is_constant() && !is_nan(expr->value);
}

// In Tenon NaN equals itself and follows every number.
std::string comparison(std::string_view name, const plan::ExprPtr& left, const plan::ExprPtr& right,
                       ExpressionWriter& writer) {
  const Type type = left->type;
  if (name[0] == '>' && type.is_float()) return comparison(expression::mirrored(name), right, left, writer);
  const std::string a = writer.value(left);
  const std::string b = writer.value(right);
  const bool is_equality = name == "=" || name == "<>";
  if (type.id == TypeId::kUuid && !is_equality)
    return fmt::format("({} {} {})", cast_to(a, TypeId::kText), name, cast_to(b, TypeId::kText));
  if (!type.is_float() || cannot_be_nan(right) || (is_equality && cannot_be_nan(left)))
    return fmt::format("({} {} {})", a, name, b);
  if (is_equality) return fmt::format("({} {} {})", equality_key(a, type), name, equality_key(b, type));
  if (left->is_constant() && !left->value.is_null() && cannot_be_nan(left))
    return fmt::format("({0} {1} {2} OR is_nan({2}))", a, name, b);
  return name == "<" ? fmt::format("({0} < {1} OR (is_nan({1}) AND NOT is_nan({0})))", a, b)
                     : fmt::format("({0} <= {1} OR (is_nan({1}) AND {0} IS NOT NULL))", a, b);
}

std::string compare(const Call& call) {
  return comparison(call.expr.function->name, call.expr.args[0], call.expr.args[1], call.writer);
}

std::string look_up(const Call& call) {
  call.require(std::ranges::none_of(call.expr.function->constants, is_nan));
  return in_list(call);
}

std::string null_if(const Call& call) {
  const std::string equal = comparison("=", call.expr.args[0], call.expr.args[1], call.writer);
  std::string sql = fmt::format("IF({}, NULL, {})", equal, call.arg(0));
  const Type result = call.expr.type;
  if (result == call.type(0) || result.is_string()) return sql;
  call.require(result.is_number() || call.type(0).id == TypeId::kTimestamp);
  return cast_to(sql, result);
}

// Trino's own give NULL if any argument is.
std::string extreme(const Call& call) {
  const Type type = call.expr.type;
  const bool is_greatest = call.id() == FunctionId::kGreatest;
  call.require(type.id != TypeId::kUuid && call.count() <= 3);
  std::string best = call.arg(0);
  for (size_t i = 1; i < call.count(); ++i) {
    const std::string next = call.arg(i);
    std::string both = fmt::format("{}({}, {})", is_greatest ? "greatest" : "least", best, next);
    if (type.is_float()) {
      both = fmt::format("IF({1} {2} {0} OR is_nan({3}), {1}, {0})", best, next, is_greatest ? ">" : "<",
                         is_greatest ? next : best);
    }
    best = fmt::format("coalesce({}, {}, {})", both, best, next);
  }
  return best;
}

std::string only_value(const Call& call) {
  call.writer.note_can_fail();
  return fmt::format("IF({} > 1, {}, {})", call.arg(1),
                     connectors::trino::failure(SqlState::kCardinalityViolation,
                                                "more than one row returned by a subquery used as an expression"),
                     call.arg(0));
}

// Trino has no escape character unless it is given one, and then lets it stand only before %, _ and itself.
std::string like(const Call& call) {
  const std::string& pattern = call.constant(1).string();
  const bool escapes = pattern.find('\\') != std::string::npos;
  for (size_t at = 0; (at = pattern.find('\\', at)) != std::string::npos; at += 2)
    call.require(at + 1 < pattern.size() && std::string_view("%_\\").find(pattern[at + 1]) != std::string_view::npos);
  return fmt::format("({} {}LIKE {}{})", call.arg(0), call.id() == FunctionId::kNotLike ? "NOT " : "", call.arg(1),
                     escapes ? " ESCAPE '\\'" : "");
}

std::string replaced(const Call& call) {
  call.require(!call.constant(1).string().empty());
  return fmt::format("replace({}, {}, {})", call.arg(0), call.arg(1), call.arg(2));
}

// Java 17 has no case for the letters that Unicode 14 added.
std::string change_case(const Call& call) {
  static constexpr std::array<std::pair<int32_t, int32_t>, 6> kNewCapitals{
      {{0x2C2F, 0x2C2F}, {0xA7C0, 0xA7C0}, {0xA7D0, 0xA7D0}, {0xA7D6, 0xA7D6}, {0xA7D8, 0xA7D8}, {0x10570, 0x10595}}};
  std::string from;
  for (const auto& [first, last] : kNewCapitals) {
    for (int32_t letter = first; letter <= last; ++letter) expression::append_code_point(from, letter);
  }
  std::string to = expression::to_lower(from);
  const bool is_upper = call.id() == FunctionId::kUpper;
  if (is_upper) from.swap(to);
  return fmt::format("IF(length({1}) = length(to_utf8({1})), {0}({1}), translate({0}({1}), '{2}', '{3}'))",
                     is_upper ? "upper" : "lower", call.arg(0), from, to);
}

}  // namespace

CallForms call_forms() {
  using enum FunctionId;
  CallForms forms{{kIn, look_up},
                  {kCast, convert},
                  {kNullIf, null_if},
                  {kGreatest, extreme},
                  {kLeast, extreme},
                  {kOnlyValue, only_value},
                  {kAdd, arithmetic},
                  {kSubtract, arithmetic},
                  {kMultiply, arithmetic},
                  {kDivide, division},
                  {kModulo, division},
                  {kNegate, spelled<"(- {})">},
                  {kAbs, spelled<"abs({})">},
                  {kRound, rounding},
                  {kTruncate, rounding},
                  {kFloor, rounding},
                  {kCeiling, rounding},
                  {kLike, like},
                  {kNotLike, like},
                  {kConcatenate, spelled<"({} || {})">},
                  {kLength, spelled<"CAST(length({}) AS integer)">},
                  {kPosition, spelled<"CAST(strpos({}, {}) AS integer)">},
                  {kStartsWith, spelled<"starts_with({}, {})">},
                  {kSubstring, [](const Call& call) { return substring(call, "substr"); }},
                  {kLeft, [](const Call& call) { return substring(call, "substr"); }},
                  {kTrimBoth, trimmed},
                  {kTrimStart, trimmed},
                  {kTrimEnd, trimmed},
                  {kReplace, replaced},
                  {kReverse, spelled<"reverse({})">},
                  {kLower, change_case},
                  {kUpper, change_case},
                  {kMd5, spelled<"lower(to_hex(md5(to_utf8({}))))">},
                  {kAddDays, add_days},
                  {kSubtractDays, add_days},
                  {kDaysBetween, spelled<"CAST(date_diff('day', {1}, {0}) AS integer)">},
                  {kAddInterval, add_interval},
                  {kSubtractInterval, add_interval},
                  {kExtract, time_field},
                  {kTruncateTime, time_truncation}};
  for (const FunctionId id : {kEqual, kNotEqual, kLess, kGreater, kLessEqual, kGreaterEqual})
    forms.emplace(id, compare);
  return with_standard(std::move(forms));
}

}  // namespace tenon::planner::federation::trino
