// round, trunc, floor and ceil.
#include <charconv>
#include <cmath>

#include "core/error.h"
#include "expression/families.h"
#include "expression/kernels.h"
#include "expression/numeric/decimal_kernels.h"
#include "expression/numeric/fixed_form.h"
#include "types/numbers/scaled.h"

namespace tenon::expression {
namespace {

using Mode = Decimal::Rounding;

// How many units of 10^dropped lie in `value`.
template <typename T>
T drop_digits(T value, int64_t dropped, Mode mode) {
  const bool all = dropped > (sizeof(T) == sizeof(Int128) ? Type::kMaxPrecision : Type::kMaxInt64Precision);
  const T unit = all ? 1 : static_cast<T>(kPowersOfTen[dropped]);
  const T quotient = all ? 0 : value / unit;
  const T rest = value - quotient * unit;
  if (mode == Mode::kDown) return quotient - (rest < 0 ? 1 : 0);
  if (mode == Mode::kUp) return quotient + (rest > 0 ? 1 : 0);
  if (mode == Mode::kTowardZero || all || rest == 0) return quotient;
  const T half = unit / 2;
  return quotient + (rest >= half ? 1 : 0) - (rest <= -half ? 1 : 0);
}

Int128 round_scaled(Int128 value, int scale, int32_t digits, int result_scale, Mode mode) {
  if (digits >= scale) return rescale(value, scale, result_scale);
  const Int128 units = drop_digits(value, int64_t{scale} - digits, mode);
  return rescale(units, std::max(digits, -2 * Type::kMaxPrecision), result_scale);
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
  const auto units = drop_digits(significand, decimals - digits, mode);
  if (units == 0) return 0;
  end = fmt::format_to(text.data(), "{}e{}", units, -digits);
  double result = HUGE_VAL;
  std::from_chars(text.data(), end, result);
  return std::copysign(result, value);
}

Kernel decimal_rounding(Mode mode) {
  return [mode, quick = decimal_kernel(FunctionId::kRound)](const Call& call) {
    const std::array args{call.args[0],
                          call.args.size() > 1 ? call.args[1] : Vector::constant(Value::integer(0), call.size)};
    const Call with_digits{args, call.size, call.result, call.context};
    if (mode == Mode::kHalfAway) return quick(with_digits);
    return map_rows<std::string, std::string_view, int32_t>(with_digits, [&](std::string_view stored, int32_t digits) {
      return Decimal::load(stored).rounded(digits, mode).stored();
    });
  };
}

// The result has a fixed scale where the value has one and the number of digits is a constant.
void refine_rounding(Binding& binding, Mode mode) {
  const Type given = numeric_type_of(*ignoring_scale(binding.args[0]));
  const ExprPtr digits = binding.args.size() == 1 ? make_constant(Value::integer(0)) : binding.args[1];
  const bool is_known = given.id == TypeId::kNumeric && digits->is_constant() && !digits->value.is_null();
  const int result_scale = is_known ? std::clamp(cast(digits->value, TypeId::kInteger).get<int32_t>(), 0, 1000) : 0;
  binding.result = is_known ? numeric_for(given.precision - given.scale + 1, result_scale) : TypeId::kPlainNumeric;
  if (binding.result.id == TypeId::kPlainNumeric) {
    binding.types[0] = binding.result;
    binding.kernel = decimal_rounding(mode);
    return;
  }
  if (given.storage() == Storage::kInt64 && binding.result.storage() == Storage::kInt64 &&
      result_scale <= given.scale && cast(digits->value, TypeId::kInteger).get<int32_t>() >= 0) {
    binding.types[0] = given;
    binding.kernel = row_kernel<int64_t, int64_t>(
        [mode, dropped = given.scale - result_scale](int64_t value) { return drop_digits(value, dropped, mode); });
    return;
  }
  binding.types[0] = Type::widest_numeric(given.scale);
  binding.kernel = [=, scale = given.scale](const Call& call) {
    const Call wide{call.args, call.size, Type::widest_numeric(result_scale), call.context};
    const auto round = [&](Int128 value, int32_t kept = 0) {
      return round_scaled(value, scale, kept, result_scale, mode);
    };
    return cast(
        call.args.size() == 1 ? map_rows<Int128, Int128>(wide, round) : map_rows<Int128, Int128, int32_t>(wide, round),
        call.result);
  };
}

std::vector<Overload> overloads(Mode mode, double (*whole)(double)) {
  using enum TypeId;
  const auto refine = [mode](Binding& binding) { refine_rounding(binding, mode); };
  std::vector<Overload> result{
      {{kDouble}, kDouble, row_kernel<double, double>(whole)},
      {.parameters = {kPlainNumeric}, .result = kNumeric, .refine = refine},
  };
  if (mode != Mode::kHalfAway && mode != Mode::kTowardZero) return result;
  // PostgreSQL has no form for a double with digits, so an integer must go on choosing the NUMERIC one.
  for (const TypeId id : {kPlainNumeric, kSmallint, kInteger, kBigint})
    result.push_back({.parameters = {id, kInteger}, .result = kNumeric, .refine = refine});
  const auto with_digits = [mode](double value, int32_t digits) { return round_double(value, digits, mode); };
  result.push_back({{kDouble, kInteger}, kDouble, row_kernel<double, double, int32_t>(with_digits)});
  return result;
}

}  // namespace

void add_rounding(Registry& registry) {
  registry.add(
      "round", "rounds to a whole number, or to a number of decimals",
      with_id(FunctionId::kRound, overloads(Mode::kHalfAway, [](double value) { return std::nearbyint(value); })));
  registry.add(
      "trunc", "cuts towards zero to a whole number, or to a number of decimals",
      with_id(FunctionId::kTruncate, overloads(Mode::kTowardZero, [](double value) { return std::trunc(value); })));
  registry.add("floor", "the whole number at or below",
               with_id(FunctionId::kFloor, overloads(Mode::kDown, [](double value) { return std::floor(value); })));
  for (const char* name : {"ceil", "ceiling"}) {
    registry.add(name, "the whole number at or above",
                 with_id(FunctionId::kCeiling, overloads(Mode::kUp, [](double value) { return std::ceil(value); })));
  }
}

}  // namespace tenon::expression
