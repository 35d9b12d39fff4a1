// The operators + - * / % on numbers. Overflow is an error, never a wrap.
#include <cmath>

#include "core/error.h"
#include "core/vectorised.h"
#include "expression/families.h"
#include "expression/kernels.h"
#include "expression/numeric/decimal_kernels.h"
#include "types/numbers/scaled.h"

namespace tenon::expression {
namespace {

// In the order of their ids.
enum class Operation : uint8_t { kAdd, kSubtract, kMultiply, kDivide, kModulo };

[[noreturn]] void throw_division_by_zero() { throw Error(SqlState::kDivisionByZero, "division by zero"); }

[[noreturn]] void throw_out_of_range(size_t width) {
  throw Error(SqlState::kNumericValueOutOfRange, "{} out of range",
              width == 2 ? "smallint" : (width == 4 ? "integer" : "bigint"));
}

[[noreturn]] void throw_float_range(std::string_view which) {
  throw Error(SqlState::kNumericValueOutOfRange, "value out of range: {}", which);
}

template <Operation kOperation, typename T>
T integer_operation(T a, T b) {
  if constexpr (kOperation == Operation::kMultiply && std::is_same_v<T, Int128>) {
    // Such a product has 38 digits at most.
    if (a == static_cast<int64_t>(a) && b == static_cast<int64_t>(b)) [[likely]]
      return Int128{static_cast<int64_t>(a)} * static_cast<int64_t>(b);
  }
  T result{};
  bool overflow = false;
  if constexpr (kOperation == Operation::kAdd) overflow = __builtin_add_overflow(a, b, &result);
  if constexpr (kOperation == Operation::kSubtract) overflow = __builtin_sub_overflow(a, b, &result);
  if constexpr (kOperation == Operation::kMultiply) overflow = __builtin_mul_overflow(a, b, &result);
  if constexpr (kOperation == Operation::kDivide || kOperation == Operation::kModulo) {
    if (b == 0) throw_division_by_zero();
    if (b != -1) return static_cast<T>(kOperation == Operation::kDivide ? a / b : a % b);
    if (kOperation == Operation::kDivide) overflow = __builtin_sub_overflow(T{0}, a, &result);
  }
  if constexpr (std::is_same_v<T, Int128>) {
    if (overflow || !fits_precision(result, Type::kMaxPrecision)) throw_numeric_overflow();
  } else if (overflow) {
    throw_out_of_range(sizeof(T));
  }
  return result;
}

template <Operation kOperation, typename T>
T float_operation(T a, T b) {
  T result{};
  if constexpr (kOperation == Operation::kAdd) result = a + b;
  if constexpr (kOperation == Operation::kSubtract) result = a - b;
  if constexpr (kOperation == Operation::kMultiply) result = a * b;
  if constexpr (kOperation == Operation::kDivide) {
    if (b == 0 && !std::isnan(a)) throw_division_by_zero();
    result = a / b;
  }
  if (std::isinf(result) && !std::isinf(a) && !std::isinf(b)) throw_float_range("overflow");
  if constexpr (kOperation == Operation::kMultiply || kOperation == Operation::kDivide) {
    if (result == 0 && a != 0 && b != 0 && !std::isinf(b)) throw_float_range("underflow");
  }
  return result;
}

template <Operation kOperation, typename T>
T wrapped(T a, T b) {
  return kOperation == Operation::kAdd ? a + b : kOperation == Operation::kSubtract ? a - b : a * b;
}

// False where some row may be an error.
template <Operation kOperation, typename T>
bool compute_if_usual(const T* a, const T* b, size_t size, T* __restrict results) {
  uint8_t is_odd = 0;
  for (size_t i = 0; i < size; ++i) {
    if constexpr (std::is_floating_point_v<T>) {
      const T result = results[i] = kOperation == Operation::kDivide ? a[i] / b[i] : wrapped<kOperation>(a[i], b[i]);
      is_odd |= !(std::abs(result) <= std::numeric_limits<T>::max());
      if (kOperation >= Operation::kMultiply) is_odd |= result == 0 && std::min(std::abs(a[i]), std::abs(b[i])) != 0;
    } else if constexpr (sizeof(T) < sizeof(int64_t)) {
      const auto result = wrapped<kOperation, int64_t>(a[i], b[i]);
      is_odd |= (results[i] = static_cast<T>(result)) != result;
    } else {
      constexpr uint64_t kSafe = uint64_t{1} << (kOperation == Operation::kMultiply ? 31 : 61);
      results[i] = static_cast<T>(wrapped<kOperation, uint64_t>(a[i], b[i]));
      is_odd |= ((a[i] + kSafe) | (b[i] + kSafe)) >= 2 * kSafe;
    }
  }
  return is_odd == 0;
}

template <Operation kOperation, typename T>
Vector checked_operation(const Call& call) {
  if constexpr (sizeof(T) <= sizeof(int64_t) && (kOperation <= Operation::kMultiply || std::is_floating_point_v<T>)) {
    Vector result(call.result, call.size);
    if (vectorised<compute_if_usual<kOperation, T>>(call.args[0].data<T>(), call.args[1].data<T>(), call.size,
                                                    result.mutable_data<T>())) {
      for (const Vector& arg : call.args) result.add_nulls_of(arg);
      return result;
    }
  }
  return map_rows<T, T, T>(call, [](T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
      return float_operation<kOperation>(a, b);
    } else {
      return integer_operation<kOperation>(a, b);
    }
  });
}

template <Operation kOperation, typename T>
Kernel binary_kernel() {
  return checked_operation<kOperation, T>;
}

// NULL rows hold valid values too.
template <Operation kOperation, typename Out, typename In>
void compute_unchecked(const In* a, const In* b, size_t size, Out* __restrict results) {
  for (size_t i = 0; i < size; ++i) {
    using Bits = std::conditional_t<std::is_same_v<Out, Int128>, UInt128, uint64_t>;
    results[i] = static_cast<Out>(wrapped<kOperation, Bits>(Out{a[i]}, Out{b[i]}));
  }
}

// For numerics whose result's type has room for every result.
template <Operation kOperation, typename Out, typename In>
Vector roomy_operation(const Call& call) {
  Vector result(call.result, call.size);
  vectorised<compute_unchecked<kOperation, Out, In>>(call.args[0].data<In>(), call.args[1].data<In>(), call.size,
                                                     result.mutable_data<Out>());
  for (const Vector& arg : call.args) result.add_nulls_of(arg);
  return result;
}

constexpr FunctionId id_of(Operation operation) {
  return static_cast<FunctionId>(static_cast<int>(FunctionId::kAdd) + static_cast<int>(operation));
}

template <Operation kOperation>
void refine_numeric(Binding& binding) {
  const Type a = binding.types[0];
  const Type b = binding.types[1];
  const std::array whole{a.precision - a.scale, b.precision - b.scale};
  const int scale = kOperation == Operation::kMultiply ? a.scale + b.scale : std::max(a.scale, b.scale);
  const int whole_digits = kOperation == Operation::kMultiply
                               ? whole[0] + whole[1]
                               : std::max(whole[0], whole[1]) + (kOperation == Operation::kModulo ? 0 : 1);
  binding.result = numeric_for(whole_digits, scale);
  // The digits of a constant are really there.
  if (whole_digits + scale > Type::kMaxPrecision && std::ranges::all_of(binding.args, &Expr::is_constant))
    binding.result = TypeId::kPlainNumeric;
  binding.types = {binding.result, binding.result};
  if (binding.result.id == TypeId::kPlainNumeric) return void(binding.kernel = decimal_kernel(id_of(kOperation)));
  const bool narrow = binding.result.storage() == Storage::kInt64;
  binding.kernel = narrow ? binary_kernel<kOperation, int64_t>() : binary_kernel<kOperation, Int128>();
  if (kOperation <= Operation::kMultiply && binding.result.precision < Type::kMaxPrecision)
    binding.kernel =
        narrow ? roomy_operation<kOperation, int64_t, int64_t> : roomy_operation<kOperation, Int128, Int128>;
  if constexpr (kOperation == Operation::kMultiply) {
    binding.types = {Type::numeric(binding.result.precision, a.scale),
                     Type::numeric(binding.result.precision, b.scale)};
    if (narrow || a.storage() != Storage::kInt64 || b.storage() != Storage::kInt64) return;
    binding.types = {a, b};
    binding.kernel = roomy_operation<kOperation, Int128, int64_t>;
  }
}

template <Operation kOperation>
std::vector<Overload> binary_overloads() {
  using enum TypeId;
  std::vector<Overload> overloads{
      {{kInteger, kInteger}, kInteger, binary_kernel<kOperation, int32_t>()},
      {{kSmallint, kSmallint}, kSmallint, binary_kernel<kOperation, int16_t>()},
      {{kBigint, kBigint}, kBigint, binary_kernel<kOperation, int64_t>()},
  };
  // Each quotient has a scale of its own.
  if constexpr (kOperation != Operation::kDivide)
    overloads.push_back({.parameters = {kNumeric, kNumeric}, .result = kNumeric, .refine = refine_numeric<kOperation>});
  overloads.push_back({{kPlainNumeric, kPlainNumeric}, kPlainNumeric, decimal_kernel(id_of(kOperation))});
  if constexpr (kOperation != Operation::kModulo) {
    const Kernel doubles = binary_kernel<kOperation, double>();
    const auto as_doubles = [](Binding& binding) { binding.types = {kDouble, kDouble}; };
    overloads.push_back({{kReal, kReal}, kReal, binary_kernel<kOperation, float>()});
    overloads.push_back({{kDouble, kDouble}, kDouble, doubles});
    // These make a real beside any other number a double.
    overloads.push_back({{kReal, kDouble}, kDouble, doubles, nullptr, as_doubles});
    overloads.push_back({{kDouble, kReal}, kDouble, doubles, nullptr, as_doubles});
  }
  return overloads;
}

enum class Sign : uint8_t { kKeep, kNegate, kDrop };

template <typename T>
Vector change_sign(const Call& call, Sign sign) {
  return map_rows<T, T>(call, [sign](T value) -> T {
    if constexpr (std::is_floating_point_v<T>) {
      return sign == Sign::kNegate ? -value : std::abs(value);
    } else {
      return sign == Sign::kNegate || value < 0 ? integer_operation<Operation::kSubtract>(T{0}, value) : value;
    }
  });
}

std::vector<Overload> sign_overloads(Sign sign) {
  using enum TypeId;
  const Kernel kernel = [sign](const Call& call) {
    return visit_storage(call.result, [&]<typename T>() {
      if constexpr (std::is_class_v<T> || std::is_unsigned_v<T>) {
        return call.args[0];
      } else {
        return sign == Sign::kKeep ? call.args[0] : change_sign<T>(call, sign);
      }
    });
  };
  std::vector<Overload> overloads;
  for (const TypeId id : {kSmallint, kInteger, kBigint, kNumeric, kReal, kDouble}) {
    overloads.push_back({{id}, id, kernel, nullptr, [](Binding& binding) { binding.result = binding.types[0]; }});
  }
  overloads.push_back(decimal_overload(sign == Sign::kKeep     ? +[](const Decimal& x) { return x; }
                                       : sign == Sign::kNegate ? +[](const Decimal& x) { return -x; }
                                                               : +[](const Decimal& x) { return x.abs(); }));
  return overloads;
}

}  // namespace

void add_arithmetic(Registry& registry) {
  registry.add("+", "addition", with_id(FunctionId::kAdd, binary_overloads<Operation::kAdd>()));
  registry.add("-", "subtraction, or negation",
               with_id(FunctionId::kSubtract, binary_overloads<Operation::kSubtract>()));
  registry.add("*", "multiplication", with_id(FunctionId::kMultiply, binary_overloads<Operation::kMultiply>()));
  registry.add("/", "division; of integers, towards zero",
               with_id(FunctionId::kDivide, binary_overloads<Operation::kDivide>()));
  for (const char* name : {"%", "mod"})
    registry.add(name, "remainder", with_id(FunctionId::kModulo, binary_overloads<Operation::kModulo>()));
  registry.add("+", "", with_id(FunctionId::kPlus, sign_overloads(Sign::kKeep)));
  registry.add("-", "", with_id(FunctionId::kNegate, sign_overloads(Sign::kNegate)));
  for (const char* name : {"@", "abs"})
    registry.add(name, "absolute value", with_id(FunctionId::kAbs, sign_overloads(Sign::kDrop)));
}

}  // namespace tenon::expression
