#include "planner/federation/dialects/standard.h"

#include "planner/ordering.h"
#include "vector/cast.h"

namespace tenon::planner::federation {
namespace {

// Integers of two sizes compare as they are, and an index then serves.
std::string compare(const Call& call) {
  const plan::ExprPtr left = without_widening(call.expr.args[0]);
  const plan::ExprPtr right = without_widening(call.expr.args[1]);
  const bool as_they_are = left->type.is_integer() && right->type.is_integer();
  return fmt::format("({} {} {})", as_they_are ? call.writer.value(left) : call.arg(0), call.expr.function->name,
                     as_they_are ? call.writer.value(right) : call.arg(1));
}

std::string test_null(const Call& call) {
  return fmt::format("({} IS {}NULL)", call.writer.term(call.expr.args[0]).sql,
                     call.id() == FunctionId::kIsNull ? "" : "NOT ");
}

std::string count(const Fold& fold) {
  if (fold.function.args.empty()) return fold.apply("count", "*");
  return fold.apply("count", fold.distinct ? fold.arg() : fold.writer.term(fold.function.args[0]).sql);
}

bool is_zero(const Value& value) {
  return !value.is_null() && to_text(value).find_first_not_of("-0.") == std::string::npos;
}

}  // namespace

CallForms with_standard(CallForms own) {
  using enum FunctionId;
  for (const FunctionId id : {kEqual, kNotEqual, kLess, kGreater, kLessEqual, kGreaterEqual}) own.emplace(id, compare);
  own.insert({{kNotDistinct, spelled<"({} IS NOT DISTINCT FROM {})">},
              {kIn, in_list},
              {kIsNull, test_null},
              {kIsNotNull, test_null},
              {kNot, spelled<"(NOT {})">},
              {kPlus, spelled<"{}">}});
  return own;
}

FoldForms with_standard(FoldForms own) {
  using enum FunctionId;
  own.insert({{kCount, count}, {kMin, min_or_max}, {kMax, min_or_max}, {kAnyValue, min_or_max}});
  return own;
}

std::set<plan::WindowFunction> all_window_functions() {
  using enum plan::WindowFunction;
  return {kRowNumber, kRank, kDenseRank,  kPercentRank, kCumeDist, kNtile,
          kLag,       kLead, kFirstValue, kLastValue,   kNthValue, kAggregate};
}

std::string require_literal(std::optional<std::string> literal, const Value& value) {
  if (!literal) throw NoForm(fmt::format("this value of type {}", value.type().base_name()));
  return *std::move(literal);
}

std::string in_list(const Call& call) {
  std::vector<std::string> literals;
  for (const Value& listed : call.expr.function->constants) literals.push_back(call.writer.site().literal(listed));
  return fmt::format("({} IN ({}))", call.arg(0), fmt::join(literals, ", "));
}

std::string min_or_max(const Fold& fold) {
  const Type type = fold.type();
  fold.require(type.is_any_number() || is_moment(type) || type.id == TypeId::kTime || is_plain_text(type));
  return fold.apply(fold.function.id == FunctionId::kMax ? "max" : "min", fold.arg());
}

std::string infix(const Call& call) {
  const char symbol = call.id() == FunctionId::kAdd ? '+' : (call.id() == FunctionId::kSubtract ? '-' : '*');
  return fmt::format("({} {} {})", call.arg(0), symbol, call.arg(1));
}

std::string substring(const Call& call, std::string_view name) {
  const bool is_left = call.id() == FunctionId::kLeft;
  const int32_t start = is_left ? 1 : call.constant(1).get<int32_t>();
  call.require(start >= 1);
  if (!is_left && call.count() == 2) return fmt::format("{}({}, {})", name, call.text(0), start);
  const auto length = call.constant(call.count() - 1).get<int32_t>();
  call.require(length >= 0);
  return fmt::format("{}({}, {}, {})", name, call.text(0), start, length);
}

std::string trimmed(const Call& call) {
  const char* side =
      call.id() == FunctionId::kTrimBoth ? "BOTH" : (call.id() == FunctionId::kTrimStart ? "LEADING" : "TRAILING");
  return fmt::format("trim({} {} FROM {})", side, call.count() == 1 ? "' '" : call.text(1), call.text(0));
}

std::string limit_and_offset(const plan::Limit& limit, bool keeps_ties) {
  if (keeps_ties) throw NoForm("WITH TIES");
  // A server adds the two.
  constexpr uint64_t kMost = INT64_MAX / 2;
  if (limit.offset > kMost) throw NoForm("an OFFSET of this size");
  return fmt::format(" LIMIT {}{}", std::min(limit.count.value_or(kMost), kMost),
                     limit.offset > 0 ? fmt::format(" OFFSET {}", limit.offset) : "");
}

bool is_exact(Type type) { return type.is_integer() || type.id == TypeId::kNumeric; }

bool is_moment(Type type) {
  return type.id == TypeId::kDate || type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz;
}

bool is_plain_text(Type type) { return type.id == TypeId::kText || type.id == TypeId::kVarchar; }

// A precision of 38 stands for all that Tenon can hold.
bool widens_number(const Call& call) {
  const Type from = call.type(0);
  const Type to = call.expr.type;
  if (from.is_number() && to.id == TypeId::kDouble) return true;
  return is_exact(from) && is_exact(to) &&
         (!call.expr.function->traits.can_fail || (to.precision == Type::kMaxPrecision && to.scale >= from.scale));
}

bool may_be_zero(const plan::ExprPtr& divisor) {
  if (divisor->is_constant()) return is_zero(divisor->value);
  const plan::Exprs& args = divisor->args;
  if (divisor->function_id() == FunctionId::kCast && args[0]->type.is_any_number() &&
      (!divisor->function->traits.can_fail || without_widening(divisor) != divisor))
    return may_be_zero(args[0]);
  return divisor->function_id() != FunctionId::kNullIf || !args[1]->is_constant() || !is_zero(args[1]->value);
}

int kept_decimals(const Call& call) {
  const int digits = call.count() == 1 ? 0 : call.constant(1).get<int32_t>();
  call.require(digits >= 0 && digits <= Type::kMaxPrecision);
  return digits;
}

std::string_view form_of_unit(const Call& call, const std::map<expression::Unit, std::string_view>& forms) {
  const auto form = forms.find(expression::unit_named(call.constant(0).string(), call.type(1).id));
  call.require(form != forms.end());
  return form->second;
}

size_t shifted_argument(const Call& call) { return is_moment(call.type(0)) ? 0 : 1; }

Interval added_interval(const Call& call) {
  const auto span = call.constant(1 - shifted_argument(call)).get<Interval>();
  if (call.id() == FunctionId::kAddInterval) return span;
  call.require(span.months != INT32_MIN && span.days != INT32_MIN && span.micros != INT64_MIN);
  return {-span.months, -span.days, -span.micros};
}

void require_utc(const Call& call) {
  if (call.zone().name() != "UTC") throw NoForm("a wall-clock time in a zone other than UTC");
}

}  // namespace tenon::planner::federation
