// Roots, powers and logarithms.
#include "types/decimal/powers.h"

#include <cmath>

#include "expression/families.h"
#include "expression/numeric/decimal_kernels.h"
#include "types/decimal/quick_powers.h"

namespace tenon::expression {
namespace {

using enum TypeId;

// NaN passes every check.
int checked_sign(double value) { return value < 0 ? -1 : value == 0 ? 0 : 1; }

// For a result that should be neither infinite nor zero.
double in_range(double result) {
  if (!std::isinf(result) && result != 0) return result;
  throw Error(SqlState::kNumericValueOutOfRange, "value out of range: {}", result == 0 ? "underflow" : "overflow");
}

double double_root(double value) {
  decimal::check_root_argument(checked_sign(value));
  return std::sqrt(value);
}

double double_power(double base, double exponent) {
  decimal::check_power_arguments(checked_sign(base), checked_sign(exponent), !(std::floor(exponent) < exponent));
  const double result = std::pow(base, exponent);
  return base != 0 && std::isfinite(base) && std::isfinite(exponent) ? in_range(result) : result;
}

double double_exponential(double value) { return std::isfinite(value) ? in_range(std::exp(value)) : std::exp(value); }

template <bool kIsNatural>
double double_logarithm(double value) {
  decimal::check_logarithm_argument(checked_sign(value));
  return kIsNatural ? std::log(value) : std::log10(value);
}

}  // namespace

void add_powers(Registry& registry) {
  const Overload cube_root = overload(
      {kDouble}, kDouble, +[](double x) { return std::cbrt(x); }, kInfallible);
  registry.add(
      "sqrt", "square root",
      {overload({kDouble}, kDouble, double_root), decimal_overload(decimal::square_root, decimal::quick_square_root)});
  registry.add("|/", "square root", {overload({kDouble}, kDouble, double_root)});
  for (const char* name : {"cbrt", "||/"}) registry.add(name, "cube root", {cube_root});
  for (const char* name : {"power", "pow", "^"}) {
    registry.add(
        name, "the first raised to the second",
        {overload({kDouble, kDouble}, kDouble, double_power), decimal_overload(decimal::power, decimal::quick_power)});
  }
  registry.add("exp", "e raised to the argument",
               {overload({kDouble}, kDouble, double_exponential),
                decimal_overload(decimal::exponential, decimal::quick_exponential)});
  registry.add("ln", "natural logarithm",
               {overload({kDouble}, kDouble, double_logarithm<true>),
                decimal_overload(decimal::natural_logarithm, decimal::quick_natural_logarithm)});
  const std::vector<Overload> of_ten{overload({kDouble}, kDouble, double_logarithm<false>),
                                     decimal_overload(
                                         +[](const Decimal& x) { return decimal::logarithm(Decimal(10), x); },
                                         +[](WideDecimal x) { return decimal::quick_logarithm({10}, x); })};
  registry.add("log10", "logarithm to base 10", of_ten);
  registry.add("log", "logarithm to base 10, or of the second to the base of the first", of_ten);
  registry.add("log", "", {decimal_overload(decimal::logarithm, decimal::quick_logarithm)});
}

}  // namespace tenon::expression
