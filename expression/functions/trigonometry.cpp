// Trigonometric and hyperbolic functions.
#include <cmath>
#include <numbers>

#include "core/error.h"
#include "expression/families.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

// The functions of degrees work in long double and round once, which makes sind(30) and asind(0.5) exact.
using Wide = long double;
constexpr Wide kWideRadiansPerDegree = std::numbers::pi_v<Wide> / 180;

// Folds the angle into -90 to 90 first, which is exact, so that whole half turns give 0.
Wide sine_of_degrees(Wide degrees) {
  Wide angle = std::remainder(degrees, Wide{360});
  if (std::abs(angle) > 90) angle = std::copysign(Wide{180}, angle) - angle;
  return angle == 0 ? 0 : std::sin(angle * kWideRadiansPerDegree);
}
Wide cosine_of_degrees(Wide degrees) { return sine_of_degrees(90 - std::remainder(degrees, Wide{360})); }
// Adding 0 turns -0 into 0.
double ratio(Wide a, Wide b) { return static_cast<double>(a / b) + 0.0; }
double in_degrees(Wide radians) { return static_cast<double>(radians / kWideRadiansPerDegree); }

struct Formula {
  const char* name;
  const char* summary;
  double (*apply)(double);
};

// Each gives NaN outside its domain.
constexpr Formula kFormulas[] = {
    {"sin", "sine", std::sin},
    {"cos", "cosine", std::cos},
    {"tan", "tangent", std::tan},
    {"cot", "cotangent", [](double x) { return 1 / std::tan(x); }},
    {"asin", "inverse sine", std::asin},
    {"acos", "inverse cosine", std::acos},
    {"atan", "inverse tangent", std::atan},
    {"sind", "sine of degrees", [](double x) { return static_cast<double>(sine_of_degrees(x)); }},
    {"cosd", "cosine of degrees", [](double x) { return static_cast<double>(cosine_of_degrees(x)); }},
    {"tand", "tangent of degrees", [](double x) { return ratio(sine_of_degrees(x), cosine_of_degrees(x)); }},
    {"cotd", "cotangent of degrees", [](double x) { return ratio(cosine_of_degrees(x), sine_of_degrees(x)); }},
    {"asind", "inverse sine, in degrees", [](double x) { return in_degrees(std::asin(Wide{x})); }},
    {"acosd", "inverse cosine, in degrees", [](double x) { return in_degrees(std::acos(Wide{x})); }},
    {"atand", "inverse tangent, in degrees", [](double x) { return in_degrees(std::atan(Wide{x})); }},
    {"sinh", "hyperbolic sine", std::sinh},
    {"cosh", "hyperbolic cosine", std::cosh},
    {"tanh", "hyperbolic tangent", std::tanh},
    {"asinh", "inverse hyperbolic sine", std::asinh},
    {"acosh", "inverse hyperbolic cosine", std::acosh},
    {"atanh", "inverse hyperbolic tangent", std::atanh},
};

double to_degrees(double radians) {
  const double degrees = radians / kRadiansPerDegree;
  if (std::isinf(degrees) && !std::isinf(radians))
    throw Error(SqlState::kNumericValueOutOfRange, "value out of range: overflow");
  return degrees;
}

}  // namespace

void add_trigonometry(Registry& registry) {
  using enum TypeId;
  for (const Formula& formula : kFormulas) {
    const Kernel kernel = row_kernel<double, double>([apply = formula.apply](double x) {
      const double result = apply(x);
      if (std::isnan(result) && !std::isnan(x)) throw Error(SqlState::kNumericValueOutOfRange, "input is out of range");
      return result;
    });
    registry.add(formula.name, formula.summary, {overload({kDouble}, kDouble, kernel)});
  }
  registry.add("atan2", "inverse tangent of the first over the second",
               {overload(
                   {kDouble, kDouble}, kDouble, +[](double y, double x) { return std::atan2(y, x); }, kInfallible)});
  const auto atan2d = +[](double y, double x) { return in_degrees(std::atan2(Wide{y}, Wide{x})); };
  registry.add("atan2d", "`atan2` in degrees", {overload({kDouble, kDouble}, kDouble, atan2d, kInfallible)});
  registry.add("pi", "3.141592653589793",
               {overload(
                   {}, kDouble, +[] { return std::numbers::pi; }, kInfallible)});
  registry.add("degrees", "radians as degrees", {overload({kDouble}, kDouble, to_degrees)});
  registry.add("radians", "degrees as radians",
               {overload(
                   {kDouble}, kDouble, +[](double x) { return x * kRadiansPerDegree; }, kInfallible)});
}

}  // namespace tenon::expression
