// Variance and standard deviation. Those of integers and NUMERIC come from exact sums.
#include "expression/aggregates/moments.h"
#include "expression/aggregates/state_accumulator.h"
#include "expression/families.h"
#include "expression/numeric/decimal_sum.h"
#include "types/decimal/powers.h"
#include "types/numbers/scaled.h"

namespace tenon::expression {
namespace {

using enum TypeId;

struct Measure {
  bool of_sample;
  bool is_deviation;
};

struct FloatVariance {
  using State = Moments;
  Measure measure;

  static void add(State& state, double value) { state.add(value); }
  static void merge(State& state, const State& other) {
    if (other.count > 0) state.count > 0 ? state.merge(other) : void(state = other);
  }
  [[nodiscard]] std::optional<double> finish(const State& state) const {
    const double divisor = state.count - (measure.of_sample ? 1 : 0);
    if (divisor <= 0) return std::nullopt;
    return measure.is_deviation ? std::sqrt(state.squares / divisor) : state.squares / divisor;
  }
};

std::optional<std::string> exact_variance(Measure measure, int64_t count, const Decimal& sum, const Decimal& squares) {
  const int64_t divisor = count - (measure.of_sample ? 1 : 0);
  if (divisor <= 0) return std::nullopt;
  const Decimal spread = squares * Decimal(count) - sum * sum;
  if (spread.sign() <= 0) return (spread.is_nan() ? spread : Decimal()).stored();
  const Decimal variance = spread / (Decimal(count) * Decimal(divisor));
  return (measure.is_deviation ? decimal::square_root_to(variance, variance.scale()) : variance).stored();
}

struct PlainVariance {
  struct State {
    DecimalSum sum;
    DecimalSum squares;
  };
  Measure measure;

  static void add(State& state, const Text& value) {
    const Decimal number = Decimal::load(value.view());
    state.sum.add(value);
    state.squares.add(Text((number * number).stored()));
  }
  static void merge(State& state, const State& other) {
    state.sum.add(other.sum);
    state.squares.add(other.squares);
  }
  [[nodiscard]] std::optional<std::string> finish(const State& state) const {
    return exact_variance(measure, state.sum.count(), state.sum.total(), state.squares.total());
  }
};

struct FixedVariance {
  struct State {
    Int128 sum = 0;
    UInt128 squares_low = 0;
    UInt128 squares_high = 0;
    int64_t count = 0;
  };
  Measure measure;
  int scale;

  static void add(State& state, Int128 value) {
    const UInt128 magnitude = value < 0 ? -value : value;
    const UInt128 low = static_cast<uint64_t>(magnitude);
    const UInt128 high = magnitude >> 64;
    merge(state, {value, low * low, high * high, 1});
    if (high != 0) merge(state, {0, (low * high) << 65, (low * high) >> 63, 0});
  }
  static void merge(State& state, const State& other) {
    const bool carry = __builtin_add_overflow(state.squares_low, other.squares_low, &state.squares_low);
    if (__builtin_add_overflow(state.sum, other.sum, &state.sum) ||
        __builtin_add_overflow(state.squares_high, other.squares_high + (carry ? 1 : 0), &state.squares_high)) {
      throw_numeric_overflow();
    }
    state.count += other.count;
  }
  [[nodiscard]] std::optional<std::string> finish(const State& state) const {
    const std::array halves{state.squares_low, state.squares_high};
    mpz_class squares;
    mpz_import(squares.get_mpz_t(), sizeof(halves) / sizeof(uint64_t), -1, sizeof(uint64_t), 0, 0, halves.data());
    return exact_variance(measure, state.count, Decimal(state.sum, scale), Decimal(std::move(squares), 2 * scale));
  }
};

std::vector<Overload> variance_overloads(Measure measure) {
  std::vector<Overload> overloads{
      {{kDouble}, kDouble, nullptr, state_accumulator<double, double>(kDouble, FloatVariance{measure})}};
  const auto refine = [measure](Binding& binding) {
    const Type own = numeric_type_of(*binding.args[0]);
    const bool is_fixed = own.id == kNumeric && own.precision < Type::kMaxPrecision;
    binding.types[0] = is_fixed ? Type::widest_numeric(own.scale) : kPlainNumeric;
    binding.accumulator = is_fixed
                              ? state_accumulator<std::string, Int128>(kPlainNumeric, FixedVariance{measure, own.scale})
                              : state_accumulator<std::string, Text>(kPlainNumeric, PlainVariance{measure});
  };
  for (const TypeId id : {kPlainNumeric, kSmallint, kInteger, kBigint})
    overloads.push_back({.parameters = {id}, .result = kPlainNumeric, .refine = refine});
  return overloads;
}

}  // namespace

void add_variance(Registry& registry) {
  constexpr FunctionKind kKind = FunctionKind::kAggregate;
  for (const char* name : {"variance", "var_samp"})
    registry.add(name, "sample variance", with_id(FunctionId::kSampleVariance, variance_overloads({true, false})),
                 kKind);
  registry.add("var_pop", "population variance",
               with_id(FunctionId::kPopulationVariance, variance_overloads({false, false})), kKind);
  for (const char* name : {"stddev", "stddev_samp"}) {
    registry.add(name, "sample standard deviation",
                 with_id(FunctionId::kSampleDeviation, variance_overloads({true, true})), kKind);
  }
  registry.add("stddev_pop", "population standard deviation",
               with_id(FunctionId::kPopulationDeviation, variance_overloads({false, true})), kKind);
}

}  // namespace tenon::expression
