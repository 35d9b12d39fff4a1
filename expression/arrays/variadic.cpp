#include "expression/arrays/variadic.h"

#include <map>

#include "expression/evaluate.h"
#include "vector/nested.h"

namespace tenon::expression {
namespace {

constexpr size_t kMaxSpreadArguments = 100'000;

// The arguments before the array, and then `count` of its elements, as the columns of a batch.
Exprs spread_columns(std::span<const Type> types, size_t count) {
  Exprs columns;
  for (const Type& type : types.first(types.size() - 1)) columns.push_back(make_column(columns.size(), type));
  for (size_t i = 0; i < count; ++i) columns.push_back(make_column(columns.size(), types.back().element_type()));
  return columns;
}

Batch spread_row(const Call& call, size_t row) {
  Batch args{.size = 1};
  for (const Vector& arg : call.args.first(call.args.size() - 1)) args.columns.push_back(arg.slice(row, 1));
  if (ArrayView(call.args.back().item(row).value_or("")).size() > kMaxSpreadArguments)
    throw Error(SqlState::kProgramLimitExceeded, "a VARIADIC array can have at most {} elements", kMaxSpreadArguments);
  const Vector elements = elements_of(call.args.back().slice(row, 1));
  for (size_t i = 0; i < elements.size(); ++i) args.columns.push_back(elements.slice(i, 1));
  return args;
}

}  // namespace

Type variadic_element(const Expr& array) {
  if (array.type.id == TypeId::kUnknown) return TypeId::kText;
  if (!array.type.is_array()) throw Error(SqlState::kDatatypeMismatch, "VARIADIC argument must be an array");
  return array.type.element_type();
}

ExprPtr make_variadic_call(std::string_view name, const std::function<ExprPtr(const Exprs&)>& bind, Exprs args,
                           const ContextPtr& context) {
  // One call that is bound now tells the type of the result, and the types of the literals.
  const ExprPtr array = make_cast(args.back(), Type::array_of(variadic_element(*args.back())), context);
  args.back() = make_column(0, array->type.element_type());
  const ExprPtr model = bind(args);
  for (size_t i = 0; i + 1 < args.size(); ++i) {
    if (args[i]->type.id == TypeId::kUnknown)
      args[i] = make_cast(args[i], i < model->args.size() ? model->args[i]->type : TypeId::kText, context);
  }
  args.back() = array;
  const bool null_is_empty = name == "format";
  const Kernel kernel = [bind, null_is_empty, types = types_of(args)](const Call& call) {
    Vector result(call.result, call.size);
    std::map<size_t, ExprPtr> by_count;
    for (size_t row = 0; row < call.size; ++row) {
      if (call.args.back().is_null(row) && !null_is_empty) {
        result.set_null(row);
        continue;
      }
      const Batch spread = spread_row(call, row);
      const size_t count = spread.columns.size() + 1 - types.size();
      ExprPtr& bound = by_count[count];
      if (!bound) bound = bind(spread_columns(types, count));
      result.set_item(row, evaluate(*bound, spread).item(0));
    }
    return result;
  };
  const Traits traits{.strict = false, .is_volatile = model->is_volatile};
  return make_call(std::make_shared<Function>(Function{fmt::format("{} variadic", name), kernel, traits, context}),
                   model->type, std::move(args));
}

}  // namespace tenon::expression
