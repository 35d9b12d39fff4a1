// sign, div, gcd, lcm, factorial, width_bucket, and the scales of numerics.
#include <cmath>
#include <numeric>

#include "expression/families.h"
#include "expression/numeric/decimal_kernels.h"

namespace tenon::expression {
namespace {

using enum TypeId;

template <typename T>
T narrowed(Int128 value) {
  if (value != static_cast<T>(value)) throw_out_of_range(sizeof(T) == 4 ? kInteger : kBigint);
  return static_cast<T>(value);
}

template <typename T, bool kIsMultiple>
T integer_divisor(T a, T b) {
  const Int128 divisor = std::gcd<uint64_t, uint64_t>(std::abs(Int128{a}), std::abs(Int128{b}));
  return narrowed<T>(!kIsMultiple || divisor == 0 ? divisor : std::abs(a / divisor * b));
}

template <bool kIsMultiple>
Decimal decimal_divisor(const Decimal& a, const Decimal& b) {
  if (!a.is_finite() || !b.is_finite()) return Decimal(Decimal::Kind::kNaN);
  const int scale = std::max(a.scale(), b.scale());
  const mpz_class first = a.rounded(scale).scaled();
  const mpz_class second = b.rounded(scale).scaled();
  return {kIsMultiple ? mpz_class(lcm(first, second)) : mpz_class(gcd(first, second)), scale};
}

template <bool kIsMultiple>
std::vector<Overload> divisor_overloads() {
  return {overload({kInteger, kInteger}, kInteger, integer_divisor<int32_t, kIsMultiple>),
          overload({kBigint, kBigint}, kBigint, integer_divisor<int64_t, kIsMultiple>),
          decimal_overload(decimal_divisor<kIsMultiple>)};
}

Decimal whole_quotient(const Decimal& a, const Decimal& b) { return a.divided(b, 0, Decimal::Rounding::kTowardZero); }

Decimal factorial_of(int64_t number) {
  constexpr int64_t kLargest = 32'177;
  if (number < 0) throw Error(SqlState::kNumericValueOutOfRange, "factorial of a negative number is undefined");
  if (number > kLargest) throw_decimal_overflow();
  mpz_class product;
  mpz_fac_ui(product.get_mpz_t(), number);
  return {std::move(product), 0};
}

// Of `count` equal buckets, the one from 0 at `distance` into `range`. Both have one sign, and the distance is less.
int32_t bucket_at(double distance, double range, int32_t count) {
  const double scaled = std::isinf(distance * count) ? distance / range * count : distance * count / range;
  return static_cast<int32_t>(std::min<double>(scaled, count - 1));
}

int32_t bucket_at(const Decimal& distance, const Decimal& range, int32_t count) {
  return static_cast<int32_t>(whole_quotient(distance * Decimal(count), range).to_integer());
}

bool has_buckets(double value, double range) { return !std::isnan(value) && std::isfinite(range); }

bool has_buckets(const Decimal& value, const Decimal& range) { return !value.is_nan() && range.is_finite(); }

template <typename T>
int32_t width_bucket(T value, T low, T high, int32_t count) {
  constexpr SqlState kState = SqlState::kInvalidArgumentForWidthBucket;
  if (count <= 0) throw Error(kState, "count must be greater than zero");
  if (!has_buckets(value, high - low)) throw Error(kState, "the bounds must be finite, and the operand not NaN");
  if (low == high) throw Error(kState, "lower bound cannot equal upper bound");
  if (low < high ? value < low : value > low) return 0;
  if (low < high ? value >= high : value <= high) return narrowed<int32_t>(Int128{count} + 1);
  return bucket_at(value - low, high - low, count) + 1;
}

double double_sign(double value) { return (value > 0 ? 1 : 0) - (value < 0 ? 1 : 0); }

Decimal decimal_sign(const Decimal& value) { return value.is_nan() ? value : Decimal(value.sign()); }

std::optional<WideDecimal> wide_sign(WideDecimal value) {
  return WideDecimal{(value.scaled > 0 ? 1 : 0) - (value.scaled < 0 ? 1 : 0)};
}

std::optional<int32_t> decimal_scale(const Decimal& value) {
  return value.is_finite() ? std::optional(value.scale()) : std::nullopt;
}

}  // namespace

void add_divisions(Registry& registry) {
  registry.add("sign", "-1, 0 or 1",
               {overload({kDouble}, kDouble, double_sign, kInfallible), decimal_overload(decimal_sign, wide_sign)});
  registry.add("div", "the quotient, cut towards zero to a whole number", {decimal_overload(whole_quotient)});
  registry.add("factorial", "the product of 1 to n", {decimal_overload(factorial_of)});
  registry.add("gcd", "greatest common divisor", divisor_overloads<false>());
  registry.add("lcm", "least common multiple", divisor_overloads<true>());
  registry.add(
      "width_bucket",
      "`(value, low, high, count)`: which of so many equal buckets holds the value; 0 or count + 1 outside them",
      {overload({kDouble, kDouble, kDouble, kInteger}, kInteger, width_bucket<double>),
       decimal_overload(width_bucket<const Decimal&>)});
  registry.add("scale", "the number of decimals", {decimal_overload(decimal_scale)});
  registry.add("min_scale", "the number of decimals, without the zeros at the end",
               {decimal_overload(+[](const Decimal& value) { return decimal_scale(value.trimmed()); })});
  registry.add("trim_scale", "drops the zeros at the end of the decimals",
               {decimal_overload(+[](const Decimal& value) { return value.trimmed(); })});
}

}  // namespace tenon::expression
