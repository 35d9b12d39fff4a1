// The operators and functions that give a changed jsonb.
#include "expression/families.h"
#include "expression/json/helpers.h"
#include "expression/json/path_editor.h"

namespace tenon::expression {
namespace {

using enum TypeId;
using std::string_view;

ArrayView list_of_texts(Stored array) {
  ArrayView list(array);
  if (list.dimensions().size() > 1) throw Error(SqlState::kArraySubscriptError, "wrong number of array subscripts");
  return list;
}

std::string concatenated(string_view first, string_view second) {
  const JsonKind kind = Jsonb(first).is_object() && Jsonb(second).is_object() ? JsonKind::kObject : JsonKind::kArray;
  std::string out;
  JsonbBuilder builder(out);
  builder.open();
  for (const Jsonb side : {Jsonb(first), Jsonb(second)}) {
    if (side.kind() != kind) builder.add(side);
    for (size_t i = 0; side.kind() == kind && i < side.size(); ++i) builder.add_member(side, i);
  }
  builder.close(kind);
  return out;
}

template <typename Test>
std::string without_members(Jsonb container, Test is_dropped) {
  if (container.is_scalar()) throw Error(SqlState::kInvalidParameterValue, "cannot delete from scalar");
  std::string out;
  JsonbBuilder builder(out);
  builder.open();
  for (size_t i = 0; i < container.size(); ++i) is_dropped(i) ? count_work() : builder.add_member(container, i);
  builder.close(container.kind());
  return out;
}

bool is_named(Jsonb container, size_t i, string_view name) {
  count_work(name.size() + 8);
  return container.is_object() ? container.key(i) == name : container[i].is_string(name);
}

std::string without_key(string_view stored, string_view key) {
  return without_members(Jsonb(stored), [&](size_t i) { return is_named(Jsonb(stored), i, key); });
}

std::string without_keys(string_view stored, string_view array) {
  const ArrayView keys = list_of_texts(array);
  return without_members(Jsonb(stored), [&](size_t i) {
    for (size_t k = 0; k < keys.size(); count_work(), ++k) {
      if (keys[k] && is_named(Jsonb(stored), i, *keys[k])) return true;
    }
    return false;
  });
}

std::string without_index(string_view stored, int32_t index) {
  const Jsonb array(stored);
  if (array.is_object()) throw Error(SqlState::kInvalidParameterValue, "cannot delete from object using integer index");
  return without_members(array, [&](size_t i) { return i == (index < 0 ? array.size() + index : index); });
}

std::string without_path(string_view stored, string_view path) {
  return edited_at_path(Jsonb(stored), list_of_texts(path), JsonEdit::kDelete);
}

std::string with_value_set(string_view stored, string_view path, string_view value, uint8_t creates) {
  return edited_at_path(Jsonb(stored), list_of_texts(path), creates != 0 ? JsonEdit::kCreate : JsonEdit::kReplace,
                        Jsonb(value));
}

std::string with_value_inserted(string_view stored, string_view path, string_view value, uint8_t is_after) {
  return edited_at_path(Jsonb(stored), list_of_texts(path),
                        is_after != 0 ? JsonEdit::kInsertAfter : JsonEdit::kInsertBefore, Jsonb(value));
}

Vector set_leniently(const Call& call) {
  const std::array strict{call.args[0], call.args[1], call.args[3]};
  return map_row_numbers({strict, call.size, call.result, call.context}, [&](size_t row) {
    const Stored whole = call.args[0].stored(row);
    const Stored path = call.args[1].stored(row);
    const Item value = call.args[2].item(row);
    const Item treatment = call.args[4].item(row);
    if (treatment && (value || treatment == "use_json_null"))
      return with_value_set(whole, path, value.value_or(Jsonb::null().stored()), call.args[3].data<uint8_t>()[row]);
    if (treatment == "delete_key") return without_path(whole, path);
    if (treatment == "return_target") return std::string(whole);
    if (treatment == "raise_exception") throw Error(SqlState::kNullValueNotAllowed, "JSON value must not be null");
    throw Error(SqlState::kInvalidParameterValue,
                "null_value_treatment must be delete_key, return_target, use_json_null or raise_exception");
  });
}

}  // namespace

void add_jsonb_changes(Registry& registry) {
  const auto change = [](std::initializer_list<TypeId> parameters, auto apply) {
    return with_text_arrays(overload(parameters, kJsonb, apply));
  };
  for (const char* name : {"||", "jsonb_concat"}) registry.add(name, "", {change({kJsonb, kJsonb}, concatenated)});
  for (const char* name : {"-", "jsonb_delete"})
    registry.add(name, "",
                 {change({kJsonb, kText}, without_key), change({kJsonb, kInteger}, without_index),
                  change({kJsonb, kArray}, without_keys)});
  registry.add("#-", "a `jsonb` without the value at a path", {change({kJsonb, kArray}, without_path)});
  registry.add("jsonb_delete_path", "", {change({kJsonb, kArray}, without_path)});
  registry.add("jsonb_set", "`(value, path, replacement [, create_if_missing])`: replaces or adds the value at a path",
               {with_names({"jsonb_in", "path", "replacement", "create_if_missing"},
                           change({kJsonb, kArray, kJsonb, kBoolean}, with_value_set), {Value::boolean(true)})});
  registry.add("jsonb_set_lax", "the same, and `null_value_treatment` says what a NULL replacement does",
               {with_names({"jsonb_in", "path", "replacement", "create_if_missing", "null_value_treatment"},
                           with_text_arrays(overload({kJsonb, kArray, kJsonb, kBoolean, kText}, kJsonb,
                                                     Kernel(set_leniently), {.strict = false})),
                           {Value::boolean(true), Value::text("use_json_null")})});
  registry.add("jsonb_insert", "`(value, path, replacement [, insert_after])`: adds an element, or a key that is new",
               {with_names({"jsonb_in", "path", "replacement", "insert_after"},
                           change({kJsonb, kArray, kJsonb, kBoolean}, with_value_inserted), {Value::boolean(false)})});
}

}  // namespace tenon::expression
