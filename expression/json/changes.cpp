// The operators and functions that give a changed jsonb.
#include "expression/families.h"
#include "expression/json/form.h"

namespace tenon::expression {
namespace {

using enum TypeId;
using std::string_view;

void refuse_scalar(Jsonb value, string_view action) {
  if (value.is_scalar()) throw Error(SqlState::kInvalidParameterValue, "cannot {} scalar", action);
}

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
  refuse_scalar(container, "delete from");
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

enum class Edit : uint8_t { kDelete, kReplace, kCreate, kInsertBefore, kInsertAfter };

class PathEditor {
 public:
  static std::string apply(Stored stored, Stored path, Edit edit, Stored value = {}) {
    const Jsonb whole(stored);
    std::string out;
    PathEditor editor(out, list_of_texts(path), edit, Jsonb(value));
    refuse_scalar(whole, edit == Edit::kDelete ? "delete path in" : "set path in");
    if (editor.path_.size() == 0 || (whole.size() == 0 && edit < Edit::kCreate)) return std::string(stored);
    editor.copy(whole, 0);
    return out;
  }

 private:
  PathEditor(std::string& out, ArrayView path, Edit edit, Jsonb value)
      : builder_(out), path_(std::move(path)), edit_(edit), value_(value) {}

  // It may lie before the first member or after the last.
  [[nodiscard]] int64_t position_in(Jsonb container, size_t level) const {
    const auto size = static_cast<int64_t>(container.size());
    if (container.is_object()) {
      int64_t position = 0;
      while (position < size && !is_named(container, position, *path_[level])) ++position;
      return position;
    }
    const std::optional<int32_t> index = index_in_path(*path_[level]);
    if (!index)
      throw Error(SqlState::kInvalidTextRepresentation, "path element at position {} is not an integer: \"{}\"",
                  level + 1, shown_text(*path_[level]));
    return *index < 0 ? size + *index : *index;
  }

  void copy(Jsonb container, size_t level) {
    if (!path_[level]) throw Error(SqlState::kNullValueNotAllowed, "path element at position {} is null", level + 1);
    if (container.is_scalar()) return builder_.add(container);
    const int64_t position = position_in(container, level);
    const bool is_last = level + 1 == path_.size();
    const bool adds = is_last && edit_ >= Edit::kCreate;
    builder_.open();
    if (adds && position < 0) add_value(container, level);
    for (size_t i = 0; i < container.size(); ++i) {
      if (static_cast<int64_t>(i) != position) {
        builder_.add_member(container, i);
      } else if (is_last) {
        edit_member(container, i, level);
      } else {
        if (container.is_object()) builder_.add_key(container.key(i));
        copy(container[i], level + 1);
      }
    }
    if (adds && position >= static_cast<int64_t>(container.size())) add_value(container, level);
    builder_.close(container.kind());
  }

  void edit_member(Jsonb container, size_t i, size_t level) {
    if (container.is_object() && edit_ >= Edit::kInsertBefore)
      throw Error(SqlState::kInvalidParameterValue, "cannot replace existing key")
          .hint("jsonb_set replaces a key's value.");
    if (edit_ == Edit::kInsertAfter) builder_.add(container[i]);
    if (edit_ != Edit::kDelete) add_value(container, level);
    if (edit_ == Edit::kInsertBefore) builder_.add(container[i]);
  }

  void add_value(Jsonb container, size_t level) {
    if (container.is_object()) builder_.add_key(*path_[level]);
    builder_.add(value_);
  }

  JsonbBuilder builder_;
  ArrayView path_;
  Edit edit_;
  Jsonb value_;
};

std::string without_path(string_view stored, string_view path) {
  return PathEditor::apply(stored, path, Edit::kDelete);
}

std::string with_value_set(string_view stored, string_view path, string_view value, uint8_t creates) {
  return PathEditor::apply(stored, path, creates != 0 ? Edit::kCreate : Edit::kReplace, value);
}

std::string with_value_inserted(string_view stored, string_view path, string_view value, uint8_t is_after) {
  return PathEditor::apply(stored, path, is_after != 0 ? Edit::kInsertAfter : Edit::kInsertBefore, value);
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
