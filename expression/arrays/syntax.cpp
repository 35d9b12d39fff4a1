#include "expression/arrays/syntax.h"

#include "expression/arrays/kernels.h"
#include "types/arrays/edits.h"

namespace tenon::expression {
namespace {

// The subscripts as arguments of a call, which follow the array.
class SubscriptArguments {
 public:
  SubscriptArguments(std::span<const Subscript> subscripts, Exprs& args, const ContextPtr& context)
      : is_slice_(std::ranges::any_of(subscripts, &Subscript::is_slice)) {
    if (!args[0]->type.is_array()) {
      throw Error(SqlState::kDatatypeMismatch, "cannot subscript type {} because it does not support subscripting",
                  args[0]->type.base_name());
    }
    check_dimension_count(subscripts.size());
    const auto add = [&](const ExprPtr& bound) -> size_t {
      if (!bound) return 0;
      if (cast_context(bound->type, TypeId::kInteger) > CastContext::kAssignment)
        throw Error(SqlState::kDatatypeMismatch, "array subscript must have type integer");
      args.push_back(make_cast(bound, TypeId::kInteger, context));
      return args.size() - 1;
    };
    for (const Subscript& subscript : subscripts) {
      // Beside a slice, [n] means [1:n].
      const size_t lower = add(is_slice_ && !subscript.is_slice ? make_constant(Value::integer(1)) : subscript.lower);
      const size_t upper = add(subscript.upper);
      positions_.emplace_back(is_slice_ ? lower : upper, upper);
    }
  }

  [[nodiscard]] bool is_slice() const { return is_slice_; }

  // What tells a[x:] from a[:x].
  [[nodiscard]] std::vector<Value> constants() const {
    std::vector<Value> shape;
    for (const auto& [lower, upper] : positions_)
      shape.insert(shape.end(), {Value::boolean(lower > 0), Value::boolean(upper > 0)});
    return shape;
  }

  // False if one is NULL.
  bool read(const Call& call, size_t row, SubscriptRanges& ranges) const {
    ranges.clear();
    bool has_null = false;
    const auto bound = [&](size_t position) -> std::optional<int32_t> {
      if (position == 0) return std::nullopt;
      has_null |= call.args[position].is_null(row);
      return call.args[position].data<int32_t>()[row];
    };
    for (const auto& [lower, upper] : positions_) ranges.push_back({bound(lower), bound(upper)});
    return !has_null;
  }

 private:
  bool is_slice_;
  std::vector<std::pair<size_t, size_t>> positions_;  // 0 for a bound that is left out
};

Vector read_elements(const Call& call, const SubscriptArguments& subscripts) {
  Vector result(call.result, call.size);
  if (call.result.storage() == Storage::kText) result.keep_text_of(call.args[0]);
  SubscriptRanges place;
  for (size_t row = 0; row < call.size; ++row)
    result.point_to(row, subscripts.read(call, row, place) ? element_at(array_at(call.args[0], row), place) : Item());
  return result;
}

Vector read_slices(const Call& call, const SubscriptArguments& subscripts) {
  SubscriptRanges ranges;
  return write_rows(call, [&](size_t row, std::string& out) {
    if (call.args[0].is_null(row) || !subscripts.read(call, row, ranges)) return false;
    append_slice(out, call.result.element_type(), array_at(call.args[0], row), ranges);
    return true;
  });
}

Vector assign_parts(const Call& call, const SubscriptArguments& subscripts) {
  SubscriptRanges ranges;
  const Vector& given = call.args.back();
  return write_rows(call, [&](size_t row, std::string& out) {
    if (!subscripts.read(call, row, ranges))
      throw Error(SqlState::kNullValueNotAllowed, "array subscript in assignment must not be null");
    if (subscripts.is_slice() && given.is_null(row)) {
      out = call.args[0].item(row).value_or("");
      return !call.args[0].is_null(row);
    }
    const ArrayView array = array_at(call.args[0], row);
    if (!subscripts.is_slice() && array.size() > 0 && array.dimensions().size() != ranges.size())
      throw wrong_subscript_count();
    Packer values;
    subscripts.is_slice() ? add_elements(values, array_at(given, row)) : values.add(given.item(row));
    append_with_slice(out, call.result.element_type(), array, ranges, values);
    return true;
  });
}

Vector list_elements(const Call& call) {
  const bool of_arrays = call.args[0].type().id == TypeId::kArray;
  Packer elements;
  return write_rows(call, [&](size_t row, std::string& out) {
    elements.clear();
    for (const Vector& element : call.args) elements.add(element.item(row));
    of_arrays ? append_stacked(out, call.result.element_type(), elements)
              : append_array(out, call.result.element_type(), elements);
    return true;
  });
}

}  // namespace

ExprPtr make_array_of(const Exprs& elements, const ContextPtr& context) {
  const Traits traits{.strict = false, .can_fail = elements[0]->type.is_array()};
  return make_call(std::make_shared<Function>(Function{"array", list_elements, traits, context}),
                   Type::array_of(elements[0]->type), elements);
}

ExprPtr make_subscripted(const ExprPtr& array, std::span<const Subscript> subscripts, const ContextPtr& context) {
  Exprs args{array};
  const SubscriptArguments arguments(subscripts, args, context);
  const bool is_slice = arguments.is_slice();
  const Kernel kernel = [=](const Call& call) {
    return is_slice ? read_slices(call, arguments) : read_elements(call, arguments);
  };
  Function function{is_slice ? "slice" : "subscript", kernel, {.can_fail = false}, context, arguments.constants()};
  if (!is_slice) function.id = FunctionId::kElement;
  const Type& element = array->type.element_type();
  return make_call(std::make_shared<Function>(std::move(function)), is_slice ? Type::array_of(element) : element,
                   std::move(args));
}

ExprPtr make_array_with(const ExprPtr& array, std::span<const Subscript> subscripts, const ExprPtr& value,
                        const ContextPtr& context) {
  if (array->type.id == TypeId::kVector)
    throw not_supported(fmt::format("writing to a part of an {}", array->type.base_name()));
  Exprs args{array};
  const SubscriptArguments arguments(subscripts, args, context);
  args.push_back(value);
  const Kernel kernel = [arguments](const Call& call) { return assign_parts(call, arguments); };
  Function function{"assign", kernel, {.strict = false}, context, arguments.constants()};
  return make_call(std::make_shared<Function>(std::move(function)), array->type, std::move(args));
}

}  // namespace tenon::expression
