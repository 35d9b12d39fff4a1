#include "vector/nested.h"

namespace tenon {

Value make_array(const Type& type, const Vector& elements) {
  Packer packer;
  for (size_t row = 0; row < elements.size(); ++row) packer.add(elements.item(row));
  std::string array;
  append_array(array, type.element_type(), packer, type.id == TypeId::kVector ? 0 : 1);
  return Value::text(array, type);
}

Value make_array(const Type& type, std::span<const Value> elements) {
  return make_array(type, Vector::from_values(type.element_type(), elements));
}

Vector elements_of(const Vector& arrays) {
  const auto array_at = [&](size_t row) { return ArrayView(arrays.item(row).value_or("")); };
  size_t count = 0;
  for (size_t row = 0; row < arrays.size(); ++row) count += array_at(row).size();
  Vector elements(arrays.type().element_type(), count);
  if (elements.type().storage() == Storage::kText) elements.keep_text_of(arrays);
  for (size_t row = 0, next = 0; row < arrays.size(); ++row) {
    const ArrayView array = array_at(row);
    count_work(array.size() + 1);
    point_to_elements(elements, next, array, 0, array.size());
    next += array.size();
  }
  return elements;
}

Vector elements_of(const Value& array) { return elements_of(Vector::constant(array, 1)); }

Vector cast_elements(const Vector& arrays, const Type& to, const CastOptions& options) {
  if (arrays.type().element_type() == to.element_type()) return arrays.retyped(to);
  const Vector elements = cast(elements_of(arrays), to.element_type(), options);
  Packer packer;
  size_t next = 0;
  return map_stored(arrays, to, [&](Stored stored, std::string& out) {
    const ArrayView array(stored);
    packer.clear();
    while (packer.size() < array.size()) packer.add(elements.item(next++));
    append_array(out, elements.type(), packer, array.dimensions());
  });
}

Vector make_rows(const Type& type, std::span<const Vector> fields, size_t size) {
  Vector rows(type, size);
  Packer packer;
  std::string stored;
  for (size_t row = 0; row < size; ++row, packer.clear(), stored.clear()) {
    for (const Vector& field : fields) packer.add(field.item(row));
    packer.append_to(stored);
    rows.set_item(row, stored);
  }
  return rows;
}

Vector field_of(const Vector& rows, size_t position) {
  const std::span<const Type> types = rows.type().children();
  Vector field(types[position], rows.size());
  if (field.type().storage() == Storage::kText) field.keep_text_of(rows);
  for (size_t row = 0; row < rows.size(); ++row)
    field.point_to(row, rows.is_null(row) ? Item() : PackedItems(rows.stored(row), types.size())[position]);
  return field;
}

Vector cast_fields(const Vector& rows, const Type& to, const CastOptions& options) {
  if (std::ranges::equal(rows.type().children(), to.children())) return rows.retyped(to);
  std::vector<Vector> fields;
  for (const Type& type : to.children()) fields.push_back(cast(field_of(rows, fields.size()), type, options));
  Vector result = make_rows(to, fields, rows.size());
  result.add_nulls_of(rows);
  return result;
}

}  // namespace tenon
