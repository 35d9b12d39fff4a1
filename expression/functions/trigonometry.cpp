// Trigonometric and hyperbolic functions, in radians.
#include <cmath>
#include <numbers>

#include "core/error.h"
#include "expression/families.h"
#include "expression/functions/overloads.h"

namespace tenon::expression {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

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
  registry.add("pi", "3.141592653589793",
               {overload(
                   {}, kDouble, +[] { return std::numbers::pi; }, kInfallible)});
  registry.add("degrees", "radians as degrees", {overload({kDouble}, kDouble, to_degrees)});
  registry.add("radians", "degrees as radians",
               {overload(
                   {kDouble}, kDouble, +[](double x) { return x * kRadiansPerDegree; }, kInfallible)});
}

}  // namespace tenon::expression
