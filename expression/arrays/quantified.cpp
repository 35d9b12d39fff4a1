// ANY and ALL of an array.
#include "expression/arrays/kernels.h"
#include "expression/arrays/syntax.h"
#include "expression/evaluate.h"
#include "expression/predicates.h"

namespace tenon::expression {
namespace {

// `test` reads the value as column 0 and an element as column 1. It is given the elements of many rows at a time.
Vector quantified(const Call& call, const Expr& test, bool any) {
  const Vector& arrays = call.args[1];
  std::vector<uint8_t> is_decided(call.size);
  std::vector<uint8_t> met_null(call.size);
  const ArrayElements all(arrays);
  for (size_t row = 0, done = 0; row < call.size;) {
    Vector elements = all.make_room(kBatchRows);
    Selection rows;
    for (; row < call.size; ++row, done = 0) {
      if (is_decided[row] != 0) continue;
      const size_t count = all.copy(row, done, elements, rows.size());
      rows.insert(rows.end(), count, row);
      done += count;
      if (rows.size() == kBatchRows) break;
    }
    if (rows.empty()) break;
    count_work(rows.size());
    elements.truncate(rows.size());
    const Vector answers = evaluate(test, {{call.args[0].take(rows), elements}, rows.size()});
    for (size_t i = 0; i < rows.size(); ++i) {
      if (answers.is_null(i)) {
        met_null[rows[i]] = 1;
      } else if ((answers.data<uint8_t>()[i] != 0) == any) {
        is_decided[rows[i]] = 1;
      }
    }
  }
  Vector result(TypeId::kBoolean, call.size);
  for (size_t row = 0; row < call.size; ++row) {
    result.mutable_data<uint8_t>()[row] = (is_decided[row] != 0) == any;
    if (is_decided[row] == 0 && (met_null[row] != 0 || arrays.is_null(row))) result.set_null(row);
  }
  return result;
}

// What a literal is taken for beside a value of `type`.
Type type_of_literal(const Type& type) {
  if (type.is_string()) return TypeId::kText;
  if (type.is_numeric()) return TypeId::kPlainNumeric;
  return type;
}

}  // namespace

ExprPtr make_quantified(const ExprPtr& value, std::string_view op, bool any, const ExprPtr& array,
                        const ContextPtr& context) {
  ExprPtr typed = array;
  if (array->type.id == TypeId::kUnknown) {
    typed = make_cast(array, Type::array_of(value->type.is_object_name() ? TypeId::kOid : type_of_literal(value->type)),
                      context);
  }
  if (!typed->type.is_array())
    throw Error(SqlState::kWrongObjectType, "op ANY/ALL (array) requires array on right side");
  const Type element = typed->type.element_type();
  const ExprPtr left = value->type.id == TypeId::kUnknown ? make_cast(value, type_of_literal(element), context) : value;
  // One element is compared as the operator would, and IN must not bring a list to another type than that.
  if (typed->is_constant() && !typed->value.string().empty() && !left->is_volatile && !left->type.is_float() &&
      op == (any ? "=" : "<>")) {
    const Vector elements = elements_of(typed->value);
    Exprs list;
    for (size_t i = 0; i < elements.size(); ++i) list.push_back(make_constant(elements.value(i)));
    const ExprPtr listed = make_in(left, list, context);
    return any ? listed : make_not(listed);
  }
  const ExprPtr test = call_function(op, {make_column(0, left->type), make_column(1, element)}, context);
  if (test->type.id != TypeId::kBoolean)
    throw Error(SqlState::kWrongObjectType, "op ANY/ALL (array) requires operator to yield boolean");
  Function function{fmt::format("{} {}", op, any ? "ANY" : "ALL"),
                    [test, any](const Call& call) { return quantified(call, *test, any); },
                    {.strict = false, .can_fail = test->can_fail},
                    context};
  if (any && op == "=") function.id = FunctionId::kEqualsAny;
  return make_call(std::make_shared<Function>(std::move(function)), TypeId::kBoolean, {left, typed});
}

}  // namespace tenon::expression
