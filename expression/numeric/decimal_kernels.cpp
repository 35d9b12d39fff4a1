// Arithmetic on plain numerics. A row takes the quickest form that holds it: small, wide, or of any size.
#include "expression/numeric/decimal_kernels.h"

namespace tenon::expression {
namespace {

using enum FunctionId;

template <FunctionId kId>
bool compute_small(SmallDecimal a, SmallDecimal b, SmallDecimal& result) {
  if constexpr (kId == kMultiply) {
    result.scale = a.scale + b.scale;
    if (__builtin_mul_overflow(a.scaled, b.scaled, &result.scaled) || result.scale > Decimal::kMaxScale) return false;
  } else if constexpr (kId == kAdd || kId == kSubtract) {
    if (kId == kSubtract) b.scaled = -b.scaled;
    if (a.scale < b.scale) std::swap(a, b);
    const int added = a.scale - b.scale;
    if (added > 0 && (added > SmallDecimal::kDigits ||
                      __builtin_mul_overflow(b.scaled, static_cast<int64_t>(kPowersOfTen[added]), &b.scaled)))
      return false;
    result.scale = a.scale;
    if (__builtin_add_overflow(a.scaled, b.scaled, &result.scaled)) return false;
  } else {
    return false;
  }
  return SmallDecimal::fits(result.scaled);
}

std::optional<WideDecimal> compute_wide(FunctionId id, WideDecimal a, WideDecimal b) {
  if (id == kAdd || id == kSubtract) return a.plus({id == kAdd ? b.scaled : -b.scaled, b.scale});
  return id == kMultiply ? a.times(b) : id == kDivide ? a.over(b) : std::nullopt;
}

void compute_any(FunctionId id, Stored first, Stored second, std::string& out) {
  const std::array wide{WideDecimal::of(first), WideDecimal::of(second)};
  if (const std::optional<WideDecimal> result =
          wide[0] && wide[1] ? compute_wide(id, *wide[0], *wide[1]) : std::nullopt)
    return result->store(out);
  const Decimal a = Decimal::load(first);
  const Decimal b = Decimal::load(second);
  (id == kAdd ? a + b : id == kSubtract ? a - b : id == kMultiply ? a * b : id == kDivide ? a / b : a % b).store(out);
}

template <FunctionId kId>
Vector compute_decimals(const Call& call) {
  Vector result(call.result, call.size);
  for (const Vector& arg : call.args) result.add_nulls_of(arg);
  const Text* first = call.args[0].data<Text>();
  const Text* second = call.args[1].data<Text>();
  Text* __restrict values = result.mutable_data<Text>();
  std::string stored;
  for (size_t row = 0, size = call.size; row < size; ++row) {
    SmallDecimal small{};
    if (SmallDecimal::is_in(first[row]) && SmallDecimal::is_in(second[row]) &&
        compute_small<kId>(SmallDecimal::of(first[row]), SmallDecimal::of(second[row]), small)) [[likely]] {
      values[row] = small.text();
      continue;
    }
    stored.clear();
    if (!result.is_null(row)) compute_any(kId, first[row].view(), second[row].view(), stored);
    values[row] = result.store(stored);
  }
  return result;
}

std::string round_decimal(std::string_view stored, int32_t digits) {
  std::string out;
  std::optional<WideDecimal> wide = WideDecimal::of(stored);
  if (wide) wide = wide->rounded(digits);
  wide ? wide->store(out) : Decimal::load(stored).rounded(digits).store(out);
  return out;
}

}  // namespace

Kernel decimal_kernel(FunctionId id) {
  switch (id) {
    case kAdd: return compute_decimals<kAdd>;
    case kSubtract: return compute_decimals<kSubtract>;
    case kMultiply: return compute_decimals<kMultiply>;
    case kDivide: return compute_decimals<kDivide>;
    case kModulo: return compute_decimals<kModulo>;
    default: return kernel_of(round_decimal);
  }
}

}  // namespace tenon::expression
