#include "formats/parquet/nested_reader.h"

#include "core/interrupts.h"

namespace tenon::connectors::parquet {

NestedReader::NestedReader(const File& file, const Field& column, const RowGroup& group, BufferPool& buffers)
    : column_(column), memory_(buffers.memory()) {
  add_cursors(file, column, group, buffers);
}

void NestedReader::add_cursors(const File& file, const Field& field, const RowGroup& group, BufferPool& buffers) {
  if (field.fields.empty()) cursors_.push_back({LeafReader(file, field, group.chunks[field.first_leaf], buffers)});
  for (const Field& child : field.fields) add_cursors(file, child, group, buffers);
}

// Runs of levels and a dictionary can make much of little.
void NestedReader::hold(size_t bytes) {
  if (entry_bytes_ + bytes > memory_.size()) memory_.resize(2 * (entry_bytes_ + bytes));
}

void NestedReader::pass_rows(uint64_t count, bool are_wanted) {
  entry_bytes_ = 0;
  for (Cursor& cursor : cursors_) pass_rows(cursor, count, are_wanted);
}

void NestedReader::pass_rows(Cursor& cursor, uint64_t count, bool are_wanted) {
  LeafReader::Entries& ahead = cursor.ahead;
  LeafReader::Entries& entries = cursor.entries;
  const Field& leaf = cursor.reader.leaf();
  entries.repetition.clear();
  entries.definition.clear();
  cursor.entry = cursor.value = 0;
  std::vector<Vector> values;
  uint64_t begun = 0;
  while (begun <= count) {
    if (cursor.used_entries == ahead.definition.size()) {
      ahead = cursor.reader.read_entries();
      cursor.used_entries = cursor.used_values = 0;
      if (ahead.definition.empty()) break;
    }
    const size_t first = cursor.used_entries;
    size_t end = first;
    size_t value_count = 0;
    for (; end < ahead.definition.size() && (begun += ahead.repetition[end] == 0 ? 1 : 0) <= count; ++end)
      value_count += ahead.definition[end] == leaf.definition ? 1 : 0;
    count_work(end - first);
    if (are_wanted) {
      entry_bytes_ += (end - first) * (2 * sizeof(uint32_t) + leaf.type.width());
      hold(0);
      check_value_size(entries.definition.size());
      entries.repetition.insert(entries.repetition.end(), ahead.repetition.data() + first,
                                ahead.repetition.data() + end);
      entries.definition.insert(entries.definition.end(), ahead.definition.data() + first,
                                ahead.definition.data() + end);
      if (value_count > 0) values.push_back(ahead.values.slice(cursor.used_values, value_count));
    }
    cursor.used_entries = end;
    cursor.used_values += value_count;
  }
  require(begun >= count, "a column has fewer values than its row group has rows");
  entries.values = Vector::concatenate(leaf.type, values);
}

NestedReader::Presence NestedReader::presence_of(const Field& field, Level level) {
  const Rows repetition = first_cursor(field).entries.repetition;
  const Rows definition = first_cursor(field).entries.definition;
  const Level present{level.depth, field.definition};
  uint32_t rows = 0;
  uint32_t present_rows = 0;
  for (size_t i = 0; i < definition.size(); ++i) {
    rows += level.begins_row(repetition[i], definition[i]) ? 1 : 0;
    present_rows += present.begins_row(repetition[i], definition[i]) ? 1 : 0;
  }
  if (present_rows == rows) return {rows};
  std::vector<uint8_t> flags(rows + 1);
  uint8_t* next = flags.data();
  for (size_t i = 0; i < definition.size(); ++i) {
    *next = definition[i] < present.definition ? 1 : 0;
    next += level.begins_row(repetition[i], definition[i]) ? 1 : 0;
  }
  flags.pop_back();
  return {rows, rows - present_rows, std::move(flags)};
}

Vector NestedReader::whole_values(const Field& field, Level level) {
  if (field.repetition != Repetition::kRepeated) return values(field, level);
  return field.type.is_array() ? json_values(field, true, level) : arrays(field, field, level);
}

Vector NestedReader::values(const Field& field, Level level) {
  if (field.shape == Field::Shape::kLeaf) return leaf_values(field, level);
  if (field.shape == Field::Shape::kJson) return json_values(field, false, level);
  const Presence presence = presence_of(field, level);
  Vector values;
  if (field.shape == Field::Shape::kArray) {
    values = arrays(field.fields[0], field.element(), level).retyped(field.type);
  } else {
    std::vector<Vector> members;
    for (const Field& member : field.fields)
      require(members.emplace_back(whole_values(member, level)).size() == presence.rows, kPartsDisagree);
    values = {field.type, presence.rows, tenon::Encoding::kFields, Vector::as_children(std::move(members))};
  }
  if (presence.absent > 0) std::ranges::copy(presence.is_absent, values.mutable_nulls());
  return values;
}

Vector NestedReader::leaf_values(const Field& leaf, Level level) {
  const LeafReader::Entries& entries = first_cursor(leaf).entries;
  const auto [rows, absent, nulls] = presence_of(leaf, level);
  require(rows - absent == entries.values.size(), kPartsDisagree);
  if (absent == 0) return entries.values;
  if (absent == rows) return Vector::all_null(leaf.type, rows);
  Selection places(nulls.size());  // among the values; a NULL borrows the first
  for (uint32_t i = 0, next = 0; i < places.size(); ++i) places[i] = nulls[i] != 0 ? 0 : next++;
  Vector values = entries.values.take(places);
  std::ranges::copy(nulls, values.mutable_nulls());
  return values;
}

Vector NestedReader::arrays(const Field& repeated, const Field& element, Level level) {
  const Level inner{repeated.depth, repeated.definition};
  const Rows repetition = first_cursor(repeated).entries.repetition;
  const Rows definition = first_cursor(repeated).entries.definition;
  const std::shared_ptr<uint32_t[]> starts = std::make_shared_for_overwrite<uint32_t[]>(definition.size() + 1);
  uint32_t* next = starts.get();
  uint32_t element_count = 0;
  for (size_t i = 0; i < definition.size(); ++i) {
    const uint32_t repeats_at = repetition[i];
    const uint32_t defined_to = definition[i];
    *next = element_count;
    next += level.begins_row(repeats_at, defined_to) ? 1 : 0;
    element_count += inner.begins_row(repeats_at, defined_to) ? 1 : 0;
  }
  *next = element_count;
  const size_t size = next - starts.get();
  Vector elements = values(element, inner);
  require(elements.size() == element_count, kPartsDisagree);
  return {Type::array_of(element.type), size, tenon::Encoding::kElements, Vector::as_children({std::move(elements)}),
          starts};
}

Vector NestedReader::read(size_t count, std::optional<Rows> rows) {
  pass_rows(count, true);
  const Vector all = whole_values(column_, {});
  require(all.size() == count, kPartsDisagree);
  return rows ? all.pick(*rows) : all;
}

void NestedReader::skip(uint64_t count) {
  if (count > 0) pass_rows(count, false);
}

}  // namespace tenon::connectors::parquet
