// Variance and standard deviation. Those of integers and NUMERIC come from exact sums.
#include "expression/aggregates/moments.h"
#include "expression/aggregates/state_accumulator.h"
#include "expression/families.h"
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

// The sums are of the values times 10 ^ scale, and may be larger and finer than any numeric.
std::optional<std::string> exact_variance(Measure measure, int64_t count, const mpz_class& sum,
                                          const mpz_class& squares, int scale) {
  const int64_t divisor = count - (measure.of_sample ? 1 : 0);
  if (divisor <= 0) return std::nullopt;
  const mpz_class spread = squares * count - sum * sum;
  if (spread == 0) return Decimal().stored();
  const mpz_class pairs = mpz_class(count) * divisor;
  const int kept =
      quotient_scale(Decimal(spread, 2 * scale).leading_group(), Decimal(pairs, 0).leading_group(), 2 * scale);
  const Decimal variance =
      Decimal(spread * power_of_ten(kept + 1) / (pairs * power_of_ten(2 * scale)), kept + 1).rounded(kept);
  return (measure.is_deviation ? decimal::square_root_to(variance, kept) : variance).stored();
}

struct PlainVariance {
  struct State {
    mpz_class sum;
    mpz_class squares;
    int64_t count = 0;
    int scale = 0;
    bool is_finite = true;
  };
  Measure measure;

  static void add(State& state, std::string_view value) {
    const Decimal number = Decimal::load(value);
    merge(state, {number.scaled(), number.scaled() * number.scaled(), 1, number.scale(), number.is_finite()});
  }
  static void merge(State& state, State other) {
    if (state.scale < other.scale) std::swap(state, other);
    const mpz_class unit = power_of_ten(state.scale - other.scale);
    state.sum += other.sum * unit;
    state.squares += other.squares * unit * unit;
    state.count += other.count;
    state.is_finite &= other.is_finite;
  }
  [[nodiscard]] std::optional<std::string> finish(const State& state) const {
    std::optional<std::string> result = exact_variance(measure, state.count, state.sum, state.squares, state.scale);
    return result && !state.is_finite ? Decimal(Decimal::Kind::kNaN).stored() : result;
  }
  [[nodiscard]] static size_t extra_bytes(const State& state) {
    return (mpz_size(state.sum.get_mpz_t()) + mpz_size(state.squares.get_mpz_t())) * 4 * sizeof(mp_limb_t);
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
  // Nothing where that takes more than 38 digits, or is NULL.
  [[nodiscard]] std::optional<WideDecimal> wide_result(const State& state) const {
    const Int128 pairs = Int128{state.count} * (state.count - (measure.of_sample ? 1 : 0));
    UInt128 total = 0;
    if (pairs <= 0 || state.squares_high != 0 || __builtin_mul_overflow(state.squares_low, state.count, &total) ||
        total >= static_cast<UInt128>(kPowersOfTen[Type::kMaxPrecision]))
      return std::nullopt;
    const Int128 spread = static_cast<Int128>(total) - state.sum * state.sum;
    if (spread == 0) return WideDecimal();
    const std::optional<WideDecimal> variance = WideDecimal{spread, 2 * scale}.over({pairs});
    return variance && measure.is_deviation ? variance->square_root(variance->scale) : variance;
  }
  [[nodiscard]] std::optional<std::string> finish(const State& state) const {
    if (const std::optional<WideDecimal> quick = wide_result(state)) {
      std::string stored;
      quick->store(stored);
      return stored;
    }
    const std::array halves{state.squares_low, state.squares_high};
    mpz_class squares;
    mpz_import(squares.get_mpz_t(), sizeof(halves) / sizeof(uint64_t), -1, sizeof(uint64_t), 0, 0, halves.data());
    return exact_variance(measure, state.count, Decimal(state.sum).scaled(), squares, scale);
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
                              : state_accumulator<std::string, std::string_view>(kPlainNumeric, PlainVariance{measure});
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
