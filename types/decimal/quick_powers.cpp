#include "types/decimal/quick_powers.h"

#include <cmath>
#include <numbers>

#include "types/decimal/powers.h"

namespace tenon::decimal {
namespace {

using Extended = long double;

// The relative error of one rounded operation. The library's functions are taken to have four times as much.
constexpr Extended kRounding = std::numeric_limits<Extended>::epsilon() / 2;
constexpr Extended kOfFunction = 4;

bool is_small(WideDecimal value) { return SmallDecimal::fits(value.scaled) && value.scale <= SmallDecimal::kDigits; }

Extended unit_of(int scale) { return static_cast<int64_t>(kPowersOfTen[scale]); }

// With one rounding.
Extended extended(WideDecimal small) { return static_cast<int64_t>(small.scaled) / unit_of(small.scale); }

// `value` is wrong by at most so many roundings.
std::optional<WideDecimal> rounded_if_sure(Extended value, Extended roundings, std::optional<int> scale) {
  if (!scale || *scale < 0 || *scale > SmallDecimal::kDigits) return std::nullopt;
  const Extended units = value * unit_of(*scale);
  if (!(std::abs(units) < SmallDecimal::kLimit)) return std::nullopt;
  const int64_t nearest = std::llrint(units);
  const bool is_sure = std::abs(units - nearest) + std::abs(units) * (roundings + 1) * kRounding < 0.5L;
  return is_sure ? std::optional(WideDecimal{nearest, *scale}) : std::nullopt;
}

// Nothing where another estimate might fall on the other side of a whole number.
std::optional<int> whole_places(double places) {
  const double nearest = std::round(places);
  const bool is_sure = std::abs(places) < 100 && (nearest == 0 || std::abs(places - nearest) > 1e-9);
  return is_sure ? std::optional(static_cast<int>(places)) : std::nullopt;
}

std::optional<int> scale_for(std::optional<int> places, int operand_scale) {
  return places ? std::optional(chosen_scale(*places, operand_scale)) : std::nullopt;
}

struct Logarithm {
  Extended value;
  Extended roundings;
  int places;

  // Nothing near 1, where the scale is chosen in another way.
  static std::optional<Logarithm> of(WideDecimal number) {
    if (!is_small(number) || number.scaled <= 0 || std::abs(extended(number) - 1) < 0.11L) return std::nullopt;
    const Extended value = std::log(extended(number));
    const std::optional<int> places = whole_places(std::log10(std::abs(static_cast<double>(value))));
    return places ? std::optional(Logarithm{value, kOfFunction + 1 / std::abs(value), *places}) : std::nullopt;
  }
};

}  // namespace

std::optional<WideDecimal> quick_square_root(WideDecimal value) {
  return value.square_root(chosen_scale(2 * value.leading_group().second + 1, value.scale));
}

std::optional<WideDecimal> quick_exponential(WideDecimal value) {
  if (!is_small(value)) return std::nullopt;
  const Extended natural = extended(value);
  const std::optional<int> scale =
      scale_for(whole_places(static_cast<double>(natural) / std::numbers::ln10), value.scale);
  return rounded_if_sure(std::exp(natural), kOfFunction + std::abs(natural), scale);
}

std::optional<WideDecimal> quick_natural_logarithm(WideDecimal value) {
  const std::optional<Logarithm> natural = Logarithm::of(value);
  return natural ? rounded_if_sure(natural->value, natural->roundings, chosen_scale(natural->places, value.scale))
                 : std::nullopt;
}

std::optional<WideDecimal> quick_logarithm(WideDecimal base, WideDecimal value) {
  const std::optional<Logarithm> above = Logarithm::of(value);
  const std::optional<Logarithm> below = Logarithm::of(base);
  if (!above || !below) return std::nullopt;
  return rounded_if_sure(above->value / below->value, above->roundings + below->roundings + 1,
                         chosen_scale(above->places - below->places, std::max(base.scale, value.scale)));
}

std::optional<WideDecimal> quick_power(WideDecimal base, WideDecimal exponent) {
  constexpr int64_t kMostFactors = 16;
  if (!is_small(base) || !is_small(exponent)) return std::nullopt;
  const auto unit = static_cast<int64_t>(kPowersOfTen[exponent.scale]);
  if (const auto scaled = static_cast<int64_t>(exponent.scaled); scaled % unit == 0) {
    if (scaled <= 0 || scaled / unit > kMostFactors) return std::nullopt;
    std::optional<WideDecimal> product = base;
    for (int64_t count = 1; count < scaled / unit && product; ++count) product = product->times(base);
    return product ? product->rounded(chosen_scale(0, base.scale)) : std::nullopt;
  }
  if (base.scaled <= 0) return std::nullopt;
  const Extended times = extended(exponent);
  const double natural = std::log(static_cast<double>(extended(base))) * static_cast<double>(times);
  if (std::abs(times) > kMostFactors) return std::nullopt;
  // Halves and quarters have no error as exponents.
  const bool is_exact = 16 * exponent.scaled % unit == 0;
  return rounded_if_sure(std::pow(extended(base), times),
                         kOfFunction + std::abs(times) + (is_exact ? 0 : std::abs(natural)),
                         scale_for(whole_places(natural / std::numbers::ln10), std::max(base.scale, exponent.scale)));
}

}  // namespace tenon::decimal
