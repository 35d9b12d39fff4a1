#include "expression/functions/overloads.h"

namespace tenon::expression {

Overload overload(std::initializer_list<TypeId> parameters, TypeId result, Kernel kernel, Traits traits) {
  return {.parameters = parameters, .result = result, .kernel = std::move(kernel), .traits = traits};
}

Overload refined(std::initializer_list<TypeId> parameters, TypeId result, std::function<void(Binding&)> refine,
                 Traits traits) {
  return {.parameters = parameters, .result = result, .refine = std::move(refine), .traits = traits};
}

std::vector<Overload> with_optional(size_t fewest, const Overload& full) {
  std::vector<Overload> overloads;
  for (size_t count = fewest; count <= full.parameters.size(); ++count) {
    overloads.emplace_back(full).parameters.resize(count);
  }
  return overloads;
}

Overload commuted(Overload original) {
  std::swap(original.parameters[0], original.parameters[1]);
  original.kernel = [kernel = std::move(original.kernel)](const Call& call) {
    const std::array args{call.args[1], call.args[0]};
    return kernel({args, call.size, call.result, call.context});
  };
  return original;
}

std::optional<std::string> constant_text(const Binding& binding, size_t position) {
  const Expr& arg = *binding.args[position];
  if (!arg.is_constant() || arg.value.is_null()) return std::nullopt;
  return cast(arg.value, TypeId::kText).string();
}

}  // namespace tenon::expression
