// round, trunc, floor and ceil.
#include <charconv>
#include <cmath>

#include "core/error.h"
#include "expression/families.h"
#include "expression/kernels.h"
#include "expression/numeric_types.h"
#include "types/numbers/scaled.h"

namespace tenon::expression {
namespace {

enum class Mode : uint8_t { kRound, kTruncate, kFloor, kCeiling };

// How many units of 10^dropped lie in `value`.
Int128 drop_digits(Int128 value, int64_t dropped, Mode mode) {
  const bool all = dropped > Type::kMaxPrecision;
  const Int128 quotient = all ? 0 : value / kPowersOfTen[dropped];
  const Int128 rest = all ? value : value % kPowersOfTen[dropped];
  if (mode == Mode::kFloor) return quotient - (rest < 0 ? 1 : 0);
  if (mode == Mode::kCeiling) return quotient + (rest > 0 ? 1 : 0);
  if (mode == Mode::kTruncate || all || rest == 0) return quotient;
  const Int128 half = kPowersOfTen[dropped] / 2;
  return quotient + (rest >= half ? 1 : 0) - (rest <= -half ? 1 : 0);
}

Int128 round_scaled(Int128 value, int scale, int32_t digits, int result_scale, Mode mode) {
  if (digits >= scale) return rescale(value, scale, result_scale);
  const Int128 units = drop_digits(value, int64_t{scale} - digits, mode);
  if (units == 0) return 0;
  if (int64_t{result_scale} - digits > Type::kMaxPrecision) throw_numeric_overflow();
  return multiply_scaled(units, kPowersOfTen[result_scale - digits], 0);
}

// Rounds the decimal that the double prints as, so that round(2.675, 2) is 2.68 as it is for a NUMERIC.
double round_double(double value, int32_t digits, Mode mode) {
  if (!std::isfinite(value) || value == 0) return value;
  std::array<char, 48> text{};
  char* end = std::to_chars(text.begin(), text.end(), std::abs(value), std::chars_format::scientific).ptr;
  int64_t significand = 0;
  int64_t decimals = -1;
  const char* next = text.data();
  for (; *next != 'e'; ++next) {
    if (*next == '.') continue;
    significand = significand * 10 + (*next - '0');
    ++decimals;
  }
  int exponent = 0;
  std::from_chars(next + (next[1] == '+' ? 2 : 1), end, exponent);
  decimals -= exponent;
  if (digits >= decimals) return value;
  const auto units = static_cast<int64_t>(drop_digits(significand, decimals - digits, mode));
  if (units == 0) return 0;
  end = fmt::format_to(text.data(), "{}e{}", units, -digits);
  double result = HUGE_VAL;
  std::from_chars(text.data(), end, result);
  return std::copysign(result, value);
}

void refine_numeric(Binding& binding, Mode mode) {
  const int scale = binding.types[0].scale;
  const int whole_digits = binding.types[0].precision - scale;
  // A column has one scale, so it follows the number of digits only where that is a constant.
  int result_scale = binding.args.size() == 1 ? 0 : scale;
  if (binding.args.size() == 2 && binding.args[1]->is_constant() && !binding.args[1]->value.is_null()) {
    result_scale = std::clamp(cast(binding.args[1]->value, TypeId::kInteger).get<int32_t>(), 0, Type::kMaxPrecision);
  }
  binding.types[0] = widest_numeric(scale);
  binding.result = Type::numeric(std::min(whole_digits + 1 + result_scale, Type::kMaxPrecision), result_scale);
  binding.kernel = [=](const Call& call) {
    const Call wide{call.args, call.size, widest_numeric(result_scale), call.context};
    const auto round = [&](Int128 value, int32_t digits = 0) {
      return round_scaled(value, scale, digits, result_scale, mode);
    };
    return cast(
        call.args.size() == 1 ? map_rows<Int128, Int128>(wide, round) : map_rows<Int128, Int128, int32_t>(wide, round),
        call.result);
  };
}

std::vector<Overload> overloads(Mode mode, double (*whole)(double)) {
  using enum TypeId;
  const auto refine = [mode](Binding& binding) { refine_numeric(binding, mode); };
  std::vector<Overload> result{
      {{kDouble}, kDouble, row_kernel<double, double>(whole)},
      {.parameters = {kNumeric}, .result = kNumeric, .refine = refine},
  };
  if (mode != Mode::kRound && mode != Mode::kTruncate) return result;
  // PostgreSQL has no form for a double with digits, so an integer must go on choosing the NUMERIC one.
  for (const TypeId id : {kNumeric, kSmallint, kInteger, kBigint}) {
    result.push_back({.parameters = {id, kInteger}, .result = kNumeric, .refine = [mode](Binding& binding) {
                        binding.types[0] = numeric_type_of(*binding.args[0]);
                        refine_numeric(binding, mode);
                      }});
  }
  const auto with_digits = [mode](double value, int32_t digits) { return round_double(value, digits, mode); };
  result.push_back({{kDouble, kInteger}, kDouble, row_kernel<double, double, int32_t>(with_digits)});
  return result;
}

}  // namespace

void add_rounding(Registry& registry) {
  registry.add(
      "round", "rounds to a whole number, or to a number of decimals",
      with_id(FunctionId::kRound, overloads(Mode::kRound, [](double value) { return std::nearbyint(value); })));
  registry.add(
      "trunc", "cuts towards zero to a whole number, or to a number of decimals",
      with_id(FunctionId::kTruncate, overloads(Mode::kTruncate, [](double value) { return std::trunc(value); })));
  registry.add("floor", "the whole number at or below",
               with_id(FunctionId::kFloor, overloads(Mode::kFloor, [](double value) { return std::floor(value); })));
  for (const char* name : {"ceil", "ceiling"}) {
    registry.add(
        name, "the whole number at or above",
        with_id(FunctionId::kCeiling, overloads(Mode::kCeiling, [](double value) { return std::ceil(value); })));
  }
}

}  // namespace tenon::expression
