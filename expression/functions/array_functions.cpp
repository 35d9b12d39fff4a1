// The functions and operators on arrays.
#include <unordered_set>

#include "core/array.h"
#include "core/error.h"
#include "core/parse.h"
#include "expression/arrays.h"
#include "expression/families.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {
namespace {

using enum TypeId;
using std::string_view;
using StoredElements = std::vector<string_view>;

constexpr Traits kArrayTakesNulls{.strict = false};

// None for a NULL array.
StoredElements stored_elements(const Vector& arrays, size_t row) {
  StoredElements stored;
  if (!arrays.is_null(row)) split_array(arrays.data<Text>()[row].view(), arrays.type().element_type(), stored);
  return stored;
}

int32_t length_of(const Vector& arrays, size_t row) {
  return static_cast<int32_t>(count_elements(arrays.data<Text>()[row].view(), arrays.type().element_type()));
}

std::string stored_element(const Vector& values, size_t row) {
  std::string stored;
  append_element(stored, values, row);
  return stored;
}

auto is_element(const Vector& values, size_t row) {
  return [wanted = stored_element(values, row)](string_view element) {
    count_work(element.size());
    return element == wanted;
  };
}

int lower_bound_of(const Vector& arrays, size_t row) {
  return arrays.is_null(row) ? 1 : first_subscript(arrays.data<Text>()[row].view());
}

std::string joined_elements(int lower_bound, const StoredElements& stored) {
  std::string array(lower_bound == 0 && !stored.empty() ? 1 : 0, '\0');
  for (size_t i = 0; i < stored.size(); count_turn(i++)) array += stored[i];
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
    for (size_t i = 0; i < kinds.size() && element.id == kNumeric; ++i) {
      if (kinds[i] == kArray) element = wider_numeric(element, array_type_as(*binding.args[i], element).element_type());
    }
    if (element.id == kVarchar) element.length = 0;
    for (size_t i = 0; i < kinds.size(); ++i) binding.types[i] = kinds[i] == kArray ? array_type_of(element) : element;
    if (result == kArray) binding.result = array_type_of(element);
  };
  return {parameters, result, std::move(kernel), nullptr, refine, traits};
}

// `measure` takes the first subscript and the length of an array that is not empty.
Overload array_measure(std::initializer_list<TypeId> parameters, int32_t (*measure)(int32_t, int32_t)) {
  const Kernel kernel = [measure](const Call& call) {
    return map_row_numbers(call, [&](size_t row) -> std::optional<int32_t> {
      const int32_t length = length_of(call.args[0], row);
      if (length == 0 || Arguments(call.args, row).integer(1, 1) != 1) return std::nullopt;
      return measure(lower_bound_of(call.args[0], row), length);
    });
  };
  return overload(parameters, kInteger, kernel, kInfallible);
}

Vector array_cardinality(const Call& call) {
  return map_row_numbers(call, [&](size_t row) { return length_of(call.args[0], row); });
}

Vector array_to_string(const Call& call) {
  return map_row_numbers({call.args.first(2), call.size, call.result, call.context}, [&](size_t row) {
    const Arguments args(call.args, row);
    const Vector elements = array_elements(args.text(0), call.args[0].type().element_type());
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
  std::string array;
  string_view rest = args.text(0);
  for (bool more = !rest.empty(); more;) {
    size_t size = separator.empty() ? rest.size() : std::min(find_text(rest, separator), rest.size());
    if (by_character) {
      for (size = 1; size < rest.size() && (rest[size] & 0xc0) == 0x80;) ++size;
    }
    const bool is_null = args.size() > 2 && !columns[2].is_null(row) && rest.substr(0, size) == args.text(2);
    append_text_element(array, is_null ? std::nullopt : std::optional(rest.substr(0, size)));
    more = size < rest.size();
    if (more) rest.remove_prefix(size + separator.size());
  }
  return array;
}

std::optional<std::string> array_cat(std::span<const Vector> args, size_t row) {
  if (args[0].is_null(row) && args[1].is_null(row)) return std::nullopt;
  StoredElements stored = stored_elements(args[0], row);
  const int lower_bound = lower_bound_of(args[stored.empty() ? 1 : 0], row);
  if (!args[1].is_null(row)) split_array(args[1].data<Text>()[row].view(), args[1].type().element_type(), stored);
  return joined_elements(lower_bound, stored);
}

std::string array_extended(std::span<const Vector> args, size_t row) {
  const size_t array = args[0].type().is_array() ? 0 : 1;
  StoredElements stored = stored_elements(args[array], row);
  const std::string added = stored_element(args[1 - array], row);
  stored.insert(array == 0 ? stored.end() : stored.begin(), added);
  return joined_elements(lower_bound_of(args[array], row), stored);
}

std::optional<std::string> array_remove(std::span<const Vector> args, size_t row) {
  if (args[0].is_null(row)) return std::nullopt;
  StoredElements stored = stored_elements(args[0], row);
  std::erase_if(stored, is_element(args[1], row));
  return joined_elements(lower_bound_of(args[0], row), stored);
}

std::optional<int32_t> array_position(std::span<const Vector> args, size_t row) {
  const StoredElements stored = stored_elements(args[0], row);
  const auto found = std::find_if(stored.begin(), stored.end(), is_element(args[1], row));
  if (found == stored.end()) return std::nullopt;
  return static_cast<int32_t>(found - stored.begin()) + lower_bound_of(args[0], row);
}

// Whether all, or any, of the second array's elements are in the first. A NULL is in no array.
Overload containment(bool all) {
  const Kernel kernel = [all](const Call& call) {
    const std::string null = stored_element(Vector::all_null(kText, 1), 0);
    return map_row_numbers(call, [&](size_t row) {
      const StoredElements first = stored_elements(call.args[0], row);
      const StoredElements second = stored_elements(call.args[1], row);
      std::unordered_set<string_view> held;
      for (const string_view element : first) {
        count_work(element.size());
        held.insert(element);
      }
      const auto is_held = [&](string_view element) {
        count_work(element.size());
        return element != null && held.contains(element);
      };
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
               {array_measure({kArray, kInteger}, [](int32_t /*first*/, int32_t length) { return length; })});
  registry.add("array_lower", "the first subscript",
               {array_measure({kArray, kInteger}, [](int32_t first, int32_t /*length*/) { return first; })});
  registry.add("array_upper", "the last subscript",
               {array_measure({kArray, kInteger}, [](int32_t first, int32_t length) { return first + length - 1; })});
  registry.add("array_ndims", "1; NULL for an empty array",
               {array_measure({kArray}, [](int32_t /*first*/, int32_t /*length*/) { return 1; })});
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
