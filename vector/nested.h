// Arrays and rows, to and from Vectors of their parts.
#pragma once

#include "types/arrays/array.h"
#include "vector/cast.h"

namespace tenon {

// For each row that is not NULL, the value that `write(stored, out)` appends to an empty string.
template <typename Write>
[[nodiscard]] Vector map_stored(const Vector& input, const Type& type, Write write) {
  Vector result(type, input.size());
  std::string out;
  for (size_t row = 0; row < input.size(); ++row, out.clear()) {
    const Item item = input.item(row);
    count_work(item.value_or("").size() + 1);
    if (item) write(*item, out);
    result.set_item(row, item ? Item(out) : item);
  }
  return result;
}

// With one dimension. `elements` have the element type of `type`.
[[nodiscard]] Value make_array(const Type& type, const Vector& elements);
[[nodiscard]] Value make_array(const Type& type, std::span<const Value> elements);
// Sets `count` of `elements`, from `place` on, to those of `array` from `first` on. It copies no text.
inline void point_to_elements(Vector& elements, size_t place, const ArrayView& array, size_t first, size_t count) {
  if (count == 0) return;
  if (array.dense()) {
    const Stored start = *array[first];
    std::memcpy(elements.mutable_data<char>() + place * start.size(), start.data(), count * start.size());
  } else {
    for (size_t i = 0; i < count; count_turn(i++)) elements.point_to(place + i, array[first + i]);
  }
}
// The elements of one array after another's. A NULL array has none.
[[nodiscard]] Vector elements_of(const Vector& arrays);
[[nodiscard]] Vector elements_of(const Value& array);
[[nodiscard]] Vector cast_elements(const Vector& arrays, const Type& to, const CastOptions& options);

[[nodiscard]] Vector make_rows(const Type& type, std::span<const Vector> fields, size_t size);
// NULL where the row is.
[[nodiscard]] Vector field_of(const Vector& rows, size_t position);
[[nodiscard]] Vector cast_fields(const Vector& rows, const Type& to, const CastOptions& options);

}  // namespace tenon
