// The starts of a path, and the steps that go into arrays and objects.
#include "core/deep_thread.h"
#include "expression/json_path/evaluator.h"

namespace tenon::expression {

using enum PathKind;
using Outcome = PathEvaluator::Outcome;

Outcome PathEvaluator::run(const Input& input, PathItems* found) {
  if (input.variables && !input.variables->is_object())
    throw Error(SqlState::kInvalidParameterValue, "\"vars\" argument is not an object");
  input_ = &input;
  made_values_.clear();
  made_moments_.clear();
  ids_.clear();
  ids_.add_source(input.document);
  if (input.variables) ids_.add_source(*input.variables);
  const Scope scope{{input.document}, 0, !path_.is_strict, input.is_silent};
  return found != nullptr ? evaluate(path_.root, scope, found) : find_any(path_.root, scope);
}

Outcome PathEvaluator::fail(const Scope& scope, SqlState state, std::string_view message, std::string_view name) {
  if (scope.is_silent) return Outcome::kFailed;
  throw Error(state, fmt::runtime(message), shown_text(name));
}

Outcome PathEvaluator::misfit(const Scope& scope, SqlState state, std::string_view message, std::string_view name) {
  return scope.ignores_structure ? Outcome::kNone : fail(scope, state, message, name);
}

PathItem PathEvaluator::variable(const std::string& name) const {
  const std::optional<Jsonb> value = input_->variables ? input_->variables->find(name) : Jsonb::null();
  if (!value) throw Error(SqlState::kUndefinedObject, "could not find jsonpath variable \"{}\"", shown_text(name));
  return {*value, 1};
}

Outcome PathEvaluator::evaluate(const PathNode& node, const Scope& scope, PathItems* found) {
  count_work(16);
  const Rest rest{node.steps, scope, found};
  if (node.is_predicate()) {
    const Truth truth = test(node, scope);
    return proceed({truth ? Jsonb::boolean(*truth) : Jsonb::null()}, rest);
  }
  switch (node.kind) {
    case kLiteral: return proceed({Jsonb(node.text)}, rest);
    case kVariable: return proceed(variable(node.text), rest);
    case kRoot: return proceed({input_->document}, rest);
    case kCurrent: return proceed(scope.current, rest);
    case kLast: return proceed(make_scalar(JsonKind::kNumber, std::to_string(scope.last_index)), rest);
    default: return node.operands.size() == 1 ? apply_sign(node, rest) : calculate(node, rest);
  }
}

Outcome PathEvaluator::evaluate_unwrapped(const PathNode& node, const Scope& scope, PathItems& found) {
  const Outcome outcome = evaluate(node, scope, &found);
  if (path_.is_strict || std::ranges::none_of(found, &Jsonb::is_array, &PathItem::value)) return outcome;
  for (const PathItem& item : std::exchange(found, {})) {
    count_work(item.value.size() + 1);
    if (!item.value.is_array()) found.push_back(item);
    for (size_t i = 0; item.value.is_array() && i < item.value.size(); count_turn(i++)) found.push_back(item[i]);
  }
  return outcome;
}

// Strict mode must see every item, since a later one may fail.
Outcome PathEvaluator::find_any(const PathNode& node, const Scope& scope) {
  PathItems all;
  return evaluate(node, scope, path_.is_strict ? &all : nullptr);
}

Outcome PathEvaluator::proceed(const PathItem& item, const Rest& rest) {
  count_work(32);
  if (rest.steps.empty()) {
    if (rest.found != nullptr) rest.found->push_back(item);
    return Outcome::kFound;
  }
  const PathNode& step = rest.steps.front();
  const Rest after{rest.steps.subspan(1), rest.scope, rest.found};
  const bool unwraps = step.kind == kKey || step.kind == kEveryValue || step.kind == kFilter || step.kind >= kAbs;
  if (path_.is_strict || !unwraps || !item.value.is_array()) return apply(step, item, after);
  return each(item.value.size(), rest, [&](size_t i) { return apply(step, item[i], after); });
}

Outcome PathEvaluator::apply(const PathNode& step, const PathItem& item, const Rest& rest) {
  count_work(step.text.size() + 32);
  const auto each_member = [&] {
    return each(item.value.size(), rest, [&](size_t i) { return proceed(item[i], rest); });
  };
  Scope inner = rest.scope;
  switch (step.kind) {
    case kKey:
      if (const std::optional<Jsonb> value = item.value.find(step.text)) return proceed({*value, item.source}, rest);
      return misfit(rest.scope, SqlState::kJsonMemberNotFound,
                    item.value.is_object() ? "JSON object does not contain key \"{}\""
                                           : "jsonpath member accessor can only be applied to an object",
                    step.text);
    case kEveryValue:
      if (item.value.is_object()) return each_member();
      return misfit(rest.scope, SqlState::kJsonObjectNotFound,
                    "jsonpath wildcard member accessor can only be applied to an object");
    case kEveryElement:
    case kElements:
      if (!item.value.is_array() && path_.is_strict)
        return misfit(rest.scope, SqlState::kJsonArrayNotFound,
                      "jsonpath array accessor can only be applied to an array");
      if (step.kind == kElements) return select_elements(step, item, rest);
      return item.value.is_array() ? each_member() : proceed(item, rest);
    case kDescendants: inner.ignores_structure = true; return descend(step, item, 0, {rest.steps, inner, rest.found});
    case kFilter:
      inner.current = item;
      return test(step.operands[0], inner) == true ? proceed(item, rest) : Outcome::kNone;
    default: return apply_method(step, item, rest);
  }
}

std::optional<int64_t> PathEvaluator::index_of(const PathNode& node, const Scope& scope) {
  PathItems items;
  if (evaluate(node, scope, &items) == Outcome::kFailed) return std::nullopt;
  const bool is_number = items.size() == 1 && items[0].is(JsonKind::kNumber);
  const std::string_view text = is_number ? items[0].value.text() : "";
  int64_t index = 0;
  if (parse_integer(text.substr(0, text.find('.')), index) == Parsed::kOk && index == static_cast<int32_t>(index))
    return index;
  fail(scope, SqlState::kInvalidJsonSubscript, "jsonpath array subscript is {}",
       is_number ? "out of integer range" : "not a single numeric value");
  return std::nullopt;
}

Outcome PathEvaluator::select_elements(const PathNode& step, const PathItem& item, const Rest& rest) {
  Scope inner = rest.scope;
  inner.last_index = item.value.is_array() ? static_cast<int64_t>(item.value.size()) - 1 : 0;
  const Rest after{rest.steps, inner, rest.found};
  return each(step.operands.size(), rest, [&](size_t n) {
    const PathNode& subscript = step.operands[n];
    const bool is_range = subscript.kind == kRange;
    const std::optional<int64_t> from = index_of(is_range ? subscript.operands[0] : subscript, inner);
    const std::optional<int64_t> to = from && is_range ? index_of(subscript.operands[1], inner) : from;
    if (!to) return Outcome::kFailed;
    if (!inner.ignores_structure && (*from < 0 || *from > *to || *to > inner.last_index))
      return fail(inner, SqlState::kInvalidJsonSubscript, "jsonpath array subscript is out of bounds");
    const int64_t first = std::max<int64_t>(*from, 0);
    return each(std::max<int64_t>(std::min(*to, inner.last_index) - first + 1, 0), rest,
                [&](size_t i) { return proceed(item.value.is_array() ? item[first + i] : item, after); });
  });
}

// The level `last` alone stands for the scalars at any depth.
Outcome PathEvaluator::descend(const PathNode& step, const PathItem& item, uint32_t level, const Rest& rest) {
  check_stack_depth();
  const bool is_leaf_wanted = step.first_level == PathNode::kLastLevel && step.last_level == PathNode::kLastLevel;
  const bool is_wanted = level >= step.first_level || (is_leaf_wanted && level > 0 && item.value.is_scalar());
  Outcome own = is_wanted ? proceed(item, rest) : Outcome::kNone;
  // PostgreSQL passes over a silenced error on the array or object that it starts from.
  if (own == Outcome::kFailed && level == 0 && !item.value.is_scalar()) own = Outcome::kNone;
  if (rest.ends_with(own) || level >= step.last_level) return own;
  return std::max(own,
                  each(item.value.size(), rest, [&](size_t i) { return descend(step, item[i], level + 1, rest); }));
}

}  // namespace tenon::expression
