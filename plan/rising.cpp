// Each function is undone by a search for the first argument that reaches the limit, so it needs no calendar of its
// own.
#include "plan/rising.h"

#include <numeric>

#include "core/interrupts.h"
#include "expression/time/calendar.h"
#include "source/value_range.h"
#include "types/times/datetime.h"

namespace tenon::plan {
namespace {

using connectors::Comparison;
using expression::Expr;
using expression::FunctionId;

// Longer than any change of a zone's offset, and than the days that the end of a short month swallows.
constexpr int64_t kLongestFall = 6 * kMicrosPerDay;

bool is_time(Type type) {
  return type.id == TypeId::kDate || type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz;
}

// The call's one argument that is not constant, if the result never falls as that rises by kLongestFall or more.
std::optional<size_t> rising_argument(const Expr& call) {
  using enum FunctionId;
  const auto varies = [](const ExprPtr& arg) { return !arg->is_constant(); };
  if (std::ranges::count_if(call.args, varies) != 1) return std::nullopt;
  const size_t position = std::ranges::find_if(call.args, varies) - call.args.begin();
  if (!is_time(call.args[position]->type)) return std::nullopt;
  bool rises = false;
  switch (call.function_id()) {
    case kCast: rises = is_time(call.type); break;
    case kAddDays:
    case kSubtractDays:
    case kAddInterval:
    case kSubtractInterval:
    case kTruncateTime:
    case kAtTimeZone: rises = true; break;
    case kBinTime: rises = position == 1; break;
    case kExtract: {
      using enum expression::Unit;
      const expression::Unit unit = expression::unit_named(call.args[0]->value.string(), call.args[1]->type.id);
      rises = (unit >= kYear && unit <= kMillennium) || unit == kIsoYear || unit == kEpoch;
      break;
    }
    default: break;
  }
  return rises ? std::optional(position) : std::nullopt;
}

Value time_value(Type type, int64_t number) {
  return type.id == TypeId::kDate ? Value::of(type, static_cast<int32_t>(number)) : Value::of(type, number);
}

// Whether the call may fall somewhere near that argument, as a wall clock does when it is put back.
bool may_fall_near(const Expr& call, size_t position, int64_t micros) {
  const Type type = call.args[position]->type;
  if (type.id == TypeId::kDate || call.function_id() == FunctionId::kBinTime) return false;
  if (call.function_id() == FunctionId::kAtTimeZone) return true;
  const TimeZone& zone = call.function->context->zone;
  if (call.function_id() == FunctionId::kAddInterval || call.function_id() == FunctionId::kSubtractInterval) {
    const auto span = call.args[1 - position]->value.get<Interval>();
    return span.months != 0 || (span.days != 0 && type.id == TypeId::kTimestampTz && zone.name() != "UTC");
  }
  if (type.id != TypeId::kTimestampTz && call.type.id != TypeId::kTimestampTz) return false;
  const int64_t offset = zone.to_local(micros) - micros;
  for (int64_t near = micros - 2 * kMicrosPerDay; near <= micros + 2 * kMicrosPerDay; near += kMicrosPerDay / 2) {
    if (zone.to_local(near) - near != offset) return true;
  }
  return false;
}

std::optional<Bound> undo(const Expr& call, size_t position, const Bound& bound) {
  const Type type = call.args[position]->type;
  const bool is_lower = bound.comparison == Comparison::kGreater || bound.comparison == Comparison::kGreaterEqual;
  const bool must_pass = bound.comparison == Comparison::kGreater || bound.comparison == Comparison::kLessEqual;
  std::vector<Vector> args;
  for (const ExprPtr& arg : call.args) args.push_back(arg->is_constant() ? Vector::constant(arg->value, 1) : Vector());
  const auto reaches = [&](int64_t argument) -> std::optional<bool> {
    args[position] = Vector::constant(time_value(type, argument), 1);
    try {
      const Value result = call.function->kernel({args, 1, call.type, *call.function->context}).value(0);
      return must_pass ? connectors::comes_before(bound.limit, result) : !connectors::comes_before(result, bound.limit);
    } catch (const Error&) {
      return std::nullopt;
    }
  };
  check_interrupts();
  const int64_t unit = type.id == TypeId::kDate ? 1 : kMicrosPerDay;
  constexpr int64_t kMarginDays = 2 * kLongestFall / kMicrosPerDay;
  int64_t before = (kFirstDate + kMarginDays) * unit;
  int64_t first = (kLastTimestampDate - kMarginDays) * unit;
  while (before + 1 < first) {
    const int64_t middle = std::midpoint(before, first);
    // A result is out of range only towards the ends.
    (reaches(middle).value_or(middle > 0) ? first : before) = middle;
  }
  if (reaches(before) != false || reaches(first) != true) return std::nullopt;
  const int64_t slack = may_fall_near(call, position, first) ? kLongestFall : 0;
  return Bound{is_lower ? Comparison::kGreaterEqual : Comparison::kLess,
               time_value(type, is_lower ? first - slack : first + slack), bound.is_exact && slack == 0};
}

}  // namespace

ExprPtr rises_with(const ExprPtr& expr) {
  if (expr->is_column()) return is_time(expr->type) ? expr : nullptr;
  const std::optional<size_t> position = rising_argument(*expr);
  return position ? rises_with(expr->args[*position]) : nullptr;
}

std::optional<Bound> bound_on_column(const ExprPtr& expr, Bound bound) {
  if (expr->is_column()) return bound;
  const size_t position = *rising_argument(*expr);
  std::optional<Bound> inner = undo(*expr, position, bound);
  return inner ? bound_on_column(expr->args[position], *std::move(inner)) : std::nullopt;
}

}  // namespace tenon::plan
