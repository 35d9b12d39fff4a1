#include "connectors/parquet/nested_reader.h"

#include "connectors/json/text.h"
#include "types/json/strings.h"

namespace tenon::connectors::parquet {

bool NestedReader::Cursor::has_entry() {
  if (entry < entries.definition.size()) return true;
  entries = reader.read_entries();
  entry = value = 0;
  return !entries.definition.empty();
}

NestedReader::NestedReader(const File& file, const Field& column, const RowGroup& group, BufferPool& buffers)
    : column_(column), memory_(buffers.memory()) {
  add_cursors(file, column, group, buffers);
}

void NestedReader::add_cursors(const File& file, const Field& field, const RowGroup& group, BufferPool& buffers) {
  if (field.fields.empty()) cursors_.push_back({LeafReader(file, field, group.chunks[field.first_leaf], buffers)});
  for (const Field& child : field.fields) add_cursors(file, child, group, buffers);
}

bool NestedReader::is_present(const Field& field) {
  Cursor& first = first_cursor(field);
  require(first.has_entry(), "a column has fewer values than its row group has rows");
  if (first.entries.definition[first.entry] >= field.definition) return true;
  for (size_t leaf = field.first_leaf; leaf < field.end_leaf; ++leaf) {
    Cursor& cursor = cursors_[leaf - column_.first_leaf];
    require(cursor.has_entry() && cursor.entries.definition[cursor.entry++] < field.definition,
            "the parts of a nested column disagree");
  }
  return false;
}

// Runs of levels and a dictionary can make much of little.
void NestedReader::hold(size_t bytes) {
  if (bytes > memory_.size()) memory_.resize(2 * bytes);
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
  require(cursor.has_entry() && cursor.entries.definition[cursor.entry++] == leaf.definition,
          "the parts of a nested column disagree");
  return cursor;
}

void NestedReader::add_field(const Field& field, Packer& values) {
  if (field.repetition != Repetition::kRepeated) return is_present(field) ? add_content(field, values) : values.add({});
  if (!field.type.is_array()) return add_array(field, field, values);
  add_json(
      field.whole_type(), [&] { append_field(field); }, values);
}

void NestedReader::add_content(const Field& field, Packer& values) {
  switch (field.shape) {
    case Field::Shape::kLeaf: {
      Cursor& cursor = next_value(field);
      return values.add(cursor.entries.values.item(cursor.value++));
    }
    case Field::Shape::kArray: return add_array(field.fields[0], field.element(), values);
    case Field::Shape::kJson:
      return add_json(
          field.type, [&] { append_content(field); }, values);
    case Field::Shape::kRow: break;
  }
  Packer members;
  for (const Field& member : field.fields) add_field(member, members);
  values.add_by([&](std::string& out) { members.append_to(out); });
}

void NestedReader::add_array(const Field& repeated, const Field& element, Packer& values) {
  Packer elements;
  for_each_repeat(repeated, [&] {
    &element == &repeated ? add_content(element, elements) : add_field(element, elements);
    hold(elements.heap_bytes());
  });
  values.add_by([&](std::string& out) { append_array(out, element.type, elements); });
}

void NestedReader::add_json(const Type& type, const std::function<void()>& append, Packer& values) {
  json_.clear();
  append();
  values.add_by([&](std::string& out) { type.operations().parse(type, json_, {}, out); });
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

Vector NestedReader::read(size_t count, std::optional<Rows> rows) {
  const Rows wanted = rows.value_or(all_rows(count));
  Vector values(column_.whole_type(), wanted.size());
  Packer value;
  size_t bytes = 0;
  for (size_t row = 0, next = 0; row < count; ++row, value.clear()) {
    add_field(column_, value);
    if (next == wanted.size() || wanted[next] != row) continue;
    hold(bytes += value.values().size());
    values.set_item(next++, value[0]);
  }
  return values;
}

void NestedReader::skip(uint64_t count) {
  for (Packer value; count > 0; --count, value.clear()) add_field(column_, value);
}

}  // namespace tenon::connectors::parquet
