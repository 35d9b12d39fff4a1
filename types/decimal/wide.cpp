#include "types/decimal/wide.h"

#include <gmp.h>
#include <cmath>
#include "core/calendar.h"
#include "types/decimal/decimal.h"

namespace tenon {
namespace {

constexpr size_t kWideHead = 2 * sizeof(int32_t);

int count_wide_digits(UInt128 magnitude) {
  const auto high = static_cast<uint64_t>(magnitude >> 64);
  const int guess =
      (high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<uint64_t>(magnitude))) * 1233 >> 12;
  return guess + (magnitude >= static_cast<UInt128>(kPowersOfTen[guess]) ? 1 : 0);
}

// False past 38 digits.
bool shift_left(Int128& scaled, int digits) {
  if (digits > Type::kMaxPrecision || !fits_precision(scaled, Type::kMaxPrecision - digits)) return false;
  scaled *= kPowersOfTen[digits];
  return true;
}

std::optional<WideDecimal> if_wide(Int128 scaled, int scale) {
  const bool fits = scale <= Type::kMaxPrecision && fits_precision(scaled, Type::kMaxPrecision);
  return fits ? std::optional(WideDecimal{scaled, scale}) : std::nullopt;
}

// Of positive numbers, rounded. The product may have twice their bits.
std::optional<Int128> product_over(Int128 first, Int128 second, Int128 divisor) {
  using Limbs = std::array<mp_limb_t, 2>;
  std::array<mp_limb_t, 4> product{};
  std::array<mp_limb_t, 4> quotient{};
  Limbs rest{};
  mpn_mul_n(product.data(), std::bit_cast<Limbs>(first).data(), std::bit_cast<Limbs>(second).data(), 2);
  mpn_tdiv_qr(quotient.data(), rest.data(), 0, product.data(), 4, std::bit_cast<Limbs>(divisor).data(),
              divisor > UINT64_MAX ? 2 : 1);
  if (quotient[3] != 0 || quotient[2] != 0 || quotient[1] >= INT64_MAX) return std::nullopt;
  const auto left = std::bit_cast<Int128>(rest);
  return std::bit_cast<Int128>(Limbs{quotient[0], quotient[1]}) + (left < divisor - left ? 0 : 1);
}

}  // namespace

// It has at least 16 digits, as nearly as the operands' first groups tell.
int quotient_scale(std::pair<int, int> dividend, std::pair<int, int> divisor, int operand_scale) {
  const int weight = dividend.second - divisor.second - (dividend.first <= divisor.first ? 1 : 0);
  return std::min(std::max(Decimal::kLeastSignificantDigits - Decimal::kDigitsInGroup * weight, operand_scale),
                  Decimal::kMaxChosenScale);
}

std::optional<WideDecimal> WideDecimal::of(Stored stored) {
  if (stored.size() < SmallDecimal::kStoredSize || stored.size() > kWideHead + sizeof(Int128)) return std::nullopt;
  const auto scale = load_stored<int32_t>(stored);
  const Stored rest = stored.substr(sizeof(int32_t));
  if (stored.size() == SmallDecimal::kStoredSize) return if_wide(load_stored<int64_t>(rest), scale);
  const Stored words = stored.substr(kWideHead);
  const Int128 magnitude = words.size() == sizeof(uint64_t) ? load_stored<uint64_t>(words) : load_stored<Int128>(words);
  return magnitude < 0 ? std::nullopt : if_wide(magnitude * load_stored<int32_t>(rest), scale);
}

void WideDecimal::store(std::string& out) const {
  if (SmallDecimal::fits(scaled)) return void(out += SmallDecimal{static_cast<int64_t>(scaled), scale}.text().view());
  const UInt128 magnitude = scaled < 0 ? -static_cast<UInt128>(scaled) : scaled;
  append_stored(out, std::array<int32_t, 2>{scale, scaled < 0 ? -1 : 1});
  magnitude > UINT64_MAX ? append_stored(out, magnitude) : append_stored<uint64_t>(out, magnitude);
}

std::optional<WideDecimal> WideDecimal::plus(WideDecimal other) const {
  if (other.scale > scale) return other.plus(*this);
  Int128 sum = 0;
  if (!shift_left(other.scaled, scale - other.scale) || __builtin_add_overflow(scaled, other.scaled, &sum))
    return std::nullopt;
  return if_wide(sum, scale);
}

std::optional<WideDecimal> WideDecimal::times(WideDecimal other) const {
  Int128 product = 0;
  return __builtin_mul_overflow(scaled, other.scaled, &product) ? std::nullopt : if_wide(product, scale + other.scale);
}

std::optional<WideDecimal> WideDecimal::over(WideDecimal divisor) const {
  const int to_scale = quotient_scale(leading_group(), divisor.leading_group(), std::max(scale, divisor.scale));
  const int added = to_scale - scale + divisor.scale;
  if (divisor.scaled == 0 || added > Type::kMaxPrecision) return std::nullopt;
  if (Int128 dividend = scaled; shift_left(dividend, added))
    return if_wide(divide_rounding(dividend, divisor.scaled), to_scale);
  const std::optional<Int128> quotient = product_over(std::abs(scaled), kPowersOfTen[added], std::abs(divisor.scaled));
  return quotient ? if_wide((scaled < 0) == (divisor.scaled < 0) ? *quotient : -*quotient, to_scale) : std::nullopt;
}

std::optional<WideDecimal> WideDecimal::rounded(int to_scale) const {
  if (to_scale < 0) return std::nullopt;
  if (to_scale < scale) return WideDecimal{divide_rounding(scaled, kPowersOfTen[scale - to_scale]), to_scale};
  Int128 shifted = scaled;
  return shift_left(shifted, to_scale - scale) ? if_wide(shifted, to_scale) : std::nullopt;
}

std::pair<int, int> WideDecimal::leading_group() const {
  if (scaled == 0) return {0, 0};
  const Int128 magnitude = std::abs(scaled);
  const auto weight = static_cast<int>(floor_divide(count_wide_digits(magnitude) - scale - 1, Decimal::kDigitsInGroup));
  const int dropped = scale + Decimal::kDigitsInGroup * weight;
  const Int128 unit = kPowersOfTen[std::abs(dropped)];
  if (dropped <= 0) return {static_cast<int>(magnitude * unit), weight};
  return {
      static_cast<int>(SmallDecimal::fits(magnitude) ? static_cast<uint64_t>(magnitude) / static_cast<uint64_t>(unit)
                                                     : magnitude / unit),
      weight};
}

std::optional<WideDecimal> WideDecimal::square_root(int to_scale) const {
  Int128 square = scaled;
  if (square < 0 || 2 * to_scale < scale || !shift_left(square, 2 * to_scale - scale)) return std::nullopt;
  Int128 root = static_cast<uint64_t>(std::sqrt(static_cast<long double>(square)));
  while (root * root > square) --root;
  while ((root + 1) * (root + 1) <= square) ++root;
  return if_wide(root + (square - root * root > root ? 1 : 0), to_scale);
}

}  // namespace tenon
