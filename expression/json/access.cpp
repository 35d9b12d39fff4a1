// The operators and functions that give parts of a json or a jsonb.
#include "expression/families.h"
#include "expression/json/helpers.h"

namespace tenon::expression {
namespace {

using enum TypeId;

using Finder = Item (*)(JsonForm& form, Stored whole, const Call& call, size_t row);

Item find_field(JsonForm& form, Stored whole, const Call& call, size_t row) {
  return form.field(whole, call.args[1].stored(row));
}

// To this operator alone, a jsonb scalar is an array of itself.
Item find_element(JsonForm& form, Stored whole, const Call& call, size_t row) {
  const int32_t index = call.args[1].data<int32_t>()[row];
  if (form.kind(whole) == JsonKind::kArray) return form.element(whole, index);
  const bool is_itself = call.args[0].type().id == kJsonb && Jsonb(whole).is_scalar() && (index == 0 || index == -1);
  return is_itself ? Item(whole) : std::nullopt;
}

Item take_step(JsonForm& form, Stored value, Item step) {
  if (!step) return std::nullopt;
  if (form.kind(value) != JsonKind::kArray) return form.field(value, *step);
  const std::optional<int32_t> index = index_in_path(*step);
  return index ? form.element(value, *index) : std::nullopt;
}

Item find_at_path(JsonForm& form, Stored whole, const Call& call, size_t row) {
  const ArrayView path(call.args[1].stored(row));
  Item found = whole;
  for (size_t i = 0; found && i < path.size(); ++i) found = take_step(form, *found, path[i]);
  return found;
}

Item find_at_steps(JsonForm& form, Stored whole, const Call& call, size_t row) {
  Item found = whole;
  for (size_t i = 1; found && i < call.args.size(); ++i) found = take_step(form, *found, call.args[i].item(row));
  return found;
}

Overload extraction(TypeId type, TypeId parameter, bool as_text, Finder find) {
  const Kernel kernel = [=](const Call& call) {
    const std::unique_ptr<JsonForm> form = JsonForm::of(type);
    return map_row_numbers(call, [&](size_t row) {
      const Item found = find(*form, form->checked(call.args[0].stored(row)), call, row);
      count_work(found.value_or("").size() + 16);
      return found && as_text ? form->text(*found) : found;
    });
  };
  return with_text_arrays(overload({type, parameter}, as_text ? kText : type, kernel, {.can_fail = type == kJson}));
}

void add_extractions(Registry& registry, TypeId type, bool as_text) {
  const auto function = [&](std::string_view name) {
    return json_function_name(type, name) + (as_text ? "_text" : "");
  };
  const FunctionId member = as_text ? FunctionId::kJsonMemberText : FunctionId::kJsonMember;
  const Overload field = with_id(member, extraction(type, kText, as_text, find_field));
  const Overload element = with_id(member, extraction(type, kInteger, as_text, find_element));
  registry.add(as_text ? "->>" : "->",
               as_text ? "as `->`, but gives text" : "an object's value by its key, or an array's element from 0",
               {field, element});
  registry.add(function("object_field"), "", {field});
  registry.add(function("array_element"), "", {element});
  registry.add(as_text ? "#>>" : "#>",
               as_text ? "as `#>`, but gives text" : "the value at a path, such as `'{items,0,id}'`",
               {with_id(as_text ? FunctionId::kJsonAtPathText : FunctionId::kJsonAtPath,
                        extraction(type, kArray, as_text, find_at_path))});
  Overload by_steps = extraction(type, kText, as_text, find_at_steps);
  by_steps.variadic = true;
  registry.add(function("extract_path"), fmt::format("`(value, step, …)`: as `{}`", as_text ? "#>>" : "#>"),
               {by_steps});
}

// What the rows of a function are made of.
struct Expansion {
  std::string_view name;
  std::string_view summary;
  JsonKind container;
  bool has_keys;
  bool has_values;
  bool as_text;
};

constexpr Expansion kExpansions[]{
    {"each", "a row of `key` and `value` for each member of an object", JsonKind::kObject, true, true, false},
    {"each_text", "the same, with each `value` as text", JsonKind::kObject, true, true, true},
    {"object_keys", "a row for each key of an object", JsonKind::kObject, true, false, false},
    {"array_elements", "a row for each element of an array", JsonKind::kArray, false, true, false},
    {"array_elements_text", "the same, as text", JsonKind::kArray, false, true, true},
};

Vector expand(const Expansion& expansion, const Call& call) {
  const std::unique_ptr<JsonForm> form = JsonForm::of(call.args[0].type().id);
  const std::string function = json_function_name(call.args[0].type().id, expansion.name);
  Packer rows;
  Packer fields;
  return map_row_numbers(call, [&](size_t row) {
    const Stored given = call.args[0].stored(row);
    const Stored whole = expansion.has_keys || expansion.as_text ? form->checked(given) : given;
    require_kind(form->kind(whole), expansion.container, function);
    rows.clear();
    for (const auto& [key, value] : form->members(whole)) {
      fields.clear();
      if (expansion.has_keys) fields.add(key);
      if (expansion.has_values) fields.add(expansion.as_text ? form->text(value) : value);
      expansion.has_values ? rows.add_by([&](std::string& out) { fields.append_to(out); }) : rows.add(key);
    }
    std::string array;
    append_array(array, call.result.element_type(), rows);
    return array;
  });
}

Type row_type_of(const Expansion& expansion, TypeId type) {
  const Type value = expansion.as_text ? kText : type;
  if (!expansion.has_values) return kText;
  return expansion.has_keys ? Type::row_of({kText, value}, {"key", "value"}) : Type::row_of({value}, {"value"});
}

Vector kinds_of(const Call& call) {
  const std::unique_ptr<JsonForm> form = JsonForm::of(call.args[0].type().id);
  return map_row_numbers(call, [&](size_t row) { return name_of(form->kind(call.args[0].stored(row))); });
}

Vector json_array_lengths(const Call& call) {
  const std::unique_ptr<JsonForm> form = JsonForm::of(call.args[0].type().id);
  return map_row_numbers(call, [&](size_t row) {
    const JsonKind kind = form->kind(call.args[0].stored(row));
    if (kind != JsonKind::kArray)
      throw Error(SqlState::kInvalidParameterValue, "cannot get array length of a {}",
                  is_container(kind) ? "non-array" : "scalar");
    return static_cast<int32_t>(form->size(call.args[0].stored(row)));
  });
}

}  // namespace

void add_json_access(Registry& registry) {
  for (const TypeId type : kJsonTypes) {
    for (const bool as_text : {false, true}) add_extractions(registry, type, as_text);
    for (const Expansion& expansion : kExpansions) {
      const auto refine = [&expansion, type](Binding& binding) {
        binding.result = Type::array_of(row_type_of(expansion, type));
        binding.kernel = [&expansion](const Call& call) { return expand(expansion, call); };
      };
      registry.add(json_function_name(type, expansion.name), std::string(expansion.summary),
                   {refined({type}, kArray, refine)}, FunctionKind::kSet);
    }
    registry.add(json_function_name(type, "typeof"), "`object`, `array`, `string`, `number`, `boolean` or `null`",
                 {overload({type}, kText, Kernel(kinds_of), kInfallible)});
    registry.add(json_function_name(type, "array_length"), "the number of an array's elements",
                 {overload({type}, kInteger, Kernel(json_array_lengths))});
  }
}

}  // namespace tenon::expression
