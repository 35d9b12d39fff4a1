// The functions that measure, build and print arrays.
#include "expression/arrays/kernels.h"
#include "expression/families.h"
#include "expression/functions/characters.h"
#include "expression/functions/overloads.h"
#include "types/arrays/edits.h"

namespace tenon::expression {
namespace {

using enum TypeId;

constexpr Traits kSeesNulls{.strict = false};

Overload array_measure(std::initializer_list<TypeId> parameters, int32_t (*measure)(const Dimensions&, size_t)) {
  const Kernel kernel = [measure](const Call& call) {
    return map_row_numbers(call, [&](size_t row) -> std::optional<int32_t> {
      const ArrayView array = array_at(call.args[0], row);
      const size_t which = Arguments(call.args, row).integer(1, 1) - size_t{1};
      return which < array.dimensions().size() ? std::optional(measure(array.dimensions(), which)) : std::nullopt;
    });
  };
  return overload(parameters, kInteger, kernel, kInfallible);
}

int32_t array_cardinality(std::string_view array) { return static_cast<int32_t>(ArrayView(array).size()); }

bool array_dims(const Call& call, size_t row, std::string& out) {
  const ArrayView array = array_at(call.args[0], row);
  for (const Dimension& each : array.dimensions()) out += fmt::format("[{}:{}]", each.lower, each.upper());
  return !out.empty();
}

bool array_to_string(const Call& call, size_t row, std::string& out) {
  if (call.args[0].is_null(row) || call.args[1].is_null(row)) return false;
  const Arguments args(call.args, row);
  const ArrayView array = array_at(call.args[0], row);
  const Type& type = call.args[0].type().element_type();
  const bool shows_nulls = args.size() > 2 && !call.args[2].is_null(row);
  for (size_t i = 0, shown = 0; i < array.size(); ++i) {
    const Item element = array[i];
    count_work(element.value_or("").size() + 1);
    if (!element && !shows_nulls) continue;
    if (shown++ > 0) out += args.text(1);
    element ? type.operations().print(type, *element, call.context.zone, out) : void(out += args.text(2));
    check_value_size(out.size());
  }
  return true;
}

bool string_to_array(const Call& call, size_t row, std::string& out) {
  if (call.args[0].is_null(row)) return false;
  const Arguments args(call.args, row);
  const bool by_character = call.args[1].is_null(row);
  const std::string_view separator = by_character ? "" : args.text(1);
  const Item null_text = args.size() > 2 ? call.args[2].item(row) : Item();
  Packer parts;
  std::string_view rest = args.text(0);
  for (bool more = !rest.empty(); more;) {
    size_t size = separator.empty() ? rest.size() : std::min(find_text(rest, separator), rest.size());
    if (by_character) size = prefix_size(rest, 1);
    parts.add(rest.substr(0, size) == null_text ? Item() : rest.substr(0, size));
    more = size < rest.size();
    if (more) rest.remove_prefix(size + separator.size());
  }
  append_array(out, kText, parts);
  return true;
}

bool array_cat(const Call& call, size_t row, std::string& out) {
  append_joined(out, call.result.element_type(), array_at(call.args[0], row), array_at(call.args[1], row));
  return !call.args[0].is_null(row) || !call.args[1].is_null(row);
}

template <bool kAtEnd>
bool array_extended(const Call& call, size_t row, std::string& out) {
  const ArrayView array = array_at(call.args[kAtEnd ? 0 : 1], row);
  if (array.dimensions().size() > 1)
    throw Error(SqlState::kDataException, "argument must be empty or one-dimensional array");
  Packer elements;
  if (!kAtEnd) elements.add(call.args[0].item(row));
  add_elements(elements, array);
  if (kAtEnd) elements.add(call.args[1].item(row));
  append_array(out, call.result.element_type(), elements, array.size() == 0 ? 1 : array.dimensions()[0].lower);
  return true;
}

bool trim_array(const Call& call, size_t row, std::string& out) {
  if (call.args[0].is_null(row) || call.args[1].is_null(row)) return false;
  const ArrayView array = array_at(call.args[0], row);
  const Dimension first = array.size() == 0 ? Dimension() : array.dimensions()[0];
  const int32_t count = call.args[1].data<int32_t>()[row];
  if (count < 0 || count > first.length)
    throw Error(SqlState::kArraySubscriptError, "number of elements to trim must be between 0 and {}", first.length);
  if (count < first.length)
    append_slice(out, call.result.element_type(), array, {{first.lower, first.upper() - count}});
  return true;
}

std::vector<int32_t> listed_bounds(const Vector& arrays, size_t row) {
  if (arrays.is_null(row))
    throw Error(SqlState::kNullValueNotAllowed, "dimension array or low bound array cannot be null");
  const ArrayView array = array_at(arrays, row);
  if (array.dimensions().size() > 1) throw wrong_subscript_count();
  check_dimension_count(array.size());
  std::vector<int32_t> bounds;
  for (size_t i = 0; i < array.size(); ++i) {
    const Item bound = array[i];
    if (!bound) throw Error(SqlState::kNullValueNotAllowed, "dimension values cannot be null");
    bounds.push_back(load_stored<int32_t>(*bound));
  }
  return bounds;
}

bool array_fill(const Call& call, size_t row, std::string& out) {
  const std::vector<int32_t> lengths = listed_bounds(call.args[1], row);
  const std::vector<int32_t> lowers =
      call.args.size() > 2 ? listed_bounds(call.args[2], row) : std::vector(lengths.size(), 1);
  if (lowers.size() != lengths.size()) throw wrong_subscript_count();
  Dimensions dimensions;
  for (size_t i = 0; i < lengths.size(); ++i) dimensions.push_back({lowers[i], lengths[i]});
  const size_t count = count_elements(dimensions);
  const Item value = call.args[0].item(row);
  check_value_size(count * value.value_or("").size());
  Packer elements;
  while (elements.size() < count) elements.add(value);
  append_array(out, call.result.element_type(), elements, dimensions);
  return true;
}

void refine_fill(Binding& binding) {
  if (binding.types[0].is_array())
    throw Error(SqlState::kUndefinedObject, "could not find array type for data type {}", binding.types[0].base_name());
  std::fill(binding.types.begin() + 1, binding.types.end(), Type::array_of(kInteger));
  binding.result = Type::array_of(binding.types[0]);
}

}  // namespace

void add_arrays(Registry& registry) {
  registry.add("array_length", "the length of a dimension; NULL if there is no such dimension",
               {array_measure({kArray, kInteger}, [](const Dimensions& all, size_t i) { return all[i].length; })});
  registry.add("array_lower", "the first subscript of a dimension",
               {array_measure({kArray, kInteger}, [](const Dimensions& all, size_t i) { return all[i].lower; })});
  registry.add("array_upper", "the last subscript of a dimension",
               {array_measure({kArray, kInteger}, [](const Dimensions& all, size_t i) { return all[i].upper(); })});
  registry.add(
      "array_ndims", "the number of dimensions; NULL for an empty array",
      {array_measure({kArray}, [](const Dimensions& all, size_t /*i*/) { return static_cast<int32_t>(all.size()); })});
  registry.add("array_dims", "the bounds as text, such as `[1:2][0:3]`",
               {overload({kArray}, kText, kernel_of_writer(array_dims), kInfallible)});
  registry.add("cardinality", "the number of elements",
               {with_id(FunctionId::kCardinality, overload({kArray}, kInteger, array_cardinality, kInfallible))});
  registry.add(
      "array_to_string", "joins the elements; the third argument stands for NULL",
      with_optional(2, overload({kArray, kText, kText}, kText, kernel_of_writer(array_to_string), kSeesNulls)));
  const std::vector<Overload> splitting = with_optional(
      2,
      {{kText, kText, kText}, Type::array_of(kText), kernel_of_writer(string_to_array), nullptr, nullptr, kSeesNulls});
  registry.add("string_to_array", "cuts a text at a separator; the third argument stands for NULL", splitting);
  registry.add("string_to_table", "as `string_to_array`, with a row for each part", splitting, FunctionKind::kSet);
  registry.add("array_cat", "joins two arrays, as `||` does",
               {on_like_elements({kArray, kArray}, kArray, array_cat, kSeesNulls)});
  registry.add("array_append", "adds an element at the end",
               {on_like_elements({kArray, kAny}, kArray, array_extended<true>, kSeesNulls)});
  registry.add("array_prepend", "adds an element at the start",
               {on_like_elements({kAny, kArray}, kArray, array_extended<false>, kSeesNulls)});
  registry.add("trim_array", "drops so many elements from the end",
               {on_like_elements({kArray, kInteger}, kArray, trim_array, {})});
  registry.add(
      "array_fill", "an array of one value, with the given lengths and lower bounds",
      with_optional(2,
                    {{kAny, kArray, kArray}, kArray, kernel_of_writer(array_fill), nullptr, refine_fill, kSeesNulls}));
}

}  // namespace tenon::expression
