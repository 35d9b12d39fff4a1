#include "types/json/from_json.h"

namespace tenon {

void RecordFiller::append_row(std::string& out, const Type& type, Stored object, Item base) {
  require_kind(form_.kind(object), JsonKind::kObject, "a function that fills a row");
  const std::span<const Type> types = type.children();
  Packer fields;
  for (size_t i = 0; i < types.size(); ++i) {
    const Item before = base ? PackedItems(*base, types.size())[i] : std::nullopt;
    const Item given = form_.field(object, type.detail().names[i]);
    given ? add(fields, types[i], *given, before) : fields.add(before);
  }
  fields.append_to(out);
}

void RecordFiller::append_rows(std::string& out, const Type& type, Stored array, Item base) {
  require_kind(form_.kind(array), JsonKind::kArray, "a function that fills rows");
  Packer rows;
  for (const JsonForm::Member& element : form_.members(array))
    rows.add_by([&](std::string& values) { append_row(values, type, element.value, base); });
  append_array(out, type, rows);
}

void RecordFiller::append_value(std::string& out, const Type& type, Stored value, Item base) {
  const bool is_string = form_.kind(value) == JsonKind::kString;
  if (type.id == TypeId::kRow && !is_string) return append_row(out, type, value, base);
  if (type.id != TypeId::kArray || is_string)
    return type.operations().parse(type, type.is_json() ? form_.json(value) : *form_.text(value), options_, out);
  Elements elements;
  collect(elements, type.element_type(), value, 0);
  if (elements.values.size() > 0) append_array(out, type.element_type(), elements.values, elements.dimensions);
}

void RecordFiller::add(Packer& items, const Type& type, Stored value, Item base) {
  count_work(value.size() + 16);
  if (form_.kind(value) == JsonKind::kNull) return items.add({});
  items.add_by([&](std::string& out) { append_value(out, type, value, base); });
}

// The first element at each level says whether there is another level.
void RecordFiller::collect(Elements& elements, const Type& type, Stored array, size_t level) {
  if (form_.kind(array) != JsonKind::kArray) throw Error(SqlState::kInvalidTextRepresentation, "expected JSON array");
  const std::vector<JsonForm::Member> members = form_.members(array);
  if (!elements.has_all_dimensions) {
    check_dimension_count(level + 1);
    elements.dimensions.push_back({1, static_cast<int32_t>(members.size())});
    elements.has_all_dimensions = members.empty() || form_.kind(members[0].value) != JsonKind::kArray;
  }
  if (elements.dimensions[level].length != std::ssize(members)) {
    throw Error(SqlState::kInvalidTextRepresentation, "malformed JSON array")
        .detail("Multidimensional arrays must have sub-arrays with matching dimensions.");
  }
  const bool is_innermost = elements.has_all_dimensions && level + 1 == elements.dimensions.size();
  for (const JsonForm::Member& member : members)
    is_innermost ? add(elements.values, type, member.value, {}) : collect(elements, type, member.value, level + 1);
}

}  // namespace tenon
