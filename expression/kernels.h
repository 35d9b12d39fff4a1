// Turns a function of single values into a loop over a batch.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "core/interrupts.h"
#include "expression/function.h"

namespace tenon::expression {
namespace internal {

// A parameter or result of type std::string_view or std::string stands for a Text.
template <typename T>
using Stored = std::conditional_t<std::is_same_v<T, std::string_view> || std::is_same_v<T, std::string>, Text, T>;

template <typename T>
decltype(auto) load(const Stored<T>* values, size_t row) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    count_work(values[row].size());
    return values[row].view();
  } else {
    return values[row];
  }
}

template <typename Out, typename Given>
void store(Vector& result, Stored<Out>* values, size_t row, Given&& given) {
  if constexpr (requires { given.has_value(); }) {
    given ? store<Out>(result, values, row, *std::forward<Given>(given)) : result.set_null(row);
  } else if constexpr (std::is_same_v<Given, std::string>) {
    values[row] = result.adopt(std::forward<Given>(given));
  } else if constexpr (!std::is_same_v<Out, Stored<Out>>) {
    values[row] = result.store(given);
  } else {
    values[row] = static_cast<Out>(given);
  }
}

template <typename Out, typename... In, typename Apply>
Vector map_rows(const Call& call, Apply& apply, const Stored<In>*... inputs) {
  Vector result(call.result, call.size);
  for (const Vector& arg : call.args) result.add_nulls_of(arg);
  auto* __restrict values = result.mutable_data<Stored<Out>>();
  const size_t size = call.size;
  if (const uint8_t* nulls = result.nulls()) {
    for (size_t row = 0; row < size; ++row) {
      if (nulls[row] != 0) {
        values[row] = {};
      } else {
        store<Out>(result, values, row, apply(load<In>(inputs, row)...));
      }
    }
  } else {
    for (size_t row = 0; row < size; ++row) store<Out>(result, values, row, apply(load<In>(inputs, row)...));
  }
  return result;
}

}  // namespace internal

// `apply` on each row that has no NULL argument; the others are NULL. It may return a std::optional.
// The types are those of storage; a std::string or std::string_view result is copied.
template <typename Out, typename... In, typename Apply>
Vector map_rows(const Call& call, Apply apply) {
  return [&]<size_t... I>(std::index_sequence<I...>) {
    return internal::map_rows<Out, In...>(call, apply, call.args[I].template data<internal::Stored<In>>()...);
  }
  (std::index_sequence_for<In...>());
}

template <typename Out, typename... In, typename Apply>
Kernel row_kernel(Apply apply) {
  return [apply](const Call& call) { return map_rows<Out, In...>(call, apply); };
}

}  // namespace tenon::expression
