// Makes arrays from arrays, by PostgreSQL's rules for their dimensions and bounds. Each function appends to `out`.
#pragma once

#include "types/arrays/array.h"

namespace tenon {

// The subscripts of a slice in one dimension. One that is left out stands for the array's own bound.
struct SubscriptRange {
  std::optional<int32_t> lower;
  std::optional<int32_t> upper;
};
using SubscriptRanges = boost::container::static_vector<SubscriptRange, kMaxDimensions>;

void add_elements(Packer& elements, const ArrayView& array);
// The element at the upper end of each range; NULL outside the array.
[[nodiscard]] Item element_at(const ArrayView& array, const SubscriptRanges& place);
void append_slice(std::string& out, const Type& element, const ArrayView& array, const SubscriptRanges& ranges);
// `array` with `values` in the place of a slice. An array of one dimension grows to hold it.
void append_with_slice(std::string& out, const Type& element, const ArrayView& array, const SubscriptRanges& ranges,
                       const Packer& values);
void append_joined(std::string& out, const Type& element, const ArrayView& first, const ArrayView& second);
// An array of one more dimension than `arrays`, which have one shape. NULL counts as empty.
void append_stacked(std::string& out, const Type& element, const Packer& arrays);
[[nodiscard]] Error wrong_subscript_count();

}  // namespace tenon
