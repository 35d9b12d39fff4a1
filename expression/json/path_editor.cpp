#include "expression/json/path_editor.h"

#include "expression/json/helpers.h"

namespace tenon::expression {
namespace {

class PathEditor {
 public:
  PathEditor(std::string& out, const ArrayView& path, JsonEdit edit, Jsonb value)
      : builder_(out), path_(path), edit_(edit), value_(value) {}

  void copy(Jsonb container, size_t level) {
    if (!path_[level]) throw Error(SqlState::kNullValueNotAllowed, "path element at position {} is null", level + 1);
    if (container.is_scalar() && edit_ == JsonEdit::kAssign)
      throw Error(SqlState::kInvalidParameterValue, "cannot replace existing key")
          .detail("The path goes into a scalar.");
    if (container.is_scalar()) return builder_.add(container);
    const int64_t position = position_in(container, level);
    if (position < 0 && edit_ == JsonEdit::kAssign)
      throw Error(SqlState::kInvalidParameterValue, "path element at position {} is out of range", level + 1);
    const bool is_last = level + 1 == path_.size();
    const bool adds = edit_ == JsonEdit::kAssign || (is_last && edit_ >= JsonEdit::kCreate);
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
    if (edit_ == JsonEdit::kAssign) add_nulls(position - static_cast<int64_t>(container.size()));
    if (adds && position >= static_cast<int64_t>(container.size())) add_value(container, level);
    builder_.close(container.kind());
  }

 private:
  // It may lie before the first member or after the last.
  [[nodiscard]] int64_t position_in(Jsonb container, size_t level) const {
    const auto size = static_cast<int64_t>(container.size());
    if (container.is_object()) {
      int64_t position = 0;
      while (position < size && container.key(position) != *path_[level]) count_turn(position++);
      return position;
    }
    const std::optional<int32_t> index = index_in_path(*path_[level]);
    if (!index)
      throw Error(SqlState::kInvalidTextRepresentation, "path element at position {} is not an integer: \"{}\"",
                  level + 1, shown_text(*path_[level]));
    return *index < 0 ? size + *index : *index;
  }

  void edit_member(Jsonb container, size_t i, size_t level) {
    if (container.is_object() && edit_ >= JsonEdit::kInsertBefore)
      throw Error(SqlState::kInvalidParameterValue, "cannot replace existing key")
          .hint("jsonb_set replaces a key's value.");
    if (edit_ == JsonEdit::kInsertAfter) builder_.add(container[i]);
    if (edit_ != JsonEdit::kDelete) add_value(container, level);
    if (edit_ == JsonEdit::kInsertBefore) builder_.add(container[i]);
  }

  void add_value(Jsonb container, size_t level) {
    if (container.is_object()) builder_.add_key(*path_[level]);
    add_rest_of_path(level + 1);
  }

  void add_rest_of_path(size_t level) {
    if (level == path_.size()) return builder_.add(value_);
    check_json_depth(level);
    const std::optional<int32_t> index = index_in_path(*path_[level]);
    builder_.open();
    index ? add_nulls(*index) : builder_.add_key(*path_[level]);
    add_rest_of_path(level + 1);
    builder_.close(index ? JsonKind::kArray : JsonKind::kObject);
  }

  void add_nulls(int64_t count) {
    if (count > 0) check_json_size(count * Jsonb::null().stored().size());
    for (; count > 0; --count) builder_.add(Jsonb::null());
  }

  JsonbBuilder builder_;
  const ArrayView& path_;
  JsonEdit edit_;
  Jsonb value_;
};

}  // namespace

std::string edited_at_path(Jsonb whole, const ArrayView& path, JsonEdit edit, Jsonb value) {
  if (whole.is_scalar() && edit != JsonEdit::kAssign)
    throw Error(SqlState::kInvalidParameterValue, "cannot {} path in scalar",
                edit == JsonEdit::kDelete ? "delete" : "set");
  if (path.size() == 0 || (whole.size() == 0 && edit < JsonEdit::kCreate)) return std::string(whole.stored());
  std::string out;
  PathEditor(out, path, edit, value).copy(whole, 0);
  return out;
}

}  // namespace tenon::expression
