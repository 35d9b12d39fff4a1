#include "expression/predicates.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "core/vectorised.h"
#include "expression/kernels.h"
#include "vector/sort_key.h"

namespace tenon::expression {
namespace {

// An IN list up to this long is searched from end to end, which is faster than halving it.
constexpr size_t kScannedValues = 8;

struct Comparison {
  FunctionId id;
  std::string_view name;
  std::string_view mirror;
  std::string_view opposite;
  bool ordering;  // by `<`, not by `=`
  bool swapped;
  bool negated;
};

constexpr std::array<Comparison, 6> kComparisons{{
    {FunctionId::kEqual, "=", "=", "<>", false, false, false},
    {FunctionId::kNotEqual, "<>", "<>", "=", false, false, true},
    {FunctionId::kLess, "<", ">", ">=", true, false, false},
    {FunctionId::kGreater, ">", "<", "<=", true, true, false},
    {FunctionId::kLessEqual, "<=", ">=", ">", true, true, true},
    {FunctionId::kGreaterEqual, ">=", "<=", "<", true, false, true},
}};

const Comparison* find_comparison(std::string_view name) {
  const auto* found = std::find_if(kComparisons.begin(), kComparisons.end(), [&](auto& c) { return c.name == name; });
  return found == kComparisons.end() ? nullptr : found;
}

// NULL rows hold valid values, so the loops need not skip them. A step of 0 reads a constant's one value.
template <typename T, size_t kStepOfA, size_t kStepOfB>
void compare_rows(const T* a, const T* b, size_t size, Comparison comparison, uint8_t* __restrict out) {
  if (comparison.ordering) {
    for (size_t i = 0; i < size; ++i) out[i] = sql_less(a[i * kStepOfA], b[i * kStepOfB]) != comparison.negated;
  } else {
    for (size_t i = 0; i < size; ++i) out[i] = sql_equal(a[i * kStepOfA], b[i * kStepOfB]) != comparison.negated;
  }
}

Vector compare(const Comparison& comparison, const Call& call) {
  Vector result(TypeId::kBoolean, call.size);
  const Vector first = keys_of(call.args[comparison.swapped ? 1 : 0]);
  const Vector second = keys_of(call.args[comparison.swapped ? 0 : 1]);
  visit_storage(first.type(), [&]<typename T>() {
    auto* out = result.mutable_data<uint8_t>();
    const auto one = [](const Vector& constant) { return constant.children()->front().data<T>(); };
    if (second.encoding() == Encoding::kConstant) {
      vectorised<compare_rows<T, 1, 0>>(first.data<T>(), one(second), call.size, comparison, out);
    } else if (first.encoding() == Encoding::kConstant) {
      vectorised<compare_rows<T, 0, 1>>(one(first), second.data<T>(), call.size, comparison, out);
    } else {
      vectorised<compare_rows<T, 1, 1>>(first.data<T>(), second.data<T>(), call.size, comparison, out);
    }
  });
  return result;
}

Vector not_distinct(const Call& call) {
  Vector result = compare(kComparisons[0], call);
  for (size_t i = 0; i < call.size; ++i) {
    const bool first = call.args[0].is_null(i);
    const bool second = call.args[1].is_null(i);
    if (first || second) result.mutable_data<uint8_t>()[i] = first == second;
  }
  return result;
}

ExprPtr make_predicate(FunctionId id, std::string_view name, Kernel kernel, bool strict, Exprs args,
                       std::vector<Value> list = {}) {
  Function function{std::string(name), std::move(kernel), {strict, false}, neutral_context(), std::move(list), id};
  return make_call(std::make_shared<Function>(std::move(function)), TypeId::kBoolean, std::move(args));
}

ExprPtr compare_alike(const Comparison& comparison, Exprs operands) {
  const Kernel kernel = [&comparison](const Call& call) {
    Vector result = compare(comparison, call);
    for (const Vector& arg : call.args) result.add_nulls_of(arg);
    return result;
  };
  return make_predicate(comparison.id, comparison.name, kernel, true, std::move(operands));
}

ExprPtr make_lookup(const ExprPtr& value, std::vector<Value> list) {
  Vector sorted = keys_of(Vector::from_values(list[0].type(), list)).compacted();
  const Kernel kernel = visit_storage(sorted.type(), [&]<typename T>() -> Kernel {
    const auto less = [](const T& a, const T& b) { return sql_less(a, b); };
    std::sort(sorted.mutable_data<T>(), sorted.mutable_data<T>() + sorted.size(), less);
    return [sorted, less](const Call& call) {
      const std::span<const T> values(sorted.data<T>(), sorted.size());
      const Vector keys = keys_of(call.args[0]);
      return map_rows<uint8_t, T>(
          {{&keys, 1}, call.size, call.result, call.context}, [=](const T& wanted) __attribute__((always_inline)) {
            if (values.size() > kScannedValues) return std::binary_search(values.begin(), values.end(), wanted, less);
            bool found = false;
            for (const T& listed : values) found |= sql_equal(listed, wanted);
            return found;
          });
    };
  });
  return make_predicate(FunctionId::kIn, "in", kernel, true, {value}, std::move(list));
}

}  // namespace

bool is_comparison(std::string_view name) { return find_comparison(name) != nullptr; }

std::string_view mirrored(std::string_view comparison) { return find_comparison(comparison)->mirror; }

ExprPtr make_comparison(std::string_view name, const ExprPtr& left, const ExprPtr& right, const ContextPtr& context) {
  std::optional<Exprs> operands = to_comparable({left, right}, context);
  if (!operands) throw no_such_operator(name == kNotDistinct ? "=" : name, {left, right});
  if (name == kNotDistinct)
    return make_predicate(FunctionId::kNotDistinct, name, not_distinct, false, std::move(*operands));
  return compare_alike(*find_comparison(name), std::move(*operands));
}

ExprPtr make_not(const ExprPtr& condition) {
  if (condition->kind == Kind::kAnd || condition->kind == Kind::kOr) {
    Exprs negated;
    for (const ExprPtr& arg : condition->args) negated.push_back(make_not(arg));
    return condition->kind == Kind::kAnd ? make_or(negated) : make_and(negated);
  }
  if (condition->is_call("NOT")) return condition->args[0];
  if (condition->is_call("IS NULL") || condition->is_call("IS NOT NULL")) {
    return make_is_null(condition->args[0], condition->is_call("IS NULL"));
  }
  if (const Comparison* comparison = condition->function ? find_comparison(condition->function->name) : nullptr) {
    return compare_alike(*find_comparison(comparison->opposite), condition->args);
  }
  return make_predicate(FunctionId::kNot, "NOT", row_kernel<uint8_t, uint8_t>([](uint8_t flag) { return flag ^ 1; }),
                        true, {condition});
}

ExprPtr make_is_null(const ExprPtr& value, bool negated) {
  const Kernel kernel = [negated](const Call& call) {
    Vector result(TypeId::kBoolean, call.size);
    for (size_t i = 0; i < call.size; ++i) result.mutable_data<uint8_t>()[i] = call.args[0].is_null(i) != negated;
    return result;
  };
  return make_predicate(negated ? FunctionId::kIsNotNull : FunctionId::kIsNull, negated ? "IS NOT NULL" : "IS NULL",
                        kernel, false, {resolve_unknown(value, neutral_context())});
}

ExprPtr make_is_true(const ExprPtr& condition) {
  return make_coalesce({condition, make_constant(Value::boolean(false))});
}

ExprPtr make_in(const ExprPtr& value, const Exprs& list, const ContextPtr& context) {
  Exprs constants{value};
  Exprs others;
  for (const ExprPtr& item : list) (item->is_constant() ? constants : others).push_back(item);
  // As in PostgreSQL, a list of constants is first brought to one type with the value: 0.1 becomes a real beside one.
  const std::optional<Type> type = constants.size() > 2 ? find_common_type(constants) : std::nullopt;
  if (type && !type->uncollated().is_string() && !type->is_numeric()) {
    for (ExprPtr& item : constants) item = make_cast(item, *type, context);
  }
  const std::optional<Exprs> alike = type ? to_comparable(constants, context) : std::nullopt;
  Exprs tests;
  if (alike) {
    std::vector<Value> values;
    for (const ExprPtr& item : std::span(*alike).subspan(1)) {
      if (item->is_constant() && !item->value.is_null()) {
        values.push_back(item->value);
      } else {
        others.push_back(item);
      }
    }
    if (!values.empty()) tests.push_back(make_lookup(alike->front(), std::move(values)));
  }
  for (const ExprPtr& item : alike ? others : list) tests.push_back(make_comparison("=", value, item, context));
  return make_or(tests);
}

ExprPtr make_any(const Exprs& conditions, const ContextPtr& context) {
  const auto is_listed = [](const ExprPtr& test) {
    return test->is_call("=") && test->args[1]->is_constant() && !test->is_volatile;
  };
  std::unordered_map<ExprPtr, Exprs, ExprHash, ExprEqual> lists;
  for (const ExprPtr& test : conditions) {
    if (is_listed(test)) lists[test->args[0]].push_back(test->args[1]);
  }
  Exprs tests;
  for (const ExprPtr& test : conditions) {
    Exprs* list = is_listed(test) ? &lists[test->args[0]] : nullptr;
    if (list == nullptr || list->size() == 1) {
      tests.push_back(test);
    } else if (!list->empty()) {
      tests.push_back(make_in(test->args[0], std::exchange(*list, {}), context));
    }
  }
  return make_or(tests);
}

const ContextPtr& neutral_context() {
  static const auto* const kContext = new ContextPtr(std::make_shared<Context>());
  return *kContext;
}

Error no_such_operator(std::string_view name, const Exprs& operands) {
  const std::string left = operands.size() == 2 ? fmt::format("{} ", operands[0]->type.base_name()) : "";
  return Error(SqlState::kUndefinedFunction, "operator does not exist: {}{} {}", left, name,
               operands.back()->type.base_name())
      .hint("No operator of that name takes these types. You might need to add a cast.");
}

}  // namespace tenon::expression
