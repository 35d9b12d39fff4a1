// sign, div, gcd, lcm, factorial and width_bucket.
#include <cmath>

#include "core/error.h"
#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "expression/numeric_types.h"
#include "types/numbers/scaled.h"

namespace tenon::expression {
namespace {

using enum TypeId;

Int128 magnitude(Int128 value) { return value < 0 ? -value : value; }

Int128 gcd(Int128 a, Int128 b) {
  while (b != 0) a = std::exchange(b, a % b);
  return magnitude(a);
}

Int128 lcm(Int128 a, Int128 b) { return a == 0 || b == 0 ? 0 : magnitude(multiply_scaled(a / gcd(a, b), b, 0)); }

Int128 whole_quotient(Int128 a, Int128 b) {
  if (b == 0) throw Error(SqlState::kDivisionByZero, "division by zero");
  return a / b;
}

Int128 factorial(int64_t number) {
  if (number < 0) throw Error(SqlState::kNumericValueOutOfRange, "factorial of a negative number is undefined");
  Int128 product = 1;
  for (int64_t factor = 2; factor <= number; ++factor) product = multiply_scaled(product, factor, 0);
  return product;
}

template <typename T>
T narrowed(Int128 value) {
  if (value == static_cast<T>(value)) return static_cast<T>(value);
  throw Error(SqlState::kNumericValueOutOfRange, "{} out of range", sizeof(T) == 4 ? "integer" : "bigint");
}

// Brings the NUMERIC arguments to one scale, and returns it.
int align_scales(Binding& binding) {
  int scale = 0;
  for (const Type& type : binding.types) scale = std::max<int>(scale, type.scale);
  for (Type& type : binding.types) type = type.id == kNumeric ? widest_numeric(scale) : type;
  return scale;
}

template <Int128 (*kApply)(Int128, Int128)>
std::vector<Overload> exact_overloads() {
  return {overload(
              {kInteger, kInteger}, kInteger, +[](int32_t a, int32_t b) { return narrowed<int32_t>(kApply(a, b)); }),
          overload(
              {kBigint, kBigint}, kBigint, +[](int64_t a, int64_t b) { return narrowed<int64_t>(kApply(a, b)); }),
          {{kNumeric, kNumeric}, kNumeric, kernel_of(kApply), nullptr, [](Binding& binding) {
             binding.result = widest_numeric(align_scales(binding));
           }}};
}

// Of `count` equal buckets, the one from 0 at `distance` into `range`. Both have one sign, and the distance is less.
int32_t bucket_at(double distance, double range, int32_t count) {
  const double scaled = std::isinf(distance * count) ? distance / range * count : distance * count / range;
  return static_cast<int32_t>(std::min<double>(scaled, count - 1));
}

int32_t bucket_at(Int128 distance, Int128 range, int32_t count) {
  return static_cast<int32_t>(multiply_scaled(distance, count, 0) / range);
}

template <typename T>
int32_t width_bucket(T value, T low, T high, int32_t count) {
  constexpr SqlState kState = SqlState::kInvalidArgumentForWidthBucket;
  if (count <= 0) throw Error(kState, "count must be greater than zero");
  if (low == high) throw Error(kState, "lower bound cannot equal upper bound");
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(value) || !std::isfinite(high - low))
      throw Error(kState, "the bounds must be finite, and the operand not NaN");
  } else if (Int128 range = 0; __builtin_sub_overflow(high, low, &range)) {
    throw_numeric_overflow();
  }
  if (low < high ? value < low : value > low) return 0;
  if (low < high ? value >= high : value <= high) return narrowed<int32_t>(Int128{count} + 1);
  return bucket_at(value - low, high - low, count) + 1;
}

template <typename Out, typename In>
Out sign_of(In value) {
  return (value > 0 ? 1 : 0) - (value < 0 ? 1 : 0);
}

}  // namespace

void add_divisions(Registry& registry) {
  registry.add(
      "sign", "-1, 0 or 1",
      {overload({kDouble}, kDouble, sign_of<double, double>, kInfallible),
       {{kNumeric}, Type::numeric(1, 0), kernel_of(sign_of<int64_t, Int128>), nullptr, align_scales, kInfallible}});
  registry.add("div", "the quotient, cut towards zero to a whole number",
               {{{kNumeric, kNumeric}, widest_numeric(0), kernel_of(whole_quotient), nullptr, align_scales}});
  registry.add("factorial", "the product of 1 to n, for n up to 33",
               {{{kBigint}, widest_numeric(0), kernel_of(factorial)}});
  registry.add("gcd", "greatest common divisor", exact_overloads<gcd>());
  registry.add("lcm", "least common multiple", exact_overloads<lcm>());
  registry.add(
      "width_bucket",
      "`(value, low, high, count)`: which of so many equal buckets holds the value; 0 or count + 1 outside them",
      {overload({kDouble, kDouble, kDouble, kInteger}, kInteger, width_bucket<double>),
       {{kNumeric, kNumeric, kNumeric, kInteger}, kInteger, kernel_of(width_bucket<Int128>), nullptr, align_scales}});
}

}  // namespace tenon::expression
