// Makes an Overload from a plain function. Functions of one signature share one loop, which keeps the build short.
#pragma once

#include "expression/kernels.h"
#include "expression/registry.h"

namespace tenon::expression {

inline constexpr Traits kInfallible{.can_fail = false};

namespace internal {

template <typename T>
struct Result {
  using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
};
template <typename T>
struct Result<std::optional<T>> : Result<T> {};

}  // namespace internal

// The arguments of one row, for a function whose last parameters may be left out.
class Arguments {
 public:
  Arguments(std::span<const Vector> columns, size_t row) : columns_(columns), row_(row) {}

  [[nodiscard]] size_t size() const { return columns_.size(); }
  [[nodiscard]] std::string_view text(size_t position, std::string_view absent = {}) const {
    return position < size() ? internal::load<std::string_view>(columns_[position].data<Text>(), row_) : absent;
  }
  [[nodiscard]] int32_t integer(size_t position, int32_t absent = 0) const {
    return position < size() ? columns_[position].data<int32_t>()[row_] : absent;
  }
  [[nodiscard]] double real(size_t position, double absent = 0) const {
    return position < size() ? columns_[position].data<double>()[row_] : absent;
  }

 private:
  std::span<const Vector> columns_;
  size_t row_;
};

// As map_rows, but `apply` takes the row's number.
template <typename Apply>
Vector map_row_numbers(const Call& call, Apply apply) {
  using Out = typename internal::Result<decltype(apply(size_t{0}))>::Stored;
  Vector result(call.result, call.size);
  for (const Vector& arg : call.args) result.add_nulls_of(arg);
  auto* values = result.mutable_data<internal::Stored<Out>>();
  for (size_t row = 0; row < call.size; ++row) {
    result.is_null(row) ? void(values[row] = {}) : internal::store<Out>(result, values, row, apply(row));
  }
  return result;
}

template <typename Out, typename... In>
Kernel kernel_of(Out (*apply)(In...)) {
  return row_kernel<typename internal::Result<Out>::Stored, In...>(apply);
}

// For a function that depends on the session's time zone.
template <typename Out, typename... In>
Kernel kernel_of(Out (*apply)(const TimeZone&, In...)) {
  return [apply](const Call& call) {
    return map_rows<typename internal::Result<Out>::Stored, In...>(
        call, [&](In... values) { return apply(call.context.zone, values...); });
  };
}

template <typename Out>
Kernel kernel_of(Out (*apply)(const Arguments&)) {
  return [apply](const Call& call) {
    return map_row_numbers(call, [&](size_t row) { return apply({call.args, row}); });
  };
}

[[nodiscard]] Overload overload(std::initializer_list<TypeId> parameters, TypeId result, Kernel kernel,
                                Traits traits = {});

template <typename Out, typename... In>
Overload overload(std::initializer_list<TypeId> parameters, TypeId result, Out (*apply)(In...), Traits traits = {}) {
  return overload(parameters, result, kernel_of(apply), traits);
}

// An Overload whose kernel or accumulator, and perhaps whose result type, `refine` gives.
[[nodiscard]] Overload refined(std::initializer_list<TypeId> parameters, TypeId result,
                               std::function<void(Binding&)> refine, Traits traits = {});
// `full`, and the same with fewer and fewer of its parameters, down to `fewest`.
[[nodiscard]] std::vector<Overload> with_optional(size_t fewest, const Overload& full);
// `original`, a function of two arguments, taking them in the other order.
[[nodiscard]] Overload commuted(Overload original);
// The text of an argument, if it is a constant and not NULL.
[[nodiscard]] std::optional<std::string> constant_text(const Binding& binding, size_t position);

}  // namespace tenon::expression
