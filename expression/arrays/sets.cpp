// The functions that give a row for each element of an array.
#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "vector/nested.h"

namespace tenon::expression {
namespace {

using enum TypeId;

// Gives a row of two fields for each element, which `add_fields` adds. It is told the element's place from 0.
template <typename AddFields>
Kernel row_for_each_element(AddFields add_fields) {
  return [add_fields](const Call& call) {
    return map_stored(call.args[0], call.result, [&](Stored stored, std::string& out) {
      const ArrayView array(stored);
      Packer rows;
      Packer fields;
      for (size_t i = 0; i < array.size(); ++i, fields.clear()) {
        add_fields(array[i], i, fields);
        rows.add_by([&](std::string& values) { fields.append_to(values); });
      }
      append_array(out, call.result.element_type(), rows);
    });
  };
}

void refine_numbered(Binding& binding) {
  binding.result = Type::array_of(Type::row_of({binding.types[0].element_type(), kInteger}, {"x", "n"}));
  binding.kernel = row_for_each_element([](Item element, size_t place, Packer& fields) {
    fields.add(element);
    fields.add_by([&](std::string& out) { append_stored(out, static_cast<int32_t>(place + 1)); });
  });
}

void refine_options(Binding& binding) {
  binding.types[0] = Type::array_of(kText);
  binding.result = Type::array_of(Type::row_of({kText, kText}, {"option_name", "option_value"}));
  binding.kernel = row_for_each_element([](Item option, size_t /*place*/, Packer& fields) {
    const size_t equals = option.value_or("").find('=');
    fields.add(option ? option->substr(0, equals) : option);
    fields.add(equals != std::string_view::npos ? option->substr(equals + 1) : Item());
  });
}

Vector subscripts_of(const Call& call) {
  return map_row_numbers(call, [&](size_t row) {
    const Dimensions all = ArrayView(call.args[0].stored(row)).dimensions();
    const size_t which = call.args[1].data<int32_t>()[row] - size_t{1};
    std::string out;
    if (which >= all.size()) return out;
    const bool is_reversed = call.args[2].data<uint8_t>()[row] != 0;
    append_dense_array_head(out, {{1, all[which].length}});
    for (int32_t i = 0; i < all[which].length; count_turn(i++))
      append_stored(out, is_reversed ? all[which].upper() - i : all[which].lower + i);
    return out;
  });
}

}  // namespace

void add_array_sets(Registry& registry) {
  constexpr FunctionKind kKind = FunctionKind::kSet;
  const auto as_it_is = [](Binding& binding) {
    binding.result = binding.types[0];
    binding.kernel = [](const Call& call) { return call.args[0]; };
  };
  registry.add("unnest", "a row for each element; in `FROM`, of several arrays side by side",
               {refined({kArray}, kArray, as_it_is, kInfallible)}, kKind);
  registry.add("generate_subscripts",
               "a row for each subscript of a dimension, from the last if the third argument is true",
               {with_names({}, {{kArray, kInteger, kBoolean}, Type::array_of(kInteger), subscripts_of},
                           {Value::boolean(false)})},
               kKind);
  registry.add("_pg_expandarray", "", {refined({kArray}, kArray, refine_numbered)}, kKind);
  registry.add("pg_options_to_table", "", {refined({kArray}, kArray, refine_options)}, kKind);
  // No table is a partition.
  const Kernel none = [](const Call& call) { return Vector::all_null(call.result, call.size); };
  registry.add("pg_partition_ancestors", "", {{{kAny}, Type::array_of(kRegclass), none}}, kKind);
}

}  // namespace tenon::expression
