#include "formats/parquet/shredding.h"

#include "vector/nested.h"

namespace tenon::connectors::parquet {
namespace {

// Any other is a leaf, of text if it has parts. Readers bound the depth, and a struct must have a field.
bool is_group(const Type& type) {
  constexpr size_t kDeepestType = 30;
  const bool has_parts = type.id == TypeId::kArray || (type.id == TypeId::kRow && !type.children().empty());
  return has_parts && type.detail().depth <= kDeepestType;
}

// The levels of the parts of `values`, which are arrays or rows.
Levels levels_within(const Vector& values, const Levels& outer) {
  const bool is_array = values.type().is_array();
  Levels inner{.most_definition = static_cast<uint8_t>(outer.most_definition + (is_array ? 2 : 1)),
               .most_repetition = static_cast<uint8_t>(outer.most_repetition + (is_array ? 1 : 0))};
  size_t row = 0;
  for (Levels::Entry entry : outer.entries) {
    const Item value = entry.definition == outer.most_definition ? values.item(row++) : Item();
    const size_t length = value && is_array ? list_length(*value, "Parquet") : 0;
    count_work(length + 1);
    if (value) entry.definition += length > 0 ? 2 : 1;
    inner.entries.push_back(entry);
    if (length > 1)
      inner.entries.insert(inner.entries.end(), length - 1, {inner.most_repetition, inner.most_definition});
  }
  return inner;
}

void shred(const Vector& values, const Levels& levels, std::span<ChunkWriter>& writers) {
  if (!is_group(values.type())) {
    writers[0].add(values, levels);
    writers = writers.subspan(1);
    return;
  }
  const Levels inner = levels_within(values, levels);
  if (values.type().is_array()) return shred(elements_of(values), inner, writers);
  Selection present;
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (!values.is_null(row)) present.push_back(row);
  }
  const Vector rows = values.take(present);
  for (size_t i = 0; i < rows.type().children().size(); ++i) shred(field_of(rows, i), inner, writers);
}

}  // namespace

bool holds_only_lists(const Vector& values) {
  const Type& type = values.type();
  if (!is_group(type)) return true;
  if (type.is_array()) {
    for (size_t row = 0; row < values.size(); ++row) {
      if (const Item array = values.item(row); array && !ArrayView(*array).is_list()) return false;
    }
    return !is_group(type.element_type()) || holds_only_lists(elements_of(values));
  }
  for (size_t i = 0; i < type.children().size(); ++i) {
    if (is_group(type.children()[i]) && !holds_only_lists(field_of(values, i))) return false;
  }
  return true;
}

void add_schema_elements(const Column& column, std::vector<SchemaElement>& schema) {
  const Type& type = column.type;
  if (!is_group(type)) return schema.push_back(element_for(column));
  schema.push_back({.name = column.name,
                    .repetition = Repetition::kOptional,
                    .children = static_cast<uint32_t>(type.children().size())});
  if (type.is_array()) {
    schema.back().annotation.kind = Logical::kList;
    schema.push_back({.name = "list", .repetition = Repetition::kRepeated, .children = 1});
    return add_schema_elements({"element", type.element_type()}, schema);
  }
  std::vector<std::string> names = type.detail().names;
  make_names_unique(names);
  for (size_t i = 0; i < names.size(); ++i) add_schema_elements({names[i], type.children()[i]}, schema);
}

void add_to_leaves(const Vector& values, std::span<ChunkWriter> writers) {
  is_group(values.type()) ? shred(values, {std::vector<Levels::Entry>(values.size())}, writers)
                          : writers[0].add(values);
}

}  // namespace tenon::connectors::parquet
