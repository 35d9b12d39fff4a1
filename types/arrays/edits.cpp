#include "types/arrays/edits.h"

namespace tenon {
namespace {

// Throws 54000 if it is too long for any array.
Dimension dimension_between(int64_t lower, int64_t upper) {
  if (upper < lower) throw Error(SqlState::kArraySubscriptError, "upper bound cannot be less than lower bound");
  const Dimension dimension{static_cast<int32_t>(lower),
                            static_cast<int32_t>(std::min<int64_t>(upper - lower + 1, INT32_MAX))};
  count_elements({dimension});
  return dimension;
}

// Where the element number `index` of `from` lies in `to`, if its subscripts are within that.
std::optional<size_t> same_place(size_t index, const Dimensions& from, const Dimensions& to) {
  size_t place = 0;
  size_t stride = 1;
  for (size_t i = from.size(); i-- > 0; index /= from[i].length, stride *= to[i].length) {
    const int64_t offset = static_cast<int64_t>(index % from[i].length) + from[i].lower - to[i].lower;
    if (offset < 0 || offset >= to[i].length) return std::nullopt;
    place += offset * stride;
  }
  return place;
}

Dimensions assigned_slice(const Dimensions& own, const SubscriptRanges& ranges) {
  if (!own.empty() && own.size() < ranges.size()) throw wrong_subscript_count();
  Dimensions slice = own;
  slice.resize(std::max(own.size(), ranges.size()));
  for (size_t i = 0; i < ranges.size(); ++i) {
    const auto& [lower, upper] = ranges[i];
    if (own.empty() && !(lower && upper))
      throw Error(SqlState::kArraySubscriptError, "array slice subscript must provide both boundaries");
    slice[i] = dimension_between(lower.value_or(slice[i].lower), upper.value_or(slice[i].upper()));
    if (own.size() > 1 && (slice[i].lower < own[i].lower || slice[i].upper() > own[i].upper()))
      throw Error(SqlState::kArraySubscriptError, "array subscript out of range");
  }
  return slice;
}

}  // namespace

Error wrong_subscript_count() { return {SqlState::kArraySubscriptError, "wrong number of array subscripts"}; }

void add_elements(Packer& elements, const ArrayView& array) {
  for (size_t i = 0; i < array.size(); ++i) elements.add(array[i]);
}

Item element_at(const ArrayView& array, const SubscriptRanges& place) {
  const Dimensions& own = array.dimensions();
  if (own.size() != place.size()) return std::nullopt;
  size_t index = 0;
  for (size_t i = 0; i < own.size(); ++i) {
    const int64_t offset = int64_t{place[i].upper.value_or(0)} - own[i].lower;
    if (offset < 0 || offset >= own[i].length) return std::nullopt;
    index = index * own[i].length + offset;
  }
  return array[index];
}

void append_slice(std::string& out, const Type& element, const ArrayView& array, const SubscriptRanges& ranges) {
  Dimensions slice = array.dimensions();
  if (slice.size() < ranges.size()) return;
  for (size_t i = 0; i < ranges.size(); ++i) {
    const int32_t lower = std::max(ranges[i].lower.value_or(INT32_MIN), slice[i].lower);
    const int32_t upper = std::min(ranges[i].upper.value_or(INT32_MAX), slice[i].upper());
    if (upper < lower) return;
    slice[i] = {lower, upper - lower + 1};
  }
  Packer elements;
  for (size_t i = 0, count = count_elements(slice); i < count; ++i) {
    if (const std::optional<size_t> place = same_place(i, slice, array.dimensions())) elements.add(array[*place]);
  }
  for (Dimension& dimension : slice) dimension.lower = 1;
  append_array(out, element, elements, slice);
}

void append_with_slice(std::string& out, const Type& element, const ArrayView& array, const SubscriptRanges& ranges,
                       const Packer& values) {
  const Dimensions& own = array.dimensions();
  const Dimensions slice = assigned_slice(own, ranges);
  if (values.size() < count_elements(slice)) throw Error(SqlState::kArraySubscriptError, "source array too small");
  Dimensions whole = own.empty() ? slice : own;
  if (own.size() == 1)
    whole[0] = dimension_between(std::min(own[0].lower, slice[0].lower), std::max(own[0].upper(), slice[0].upper()));
  Packer elements;
  for (size_t i = 0, count = count_elements(whole); i < count; ++i) {
    if (const std::optional<size_t> assigned = same_place(i, whole, slice)) {
      elements.add(values[*assigned]);
    } else {
      const std::optional<size_t> kept = same_place(i, whole, own);
      elements.add(kept ? array[*kept] : Item());
    }
  }
  append_array(out, element, elements, whole);
}

void append_joined(std::string& out, const Type& element, const ArrayView& first, const ArrayView& second) {
  const bool second_is_outer = second.dimensions().size() > first.dimensions().size();
  Dimensions whole = (second_is_outer ? second : first).dimensions();
  const Dimensions& other = (second_is_outer ? first : second).dimensions();
  if (!other.empty()) {
    const bool is_member = other.size() < whole.size();
    if (!std::equal(whole.begin() + 1, whole.end(), other.begin() + (is_member ? 0 : 1), other.end()))
      throw Error(SqlState::kArraySubscriptError, "cannot concatenate incompatible arrays");
    whole[0].length += is_member ? 1 : other[0].length;
  }
  count_elements(whole);
  Packer elements;
  add_elements(elements, first);
  add_elements(elements, second);
  append_array(out, element, elements, whole);
}

void append_stacked(std::string& out, const Type& element, const Packer& arrays) {
  if (arrays.size() == 0) return;
  Dimensions whole = ArrayView(arrays[0].value_or("")).dimensions();
  Packer elements;
  for (size_t i = 0; i < arrays.size(); count_turn(i++)) {
    const ArrayView array(arrays[i].value_or(""));
    if (array.dimensions() != whole) {
      throw Error(SqlState::kArraySubscriptError,
                  "multidimensional arrays must have array expressions with matching dimensions");
    }
    add_elements(elements, array);
  }
  if (whole.empty()) return;
  check_dimension_count(whole.size() + 1);
  whole.insert(whole.begin(), {1, static_cast<int32_t>(arrays.size())});
  append_array(out, element, elements, whole);
}

}  // namespace tenon
