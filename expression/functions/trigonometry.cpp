// Trigonometric and hyperbolic functions.
#include <cmath>
#include <numbers>

#include "core/error.h"
#include "expression/families.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

// The functions of degrees are scaled to pass exactly through 30, 45 and 60 degrees. Each range has the scale that
// PostgreSQL gives it, so that the last digits agree too.
double small_sine(double degrees) {
  return std::sin(degrees * kRadiansPerDegree) / std::sin(30 * kRadiansPerDegree) / 2;
}
double small_cosine(double degrees) {
  return 1 - (1 - std::cos(degrees * kRadiansPerDegree)) / (1 - std::cos(60 * kRadiansPerDegree)) / 2;
}

struct Direction {
  double sine;
  double cosine;
};

Direction direction_of(double degrees) {
  const double turned = std::abs(std::fmod(degrees, 360));
  const double half_turned = turned > 180 ? 360 - turned : turned;
  const bool backward = half_turned > 90;
  const double acute = backward ? 180 - half_turned : half_turned;
  const double sine = acute <= 30 ? small_sine(acute) : small_cosine(90 - acute);
  const double cosine = acute <= 60 ? small_cosine(acute) : small_sine(90 - acute);
  return {std::signbit(degrees) != (turned > 180) ? -sine : sine, backward ? -cosine : cosine};
}

// Adding 0 turns -0 into 0.
double tangent_of_degrees(double degrees) {
  const Direction direction = direction_of(degrees);
  return direction.sine / direction.cosine + 0.0;
}
double cotangent_of_degrees(double degrees) {
  const Direction direction = direction_of(degrees);
  return direction.cosine / direction.sine + 0.0;
}

double small_arccosine(double x) { return std::acos(x) / std::acos(0.5) * 60; }
double arcsine_in_degrees(double x) {
  return std::abs(x) <= 0.5 ? std::asin(x) / std::asin(0.5) * 30 : std::copysign(90 - small_arccosine(std::abs(x)), x);
}
double arccosine_in_degrees(double x) { return x > 0.5 ? small_arccosine(x) : 90 - arcsine_in_degrees(x); }
double in_degrees(double radians) { return radians / std::atan(1.0) * 45; }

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
    {"sind", "sine of degrees", [](double x) { return direction_of(x).sine; }},
    {"cosd", "cosine of degrees", [](double x) { return direction_of(x).cosine; }},
    {"tand", "tangent of degrees", tangent_of_degrees},
    {"cotd", "cotangent of degrees", cotangent_of_degrees},
    {"asind", "inverse sine, in degrees", arcsine_in_degrees},
    {"acosd", "inverse cosine, in degrees", arccosine_in_degrees},
    {"atand", "inverse tangent, in degrees", [](double x) { return in_degrees(std::atan(x)); }},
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

double to_radians(double degrees) {
  const double radians = degrees * kRadiansPerDegree;
  if (radians == 0 && degrees != 0) throw Error(SqlState::kNumericValueOutOfRange, "value out of range: underflow");
  return radians;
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
  const auto atan2d = +[](double y, double x) { return in_degrees(std::atan2(y, x)); };
  registry.add("atan2d", "`atan2` in degrees", {overload({kDouble, kDouble}, kDouble, atan2d, kInfallible)});
  registry.add("pi", "3.141592653589793",
               {overload(
                   {}, kDouble, +[] { return std::numbers::pi; }, kInfallible)});
  registry.add("degrees", "radians as degrees", {overload({kDouble}, kDouble, to_degrees)});
  registry.add("radians", "degrees as radians", {overload({kDouble}, kDouble, to_radians)});
}

}  // namespace tenon::expression
