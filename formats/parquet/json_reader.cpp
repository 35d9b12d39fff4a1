// The part of NestedReader that makes JSON of maps and of lists of lists.
#include "formats/json/text.h"
#include "formats/parquet/nested_reader.h"
#include "types/json/strings.h"

namespace tenon::connectors::parquet {

bool NestedReader::is_present(const Field& field) {
  Cursor& first = first_cursor(field);
  require(first.has_entry(), kPartsDisagree);
  if (first.entries.definition[first.entry] >= field.definition) return true;
  for (size_t leaf = field.first_leaf; leaf < field.end_leaf; ++leaf) {
    Cursor& cursor = cursors_[leaf - column_.first_leaf];
    require(cursor.has_entry() && cursor.entries.definition[cursor.entry++] < field.definition, kPartsDisagree);
  }
  return false;
}

void NestedReader::for_each_repeat(const Field& field, const std::function<void()>& read_one) {
  Cursor& first = first_cursor(field);
  for (bool more = is_present(field); more;
       more = first.has_entry() && first.entries.repetition[first.entry] == field.depth) {
    count_work();
    read_one();
  }
}

NestedReader::Cursor& NestedReader::next_value(const Field& leaf) {
  Cursor& cursor = first_cursor(leaf);
  require(cursor.has_entry() && cursor.entries.definition[cursor.entry++] == leaf.definition, kPartsDisagree);
  return cursor;
}

void NestedReader::append_repeated(const Field& field, std::string_view brackets,
                                   const std::function<void()>& append_one) {
  const size_t start = (json_ += brackets[0]).size();
  for_each_repeat(field, [&] {
    if (json_.size() > start) json_ += ',';
    append_one();
    hold(json_.size());
  });
  json_ += brackets[1];
}

void NestedReader::append_field(const Field& field) {
  if (field.repetition == Repetition::kRepeated) return append_repeated(field, "[]", [&] { append_content(field); });
  if (is_present(field)) return append_content(field);
  json_ += "null";
}

void NestedReader::append_map_entry(const Field& pair) {
  const size_t start = json_.size();
  append_field(pair.fields[0]);
  if (json_[start] != '"') {
    const std::string key = json_.substr(start);
    json_.resize(start);
    append_json_string(json_, key);
  }
  json_ += ':';
  append_field(pair.fields[1]);
}

void NestedReader::append_content(const Field& field) {
  if (field.fields.empty()) {
    Cursor& cursor = next_value(field);
    return json::append_value(json_, cursor.entries.values, cursor.value++);
  }
  if (field.annotation.kind == Logical::kVariant) return append_whole_variant(field);
  const Field& inner = field.fields[0];
  if (field.collection() == Logical::kMap) return append_repeated(inner, "{}", [&] { append_map_entry(inner); });
  if (field.collection() == Logical::kList) {
    const Field& element = field.element();
    return append_repeated(inner, "[]", [&] { &element == &inner ? append_content(inner) : append_field(element); });
  }
  for (const Field& member : field.fields) {
    append_json_string(json_ += &member == &inner ? '{' : ',', member.name);
    json_ += ':';
    append_field(member);
  }
  json_ += '}';
}

Vector NestedReader::json_values(const Field& field, bool with_repeats, Level level) {
  const Type type = with_repeats ? field.whole_type() : field.type;
  Vector values(type, presence_of(field, level).rows);
  Cursor& first = first_cursor(field);
  json_.clear();
  std::string stored;
  size_t row = 0;
  for (size_t bytes = 0; first.has_entry(); json_.clear(), stored.clear()) {
    const bool begins_row =
        level.begins_row(first.entries.repetition[first.entry], first.entries.definition[first.entry]);
    const bool has_value = with_repeats || is_present(field);
    if (has_value) with_repeats ? append_field(field) : append_content(field);
    if (!begins_row) continue;
    if (has_value) type.operations().parse(type, json_, {}, stored);
    hold(bytes += stored.size());
    values.set_item(row++, has_value ? Item(stored) : std::nullopt);
  }
  require(row == values.size(), kPartsDisagree);
  return values;
}

}  // namespace tenon::connectors::parquet
