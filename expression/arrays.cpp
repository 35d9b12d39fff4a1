#include "expression/arrays.h"

#include "expression/evaluate.h"
#include "expression/kernels.h"
#include "expression/predicates.h"
#include "expression/registry.h"
#include "vector/nested.h"

namespace tenon::expression {
namespace {

ExprPtr array_call(std::string name, Kernel kernel, Traits traits, Type result, Exprs args, const ContextPtr& context) {
  auto function = std::make_shared<Function>(Function{std::move(name), std::move(kernel), traits, context});
  return make_call(std::move(function), result, std::move(args));
}

Vector subscripted(const Call& call) {
  Vector result(call.result, call.size);
  if (call.result.storage() == Storage::kText) result.keep_text_of(call.args[0]);
  for (size_t row = 0; row < call.size; ++row) {
    const ArrayView array(call.args[0].item(row).value_or(""));
    const bool has_place = array.dimensions().size() == 1 && !call.args[1].is_null(row);
    const int64_t place = has_place ? int64_t{call.args[1].data<int32_t>()[row]} - array.dimensions()[0].lower : -1;
    result.point_to(row, static_cast<size_t>(place) < array.size() ? array[place] : Item());
  }
  return result;
}

// `test` reads the value as column 0 and an element as column 1.
Vector quantified(const Call& call, const Expr& test, bool any) {
  Vector result(TypeId::kBoolean, call.size);
  for (size_t row = 0; row < call.size; ++row) {
    const bool has_array = !call.args[1].is_null(row);
    const Vector elements = elements_of(call.args[1].slice(row, 1));
    bool decided = false;
    bool met_null = !has_array;
    for (size_t done = 0; done < elements.size() && !decided; done += kBatchRows) {
      const size_t count = std::min(kBatchRows, elements.size() - done);
      const Vector answers =
          evaluate(test, {{Vector::constant(call.args[0].value(row), count), elements.slice(done, count)}, count});
      for (size_t i = 0; i < count; ++i) {
        met_null |= answers.is_null(i);
        decided |= !answers.is_null(i) && (answers.data<uint8_t>()[i] != 0) == any;
      }
    }
    result.mutable_data<uint8_t>()[row] = decided == any;
    if (!decided && met_null) result.set_null(row);
  }
  return result;
}

}  // namespace

ExprPtr make_array_of(const Exprs& elements, const ContextPtr& context) {
  const Kernel kernel = [](const Call& call) {
    Vector result(call.result, call.size);
    Packer packer;
    std::string array;
    for (size_t row = 0; row < call.size; ++row, packer.clear(), array.clear()) {
      for (const Vector& element : call.args) packer.add(element.item(row));
      append_array(array, call.result.element_type(), packer);
      result.set_item(row, array);
    }
    return result;
  };
  if (elements[0]->type.is_array()) throw not_supported("an array of more than one dimension");
  const Type type = Type::array_of(elements[0]->type);
  return array_call("array", kernel, {.strict = false, .can_fail = false}, type, elements, context);
}

ExprPtr make_subscript(const ExprPtr& array, const ExprPtr& subscript, const ContextPtr& context) {
  if (!array->type.is_array()) {
    throw Error(SqlState::kDatatypeMismatch, "cannot subscript type {} because it does not support subscripting",
                array->type.base_name());
  }
  if (cast_context(subscript->type, TypeId::kInteger) > CastContext::kAssignment) {
    throw Error(SqlState::kDatatypeMismatch, "array subscript must have type integer");
  }
  return array_call("subscript", subscripted, {.can_fail = false}, array->type.element_type(),
                    {array, make_cast(subscript, TypeId::kInteger, context)}, context);
}

ExprPtr make_quantified(const ExprPtr& value, std::string_view op, bool any, const ExprPtr& array,
                        const ContextPtr& context) {
  ExprPtr typed = array;
  if (array->type.id == TypeId::kUnknown) {
    const Type element = value->type.is_string()        ? TypeId::kText
                         : value->type.is_object_name() ? TypeId::kOid
                                                        : value->type;
    typed = make_cast(array, array_type_as(*array, element), context);
  }
  if (!typed->type.is_array())
    throw Error(SqlState::kWrongObjectType, "op ANY/ALL (array) requires array on right side");
  const Type element = typed->type.element_type();
  if (typed->is_constant() && !typed->value.is_null() && !value->is_volatile && op == (any ? "=" : "<>")) {
    const Vector elements = elements_of(typed->value);
    Exprs list;
    for (size_t i = 0; i < elements.size(); ++i) list.push_back(make_constant(elements.value(i)));
    // One element is compared as the operator would, and IN must not bring a list to another type than that.
    if (!list.empty() && !value->type.is_float() && value->type.id != TypeId::kUnknown) {
      const ExprPtr listed = make_in(value, list, context);
      return any ? listed : make_not(listed);
    }
  }
  const ExprPtr left =
      value->type.id == TypeId::kUnknown
          ? make_cast(value, element.is_string() ? TypeId::kText : type_as(*value, element.id), context)
          : value;
  const ExprPtr test = call_function(op, {make_column(0, left->type), make_column(1, element)}, context);
  if (test->type.id != TypeId::kBoolean) {
    throw Error(SqlState::kWrongObjectType, "op ANY/ALL (array) requires operator to yield boolean");
  }
  return array_call(
      fmt::format("{} {}", op, any ? "ANY" : "ALL"),
      [test, any](const Call& call) { return quantified(call, *test, any); },
      {.strict = false, .can_fail = test->can_fail}, TypeId::kBoolean, {left, typed}, context);
}

}  // namespace tenon::expression
