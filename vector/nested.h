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

// The elements of a Vector of arrays, which is not packed for this if it has them as a child.
class ArrayElements {
 public:
  explicit ArrayElements(const Vector& arrays);

  // A NULL array has none.
  [[nodiscard]] size_t count(size_t row) const;
  // For copy() to fill.
  [[nodiscard]] Vector make_room(size_t size) const;
  // Copies as many of a row's elements, from `first` on, as fit in `room` from `place` on, and says how many. Texts are
  // only pointed to.
  size_t copy(size_t row, size_t first, Vector& room, size_t place) const {
    if (arrays_.is_null(row)) return 0;
    if (starts_ == nullptr) return copy_packed(row, first, room, place);
    const size_t entry = entries_ != nullptr ? entries_[row] : row;
    const size_t start = std::min<size_t>(starts_[entry] + first, starts_[entry + 1]);
    const size_t count = std::min(starts_[entry + 1] - start, room.size() - place);
    std::memcpy(room.mutable_data<char>() + place * width_, child_.data<char>() + start * width_, count * width_);
    if (child_.nulls() != nullptr) std::memcpy(room.mutable_nulls() + place, child_.nulls() + start, count);
    return count;
  }

 private:
  size_t copy_packed(size_t row, size_t first, Vector& room, size_t place) const;

  Vector arrays_;
  size_t width_;
  Vector child_;
  const uint32_t* starts_ = nullptr;   // in the child, if there is one
  const uint32_t* entries_ = nullptr;  // if the arrays are a dictionary
};

// The elements of one array after another's. A NULL array has none.
[[nodiscard]] Vector elements_of(const Vector& arrays);
[[nodiscard]] Vector elements_of(const Value& array);
[[nodiscard]] Vector cast_elements(const Vector& arrays, const Type& to, const CastOptions& options);

[[nodiscard]] Vector make_rows(const Type& type, std::span<const Vector> fields, size_t size);
// NULL where the row is.
[[nodiscard]] Vector field_of(const Vector& rows, size_t position);
[[nodiscard]] Vector cast_fields(const Vector& rows, const Type& to, const CastOptions& options);

}  // namespace tenon
