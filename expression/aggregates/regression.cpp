// Covariance, correlation and linear regression, over pairs (y, x) in which neither is NULL.
#include "expression/aggregates/moments.h"
#include "expression/aggregates/state_accumulator.h"
#include "expression/families.h"

namespace tenon::expression {
namespace {

struct Pairs {
  Moments x;
  Moments y;
  double products = 0;  // of the deviations
};

using Result = std::optional<double>;

Result ratio(double dividend, double divisor) { return divisor == 0 ? Result() : dividend / divisor; }

struct Regression {
  using State = Pairs;
  Result (*formula)(const Pairs&);

  static void add(Pairs& pairs, double y, double x) {
    const double product = pairs.x.add(x) * pairs.y.add(y);
    if (pairs.x.count > 1) pairs.products += product * (1 / (pairs.x.count * (pairs.x.count - 1)));
    if (!std::isfinite(x) || !std::isfinite(y)) pairs.products = NAN;
  }
  static void merge(Pairs& pairs, const Pairs& other) {
    if (other.x.count == 0) return;
    if (pairs.x.count == 0) return void(pairs = other);
    const double gaps = (pairs.x.mean() - other.x.mean()) * (pairs.y.mean() - other.y.mean());
    pairs.products += other.products + pairs.x.count * other.x.count * gaps / (pairs.x.count + other.x.count);
    pairs.x.merge(other.x);
    pairs.y.merge(other.y);
  }
  [[nodiscard]] Result finish(const Pairs& pairs) const { return pairs.x.count == 0 ? Result() : formula(pairs); }
};

struct PairCount {
  using State = int64_t;

  static void add(State& count, double /*y*/, double /*x*/) { ++count; }
  static void merge(State& count, const State& other) { count += other; }
  [[nodiscard]] static int64_t finish(const State& count) { return count; }
};

Result determination(const Pairs& p) {
  if (p.x.squares == 0) return std::nullopt;
  return p.y.squares == 0 ? 1 : p.products * p.products / (p.x.squares * p.y.squares);
}

struct Formula {
  const char* name;
  const char* summary;
  Result (*apply)(const Pairs&);
};

constexpr Formula kFormulas[] = {
    {"covar_pop", "population covariance", [](const Pairs& p) { return ratio(p.products, p.x.count); }},
    {"covar_samp", "sample covariance", [](const Pairs& p) { return ratio(p.products, p.x.count - 1); }},
    {"corr", "correlation coefficient",
     [](const Pairs& p) { return ratio(p.products, std::sqrt(p.x.squares * p.y.squares)); }},
    {"regr_avgx", "of pairs (y, x): the mean of x", [](const Pairs& p) { return Result(p.x.mean()); }},
    {"regr_avgy", "of pairs (y, x): the mean of y", [](const Pairs& p) { return Result(p.y.mean()); }},
    {"regr_sxx", "of pairs (y, x): the sum of x's squared deviations",
     [](const Pairs& p) { return Result(p.x.squares); }},
    {"regr_syy", "of pairs (y, x): the sum of y's squared deviations",
     [](const Pairs& p) { return Result(p.y.squares); }},
    {"regr_sxy", "of pairs (y, x): the sum of the deviations' products",
     [](const Pairs& p) { return Result(p.products); }},
    {"regr_slope", "of pairs (y, x): the least-squares line's slope",
     [](const Pairs& p) { return ratio(p.products, p.x.squares); }},
    {"regr_intercept", "of pairs (y, x): the least-squares line's y at x = 0",
     [](const Pairs& p) {
       return p.x.squares == 0 ? Result() : (p.y.sum - p.x.sum * p.products / p.x.squares) / p.x.count;
     }},
    {"regr_r2", "of pairs (y, x): the square of the correlation coefficient", determination},
};

}  // namespace

void add_regression(Registry& registry) {
  using enum TypeId;
  for (const Formula& formula : kFormulas) {
    registry.add(formula.name, formula.summary,
                 {{{kDouble, kDouble},
                   kDouble,
                   nullptr,
                   state_accumulator<double, double, double>(kDouble, Regression{formula.apply})}},
                 FunctionKind::kAggregate);
  }
  registry.add(
      "regr_count", "the number of pairs in which neither is NULL",
      {{{kDouble, kDouble}, kBigint, nullptr, state_accumulator<int64_t, double, double>(kBigint, PairCount{})}},
      FunctionKind::kAggregate);
}

}  // namespace tenon::expression
