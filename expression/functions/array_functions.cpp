// The functions and operators on arrays.
#include <unordered_set>

#include "core/error.h"
#include "core/parse.h"
#include "expression/arrays.h"
#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "types/key.h"
#include "vector/nested.h"

namespace tenon::expression {
namespace {

using enum TypeId;
using std::string_view;
using Items = std::vector<Item>;

constexpr Traits kArrayTakesNulls{.strict = false};

// An empty one for NULL.
ArrayView array_at(const Vector& arrays, size_t row) { return ArrayView(arrays.item(row).value_or("")); }

void add_items(const Vector& arrays, size_t row, Items& items) {
  const ArrayView array = array_at(arrays, row);
  if (array.dimensions().size() > 1) throw not_supported("this function of an array of more than one dimension");
  for (size_t i = 0; i < array.size(); count_turn(i++)) items.push_back(array[i]);
}

Items stored_elements(const Vector& arrays, size_t row) {
  Items items;
  add_items(arrays, row, items);
  return items;
}

std::string item_key(const Type& type, Item item) {
  std::string key;
  append_item_key(key, type, item);
  return key;
}

auto is_element(const Vector& values, size_t row) {
  return [&values, wanted = item_key(values.type(), values.item(row))](Item element) {
    return item_key(values.type(), element) == wanted;
  };
}

int lower_bound_of(const Vector& arrays, size_t row) {
  const ArrayView array = array_at(arrays, row);
  return array.size() == 0 ? 1 : array.dimensions()[0].lower;
}

std::string joined_elements(const Vector& arrays, size_t row, const Items& items) {
  Packer packer;
  for (const Item& item : items) packer.add(item);
  std::string array;
  append_array(array, arrays.type().element_type(), packer, lower_bound_of(arrays, row));
  return array;
}

// As map_row_numbers, but `apply` sees the NULLs.
template <typename Apply>
Kernel with_null_arguments(Apply apply) {
  return [apply](const Call& call) {
    return map_row_numbers({{}, call.size, call.result, call.context},
                           [&](size_t row) { return apply(call.args, row); });
  };
}

// Brings arrays and elements to one element type. `result` is kArray for an array of that type.
Overload on_like_elements(std::initializer_list<TypeId> parameters, TypeId result, Kernel kernel, Traits traits) {
  const auto refine = [kinds = std::vector(parameters), result](Binding& binding) {
    Exprs elements;
    for (size_t i = 0; i < kinds.size(); ++i) {
      const ExprPtr& arg = binding.args[i];
      if (kinds[i] != kArray) elements.push_back(arg);
      if (kinds[i] == kArray && arg->type.is_array()) elements.push_back(make_column(0, arg->type.element_type()));
    }
    Type element = common_type(elements, "array element");
    if (element.is_numeric()) element = kPlainNumeric;
    if (element.id == kVarchar) element.length = 0;
    for (size_t i = 0; i < kinds.size(); ++i) binding.types[i] = kinds[i] == kArray ? Type::array_of(element) : element;
    if (result == kArray) binding.result = Type::array_of(element);
  };
  return {parameters, result, std::move(kernel), nullptr, refine, traits};
}

Overload array_measure(std::initializer_list<TypeId> parameters, int32_t (*measure)(const Dimensions&, size_t)) {
  const Kernel kernel = [measure](const Call& call) {
    return map_row_numbers(call, [&](size_t row) -> std::optional<int32_t> {
      const Dimensions dimensions = array_at(call.args[0], row).dimensions();
      const size_t which = Arguments(call.args, row).integer(1, 1) - size_t{1};
      return which < dimensions.size() ? std::optional(measure(dimensions, which)) : std::nullopt;
    });
  };
  return overload(parameters, kInteger, kernel, kInfallible);
}

Vector array_cardinality(const Call& call) {
  return map_row_numbers(call, [&](size_t row) { return static_cast<int32_t>(array_at(call.args[0], row).size()); });
}

Vector array_to_string(const Call& call) {
  return map_row_numbers({call.args.first(2), call.size, call.result, call.context}, [&](size_t row) {
    const Arguments args(call.args, row);
    const Vector elements = elements_of(call.args[0].slice(row, 1));
    const bool shows_nulls = args.size() > 2 && !call.args[2].is_null(row);
    std::string text;
    for (size_t i = 0, shown = 0; i < elements.size(); ++i) {
      count_work();
      if (elements.is_null(i) && !shows_nulls) continue;
      if (shown++ > 0) text += args.text(1);
      elements.is_null(i) ? void(text += args.text(2)) : append_text(text, elements, i, call.context.zone);
      if (text.size() > Text::kMaxSize) throw Error(SqlState::kProgramLimitExceeded, "a text is larger than 1 GB");
    }
    return text;
  });
}

std::optional<std::string> string_to_array(std::span<const Vector> columns, size_t row) {
  if (columns[0].is_null(row)) return std::nullopt;
  const Arguments args(columns, row);
  const bool by_character = columns[1].is_null(row);
  const string_view separator = by_character ? "" : args.text(1);
  Packer parts;
  string_view rest = args.text(0);
  for (bool more = !rest.empty(); more;) {
    size_t size = separator.empty() ? rest.size() : std::min(find_text(rest, separator), rest.size());
    if (by_character) {
      for (size = 1; size < rest.size() && (rest[size] & 0xc0) == 0x80;) ++size;
    }
    const bool is_null = args.size() > 2 && !columns[2].is_null(row) && rest.substr(0, size) == args.text(2);
    parts.add(is_null ? Item() : rest.substr(0, size));
    more = size < rest.size();
    if (more) rest.remove_prefix(size + separator.size());
  }
  std::string array;
  append_array(array, kText, parts);
  return array;
}

std::optional<std::string> array_cat(std::span<const Vector> args, size_t row) {
  if (args[0].is_null(row) && args[1].is_null(row)) return std::nullopt;
  Items stored = stored_elements(args[0], row);
  const Vector& first = args[stored.empty() ? 1 : 0];
  add_items(args[1], row, stored);
  return joined_elements(first, row, stored);
}

std::string array_extended(std::span<const Vector> args, size_t row) {
  const size_t array = args[0].type().is_array() ? 0 : 1;
  Items stored = stored_elements(args[array], row);
  stored.insert(array == 0 ? stored.end() : stored.begin(), args[1 - array].item(row));
  return joined_elements(args[array], row, stored);
}

std::optional<std::string> array_remove(std::span<const Vector> args, size_t row) {
  if (args[0].is_null(row)) return std::nullopt;
  Items stored = stored_elements(args[0], row);
  std::erase_if(stored, is_element(args[1], row));
  return joined_elements(args[0], row, stored);
}

std::optional<int32_t> array_position(std::span<const Vector> args, size_t row) {
  const Items stored = stored_elements(args[0], row);
  const auto found = std::find_if(stored.begin(), stored.end(), is_element(args[1], row));
  if (found == stored.end()) return std::nullopt;
  return static_cast<int32_t>(found - stored.begin()) + lower_bound_of(args[0], row);
}

// Whether all, or any, of the second array's elements are in the first. A NULL is in no array.
Overload containment(bool all) {
  const Kernel kernel = [all](const Call& call) {
    const Type& type = call.args[0].type().element_type();
    return map_row_numbers(call, [&](size_t row) {
      const Items first = stored_elements(call.args[0], row);
      const Items second = stored_elements(call.args[1], row);
      std::unordered_set<std::string> held;
      for (const Item& element : first) held.insert(item_key(type, element));
      const auto is_held = [&](Item element) { return element && held.contains(item_key(type, element)); };
      return all ? std::all_of(second.begin(), second.end(), is_held)
                 : std::any_of(second.begin(), second.end(), is_held);
    });
  };
  return on_like_elements({kArray, kArray}, kBoolean, kernel, kInfallible);
}

Overload contained() {
  Overload result = containment(true);
  result.kernel = [contains = result.kernel](const Call& call) {
    return contains({std::array{call.args[1], call.args[0]}, call.size, call.result, call.context});
  };
  return result;
}

}  // namespace

void add_arrays(Registry& registry) {
  registry.add("array_length", "the number of elements; NULL for none",
               {array_measure({kArray, kInteger}, [](const Dimensions& all, size_t i) { return all[i].length; })});
  registry.add("array_lower", "the first subscript",
               {array_measure({kArray, kInteger}, [](const Dimensions& all, size_t i) { return all[i].lower; })});
  registry.add("array_upper", "the last subscript",
               {array_measure({kArray, kInteger}, [](const Dimensions& all, size_t i) { return all[i].upper(); })});
  registry.add(
      "array_ndims", "1; NULL for an empty array",
      {array_measure({kArray}, [](const Dimensions& all, size_t /*i*/) { return static_cast<int32_t>(all.size()); })});
  registry.add("cardinality", "the number of elements",
               {overload({kArray}, kInteger, Kernel(array_cardinality), kInfallible)});
  registry.add("array_to_string", "joins the elements; the third argument stands for NULL",
               with_optional(2, overload({kArray, kText, kText}, kText, Kernel(array_to_string), kArrayTakesNulls)));
  Overload splitting = overload({kText, kText, kText}, kArray, with_null_arguments(string_to_array), kArrayTakesNulls);
  splitting.result = Type::array_of(kText);
  registry.add("string_to_array", "cuts a text at a separator; the third argument stands for NULL",
               with_optional(2, splitting));
  registry.add("array_cat", "joins two arrays, as `||` does",
               {on_like_elements({kArray, kArray}, kArray, with_null_arguments(array_cat), kArrayTakesNulls)});
  registry.add("array_append", "adds an element at the end",
               {on_like_elements({kArray, kAny}, kArray, with_null_arguments(array_extended), kArrayTakesNulls)});
  registry.add("array_prepend", "adds an element at the start",
               {on_like_elements({kAny, kArray}, kArray, with_null_arguments(array_extended), kArrayTakesNulls)});
  registry.add("array_remove", "drops each element that equals the value",
               {on_like_elements({kArray, kAny}, kArray, with_null_arguments(array_remove), kArrayTakesNulls)});
  registry.add("array_position", "the subscript of the first element that equals the value",
               {on_like_elements({kArray, kAny}, kInteger, with_null_arguments(array_position), kArrayTakesNulls)});
  registry.add("@>", "whether the first array has every element of the second", {containment(true)});
  registry.add("<@", "whether the second array has every element of the first", {contained()});
  registry.add("&&", "whether two arrays share an element", {containment(false)});
}

}  // namespace tenon::expression
