// Makes an Overload from a function of Decimals.
#pragma once

#include "expression/functions/overloads.h"
#include "types/decimal/decimal.h"

namespace tenon::expression {
namespace internal {

template <typename T>
auto decimal_argument(const Vector& values, size_t row) {
  if constexpr (std::is_same_v<T, const Decimal&>) {
    return Decimal::load(values.stored(row));
  } else {
    return values.data<T>()[row];
  }
}

template <typename T>
constexpr TypeId kDecimalParameter = std::is_same_v<T, int32_t>   ? TypeId::kInteger
                                     : std::is_same_v<T, int64_t> ? TypeId::kBigint
                                                                  : TypeId::kPlainNumeric;

}  // namespace internal

// A parameter is a `const Decimal&`, an int32_t or an int64_t. The result is a Decimal, or an integer that may be NULL.
template <typename Out, typename... In>
Overload decimal_overload(Out (*apply)(In...)) {
  constexpr bool kGivesDecimal = std::is_same_v<Out, Decimal>;
  const auto apply_at = [apply]<size_t... I>(const Call& call, size_t row, std::index_sequence<I...>) {
    Out result = apply(internal::decimal_argument<In>(call.args[I], row)...);
    if constexpr (kGivesDecimal) {
      return result.stored();
    } else {
      return result;
    }
  };
  const Kernel kernel = [apply_at](const Call& call) {
    return map_row_numbers(call, [&](size_t row) { return apply_at(call, row, std::index_sequence_for<In...>()); });
  };
  return overload({internal::kDecimalParameter<In>...}, kGivesDecimal ? TypeId::kPlainNumeric : TypeId::kInteger,
                  kernel);
}

// The same, where `quick` gives most results without the library.
template <typename... In, typename... Wide>
Overload decimal_overload(Decimal (*apply)(In...), std::optional<WideDecimal> (*quick)(Wide...)) {
  const auto apply_at = [ apply, quick ]<size_t... I>(const Call& call, size_t row, std::index_sequence<I...>) {
    const std::array wide{WideDecimal::of(call.args[I].stored(row))...};
    const std::optional<WideDecimal> result = (wide[I] && ...) ? quick(*wide[I]...) : std::nullopt;
    std::string stored;
    result ? result->store(stored) : apply(Decimal::load(call.args[I].stored(row))...).store(stored);
    return stored;
  };
  Overload both = decimal_overload(apply);
  both.kernel = [apply_at](const Call& call) {
    return map_row_numbers(call, [&](size_t row) { return apply_at(call, row, std::index_sequence_for<In...>()); });
  };
  return both;
}

// The kernels of + - * / and %, by their ids, and of round with its digits.
[[nodiscard]] Kernel decimal_kernel(FunctionId id);

}  // namespace tenon::expression
