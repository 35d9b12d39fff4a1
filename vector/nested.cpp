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

ArrayElements::ArrayElements(const Vector& arrays) : arrays_(arrays), width_(arrays.type().element_type().width()) {
  const bool is_dictionary = arrays.encoding() == Encoding::kDictionary;
  const Vector& entries = is_dictionary ? arrays.children()->front() : arrays;
  if (entries.encoding() != Encoding::kElements) return;
  child_ = entries.children()->front().flattened();
  starts_ = entries.indexes();
  entries_ = is_dictionary ? arrays.indexes() : nullptr;
}

size_t ArrayElements::count(size_t row) const {
  if (arrays_.is_null(row)) return 0;
  if (starts_ == nullptr) return ArrayView(arrays_.stored(row)).size();
  const size_t entry = entries_ != nullptr ? entries_[row] : row;
  return starts_[entry + 1] - starts_[entry];
}

Vector ArrayElements::make_room(size_t size) const {
  Vector room(arrays_.type().element_type(), size);
  if (room.type().storage() == Storage::kText) room.keep_text_of(starts_ != nullptr ? child_ : arrays_);
  return room;
}

size_t ArrayElements::copy_packed(size_t row, size_t first, Vector& room, size_t place) const {
  const ArrayView array(arrays_.stored(row));
  const size_t count = std::min(array.size() - std::min(array.size(), first), room.size() - place);
  if (count > 0 && array.dense()) {
    std::memcpy(room.mutable_data<char>() + place * width_, array[first]->data(), count * width_);
  } else {
    for (size_t i = 0; i < count; count_turn(i++)) room.point_to(place + i, array[first + i]);
  }
  return count;
}

Vector elements_of(const Vector& arrays) {
  const ArrayElements all(arrays);
  size_t count = 0;
  for (size_t row = 0; row < arrays.size(); ++row) count += all.count(row);
  Vector elements = all.make_room(count);
  for (size_t row = 0, next = 0; row < arrays.size(); ++row) {
    const size_t copied = all.copy(row, 0, elements, next);
    count_work(copied + 1);
    next += copied;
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
  // They are packed only if they are read as wholes, and then no quota can hold them back.
  for (const Vector& field : fields) TextQuota::spend(field.byte_size());
  return {type, size, Encoding::kFields, Vector::as_children({fields.begin(), fields.end()})};
}

Vector field_of(const Vector& rows, size_t position) {
  const std::span<const Type> types = rows.type().children();
  if (rows.encoding() == Encoding::kFields) return rows.field(position).retyped(types[position]).with_nulls_of(rows);
  if (rows.encoding() == Encoding::kDictionary && rows.children()->front().encoding() == Encoding::kFields) {
    const Vector entries = rows.children()->front().retyped(rows.type());
    return field_of(entries, position).pick({rows.indexes(), rows.size()}).with_nulls_of(rows);
  }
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
  return make_rows(to, fields, rows.size()).with_nulls_of(rows);
}

}  // namespace tenon
