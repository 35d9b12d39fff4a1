// What the kernels of arrays share.
#pragma once

#include "expression/registry.h"
#include "vector/nested.h"

namespace tenon::expression {

// An empty one for NULL.
[[nodiscard]] inline ArrayView array_at(const Vector& arrays, size_t row) {
  return ArrayView(arrays.item(row).value_or(""));
}

// For each row, the stored value that `write(row, out)` appends to an empty string. It returns false for NULL.
template <typename Write>
[[nodiscard]] Vector write_rows(const Call& call, Write write) {
  Vector result(call.result, call.size);
  std::string out;
  for (size_t row = 0; row < call.size; ++row, out.clear()) {
    const bool has_value = write(row, out);
    count_work(out.size() + 1);
    check_value_size(out.size());
    result.set_item(row, has_value ? Item(out) : Item());
  }
  return result;
}

// Such a function, which sees the NULLs among its arguments.
using RowWriter = bool (*)(const Call& call, size_t row, std::string& out);
[[nodiscard]] Kernel kernel_of_writer(RowWriter write);

// Brings the arguments of kArray and kAny to one type of element. A result of kArray is an array of that type.
[[nodiscard]] Overload on_like_elements(std::initializer_list<TypeId> parameters, Type result, RowWriter write,
                                        Traits traits, bool compares = false);

}  // namespace tenon::expression
