// Roots, powers and logarithms.
//
// The NUMERIC forms give 16 decimals. A long double's 18 sure digits do for a result below 100; a larger one is
// computed again with 50 digits, which is far slower.
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <charconv>
#include <cmath>

#include "core/error.h"
#include "core/parse.h"
#include "expression/families.h"
#include "expression/functions/overloads.h"
#include "expression/numeric_types.h"
#include "types/numbers/scaled.h"

namespace tenon::expression {
namespace {

using enum TypeId;
using Wide = long double;
using Precise = boost::multiprecision::cpp_bin_float_50;
// These join Boost's own for Precise.
using std::exp, std::floor, std::log, std::log10, std::pow, std::sqrt;

template <typename T>
T square_root(const T& value) {
  if (value < 0) throw Error(SqlState::kInvalidArgumentForPower, "cannot take square root of a negative number");
  return sqrt(value);
}

template <typename T>
T log_argument(const T& value) {
  if (value <= 0) {
    throw Error(SqlState::kInvalidArgumentForLog, "cannot take logarithm of {}",
                value == 0 ? "zero" : "a negative number");
  }
  return value;
}

template <typename T>
T power(const T& base, const T& exponent) {
  if (base == 0 && exponent < 0)
    throw Error(SqlState::kInvalidArgumentForPower, "zero raised to a negative power is undefined");
  if (base < 0 && floor(exponent) < exponent) {
    throw Error(SqlState::kInvalidArgumentForPower,
                "a negative number raised to a non-integer power yields a complex result");
  }
  return pow(base, exponent);
}

// For a result that should be neither infinite nor zero.
double in_range(double result) {
  if (!std::isinf(result) && result != 0) return result;
  throw Error(SqlState::kNumericValueOutOfRange, "value out of range: {}", result == 0 ? "underflow" : "overflow");
}

double double_power(double base, double exponent) {
  const double result = power(base, exponent);
  return base != 0 && std::isfinite(base) && std::isfinite(exponent) ? in_range(result) : result;
}

template <typename T>
T logarithm(const T& base, const T& value) {
  const T divisor = log(log_argument(base));
  const T dividend = log(log_argument(value));
  if (divisor == 0) throw Error(SqlState::kDivisionByZero, "division by zero");
  return dividend / divisor;
}

template <typename T>
T number_at(const Vector& numbers, size_t row) {
  return static_cast<T>(numbers.data<Int128>()[row]) / static_cast<T>(kPowersOfTen[numbers.type().scale]);
}

Int128 to_scaled(Wide value) {
  constexpr int kSureDecimals = 17;
  std::array<char, 40> text{};
  const char* end = std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, kSureDecimals).ptr;
  Int128 scaled = 0;
  if (parse_numeric({text.data(), end}, widest_numeric(kDefaultScale), scaled) != Parsed::kOk) throw_numeric_overflow();
  return scaled;
}

// `formula` takes a number of either type for each of `args`. It magnifies their rounding errors by `gain`.
template <typename Formula, typename... Args>
Int128 compute(Formula formula, Wide gain, size_t row, const Args&... args) {
  const Wide quick = formula(number_at<Wide>(args, row)...);
  if (std::abs(quick) * std::max<Wide>(gain, 1) < 100) return to_scaled(quick);
  if (!(std::abs(quick) < 1e22L)) throw_numeric_overflow();
  const Precise scaled = formula(number_at<Precise>(args, row)...) * static_cast<Precise>(kPowersOfTen[kDefaultScale]);
  return static_cast<Int128>(static_cast<boost::multiprecision::int128_t>(round(scaled)));
}

std::optional<Int128> exact_power(Int128 base, int scale, Wide exponent) {
  constexpr int kLargestExponent = 126;
  if (exponent < 0 || exponent > kLargestExponent || std::floor(exponent) != exponent) return std::nullopt;
  for (; scale > 0 && base % 10 == 0; --scale) base /= 10;
  const int count = static_cast<int>(exponent);
  Int128 product = 1;
  for (int i = 0; i < count; ++i) {
    if (__builtin_mul_overflow(product, base, &product)) return std::nullopt;
  }
  if (scale * count > Type::kMaxPrecision) return std::nullopt;
  return rescale(product, scale * count, kDefaultScale);
}

Vector numeric_power(const Call& call) {
  const Vector& bases = call.args[0];
  return map_row_numbers(call, [&](size_t row) {
    const Wide exponent = number_at<Wide>(call.args[1], row);
    const std::optional<Int128> exact = exact_power(bases.data<Int128>()[row], bases.type().scale, exponent);
    return exact ? *exact
                 : compute([](const auto& a, const auto& b) { return power(a, b); }, std::abs(exponent), row, bases,
                           call.args[1]);
  });
}

Vector numeric_logarithm(const Call& call) {
  return map_row_numbers(call, [&](size_t row) {
    return compute([](const auto& a, const auto& b) { return logarithm(a, b); }, 1, row, call.args[0], call.args[1]);
  });
}

Overload numeric_overload(std::initializer_list<TypeId> parameters, const Kernel& kernel) {
  return {parameters, widest_numeric(kDefaultScale), kernel, nullptr, [](Binding& binding) {
            for (Type& type : binding.types) type = widest_numeric(type.scale);
          }};
}

template <typename Formula>
std::vector<Overload> both_forms(double (*of_double)(double), Formula formula) {
  return {overload({kDouble}, kDouble, of_double), numeric_overload({kNumeric}, [formula](const Call& call) {
            return map_row_numbers(call, [&](size_t row) { return compute(formula, 1, row, call.args[0]); });
          })};
}

}  // namespace

void add_powers(Registry& registry) {
  const Overload cube_root = overload(
      {kDouble}, kDouble, +[](double x) { return std::cbrt(x); }, kInfallible);
  const auto double_root = +[](double x) { return square_root(x); };
  registry.add("sqrt", "square root", both_forms(double_root, [](const auto& x) { return square_root(x); }));
  registry.add("|/", "square root", {overload({kDouble}, kDouble, double_root)});
  for (const char* name : {"cbrt", "||/"}) registry.add(name, "cube root", {cube_root});
  for (const char* name : {"power", "pow", "^"}) {
    registry.add(
        name, "the first raised to the second",
        {overload({kDouble, kDouble}, kDouble, double_power), numeric_overload({kNumeric, kNumeric}, numeric_power)});
  }
  registry.add("exp", "e raised to the argument",
               both_forms([](double x) { return std::isfinite(x) ? in_range(std::exp(x)) : std::exp(x); },
                          [](const auto& x) { return exp(x); }));
  const std::vector<Overload> decimal =
      both_forms([](double x) { return log10(log_argument(x)); }, [](const auto& x) { return log10(log_argument(x)); });
  registry.add(
      "ln", "natural logarithm",
      both_forms([](double x) { return log(log_argument(x)); }, [](const auto& x) { return log(log_argument(x)); }));
  registry.add("log10", "logarithm to base 10", decimal);
  registry.add("log", "logarithm to base 10, or of the second to the base of the first", decimal);
  registry.add("log", "", {numeric_overload({kNumeric, kNumeric}, numeric_logarithm)});
}

}  // namespace tenon::expression
