// Variance and standard deviation. Those of integers and NUMERIC come from exact sums.
#include <boost/multiprecision/cpp_int.hpp>

#include "expression/aggregates/moments.h"
#include "expression/aggregates/state_accumulator.h"
#include "expression/families.h"
#include "expression/numeric_types.h"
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

struct ExactVariance {
  // Holds the sum of squares times the count times 10^33.
  using Wide = boost::multiprecision::int512_t;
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
  [[nodiscard]] std::optional<Int128> finish(const State& state) const {
    const int64_t divisor = state.count - (measure.of_sample ? 1 : 0);
    if (divisor <= 0) return std::nullopt;
    const Wide squares = (Wide(state.squares_high) << 128) + Wide(state.squares_low);
    const Wide spread = squares * state.count - Wide(state.sum) * Wide(state.sum);
    const Wide unit = Wide(kPowersOfTen[scale]);
    // Twice the result, cut to a whole number, rounds it exactly.
    const Wide factor = Wide(2 * kPowersOfTen[kDefaultScale]);
    const Wide quotient =
        spread * (measure.is_deviation ? factor * factor : factor) / (unit * unit * state.count * divisor);
    const Wide rounded = ((measure.is_deviation ? boost::multiprecision::sqrt(quotient) : quotient) + 1) >> 1;
    if (rounded >= Wide(kPowersOfTen[Type::kMaxPrecision])) throw_numeric_overflow();
    return static_cast<Int128>(rounded);
  }
};

std::vector<Overload> variance_overloads(Measure measure) {
  std::vector<Overload> overloads{
      {{kDouble}, kDouble, nullptr, state_accumulator<double, double>(kDouble, FloatVariance{measure})}};
  const auto refine = [measure](Binding& binding) {
    const int scale = binding.types[0].scale;
    binding.types[0] = widest_numeric(scale);
    binding.accumulator = state_accumulator<Int128, Int128>(binding.result, ExactVariance{measure, scale});
  };
  for (const TypeId id : {kNumeric, kSmallint, kInteger, kBigint}) {
    overloads.push_back({.parameters = {id}, .result = widest_numeric(kDefaultScale), .refine = refine});
  }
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
