// A jsonpath's arithmetic and methods.
#include <cmath>

#include "expression/json_path/evaluator.h"

namespace tenon::expression {

using enum PathKind;
using Outcome = PathEvaluator::Outcome;

namespace {

Decimal number_in(const PathItem& item) { return Decimal::parse(item.value.text()); }

Decimal operate(PathKind operation, const Decimal& a, const Decimal& b) {
  switch (operation) {
    case kAdd: return a + b;
    case kSubtract: return a - b;
    case kMultiply: return a * b;
    case kDivide: return a / b;
    default: return a % b;
  }
}

}  // namespace

PathItem PathEvaluator::make_scalar(JsonKind kind, std::string_view text) {
  return {Jsonb(made_values_.emplace_back(Jsonb::scalar(kind, text)))};
}

Outcome PathEvaluator::calculate(const PathNode& node, const Rest& rest) {
  std::array<PathItems, 2> sides;
  for (size_t i = 0; i < sides.size(); ++i) {
    if (evaluate_unwrapped(node.operands[i], rest.scope, sides[i]) == Outcome::kFailed) return Outcome::kFailed;
  }
  for (const PathItems& side : sides) {
    if (side.size() != 1 || !side[0].is(JsonKind::kNumber))
      return fail(rest.scope, SqlState::kSingletonJsonItemRequired,
                  "an operand of jsonpath operator {} is not a single numeric value", spelling_of(node.kind));
  }
  std::string result;
  try {
    result = operate(node.kind, number_in(sides[0][0]), number_in(sides[1][0])).text();
  } catch (const Error& error) {
    return fail(rest.scope, error.state(), "{}", error.message());
  }
  return proceed(make_scalar(JsonKind::kNumber, result), rest);
}

Outcome PathEvaluator::apply_sign(const PathNode& node, const Rest& rest) {
  PathItems items;
  if (evaluate_unwrapped(node.operands[0], rest.scope, items) == Outcome::kFailed) return Outcome::kFailed;
  return each(items.size(), rest, [&](size_t i) {
    count_work();
    if (items[i].is(JsonKind::kNumber))
      return proceed(node.kind == kPlus ? items[i] : make_scalar(JsonKind::kNumber, (-number_in(items[i])).text()),
                     rest);
    if (rest.found == nullptr && rest.steps.empty()) return Outcome::kNone;
    return fail(rest.scope, SqlState::kJsonNumberNotFound,
                "operand of unary jsonpath operator {} is not a numeric value", spelling_of(node.kind));
  });
}

Outcome PathEvaluator::apply_method(const PathNode& method, const PathItem& item, const Rest& rest) {
  switch (method.kind) {
    case kType:
      return proceed(make_scalar(JsonKind::kString,
                                 item.moment != nullptr ? item.moment->type_name() : name_of(item.value.kind())),
                     rest);
    case kSize:
      if (!item.value.is_array() && path_.is_strict)
        return misfit(rest.scope, SqlState::kJsonArrayNotFound,
                      "jsonpath item method .size() can only be applied to an array");
      return proceed(make_scalar(JsonKind::kNumber, std::to_string(item.value.is_array() ? item.value.size() : 1)),
                     rest);
    case kDouble: return to_double(item, rest);
    case kKeyValue: return to_pairs(item, rest);
    case kDatetime: return to_moment(method, item, rest);
    default: break;
  }
  if (!item.is(JsonKind::kNumber))
    return fail(rest.scope, SqlState::kNonNumericJsonItem,
                "jsonpath item method .{}() can only be applied to a numeric value", spelling_of(method.kind));
  const Decimal::Rounding rounding = method.kind == kFloor ? Decimal::Rounding::kDown : Decimal::Rounding::kUp;
  const Decimal result = method.kind == kAbs ? number_in(item).abs() : number_in(item).rounded(0, rounding);
  return proceed(make_scalar(JsonKind::kNumber, result.text()), rest);
}

// A number is only checked, and keeps its digits.
Outcome PathEvaluator::to_double(const PathItem& item, const Rest& rest) {
  const bool is_number = item.is(JsonKind::kNumber);
  double value = 0;
  if ((!is_number && !item.is(JsonKind::kString)) || parse_float(item.value.text(), value) != Parsed::kOk ||
      !std::isfinite(value)) {
    return fail(rest.scope, SqlState::kNonNumericJsonItem,
                "jsonpath item method .double() needs a finite double precision, as a number or a string");
  }
  return proceed(is_number ? item : make_scalar(JsonKind::kNumber, Decimal::from_float(value).text()), rest);
}

Outcome PathEvaluator::to_pairs(const PathItem& item, const Rest& rest) {
  if (!item.value.is_object())
    return fail(rest.scope, SqlState::kJsonObjectNotFound,
                "jsonpath item method .keyvalue() can only be applied to an object");
  const std::string id = std::to_string(ids_.id_of(item.value, item.source));
  return each(item.value.size(), rest, [&](size_t i) {
    std::string& pair = made_values_.emplace_back();
    JsonbBuilder builder(pair);
    builder.open();
    builder.add_key("id");
    builder.add_scalar(JsonKind::kNumber, id);
    builder.add_key("key");
    builder.add_scalar(JsonKind::kString, item.value.key(i));
    builder.add_key("value");
    builder.add(item.value[i]);
    builder.close(JsonKind::kObject);
    return proceed({Jsonb(pair), ids_.add_source(Jsonb(pair))}, rest);
  });
}

Outcome PathEvaluator::to_moment(const PathNode& method, const PathItem& item, const Rest& rest) {
  if (!item.is(JsonKind::kString))
    return fail(rest.scope, SqlState::kInvalidJsonDatetime,
                "jsonpath item method .datetime() can only be applied to a string");
  const std::string_view text = item.value.text();
  const bool is_iso = method.operands.empty();
  const TimeTemplate layout =
      is_iso ? PathMoment::iso_template(text) : PathMoment::checked_template(Jsonb(method.operands[0].text).text());
  try {
    made_moments_.push_back(PathMoment::read(text, layout));
  } catch (const Error& error) {
    if (is_iso)
      return fail(rest.scope, SqlState::kInvalidJsonDatetime, "datetime format is not recognized: \"{}\"", text);
    return fail(rest.scope, error.state(), "{}", error.message());
  }
  return proceed({make_scalar(JsonKind::kString, made_moments_.back().text()).value, 0, &made_moments_.back()}, rest);
}

}  // namespace tenon::expression
