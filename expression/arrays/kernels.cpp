#include "expression/arrays/kernels.h"

namespace tenon::expression {

Kernel kernel_of_writer(RowWriter write) {
  return [write](const Call& call) {
    return write_rows(call, [&](size_t row, std::string& out) { return write(call, row, out); });
  };
}

Overload on_like_elements(std::initializer_list<TypeId> parameters, Type result, RowWriter write, Traits traits,
                          bool compares) {
  const auto refine = [kinds = std::vector(parameters), compares](Binding& binding) {
    Exprs elements;
    for (size_t i = 0; i < binding.args.size(); ++i) {
      const ExprPtr& arg = binding.args[i];
      if (kinds[i] == kAny) elements.push_back(arg);
      if (kinds[i] == TypeId::kArray && arg->type.is_array())
        elements.push_back(make_column(0, arg->type.element_type()));
    }
    Type element = common_type(elements, "array element");
    if (element.is_numeric()) element = TypeId::kPlainNumeric;
    if (element.is_string()) element.length = 0;
    if (compares) require_comparable(element);
    for (size_t i = 0; i < binding.args.size(); ++i) {
      if (kinds[i] == kAny) binding.types[i] = element;
      if (kinds[i] == TypeId::kArray) binding.types[i] = Type::array_of(element);
    }
    if (binding.result == TypeId::kArray) binding.result = Type::array_of(element);
  };
  return {parameters, std::move(result), kernel_of_writer(write), nullptr, refine, traits};
}

}  // namespace tenon::expression
