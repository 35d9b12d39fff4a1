// A jsonpath's predicates. An operand that fails makes one unknown.
#include "expression/predicates.h"
#include "expression/evaluate.h"
#include "expression/json_path/evaluator.h"
#include "expression/registry.h"
#include "types/key.h"

namespace tenon::expression {

using enum PathKind;

namespace {

bool satisfies(PathKind comparison, std::weak_ordering order) {
  switch (comparison) {
    case kEqual: return std::is_eq(order);
    case kNotEqual: return std::is_neq(order);
    case kLess: return std::is_lt(order);
    case kLessEqual: return std::is_lteq(order);
    case kGreater: return std::is_gt(order);
    default: return std::is_gteq(order);
  }
}

}  // namespace

PathEvaluator::Truth PathEvaluator::test(const PathNode& node, const Scope& scope) {
  Scope silent = scope;
  silent.is_silent = true;
  if (node.kind == kExists) {
    const Outcome outcome = find_any(node.operands[0], silent);
    return outcome == Outcome::kFailed ? Truth() : outcome == Outcome::kFound;
  }
  if (node.kind >= kEqual && node.kind <= kLikeRegex) return test_pairs(node, silent);
  const Truth first = test(node.operands[0], scope);
  if (node.kind == kIsUnknown) return !first.has_value();
  if (node.kind == kNot) return first ? Truth(!*first) : first;
  const bool deciding = node.kind == kOr;
  if (first == deciding) return first;
  const Truth second = test(node.operands[1], scope);
  return second == !deciding ? first : second;
}

// Any pair that holds makes it true, but in strict mode only if no pair is unknown.
PathEvaluator::Truth PathEvaluator::test_pairs(const PathNode& node, const Scope& scope) {
  PathItems lefts;
  PathItems rights;
  if (evaluate_unwrapped(node.operands[0], scope, lefts) == Outcome::kFailed) return std::nullopt;
  const Outcome outcome = node.kind < kStartsWith ? evaluate_unwrapped(node.operands[1], scope, rights)
                                                  : evaluate(node.operands[1], scope, &rights);
  if (outcome == Outcome::kFailed) return std::nullopt;
  const Truth deciding = path_.is_strict ? Truth() : true;
  Truth whole = false;
  for (const PathItem& left : lefts) {
    for (const PathItem& right : rights) {
      count_work(std::min(left.value.stored().size(), right.value.stored().size()) + 16);
      const Truth truth = test_pair(node, left, right);
      if (truth == deciding) return truth;
      if (truth != false) whole = truth;
    }
  }
  return whole;
}

PathEvaluator::Truth PathEvaluator::test_pair(const PathNode& node, const PathItem& left, const PathItem& right) {
  if (node.kind < kStartsWith) return compare(node.kind, left, right);
  if (!left.is(JsonKind::kString) || !right.is(JsonKind::kString)) return std::nullopt;
  return node.kind == kStartsWith ? left.value.text().starts_with(right.value.text())
                                  : matches(node, left.value.text());
}

PathEvaluator::Truth PathEvaluator::compare(PathKind comparison, const PathItem& left, const PathItem& right) const {
  if (left.is(JsonKind::kNull) != right.is(JsonKind::kNull)) return comparison == kNotEqual;
  if (left.moment != nullptr && right.moment != nullptr) {
    const std::optional<std::weak_ordering> order = compare_moments(*left.moment, *right.moment, context_, uses_zone_);
    return order ? Truth(satisfies(comparison, *order)) : std::nullopt;
  }
  const JsonKind kind = left.value.kind();
  if (!left.is(kind) || !right.is(kind) || is_container(kind)) return std::nullopt;
  if (kind != JsonKind::kNumber) return satisfies(comparison, left.value.text() <=> right.value.text());
  return satisfies(comparison, compare_stored(TypeId::kJsonb, left.value.stored(), right.value.stored()) <=> 0);
}

bool PathEvaluator::matches(const PathNode& node, std::string_view text) {
  ExprPtr& regex = regexes_[&node];
  if (!regex) {
    const Exprs args{make_column(0, TypeId::kText), make_constant(Value::text(Jsonb(node.operands[1].text).text())),
                     make_constant(Value::text(regex_flags_of(node)))};
    regex = call_function("regexp_like", args, neutral_context());
  }
  return !select(*regex, {{Vector::constant(Value::text(text), 1)}, 1}).empty();
}

}  // namespace tenon::expression
