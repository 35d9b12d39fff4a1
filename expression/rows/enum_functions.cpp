// The functions that list an enum's labels.
#include "expression/arrays/kernels.h"
#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "types/enums/enum.h"

namespace tenon::expression {
namespace {

template <bool kFirst>
bool enum_end(const Call& call, size_t /*row*/, std::string& out) {
  const std::vector<uint32_t> labels = ordered_enum_labels(call.result);
  if (labels.empty())
    throw Error(SqlState::kObjectNotInPrerequisiteState, "enum {} contains no values", call.result.base_name());
  append_stored(out, kFirst ? labels.front() : labels.back());
  return true;
}

bool enum_range(const Call& call, size_t row, std::string& out) {
  const Type& type = call.result.element_type();
  const std::vector<uint32_t> labels = ordered_enum_labels(type);
  const auto place_of = [&](size_t position, auto otherwise) {
    if (call.args.size() == 1 || call.args[position].is_null(row)) return otherwise;
    return std::ranges::find(labels, load_stored<uint32_t>(call.args[position].stored(row)));
  };
  Packer elements;
  for (auto label = place_of(0, labels.begin()), last = place_of(1, labels.end());
       label != labels.end() && label <= last; ++label)
    elements.add_by([&](std::string& values) { append_stored(values, *label); });
  append_array(out, type, elements);
  return true;
}

Overload on_enums(std::initializer_list<TypeId> parameters, TypeId result, RowWriter write) {
  const auto refine = [write](Binding& binding) {
    const Type type = common_type(binding.args, "enum");
    if (type.id != TypeId::kEnum) throw Error(SqlState::kDatatypeMismatch, "could not determine the enum's type");
    binding.types.assign(binding.args.size(), type);
    binding.result = binding.result.is_array() ? Type::array_of(type) : type;
    binding.kernel = kernel_of_writer(write);
  };
  return refined(parameters, result, refine, {.strict = false});
}

}  // namespace

void add_enum_functions(Registry& registry) {
  using enum TypeId;
  registry.add("enum_first", "the first label of the value's type", {on_enums({kEnum}, kEnum, enum_end<true>)});
  registry.add("enum_last", "the last label of the value's type", {on_enums({kEnum}, kEnum, enum_end<false>)});
  registry.add("enum_range", "all labels of the value's type, or those from one value to another",
               with_optional(1, on_enums({kEnum, kEnum}, kArray, enum_range)));
}

}  // namespace tenon::expression
